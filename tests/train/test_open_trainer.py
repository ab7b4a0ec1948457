"""A researcher's own start, callback, regularizer, encoder and opponents."""

import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from manille_agents import Checkpoint, Mixture, make_agent
from manille_agents.neural.shipped import shipped_checkpoint
from manille_app.cli import main
from manille_env import BatchEnv, Encoding, Game
from manille_eval import evaluate
from manille_train import SuitNetwork, dmc, ppo, torch_agent
from manille_train.best_response import exploit
from manille_train.runtime.saved_run import read_state
from small_runs import SMALL, small, weights
from users_agents import Listener, Lowest

trainers = pytest.mark.parametrize("trainer", [ppo, dmc], ids=["ppo", "dmc"])
SHAPELESS = {"width": 64, "blocks": 2}  # the defaults, which give way to a checkpoint's


def openings(count=200):
    batch = BatchEnv(count, contract="hearts")
    batch.reset(0)
    return batch.views()


def test_a_warm_start_takes_the_architecture_and_resumes(tmp_path):
    settings = small(ppo, tmp_path, start="policy-v1", stop_after=1e-9, **SHAPELESS)
    folder = ppo.train(settings)
    moves = [make_agent(name).act_batch(openings()) for name in (folder, "policy-v1")]
    assert np.mean(moves[0] == moves[1]) > 0.9
    assert main(["train", "--resume", str(folder)]) == 0
    ppo.train(settings, resume=True)
    stored = Checkpoint.load(folder)
    assert (stored.architecture.width, stored.training["tally"]["updates"]) == (96, 4)


def test_a_network_brings_its_skill_to_the_other_game_and_back(tmp_path):
    there, start = {"rules": "macau", "stop_after": 1e-9, **SHAPELESS}, "sparring1-v1"
    macau = ppo.train(small(ppo, tmp_path / "macau", start=start, **there))
    assert evaluate(macau, "basic", rules="macau", deals=300, seed=0).margin_estimate.low > 0
    back = ppo.train(small(ppo, tmp_path / "back", start=macau, **there | {"rules": "manille"}))
    before, after = shipped_checkpoint(start, "manille").weights, weights(back)
    assert all(np.allclose(after[n], before[n], atol=1e-4) for n in before if "calls" not in n)


def test_a_critic_is_taken_over_in_the_other_game_and_back(tmp_path):
    def critic_of(folder):
        return {n: a for n, a in read_state(folder)[1].items() if n.startswith("critic/")}

    first, still = ppo.train(small(ppo, tmp_path / "first")), {"critic_pace": 1e-9, "seed": 1}
    there = small(ppo, tmp_path / "macau", rules="macau", critic_start=first, **still)
    macau = ppo.train(replace(there, stop_after=1e-9))
    before = critic_of(first)
    shutil.rmtree(first)
    ppo.train(there, resume=True)
    after = critic_of(ppo.train(small(ppo, tmp_path / "back", critic_start=macau, **still)))
    assert before.keys() == after.keys() != set()
    assert all(np.allclose(after[name], before[name], atol=1e-6) for name in before)
    with pytest.raises(ValueError, match="macau has no critic of this run's shape"):
        ppo.train(small(ppo, tmp_path / "wide", critic_start=macau, critic_width=8))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"start": "expert"}, "expert is no network"),
        ({"critic_start": "policy"}, "critic_start must be a run's folder"),
        ({"start": "policy-v1"}, "has width = 96, not 24"),
        ({"reference": "basic", "reference_kl": 1}, "reference must be a checkpoint"),
        ({"opponents": "past:worlds=2"}, "past"),
        ({"opponents": "past:temperature=inf"}, "temperature must be"),
        ({"opponents": "users_agents:Needy"}, "users_agents:Needy must take no argument"),
        ({"observation": len}, "cannot read your own encoder"),
    ],
)
def test_a_wrong_setting_is_named_and_leaves_no_folder(changes, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        ppo.train(small(ppo, tmp_path / "run", **changes))
    assert not (tmp_path / "run").exists()


def test_an_agent_is_not_a_torch_module(tmp_path):
    with pytest.raises(TypeError, match="must be a torch module, not a ShippedPolicy"):
        ppo.train(small(ppo, tmp_path), make_agent("policy"))
    with pytest.raises(TypeError, match="must be a torch module, not a ExpertAgent"):
        torch_agent(make_agent("expert"))


@trainers
def test_a_callback_gets_the_metrics_and_can_stop_the_run(trainer, tmp_path):
    seen = []

    def callback(metrics):
        seen.append(metrics)
        return metrics["updates"] < 3

    folder = trainer.train(small(trainer, tmp_path, keep_every=1000), callback=callback)
    assert [metrics["decisions"] for metrics in seen] == [576, 1152, 1728]
    assert read_state(folder)[0]["tally"]["updates"] == 3
    (kept,) = (folder / "checkpoints").iterdir()
    assert Checkpoint.load(kept).training["tally"]["decisions"] == 1152


def test_a_callback_that_raises_loses_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        ppo.train(small(ppo, tmp_path), callback=lambda metrics: 1 / (2 - metrics["updates"]))
    assert read_state(tmp_path)[0]["tally"]["updates"] == 2


def trained(folder, **changes):
    """The policy at temperature 1 in some openings, and the last update's metrics."""
    seen = []
    ppo.train(small(ppo, folder, decisions=16 * 36 * 6, **changes), callback=seen.append)
    return make_agent(f"{folder}:temperature=1").probabilities(openings()), seen


def test_the_kl_terms_pull_the_way_that_they_say(tmp_path):
    plain = {"entropy": 0, "final_entropy": 0, "epochs": 3}
    free, metrics = trained(tmp_path / "free", **plain)
    assert max(row["clip_fraction"] for row in metrics) > 0
    assert all(row["explained_variance"] <= 1 for row in metrics)
    held, held_metrics = trained(tmp_path / "held", last_policy_kl=30, **plain)
    assert sum(row["kl"] for row in held_metrics) < sum(row["kl"] for row in metrics) / 2

    uniform = make_agent("random").probabilities(openings())
    flat, _ = trained(tmp_path / "flat", reference_kl=30, **plain)
    assert abs(flat - uniform).sum() < abs(free - uniform).sum() / 2

    teacher = make_agent("policy-v1:temperature=1").probabilities(openings())
    taught, _ = trained(tmp_path / "taught", reference="policy-v1", reference_kl=30, **plain)
    agreement = [(own * teacher).sum() for own in (taught, free, held)]
    assert agreement[0] > max(agreement[1], 1.1 * agreement[2])


def own_hand(view):
    return np.isin(np.arange(32), view.hand).astype(np.float32)


class HandNetwork(nn.Linear):
    def __init__(self):
        super().__init__(32, 39)

    def forward(self, observations, masks):
        return super().forward(observations)


@trainers
def test_a_users_own_encoder(trainer, tmp_path):
    network, view = HandNetwork(), Game(seed=0).view()
    settings = small(trainer, tmp_path, observation=own_hand, opponents="self,past", evaluations=1)
    folder = trainer.train(settings.updated({"eval_deals": 2}), network)
    agent = torch_agent(HandNetwork(), checkpoint=folder, observation=own_hand)
    expected = network(torch.tensor(own_hand(view)), None)[32:37].tolist()
    assert agent.logits(view)[32:37] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ValueError, match="trained on the encoder own_hand"):
        torch_agent(HandNetwork(), checkpoint=folder)


