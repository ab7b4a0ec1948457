"""Tournaments, cross-play and the benchmark, and what they write."""

import csv
import json
import zlib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import users_agents
from manille_agents import partner_names
from manille_env import BatchEnv, Rules
from manille_env.kernel import layout as at
from manille_env.options import stream_keys
from manille_eval import benchmark, cross_play, evaluate, suite, teamwork, tournament
from manille_eval.arena.deals import rounds
from manille_eval.arena.terms import Terms
from scenes import timeless


def test_a_tournament_rates_all_but_the_cheat(manille):
    shown = manille("tournament random expert oracle@2 --deals 300 --out t")
    stored = json.loads(Path("t/results.json").read_text())
    ratings = stored["ratings"]
    assert list(ratings) == ["expert-v1", "basic-v1", "random-v1"]
    assert ratings["basic-v1"]["points"] == {"mean": 0, "low": 0, "high": 0}
    assert ratings["random-v1"]["elo"]["high"] < 0 < ratings["expert-v1"]["points"]["low"]
    assert sorted(result["pairs"] for result in stored["results"]) == [2] * 3 + [300] * 3
    assert len({result["seed"] for result in stored["results"]}) == 6
    assert "(cheats)" in shown.out
    cell = stored["results"][0]
    again = evaluate(cell["a"], cell["b"], deals=300, seed=cell["seed"])
    assert timeless(again.to_json()) == timeless(cell)


def test_the_order_of_the_names_changes_nothing():
    names = ["expert", "random+basic", "basic"]
    one, other = (tournament(order, matches=4, shuffle="hindu") for order in (names, names[::-1]))
    assert timeless(one.to_json()) == timeless(other.to_json())


def test_cross_play_compares_each_mixed_team_with_the_pure_ones():
    played = cross_play(["policy-v1"], ["expert", "basic@100"], deals=200)
    teams = ["policy-v1", "basic", "basic+policy-v1"]
    policy, basic, mixed = (evaluate(team, "expert", deals=200).pair_margins for team in teams)
    with_expert, with_basic = played.to_json()["cells"]
    assert (with_expert["trained_together"], with_basic["trained_together"]) == (True, False)
    assert played.beside("policy-v1", "basic-v1").margin == pytest.approx(mixed[:100].mean())
    fit = (mixed - (policy + basic) / 2)[:100].mean()
    assert with_basic["fit"]["mean"] == pytest.approx(fit)
    assert played.beside("expert-v1", "expert-v1").margin == 0


@pytest.fixture
def tiny_suite(monkeypatch):
    trials = [trial._replace(quick=min(trial.quick, 2)) for trial in suite.SUITES["v1"]]
    monkeypatch.setitem(suite.SUITES, "v1", trials)


def test_the_benchmark_gives_its_score_before_it_plays_the_other_trials(tiny_suite, manille):
    events = []
    study = benchmark("basic", progress=lambda done, _: events.append(done), on_score=events.append)
    assert events[:5] == [2, 4, 6, study.score, 8]
    assert [result.b for result in study.results[:2]] == ["random-v1", "basic-v1"]
    assert f"The score is {study.score.mean:+.2f}" in manille("benchmark basic --workers 1").err


def test_the_benchmark_writes_its_reports(manille, tiny_suite):
    stored = json.loads(manille("benchmark expert --workers 1 --json").out)
    (folder,) = Path("runs").iterdir()
    assert json.loads((folder / "results.json").read_text()) == stored
    margins = {result["trial"]: result["margin"] for result in stored["results"]}
    mean = np.mean([margins[name] for name in ("basic-v1", "expert-v1", "policy-v1")])
    assert (len(margins), stored["score"]["mean"]) == (11, pytest.approx(mean))
    assert all(result["held_out"] for result in stored["results"])
    assert f"score {mean:+.2f}" in (folder / "report.md").read_text("utf-8")
    page = (folder / "report.html").read_text("utf-8")
    assert page.count("<svg") == 2
    assert Page(page).texts.count("random-v1 (2)") == 3  # in the table, and in both plots
    assert not {"src", "href"} & Page(page).attributes


