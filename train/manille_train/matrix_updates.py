"""From the gradients of a stack of matrices of one shape to their updates, at the scale of Adam's.

Muon is by Jordan et al. (2024). SOAP is by Vyas et al., "SOAP: Improving and Stabilizing Shampoo
using Adam" (2024).
"""

from collections.abc import Callable

import torch
from torch import Tensor

# What a dead unit has gathered would decay to subnormal floats, on which Intel CPUs are very slow.
_NEGLIGIBLE = 1e-12
_MUON_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_SOAP_MOMENTUM = 0.8
_DECAY = 0.98  # of SOAP's second moments
_STEPS_PER_BASIS = 16
_LARGEST_UPDATE = 0.4  # as a root mean square; Adam's is about 0.2 where noise prevails


class Muon:
    """It replaces the momentum by the nearest orthogonal matrix.

    `torch.optim.Muon` does so in bfloat16, which most CPUs emulate very slowly, and one matrix at a
    time.
    """

    def __init__(self, like: Tensor) -> None:
        self._momentum = torch.zeros_like(like)
        self.state = {"": self._momentum}

    def update(self, gradient: Tensor) -> Tensor:
        _gather(self._momentum, gradient, _MUON_MOMENTUM)
        like_adam = 0.2 * max(gradient.shape[1:]) ** 0.5
        return like_adam * _orthogonalize(gradient.lerp(self._momentum, _MUON_MOMENTUM))


class Soap:
    """Adam, in the eigenbases of the gradient's covariances between rows and between columns.

    `agree` gives a tensor the same values on every rank.
    """

    def __init__(self, like: Tensor, agree: Callable[[Tensor], None]) -> None:
        count, rows, columns = like.shape
        self._agree, self._steps = agree, torch.zeros((), dtype=torch.long)
        self._momentum, self._squares = torch.zeros_like(like), torch.zeros_like(like)
        self._covariances = [like.new_zeros(count, size, size) for size in (rows, columns)]
        self._bases = [torch.zeros_like(covariance) for covariance in self._covariances]
        self.state = {".steps": self._steps, ".momentum": self._momentum, ".squares": self._squares}
        for side in range(2):
            self.state[f".covariance{side}"] = self._covariances[side]
            self.state[f".basis{side}"] = self._bases[side]

    def update(self, gradient: Tensor) -> Tensor:
        steps = int(self._steps.add_(1))
        for covariance, side in zip(self._covariances, (gradient, gradient.mT), strict=True):
            covariance.baddbmm_(side, side.mT, beta=_DECAY, alpha=1 - _DECAY)
        if steps < 8 or steps % _STEPS_PER_BASIS == 0:  # at first they change quickly
            self._find_bases()
        left, right = self._bases
        rotated = left.mT @ gradient @ right
        _gather(self._momentum, rotated, _SOAP_MOMENTUM)
        self._squares.lerp_(rotated.square_().add_(_NEGLIGIBLE**2), 1 - _DECAY)
        correction = (1 - _DECAY**steps) ** 0.5 / (1 - _SOAP_MOMENTUM**steps)
        update = correction * self._momentum / self._squares.sqrt().add_(1e-8)
        excess = update.square().mean((1, 2), keepdim=True).sqrt() / _LARGEST_UPDATE
        return left @ (update / excess.clamp(min=1)) @ right.mT

    def _find_bases(self) -> None:
        """Turn both moments to the new bases. For the squares, that ignores correlations."""
        turns = []
        for covariance, basis in zip(self._covariances, self._bases, strict=True):
            covariance.masked_fill_(covariance.abs() < _NEGLIGIBLE**2, 0)
            finite = covariance.nan_to_num(0, 0, 0).double()  # the run reports a divergence itself
            found = torch.linalg.eigh(finite).eigenvectors.to(basis.dtype).contiguous()
            self._agree(found)  # rounding decides between vectors whose eigenvalues are alike
            turns.append(basis.mT @ found)
            basis.copy_(found)
        left, right = turns
        self._momentum.copy_(left.mT @ self._momentum @ right)
        self._squares.copy_(left.mT.square() @ self._squares @ right.square())


def _gather(momentum: Tensor, gradient: Tensor, decay: float) -> None:
    momentum.lerp_(gradient, 1 - decay)
    momentum.masked_fill_(momentum.abs() < _NEGLIGIBLE, 0)


def _orthogonalize(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
