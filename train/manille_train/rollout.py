"""Playing a batch of games and recording it for a trainer.

With `permute_suits`, all of a `Position` and its `Move` is in the suits of the seat to move.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from manille_env import BatchEnv, Encoding, Snapshot, Step
from manille_env.batch.redealing import redealt
from manille_env.devices import CPU
from manille_train.distributed import ProcessGroup
from manille_train.kernels.afterstates import play_to_next_choice
from manille_train.match_reward import MatchReward
from manille_train.opponent_pool import LEARNER, OpponentPool
from manille_train.settings.common import CommonSettings
from manille_train.start_positions import StartPositions
from manille_train.suit_labels import SuitLabels

Choose: TypeAlias = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From observations and masks to actions, and the scores of all actions."""

Rows = TypeVar("Rows", bound=tuple[Tensor, ...])


class Position(NamedTuple):
    """The seat to move in each game. Values are from that seat's side."""

    observation: Tensor
    mask: Tensor
    game: Tensor
    """The kernel's row."""
    state: Tensor
    """All four hands: for a critic only."""
    players: Tensor
    """The pool's number for the player in each seat, counted from the seat to move."""
    side: Tensor
    """+1 for team 0 and -1 for team 1."""
    banked: Tensor
    """The part of the coming reward that the tricks already taken account for."""
    unit: Tensor
    """The scale of the rest. A network predicts `(return - banked) / unit`."""


class Afterstates(NamedTuple):
    """The next choices that some actions lead to, described as in `Position`.

    The rewards on the way count as banked. Where no more is to come, the unit is 0.
    """

    state: Tensor
    players: Tensor
    side: Tensor
    banked: Tensor
    unit: Tensor


class Move(NamedTuple):
    chosen: Tensor
    """The learner had a choice here. Other moves were forced, or another player's."""
    action: Tensor
    scores: Tensor
    """What `choose` returned beside the action."""
    reward: Tensor
    """Team 0's. In training for the match it is in points, which `MatchReward` converts."""
    last: Tensor
    """No later reward is credited to this move."""


