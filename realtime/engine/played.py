"""The notes that the player has played, as listening hands them to the parts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sideman.models.music.performance import NOTE, Notes


@dataclass(slots=True, eq=False)
class PlayedNote:
    onset_s: float
    pitch: int
    velocity: int
    is_melody: bool
    sounds_like_melody: bool = False  # whatever a split says
    release_s: float = math.inf  # while its key is down


def as_notes(played: Iterable[PlayedNote], now_s: float) -> Notes:
    """A key that is still down is released now."""
    rows = [(own.onset_s, min(own.release_s, now_s), own.pitch, own.velocity, 0) for own in played]
    return np.array(rows, NOTE)
