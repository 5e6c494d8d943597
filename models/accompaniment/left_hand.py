"""A style's left hand: hypernetworks that draw a figure, one question at a time.

First comes its character, which is its motion and how busy it is; then when each stroke falls;
then what each strikes; and last its touch.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sideman.models.accompaniment.drawing import draw
from sideman.models.accompaniment.figures import (
    DUPLE_TICKS,
    TICKS_PER_BEAT,
    TRIPLE_TICKS,
    Above,
    Figure,
    Hold,
    Motion,
    Stroke,
    Tone,
)
from sideman.models.files.model_file import Arrays
from sideman.models.hypernetwork.evolution import probabilities
from sideman.models.hypernetwork.library import Library, read_genome, tally
from sideman.models.hypernetwork.views import Genome, Values, Views
from sideman.models.music.timeline import Metre

MAX_BEATS = 4

_TEMPI_BPM = (70, 90, 115, 150)
_STROKES_A_BEAT = (0.35, 0.7, 1, 1.5, 2.1)  # the most in each class of busyness but the last
_CHARACTERS = list(product(Motion, range(len(_STROKES_A_BEAT) + 1)))
_IN_BEAT = sorted({*DUPLE_TICKS, *TRIPLE_TICKS})
_TICKS = [beat * TICKS_PER_BEAT + tick for beat in range(MAX_BEATS) for tick in _IN_BEAT]
_EDGE = len(_TICKS)  # the place after the last stroke
# Triplets against a tune in quavers, or the reverse, are for a player to ask for by playing them.
_OFF_GRID = [
    np.flatnonzero(~np.isin(np.remainder(_TICKS, TICKS_PER_BEAT), grid))
    for grid in (DUPLE_TICKS, TRIPLE_TICKS)
]
_GAPS_TICKS = (0, 2, 3, 4, 6, 8, 9, 12, 18, 24)
_STRIKES = list(product(Tone, Above))[1:]
_STRUCK_TONES = np.array([tone for tone, _ in _STRIKES])
_LOUDNESSES = (0.88, 1.0, 1.12)
_TOUCHES = list(product(Hold, Hold, range(len(_LOUDNESSES))))
_BEFORE = Stroke(0, Tone.NONE, Above.NONE)
_QUICKEST_S = 0.13  # between strokes, past which a left hand only rattles


class FigureQuestion(NamedTuple):
    views: Views
    founders: Genome
    options: Values  # [view, candidate], which are the same at every asking


def _question(
    contexts: Mapping[str, int], options: Mapping[str, Sequence[int]], founders: str
) -> FigureQuestion:
    """`contexts` gives how many values each view has, and `options` each candidate's value."""
    views = Views()
    for name, size in {"metre": 6, "tempo": len(_TEMPI_BPM) + 1, **contexts}.items():
        views.context(name, range(size))
    for name, values in options.items():
        views.option(name, range(max(values) + 1))
    return FigureQuestion(
        views, read_genome(views, founders), np.array([*options.values()], np.uint8)
    )


_OF_BAR = {"motion": len(Motion), "character": len(_CHARACTERS), "place": _EDGE + 1}
_GAPS = len(_GAPS_TICKS) + 1
QUESTIONS = {
    "character": _question(
        {},
        {"character": range(len(_CHARACTERS))},
        "0.4 character, metre character, tempo character, metre tempo character",
    ),
    "when": _question(
        _OF_BAR | {"gap-1": _GAPS, "gap-2": _GAPS},
        {"next": range(_EDGE + 1)},
        """0.5 metre place next, character place next, metre character place next
        0.3 motion place gap-1 next, place gap-1 gap-2 next""",
    ),
    "what": _question(
        _OF_BAR
        | {"gap": _GAPS}
        | {f"tone-{back}": len(Tone) for back in (1, 2, 3)}
        | {f"above-{back}": len(Above) for back in (1, 2)},
        {
            "strike": range(len(_STRIKES)),
            "tone": _STRUCK_TONES.tolist(),
            "above": [above for _, above in _STRIKES],
        },
        """0.3 character strike, metre motion place strike, motion tone-1 above-1 strike
        0.2 character place tone, character place above, metre motion place tone
        0.2 motion tone-1 tone-2 tone, tone-1 tone-2 tone-3 tone, motion above-1 above-2 above
        0.2 motion gap strike, place tone-1 tone-2 tone, metre place above-1 above""",
    ),
    "touch": _question(
        _OF_BAR | {"gap": _GAPS, "tone": len(Tone), "above": len(Above)},
        {
            name: [touch[at] for touch in _TOUCHES]
            for at, name in enumerate(("tone-hold", "chord-hold", "loudness"))
        },
        """0.2 character tone above tone-hold, motion gap tone tone-hold, tempo motion tone-hold
        0.2 character tone above chord-hold, motion gap chord-hold, tempo motion chord-hold
        0.2 metre place loudness, motion tone above loudness""",
    ),
}


