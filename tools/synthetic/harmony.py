"""Chords from Roman numerals, such as `ii65`, `bVI`, `V7/V`, `viio7/ii`, `Vsus4` or `Iadd6`.

Numerals count up the major scale in either mode, so a minor key's third chord is `bIII`.
"""

import re
from functools import cache
from typing import NamedTuple

from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.music.keys import Key

_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_MAJOR_SCALE = Key(0, "major").scale
_NUMERAL = re.compile(r"([b#]?)([ivIV]+)([oøM+]?)(7|65|43|42|64|6|sus2|sus4|add6|)")
_QUALITIES = {steps: quality for quality, steps in QUALITY_STEPS.items()}
_BASS_TONES = {"6": 1, "65": 1, "64": 2, "43": 2, "42": 3}
_FIFTHS = {"o": 6, "ø": 6, "+": 8}
_SEVENTHS = {"o": 9, "M": 11}


class Harmony(NamedTuple):
    """A chord in its key."""

    chord: Chord
    scale: tuple[int, ...]  # what a melody may pass through above it
    key: Key

    @property
    def tones(self) -> tuple[int, ...]:
        return self.chord.pitch_classes

    @property
    def bass(self) -> int:
        return self.chord.bass

    def transposed(self, semitones: int) -> "Harmony":
        scale = tuple((tone + semitones) % 12 for tone in self.scale)
        return Harmony(self.chord.transposed(semitones), scale, self.key.transposed(semitones))


@cache
def chord(numeral: str, key: Key) -> Harmony:
    own, *applied_to = numeral.split("/")
    letter, root = 0, key.tonic
    for part in (*applied_to, own):
        written = _NUMERAL.fullmatch(part)
        if written is None:
            raise ValueError(f"{numeral!r} is not a Roman numeral")
        accidental, degree, quality, figures = written.groups()
        steps = _NUMERALS.index(degree.lower())
        letter, root = (
            letter + steps,
            root + _MAJOR_SCALE[steps] + "b #".index(accidental or " ") - 1,
        )
    intervals = [0, 4 if degree.isupper() else 3, _FIFTHS.get(quality, 7)]
    if figures in ("7", "65", "43", "42"):
        intervals.append(_SEVENTHS.get(quality, 10))
    tones = tuple((root + interval) % 12 for interval in intervals)
    scale = list(key.scale)
    if key.mode == "minor" and (key.tonic + 11) % 12 in tones:
        scale[5] = (key.tonic + 9) % 12  # melodic minor, unless the chord itself has the flat sixth
    for third, tone in enumerate(tones):
        scale[(letter + 2 * third) % 7] = tone
    if figures == "add6":
        intervals.append(9)
        scale[(letter + 5) % 7] = (root + 9) % 12
    name = figures if figures.startswith("sus") else _QUALITIES[tuple(intervals)]
    bass_step = intervals[_BASS_TONES.get(figures, 0)]
    return Harmony(Chord(root % 12, name, bass_step), tuple(scale), key)
