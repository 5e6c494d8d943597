"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that they vectorise; infinities keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile once to disk, and run without the GIL so that MIDI threads are never stalled."""
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(Function, compile_(function))


def subroutine(function: Function) -> Function:
    """Compile for other kernels alone. Leaving out the way in from Python halves the wait."""
    compile_ = numba.njit(
        no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", fastmath=_FAST_MATH
    )
    return cast(Function, compile_(function))


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
