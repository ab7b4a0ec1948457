"""`champion-v2`: the search of `champion`, with its worlds spent on the choices that are close.

It races the policy's best actions, as in Maron and Moore's Hoeffding races (1993). Each round draws
more worlds than the last, and an action that is clearly behind drops out. Most choices are clear
after the first round, so the close ones can have several times the worlds of `champion-v1`.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from manille_agents.protocols import check_turn
from manille_agents.search.base import SearchAgent, SearchResult, check_budget, name_with_options
from manille_agents.search.beliefs import Belief, Sample, sample_from
from manille_agents.search.champion import (
    POINTS_PER_LOGIT,
    check_own_belief,
    likeliest_actions,
    roll_out,
)
from manille_agents.search.match_equity import match_values
from manille_agents.search.policy_belief import PolicyBelief, Smoothing, effort
from manille_agents.search.rollout_policy import Policy, RolloutPolicy
from manille_env import View
from manille_env.kernel.layout import Row

WORLDS, POOL = 288, 2880
ROUNDS = (1 / 12, 3 / 12, 8 / 12)  # each round's share of both budgets
ANALYZED_ROUNDS = 2  # one round can settle a move, but its values are too rough to show

# benchmarks/champion_fit.py estimates the smoothing and the prior for policy-v2. The partner's
# smoothing is a little wider than its estimate, since the partner need not be a champion.
SMOOTHING = Smoothing(partner=(1.0, 0.06), opponent=(1.25, 0.25), naming_trump=(1.0, 0.01))
# Before any rollout, an action's value is taken to be normal, with its mean set by its logit.
PRIOR_PER_LOGIT, PRIOR_VARIANCE = 0.2, 1.0
# An action stays in the race if, so many deviations higher, it would lead by so many points.
OPTIMISM, WORTH_FINDING = 1.5, 0.1


class _FittedBelief(PolicyBelief):
    _smoothing = SMOOTHING


class Round(NamedTuple):
    sample: Sample
    rewards: dict[int, Row]
    """For each action that was tried, by its index among the legal ones: (outcomes, worlds)."""


class ChampionV2(SearchAgent):
    """Races a policy's best actions in likely worlds, and plays to win the match.

    With its defaults this is `champion-v2`.

    Args:
        seed: Decides the worlds that are drawn. By default it comes from the system.
        worlds: The most worlds in which an action is tried. A call gets three times as many.
        pool: The most uniform worlds that the default belief weighs to find those.
        policy: As for `Champion`. The default is `policy-v2`.
        belief: As for `Champion`. It is asked once in each round of the race.
        name: The agent's name in results. With a policy or a belief, the default names those.
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        worlds: int = WORLDS,
        pool: int = POOL,
        policy: "Policy | None" = None,
        belief: Belief | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(seed)
        check_own_belief(belief, pool != POOL)
        self._worlds, pool = check_budget("worlds", worlds), check_budget("pool", pool)
        self._policy = RolloutPolicy.of("policy-v2" if policy is None else policy)
        self._beliefs = [
            _FittedBelief(self._policy, pool=ceil(share * pool)) if belief is None else belief
            for share in ROUNDS
        ]
        self.name = name
        if name is None and (policy is not None or belief is not None):
            self.name = name_with_options(
                "champion-v2",
                policy=(None if policy is None else self._policy, None),
                belief=(belief, None),
                worlds=(worlds, WORLDS),
                pool=(pool, POOL),
            )

    def act(self, view: View) -> int:
        """Run the race, and return its winner. This takes less work than `explain` or `analyze`.

        Args:
            view: The view of the seat to move.
        """
        check_turn(view)
        actions = view.legal_actions
        return int(actions[self._race(view, self._samples(view))[0] if len(actions) > 1 else 0])

    def _search(self, view: View) -> SearchResult:
        choice, rounds = self._race(view, samples := self._samples(view))
        while len(rounds) < ANALYZED_ROUNDS and not rounds[-1].sample.exhaustive:
            rounds.append(Round(next(samples), {}))
        legal = range(len(view.legal_actions))
        for sample, tried in rounds:
            if rest := [index for index in legal if index not in tried]:
                tried |= self._try(view, sample, rest)
        sample, rewards = _pooled(rounds, legal)
        return SearchResult(
            choice=choice,
            values=rewards.mean(1) @ sample.weights,
            errors=sample.errors(rewards.mean(1)),
            match_values=match_values(view, rewards).mean(1) @ sample.weights,
        )

    def _race(self, view: View, samples: Iterator[Sample]) -> tuple[int, list[Round]]:
        """The winner, and the rounds that it took."""
        running, logits = likeliest_actions(self._policy, view)
        rounds = []
        for sample in samples:
            rounds.append(Round(sample, self._try(view, sample, running.tolist())))
            pooled, rewards = _pooled(rounds, running.tolist())
            equities = match_values(view, rewards).mean(1)
            ranked = contenders(equities @ pooled.weights, pooled.errors(equities), logits)
            running, logits = running[ranked], logits[ranked]
            if len(running) == 1:
                break
        return int(running[0]), rounds

    def _samples(self, view: View) -> Iterator[Sample]:
        for number, (share, belief) in enumerate(zip(ROUNDS, self._beliefs, strict=True)):
            count = ceil(share * effort(view) * self._worlds)
            yield sample_from(belief, view, count, (self._key(view) + number) % 2**62)

    def _try(self, view: View, sample: Sample, indices: list[int]) -> dict[int, Row]:
        rewards = roll_out(self._policy, view, sample, np.array(indices))
        return dict(zip(indices, rewards.reshape(len(indices), 2, -1), strict=True))


def contenders(values: np.ndarray, errors: np.ndarray, logits: np.ndarray) -> Row:
    """The actions that may still be the best, with the leader first.

    The rollouts' values are shrunk towards the policy's prior, the more so the noisier they are.
    """
    trust = _trust(np.square(errors).sum() / max(1, errors.size - len(errors)))
    means = trust * (values + POINTS_PER_LOGIT * logits) + (1 - trust) * PRIOR_PER_LOGIT * logits
    leader, *others = np.argsort(-means, kind="stable")
    deviations = np.sqrt(PRIOR_VARIANCE * (1 - _trust(errors[leader] ** 2)))
    hopes = means + OPTIMISM * deviations - means[leader]
    return np.array([leader, *(other for other in others if hopes[other] > WORTH_FINDING)])


def _trust(variance: np.ndarray) -> np.ndarray:
    """The weight of an estimate against the prior."""
    return PRIOR_VARIANCE / (PRIOR_VARIANCE + variance)


def _pooled(rounds: list[Round], indices: Sequence[int]) -> tuple[Sample, Row]:
    """The rounds' worlds, with weights that sum to 1, and the rewards (actions, outcomes, worlds).

    A round counts by its effective sample size. One that has every possible world stands alone.
    """
    if exhaustive := rounds[-1].sample.exhaustive:
        rounds = rounds[-1:]
    shares = [sample.weights / sample.weights.sum() for sample, _ in rounds]
    weights = np.concatenate([share / (share @ share) for share in shares])
    hands = np.concatenate([sample.hands for sample, _ in rounds])
    rewards = np.array([np.hstack([tried[index] for _, tried in rounds]) for index in indices])
    return Sample(hands, weights / weights.sum(), exhaustive), rewards