@dataclass(frozen=True, eq=False)
class LeftHand:
    libraries: Mapping[str, Library]  # one for each of QUESTIONS

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays) -> Self:
        """Raises KeyError, TypeError or ValueError if they are not what `to_arrays` makes."""
        return cls(
            {
                asked: Library.from_arrays(question.views, f"{name}.{asked}", arrays)
                for asked, question in QUESTIONS.items()
            }
        )

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {
            key: array
            for asked, library in self.libraries.items()
            for key, array in library.to_arrays(f"{name}.{asked}").items()
        }

    def draw(
        self, metre: Metre, tempo_bpm: float, rng: Random, motion: Motion | None = None
    ) -> Figure:
        """A bar of over four beats gets a shorter figure, which goes round within it."""
        beats = 3 if metre.beats % 3 == 0 else min(max(metre.beats, 2), MAX_BEATS)
        metre = Metre(beats, metre.is_compound)
        setting = _setting(metre, tempo_bpm)
        scores = self._scores("character", [setting])[0]
        scores[[motion not in (None, own) for own, _ in _CHARACTERS]] = -np.inf
        character = draw(scores, rng, boldness=0.8)
        motion = _CHARACTERS[character][0]
        of_bar = (*setting, motion, character)
        ticks = self._rhythm(of_bar, metre, _QUICKEST_S * tempo_bpm / 60 * TICKS_PER_BEAT, rng)
        gaps = _gaps(ticks, metre.beats)
        strokes: list[Stroke] = []
        for tick, gap in zip(ticks, gaps, strict=True):
            scores = self._scores("what", [_what(of_bar, tick, gap, strokes)])[0]
            if not strokes:  # whatever follows, a bar stands on its root
                scores[_STRUCK_TONES != Tone.ROOT] = -np.inf
            elif motion != Motion.LINE:
                scores[_STRUCK_TONES == Tone.WALK] = -np.inf
            strokes.append(Stroke(tick, *_STRIKES[draw(scores, rng)]))
        contexts = [_touch(of_bar, *pair) for pair in zip(strokes, gaps, strict=True)]
        odds = probabilities(self._scores("touch", contexts)).reshape(
            -1, len(Hold), len(Hold), len(_LOUDNESSES)
        )
        touches = zip(
            odds.sum(axis=(2, 3)).argmax(axis=1).tolist(),
            odds.sum(axis=(1, 3)).argmax(axis=1).tolist(),
            (odds.sum(axis=(1, 2)) @ _LOUDNESSES).tolist(),
            strict=True,
        )
        touched = (
            Stroke(*stroke[:3], Hold(tone_hold), Hold(chord_hold), loudness)
            for stroke, (tone_hold, chord_hold, loudness) in zip(strokes, touches, strict=True)
        )
        return Figure(tuple(touched), metre.beats, motion)

    def _rhythm(
        self, of_bar: tuple[int, ...], metre: Metre, quickest_ticks: float, rng: Random
    ) -> list[int]:
        places, off_grid = [0], _OFF_GRID[metre.is_compound]
        while True:
            scores = self._scores("when", [_when(of_bar, places)])[0]
            scores[off_grid] = -np.inf
            scores[: bisect_left(_TICKS, _TICKS[places[-1]] + max(quickest_ticks, 3))] = -np.inf
            scores[
                bisect_left(_TICKS, metre.beats * TICKS_PER_BEAT - quickest_ticks + 0.01) : _EDGE
            ] = -np.inf
            if (place := draw(scores, rng)) == _EDGE:
                return [_TICKS[place] for place in places]
            places.append(place)

    def _scores(self, asked: str, contexts: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        library, options = self.libraries[asked], QUESTIONS[asked].options
        every = options[None].repeat(len(contexts), axis=0)
        return tally(library.layout, library.weights, np.array(contexts, np.uint8), every)


def lessons(
    figure: Figure, metre: Metre, tempo_bpm: float
) -> Iterator[tuple[str, tuple[int, ...], int]]:
    """Each question that drawing this figure would ask, with its context and the right answer."""
    setting = _setting(metre, tempo_bpm)
    busyness = bisect_left(_STROKES_A_BEAT, len(figure.strokes) / figure.beats)
    character = _CHARACTERS.index((figure.motion, busyness))
    yield "character", setting, character
    of_bar = (*setting, figure.motion, character)
    ticks = [stroke.tick for stroke in figure.strokes]
    places = [*map(_TICKS.index, ticks), _EDGE]
    for at, (stroke, gap) in enumerate(
        zip(figure.strokes, _gaps(ticks, figure.beats), strict=True)
    ):
        yield "when", _when(of_bar, places[: at + 1]), places[at + 1]
        yield (
            "what",
            _what(of_bar, stroke.tick, gap, figure.strokes[:at]),
            _STRIKES.index((stroke.tone, stroke.above)),
        )
        loudness = int(np.abs(np.subtract(_LOUDNESSES, stroke.loudness)).argmin())
        yield (
            "touch",
            _touch(of_bar, stroke, gap),
            _TOUCHES.index((stroke.tone_hold, stroke.chord_hold, loudness)),
        )


def _setting(metre: Metre, tempo_bpm: float) -> tuple[int, int]:
    return metre.beats - 2 + 3 * metre.is_compound, bisect_left(_TEMPI_BPM, tempo_bpm)


def _gaps(ticks: Sequence[int], beats: int) -> list[int]:
    ends = [*ticks[1:], beats * TICKS_PER_BEAT]
    return [bisect_left(_GAPS_TICKS, end - tick) for tick, end in zip(ticks, ends, strict=True)]


def _when(of_bar: tuple[int, ...], places: Sequence[int]) -> tuple[int, ...]:
    gaps = [
        0,
        0,
        *(bisect_left(_GAPS_TICKS, _TICKS[b] - _TICKS[a]) for a, b in pairwise(places[-3:])),
    ]
    return (*of_bar, places[-1], gaps[-1], gaps[-2])


def _what(
    of_bar: tuple[int, ...], tick: int, gap: int, before: Sequence[Stroke]
) -> tuple[int, ...]:
    third, second, last = [_BEFORE, _BEFORE, _BEFORE, *before][-3:]
    return (
        *of_bar,
        _TICKS.index(tick),
        gap,
        last.tone,
        second.tone,
        third.tone,
        last.above,
        second.above,
    )


def _touch(of_bar: tuple[int, ...], stroke: Stroke, gap: int) -> tuple[int, ...]:
    return (*of_bar, _TICKS.index(stroke.tick), gap, stroke.tone, stroke.above)
