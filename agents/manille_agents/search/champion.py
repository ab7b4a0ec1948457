"""The `champion` agent: the shipped policy, checked by search."""

import numpy as np

from manille_agents.search.agent import SearchAgent, expectation
from manille_agents.search.beliefs import likely_worlds
from manille_agents.search.instinct import chances, instinct_for
from manille_agents.search.match_odds import worth
from manille_agents.search.playouts import branch, rewards_of
from manille_agents.solver.solving import final_points
from manille_env import Action, View
from manille_env.kernel import layout as at

SOLVED_TRICKS = 4
CANDIDATES = 3
DOUBT = 0.02
POINTS_WEIGHT = 2.0


class Champion(SearchAgent):
    """Tries the policy's best actions in likely worlds, and plays for the match."""

    def __init__(self, seed: int | None = None, *, worlds: int = 48, pool: int = 400) -> None:
        super().__init__(seed)
        self._worlds, self._pool = worlds, max(pool, worlds)

    def _values(self, view: View) -> np.ndarray:
        rewards, weights = self._try(view, np.array(view.legal_actions))
        return rewards @ weights

    def _choose(self, view: View) -> tuple[Action, str]:
        actions = np.array(view.legal_actions)
        prior = np.log(
            chances(instinct_for(view.rules).logits(view._row[None])[0], 1, DOUBT)[actions]
        )
        tried = np.argsort(-prior, kind="stable")[:CANDIDATES]
        rewards, weights = self._try(view, actions[tried])
        best = int((prior[tried] + POINTS_WEIGHT * worth(view, rewards) @ weights).argmax())
        return view.legal_actions[tried[best]], expectation(rewards[best] @ weights)

    def _try(self, view: View, actions: at.Row) -> tuple[at.Row, np.ndarray]:
        """The reward of each action in each world, and the worlds' weights."""
        games, weights = likely_worlds(view, self._pool, self._worlds, self._key(view))
        branches = branch(games, actions)
        instinct_for(view.rules).play_on(branches, view.rules.num_cards - 4 * SOLVED_TRICKS)
        rewards = rewards_of(branches, final_points(branches), view.seat & 1)
        return np.reshape(rewards, (len(actions), -1)), weights
