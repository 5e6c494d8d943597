"""A figure: one bar of a left hand in terms of the chord, so that it fits any chord."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.music.scales import Scale

TICKS_PER_BEAT = 12
DUPLE_TICKS, TRIPLE_TICKS = (0, 3, 6, 9), (0, 4, 8)


class Tone(IntEnum):
    """A single note, by its place above the root in the bass."""

    NONE = 0
    WALK = 1  # the next note of a walking bass
    FIFTH_BELOW = 2
    ROOT = 3  # or the bass of an inversion
    THIRD = 4
    FIFTH = 5
    SIXTH = 6
    SEVENTH = 7
    OCTAVE = 8
    NINTH = 9
    TENTH = 10
    TWELFTH = 11
    FIFTEENTH = 12
    SEVENTEENTH = 13


class Above(IntEnum):
    """What is struck with the tone: the chord, or one note as in a boogie or in octaves."""

    NONE = 0
    CHORD = 1
    FIFTH = 2
    SIXTH = 3
    SEVENTH = 4
    OCTAVE = 5


class Hold(IntEnum):
    SHORT = 0
    JOINED = 1  # until the next stroke
    RINGING = 2  # until its like is struck again, or the chord or the bar ends


class Motion(IntEnum):
    CHORDS = 0  # with or without a bass between them
    BROKEN = 1  # an arpeggio
    LINE = 2  # a walking bass or a boogie


class Stroke(NamedTuple):
    tick: int  # from the bar line, without swing
    tone: Tone
    above: Above
    tone_hold: Hold = Hold.RINGING
    chord_hold: Hold = Hold.RINGING
    loudness: float = 1.0  # beside the figure's mean


@dataclass(frozen=True)
class Figure:
    strokes: tuple[Stroke, ...]  # at least one, in order
    beats: int
    motion: Motion
    # The mean pitches of its roots and its chords, where it was picked up from a player.
    bass_pitch: float | None = None
    chord_pitch: float | None = None
    chord_size: int = 3

    @cached_property
    def has_bass(self) -> bool:
        return any(stroke.tone for stroke in self.strokes)

    @cached_property
    def has_chords(self) -> bool:
        return any(stroke.above == Above.CHORD for stroke in self.strokes)

    @cached_property
    def walks(self) -> bool:
        return any(stroke.tone == Tone.WALK for stroke in self.strokes)

    @cached_property
    def is_oom_pah(self) -> bool:
        """Its bass and its chords take turns, with at most three chords to a bass."""
        basses = sum(bool(stroke.tone) for stroke in self.strokes)
        chords = sum(stroke.above == Above.CHORD for stroke in self.strokes)
        is_apart = basses + chords == len(self.strokes)
        return self.motion == Motion.CHORDS and is_apart and 0 < chords <= 3 * basses

    @cached_property
    def shortest_ticks(self) -> int:
        ticks = [*(stroke.tick for stroke in self.strokes), self.beats * TICKS_PER_BEAT]
        return min(later - tick for tick, later in pairwise(ticks))

    def held(self) -> "Figure":
        """One chord, in the same registers."""
        return replace(self, strokes=held_chords(self.beats).strokes, motion=Motion.CHORDS)

    def thinned(self, every_ticks: int) -> "Figure":
        """With no more than the first stroke in each stretch of so many ticks."""
        if self.shortest_ticks >= every_ticks:
            return self
        if self.motion == Motion.BROKEN:  # the same arpeggio at a slower pace
            ticks = range(0, self.beats * TICKS_PER_BEAT, every_ticks)
            if len(ticks) < 3:
                first, second = (
                    Stroke(0, Tone.ROOT, Above.NONE),
                    Stroke(every_ticks, Tone.NONE, Above.CHORD),
                )
                return (
                    Figure((first, second), self.beats, Motion.CHORDS)
                    if len(ticks) == 2
                    else held_chords(self.beats)
                )
            paced = zip(ticks, self.strokes, strict=False)
            return replace(self, strokes=tuple(one._replace(tick=tick) for tick, one in paced))
        kept = tuple(stroke for stroke in self.strokes if stroke.tick % every_ticks == 0)
        if not kept:
            return held_chords(self.beats)
        if self.has_chords and not any(stroke.above == Above.CHORD for stroke in kept):
            kept = (kept[0]._replace(above=Above.CHORD, chord_hold=Hold.RINGING), *kept[1:])
        return replace(self, strokes=kept)


def held_chords(beats: int) -> Figure:
    return Figure((Stroke(0, Tone.ROOT, Above.CHORD),), beats, Motion.CHORDS)


@lru_cache(maxsize=4096)
def semitones(tone: Tone, chord: Chord, scale: Scale | None = None) -> int:
    """Above the bass. A sixth or a ninth that the scale lacks gives way to a note of the chord.

    In an inversion, the chord's next notes above the bass stand for its third and its fifth.
    """
    steps = sorted((step - chord.bass_step) % 12 or 12 for step in QUALITY_STEPS[chord.quality])
    third, fifth, *more = [step for step in steps if step < 12]

    def is_at_home(step: int) -> bool:
        return scale is None or (chord.bass + step) % 12 in chord.scale(scale)

    match tone:
        case Tone.SIXTH:
            return 9 if (third, fifth) == (4, 7) or is_at_home(9) else more[0] if more else 12
        case Tone.SEVENTH:
            return more[0] if more else 10 if scale is None or scale.name == "blues" else fifth
        case Tone.NINTH:
            return 14 if is_at_home(2) else 12
    return {
        Tone.FIFTH_BELOW: fifth - 12,
        Tone.THIRD: third,
        Tone.FIFTH: fifth,
        Tone.OCTAVE: 12,
        Tone.TENTH: third + 12,
        Tone.TWELFTH: fifth + 12,
        Tone.FIFTEENTH: 24,
        Tone.SEVENTEENTH: third + 24,
    }.get(tone, 0)
