"""One agent object in one seat. Every call to a computer player goes through here."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from manille_agents.protocols import Agent, BatchOnlyAgent, moves_of
from manille_agents.spec import AgentSpec
from manille_agents.spec.makers import FAILURES
from manille_env import Action, Game, View, Views
from manille_env.internal.checks import as_integer
from manille_env.internal.illegal_actions import refusal
from manille_env.kernel import layout as at
from manille_env.view import fresh_id

T = TypeVar("T")


class Culprit(NamedTuple):
    """An error that an agent causes keeps its type, and gets this as its attribute `culprit`."""

    name: str
    seed: int | None
    seat: int
    game: int = 0
    """Its place among the views that the agent was given, and then among the batch's games."""

    def __str__(self) -> str:
        return f"{self.name} in seat {self.seat}"


class SeatedAgent:
    """Checks an agent's moves, calls its hooks, times it, and names it if it fails."""

    def __init__(self, agent: Agent, name: str, seed: int | None = None) -> None:
        self.agent: Any = agent.wrapped if isinstance(agent, BatchOnlyAgent) else agent
        self.name, self._seed = name, seed
        self.listens = hasattr(self.agent, "end_deal") or hasattr(self.agent, "end_deals")
        """It wants to see finished deals."""
        self._cheats = hasattr(self.agent, "cheat")
        self.moves, self.seconds = 0, 0.0
        # An agent whose memory is kept by ids needs them, even when it plays one game at a time.
        by_ids = hasattr(self.agent, "end_deals") and not hasattr(self.agent, "end_deal")
        self.by_ids = hasattr(self.agent, "act_batch") and (
            by_ids or not hasattr(self.agent, "act")
        )
        self._episode: int | None = None

    @classmethod
    def of(cls, spec: AgentSpec, seed: int | None, name: str | None = None) -> "SeatedAgent":
        return cls(spec.make(seed), name or spec.name, seed)

    def join(self, episode: int, seat: int) -> None:
        """Start the episode with this id, unless it is the current one."""
        if episode != self._episode:
            self._episode = episode
            if hasattr(self.agent, "start_episode"):
                self.call(seat, self.agent.start_episode)

    def start_episode(self, seat: int) -> None:
        self.join(fresh_id(), seat)

    def move(self, game: Game) -> int:
        """Its legal action for the seat to move. Only an open cheat gets more than a view."""
        view = game.view()
        if self._cheats:
            return self._timed(view, self.agent.cheat, game.clone())
        return self.act(view) if self.by_ids else self._timed(view, self.agent.act, view)

    def act(self, view: View) -> int:
        if self.by_ids:
            return int(self.move_batch(self._alone(view))[0])
        return self._timed(view, self.agent.act, view)

    def explained_move(self, game: Game) -> tuple[int, str]:
        """Its move, and its reason if it gives one."""
        if self.by_ids or self._cheats or not hasattr(self.agent, "explain"):
            return self.move(game), ""
        action, reason = self.call(game.turn, _explain, self.agent, game.view())
        return self.checked(game.view(), action), reason

    def checked(self, view: View, action: object) -> int:
        """An illegal move is an error, and never a forfeit that pays the other team."""
        number = int(action) if isinstance(action, Action) else as_integer(action)
        if number is None or number < 0 or not view.row.item(at.LEGAL) >> number & 1:
            raise self._blame(self._refusal(view, action), view.seat)
        return number

    def move_batch(self, views: Views) -> np.ndarray:
        legal, start = views.device.to_numpy(views.rows[:, at.LEGAL]).copy(), time.perf_counter()
        try:
            actions = moves_of(self.agent, views)
        except FAILURES as error:
            index = self._first_failure(views)
            self._blame(error, views[index].seat, index)
            raise
        self.seconds += time.perf_counter() - start
        self.moves += len(actions)
        allowed = legal >> actions & 1  # in NumPy, a shift that is out of range gives 0
        if np.count_nonzero(allowed) < len(allowed):
            view = views[index := int(allowed.argmin())]
            raise self._blame(self._refusal(view, int(actions[index])), view.seat, index)
        return actions

    def end_deal(self, view: View, episode_over: bool) -> None:
        if hasattr(self.agent, "end_deals") and (
            self.by_ids or not hasattr(self.agent, "end_deal")
        ):
            views = self._alone(view)
            views.done = np.array([episode_over])
            self.end_deals(views)
        elif self.listens:
            self.call(view.seat, self.agent.end_deal, view)

    def end_deals(self, views: Views) -> None:
        self.call(views[0].seat, self.agent.end_deals, views.cpu())

    def call(self, seat: int, function: Callable[..., T], *arguments: Any) -> T:
        """Run the agent's code, and put its name on any error."""
        try:
            return function(*arguments)
        except FAILURES as error:
            self._blame(error, seat)
            raise

    def _alone(self, view: View) -> Views:
        if self._episode is None:
            self.start_episode(view.seat)
        return Views.of([view], [self._episode or 0])

    def _timed(self, view: View, choose: Callable[[Any], object], seen: View | Game) -> int:
        start = time.perf_counter()
        try:
            action = choose(seen)
        except FAILURES as error:
            self._blame(error, view.seat)
            raise
        self.seconds += time.perf_counter() - start
        self.moves += 1
        return self.checked(view, action)

    def _refusal(self, view: View, action: object) -> Exception:
        return refusal(view.rules.game, view.row, action)

    def _blame(self, error: Any, seat: int, index: int = 0) -> Any:
        error.culprit = Culprit(self.name, self._seed, seat, index)
        error.add_note(f"The computer {error.culprit} caused this.")
        return error

    def _first_failure(self, views: Views) -> int:
        """The first view on which the agent fails by itself, or else the first of all."""
        for index in range(len(views)):
            try:
                moves_of(self.agent, views.subset([index]))
            except FAILURES:
                return index
        return 0


def _explain(agent: Any, view: View) -> tuple[Any, str]:
    action, reason = agent.explain(view)
    return action, str(reason)
