"""The arrays that a batch's kernels write, and the `Step` that is made of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from manille_env.custom_encoder import CheckedEncoder, Encoder
from manille_env.devices import Array, Device
from manille_env.encodings import Encoding
from manille_env.kernel import lanes
from manille_env.options import Options
from manille_env.step import DealResults, Step
from manille_env.view import Views


class Buffers(NamedTuple):
    rewards: Array
    results: Array
    done: Array
    truncated: Array
    observations: Array
    """Eight int8 entries in each int64, as the kernel writes them."""
    masks: Array
    seats: Array


class Outputs:
    """Encodes what the seats see. With `reuse`, every call gets the same arrays."""

    def __init__(
        self, count: int, device: Device, options: Options, observation: str | Encoder, reuse: bool
    ) -> None:
        self.encoder = CheckedEncoder(observation, options) if callable(observation) else None
        name = "basic" if callable(observation) else observation
        self.encoding = Encoding._for_seat(name, options.rules)
        self._count, self._device, self._actions = count, device, options.rules.num_actions
        self._kept: dict[str, Array] | None = {} if reuse else None

    def array(self, name: str, dtype: str, *width: int) -> Array:
        kept = {} if self._kept is None else self._kept
        if name not in kept:
            kept[name] = self._device.empty((self._count, *width), dtype)
        return kept[name]

    def buffers(self) -> Buffers:
        return Buffers(
            self.array("rewards", "float32", 4),
            self.array("results", "int16", lanes.RESULT_SIZE),
            self._device.empty((self._count,), "bool"),
            self._device.empty((self._count,), "bool"),
            self.array("observations", "int64", self.encoding.size // 8),
            self.array("masks", "int8", self._actions),
            self.array("seats", "int64"),
        )

    def encode(self, views: Views) -> tuple[Array, Array]:
        """The observations and the action masks of any views."""
        observations, masks = views.observe(self.encoding.name)
        return (observations if self.encoder is None else self._own(self.encoder, views)), masks

    def step(self, written: Buffers, views: Callable[[], Views]) -> Step:
        """`views` gives the views of the seats to move, which only a user's encoder needs."""
        device = self._device
        if self.encoder is None:
            observations = device.as_bytes(written.observations)
        else:
            observations = self._own(self.encoder, views())
        return Step(
            observation=observations,
            action_mask=device.as_rows(written.masks),
            seat=written.seats,
            rewards=device.as_rows(written.rewards),
            done=written.done,
            truncated=written.truncated,
            result=DealResults(written.results),
        )

    def _own(self, encoder: CheckedEncoder, views: Views) -> Array:
        return self._device.tensor(np.stack([encoder(view) for view in views]))
