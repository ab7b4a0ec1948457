"""The two populations of partners: their habits, their strength, and that they really differ."""

import numpy as np
import pytest

from manille_agents import agent_names, make_agent, partner_names
from manille_agents.partners.habits import ASKS, BOLD, LONGEST, HabitualPlayer
from manille_agents.spec import AgentSpec
from manille_env import BatchEnv, Game, Rules, Views
from manille_eval import cross_play
from manille_eval.stats.intervals import mean_of
from scenes import ROOT

WEIGHTS = ROOT / "agents/manille_agents/neural/weights"
HELD_OUT, TRAINING = partner_names(), partner_names("training")


def deal(*hands, moves):
    """Seat 3 has named spades, and seat 0 leads."""
    game = Game(hands=hands, dealer=3, contract="spades")
    for move in moves.split():
        game.step(move)
    return game


def suit_played(habits, game):
    action = HabitualPlayer(habits).act(game.view())
    return next(card.name[-1] for card in game.legal_actions if card == action)


def test_it_leads_its_longest_suit_or_its_shortest():
    hands = ("7C 8C 9C JC 7D 8D 7H 7S", "QC KC 9D JD 8H 9H 8S 9S")
    hands += ("AC QD KD JH QH KH JS QS", "10C AD 10D AH 10H KS AS 10S")
    assert [suit_played(habits, deal(*hands, moves="")) for habits in (LONGEST, 0)] == ["C", "H"]


def test_partners_high_discard_asks_one_kind_for_the_suit_and_warns_the_other_off():
    hands = ("10C 7D 8D 9D 7H 8H 9H 7S", "7C 8C 9C JC AD AH 8S 9S")
    hands += ("JD QD 10D JH QH KH JS QS", "QC KC AC KD 10H KS AS 10S")
    game = deal(*hands, moves="10C 7C JD QC")
    assert [suit_played(habits, game) for habits in (ASKS, 0)] == ["D", "H"]


def discards_that_tell_the_truth(habits):
    """The share of its high discards after which it holds the suit's top card."""
    agent, batch, told = HabitualPlayer(habits), BatchEnv(600), []
    batch.reset(seed=0)
    for _ in range(24):
        views = batch.views()
        actions = agent.act_batch(views)
        for view, action in zip(views, actions, strict=True):
            if view.trick and len(view.legal_actions) > 1 and action % 8 > 2:
                suit = range(action // 8 * 8, action // 8 * 8 + 8)
                if view.trick.cards[0] not in suit and "CDHS"[action // 8] != view.trump[0].upper():
                    left = [card for card in (*view.hand, *view.unseen) if card in suit]
                    told.append(max(left) in view.hand and max(left) != action)
        batch.step(actions)
    return np.mean(told)


def test_it_sends_the_signal_that_it_reads():
    assert discards_that_tell_the_truth(ASKS) > 2 * discards_that_tell_the_truth(0)


def test_a_bold_one_joins_more_when_asked_first_and_less_after_partners_pass():
    games, rates = [Game(seed=seed) for seed in range(500)], []
    for move in ("hearts", "pass"):
        for game in games:
            game.step(move)
        views = Views.of([game.view() for game in games])
        joins = (HabitualPlayer(habits).act_batch(views) == 38 for habits in (BOLD, 0))
        rates.append([each.mean() for each in joins])
    (bold_first, timid_first), (bold_second, timid_second) = rates
    assert bold_first > 2 * timid_first > 0
    assert 0 < bold_second < timid_second


@pytest.mark.parametrize("name", HELD_OUT + TRAINING)
def test_a_partner_plays_alike_in_a_batch_and_alone(name):
    agent, game = make_agent(name), Game(seed=1)
    while not game.deal_over:
        action = agent.act(game.view())
        assert agent.act_batch(Views.of([game.view()])).tolist() == [action]
        game.step(action)


def test_the_populations_are_apart_small_and_out_of_the_players_lists():
    assert len(HELD_OUT) >= 8
    assert len({*HELD_OUT, *TRAINING, *agent_names()}) == len(HELD_OUT + TRAINING + agent_names())
    assert sum(file.stat().st_size for file in WEIGHTS.glob("stranger*")) < 4e6
    with pytest.raises(ValueError, match="for another game"):
        make_agent("stranger1").act(Game("macau", seed=0).view())


def test_no_shipped_network_has_met_a_held_out_partner():
    names = [name for name in (*agent_names(), *TRAINING) if "-v" in name]
    for preset in ("manille", "belgian", "macau"):
        networks = [AgentSpec.read(name).network(Rules.preset(preset)) for name in names]
        told = [str(network.training) for network in networks if network]
        assert told
        assert not any("stranger" in text for text in told)


def test_partners_with_opposite_conventions_do_worse_beside_each_other():
    """benchmarks/partner_matrix.py has the power to show it for the whole population."""
    pairs = (("stranger3", "stranger4"), ("stranger7", "stranger8"))
    fits = [cross_play([a], [b], deals=5000).fit(a, b) for a, b in pairs]
    assert mean_of(fits).high < 0
