"""Replaying repeated launches as CUDA graphs, which skips numba's work in Python.

torch's allocator hands out the same addresses again and again, so a loop soon repeats its launches
exactly. A graph holds only addresses, and is replayed only for tensors that lie at them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import torch

from manille_env.kernel.jit import LaneKernel

Launch: TypeAlias = Callable[[LaneKernel, int, tuple[Any, ...], int], None]
"""Queues a kernel for some lanes, with its arguments, on the stream that has this handle."""

_PLAIN_LAUNCHES = 3  # a capture costs several launches, and the first one must compile outside it


@dataclass
class _Repeats:
    count: int = 0
    graph: torch.cuda.CUDAGraph | None = None


def launch_or_replay(
    launch: Launch, kernel: LaneKernel, count: int, arguments: tuple[Any, ...]
) -> None:
    """Queue the kernel on torch's current stream, so that it runs in order with the networks."""
    repeats = _repeats(kernel, count, *map(_identity, arguments))
    repeats.count += 1
    if repeats.count <= _PLAIN_LAUNCHES or torch.cuda.is_current_stream_capturing():
        launch(kernel, count, arguments, torch.cuda.current_stream().cuda_stream)
        return
    if repeats.graph is None:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with torch.cuda.stream(stream):  # `torch.cuda.graph` would also empty the allocator's cache
            graph.capture_begin(capture_error_mode="relaxed")
            try:
                launch(kernel, count, arguments, stream.cuda_stream)
            finally:
                graph.capture_end()
        repeats.graph = graph
    repeats.graph.replay()


@lru_cache(maxsize=1024)
def _repeats(*_launch: object) -> _Repeats:
    return _Repeats()


def _identity(value: Any) -> object:
    if isinstance(value, torch.Tensor):
        return value.device, value.data_ptr(), value.shape, value.stride(), value.dtype
    return type(value), value
