"""Drawing notes as a piano roll."""

from typing import TYPE_CHECKING

import numpy as np

from sideman.models.music.performance import Notes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLAYER_COLOUR, ANSWER_COLOUR = "#39404e", "#d9622b"
_BLACK_KEYS = (1, 3, 6, 8, 10)


def draw_notes(axes: "Axes", notes: Notes, colour: str = PLAYER_COLOUR) -> None:
    """One bar for each note, against seconds. Call `draw_keyboard` after the last of these."""
    from matplotlib.collections import PolyCollection

    across = np.stack([notes[edge] for edge in ("onset_s", "release_s", "release_s", "onset_s")], 1)
    up = notes["pitch"][:, None] + np.array([-0.5, -0.5, 0.5, 0.5])
    bars = list(np.stack([across, up], axis=2))
    axes.add_collection(
        PolyCollection(bars, facecolor=colour, edgecolor="white", linewidth=0.3, zorder=3)
    )
    axes.autoscale_view()


def draw_keyboard(axes: "Axes") -> None:
    """Shade the black keys' rows, and name each C and G in view."""
    bottom, top = axes.get_ylim()
    pitches = range(int(bottom), int(top) + 2)
    for pitch in pitches:
        if pitch % 12 in _BLACK_KEYS:
            axes.axhspan(pitch - 0.5, pitch + 0.5, color="black", alpha=0.06, linewidth=0, zorder=1)
    letters = {0: "C", 7: "G"} if len(pitches) < 36 else {0: "C"}
    named = [pitch for pitch in pitches if pitch % 12 in letters]
    axes.set_yticks(named, [f"{letters[pitch % 12]}{pitch // 12 - 1}" for pitch in named])
    axes.set_ylim(bottom, top)
