"""The work between two of a network's matrix products, in plain torch and as one fused pass.

On a CPU, the separate additions, ReLUs, layer norms and means each go through memory. The fused
pass reads each number once, and works in place.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from manille_env.kernel.jit import float_entry

_IS_FUSED = ContextVar("is_fused", default=False)
_ZERO, _QUARTER, _EPSILON = np.float32(0), np.float32(0.25), np.float32(1e-5)


class Hidden(NamedTuple):
    stream: Tensor
    """The residual stream, with shape (4, N, width)."""
    normal: Tensor
    """The same after a layer norm."""
    mean: Tensor
    """The mean of `normal` over the suits, with shape (N, width)."""


@contextmanager
def fused() -> Iterator[None]:
    """Take the fused pass in this context. It has no second derivative, and cannot be traced."""
    token = _IS_FUSED.set(True)
    try:
        yield
    finally:
        _IS_FUSED.reset(token)


def add_and_normalize(stream: Tensor | None, own: Tensor, shared: Tensor) -> Hidden:
    """Add `relu(own + shared)` to the residual stream, which is None before the first layer.

    The fused pass overwrites `stream` and `own`.
    """
    can_fuse = not torch.compiler.is_compiling() and own.is_cpu and own.dtype is torch.float32
    if can_fuse and _IS_FUSED.get():
        stream = torch.zeros_like(own) if stream is None else stream
        return Hidden(*_Fused.apply(stream, own, shared))
    added = (own + shared).relu_()
    stream = added if stream is None else stream + added
    normal = functional.layer_norm(stream, stream.shape[-1:])
    return Hidden(stream, normal, normal.mean(0))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stream: Tensor, own: Tensor, shared: Tensor) -> tuple[Tensor, ...]:
        stream, normal, mean = stream.detach(), own.detach(), torch.zeros_like(shared)
        active, scale = torch.empty_like(own, dtype=torch.uint8), own.new_empty(own.shape[:2])
        _forward(*_arrays(stream, normal, shared, mean, active, scale))
        ctx.save_for_backward(normal, active, scale)
        return stream, normal, mean

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        gradients = tuple(gradient.contiguous() for gradient in gradients)
        _backward(*_arrays(*gradients, *ctx.saved_tensors))
        return gradients


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


@float_entry
def _forward(stream: Any, own: Any, shared: Any, mean: Any, active: Any, scale: Any) -> None:
    """Update `stream`, and turn `own` into its layer norm."""
    width = shared.shape[1]
    per_unit = np.float32(1 / width)
    for row in range(len(shared)):
        common, pooled = shared[row], mean[row]
        for suit in range(4):
            values, out, is_active = stream[suit, row], own[suit, row], active[suit, row]
            total = squares = _ZERO
            for unit in range(width):
                added = out[unit] + common[unit]
                is_active[unit] = added > _ZERO
                values[unit] = value = values[unit] + (_ZERO if added < _ZERO else added)
                total += value
                squares += value * value
            centre = total * per_unit
            variance = max(squares * per_unit - centre * centre, _ZERO)
            scale[suit, row] = factor = np.float32(1) / np.sqrt(variance + _EPSILON)
            for unit in range(width):
                out[unit] = value = (values[unit] - centre) * factor
                pooled[unit] += value * _QUARTER


@float_entry
def _backward(stream: Any, own: Any, shared: Any, normal: Any, active: Any, scale: Any) -> None:
    """Turn the gradients of the three outputs into those of the three inputs, in place."""
    width = shared.shape[1]
    through_mean, per_unit = np.empty(width, np.float32), np.float32(1 / width)
    for row in range(len(shared)):
        common = shared[row]
        for unit in range(width):
            through_mean[unit], common[unit] = common[unit] * _QUARTER, _ZERO
        for suit in range(4):
            onward, out, is_active = stream[suit, row], own[suit, row], active[suit, row]
            values, factor, total, along = normal[suit, row], scale[suit, row], _ZERO, _ZERO
            for unit in range(width):
                out[unit] = value = out[unit] + through_mean[unit]
                total += value
                along += value * values[unit]
            total, along = total * per_unit, along * per_unit
            for unit in range(width):
                onward[unit] += (out[unit] - total - values[unit] * along) * factor
            for unit in range(width):
                out[unit] = value = onward[unit] * np.float32(is_active[unit])
                common[unit] += value
