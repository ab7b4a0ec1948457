"""What each release stored still opens whole. tests/stored/write.py wrote the samples."""

import json
import runpy
import shutil

import minari
import numpy as np
import pytest

from manille_agents import TabularPolicy
from manille_env import Rules, read_records
from manille_eval import exploit_exactly, tournament
from manille_train.runtime.saved_run import read_state
from scenes import ROOT, timeless

STORED = ROOT / "tests/stored"
MAY_CHANGE = {"package", "ci95", "card_ci95"}  # 0.2.0 widened the intervals from few pairs
read_facts = runpy.run_path(STORED / "write.py")["read_facts"]


def samples(pattern):
    found = sorted(STORED.glob(pattern))
    assert found
    return [pytest.param(path, id=path.relative_to(STORED).as_posix()) for path in found]


@pytest.mark.parametrize("facts", samples("*/facts.json"))
def test_records_batches_and_checkpoints_hold_what_their_release_read(facts):
    then, now = json.loads(facts.read_text()), read_facts(facts.parent)
    assert now.keys() == then.keys()
    for name, fact in then.items():
        is_network = (facts.parent / name).is_dir()
        assert now[name] == (pytest.approx(fact, abs=1e-6) if is_network else fact), name


def test_a_record_of_a_tie_and_the_doubled_deal_after_it():
    tie, doubled, macau = read_records(STORED / "record-v1.jsonl")
    assert (tie.rules, macau.rules) == (Rules.preset("belgian", target=61), Rules.preset("macau"))
    assert tie.players == ("human", "expert-v1", "Zoë's policy", "expert-v1")
    assert (doubled.deal, doubled.dealer, doubled.first_asked) == (2, 1, 0)
    assert [(deal.end().points, deal.end().scores) for deal in (tie, doubled, macau)] == [
        ((30, 30), (0, 0)),
        ((26, 34), (0, 16)),
        ((23, 47), (0, 24)),
    ]


@pytest.mark.parametrize("state", samples("*/*/state.safetensors"))
def test_a_run_resumes_and_keeps_its_log(state, manille):
    shutil.copytree(state.parent, "run")
    assert read_state("run")[0]["tally"]["updates"] == 1
    manille("train --resume run")
    assert read_state("run")[0]["tally"]["updates"] == 2
    then, now = (
        np.genfromtxt(log, delimiter=",", names=True, ndmin=1)
        for log in (state.with_name("log.csv"), "run/log.csv")
    )
    assert now["decisions"].tolist() == [72, 144]
    for column in then.dtype.names:
        assert now[column][0] == pytest.approx(then[column][0], nan_ok=True)


@pytest.mark.parametrize("run", ["ppo-v1", "018f316/ppo", "ppo-v2", "dbf7c60/ppo"])
def test_an_old_run_takes_none_of_the_defaults_that_are_tuned_for_soap(run, manille):
    shutil.copytree(STORED / run, "run")
    manille("train --resume run")
    settings = read_state("run")[0]["settings"]
    assert [settings[n] for n in ("optimizer", "weight_decay", "critic_pace")] == ["muon", 0, 1]
    assert settings["actor_share"] in (0.25, 1)


def holds(new, old):
    """Whether JSON has every field of `old` with its value."""
    if isinstance(old, dict):
        return all(holds(new[key], old[key]) for key in old.keys() - MAY_CHANGE)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == pytest.approx(old)


@pytest.mark.parametrize("folder", samples("*/tournament"))
def test_a_journal_spares_the_play_and_gives_the_stored_results(folder, tmp_path, monkeypatch):
    monkeypatch.delattr("manille_eval.arena.jobs.Job.play")
    again = tournament(["expert-v1"], deals=20, out=shutil.copytree(folder, tmp_path / "study"))
    stored = json.loads((folder / "results.json").read_text())
    assert holds(again.to_json(), timeless(stored))


@pytest.mark.parametrize("folder", samples("*/dataset"))
def test_a_data_set_plays_again_in_its_environment(folder):
    dataset = minari.MinariDataset(folder)
    env, episode = dataset.recover_environment(), dataset[0]
    (about,) = dataset.storage.get_episode_metadata([0])
    seed = about.get("seed", dataset.storage.metadata["manille_env"]["seed"])  # none in version 1
    first, _ = env.reset(seed=seed, options=about.get("options"))
    seen, rewards, *_ = zip(*map(env.step, episode.actions), strict=True)
    for part, stored in episode.observations.items():
        assert np.array_equal([each[part] for each in (first, *seen)], stored)
    assert list(rewards) == episode.rewards.tolist()


@pytest.mark.parametrize("folder", samples("*/cfr"))
def test_a_tabular_policy_is_as_exploitable_as_it_says(folder):
    table = TabularPolicy.load(folder)
    found = exploit_exactly(table, rules=table.rules, contract=table.contract, starts=1)
    assert 0 < found.nash_conv == pytest.approx(table.training["nash_conv"], abs=1e-6)
