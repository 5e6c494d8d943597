"""Running a network through time. The paper's networks and the live tracker share this kernel."""

from typing import NamedTuple

from sideman.models.jit import inlined, kernel
from sideman.models.rnn.kernels.lanes import LANES, Floats, Lanes, clamp, load, store
from sideman.models.rnn.kernels.layout import GATED, LOGISTIC, TANH, Table
from sideman.models.rnn.kernels.tiles import weighted_sums_through

LOGISTIC_GAIN = 4.0  # a slope of 1 at zero, and within 2% of its limits beyond ±1


class Program(NamedTuple):
    """A forward sweep with its weights, and room for the frames that it computes."""

    layers: Table
    tiles: Table
    taps: Table
    weights: Floats  # in tile order
    trace: Floats  # [groups of lanes, frames, rows, LANES]; reused in a circle when it is short


@kernel
def forward(program: Program, inputs: Floats, state: Floats, outputs: Floats) -> None:
    """Fill outputs[frame, node, lane] from inputs[frame, node, lane], and move `state` on.

    Lanes come in multiples of LANES. state[row, lane] is zero for a lane that has heard nothing.
    """
    layers, tiles, taps, weights, trace = program
    frame_count, input_count, lanes = inputs.shape
    groups, capacity, rows, _ = trace.shape
    output_count, output_row = outputs.shape[1], layers[-1, 1]
    if lanes % LANES or (input_count + 1) * LANES != layers[0, 1] or state.shape != (rows, lanes):
        raise ValueError("the inputs or state do not fit the network")
    if outputs.shape != (frame_count, (layers[-1, 2] - output_row) // LANES, lanes):
        raise ValueError("the outputs do not fit the network")
    stride = rows * LANES
    for lane in range(0, lanes, LANES):
        first = lane // LANES % groups * capacity * stride
        now = first
        _copy_nodes(layers, state, lane, lanes, trace, now, LANES)
        for frame in range(frame_count):
            if now == first + (capacity - 1) * stride:
                _copy_nodes(layers, trace, now, LANES, trace, first, LANES)
                now = first
            now += stride
            store(trace, now, 1.0)
            heard = frame * input_count * lanes + lane
            _copy_rows(inputs, heard, lanes, trace, now + LANES, LANES, input_count)
            for layer in range(len(layers)):
                if layers[layer, 0] == LOGISTIC:
                    for tile in range(layers[layer, 3], layers[layer, 4]):
                        _logistic_of_sums(tiles, tile, taps, weights, trace, now, trace, now)
                    continue
                for tile in range(layers[layer, 3], layers[layer, 4]):
                    weighted_sums(tiles, tile, taps, weights, trace, now, trace, now)
                start, stop = now + layers[layer, 1], now + layers[layer, 2]
                _activate(layers[layer, 0], trace, start, stop, stride)
            said = frame * output_count * lanes + lane
            _copy_rows(trace, now + output_row, LANES, outputs, said, lanes, output_count)
        _copy_nodes(layers, trace, now, LANES, state, lane, lanes)


@inlined
def _activate(update: int, trace: Floats, start: int, stop: int, stride: int) -> None:
    if update == TANH:
        for node in range(start, stop, LANES):
            store(trace, node, _tanh(load(trace, node)))
    elif update == GATED:
        run = stop - start
        for node in range(start, stop, LANES):
            candidate = _tanh(load(trace, node + run))
            gate = _sigmoid(load(trace, node + 2 * run))
            before = load(trace, node - stride)
            store(trace, node, before + gate * (candidate - before))
            store(trace, node + run, candidate)
            store(trace, node + 2 * run, gate)


@inlined
def _tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction to seven terms: within 1e-4, and 1 just beyond the clamp."""
    x = clamp(x, -4.97, 4.97)
    square = x * x
    above = ((square + 378.0) * square + 17325.0) * square + 135135.0
    below = ((28.0 * square + 3150.0) * square + 62370.0) * square + 135135.0
    return x * above / below


@inlined
def _sigmoid(x: Lanes) -> Lanes:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@inlined
def _logistic(total: Lanes, _: Lanes) -> Lanes:
    """sigmoid(4 x): the fraction in `_tanh`, rescaled and arranged for the shortest wait."""
    x = clamp(total, -2.485, 2.485)
    square = x * x
    fourth = square * square
    above = (64.0 * square + 6048.0) * fourth + (69300.0 * square + 135135.0)
    below = (1792.0 * square + 50400.0) * fourth + (249480.0 * square + 135135.0)
    return 0.5 + x * (above / below)


weighted_sums = weighted_sums_through(None)
_logistic_of_sums = weighted_sums_through(_logistic)


@inlined
def _copy_nodes(
    layers: Table, source: Floats, read: int, read_step: int, target: Floats, write: int, step: int
) -> None:
    """All that the next frame reads of this one: no input, candidate or gate."""
    for layer in range(len(layers)):
        row, end = layers[layer, 1] // LANES, layers[layer, 2] // LANES
        _copy_rows(
            source, read + row * read_step, read_step, target, write + row * step, step, end - row
        )


@inlined
def _copy_rows(
    source: Floats, read: int, read_step: int, target: Floats, write: int, step: int, rows: int
) -> None:
    for row in range(rows):
        store(target, write + row * step, load(source, read + row * read_step))
