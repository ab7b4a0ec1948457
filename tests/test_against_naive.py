"""Game, the AEC environments and the batch against the naive rules, over every option."""

import itertools
import random

import numpy as np
import pytest

import naive
from manille_env import BatchEnv, Game
from scenes import every_variant, make_env, names

VARIANTS = list(every_variant())
PARTS = [VARIANTS[start::8] for start in range(8)]
MODES = list(
    itertools.product(("deal", "match"), ("points", "win", "tricks"), ("uniform", "hindu"))
)


def mirror(game, after_tie=False):
    return naive.Deal(game.rules, names(game.deck), game.dealer, after_tie, game.first_asked)


def assert_same(game, deal):
    assert (game.phase, game.turn, game.multiplier) == (deal.phase, deal.turn, deal.multiplier)
    assert set(names(game.legal_actions)) == set(deal.legal())
    assert (list(game.points), list(game.counted)) == (deal.points, deal.counted)
    assert [(seat, action.name) for seat, action in game.history] == deal.history
    assert [names(trick.cards) for trick in game.tricks] == deal.tricks
    assert [trick.winner for trick in game.tricks] == deal.winners
    assert (names(game.trick.cards) if game.trick else []) == deal.trick
    held = {card for hand in deal.hands for card in hand}
    for seat, hand in enumerate(game.hands):
        assert set(names(hand)) == set(deal.hands[seat])
        assert set(names(game.cannot_hold(seat))) == deal.cannot_hold[seat] & held
        assert {naive.SUITS[suit] for suit in game.trumped_suits(seat)} == deal.trumped[seat]


@pytest.mark.parametrize("variants", PARTS)
def test_game(variants):
    for seed, rules in enumerate(variants):
        rng, game = random.Random(seed), Game(rules, seed=VARIANTS.index(rules))
        deal, scores = mirror(game), np.zeros(2, int)
        for _ in range(3):
            while not game.deal_over:
                action = rng.choice(deal.legal())
                game.step(action)
                deal.step(action)
                assert_same(game, deal)
            scores += deal.counted
            assert game.scores == tuple(scores)
            assert game.match_over == (max(scores) >= rules.target)
            if game.match_over:
                break
            game.next_deal(first_asked=(deal.dealer + rng.choice((0, 2))) % 4)
            assert game.dealer == (deal.dealer + 1) % 4
            deal = mirror(game, deal.doubles_next)


class Referee:
    """Follows one table through its episodes by the naive rules."""

    def __init__(self, game, episode, reward):
        self.episode, self.reward = episode, reward
        self.actions = naive.action_names(game.rules.game)
        self.start(game)

    def start(self, game):
        self.deal, self.scores, self.deals = mirror(game), np.zeros(2, int), 0

    def assert_turn(self, seat, mask):
        assert seat == self.deal.turn
        assert {self.actions[n] for n in np.flatnonzero(mask)} == set(self.deal.legal())

    def step(self, action):
        """The four rewards, and whether the episode terminated or was truncated."""
        deal = self.deal
        lead = deal.points[0] - deal.points[1]
        deal.step(self.actions[action])
        over = deal.phase == "over"
        self.scores += deal.counted
        self.deals += over
        ended = over and (self.episode == "deal" or max(self.scores) >= deal.rules.target)
        paid = {
            "points": deal.counted[0] - deal.counted[1],
            "tricks": deal.points[0] - deal.points[1] - lead,
            "win": np.sign(self.scores[0] - self.scores[1]) if ended else 0,
        }[self.reward]
        return [paid, -paid] * 2, ended, not ended and self.deals == 3

    def next_deal(self, game):
        assert game.dealer == (self.deal.dealer + 1) % 4
        self.deal = mirror(game, self.deal.doubles_next)


def with_modes(variants):
    for rules in variants:
        index = VARIANTS.index(rules)
        episode, reward, shuffle = MODES[index % 13 % len(MODES)]
        yield index, rules, {"episode": episode, "reward": reward, "shuffle": shuffle}


@pytest.mark.parametrize("variants", PARTS)
def test_aec(variants):
    for seed, rules, mode in with_modes(variants):
        env, rng = make_env(rules, max_deals=3, **mode), random.Random(seed)
        env.reset(seed=seed)
        referee = Referee(env.game, mode["episode"], mode["reward"])
        ended = cut = False
        while not (ended or cut):
            if referee.deal.phase == "over":
                referee.next_deal(env.game)
            mask = env.last()[0]["action_mask"]
            referee.assert_turn(int(env.agent_selection[-1]), mask)
            action = rng.choice(np.flatnonzero(mask))
            env.step(action)
            rewards, ended, cut = referee.step(action)
            assert list(env.rewards.values()) == rewards
            assert list(env.terminations.values()) == [ended] * 4
            assert list(env.truncations.values()) == [cut] * 4


@pytest.mark.parametrize("variants", PARTS)
def test_batch(variants):
    for seed, rules, mode in with_modes(variants):
        batch = BatchEnv(2, rules, max_deals=3, **mode)
        step = batch.reset(seed=seed)
        referees = [Referee(batch.game(lane), mode["episode"], mode["reward"]) for lane in (0, 1)]
        for _ in range(130):
            before, actions = step, batch.random_actions()
            step = batch.step(actions)
            for lane, referee in enumerate(referees):
                referee.assert_turn(before.seat[lane], before.action_mask[lane])
                rewards, ended, cut = referee.step(actions[lane])
                assert step.rewards[lane].tolist() == rewards
                assert (step.done[lane], step.truncated[lane]) == (ended or cut, cut)
                deal, result = referee.deal, step.result
                assert result.finished[lane] == (deal.phase == "over")
                if deal.phase == "over":
                    assert result.points[lane].tolist() == deal.points
                    assert result.counted[lane].tolist() == deal.counted
                    assert result.scores[lane].tolist() == referee.scores.tolist()
                    assert result.tricks[lane, 1] == sum(seat % 2 for seat in deal.winners)
                    assert result.multiplier[lane] == deal.multiplier
                    assert result.dealer[lane] == deal.dealer
                    assert list(naive.SUITS.values())[result.trump[lane]] == deal.trump
                    (referee.start if ended or cut else referee.next_deal)(batch.game(lane))
