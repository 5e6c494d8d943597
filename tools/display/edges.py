"""A style's strongest hyperedges, as music where they spell out notes and otherwise in words."""

import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Shape
from sideman.models.melody.notation.staff import SOLFA, TICKS_PER_BEAT
from sideman.models.melody.style import Style
from sideman.models.music.performance import NOTE, Notes
from sideman.tools.display.console import print_table
from sideman.tools.display.piano_roll import ANSWER_COLOUR, draw_keyboard, draw_notes
from sideman.tools.display.plots import picture

_SHOWN = 8
_TUNE = ("solfa-3", "solfa-2", "solfa-1", "solfa")
_RHYTHM = ("span-3", "span-2", "span-1", "span")


class Edge(msgspec.Struct):
    weight: float  # less the mean of its rivals in the same context, since only differences count
    vertices: dict[str, str]

    def values(self, views: Shape) -> list[str]:
        return [self.vertices[name] for name in views if name in self.vertices]


class StrongestEdges(msgspec.Struct):
    tunes: list[Edge]  # three or four notes running
    rhythms: list[Edge]
    habits: list[Edge]  # of pitch, in any views

    @classmethod
    def of(cls, style: Style) -> "StrongestEdges":
        def run_of(views: Shape) -> Callable[[Shape], bool]:
            return lambda shape: set(shape) in (set(views), set(views[1:]))

        return cls(
            _strongest(style.pitch, run_of(_TUNE)),
            _strongest(style.rhythm, run_of(_RHYTHM)),
            _strongest(style.pitch, lambda shape: len(shape) > 1 and "opening" not in shape),
        )

    def show(self) -> None:
        def beats(ticks: str) -> str:
            return str(Fraction(int(ticks), TICKS_PER_BEAT))

        rows = {
            "Tunes, in sol-fa": [(edge, edge.values(_TUNE)) for edge in self.tunes],
            "Rhythms, in beats": [
                (edge, list(map(beats, edge.values(_RHYTHM)))) for edge in self.rhythms
            ],
            "Habits": [
                (edge, [f"{view}={value}" for view, value in edge.vertices.items()])
                for edge in self.habits
            ],
        }
        for title, spelled in rows.items():
            cells = [(f"{edge.weight:+.2f}", "  ".join(words)) for edge, words in spelled]
            print_table(title, ("Weight", "The last is what it votes for"), cells)

    def draw(self, path: Path) -> None:
        """Tunes in C major on the top row, and rhythms in beats below."""
        tunes = [_notes(_pitches(edge.values(_TUNE)), [1.0] * 4) for edge in self.tunes]
        beats = [
            [int(ticks) / TICKS_PER_BEAT for ticks in edge.values(_RHYTHM)] for edge in self.rhythms
        ]
        rhythms = [_notes([67] * len(spans), spans) for spans in beats]
        with picture(path, (2 * _SHOWN, 4)) as figure:
            grid = figure.add_gridspec(2, _SHOWN, height_ratios=(3, 1))
            for level, (edges, music) in enumerate(((self.tunes, tunes), (self.rhythms, rhythms))):
                for column, (edge, notes) in enumerate(zip(edges, music, strict=True)):
                    axes = figure.add_subplot(grid[level, column])
                    draw_notes(axes, notes[:-1])
                    draw_notes(axes, notes[-1:], ANSWER_COLOUR)
                    axes.set_title(f"{edge.weight:+.2f}", fontsize=10)
                    if level:
                        axes.set(yticks=[], ylim=(65, 69), xlabel="beats")
                    else:
                        axes.set(
                            xticks=[], ylim=(notes["pitch"].mean() - 9, notes["pitch"].mean() + 9)
                        )
                        draw_keyboard(axes)


def _strongest(library: Library, wanted: Callable[[Shape], bool]) -> list[Edge]:
    """The heaviest edges of those shapes in which every view is known."""
    weights = np.zeros_like(library.weights)
    for shape in filter(wanted, library.shapes):
        options = tuple(name for name in shape if library.views.named[name].of_option)
        rivals = library.weights[library.block(shape)].reshape(
            -1, math.prod(library.views.sizes(options))
        )
        weights[library.block(shape)] = (
            (rivals - rivals.mean(axis=1, keepdims=True)) * (rivals != 0)
        ).ravel()
    heaviest = np.argsort(-weights)[: min(20 * _SHOWN, np.count_nonzero(weights > 0))].tolist()
    edges = (Edge(round(weights.item(edge), 3), library.vertices(edge)) for edge in heaviest)
    return [edge for edge in edges if "?" not in edge.vertices.values()][:_SHOWN]


def _pitches(syllables: list[str]) -> list[int]:
    """Sol-fa has no octaves, so each note is the nearest to the one before."""
    pitches = [66]
    for syllable in syllables:
        pitches.append(pitches[-1] + (SOLFA.index(syllable) - pitches[-1] + 6) % 12 - 6)
    return pitches[1:]


def _notes(pitches: list[int], spans: list[float]) -> Notes:
    ends = np.cumsum(spans)
    return np.array(
        [
            (end - span, end, pitch, 80, 0)
            for pitch, span, end in zip(pitches, spans, ends, strict=False)
        ],
        NOTE,
    )
