"""The trainers' optimizer: SOAP or Muon for the matrices, and Adam for the rest."""

import math
from collections import defaultdict
from functools import partial

import torch
from torch import Tensor, nn

from manille_train.distributed import ProcessGroup
from manille_train.matrix_updates import Muon, Soap

_SMALLEST_SIDE = {"soap": 1, "muon": 17, "adam": math.inf}  # of a matrix that is not left to Adam


class Optimizer:
    """One gradient step at a time, averaged over the ranks and clipped."""

    def __init__(
        self, network: nn.Module, kind: str, weight_decay: float, group: ProcessGroup
    ) -> None:
        self._group, self._weight_decay = group, weight_decay
        self._weights: list[Tensor] = [
            weight for weight in network.parameters() if weight.requires_grad
        ]
        self._matrices: dict[str, list[Tensor]] = defaultdict(list)
        others, smallest = [], _SMALLEST_SIDE[kind]
        for weight in self._weights:
            if weight.dim() == 2 and min(weight.shape) >= smallest:
                self._matrices[f"{kind}.{len(weight)}x{weight.shape[1]}"].append(weight)
            else:
                others.append(weight)
        method = partial(Soap, agree=group.broadcast) if kind == "soap" else Muon
        self._methods = {name: method(torch.stack(same)) for name, same in self._matrices.items()}
        self._adam = torch.optim.Adam([{"params": others}], betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, learning_rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        flat = self._group.all_mean(torch.cat([gradient.flatten() for gradient in gradients]))
        flat /= flat.norm().clamp(min=1.0)
        parts = flat.split([weight.numel() for weight in self._weights])
        for weight, part in zip(self._weights, parts, strict=True):
            weight.grad = part.view_as(weight)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        with torch.no_grad():
            for weight in self._weights:
                if self._weight_decay and weight.dim() > 1:
                    weight *= 1 - learning_rate * self._weight_decay
            for name, same in self._matrices.items():
                gradient = torch.stack([weight.grad for weight in same])  # type: ignore[misc]
                for weight, update in zip(same, self._methods[name].update(gradient), strict=True):
                    weight.sub_(update, alpha=learning_rate)

    def state_dict(self) -> dict[str, Tensor]:
        state = self._of_matrices()
        for index, moments in self._adam.state_dict()["state"].items():
            state |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        return state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        adam: dict[int, dict[str, Tensor]] = defaultdict(dict)
        of_matrices = self._of_matrices()
        for key, value in state.items():
            if key.startswith("adam."):
                _, index, name = key.split(".")
                adam[int(index)][name] = value
            else:
                of_matrices[key].copy_(value)
        self._adam.load_state_dict(self._adam.state_dict() | {"state": adam})

    def _of_matrices(self) -> dict[str, Tensor]:
        methods = self._methods.items()
        return {name + key: part for name, each in methods for key, part in each.state.items()}