class RolloutCollector:
    def __init__(
        self, settings: CommonSettings, network: nn.Module, group: ProcessGroup, seed: int
    ) -> None:
        self._steps = settings.steps
        self._reward = "points" if settings._pays_equity else settings.reward
        # Every action is masked or has been checked, so the batch need not wait to check it again.
        table = replace(settings.table, reward=self._reward, on_illegal="forfeit")
        batch = partial(BatchEnv, settings.games, device=group.device, **vars(table))
        self.env = self._shown = batch(observation=settings.observation)
        self._labels: SuitLabels | None = None
        if settings.permute_suits:
            self.env = batch(observation="basic")  # nobody reads it, and this one costs least
            self._labels = SuitLabels(self.env, self._shown, group.place)
        self._options = self.env.device.from_numpy(table.for_kernel())
        self._half_of_the_points = min(self.env.rules.deal_points, 60) / 2
        self._slices = Encoding.of("state", self.env.rules).slices
        self.match = MatchReward(self.env, group.place) if settings._pays_equity else None
        path = settings.starts
        self.starts = None if path is None else StartPositions(path, table, group.place)
        everywhere = torch.ones(settings.games, dtype=torch.bool, device=group.place)
        self._step = self._begin_episodes(self.env.reset(seed), everywhere)
        self.pool = OpponentPool(settings, self.env, network, group.place)

    def position(self) -> Position:
        step, game = self._step, torch.as_tensor(self._shown._rows).clone()
        observation, mask = torch.as_tensor(step.observation), torch.as_tensor(step.action_mask)
        state = torch.as_tensor(self._shown.state())
        players = _turned(self.pool.seated, torch.as_tensor(step.seat))
        return Position(observation, mask.bool(), game, state, players, *self._scale(state))

    def steps(self, choose: Choose) -> Iterator[tuple[Position, Move]]:
        """Take `steps` actions in every game."""
        for _ in range(self._steps):
            position = self.position()
            yield position, self._move(position, choose)

    def play(self, choose: Choose) -> tuple[Position, Move]:
        """A whole rollout. Each tensor starts with (steps, games)."""
        positions, moves = zip(*self.steps(choose), strict=True)
        return stack(positions), stack(moves)

    def afterstates(self, position: Position, games: Tensor, actions: Tensor) -> Afterstates:
        """Try an action in each of some games of a position. The batch is not changed."""
        device, count = self.env.device, len(games)
        rewards, last = device.empty((count,), "float32"), device.empty((count,), "int8")
        words = device.empty((count, position.state.shape[1] // 8), "int64")
        copies, tried = (
            part.numpy() if device is CPU else part
            for part in (position.game.index_select(0, games), actions.contiguous())
        )
        device.run(play_to_next_choice, count, copies, self._options, tried, rewards, last, words)

        state, going_on = torch.as_tensor(device.as_bytes(words)), 1 - torch.as_tensor(last)
        side, banked, unit = self._scale(state)
        onward = self._seat(state) - self._seat(position.state)[games]
        players, paid = _turned(position.players[games], onward), side * torch.as_tensor(rewards)
        return Afterstates(state, players, side, paid + banked * going_on, unit * going_on)

    def redeal(self, position: Position) -> Tensor:
        """The position's games, with the cards that the seat to move cannot see dealt anew."""
        games = position.game.cpu().numpy()
        # Each row holds a random stream's key. A seed made of them is the same on any thread.
        seed, count = int(games.sum()) % 2**63, len(games)
        worlds = redealt(games, np.arange(count), count, self.env.rules, seed, None)
        return torch.from_numpy(worlds).to(position.game.device)

    def _seat(self, state: Tensor) -> Tensor:
        return state[:, self._slices["seat"]].argmax(1)

    def _scale(self, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `side`, `banked` and `unit` of each state."""
        side = 1.0 - 2.0 * (self._seat(state) % 2)
        banked, unit = torch.zeros_like(side), torch.ones_like(side)
        if self._reward != "win":
            unit *= self._half_of_the_points
        if self._reward == "points":
            ours, theirs = state[:, self._slices["points"]].float().unbind(1)
            multiplier = state[:, self._slices["multiplier"].start].float()
            stake = multiplier if self.env.rules.game == "macau" else multiplier / 2
            banked, unit = stake * (ours - theirs), stake * unit
        return side, banked, unit

    def _move(self, position: Position, choose: Choose) -> Move:
        players, has_choice = position.players[:, 0], position.mask.sum(1) > 1
        chosen = has_choice & (players == LEARNER)
        actions, scores = _choose_where(chosen, position, choose)
        games = self.pool.games_by_player(players, has_choice)
        self.pool.choose_for_past(actions, games, position.observation, position.mask)
        real = actions if self._labels is None else self._labels.to_real(actions)
        self.pool.choose_for_agents(real, games)
        actions = real if self._labels is None else self._labels.to_shown(real)
        step = self.pool.step(real)
        rewards, done = torch.as_tensor(step.rewards)[:, 0], torch.as_tensor(step.done)
        self._step = self._begin_episodes(step, done)
        # A deal answers for its own reward, unless only the end of the match is paid.
        last = done if self._reward == "win" else torch.as_tensor(step.result.finished)
        return Move(chosen, actions, scores, rewards, last)

    def _begin_episodes(self, step: Step, starting: Tensor) -> Step:
        """Set up the episodes that start after a step, and return what the seats then see."""
        if self.starts is not None:
            self.starts.begin(self.env, starting)
        elif self.match is not None:
            self.match.draw_scores(starting)
        if self._labels is not None:
            self._labels.draw(starting)
            return self._labels.observe()
        return step if self.starts is None and self.match is None else self.env.observe()

    def state_dict(self) -> dict[str, Tensor]:
        snapshot = self.env.snapshot()
        state = {"games": torch.tensor(snapshot._rows), "key": torch.tensor(snapshot._action_key)}
        return state if self._labels is None else state | {"suits": self._labels.drawn}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        games = state["games"].cpu().numpy()
        self._step = self.env.restore(Snapshot(self.env.rules, games, int(state["key"]), True))
        if self._labels is not None:
            self._labels.drawn = state["suits"]
            self._step = self._labels.observe()


def _choose_where(chosen: Tensor, position: Position, choose: Choose) -> tuple[Tensor, Tensor]:
    """A legal action in every game. On a CPU, the network sees only the games that need it."""
    if chosen.is_cuda:  # picking them out would make the host wait for the GPU
        return choose(position.observation, position.mask)
    actions, scores = position.mask.byte().argmax(1), torch.zeros(position.mask.shape)
    if len(games := chosen.nonzero()[:, 0]):
        seen = (part.index_select(0, games) for part in (position.observation, position.mask))
        actions[games], scores[games] = choose(*seen)
    return actions, scores


def _turned(players: Tensor, seats: Tensor) -> Tensor:
    """Each game's four players, counted from one of its seats."""
    return players.gather(1, (seats[:, None] + torch.arange(4, device=seats.device)) % 4)


def stack(steps: Iterable[Rows]) -> Rows:
    """One named tuple of tensors from one for each step."""
    steps = list(steps)
    return type(steps[0])(*map(torch.stack, zip(*steps, strict=True)))


def select(data: Rows, indices: Tensor) -> Rows:
    """Some rows of every tensor in a named tuple."""
    return type(data)(*(part.index_select(0, indices) for part in data))


def rows_where(wanted: Tensor, *parts: Tensor) -> list[Tensor]:
    """`part[wanted]` for each part, which is ten times slower for wide rows on a CPU."""
    indices = wanted.flatten().nonzero()[:, 0]
    return [part.flatten(0, wanted.dim() - 1).index_select(0, indices) for part in parts]


def mean(values: Tensor) -> Tensor:
    """0 for an empty minibatch: a rank with nothing to learn from still joins the others' step."""
    return values.sum() / max(len(values), 1)
