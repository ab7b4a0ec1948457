"""Any function from observations and masks to logits, as an agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from manille_agents.protocols import check_turn, check_turns
from manille_env import Rules, View, Views
from manille_env.custom_encoder import CheckedEncoder, Encoder
from manille_env.devices import Array
from manille_env.errors import InputError
from manille_env.internal.checks import check_choice, check_number
from manille_env.options import Options

# Two suits that lie alike get equal logits but for rounding, which depends on the CPU and on the
# row's place in a batch. So logits this close are a tie, and the lowest action takes it.
TIE = 3e-5
_LARGEST_LOGIT = np.float32(1e30)
_HIGHEST_TEMPERATURE = 10**12
_UNNAMED = "this policy"


def check_temperature(temperature: float) -> float:
    return check_number("temperature", temperature, 0, _HIGHEST_TEMPERATURE)


class SoftmaxAgent(ABC):
    """Plays the action with the highest logit or, above temperature 0, samples from the softmax."""

    _any_device = True

    def __init__(self, temperature: float, seed: int | None) -> None:
        self._temperature = check_temperature(temperature)
        self.reseed(seed)

    @abstractmethod
    def logits(self, seen: View | Views) -> np.ndarray:
        """The policy's output, with -inf for the illegal actions.

        Args:
            seen: One view, for an array of shape (actions,), or many, for (views, actions).
        """

    def act(self, view: View) -> int:
        """Choose a legal action.

        Args:
            view: What the seat to move knows.
        """
        check_turn(view)
        return int(self._choose(self.logits(view)))

    def act_batch(self, views: Views) -> Array:
        """Choose a legal action for each view.

        Args:
            views: Views of seats that are to move.
        """
        check_turns(views)
        return views.device.tensor(self._choose(self.logits(views)))

    def probabilities(self, views: Views) -> np.ndarray:
        """The probability with which it takes each action. At temperature 0, one of them has 1.

        Args:
            views: Views of seats that are to move.
        """
        check_turns(views)
        logits = self.logits(views)
        if not self._temperature:
            return np.eye(logits.shape[-1])[self._choose(logits)]
        weights = np.exp(self._scaled(logits))
        return weights / weights.sum(-1, keepdims=True)

    def reseed(self, seed: int | None) -> None:
        """Start a new random stream.

        Args:
            seed: Seeds the sampling.
        """
        self._rng = np.random.default_rng(seed)

    def with_temperature(self, temperature: float, seed: int | None = None) -> Self:
        """An agent that shares this one's policy, and has a random stream of its own.

        Args:
            temperature: The logits are divided by it before sampling. At 0 it plays the best.
            seed: Seeds the sampling.
        """
        agent = copy(self)
        SoftmaxAgent.__init__(agent, temperature, seed)
        return agent

    def _scaled(self, logits: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # a tiny temperature takes the lesser logits to -inf
            return (logits.astype(float) - logits.max(-1, keepdims=True)) / self._temperature

    def _choose(self, logits: np.ndarray) -> np.ndarray:
        if self._temperature:
            return (self._scaled(logits) + self._rng.gumbel(size=logits.shape)).argmax(-1)
        return (logits >= logits.max(-1, keepdims=True) - TIE).argmax(-1)


class PolicyAgent(SoftmaxAgent):
    """An agent made of a NumPy function. For torch, see `manille_train.torch_agent`.

    Args:
        policy: Takes observations of shape (N, size) and int8 action masks of shape (N, actions),
            and returns logits of shape (N, actions).
        observation: `basic` or `full`, which are int8, or your own encoder of a view.
        game: `manille` or `macau`, to refuse the other game with a clear error.
        temperature: The logits are divided by it before sampling. At 0 it plays the best action.
        seed: Seeds the sampling.
        name: What results and errors call it.
    """

    def __init__(
        self,
        policy: Callable[[np.ndarray, np.ndarray], ArrayLike],
        *,
        observation: str | Encoder = "full",
        game: str | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
        name: str = _UNNAMED,
    ) -> None:
        super().__init__(temperature, seed)
        if not callable(policy):
            raise InputError(
                "policy must be a function from observations and masks to logits, "
                f"not a {type(policy).__name__}"
            )
        if not callable(observation):
            check_choice("observation", observation, ("basic", "full"))
        if game is not None:
            check_choice("game", game, ("manille", "macau"))
        self.name = None if name == _UNNAMED else name
        self._policy, self._observation, self._game = policy, observation, game
        self._encoders: dict[Rules, CheckedEncoder] = {}

    def logits(self, seen: View | Views) -> np.ndarray:
        """The policy's output, with -inf for the illegal actions.

        Args:
            seen: One view, for an array of shape (actions,), or many, for (views, actions).
        """
        if self._game not in (None, seen.rules.game):
            raise self._error(f"is for another game: {self._game}, not {seen.rules.game}")
        if isinstance(seen, View):
            observation, mask = self._observe(seen)
            return self._evaluate(observation[None], mask[None])[0]
        return self._evaluate(*map(seen.device.to_numpy, self._observe(seen)))

    def _observe(self, seen: View | Views) -> tuple[Array, Array]:
        if isinstance(self._observation, str):
            return seen.observe(self._observation)
        if seen.rules not in self._encoders:
            options = Options(rules=seen.rules)
            self._encoders[seen.rules] = CheckedEncoder(self._observation, options)
        encode = self._encoders[seen.rules]
        encoded = encode(seen) if isinstance(seen, View) else np.stack([*map(encode, seen)])
        return encoded, seen.observe("basic")[1]

    def _evaluate(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        legal = masks != 0
        logits = np.asarray(self._policy(observations, masks))
        if logits.shape != legal.shape:
            raise self._error(f"must return shape {legal.shape}, not {logits.shape}")
        if np.isnan(logits[legal]).any():
            raise self._error("returned NaN for a legal action")
        # A legal action stays above every illegal one, even if the policy gave it -inf.
        finite = np.minimum(np.maximum(logits, -_LARGEST_LOGIT), _LARGEST_LOGIT)
        return np.where(legal, finite, -np.inf)

    def _error(self, fault: str) -> InputError:
        return InputError(f"{self.name or _UNNAMED} {fault}")
