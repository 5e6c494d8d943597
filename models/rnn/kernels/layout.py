"""Where a topology's nodes and weights lie in memory, as tables that the kernels follow.

A frame is a column of rows, each LANES floats wide: the bias, the inputs, then each layer. A layer
with memory has three runs of rows: its nodes, their candidates and their gates. Frames lie end to
end, so a delayed link is only a tap that reaches back past the start of the frame.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.rnn.kernels.lanes import LANES
from sideman.models.rnn.kernels.tiles import MAX_HEIGHT
from sideman.models.rnn.topology import BIAS, INPUT, KINDS_WITH_MEMORY, Topology

Table: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.int64]

LINEAR, LOGISTIC, TANH, GATED = range(4)
# A leaky layer is a gated one whose gates read only the bias.
_UPDATES = {"linear": LINEAR, "logistic": LOGISTIC, "plain": TANH, "leaky": GATED, "gated": GATED}


class Sweep(NamedTuple):
    """One pass over a frame, forward or backward. Rows and taps are positions, in floats."""

    layers: Table  # update, first row, end row, first tile, end tile
    tiles: Table  # TILE_FIELDS
    taps: Table
    slots: Table  # where each weight of the flat vector lies among the tiles' weights
    slot_count: int


class Layout:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._first_rows = {BIAS: 0, INPUT: 1}
        rows = 1 + topology.inputs
        for layer in topology.layers:
            self._first_rows[layer.name] = rows
            rows += layer.size * (3 if layer.kind in KINDS_WITH_MEMORY else 1)
        self.rows = rows | 1  # an odd stride spreads one row's history over every cache set
        self._targets, self._sources, self._delays = self._connections()

    def forward(self) -> Sweep:
        """Each weighted sum gathers from its sources, in this frame or the one before."""
        runs = [(1, 2) if n.kind in KINDS_WITH_MEMORY else (0,) for n in self._topology.layers]
        return self._sweep(runs, self._targets, self._sources - self._delays * self.rows, 1)

    def backward(self) -> Sweep:
        """Each node gathers the errors of the sums that read it, in this frame or the next."""
        runs = [(0,)] * len(self._topology.layers)
        return self._sweep(runs, self._sources, self._targets + self._delays * self.rows, -1)

    def _connections(self) -> tuple[Indices, Indices, Indices]:
        """For each weight: the row it adds to, the row it reads, and how many frames ago."""
        sizes, described = self._topology.sizes | {BIAS: 1}, []
        shifts: list[int] = []
        for layer, is_gate, link, fan_in, _ in self._topology.blocks():
            first, source = self._first_rows[layer.name], self._first_rows[link.source]
            target = first + layer.size * (1 + is_gate if layer.kind in KINDS_WITH_MEMORY else 0)
            turns, delay = bool(link.shifts), source >= first
            described += [(layer.size, target, source, sizes[link.source], turns, delay)] * fan_in
            shifts += link.shifts or range(fan_in)
        columns = np.column_stack([described, shifts])
        widths = columns[:, 0]
        _, target, source, source_size, turns, delay, shift = np.repeat(columns, widths, axis=0).T
        node = np.arange(widths.sum()) - np.repeat(_starts(widths), widths)
        return target + node, source + (shift + node * turns) % source_size, delay

    def _sweep(
        self, runs: Sequence[Sequence[int]], rows: Indices, taps: Indices, direction: int
    ) -> Sweep:
        """Taps follow the direction of the sweep, so that the newest value is wanted last."""
        layers = []
        bounds: list[tuple[int, int]] = []
        for layer, own_runs in zip(self._topology.layers, runs, strict=True):
            first, first_tile = self._first_rows[layer.name], len(bounds)
            for run in own_runs:
                bounds += _even_tiles(first + run * layer.size, layer.size)
            span = first * LANES, (first + layer.size) * LANES
            layers.append((_UPDATES[layer.kind], *span, first_tile, len(bounds)))
        # Layers of one depth are independent; side by side, the CPU overlaps their latencies.
        depths = list(self._topology.depths().values())[1:-1]
        layers[:-1] = [layers[index] for index in np.argsort(depths, kind="stable")]
        tile_rows, heights = np.array(bounds).T

        # The inputs and the bias need no error, so their weights have no tile going backward.
        used = rows >= tile_rows[0]
        tile = np.searchsorted(tile_rows, rows[used], side="right") - 1
        furthest = 2 * self.rows
        reach = 2 * furthest
        pairs, pair = np.unique(
            tile * reach + direction * taps[used] + furthest, return_inverse=True
        )
        tap_counts = np.bincount(pairs // reach, minlength=len(bounds))
        first_taps, first_weights = _starts(tap_counts), _starts(tap_counts * heights)
        spare_slot = int(tap_counts @ heights)
        slots = np.full(len(rows), spare_slot, np.int32)
        slots[used] = first_weights[tile] + (pair - first_taps[tile]) * heights[tile]
        slots[used] += rows[used] - tile_rows[tile]
        tiles = np.column_stack([tile_rows * LANES, heights, first_taps, tap_counts, first_weights])
        positions = np.concatenate([direction * (pairs % reach - furthest) * LANES, [0] * LANES])
        tables = (np.array(table, np.int32) for table in (layers, tiles, positions))
        return Sweep(next(tables), next(tables), next(tables), slots, spare_slot + LANES)


def _even_tiles(first_row: int, rows: int) -> list[tuple[int, int]]:
    """The first row and height of the fewest tiles that cover the rows."""
    count = -(-rows // MAX_HEIGHT)
    edges = [first_row + rows * tile // count for tile in range(count + 1)]
    return [(edges[tile], edges[tile + 1] - edges[tile]) for tile in range(count)]


def _starts(counts: Indices) -> Indices:
    return np.cumsum(counts) - counts
