"""What the improviser is given: the player's phrase, and their wishes for the answer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key

if TYPE_CHECKING:  # the command line reads this module, and starts faster without numpy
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
    notes: "Notes"  # as played, chords and all; a key still down is released at the cue
    key: Key | None
    beat_s: float  # the time of any one beat
    period_s: float
    chord: tuple[int, ...] = ()  # pitches held under the answer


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
