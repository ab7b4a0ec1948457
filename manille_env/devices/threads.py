"""Running the lanes of a batch on numba's threads, for as long as that pays.

A call ends only when every thread has done its part. On a busy machine one of them often waits for
a core, for many times as long as the whole call would take on one thread. So a call first times a
few lanes alone. If the threads then prove slower than that rate, they rest for a while.
"""

import os
import threading
from time import perf_counter
from typing import Any

import numba
import numpy as np

from manille_env.kernel.cache import cached
from manille_env.kernel.intrinsics import CALL_SIZE, make_call
from manille_env.kernel.jit import LaneKernel
from manille_env.kernel.layout import Row

LANES_PER_TASK = 128
_REST_FACTOR = 30  # the rest is this many times the time that was lost, so trying again costs 3%
_LONGEST_REST = 1.0  # seconds

# numba's workqueue layer aborts if two threads enter it at once, so they take turns. GNU OpenMP
# does not survive a fork, so a forked child runs its lanes on its own thread.
_THREAD_POOL = threading.Lock()
_pool_owner = os.getpid()
_rest_ends = 0.0


def run_on_threads(kernel: LaneKernel, count: int, arguments: tuple[Any, ...]) -> None:
    """Run `count` lanes. Any thread or forked process may call this."""
    call = np.empty(CALL_SIZE, np.int64)
    if count > 2 * LANES_PER_TASK and _has_threads():
        with _THREAD_POOL:
            errors = _run_in_parallel(kernel, count, arguments, call)
    else:
        errors = kernel.on_cpu(count, arguments, call)
    if errors:
        raise RuntimeError(f"the compiled function {kernel.function.__name__} raised an error")


def _has_threads() -> bool:
    is_rested = perf_counter() >= _rest_ends
    return is_rested and os.getpid() == _pool_owner and numba.get_num_threads() > 1


def _run_in_parallel(kernel: LaneKernel, count: int, arguments: tuple[Any, ...], call: Row) -> int:
    global _rest_ends
    timed, start = max(32, count // 256), perf_counter()
    errors = kernel.on_cpu(timed, arguments, call)
    alone = (perf_counter() - start) * count / timed
    errors += _share_out(call, timed, count)
    lost = perf_counter() - start - alone
    _rest_ends = perf_counter() + min(_REST_FACTOR * lost, _LONGEST_REST)
    return errors


def _run_tasks(call: Row, first: int, stop: int) -> int:
    errors = 0
    for task in numba.prange((stop - first + LANES_PER_TASK - 1) // LANES_PER_TASK):
        start = first + int(np.int64(task)) * LANES_PER_TASK  # prange counts in unsigned numbers
        errors += make_call(call, start, min(start + LANES_PER_TASK, stop))
    return errors


# A parallel loop is slow to compile, so this one serves every kernel.
_share_out = cached(_run_tasks, parallel=True)
