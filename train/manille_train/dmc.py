"""Deep Monte Carlo: `python -m manille_train.dmc --minutes 2`.

Zha et al., "DouZero: Mastering DouDizhu with Self-Play Deep Reinforcement Learning" (2021).

The network learns each action's value from the results of whole deals, with no critic and no
bootstrapping, and plays the best action but for a few random ones. DouZero feeds the action in as
an input; with at most 40 actions, one output for each does the same in a single pass.
"""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from manille_train.agent import inference, masked_argmax, scores
from manille_train.match_reward import MatchReward
from manille_train.rollout import Move, Position, mean, rows_where
from manille_train.runtime.monitor import Callback
from manille_train.runtime.run import Run, linear, open_run
from manille_train.settings.common import CommonSettings
from manille_train.settings.fields import Fraction

__all__ = ["Settings", "train"]


@dataclass(frozen=True, kw_only=True)
class Settings(CommonSettings):
    """Train a player by self-play with Deep Monte Carlo."""

    epsilon: Fraction = 0.1
    """The initial share of random moves. It decays linearly to final_epsilon."""
    final_epsilon: Fraction = 0.02
    """The share of random moves at the end of the budget."""

    algorithm: ClassVar[str] = "dmc"


class Decisions(NamedTuple):
    observation: Tensor
    mask: Tensor
    action: Tensor
    value: Tensor
    """What the decision has led to so far, in the network's units."""
    lane: Tensor
    per_reward: Tensor
    """What one more point of team 0's reward adds to `value`."""

    def where(self, wanted: Tensor) -> "Decisions":
        return Decisions(*rows_where(wanted, *self))


class PendingDecisions:
    """Holds decisions until their deal, or their match, has a result."""

    def __init__(self) -> None:
        self._held: Decisions | None = None

    def settle(self, positions: Position, moves: Move) -> Decisions:
        """Take in a rollout, and return every decision whose result is now known."""
        returns, known = moves.reward.clone(), moves.last.clone()
        for step in reversed(range(len(returns) - 1)):
            returns[step] += returns[step + 1] * ~moves.last[step]
            known[step] |= known[step + 1]

        values = (positions.side * returns - positions.banked) / positions.unit
        lanes = torch.arange(returns.shape[1], device=returns.device).expand_as(returns)
        per_reward = positions.side / positions.unit
        parts = (positions.observation, positions.mask, moves.action, values, lanes, per_reward)
        decisions = Decisions(*rows_where(moves.chosen, *parts))
        settled = known[moves.chosen]
        if (held := self._held) is not None:
            held = held._replace(value=held.value + held.per_reward * returns[0, held.lane])
            decisions = Decisions(*map(torch.cat, zip(held, decisions, strict=True)))
            settled = torch.cat([known[0, held.lane], settled])
        self._held = decisions.where(~settled)
        return decisions.where(settled)

    def state_dict(self) -> dict[str, Tensor]:
        return {} if self._held is None else self._held._asdict()

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._held = Decisions(**state) if state else None


def train(
    settings: Settings,
    network: nn.Module | None = None,
    *,
    resume: bool = False,
    callback: Callback | None = None,
) -> Path:
    """Train a player, and return the run's folder.

    Args:
        settings: The run's settings.
        network: Your own module `network(observations, masks)`, which returns one value per
            action. It is trained in place.
        resume: Go on with the saved run in `settings.out`. Pass your own modules again.
        callback: Is given the metrics of each update. If it returns False, the run saves and stops.
    """
    with open_run(settings, network, resume, callback) as run:
        settings = run.settings
        optimizer = run.optimize("network", run.network)
        pending = run.keep("waiting", PendingDecisions())

        for progress in run.updates():
            epsilon = linear(settings.epsilon, settings.final_epsilon, progress)
            with inference(run.network), run.machine.fast_math():
                rollout = run.games.play(partial(explore, run.network, epsilon))
            if run.games.match is not None:
                rollout = in_equity(run.games.match, *rollout)
            decisions = pending.settle(*rollout)

            rate = linear(settings.learning_rate, settings.final_learning_rate, progress)
            for some in run.minibatches(decisions):
                optimizer.step(value_loss(run, some), rate)
            run.record(learning_rate=rate, epsilon=epsilon)
        return run.folder.path


def explore(
    network: nn.Module, epsilon: float, observations: Tensor, masks: Tensor
) -> tuple[Tensor, Tensor]:
    values = scores(network, observations, masks)
    at_random = torch.rand_like(values[:, :1]) < epsilon
    actions = masked_argmax(torch.where(at_random, torch.rand_like(values), values), masks)
    return actions, values


def in_equity(match: MatchReward, positions: Position, moves: Move) -> tuple[Position, Move]:
    """A rollout with its points turned into changes of match equity."""
    banked = positions.side * match.value(positions.game, positions.side * positions.banked)
    rewards = match.value(positions.game, moves.reward)
    return positions._replace(banked=banked), moves._replace(reward=rewards)


def value_loss(run: Run[Settings], decisions: Decisions) -> Tensor:
    with run.machine.fast_math():
        values = scores(run.network, decisions.observation, decisions.mask)
    loss = mean((values.gather(1, decisions.action[:, None])[:, 0] - decisions.value).square())
    run.record(value_loss=loss)
    return loss


if __name__ == "__main__":
    from manille_app.cli import main

    sys.exit(main(["train", "dmc", *sys.argv[1:]]))
