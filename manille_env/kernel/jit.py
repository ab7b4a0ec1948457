"""How kernel functions are compiled, and run for the lanes of a batch.

A lane is one game's slot in a batch, as in SIMD: all lanes run the same function on their own row.
"""

import platform
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from manille_env.kernel.cache import JITABLE, bound, cached
from manille_env.kernel.intrinsics import make_call, store_call, view_on_stack
from manille_env.kernel.layout import Row
from manille_env.kernel.linking import CompilerToLink

F = TypeVar("F", bound=Callable[..., Any])

_NOT_NEGATIVE = 2**63 - 1  # numba checks the sign of any index that it cannot see is not
# Without numba's runtime nothing can be allocated, and no call pays for reference counts.
_TO_LINK = {
    "_nrt": False,
    "fastmath": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": CompilerToLink,
}
_FOR_THIS_CPU: dict[Callable[..., Any], Callable[..., Any]] = {}


def kernel(function: F) -> F:
    """Let compiled code call `function`, on any device. Python still calls it uncompiled."""
    return _register(function, forceinline=True)


def routine(function: F) -> F:
    """Like `kernel`, but not inlined: for long functions, whose copies take long to compile."""
    return _register(function, forceinline=False)


def _register(function: F, **options: bool) -> F:
    JITABLE.add(function)
    # The CPU takes the first of these overloads, and a GPU the second.
    on_cpu = overload(function, _TO_LINK | options, strict=False, target="cpu")
    on_cpu(lambda *_: _FOR_THIS_CPU.get(function, function))
    overload(function, {"_nrt": False} | options, strict=False)(lambda *_: function)
    return function


def on_x86(portable: Callable[..., Any]) -> Callable[[F], F]:
    """Mark a faster form of the kernel function `portable`, which x86-64 code calls instead.

    On ARM, LLVM makes shorter code of the portable form.
    """

    def replace(function: F) -> F:
        if platform.machine().lower() in ("x86_64", "amd64"):
            _FOR_THIS_CPU[portable] = function
        return function

    return replace


def entry(function: F) -> F:
    """Compile `function` at its first call from Python, and keep the result on disk.

    It cannot allocate, and so its arguments reach it sooner.
    """
    return cast(F, cached(function, _nrt=False))


def long_entry(function: F) -> F:
    """Like `entry`, for longer calls. It can allocate, and other threads run meanwhile."""
    return cast(F, cached(function, nogil=True))


def float_entry(function: F) -> F:
    """Like `long_entry`, and sums of floats may be reordered to use vector instructions."""
    loose = {"reassoc", "contract"}
    return cast(F, cached(function, nogil=True, fastmath=loose))


def recursive(function: F) -> F:
    """Like `routine`, for a function that calls itself, always with the same types. CPU only."""
    return cast(F, numba.njit(function, forceinline=False, **_TO_LINK))


class LaneKernel:
    """A function `(lane, scratch, *arguments)`, to be run once for each lane of a batch.

    `scratch` has room for one view. A device runs the lanes in any order, so a lane writes only
    to its own rows.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = kernel(function)

    @cached_property
    def on_cpu(self) -> Callable[[int, tuple[Any, ...], Row], int]:
        """`_start` for this function."""
        loop = bound(_loop, self.function, _run_lane=self.function)
        linked = numba.njit(loop, forceinline=False, **_TO_LINK)
        # The cache finds the lane function's sources through `_run_lane`.
        start = bound(_start, self.function, _run_lane=self.function, _run_lanes=linked)
        return cached(start, _nrt=False, nogil=True)


_run_lane: Callable[..., None]
_run_lanes: Callable[..., None]


def _loop(first: int, stop: int, arguments: tuple[Any, ...]) -> None:
    for lane in range(first, stop):
        _run_lane(lane & _NOT_NEGATIVE, view_on_stack(), *arguments)  # noqa: F821


def _start(count: int, arguments: tuple[Any, ...], call: Row) -> int:
    """Store in `call` how to run any of the lanes, and make that call for the first `count`."""
    store_call(call, _run_lanes, arguments)  # noqa: F821
    return make_call(call, 0, count)
