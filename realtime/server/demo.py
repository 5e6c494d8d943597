"""A short song without words, with room left after each phrase for an answer.

It opens in F major, turns to D minor, lifts to D major, and comes home by way of B flat. A note is
a pitch and its length in beats, which is a half unless given.
"""

import math
from collections.abc import Iterator

import numpy as np

from sideman.models.music.keys import Key
from sideman.models.music.performance import NOTE, Performance

_BEAT_S = 60 / 104
_PHRASE_BEATS = 16
_REST_BEATS = 24  # a bar's pause, an answer as long as the phrase, and a bar to breathe

# The right hand, then the left.
_PHRASES = (
    (
        "A4:1 C5 F5 E5:1.5 C5 | D5:1 F5 D5 C5:2 | Bb4:1 D5 G5 F5 E5 D5 E5 | F5:3",
        "F2 C3 A3 C4 A2 E3 A3 C4 | Bb2 F3 Bb3 D4 A2 F3 A3 C4 |"
        "G2 D3 G3 Bb3 C3 G3 Bb3 C4 | F2 C3 A3+F3:2",
    ),
    (
        "A5:1.5 G5 F5:1 E5 D5 | G5:1 Bb5 G5 E5:1 C#5:1 | D5 E5 F5 G5 F5:1 E5 C#5 | D5:3",
        "D3 A3 D4 F4 D3 A3 D4 F4 | G2 D3 G3 Bb3 A2 E3 G3 A3 |"
        "Bb2 F3 Bb3 D4 A2 E3 G3 C#4 | D3 A3 D4+F4:2",
    ),
    (
        "F#5:1 A5 D6 C#6:1.5 A5 | B5:1 D6 B5 A5:1 F#5:1 | G5 A5 B5 G5 F#5 E5 D5 C#5 | D5:3",
        "D3 A3 D4 F#4 F#3 A3 C#4 F#4 | G3 B3 D4 G4 F#3 A3 D4 F#4 |"
        "E3 B3 E4 G4 A2 E3 G3 A3 | D3 A3 D4+F#4:2",
    ),
    (
        "D5:1 F5 Bb5 A5:1.5 F5 | G5:1 Bb5 G5 E5:1 C5:1 | A4 C5 F5 A5 G5 F5 D5 E5 | F5+A4:4",
        "Bb2 F3 Bb3 D4 A2 F3 A3 C4 | G2 D3 G3 Bb3 C3 G3 Bb3 C4 |"
        "F2 C3 F3 A3 C3 G3 Bb3 C4 | F2 C3 F3+C4:3",
    ),
)


def demo() -> Performance:
    notes = [
        note
        for number, hands in enumerate(_PHRASES)
        for hand, loudness in zip(hands, (74, 48), strict=True)
        for note in _played(hand, number * (_PHRASE_BEATS + _REST_BEATS), loudness)
    ]
    return Performance(np.array(sorted(notes), NOTE))


def _played(
    written: str, start_beats: float, loudness: int
) -> Iterator[tuple[float, float, int, int, int]]:
    beat = 0.0
    for word in written.replace("|", " ").split():
        chord, _, length = word.partition(":")
        beats = float(length or 0.5)
        # Each phrase swells to its middle, and leans on the first beat of a bar.
        velocity = loudness + round(14 * math.sin(math.pi * beat / _PHRASE_BEATS))
        velocity += 6 * (beat % 4 == 0)
        onset_s = (start_beats + beat) * _BEAT_S
        for name in chord.split("+"):
            pitch = 12 * (int(name[-1]) + 1) + Key.parse(name[:-1]).tonic
            yield onset_s, onset_s + 0.96 * beats * _BEAT_S, pitch, velocity, 0
        beat += beats
