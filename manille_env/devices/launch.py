"""Compiling the lane functions for CUDA, and launching them on torch tensors.

Each kernel has one signature, which takes arrays of any strides. So it is compiled once, whatever
the shapes are, and a launch needs no type inference.
"""

import pickle
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numba
import numpy as np
import torch

from manille_env.kernel.cache import bound, cache_name
from manille_env.kernel.jit import LaneKernel
from manille_env.kernel.layout import VIEW_SIZE

if not hasattr(np, "row_stack"):  # NumPy 2.5 dropped the name, and numba-cuda still looks it up
    setattr(np, "row_stack", np.vstack)  # noqa: B010

import numba_cuda  # noqa: F401  # numba has a retired cuda module of its own; insist on this one
from numba import cuda

SIMULATED = bool(numba.config.ENABLE_CUDASIM)

_THREADS_PER_BLOCK = 128
_FEWEST_BLOCKS = 128  # numba-cuda warns of a smaller grid, and idle threads return at once

_run_lane: Callable[..., None]


def launch(kernel: LaneKernel, count: int, arguments: tuple[Any, ...], stream: int) -> None:
    """Queue one thread for each lane, on the current GPU and the stream with this handle."""
    compiled = _compiled(kernel, tuple(map(_kind, arguments)))
    blocks = max(-(-count // _THREADS_PER_BLOCK), _FEWEST_BLOCKS)
    compiled[blocks, _THREADS_PER_BLOCK, _stream(stream)](count, tuple(map(_shared, arguments)))


def simulate(kernel: LaneKernel, count: int, arguments: tuple[Any, ...]) -> None:
    """Like `launch`, in numba's simulator, which starts a Python thread for each CUDA thread."""
    shared = tuple(value.numpy() if torch.is_tensor(value) else value for value in arguments)
    _compiled(kernel, tuple(map(_kind, arguments)))[-(-count // 8), 8](count, shared)


def _run_thread(count: int, arguments: tuple[Any, ...]) -> None:
    lane = cuda.grid(1)
    scratch = cuda.local.array(VIEW_SIZE, np.int64)
    if lane < count:
        _run_lane(lane, scratch, *arguments)  # noqa: F821


@cache
def _compiled(kernel: LaneKernel, kinds: tuple[Any, ...]) -> Any:
    run = bound(_run_thread, kernel.function, _run_lane=kernel.function)
    run.__qualname__ = cache_name(run)
    signature = numba.void(numba.int64, numba.types.Tuple([*map(_numba_type, kinds)]))
    try:
        return cuda.jit(signature, cache=True)(run)
    except (EOFError, pickle.UnpicklingError):  # a damaged entry, as a power cut leaves it
        cuda.jit(cache=True)(run)._cache.flush()
        return cuda.jit(signature, cache=True)(run)
    except RuntimeError:  # no folder can be written to: compile in every process
        return cuda.jit(signature)(run)


def _kind(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.dtype, value.ndim
    return bool if isinstance(value, bool) else int


def _numba_type(kind: Any) -> Any:
    if kind in (bool, int):
        return numba.boolean if kind is bool else numba.int64
    dtype, dimensions = kind
    return numba.types.Array(numba.from_dtype(_numpy_type(dtype)), dimensions, "A")


def _numpy_type(dtype: torch.dtype) -> np.dtype[Any]:
    return np.dtype(str(dtype).removeprefix("torch."))


def _shared(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return _device_array(value.data_ptr(), value.shape, value.stride(), value.dtype)
    return value


@lru_cache(maxsize=4096)
def _device_array(
    address: int, shape: tuple[int, ...], steps: tuple[int, ...], dtype: torch.dtype
) -> Any:
    """It owns no memory, so it serves every tensor that torch's allocator puts in this place."""
    interface = {
        "version": 2,
        "data": (address, False),
        "shape": tuple(shape),
        "strides": tuple(step * dtype.itemsize for step in steps),
        "typestr": _numpy_type(dtype).str,
    }
    return cuda.from_cuda_array_interface(interface, sync=False)


@cache
def _stream(handle: int) -> Any:
    return cuda.external_stream(handle) if handle else 0
