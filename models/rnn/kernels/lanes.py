"""Sixteen float32 values that kernels treat as one number: one lane for each sequence.

LLVM's auto-vectoriser will not keep a tile of sums in registers, so the vector type is explicit.
It is one AVX-512 register; LLVM splits it in two for AVX2 and in four for NEON. Positions count
floats from the start of a contiguous array, and are not checked.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)

Floats: TypeAlias = NDArray[np.float32]
Lanes: TypeAlias = Any  # exists only inside kernels


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, np.float32)
    skip = -(spare.ctypes.data // spare.itemsize) % LANES
    return spare[skip : skip + size].reshape(shape)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *values)` into a function for kernels. Arrays arrive as pointers,
    and floats as vectors.
    """

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            values = _operands(context, builder, signature.args[0], values)
            return emit(builder, *values) or context.get_dummy_value()

        def typed(_: Any, *kinds: Any) -> Any:
            if all(kind.layout == "C" for kind in kinds if isinstance(kind, types.Array)):
                return result(types.StarArgTuple.from_types(kinds)), lower
            return None

        typed.__name__ = emit.__name__
        return intrinsic(typed)  # type: ignore[no-any-return]

    return define


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> Iterator[Any]:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.Array):
            yield context.make_array(kind)(context, builder, value).data
        elif isinstance(kind, types.Integer):
            yield context.cast(builder, value, kind, types.int64)
        elif isinstance(kind, types.Float):
            yield spread(builder, context.cast(builder, value, kind, types.float32))
        else:
            yield value


def spread(builder: Any, scalar: Any) -> Any:
    """The IR for one scalar in every lane."""
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


def emit_load(builder: Any, floats: Any, position: Any) -> Any:
    return builder.load(_address(builder, floats, position), align=4)


def emit_store(builder: Any, floats: Any, position: Any, value: Any) -> None:
    builder.store(value, _address(builder, floats, position), align=4)


def emit_multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "fmuladd", a, b, c)


def emit_inlined(builder: Any, function: Any, *vectors: Any) -> Any:
    """The IR for a call of an `inlined` function from lanes to lanes."""
    context, signature = cpu_target.target_context, _lanes(*[_lanes] * len(vectors))
    function.compile(signature.args)
    compiled = function.overloads[signature.args]
    context.add_linking_libs([compiled.library])
    return context.call_internal(builder, compiled.fndesc, signature, vectors)


def _address(builder: Any, floats: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(floats, [position]), VECTOR.as_pointer())


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


load = operation(_lanes)(emit_load)
store = operation(types.void)(emit_store)


@operation(_lanes)
def clamp(builder: Any, x: Any, low: Any, high: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", x, low), x, low)
    return builder.select(builder.fcmp_ordered("<", x, high), x, high)


@operation(_lanes)
def zero_below(builder: Any, x: Any, magnitude: Any) -> Any:
    small = builder.fcmp_ordered("<", _call(builder, "fabs", x), magnitude)
    return builder.select(small, VECTOR(None), x)


def _define_operator(python_operator: Any, instruction: str) -> None:
    """Give lanes an arithmetic operator, with other lanes or with a float on either side."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_operands(context, builder, signature.args, values))

    pairs = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]
    type_callable(python_operator)(lambda _: lambda a, b: _lanes if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(python_operator, *pair)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
