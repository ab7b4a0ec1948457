"""The `random` agent."""

import numpy as np

from manille_agents.protocols import check_turn, check_turns, legal_masks
from manille_env import View, Views
from manille_env.devices import Array
from manille_env.kernel import lanes
from manille_env.kernel import layout as at


class RandomAgent:
    """Any legal action, each as likely as the next."""

    _any_device = True

    def __init__(self, seed: int | None = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        # NumPy keeps the raw stream the same in every version, which `Generator` does not promise.
        self._bits = np.random.PCG64(seed)

    def act(self, view: View) -> int:
        check_turn(view)
        legal = view.legal_actions
        return int(legal[self._bits.random_raw() % len(legal)])

    def act_batch(self, views: Views) -> Array:
        check_turns(views)
        # It is made on the device, since an upload would wait for a GPU.
        key = views.device.arange(1) + (self._bits.random_raw() >> 2)
        return views._run_kernel(lanes.random_actions, at.LEGAL, key)

    def probabilities(self, views: Views) -> np.ndarray:
        check_turns(views)
        legal = legal_masks(views)
        return legal / legal.sum(1, keepdims=True)
