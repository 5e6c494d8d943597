"""A turn: the phrase that cues it, the player's wishes, its place in the music, and the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sideman.models.errors import SidemanError
from sideman.models.music.chords import ChordChange, PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, PlannedNote, Timeline

if TYPE_CHECKING:  # the command line reads this module, and starts faster without numpy
    from sideman.models.melody.compose.planning import Draft
    from sideman.models.music.performance import Notes

_LIMITS = {
    "length": (0.1, 16),
    "beats": (0, 1024),
    "notes": (1, 4096),
    "adventurousness": (0, 1),
    "quoting": (0, 1),
    "density": (0, 1),
    "lowest": (0, 127),
    "highest": (0, 127),
}


@dataclass(frozen=True, slots=True)
class CuePhrase:
    notes: "Notes"  # as played; a key still down is released at the cue
    scale: Scale | None
    timeline: Timeline  # as it stands at the cue
    chords: Sequence[ChordChange] = ()  # that were played under it
    is_locked: bool = False  # the scale was set by the player, and holds whatever the cue did


@dataclass(frozen=True, slots=True, kw_only=True)
class AnswerControls:
    """The three dials run from 0 to 1, and at 0.5 leave the style as it was learned."""

    length: float = 1.0  # as a multiple of the cue's
    beats: float | None = None  # overrides `length`
    notes: int | None = None  # overrides both
    adventurousness: float = 0.5
    quoting: float = 0.5
    density: float = 0.5
    lowest: int | None = None  # MIDI pitches; None follows the player
    highest: int | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise SidemanError(f"{name} must be between {least} and {most}, not {value}.")
        if self.lowest is not None and self.highest is not None and self.lowest > self.highest:
            raise SidemanError(f"lowest ({self.lowest}) is above highest ({self.highest}).")


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where a line goes. Beats are counted from its first bar line."""

    bars: int | None = None  # None leaves it to the controls and the cue
    earliest_beat: float = -math.inf  # nothing sounds sooner, so an upbeat may have no room
    at_once: bool = False  # the first note is on `earliest_beat`, and is wanted now
    chords: Sequence[PlannedChord] | None = None  # None leaves them to the improviser
    closes: bool = True  # on a note of rest; otherwise it leaves the phrase open


@dataclass(frozen=True, slots=True)
class Answer:
    notes: list[PlannedNote]  # one at a time, swung, from its bar line; an upbeat's are negative
    bars: int
    metre: Metre
    chords: list[PlannedChord]
    scale: Scale | None
    style: str
    draft: "Draft" = field(repr=False, compare=False)  # from which it can be bent or developed

    @property
    def beats(self) -> int:
        return self.bars * self.metre.beats
