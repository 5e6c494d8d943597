"""What two hands can do with a chord. Times are in beats from the chord's start."""

from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import TypeAlias

from sideman.models.music.scales import Scale
from sideman.tools.synthetic.harmony import Harmony

Played: TypeAlias = Iterator[tuple[float, float, int]]  # onset, length, pitch
Hand: TypeAlias = Callable[[Harmony, int], Played]  # plays a chord for so many beats

# Each step of a figure names the voices that it strikes, counting up from the bass at 0.
_FIGURES = {
    "Alberti": "0 2 1 2",
    "arpeggio": "0 1 2 3",
    "wave": "0 1 2 3 4 3 2 1",
    "sweep": "0 2 3 4 5 6 5 3",
    "triplets": "0 1 2",
    "repeated": "012",
    "oom-pah": "0 123",
    "waltz": "0 123 123",
    "murky": "0 3",
    "rocking": "0 12 3 12",
    "syncopated": "0123 - - 123 - - 0 123",
    "bass line": "0 - 1 0",
}
_BLOCKS = ("0123", "0123", "0234", "0345", "013", "012", "012", "0", "03")
_BEAT_RHYTHMS = {
    "song": ((1,), (1,), (2,), (0.5, 0.5), (0.5, 0.5), (1.5, 0.5), (0.75, 0.25), (3,)),
    "running": ((0.25,) * 4,) * 4 + ((0.5, 0.25, 0.25), (0.5, 0.5), (1,)),
    "triplets": ((1 / 3,) * 3,) * 3 + ((2 / 3, 1 / 3), (1,)),
    "walking": ((0.5, 0.5), (0.5, 0.5), (1,)),
    "bebop": ((0.6, 0.4),) * 7 + ((1 / 3,) * 3, (0.25,) * 4, (1,), (1.6, 0.4)),
}


def accompaniment(rng: Random) -> Hand:
    """Held chords, a plain bass, or a figure."""
    lowest, drops_bass = rng.randrange(36, 56), rng.random() < 0.45
    steps = rng.choice((*_FIGURES.values(), *_BLOCKS)).split()
    is_held = len(steps) == 1 and rng.random() < 0.7
    per_beat = rng.choice((1, 3) if len(steps) == 3 else (1, 2, 2, 4))

    def play(chord: Harmony, beats: int) -> Played:
        bass = lowest + (chord.bass - lowest) % 12
        above = [pitch for pitch in pitches_of(chord.tones) if pitch > bass]
        voices = [bass - 12 * drops_bass, *above]
        count = 1 if is_held else beats * per_beat
        for step in range(count):
            for voice in steps[step % len(steps)].strip("-"):
                yield step * beats / count, beats / count, voices[int(voice)]

    return play


def line(rng: Random, rhythm: str, centre: int, bluesy: float = 0.0) -> Hand:
    """A melody that leans on chord tones and moves between them mostly by step."""
    pitch, direction, rest_beats = centre, 1, 0.0
    leaping, turning = rng.uniform(0.05, 0.6), rng.uniform(0.1, 0.4)
    chromatic = rng.uniform(0.05, 0.3) if rhythm == "bebop" else rng.choice((0, 0.03, 0.12))
    breathing = 0.14 if rhythm == "bebop" else 0.04
    doubling = 0 if rhythm == "bebop" else rng.choice((0, 0, 0, 0, 1, 2))

    def play(chord: Harmony, beats: int) -> Played:
        nonlocal pitch, direction, rest_beats
        scale, tones = chord.scale, chord.tones
        if rng.random() < bluesy:
            scale = tones = Scale(chord.key.tonic, "blues").pitch_classes
        onset = rest_beats
        while onset < beats - 0.01:
            for place, length in enumerate(rng.choice(_BEAT_RHYTHMS[rhythm])):
                if rng.random() < turning or direction * (pitch - centre) > 10:
                    direction = -direction
                is_strong = place == 0 and rng.random() < (0.8 if onset == 0 else 0.5)
                pool = tones if is_strong or length > 1 or rng.random() < leaping else scale
                if pool is scale and rng.random() < chromatic:
                    pitch += direction
                elif rng.random() > 0.08 or pitch % 12 not in pool:
                    pitch = next_in(pool, pitch, direction)
                if onset < beats - 0.01:
                    yield onset, min(length, beats - onset), pitch
                    under = pitch - 2
                    for _ in range(doubling * (pitch % 12 in tones)):
                        under = next_in(tones, under, -1)
                        yield onset, min(length, beats - onset), under
                onset += length
            onset = round(onset) + (rng.random() < breathing) * rng.choice((1, 2, 3))
        rest_beats = max(onset - beats, 0)

    return play


def in_octaves(hand: Hand) -> Hand:
    def play(chord: Harmony, beats: int) -> Played:
        for onset, length, pitch in hand(chord, beats):
            yield from ((onset, length, pitch - below) for below in (0, 24))

    return play


def ornamented(hand: Hand, rng: Random) -> Hand:
    """With appoggiaturas, turns, trills and chromatic runs in place of some notes."""
    chance = rng.uniform(0.05, 0.4)

    def play(chord: Harmony, beats: int) -> Played:
        for onset, length, pitch in hand(chord, beats):
            figure, above = [pitch], next_in(chord.scale, pitch, 1)
            if rng.random() < chance:
                run = list(range(pitch - 7, pitch + 1))[:: rng.choice((1, -1))]
                turn, trill = [above, pitch, pitch - 1, pitch], [above, pitch] * 4
                figures = ([pitch - 1, pitch], [above, pitch], turn, trill, run)
                figure = rng.choice(figures)[-max(int(length * 8), 1) :]
            for step, played in enumerate(figure):
                yield onset + step * length / len(figure), length / len(figure), played

    return play


def next_in(pitch_classes: tuple[int, ...], pitch: int, direction: int) -> int:
    pitch += direction
    while pitch % 12 not in pitch_classes:
        pitch += direction
    return pitch


@cache
def pitches_of(pitch_classes: tuple[int, ...]) -> list[int]:
    return [pitch for pitch in range(128) if pitch % 12 in pitch_classes]
