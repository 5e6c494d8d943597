"""Music as it was played: arrays of notes, and of the MIDI channel messages that play them."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.midi import DRUM_CHANNEL, NOTE_OFF, NOTE_ON

NOTE = np.dtype(
    [("onset_s", "f8"), ("release_s", "f8"), ("pitch", "i2"), ("velocity", "i2"), ("part", "i2")],
    align=True,
)
MESSAGE = np.dtype(
    [("time_s", "f8"), ("status", "u1"), ("data1", "u1"), ("data2", "u1")], align=True
)

Notes: TypeAlias = NDArray[np.void]  # of NOTE, in order of onset
Messages: TypeAlias = NDArray[np.void]  # of MESSAGE, in order of time

_PITCHED_CHANNELS = np.array([channel for channel in range(16) if channel != DRUM_CHANNEL])


def part_channels(parts: NDArray[np.integer]) -> NDArray[np.integer]:
    """The channel that each part is played on, which is never the drums'."""
    return _PITCHED_CHANNELS[parts % len(_PITCHED_CHANNELS)]


@dataclass(frozen=True)
class Performance:
    """Pitched notes and pedalling. A part is one instrument on one track; drums are left out."""

    notes: Notes
    pedals: Messages = field(default_factory=lambda: np.empty(0, MESSAGE))
    part_names: tuple[str, ...] = ()

    @property
    def end_s(self) -> float:
        """The last release."""
        return float(self.notes["release_s"].max(initial=0.0))

    def messages(self) -> Messages:
        """What a keyboard would send. At one instant, releases come before pedals and onsets."""
        channels = part_channels(self.notes["part"])
        onsets = np.zeros(len(self.notes), MESSAGE)
        onsets["data1"] = self.notes["pitch"]
        releases = onsets.copy()
        onsets["time_s"], onsets["status"] = self.notes["onset_s"], NOTE_ON | channels
        onsets["data2"] = self.notes["velocity"]
        releases["time_s"], releases["status"] = self.notes["release_s"], NOTE_OFF | channels
        instant = self.notes["release_s"] <= self.notes["onset_s"]
        merged = np.concatenate(
            [releases[~instant], self.pedals, onsets, releases[instant]], dtype=MESSAGE
        )
        return merged[np.argsort(merged["time_s"], kind="stable")]
