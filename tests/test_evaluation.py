"""Duplicate matches and their statistics."""

import json

import numpy as np
import pytest

import users_agents
from manille_env import IllegalActionError
from manille_eval import evaluate
from manille_eval.statistics import interval, t_quantile


def test_an_agent_against_itself_ties_every_pair(preset):
    result = evaluate("expert", "expert", rules=preset, deals=50)
    assert not result.pair_margins.any()
    assert (result.deals, result.ci95, result.card_margin) == (50, (0, 0), 0)


def test_swapping_the_agents_flips_the_sign():
    ours, theirs = evaluate("expert", "basic", deals=50), evaluate("basic", "expert", deals=50)
    assert np.array_equal(ours.pair_margins, -theirs.pair_margins)
    assert ours.margin != evaluate("expert", "basic", deals=50, seed=1).margin


def test_in_macau_the_margin_is_twice_the_card_margin():
    result = evaluate("expert", "basic", rules="macau", deals=50)
    assert result.margin == pytest.approx(2 * result.card_margin)
    assert result.margin != 0


def test_calls_are_made_by_one_agent_for_all():
    # Lowest names clubs and never joins, so no deal is doubled.
    result = evaluate("expert", "basic", calls="users_agents:Lowest", deals=30)
    assert np.array_equal(result.pair_margins, result.pair_card_margins)
    assert result.pair_margins.any()
    assert not evaluate("expert", "expert", calls="random", deals=30).pair_margins.any()


def test_a_partner_takes_one_seat():
    alone, helped = (evaluate("random", "expert", partner=p, deals=500) for p in (None, "expert"))
    assert alone.ci95[1] < helped.ci95[0] < helped.ci95[1] < 0


def test_one_at_a_time_or_in_batches_gives_the_same_result():
    players = ("users_agents:Lowest", users_agents.LowestInBatches, users_agents.Lowest())
    results = [evaluate(player, "basic", deals=515) for player in players]
    assert len({(result.margin, result.card_margin) for result in results}) == 1


@pytest.mark.parametrize("player", [users_agents.Remembering, users_agents.Remembering()])
def test_each_seat_has_its_own_agent_and_one_deal_at_a_time(player):
    assert evaluate(player, player, deals=10).margin == 0


def test_workers_change_nothing():
    one, two = (evaluate("random", "expert", deals=1100, workers=n) for n in (1, 2))
    assert np.array_equal(one.pair_margins, two.pair_margins)
    assert not np.array_equal(one.pair_margins[:500], one.pair_margins[500:1000])


def test_an_illegal_move_stops_the_match():
    with pytest.raises(IllegalActionError, match="cannot play join"):
        evaluate(users_agents.Cheating, "basic", deals=2)


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.706), (2, 4.303), (3, 3.182), (9, 2.262), (999, 1.962)]
)
def test_students_t(freedom, tabled):
    assert t_quantile(freedom) == pytest.approx(tabled, rel=0.002)


def test_the_interval_covers_the_mean_95_times_in_100():
    samples = np.random.default_rng(0).normal(3, 7, (2000, 6))
    assert 0.935 < np.mean([low < 3 < high for low, high in map(interval, samples)]) < 0.965


def test_one_deal_gives_valid_json():
    stored = json.dumps(evaluate("expert", "basic", deals=1).to_json(), allow_nan=False)
    assert json.loads(stored)["ci95"] == [None, None]