def hands_of(rules, dealt):
    batch = BatchEnv(len(dealt.decks), rules)
    batch.reset(decks=dealt.decks, dealers=dealt.dealers)
    return batch._rows[:, at.HANDS : at.HANDS + 4]


@pytest.mark.parametrize(
    ("name", "first", "digest"), [("v1", 0, 2946239283), ("v2", 100, 1503038982)]
)
def test_the_suite_is_frozen(name, first, digest):
    digests = []
    for number, trial in enumerate(suite.SUITES[name], first):
        for preset in ("manille", "belgian", "macau"):
            terms = Terms(
                rules=Rules.preset(preset), seed=number, shuffle=trial.shuffle, held_out=True
            )
            dealt = rounds(terms, range(500, 600))
            digests += [hands_of(terms.rules, next(dealt)).tolist() for _ in range(2)]
    assert zlib.crc32(json.dumps([suite.SUITES[name], digests]).encode()) == digest


@pytest.mark.parametrize("tier", suite.TIERS)
def test_suite_v2_has_every_held_out_partner_and_a_response_to_it(tier):
    partners = [trial.partner for trial in suite.SUITES["v2"] if trial.is_teamwork]
    responses = json.loads(teamwork.RESPONSES.read_bytes())["margins"][tier]
    assert partners == [*partner_names("held-out")] == [*responses]


def test_no_seed_of_an_environment_leads_to_the_suites_streams(monkeypatch):
    assert max(max(stream_keys(seed)) for seed in range(1000)) < 1 << 62
    monkeypatch.setattr("manille_eval.arena.deals.derive_seed", lambda *_: 7)
    batch = BatchEnv(50)
    batch.reset(seed=7)
    for held_out in (False, True):
        dealt = next(rounds(Terms(rules=batch.rules, held_out=held_out), range(50)))
        assert (dealt.decks == batch.decks).all(1).sum() == (0 if held_out else 50)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text(tmp_path):
    name = '=1+<script>"a",|\x1b[31m'
    tournament([type(name, (users_agents.Lowest,), {})], deals=2, out=tmp_path)
    shown = name.replace("\x1b", "?")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert page.texts.count(shown) == 4
    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["a"], float(row["margin_low"]) <= float(row["margin"])) == ("'" + shown, True)
    assert r'| =1+\<script\>"a",\|?\[31m |' in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tournament", "needs an agent besides the anchor"),
        ("tournament expert --deals 1", "1 is too few for an interval"),
        ("tournament expert@0", "0 is too few for an interval"),
        ("tournament expert expert-v1", "expert-v1 is named twice"),
        ("tournament expert --anchor oracle", "cannot be the anchor"),
        ("crossplay policy+expert", "makes the teams itself"),
        ("benchmark expert --tier huge", "choose from quick, full"),
        ("benchmark expert --suite v9", "choose from v1"),
        ("benchmark expert --rules belgian,target=61", "choose from manille, belgian, macau"),
        ("eval expert basic --gain 1", "add --sprt"),
        (
            "eval expert basic --sprt --error 0.5",
            "--error must be a number above 0 and at most 0.49",
        ),
        ("exploit oracle", "cheats"),
        ("exploit basic --method ppo --start expert", "expert-v1 is no network"),
    ],
)
def test_bad_input_writes_nothing(manille, line, words):
    assert words in manille(line, status=1).err
    assert list(Path().iterdir()) == []


def test_one_deal_says_that_it_gives_no_interval(manille):
    assert "too few for an interval" in " ".join(manille("eval expert basic --deals 1").out.split())
    assert "too few for an interval" in manille("eval expert basic --deals 1 --json").err


def test_a_best_response_exploits_basic(manille):
    line = "exploit basic --start scratch --decisions 400000 --deals 400 --out x --threads 1 --json"
    found = json.loads(manille(line).out)
    assert found["lower_bound"] == found["result"]["ci95"][0] > 0
    assert found["curve"][0]["margin"] < found["curve"][-1]["margin"]
    assert found["curve"][-1]["decisions"] == found["decisions"] >= 400_000
    assert Path("x/curve.png").exists()
    assert timeless(json.loads(manille(line).out)) == timeless(found)
