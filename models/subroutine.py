"""How the parts of a kernel are compiled."""

from typing import cast

import numba

from sideman.models.jit import _FAST_MATH, Function


def subroutine(function: Function) -> Function:
    """Compile for other kernels alone. Leaving out the way in from Python halves the wait."""
    compile_ = numba.njit(
        no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", fastmath=_FAST_MATH
    )
    return cast(Function, compile_(function))
