"""A key timeline drawn over its piano roll."""

import colorsys
from pathlib import Path

from sideman.models.listening.key.reading import KeyTimeline
from sideman.models.music.keys import Key
from sideman.models.music.performance import Performance
from sideman.tools.display.piano_roll import PLAYER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.display.plots import picture

_NARROWEST_NAMED = 0.012  # of the picture's width


def plot_timeline(path: Path, title: str, performance: Performance, timeline: KeyTimeline) -> None:
    with picture(path, (12, 5)) as figure:
        sureness, roll = figure.subplots(2, sharex=True, height_ratios=(1, 3))
        figure.suptitle(f"{title}: {timeline.main_scale or 'no key'}", x=0.01, ha="left")
        draw_notes(roll, performance.notes)
        draw_keyboard(roll)
        for start_s, end_s, scale, _ in timeline.stretches:
            if scale is None:
                continue
            for axes in (sureness, roll):
                axes.axvspan(start_s, end_s, color=_colour(scale.key), linewidth=0, zorder=0)
            width = (end_s - start_s) / timeline.end_s
            if width > _NARROWEST_NAMED:
                turn = 90 if width < 0.06 else 0
                sureness.text((start_s + end_s) / 2, 0.05, str(scale), ha="center", rotation=turn)
        times_s = [*(reading.time_s for reading in timeline.readings), timeline.end_s]
        confidences = [reading.confidence for reading in timeline.readings]
        sureness.stairs(confidences, times_s, baseline=None, color=PLAYER_COLOUR)
        sureness.set(ylim=(0, 1.05), ylabel="Confidence")
        roll.set(xlim=(0, timeline.end_s), xlabel="Seconds")


def _colour(key: Key) -> tuple[float, float, float]:
    """A hue that goes round the circle of fifths, with minor keys darker."""
    return colorsys.hls_to_rgb(key.sharps % 12 / 12, 0.88 if key.mode == "major" else 0.78, 0.55)
