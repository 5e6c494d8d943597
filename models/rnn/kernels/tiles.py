"""The two products that take nearly all the time, with their sums held in registers.

A tile is a few neighbouring rows of a frame that read the same taps. A tap is the distance from
the start of the frame to a row that is read, in this frame or its neighbour. A tile's weights lie
tap by tap, one for each of its rows. Each product is unrolled for every height of tile.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from sideman.models.rnn.kernels.lanes import (
    LANES,
    VECTOR,
    Lanes,
    emit_inlined,
    emit_load,
    emit_multiply_add,
    emit_store,
    operation,
    spread,
)


def sums_in_registers(triple: str, features: str) -> int:
    """How many sums of LANES floats a processor can hold beside their operands."""
    if "+avx512f" in features.split(","):
        return 16  # of 32 registers, one each
    if "+avx" in features.split(",") or triple.startswith(("aarch64", "arm64")):
        return 6  # of AVX's 16, two each; of NEON's 32, four each
    return 2  # of SSE's 16, four each


_triple, _, _features = cpu_target.target_context.codegen().magic_tuple()  # numba's cache key
_MAX_SUMS = sums_in_registers(_triple, _features)
MAX_HEIGHT = min(_MAX_SUMS, 8)  # two multiply-add units, each four cycles deep, need no more
TILE_FIELDS = ("row", "height", "first_tap", "tap_count", "first_weight")

_int32, _int64 = ir.IntType(32), ir.IntType(64)
_INDICES = ir.VectorType(_int32, LANES)


def weighted_sums_through(finish: Callable[[Lanes, Lanes], Lanes] | None) -> Callable[..., None]:
    """A function that sets frame[row + r] = finish(sum, trace[row + r]), where the sum is over k
    of weight[k, r] * frame[tap[k]]. The frame starts at `start`, and the trace's at `now`.

    In a long chain of small layers, each waits for the one before. Finishing a sum while it is
    still in its register shortens that wait.
    """

    @operation(types.void)
    def weighted_sums(
        builder: Any,
        tiles: Any,
        index: Any,
        taps: Any,
        weights: Any,
        frames: Any,
        start: Any,
        trace: Any,
        now: Any,
    ) -> None:
        row, any_height, first_tap, tap_count, first_weight = _tile(builder, tiles, index)
        frame, traced = builder.gep(frames, [start]), builder.gep(trace, [now])
        taps, weights = builder.gep(taps, [first_tap]), builder.gep(weights, [first_weight])
        for height in _each_height(builder, any_height):
            sums = _zeroed_sums(builder, height)
            with _rolled_loop(builder, tap_count) as k:
                x = emit_load(builder, frame, _item(builder, taps, k))
                column = builder.gep(weights, [builder.mul(k, _int64(height))])
                for r, total in enumerate(sums):
                    weight = spread(builder, builder.load(builder.gep(column, [_int64(r)])))
                    _accumulate(builder, total, weight, x)
            for r, total in enumerate(sums):
                node, value = builder.add(row, _int64(r * LANES)), builder.load(total)
                if finish:
                    value = emit_inlined(builder, finish, value, emit_load(builder, traced, node))
                emit_store(builder, frame, node, value)

    return weighted_sums


@operation(types.void)
def add_weight_gradients(
    builder: Any,
    tiles: Any,
    index: Any,
    taps: Any,
    gradients: Any,
    deltas: Any,
    frames: Any,
    start: Any,
    frame_count: Any,
    stride: Any,
) -> None:
    """gradient[k, r] += sum over frames and lanes of delta[row + r] * frame[tap[k]].

    It works on several taps at once, so `taps` and `gradients` need LANES spare items at the end.
    """
    row, any_height, first_tap, tap_count, first_weight = _tile(builder, tiles, index)
    frames, taps = builder.gep(frames, [start]), builder.gep(taps, [first_tap])
    deltas, gradients = builder.gep(deltas, [row]), builder.gep(gradients, [first_weight])
    for height in _each_height(builder, any_height):
        width = min(_MAX_SUMS // height, 4)
        with cgutils.for_range_slice(builder, _int64(0), tap_count, _int64(width)) as (k, _):
            read = [_item(builder, taps, builder.add(k, _int64(i))) for i in range(width)]
            sums = _zeroed_sums(builder, width * height)
            with cgutils.for_range(builder, frame_count) as loop:
                now = builder.mul(loop.index, stride)
                xs = [emit_load(builder, builder.gep(frames, [now]), tap) for tap in read]
                for r in range(height):
                    delta = emit_load(builder, builder.gep(deltas, [now]), _int64(r * LANES))
                    for i, x in enumerate(xs):
                        _accumulate(builder, sums[i * height + r], delta, x)
            totals = _sum_each(builder, [builder.load(total) for total in sums])
            left = builder.trunc(builder.mul(builder.sub(tap_count, k), _int64(height)), _int32)
            own = builder.icmp_signed("<", _INDICES(list(range(LANES))), spread(builder, left))
            position = builder.mul(k, _int64(height))
            before = emit_load(builder, gradients, position)
            after = builder.select(own, builder.fadd(before, totals), before)
            emit_store(builder, gradients, position, after)


def _tile(builder: Any, tiles: Any, index: Any) -> list[Any]:
    fields = builder.gep(tiles, [builder.mul(index, _int64(len(TILE_FIELDS)))])
    return [_item(builder, fields, _int64(field)) for field in range(len(TILE_FIELDS))]


def _item(builder: Any, integers: Any, index: Any) -> Any:
    return builder.sext(builder.load(builder.gep(integers, [index])), _int64)


def _each_height(builder: Any, height: Any) -> Iterator[int]:
    """Emit the body of the caller's loop once for each height, as the cases of a switch."""
    done = builder.append_basic_block()
    switch = builder.switch(height, done)
    for case in range(1, MAX_HEIGHT + 1):
        block = builder.append_basic_block()
        switch.add_case(case, block)
        builder.position_at_end(block)
        yield case
        builder.branch(done)
    builder.position_at_end(done)


@contextmanager
def _rolled_loop(builder: Any, count: Any) -> Iterator[Any]:
    """A loop that LLVM must not unroll: most tiles have too few taps to repay the branches."""
    with cgutils.for_range(builder, count) as loop:
        yield loop.index
        last = builder.basic_block
    hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
    name = builder.module.add_metadata([builder.module.get_unique_name(last.name)])
    name.operands = (name, hint)  # LLVM knows a loop's metadata by its referring to itself
    last.terminator.set_metadata("llvm.loop", name)


def _zeroed_sums(builder: Any, count: int) -> list[Any]:
    return [cgutils.alloca_once_value(builder, VECTOR(None)) for _ in range(count)]


def _accumulate(builder: Any, total: Any, a: Any, b: Any) -> None:
    builder.store(emit_multiply_add(builder, a, b, builder.load(total)), total)


def _sum_each(builder: Any, vectors: list[Any]) -> Any:
    """One vector whose lane i is the sum of all the lanes of vector i."""
    even, odd = (_INDICES(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    vectors = vectors + [VECTOR(None)] * (LANES - len(vectors))
    while len(vectors) > 1:
        vectors = [
            builder.fadd(builder.shuffle_vector(a, b, even), builder.shuffle_vector(a, b, odd))
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]
