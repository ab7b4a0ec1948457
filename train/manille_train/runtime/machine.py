"""Where a run computes: its rank, its device, its threads and its random streams."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cached_property, partial
from typing import Any, TypeVar

import numba
import numpy as np
import torch
from torch import nn

from manille_train.distributed import ProcessGroup, join_group
from manille_train.kernels.residual import fused
from manille_train.networks import BUILT_IN
from manille_train.runtime.state import generators_of
from manille_train.settings.common import CommonSettings

Result = TypeVar("Result")


@contextmanager
def open_machine(settings: CommonSettings) -> Iterator["Machine"]:
    """The caller's random state and thread counts come back afterwards."""
    with join_group(settings.device) as group, ExitStack() as stack:
        gpus = [group.place] if group.place.type == "cuda" else []
        stack.enter_context(torch.random.fork_rng(gpus))
        threads = torch.get_num_threads()  # read first: numba's start can change it
        stack.callback(torch.set_num_threads, threads)
        stack.callback(numba.set_num_threads, numba.get_num_threads())
        numba.set_num_threads(1)  # the games cost little, and two pools of threads would compete
        if (settings.threads or threads) > 1 and not gpus:
            _keep_from_spinning(stack.enter_context(ThreadPoolExecutor(1)))
        torch.set_num_threads(settings.threads or threads)
        try:
            yield Machine(group, settings.compile, stack)
        except RuntimeError as error:
            # Only the GPU's allocator has an exception class of its own.
            if not isinstance(error, torch.OutOfMemoryError) and "CPUAllocator" not in str(error):
                raise
            raise MemoryError(
                "out of memory: lower games, steps or width, or raise minibatches"
            ) from error


def _keep_from_spinning(idle: ThreadPoolExecutor) -> None:
    """Make torch's threads sleep while they wait for each other, for as long as `idle` lives.

    If they spin, one busy process beside them makes training three times slower than one thread.
    GNU OpenMP reads its settings only as torch is imported, but it hardly spins while it has more
    threads than there are cores. So `idle` gets a team of them, which then sleeps.
    """
    torch.set_num_threads(os.cpu_count() or 1)
    idle.submit(torch.ones, 2**20).result()  # large enough to be shared out


class Machine:
    """Places this rank's networks, and chooses their precision and their threads."""

    def __init__(self, group: ProcessGroup, compiles: bool, stack: ExitStack) -> None:
        self.group, self.place = group, group.place
        self._compiles, self._stack = compiles, stack
        self._is_ours_and_eager = not compiles  # true of every network that it has prepared

    def seed(self, seed: int, updates: int) -> int:
        """Seed torch for this rank and this point in the run, and return a seed for the deals."""
        stream = np.random.SeedSequence(seed, spawn_key=(self.group.rank, updates))
        torch_seed, deal_seed = map(int, stream.generate_state(2, np.uint64))
        for generator in generators_of(self.place).values():  # torch.manual_seed takes every GPU
            generator.manual_seed(torch_seed)
        return deal_seed

    def prepare(self, network: nn.Module) -> None:
        """Put a network on the device, ready to train, with the same weights on every rank."""
        self.group.broadcast(*network.to(self.place).train().state_dict().values())
        self._is_ours_and_eager &= type(network) in BUILT_IN
        if self._compiles:
            network.compile(dynamic=True)

    def fast_math(self) -> AbstractContextManager[Any]:
        """Compute in bfloat16 on a GPU that has it. On a CPU, fuse the built-in networks' steps."""
        if self.place.type == "cpu":
            return fused() if self._is_ours_and_eager else nullcontext()
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16) if native else nullcontext()

    def aside(self, work: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start work that draws no random numbers, and return a function that waits for its result.

        If no second thread has begun the work by then, that function does it.
        """
        if self._second_thread is None:
            return partial(work, *arguments)
        future = self._second_thread.submit(copy_context().run, work, *arguments)
        return lambda: work(*arguments) if future.cancel() else future.result()

    @cached_property
    def _second_thread(self) -> ThreadPoolExecutor | None:
        """The built-in networks are small, so two of them side by side beat each on all threads."""
        threads = torch.get_num_threads()
        alone_on_a_cpu = self.group.size == 1 and self.place.type == "cpu"
        if threads < 2 or not alone_on_a_cpu or not self._is_ours_and_eager:
            return None
        torch.set_num_threads(threads // 2)
        thread = ThreadPoolExecutor(1, initializer=partial(numba.set_num_threads, 1))
        self._stack.callback(thread.shutdown, cancel_futures=True)
        return thread
