"""The compiler settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def inlined(function: Function) -> Function:
    """A small part of a kernel, written into it to spare the call and to let the loop around it vectorise."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL.

    Reordering sums lets them vectorise. The other fast-math flags would break NaN and infinity. Kernels copy and
    sort in plain loops, since an array assigned to a slice, a sort or a sum on an axis takes a second to compile.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        # Neither the package's folder nor the user's cache can be written, so compile in each process.
        return cast(Function, numba.njit(**_OPTIONS)(function))
