"""The `random` agent."""

import numpy as np

from manille_agents.protocols import check_turn, check_turns
from manille_env import View, Views
from manille_env.devices import Array
from manille_env.kernel import lanes
from manille_env.kernel import layout as at


class RandomAgent:
    """Any legal action, each as likely as the next."""

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, view: View) -> int:
        check_turn(view)
        legal = view.legal_actions
        return int(legal[self._rng.integers(len(legal))])

    def act_batch(self, views: Views) -> Array:
        check_turns(views)
        key = int(self._rng.integers(2**62))
        return views._choose(lanes.random_actions, at.LEGAL, key)
