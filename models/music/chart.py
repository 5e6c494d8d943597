"""A chord chart as it is typed on a stand: `Dm7 G7 | Cmaj7 | %`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

from sideman.models.errors import SidemanError
from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.chords import Chord, PlannedChord

MAX_CHART_CHARACTERS = 10_000
MAX_CHART_BARS = 1_000  # with repeats written out
MAX_CHORDS_IN_BAR = 16

Bar: TypeAlias = tuple[Chord | None, ...]  # its chords share it equally; None is no chord

_SECTION = r"(?:intro|verse|(?:pre-?)?chorus|refrain|bridge|head|solo|outro|coda|tag|[a-d])\ ?\d?"
_HEADING = re.compile(rf"^\s*(?:\[{_SECTION}\]:?|{_SECTION}:(?!\S))", re.IGNORECASE)
_BAR_LINE = re.compile(r"(:?[|‖¦│]+:?(?:\s*\(?(?:[x×]\s?\d{1,3}|\d{1,3}[x×])\)?)?)", re.IGNORECASE)
_STAND_IN_BAR_LINE = re.compile(
    r"[;\t]|,(?![#b♯♭]?\d)|(?<![-\u2013\u2014]) [-\u2013\u2014] (?![-\u2013\u2014])"
)
_WORD = re.compile(r"(?:[^\s,;(]|\s?\([#b♯♭\d][^()]{0,20}\)|\((?:[^()]{0,20}\))?)+")
_METRE = re.compile(r"\d\d?/(?:2|4|8|16)")
_HOLD = re.compile(r"[/.]+|[-\u2013\u2014]")
_NO_CHORD = re.compile(r"n\.?c\.?", re.IGNORECASE)
_BARS_REPEATED = {"%": 1, "./.": 1, "𝄎": 1, "%%": 2}


@dataclass(frozen=True)
class Chart:
    bars: tuple[Bar, ...]  # at least one

    @classmethod
    def parse(cls, text: str) -> Self:
        """Errors count the bars as they are typed.

        With no `|`, commas, semicolons, tabs or dashes part the bars; with none, each chord is one.
        """
        if len(text) > MAX_CHART_CHARACTERS:
            raise SidemanError(f"A chart has at most {MAX_CHART_CHARACTERS:,} characters.")
        bars: list[Bar] = []
        number = repeat_from = 0
        has_capitals = re.search(r"(?<![\w.])[A-G]", text) is not None
        for words, bar_line in _typed_bars(text):
            if words:
                number += 1
                bars += _read_bar(words, bars, number, has_capitals=has_capitals)
            times = re.search(r"\d+", bar_line)
            if bar_line.startswith(":") or times:
                plays = int(times[0]) if times else 2
                bars += bars[repeat_from:] * (plays - 1)
            if ":" in bar_line or times:
                repeat_from = len(bars)
            if len(bars) > MAX_CHART_BARS:
                raise SidemanError(f"A chart has at most {MAX_CHART_BARS:,} bars, with repeats.")
        if not any(chord for bar in bars for chord in bar):
            raise SidemanError("The chart has no chords; write one like 'Dm7 G7 | Cmaj7 | %'.")
        return cls(tuple(bars))

    def chords(self, from_bar: int, bars: int, beats_per_bar: int) -> list[PlannedChord]:
        """The changes in so many bars, round and round. Beat 0 starts `from_bar`, counted from 0.

        Chords that do not share a bar evenly change late: three in 4/4 fall on 1, 3 and 4.
        """
        planned: list[PlannedChord] = []
        for count in range(bars):
            bar = self.bars[(from_bar + count) % len(self.bars)]
            for index, chord in enumerate(bar):
                beat = index * beats_per_bar / len(bar)
                if len(bar) <= beats_per_bar:
                    beat = math.ceil(beat)
                if not planned or chord != planned[-1].chord:
                    planned.append(PlannedChord(float(count * beats_per_bar + beat), chord))
        return planned


def _typed_bars(text: str) -> Iterator[tuple[list[str], str]]:
    """Each bar's words, with the bar line after it. The end of a line ends a bar too."""
    if not _BAR_LINE.search(text):
        text = _STAND_IN_BAR_LINE.sub("|", text)
    has_bar_lines = _BAR_LINE.search(text)
    for line in text.splitlines():
        pieces = _BAR_LINE.split(_HEADING.sub("", line))
        for typed, bar_line in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
            words = [word for word in _WORD.findall(typed) if not _METRE.fullmatch(word)]
            if has_bar_lines:
                yield words, bar_line
                continue
            if any(word.startswith("/") for word in words):
                raise SidemanError("The chart counts beats with '/', so it needs '|' between bars.")
            yield from (([word], "") for word in words if word == "." or not _HOLD.fullmatch(word))


def _read_bar(words: list[str], before: list[Bar], number: int, *, has_capitals: bool) -> list[Bar]:
    def refusal(cause: str) -> SidemanError:
        return SidemanError(f"Bar {number} of the chart {cause}.")

    if len(words) == 1 and (count := _BARS_REPEATED.get(words[0])):
        if len(before) < count:
            raise refusal(f"has {words[0]!r}, with too few bars before it to repeat")
        return before[-count:]
    chords: list[Chord | None] = []
    for word in words:
        if _HOLD.fullmatch(word) or word == "%":
            if not (chords or before):
                raise refusal(f"starts with {word!r}, with no chord before it to hold")
            chords += [(chords or before[-1])[-1]] * len(word)
        elif _NO_CHORD.fullmatch(word):
            chords.append(None)
        elif (chord := read_symbol(word)) is None:
            raise refusal(f"has {word[:20]!r}, which is not a chord like 'F#m7' or 'Bb/D'")
        elif word[0].islower() and has_capitals and chord.quality in ("maj", "7"):
            # Among capitals, some players mean minor by a small letter.
            raise refusal(f"has {word[:20]!r}; write a capital letter, with 'm' after it for minor")
        else:
            chords.append(chord)
    if len(chords) > MAX_CHORDS_IN_BAR:
        raise refusal(f"has more than {MAX_CHORDS_IN_BAR} chords; put '|' between bars")
    return [tuple(chords)]
