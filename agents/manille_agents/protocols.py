"""What an agent is. Give each seat its own object, so that partners share no memory."""

from typing import Protocol, runtime_checkable

import numpy as np

from manille_env import Action, Game, View, Views
from manille_env.devices import Array
from manille_env.errors import InputError
from manille_env.kernel import layout as at


@runtime_checkable
class Agent(Protocol):
    """A player. It may also have a `name`, and the hooks `start_episode()` and `end_deal(view)`."""

    def act(self, view: View) -> int:
        """Choose a legal action.

        Args:
            view: What the seat to move knows.
        """


@runtime_checkable
class BatchAgent(Protocol):
    """A player of many games at once. It may also have the hook `end_deals(views)`."""

    def act_batch(self, views: Views) -> Array:
        """Choose a legal action for each view.

        Args:
            views: Views from unrelated games. `views.ids` tells their episodes apart.
        """


@runtime_checkable
class StochasticAgent(Protocol):
    """A player with a mixed strategy. An agent without this method counts as deterministic."""

    def probabilities(self, views: Views) -> Array:
        """The probability with which it takes each action: an array of shape (views, actions).

        Args:
            views: Views of seats that are to move.
        """


@runtime_checkable
class ExplainingAgent(Agent, Protocol):
    """A player that gives a reason for its move."""

    def explain(self, view: View) -> tuple[int, str]:
        """The action that `act` would choose, and the reason in a few words.

        Args:
            view: What the seat to move knows.
        """


@runtime_checkable
class ValuingAgent(Agent, Protocol):
    """A player that estimates action values."""

    def values(self, view: View) -> dict[Action, float]:
        """For each legal action, the reward that the seat's team can expect from this deal.

        Args:
            view: What the seat to move knows.
        """


@runtime_checkable
class CheatingAgent(Protocol):
    """A player that openly sees all four hands. Results mark it as a cheat."""

    def cheat(self, game: Game) -> int:
        """Choose a legal action for the seat to move.

        Args:
            game: A copy of the whole game.
        """


def legal_masks(views: Views) -> np.ndarray:
    """A bool for each view and action."""
    bitboards = np.ascontiguousarray(views.device.to_numpy(views._rows[:, at.LEGAL]), "<i8")
    octets, count = bitboards.view(np.uint8).reshape(-1, 8), views.rules.num_actions
    return np.unpackbits(octets, axis=1, count=count, bitorder="little").view(bool)


def check_turn(view: View) -> None:
    if not isinstance(view, View):
        raise TypeError(
            f"an agent acts on a View, not a {type(view).__name__}: "
            "pass game.view() or env.unwrapped.view(agent)"
        )
    if not view._row.item(at.LEGAL):
        reason = "the deal is over" if view.deal_over else f"it is seat {view.turn}'s turn"
        raise InputError(f"seat {view.seat} has no move to make: {reason}")


def check_turns(views: Views) -> None:
    if not isinstance(views, Views):
        raise TypeError(
            f"a batch agent acts on Views, not a {type(views).__name__}: "
            "pass batch.views() or Views.of([game.view()])"
        )
    legal = views._rows[:, at.LEGAL]
    if not views._have_moves and not legal.all():
        raise InputError(f"view {legal.tolist().index(0)} is of a seat with no move to make")
