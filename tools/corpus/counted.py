"""A performance together with its beats and bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.performance import Performance
from sideman.realtime.midi_file.files import read_performance, read_with_beats
from sideman.tools.corpus.folders import Piece, read_each, read_pieces
from sideman.tools.corpus.labelled import Marked
from sideman.tools.corpus.timelines import read_timelines
from sideman.tools.display.console import complain

BEAT_LABEL = np.dtype(
    [("place", "i2"), ("bar_beats", "i2"), ("is_compound", "?"), ("is_free", "?")]
)


@dataclass(frozen=True)
class Counted(Marked):
    """Each mark is a beat."""

    labels: NDArray[np.void]  # of BEAT_LABEL

    @classmethod
    def of(
        cls, performance: Performance, beats: BeatMap, free: Sequence[tuple[float, float]] = ()
    ) -> Self:
        labels = np.zeros(len(beats.times_s), BEAT_LABEL)
        labels["place"] = beats.places
        labels["bar_beats"] = [metre.beats for metre in beats.metres]
        labels["is_compound"] = [metre.is_compound for metre in beats.metres]
        for from_s, to_s in free:
            labels["is_free"] |= (from_s <= beats.times_s) & (beats.times_s < to_s)
        return cls(performance, beats.times_s, labels)

    @property
    def bar_lines_s(self) -> NDArray[np.float64]:
        return np.asarray(self.starts_s[self.labels["place"] == 1])


def read_counted(folder: Path, name: str) -> list[tuple[Piece, Counted]]:
    """By the folder's timelines if it has them, or else by each file's tempi and signatures."""
    pieces, timelines = read_pieces(folder), read_timelines(folder)

    def read(path: Path) -> Counted | None:
        if not timelines:
            performance, beats, declares_metre, _ = read_with_beats(path)
            return Counted.of(performance, beats) if declares_metre else None
        labels = timelines.get(path.relative_to(folder).as_posix())
        if labels is None or (labelled := labels.beat_map()) is None:
            return None
        return Counted.of(read_performance(path), labelled, labels.free)

    counted = read_each(pieces, read, f"Reading {name}")
    found = [(piece, one) for piece, one in counted if one and len(one.notes)]
    wanted = "notes and labelled beats" if timelines else "notes and a time signature"
    if not found:
        raise SidemanError(f"{name} has no piece with {wanted}.")
    if left_out := len(pieces) - len(found):
        complain(f"{name}: {left_out} of {len(pieces)} left out, for want of {wanted}.")
    return found