def test_objects_and_mixtures_are_opponents_and_get_their_hooks(tmp_path):
    Listener.episodes.clear()
    mixture = Mixture({"expert": 1, Lowest(): 1}, name="pair")
    mix = {"opponents": {mixture: 1, Listener: 1}, "partners": "self=3,pimc:worlds=1"}
    folder = ppo.train(small(ppo, tmp_path, decisions=2 * 16 * 36, eval_against=mixture, **mix))
    settings = Checkpoint.load(folder).training["settings"]
    assert (settings["opponents"], settings["eval_against"]) == ("pair=1,Listener=1", "pair")
    finished = [episode for episode in Listener.episodes if episode[-1].deal_over]
    assert len(finished) >= 4
    for views in finished:
        assert len({(view.seat, view.dealer) for view in views}) == 1
        assert sum(view.phase == "play" for view in views) == 8


def test_a_built_in_network_of_the_right_size_loads_either_kind_of_checkpoint(tmp_path):
    folder, view = ppo.train(small(ppo, tmp_path)), Game(seed=0).view()
    agent = torch_agent(SuitNetwork(Encoding.of("full"), 24, 1), checkpoint=folder)
    assert agent.logits(view) == pytest.approx(make_agent(folder).logits(view), abs=1e-5)


def test_two_torch_agents_are_two_players():
    torch.manual_seed(0)
    first, second = (torch_agent(HandNetwork(), observation=own_hand) for _ in range(2))
    result = evaluate(first, second, deals=5)
    assert (result.a, result.b) == ("HandNetwork", "HandNetwork #2")
    assert len(set(result.versions.values())) == 2


def test_a_stopped_exploit_prints_a_command_that_finishes_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("manille_train.best_response._FINE_TUNE_GAMES", SMALL["games"])
    options = {"decisions": 2 * 16 * 36, "deals": 4, "out": tmp_path / "with space"}
    assert exploit("pimc:worlds=1", **options, stop_after=1e-9).decisions == 16 * 36
    command = capsys.readouterr().err.partition("To go on from 50%: ")[2]
    assert main(shlex.split(command)[1:]) == 0
    assert "after 1,152 decisions" in capsys.readouterr().out


def test_a_checkpoint_lists_the_shipped_agents_that_it_or_its_start_has_met(tmp_path):
    mixes = {"partners": {"self": 1, Mixture("stranger6,basic"): 1}, "opponents": "past,expert"}
    first = ppo.train(small(ppo, tmp_path / "first", **mixes))
    second = ppo.train(small(ppo, tmp_path / "second", start=first, partners="sparring1"))
    met = [Checkpoint.load(folder).training["met"] for folder in (first, second)]
    assert met[0] == ["basic-v1", "expert-v1", "stranger6-v1"]
    assert met[1] == sorted([*met[0], "sparring1-v1"])
