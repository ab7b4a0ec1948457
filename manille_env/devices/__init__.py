"""Where a batch's arrays live and its kernels run: the CPU here, and a GPU in `cuda`."""

import re
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from manille_env.devices.threads import LANES_PER_TASK, run_on_threads
from manille_env.internal.checks import import_extra, unknown
from manille_env.kernel.jit import LaneKernel

Array: TypeAlias = Any
"""A NumPy array on the CPU, and a torch tensor on CUDA."""


class Device:
    """NumPy arrays, and numba's threads."""

    name = "cpu"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_device, (self.name,)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        """An array with one row per game, laid out in memory as suits the device."""
        return np.empty(shape, dtype)

    def from_numpy(self, array: np.ndarray) -> Array:
        """The array on this device, laid out as by `empty`."""
        return array

    def tensor(self, array: np.ndarray) -> Array:
        """The array on this device, in row-major order."""
        return array

    def copy(self, array: Array) -> Array:
        return array.copy()

    def arange(self, count: int) -> Array:
        return np.arange(count)

    def to_numpy(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def integers(self, values: Any) -> Array | None:
        """`values` as int64 on this device, if they are an array of integers already."""
        if isinstance(values, list | tuple):
            return None
        array = np.asarray(values)
        return np.ascontiguousarray(array, np.int64) if array.dtype.kind in "iu" else None

    def as_rows(self, array: Array) -> Array:
        """An array from `empty`, in the row-major order that users expect."""
        return array

    def as_bytes(self, words: Array) -> Array:
        return words.view(np.int8)

    def run(self, kernel: LaneKernel, count: int, *arguments: Any) -> None:
        if count > LANES_PER_TASK:
            _keep_freed_memory()
        run_on_threads(kernel, count, arguments)


CPU = Device()


@cache
def _keep_freed_memory() -> None:
    """Let glibc reuse a large batch's arrays, which doubles the batch's speed.

    It hands a freed array back to the system unless it has freed a larger one before, and then
    every step pays for new pages. So free one of the largest size that it takes note of.
    """
    np.empty(2**25 - 2**16, np.int8)  # its pages are never touched


def find_device(name: object) -> Device:
    if str(name) == "cpu":
        return CPU
    if re.fullmatch(r"cuda(:\d+)?", str(name)):
        return import_extra("manille_env.devices.cuda", "cuda").CudaDevice(str(name))
    raise unknown("device", name, ("cpu", "cuda"))
