"""A folder's `timeline.jsonl`: each piece's beats, bars and chords, a line a piece."""

from pathlib import Path

import msgspec
import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import ChordChange
from sideman.models.music.harte import read_harte
from sideman.models.music.timeline import Metre

TIMELINE_FILE = "timeline.jsonl"
MAX_TIMELINE_BYTES = 64 * 2**20


class TimelineLabels(msgspec.Struct, frozen=True):
    """Times are the MIDI file's seconds."""

    file: str
    end_s: float = msgspec.field(name="end")
    beats_s: list[float] = msgspec.field(name="beats", default_factory=list)
    places: list[int] = []
    metres: list[tuple[float, str]] = []
    chords: list[tuple[float, str]] = []  # in Harte's syntax
    bass: list[int | None] = []  # a pitch for each beat
    feel: str = ""
    free: list[tuple[float, float]] = []  # stretches with no beat
    has_notes: bool = msgspec.field(name="notes", default=True)

    def __post_init__(self) -> None:
        if len(self.beats_s) != len(self.places) or min(self.places, default=1) < 1:
            raise ValueError("each beat needs its place in the bar, from 1")
        if np.any(np.diff(self.beats_s) <= 0):
            raise ValueError("the beats must be in order of time")

    def beat_map(self) -> BeatMap | None:
        if len(self.beats_s) < 2:
            return None
        metres = [Metre.parse(text) for _, text in self.metres] or [Metre(max(self.places))]
        changes = np.searchsorted([time_s for time_s, _ in self.metres[1:]], self.beats_s, "right")
        own = tuple(metres[change] for change in changes)
        return BeatMap(np.array(self.beats_s), np.array(self.places), own)

    def chord_changes(self) -> list[ChordChange]:
        return [ChordChange(time_s, read_harte(label)) for time_s, label in self.chords]


def read_timelines(folder: Path) -> dict[str, TimelineLabels]:
    """By each piece's file name; empty if the folder has no such labels."""
    path, timelines = folder / TIMELINE_FILE, {}
    lines = read_text(path, MAX_TIMELINE_BYTES).split("\n") if path.is_file() else []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                labels = msgspec.json.decode(line, type=TimelineLabels)
                timelines[labels.file] = labels
        except msgspec.DecodeError as error:
            raise SidemanError(f"{path}, line {number}: {error}.") from error
    return timelines
