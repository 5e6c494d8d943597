"""What the improviser is given: the player's phrase, and their wishes for the answer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sideman.models.melody.turn import AnswerControls as AnswerControls
from sideman.models.music.keys import Key

if TYPE_CHECKING:  # the command line reads this module, and starts faster without numpy
    from sideman.models.music.performance import Notes


@dataclass(frozen=True, slots=True)
class CuePhrase:
    notes: "Notes"  # as played, chords and all; a key still down is released at the cue
    key: Key | None
    beat_s: float  # the time of any one beat
    period_s: float
    chord: tuple[int, ...] = ()  # pitches held under the answer
