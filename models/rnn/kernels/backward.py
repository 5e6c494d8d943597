"""Backpropagation through time, over the frames that `forward` left in its trace."""

from sideman.models.jit import inlined, kernel
from sideman.models.rnn.kernels.forward import LOGISTIC_GAIN, Program, weighted_sums
from sideman.models.rnn.kernels.lanes import LANES, Floats, Lanes, load, store, zero_below
from sideman.models.rnn.kernels.layout import GATED, LOGISTIC, TANH
from sideman.models.rnn.kernels.tiles import add_weight_gradients, weighted_sums_through

# An error that fades through saturated nodes would turn denormal, which many CPUs do slowly.
_NEGLIGIBLE = 1e-20


@kernel
def backward(program: Program, reverse: Program, d_outputs: Floats, gradients: Floats) -> None:
    """Fill `gradients`, in tile order, from the loss's d_outputs[frame, node, lane].

    The reverse program's trace holds the errors of one stretch of frames. The weights' gradients
    are summed a stretch at a time, while its frames are still in the cache.
    """
    _, forward_tiles, forward_taps, _, trace = program
    layers, tiles, taps, weights, deltas = reverse
    frame_count, output_count, lanes = d_outputs.shape
    stride, stretch = trace.shape[2] * LANES, deltas.shape[1] - 1
    gradients[:] = 0
    for lane in range(0, lanes, LANES):
        first = (lane // LANES * trace.shape[1] + 1) * stride
        for stop in range(frame_count, 0, -stretch):
            start = max(stop - stretch, 0)
            for row in range(0, stride, LANES):
                following = (stop - start) * stride + row
                if stop == frame_count:
                    store(deltas, following, 0.0)
                else:
                    store(deltas, following, load(deltas, row))
            for frame in range(stop - 1, start - 1, -1):
                now, traced = (frame - start) * stride, first + frame * stride
                for layer in range(len(layers) - 1, -1, -1):
                    if layers[layer, 0] == LOGISTIC:
                        for tile in range(layers[layer, 3], layers[layer, 4]):
                            _logistic_deltas(tiles, tile, taps, weights, deltas, now, trace, traced)
                        continue
                    for tile in range(layers[layer, 3], layers[layer, 4]):
                        weighted_sums(tiles, tile, taps, weights, deltas, now, trace, traced)
                    low, high = now + layers[layer, 1], now + layers[layer, 2]
                    if layer == len(layers) - 1:
                        for output in range(output_count):
                            node = low + output * LANES
                            told = load(d_outputs, (frame * output_count + output) * lanes + lane)
                            store(deltas, node, load(deltas, node) + told)
                    _differentiate(layers[layer, 0], deltas, low, high, trace, traced - now, stride)
            for tile in range(len(forward_tiles)):
                add_weight_gradients(
                    forward_tiles,
                    tile,
                    forward_taps,
                    gradients,
                    deltas,
                    trace,
                    first + start * stride,
                    stop - start,
                    stride,
                )


@inlined
def _logistic_delta(error: Lanes, value: Lanes) -> Lanes:
    """Adding a negligible amount also keeps denormals away, and takes no time."""
    return error * (LOGISTIC_GAIN * value * (1.0 - value)) + _NEGLIGIBLE


_logistic_deltas = weighted_sums_through(_logistic_delta)


@inlined
def _differentiate(
    update: int, deltas: Floats, start: int, stop: int, trace: Floats, to_trace: int, stride: int
) -> None:
    """Turn the errors of a layer's nodes into the errors of their weighted sums."""
    if update == TANH:
        for node in range(start, stop, LANES):
            value = load(trace, to_trace + node)
            store(deltas, node, zero_below(load(deltas, node) * (1.0 - value * value), _NEGLIGIBLE))
    elif update == GATED:
        run = stop - start
        for node in range(start, stop, LANES):
            error = zero_below(load(deltas, node) + load(deltas, node + stride), _NEGLIGIBLE)
            before = load(trace, to_trace + node - stride)
            candidate = load(trace, to_trace + node + run)
            gate = load(trace, to_trace + node + 2 * run)
            kept = error * (1.0 - gate)
            store(deltas, node, kept)  # what the frame before owes through the node's memory
            store(deltas, node + run, error * gate * (1.0 - candidate * candidate))
            store(deltas, node + 2 * run, kept * gate * (candidate - before))
