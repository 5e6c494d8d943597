"""Whether a file's own beats are the music's."""

import numpy as np

from sideman.models.music.beat_map import BeatMap
from sideman.models.music.performance import Notes

_NEAR_BEATS = 0.05  # by chance, half of all notes would be so near a semiquaver or a triplet


def keeps_to(beat_map: BeatMap, notes: Notes) -> bool:
    """Whether they were played to these beats; a file recorded without a click has some too."""
    beats = beat_map.beats_at(notes["onset_s"])
    on_beat, on_triplet, on_semiquaver = (
        np.abs(beats - np.round(beats * steps) / steps) < _NEAR_BEATS for steps in (1, 3, 4)
    )
    return bool(len(notes) and np.mean(on_triplet | on_semiquaver) >= 0.8 and on_beat.mean() >= 0.2)
