"""How kernel functions are compiled, cached and spread over the lanes of a batch."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload, register_jitable

from manille_env.kernel.intrinsics import view_on_stack

F = TypeVar("F", bound=Callable[..., Any])

LANES_PER_TASK = 128
_NOT_NEGATIVE = 2**63 - 1  # numba checks the sign of any index that it cannot see is not


def kernel(function: F) -> F:
    """Let compiled code call `function`, on any device. Python still calls it uncompiled."""
    # Without numba's runtime nothing can be allocated, and no call pays for reference counts.
    return cast(F, register_jitable(_nrt=False, forceinline=True)(function))


def routine(function: F) -> F:
    """Like `kernel`, but not inlined: for long functions, whose copies take long to compile."""
    return cast(F, register_jitable(_nrt=False, forceinline=False)(function))


def on_cpu(portable: Callable[..., Any]) -> Callable[[F], F]:
    """Mark a faster form of the kernel function `portable`. Compiled CPU code calls it instead."""

    def replace(function: F) -> F:
        options = {"_nrt": False, "forceinline": True}
        overload(portable, options, strict=False, target="cpu")(lambda *_: function)
        return function

    return replace


def entry(function: F) -> F:
    """Compile `function` at its first call from Python, and keep the result on disk.

    It cannot allocate, and so its arguments reach it sooner.
    """
    return cast(F, _cached(function, named_after=function, _nrt=False))


def long_entry(function: F) -> F:
    """Like `entry`, for longer calls. It can allocate, and other threads run meanwhile."""
    return cast(F, _cached(function, named_after=function, nogil=True))


def float_entry(function: F) -> F:
    """Like `long_entry`, and sums of floats may be reordered to use vector instructions."""
    loose = {"reassoc", "contract"}
    return cast(F, _cached(function, named_after=function, nogil=True, fastmath=loose))


def recursive(function: F) -> F:
    """Like `routine`, for a function that calls itself, always with the same types. CPU only."""
    return cast(F, numba.njit(function, _nrt=False, no_cpython_wrapper=True))


class LaneKernel:
    """A function `(lane, scratch, *arguments)`, to be run once for each lane of a batch.

    `scratch` has room for one view. A device runs the lanes in any order, so a lane writes only
    to its own rows.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = kernel(function)

    @cached_property
    def on_threads(self) -> Callable[[int, tuple[Any, ...]], None]:
        # It is bound as a global, since the disk cache cannot recognise a compiled function in a
        # closure. An uncompiled one would be compiled twice by the parallel pass.
        run = FunctionType(_run_tasks.__code__, globals() | {"_run_lanes": self._in_a_row()})
        return _cached(run, named_after=self.function, parallel=True)

    def _in_a_row(self) -> Callable[..., None]:
        """A loop outside numba's parallel one, which would count references for every lane."""
        function = self.function

        def run_lanes(first: int, stop: int, arguments: tuple[Any, ...]) -> None:
            for lane in range(first, stop):
                function(lane & _NOT_NEGATIVE, view_on_stack(), *arguments)

        return numba.njit(run_lanes, _nrt=False, no_cpython_wrapper=True)


_run_lanes: Callable[..., None]


def _run_tasks(count: int, arguments: tuple[Any, ...]) -> None:
    if count <= 2 * LANES_PER_TASK:  # too few to be worth waking the threads
        _run_lanes(0, count, arguments)  # noqa: F821
        return
    for task in numba.prange((count + LANES_PER_TASK - 1) // LANES_PER_TASK):
        first = int(np.int64(task)) * LANES_PER_TASK  # prange counts in unsigned numbers
        _run_lanes(first, min(first + LANES_PER_TASK, count), arguments)  # noqa: F821


def _cached(function: Callable[..., Any], named_after: Callable[..., Any], **options: Any) -> Any:
    # numba's disk cache watches one file, and misses a change in a function called from another.
    # It files code under the function's name, so the name carries a digest of all those files.
    digest = source_digest(*_source_folders(named_after))
    function.__qualname__ = f"{named_after.__name__}_{digest}"
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # no folder can be written to: compile in every process
        return numba.njit(function, **options)


def _source_folders(function: Callable[..., Any]) -> list[Path]:
    """The kernel's, the function's own, and those of our modules that its module imports whole."""
    imported = [
        value
        for value in function.__globals__.values()
        if isinstance(value, ModuleType) and value.__name__.startswith("manille_")
    ]
    files = [__file__, inspect.getfile(function), *map(inspect.getfile, imported)]
    return sorted({Path(file).parent for file in files})


@cache
def source_digest(*folders: Path) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
