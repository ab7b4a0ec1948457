"""The batch beside other threads and forked children, and what importing touches."""

import os

import pytest

from scenes import python

STEPPING = """
import zlib
from manille_env import BatchEnv

def digest(_=None):
    batch = BatchEnv(4096)
    batch.reset(seed=0)
    return [zlib.crc32(batch.step(batch.random_actions()).observation) for _ in range(20)]
"""
TWO_THREADS = {"NUMBA_NUM_THREADS": "2"}


def test_two_threads_can_step_batches_under_the_workqueue_layer():
    script = """
from concurrent.futures import ThreadPoolExecutor
import numba
alone = digest()
with ThreadPoolExecutor(2) as pool:
    print([*pool.map(digest, range(2))] == [alone] * 2, numba.threading_layer())
"""
    variables = os.environ | TWO_THREADS | {"NUMBA_THREADING_LAYER": "workqueue"}
    assert python("-c", STEPPING + script, env=variables).stdout == "True workqueue\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_step_a_large_batch():
    script = """
import os
from manille_eval import evaluate
evaluate("basic", "basic", deals=2)
in_parent = digest()
if not os.fork():
    os._exit(digest() != in_parent)
print(os.wait()[1])
"""
    assert python("-c", STEPPING + script, env=os.environ | TWO_THREADS).stdout == "0\n"


def test_importing_changes_nothing_in_the_process():
    script = """
import logging, os, random, signal, sys, threading, warnings
import gymnasium, loky, numba, numpy, pettingzoo, psutil, rich.style, threadpoolctl, tyro

def state():
    return {
        "environment": dict(os.environ),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "warnings": list(warnings.filters),
        "path": (list(sys.path), list(sys.meta_path), os.getcwd()),
        "hooks": (sys.excepthook, sys.stdout.errors, list(logging.root.handlers)),
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "threads": (threading.active_count(), len(psutil.Process().threads())),
        "numpy": (numpy.geterr(), numpy.get_printoptions(), hasattr(numpy, "row_stack")),
        "numba": numba.np.ufunc.parallel._is_initialized,
    }

import numba.np.ufunc.parallel
before = state()
import manille_app.cli, manille_agents.one_seat, manille_env, manille_eval
print([key for key, value in state().items() if value != before[key]])
print(manille_env.devices._keep_freed_memory.cache_info().misses)
"""
    assert python("-c", script).stdout == "[]\n0\n"
