"""From a rollout and a critic to the actor's advantages and the critic's targets.

The plain form is generalized advantage estimation (GAE). With afterstates, the critic also values
the position that each likely action leads to, so that one decision teaches the actor about all of
them, and the luck of the sampled action drops out of the returns, as in Expected SARSA.

In off-belief learning (Hu et al., 2021), the actor's advantages come from afterstates in a redealt
copy of the game. Play goes on in the real one, from which the critic learns.

All four seats of a game share one trajectory. Values are kept from team 0's side, and the sign is
flipped for the other team.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from manille_train.networks import SuitCritic
from manille_train.rollout import Afterstates, Move, Position, RolloutCollector, rows_where, select


class Values(NamedTuple):
    """The critic's values at the learner's decisions in one step.

    The first two have shape (objectives, games). The first objective is the reward, which the
    critic predicts, and the last is the actor's. They differ only in training for the match.
    """

    position: Tensor
    taken: Tensor
    """The value of the action that was taken. Without afterstates it is that of the position."""
    advantages: Tensor
    """Each action's value less the position's, with shape (games, actions)."""


class Targets(NamedTuple):
    """What the critic learns from one rollout."""

    seen: Tensor
    players: Tensor
    value: Tensor


class Estimates(NamedTuple):
    """The result of `Estimator.estimate`."""

    advantages: Tensor
    """For each of the learner's decisions, each action's advantage times its probability."""
    targets: Targets
    explained_variance: Tensor


@dataclass(frozen=True)
class Estimator:
    """A critic, with the settings that say how its values become advantages."""

    critic: nn.Module
    games: RolloutCollector
    sees_all: bool
    afterstates: bool
    gae_lambda: float
    return_weight: float
    unlikely: float = 0.0
    """An action with this probability or less gets an afterstate only when it is taken."""
    off_belief: bool = False

    def predict(self, seen: Tensor, players: Tensor) -> Tensor:
        is_built_in = isinstance(self.critic, SuitCritic)
        outputs = self.critic(seen, players) if is_built_in else self.critic(seen.float())
        return outputs.float().flatten()

    @torch.no_grad()
    def value_step(self, position: Position, move: Move) -> Values:
        """Value one step of a rollout. It does not depend on any other step."""
        if self.afterstates:
            return self._value_actions(position, move)
        (games,) = move.chosen.nonzero(as_tuple=True)
        found = self._value(select(position, games), position.game[games])
        values = found.new_zeros(len(found), len(move.chosen)).index_copy_(1, games, found)
        return Values(values, values, torch.zeros_like(move.scores))

    def estimate(
        self, positions: Position, moves: Move, values: Values, final: Position
    ) -> Estimates:
        """Work back through a rollout, which has ended in the position `final`.

        A step of GAE goes from one of the learner's decisions to the next, over all other moves.
        """
        rewards = self._objectives(positions.game, moves.reward).transpose(0, 1)
        returns, blended = torch.empty_like(rewards), torch.empty_like(rewards)
        ahead = self._value(final, final.game)
        for step in reversed(range(len(rewards))):
            returns[step] = rewards[step] + ahead * ~moves.last[step]
            surprise = returns[step] - values.taken[step]
            guided = values.position[step] + self.gae_lambda * surprise
            ahead = blended[step] = torch.where(moves.chosen[step], guided, returns[step])

        goals = (blended if self.afterstates else returns)[:, 0]
        goals, predictions = (
            (positions.side * value - positions.banked) / positions.unit
            for value in (goals, values.position[:, 0])
        )
        unexplained = (goals - predictions)[moves.chosen].var(correction=0)
        return Estimates(
            self._advantages(positions, moves, values, (returns - values.taken)[:, -1]),
            self._targets(positions, moves, goals),
            1 - unexplained / goals[moves.chosen].var(correction=0).clamp(min=1e-12),
        )

    def _value_actions(self, position: Position, move: Move) -> Values:
        probs = move.scores.softmax(-1)
        tried = (probs > self.unlikely).scatter_(1, move.action[:, None], True)
        tried &= move.chosen[:, None]
        values, mean = self._try(position, tried, probs)
        taken = values[:, torch.arange(len(probs), device=probs.device), move.action]
        judged, baseline = values, mean
        if self.off_belief:
            fictitious = position._replace(game=self.games.redeal(position))
            judged, baseline = self._try(fictitious, tried, probs)
        return Values(mean, taken, (judged[-1] - baseline[-1, :, None]) * tried)

    def _try(self, position: Position, tried: Tensor, probs: Tensor) -> tuple[Tensor, Tensor]:
        """The value of each action that is tried, and their mean under the policy."""
        games, actions = tried.nonzero(as_tuple=True)
        found = self._value(self.games.afterstates(position, games, actions), position.game[games])
        values, probs = found.new_zeros(len(found), *probs.shape), probs * tried
        values[:, games, actions] = found
        return values, (probs * values).sum(-1) / probs.sum(-1).clamp(min=1e-30)

    def _value(self, where: Position | Afterstates, games: Tensor) -> Tensor:
        """Team 0's value under each objective. `games` gives the match score."""
        expected = where.banked.clone()
        if len(expected):
            expected += where.unit * self.predict(self._seen(where), where.players)
        if self.games.match is None:
            return (where.side * expected)[None]
        spread = self.games.match.spread(where.state, where.unit)
        return self._objectives(games, where.side * expected, spread)

    def _objectives(self, games: Tensor, rewards: Tensor, spread: Tensor | None = None) -> Tensor:
        if self.games.match is None:
            return rewards[None]
        return torch.stack([rewards, self.games.match.value(games, rewards, spread)])

    def _seen(self, where: Position | Afterstates) -> Tensor:
        return (
            where.observation if isinstance(where, Position) and not self.sees_all else where.state
        )

    def _advantages(
        self, positions: Position, moves: Move, values: Values, surprises: Tensor
    ) -> Tensor:
        """They are scaled so that those of the actions taken have a standard deviation of 1."""
        scale = (positions.side / positions.unit)[..., None]
        parts = (values.advantages * scale, surprises[..., None] * scale, moves.action[..., None])
        by_action, sampled, taken, scores = rows_where(moves.chosen, *parts, moves.scores)
        if self.afterstates:  # a return depends on the real cards
            sampled *= 0 if self.off_belief else self.return_weight
        if len(sampled) > 1:
            sampled -= sampled.mean()
            spread = (by_action.gather(1, taken) + sampled).std() + 1e-8
            by_action, sampled = by_action / spread, sampled / spread
        return (scores.softmax(-1) * by_action).scatter_add_(1, taken, sampled)

    def _targets(self, positions: Position, moves: Move, goals: Tensor) -> Targets:
        # An afterstate can be any player's turn. The critic must also judge whatever position a
        # rollout ends in, forced or not: the next one starts there, so its first row teaches that.
        taught = positions.mask.sum(-1) > 1 if self.afterstates else moves.chosen.clone()
        taught[0] = True
        return Targets(*rows_where(taught, self._seen(positions), positions.players, goals))
