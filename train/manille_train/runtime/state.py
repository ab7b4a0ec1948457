"""A run's networks, optimizers, games and random state, as named tensors and back."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from manille_env.errors import InputError
from manille_train.distributed import ProcessGroup
from manille_train.settings.common import CommonSettings


class Counters(NamedTuple):
    """How much training a run has had."""

    updates: int = 0
    decisions: int = 0
    seconds: float = 0.0

    def progress(self, settings: CommonSettings) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        if settings.decisions is not None:
            return min(1.0, self.decisions / settings.decisions)
        return min(1.0, self.seconds / (60 * (settings.minutes or math.inf)))


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Tensor]: ...

    def load_state_dict(self, state: dict[str, Tensor], /) -> Any: ...


def generators_of(place: torch.device) -> dict[str, torch.Generator]:
    """The random generators that a run on this device draws from."""
    on_gpu = {"cuda": torch.cuda.default_generators[place.index]} if place.type == "cuda" else {}
    return {"cpu": torch.default_generator} | on_gpu


class _RandomState:
    def __init__(self, place: torch.device) -> None:
        self._generators = generators_of(place)

    def state_dict(self) -> dict[str, Tensor]:
        return {name: generator.get_state() for name, generator in self._generators.items()}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for name in state.keys() & self._generators.keys():
            self._generators[name].set_state(state[name].cpu())


class TrainState:
    """Everything that a run needs to go on, as named tensors."""

    def __init__(self, group: ProcessGroup) -> None:
        self._group = group
        self.shared: dict[str, Stateful] = {}
        """The same on every rank."""
        self.per_rank: dict[str, Stateful] = {"randomness": _RandomState(group.place)}

    def collect(self) -> dict[str, Tensor]:
        tensors = _flatten(self.shared)
        for rank, own in enumerate(self._group.gather(_flatten(self.per_rank))):
            tensors |= {f"rank{rank}/{name}": tensor for name, tensor in own.items()}
        return tensors

    def restore(self, arrays: dict[str, np.ndarray], ranks: int) -> None:
        """A rank that the saved run lacks borrows rank 0's opponent pool and deals anew."""
        parts, place = dict(self.shared), self._group.place
        if self._group.rank < ranks:
            parts |= {
                f"rank{self._group.rank}/{name}": part for name, part in self.per_rank.items()
            }
        else:
            parts["rank0/company"] = self.per_rank["company"]
        for name, part in parts.items():
            mine = weights_of(name, arrays).items()
            try:
                part.load_state_dict({key: torch.tensor(a, device=place) for key, a in mine})
            except RuntimeError:
                raise InputError(
                    f"the saved run's {name} is of another shape: resume with the network that "
                    "the run started with"
                ) from None


def weights_of(part: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays that one part of a run has saved."""
    prefix = f"{part}/"
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}


def _flatten(parts: dict[str, Stateful]) -> dict[str, Tensor]:
    return {
        f"{name}/{key}": tensor
        for name, part in parts.items()
        for key, tensor in part.state_dict().items()
    }
