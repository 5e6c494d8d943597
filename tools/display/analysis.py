"""What `listen` heard: as JSON, as a chart of bars, and as a picture."""

import math
import statistics
from bisect import bisect_left
from pathlib import Path
from typing import Any

import numpy as np

from sideman.models.listening.analysis import Analysis
from sideman.models.listening.key.reading import NO_KEY
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import Performance
from sideman.tools.display.piano_roll import ANSWER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.display.plots import picture

_BARS_IN_A_LINE = 4
_PUSHED_S = 0.15  # a chord that is named this soon before a bar line belongs to that bar
_ROW_S, _MOST_ROWS = 24.0, 12


def as_json(analysis: Analysis) -> dict[str, Any]:
    keys, beats, chords = analysis
    return {
        "key": str(keys.main_key) if keys.main_key else None,
        "timeline": [
            {
                "time": round(reading.time_s, 3),
                "key": str(reading.key) if reading.key else None,
                "scale": reading.scale.name if reading.scale else None,
                "confidence": round(reading.confidence, 3),
            }
            for reading in keys.readings
        ],
        "beats": [
            {"time": round(time_s, 3), "place": place, "metre": str(metre)}
            for time_s, place, metre in beats
        ],
        "chords": [
            {
                "time": round(time_s, 3),
                "chord": chord.harte(key) if chord else None,
                "numeral": chord.numeral(key) if chord and key else None,
            }
            for (time_s, chord, _), key in zip(chords, _keys_of_chords(analysis), strict=True)
        ],
    }


def as_text(analysis: Analysis) -> str:
    """A heading, and then the chords as they would be typed in a chart."""
    bar_lines_s = [0.0, *(beat.time_s for beat in analysis.beats if beat.place == 1)]
    bars: list[list[str]] = [[] for _ in bar_lines_s]
    for time_s, name in _names(analysis):
        bars[bisect_left(bar_lines_s, time_s + _PUSHED_S) - 1].append(name)
    lines, first = [_heading(analysis)], 0 if bars[0] else 1
    for at in range(first, len(bars), _BARS_IN_A_LINE):
        minutes, seconds = divmod(round(bar_lines_s[at], 1), 60)
        written = " | ".join(" ".join(bar) or "%" for bar in bars[at : at + _BARS_IN_A_LINE])
        lines.append(f"  {minutes:3.0f}:{seconds:04.1f}  | {written} |")
    return "\n".join(lines)


def plot_analysis(path: Path, title: str, performance: Performance, analysis: Analysis) -> None:
    rows = min(max(math.ceil(performance.end_s / _ROW_S), 1), _MOST_ROWS)
    row_s, notes = max(performance.end_s, 1.0) / rows, performance.notes
    labels = [(time_s, name, ANSWER_COLOUR, 1.0) for time_s, name in _names(analysis)]
    labels += [
        (own.start_s, str(own.scale), "black", 1.1) for own in analysis.keys.stretches if own.key
    ]
    with picture(path, (14, 0.5 + 2.4 * rows)) as figure:
        figure.suptitle(f"{title}: {_heading(analysis)}", x=0.01, ha="left")
        for row, (axes,) in enumerate(figure.subplots(rows, squeeze=False)):
            from_s, to_s = row * row_s, (row + 1) * row_s
            draw_notes(axes, notes[(notes["release_s"] >= from_s) & (notes["onset_s"] <= to_s)])
            draw_keyboard(axes)
            across = axes.get_xaxis_transform()
            for is_bar_line, width in ((False, 0.3), (True, 1.2)):
                times_s = [
                    time_s
                    for time_s, place, _ in analysis.beats
                    if from_s <= time_s <= to_s and (place == 1) == is_bar_line
                ]
                axes.vlines(times_s, 0, 1, "grey", linewidth=width, transform=across)
            for time_s, text, colour, height in labels:
                if from_s <= time_s < to_s:
                    axes.text(
                        time_s, height, text, color=colour, size=8, va="bottom", transform=across
                    )
            axes.set_xlim(from_s, to_s)
        axes.set_xlabel("Seconds")


def _heading(analysis: Analysis) -> str:
    heading, beats = str(analysis.keys.main_scale or "no key"), analysis.beats
    if len(beats) < 2:
        return heading
    tempo_bpm = 60 / np.median(np.diff([beat.time_s for beat in beats]))
    return f"{heading}, {statistics.mode(beat.metre for beat in beats)} at {tempo_bpm:.0f}"


def _keys_of_chords(analysis: Analysis) -> list[Key | None]:
    indices = analysis.keys.key_indices_at(np.array([own.time_s for own in analysis.chords]))
    return [None if index == NO_KEY else KEYS[index] for index in indices.tolist()]


def _names(analysis: Analysis) -> list[tuple[float, str]]:
    chords = zip(analysis.chords, _keys_of_chords(analysis), strict=True)
    return [(time_s, chord.name(key)) for (time_s, chord, _), key in chords if chord]
