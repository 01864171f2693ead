"""Compile each Numba kernel once, for the one signature that its annotations give.

Inputs are typed read-only. That type accepts writable arrays too, so arrays that come from Ray's
object store or a memory map cause no second compilation.
"""

from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from svmsle.runtime.kernel_cache import KernelCache


def _input(element: Any, dimensions: int = 1) -> Any:
    return types.Array(element, dimensions, "C", readonly=True)


Bytes = Annotated[NDArray[np.uint8], _input(types.uint8)]
Signs = Annotated[NDArray[np.int8], _input(types.int8)]
Indices = Annotated[NDArray[np.uint32], _input(types.uint32)]
Integers = Annotated[NDArray[np.int64], _input(types.int64)]
Floats32 = Annotated[NDArray[np.float32], _input(types.float32)]
Floats = Annotated[NDArray[np.float64], _input(types.float64)]
Matrix64 = Annotated[NDArray[np.float64], _input(types.float64, 2)]
Matrix32 = Annotated[NDArray[np.float32], _input(types.float32, 2)]

BytesOut = Annotated[NDArray[np.uint8], types.uint8[::1]]
IndicesOut = Annotated[NDArray[np.uint32], types.uint32[::1]]
IntegersOut = Annotated[NDArray[np.int64], types.int64[::1]]
Floats32Out = Annotated[NDArray[np.float32], types.float32[::1]]
FloatsOut = Annotated[NDArray[np.float64], types.float64[::1]]
MaskOut = Annotated[NDArray[np.bool_], types.boolean[::1]]

_njit: Any = numba.njit  # Its stubs lack the options that shorten compiling.
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

Function = TypeVar("Function", bound=Callable[..., Any])


def tuple_of(hint: Any, count: int) -> Any:
    """The Numba type of a tuple of arrays, for an annotation."""
    return types.UniTuple(hint.__metadata__[0], count)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It runs without the GIL and checks no bounds."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # Compiled code overflows silently too.
    hints = [parameter.annotation for parameter in signature(function).parameters.values()]
    arguments = tuple(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints)
    dispatcher = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # If no folder is writable, every process compiles for itself.
        dispatcher._cache = KernelCache(function)
    dispatcher.compile(arguments)
    dispatcher.disable_compile()
    return cast(Function, dispatcher)


def tight_kernel(function: Function, **options: Any) -> Function:
    """Compile a kernel that makes no arrays, so that neither it nor its helpers count references.

    Counting costs some 30 ns for each slice or call of a helper that Numba cannot prove harmless.
    """
    return kernel(function, _nrt=False, **options)


def tight_summing_kernel(function: Function) -> Function:
    """Compile a tight kernel whose sums may be regrouped for SIMD, the same way on every call."""
    return tight_kernel(function, fastmath={"reassoc"})


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compile_ = _njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
    return cast(Function, compile_(function))
