"""When a batch's lanes run on several threads."""

import os
from itertools import count

import numba
import numpy as np
import pytest

from manille_env.devices import CPU, threads
from manille_env.kernel.jit import LaneKernel

pytestmark = pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")


@LaneKernel
def divide(lane, _, numbers, out):
    out[lane] += 12 // numbers[lane]


@pytest.fixture(autouse=True)
def rested(monkeypatch):
    monkeypatch.setattr(threads, "_rest_ends", 0.0)
    monkeypatch.setattr(threads, "_pool_owner", os.getpid())


@pytest.mark.parametrize("lanes", [1, 256, 257, 1000, 20_001])
def test_each_lane_runs_once(lanes):
    out = np.zeros(lanes + 1, int)
    CPU.run(divide, lanes, np.full(lanes + 1, 4), out)
    assert out.tolist() == [3] * lanes + [0]


@pytest.mark.parametrize(("lanes", "faulty"), [(10, 9), (1000, 0), (1000, 999)])
def test_an_error_in_a_lane_is_raised(lanes, faulty):
    with pytest.raises(RuntimeError, match="divide raised an error"):
        CPU.run(divide, lanes, np.arange(lanes) - faulty, np.zeros(lanes, int))


def test_the_threads_rest_after_a_call_that_was_slower_than_one_thread(monkeypatch):
    now, ticks, stalls, shared_out = [1.0], count(), [0, 0.003, 0, 0], []
    share_out = threads._share_out

    def on_a_busy_machine(*arguments):
        shared_out.append(now[0])
        now[0] += stalls.pop(0)
        return share_out(*arguments)

    monkeypatch.setattr(threads, "perf_counter", lambda: now[0] + 1e-6 * next(ticks))
    monkeypatch.setattr(threads, "_share_out", on_a_busy_machine)
    out = np.zeros(1000, int)
    for now[0] in (1.0, 1.01, 1.02, 1.05, 1.2, 1.21):
        CPU.run(divide, 1000, np.full(1000, 12), out)
    assert shared_out == [1.0, 1.01, 1.2, 1.21]
    assert (out == 6).all()
