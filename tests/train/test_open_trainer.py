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
from manille_train.runtime.run import open_run
from manille_train.runtime.saved_run import read_state
from scenes import ROOT
from small_runs import SIZELESS, SMALL, UPDATE, small, weights
from users_agents import Listener, Lowest

trainers = pytest.mark.parametrize("trainer", [ppo, dmc], ids=["ppo", "dmc"])


def openings(count=200):
    batch = BatchEnv(count, contract="hearts")
    batch.reset(0)
    return batch.views()


def test_a_warm_start_takes_the_architecture_and_resumes(tmp_path):
    settings = small(ppo, tmp_path, start="policy-v1", stop_after=1e-9, **SIZELESS)
    folder = ppo.train(settings)
    moves = [make_agent(name).act_batch(openings()) for name in (folder, "policy-v1")]
    assert np.mean(moves[0] == moves[1]) > 0.9
    assert main(["train", "--resume", str(folder)]) == 0
    ppo.train(settings, resume=True)
    stored = Checkpoint.load(folder)
    assert (stored.architecture.width, stored.training["tally"]["updates"]) == (96, 4)


def test_a_network_brings_its_skill_to_the_other_game_and_back(tmp_path):
    there, start = {"rules": "macau", "stop_after": 1e-9, **SIZELESS}, "sparring1-v1"
    macau = ppo.train(small(ppo, tmp_path / "macau", start=start, **there))
    assert evaluate(macau, "basic", rules="macau", deals=300, seed=0).margin_estimate.low > 0
    back = ppo.train(small(ppo, tmp_path / "back", start=macau, **there | {"rules": "manille"}))
    before, after = shipped_checkpoint(start, "manille").weights, weights(back)
    assert all(np.allclose(after[n], before[n], atol=1e-4) for n in before if "calls" not in n)


def test_a_critic_is_taken_over_in_the_other_game_and_back(tmp_path):
    def critic_of(folder):
        return {n: a for n, a in read_state(folder)[1].items() if n.startswith("critic/")}

    first = ppo.train(small(ppo, tmp_path / "first", decisions=1))
    still = {"critic_pace": 1e-9, "seed": 1, "decisions": 2 * UPDATE}
    there = small(ppo, tmp_path / "macau", rules="macau", critic_start=first, **still)
    macau = ppo.train(replace(there, stop_after=1e-9))
    before = critic_of(first)
    shutil.rmtree(first)
    ppo.train(there, resume=True)
    after = critic_of(ppo.train(small(ppo, tmp_path / "back", critic_start=macau, **still)))
    assert before.keys() == after.keys() != set()
    assert all(np.allclose(after[name], before[name], atol=1e-6) for name in before)
    with pytest.raises(ValueError, match="macau has critic_width = 64, not 8"):
        ppo.train(small(ppo, tmp_path / "wide", critic_start=macau, critic_width=8))
    with pytest.raises(ValueError, match="macau has no critic of this run's shape"):
        ppo.train(small(ppo, tmp_path / "mixed", critic_start=macau, opponents="self,basic"))


def test_a_critic_of_the_last_release_is_taken_over_with_its_size(tmp_path):
    old = ROOT / "tests/stored/dbf7c60/ppo"
    folder = ppo.train(small(ppo, tmp_path, decisions=1, critic_start=old))
    assert stored(folder, "critic_width", "critic_blocks") == [4, 2]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"start": "expert"}, "expert-v1 is no network"),
        ({"critic_start": "policy"}, "critic_start must be a run's folder"),
        ({"start": "policy-v1"}, "has width = 96, not 24"),
        ({"opponents": "past:worlds=2"}, "past"),
        ({"opponents": "past:temperature=inf"}, "temperature must be"),
        ({"opponents": "users_agents:Needy"}, "users_agents:Needy must take no argument"),
        ({"start": "policy-v1", "width": 64, "blocks": None}, "has width = 96, not 64"),
        ({"start": "policy-v1", "derived_features": True, **SIZELESS}, "derived_features = False"),
        ({"start": "policy:temperature=1"}, "takes only a network's weights"),
        ({"observation": "basic", "derived_features": True}, "has derived_features = False"),
        ({"critic_sees_all": False, "afterstates": True}, "has afterstates = False"),
        ({"afterstates": False, "return_weight": 1}, "return_weight has no effect"),
        ({"contract": "hearts", "call_entropy": 1}, "call_entropy has no effect"),
        ({"shuffles": 5}, "shuffles has no effect"),
        ({"snapshots": 2}, "snapshots has no effect"),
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
    ppo.train(small(ppo, folder, decisions=6 * UPDATE, **changes), callback=seen.append)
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
    settings = small(trainer, tmp_path, observation=own_hand, opponents="self,past", **SIZELESS)
    short = {"decisions": 2 * UPDATE, "evaluations": 1, "eval_deals": 2}
    folder = trainer.train(settings.updated(short), network)
    agent = torch_agent(HandNetwork(), checkpoint=folder, observation=own_hand)
    expected = network(torch.tensor(own_hand(view)), None)[32:37].tolist()
    assert agent.logits(view)[32:37] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ValueError, match="trained on the encoder own_hand"):
        torch_agent(HandNetwork(), checkpoint=folder)


def test_objects_and_mixtures_are_opponents_and_get_their_hooks(tmp_path):
    Listener.episodes.clear()
    mixture = Mixture({"expert": 1, Lowest(): 1}, name="pair")
    mix = {"opponents": {mixture: 1, Listener: 1}, "partners": "self=3,pimc:worlds=1"}
    folder = ppo.train(small(ppo, tmp_path, decisions=2 * UPDATE, eval_against=mixture, **mix))
    settings = Checkpoint.load(folder).training["settings"]
    assert (settings["opponents"], settings["eval_against"]) == ("pair=1,Listener=1", "pair")
    finished = [episode for episode in Listener.episodes if episode[-1].deal_over]
    assert len(finished) >= 4
    assert len(Listener.episodes) - len(finished) <= 2 * SMALL["games"]  # those still under way
    for views in finished:
        assert len({(view.seat, view.dealer) for view in views}) == 1
        assert sum(view.phase == "play" for view in views) == 8


def test_a_built_in_network_loads_only_a_checkpoint_of_its_own_shape(tmp_path):
    folder, view = ppo.train(small(ppo, tmp_path, decisions=1)), Game(seed=0).view()
    agent = torch_agent(SuitNetwork(Encoding.of("full"), 24, 1, ("derived",)), checkpoint=folder)
    assert agent.logits(view) == pytest.approx(make_agent(folder).logits(view), abs=1e-5)
    with pytest.raises(ValueError, match=r"width=24, blocks=1, reads=\('derived',\)"):
        torch_agent(SuitNetwork(Encoding.of("full"), 24, 1), checkpoint=folder)


def stored(folder, *names):
    return [Checkpoint.load(folder).training["settings"][name] for name in names]


def test_a_run_with_your_own_modules_stores_what_it_did(tmp_path):
    settings = small(ppo, tmp_path / "run", observation=own_hand, stop_after=1e-9, **SIZELESS)
    for changes in ({"width": 64}, {"critic_width": 48}, {"afterstates": True}):
        with pytest.raises(ValueError, match="leave it out"):
            ppo.train(replace(settings, **changes), HandNetwork(), nn.Linear(616, 1))
    for resume in (False, True):
        folder = ppo.train(settings, HandNetwork(), nn.Linear(616, 1), resume=resume)
        names = ("width", "critic_width", "afterstates", "derived_features")
        assert stored(folder, *names) == [None, None, False, False]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["manille", "match", "win", 4e-4]),
        ({"episode": "deal", "learning_rate": 8e-3}, ["manille", "deal", "points", 8e-3]),
        ({"rules": "belgian", "reward": "points"}, ["belgian", "match", "points", 4e-4]),
    ],
)
def test_fine_tuning_takes_over_the_game_unless_told_otherwise(changes, expected, tmp_path):
    settings = small(ppo, tmp_path, decisions=1, steps=2, **SIZELESS | changes)
    folder = ppo.train(replace(settings, start="policy-v2"))
    assert stored(folder, "rules", "episode", "reward", "learning_rate") == expected


def test_a_small_game_gets_textbook_ppo(tmp_path):
    folder = ppo.train(small(ppo, tmp_path, decisions=1, steps=2, rules="manille,hand_size=2"))
    assert stored(folder, "afterstates", "actor_share") == [False, 1]


def test_fine_tuning_hurries_only_a_new_critic(tmp_path):
    short = {"decisions": 1, "steps": 2}
    first = ppo.train(small(ppo, tmp_path / "first", **short))
    new = ppo.train(small(ppo, tmp_path / "new", start=first, **short))
    kept = ppo.train(small(ppo, tmp_path / "kept", start=first, critic_start=first, **short))
    found = [stored(folder, "critic_pace", "critic_warmup") for folder in (first, new, kept)]
    assert found == [[1.5, 0], [16, 0.25], [1, 0.04]]


def calls_like_expert(agent):
    batch, expert, same = BatchEnv(100, rules="belgian"), make_agent("expert-v1"), True
    batch.reset(0)
    for _ in range(3):
        views = batch.views()
        calls = views.subset(np.array([view.phase != "play" for view in views]))
        wanted = expert.act_batch(calls)
        same &= np.array_equal(agent.act_batch(calls), wanted) and agent.act(calls[0]) == wanted[0]
        same &= np.array_equal(agent.probabilities(calls), np.eye(39)[wanted])
        batch.step(batch.random_actions())
    return same


def test_a_run_with_a_contract_leaves_its_calls_to_expert(tmp_path):
    game = {"rules": "belgian", "contract": "hearts", "shuffle": "hindu", "shuffles": 2}
    network = SuitNetwork(Encoding.of("full"), 24, 1)
    first = ppo.train(small(ppo, tmp_path / "first", decisions=1, **game), network)
    loaded = torch_agent(SuitNetwork(Encoding.of("full"), 24, 1), checkpoint=first, temperature=9)
    agents = make_agent(first), make_agent(f"{first}:temperature=1e9"), torch_agent(network), loaded
    assert all(map(calls_like_expert, agents))
    view = Game("belgian", seed=0).view()
    assert make_agent(f"champion:worlds=2,policy={first}").act(view) in view.legal_actions

    kept = ppo.train(small(ppo, tmp_path / "kept", decisions=1, start=first))
    assert stored(kept, *game) == list(game.values())
    assert calls_like_expert(make_agent(kept))
    freed = ppo.train(small(ppo, tmp_path / "freed", start=first, contract="free"), network)
    assert not any(map(calls_like_expert, (make_agent(freed), torch_agent(network))))

    with open_run(small(ppo, tmp_path / "pool", opponents=first), None, resume=False) as run:
        views, seated = run.games.env.views(), run.games.position().players[:, 0].numpy() == 1
        _, moves = run.games.play(lambda _, masks: (masks.byte().argmax(1), masks.float()))
    wanted = make_agent("expert-v1").act_batch(views)
    assert moves.action[0].numpy()[seated].tolist() == wanted[seated].tolist() != []


def test_two_torch_agents_are_two_players():
    torch.manual_seed(0)
    first, second = (torch_agent(HandNetwork(), observation=own_hand) for _ in range(2))
    result = evaluate(first, second, deals=5)
    assert (result.a, result.b) == ("HandNetwork", "HandNetwork #2")
    assert len(set(result.versions.values())) == 2


def test_a_stopped_exploit_prints_a_command_that_finishes_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("manille_train.best_response._FINE_TUNE_GAMES", SMALL["games"])
    options = {"decisions": 2 * UPDATE, "deals": 4, "out": tmp_path / "with space"}
    assert exploit("pimc:worlds=1", **options, stop_after=1e-9).decisions == UPDATE
    command = capsys.readouterr().err.partition("To go on from 50%: ")[2]
    assert main(shlex.split(command)[1:]) == 0
    assert "from policy-v2, after 1,152 decisions" in capsys.readouterr().out


def test_a_response_takes_its_targets_rules_and_is_tied_to_its_target(tmp_path):
    target = small(ppo, tmp_path / "target", rules="belgian", episode="match", stop_after=1e-9)
    options = {"decisions": 1, "deals": 4, "games": 16, "out": tmp_path / "response"}
    found = exploit(ppo.train(target), **options)
    assert stored(found.folder, "rules", "episode") == ["belgian", "deal"]
    assert found.start == "policy-v2"  # and not the target's own, weak network
    assert exploit(target.out, **options).to_json()["curve"] == found.curve
    ppo.train(target, resume=True)
    with pytest.raises(ValueError, match="target, in opponents, has changed"):
        exploit(target.out, **options)


def test_a_checkpoint_lists_the_shipped_agents_that_it_or_its_start_has_met(tmp_path):
    mixes = {"partners": {"self": 1, Mixture("stranger6,basic"): 1}, "opponents": "past,expert"}
    first = ppo.train(small(ppo, tmp_path / "first", decisions=1, **mixes))
    second = ppo.train(
        small(ppo, tmp_path / "second", decisions=1, start=first, partners="sparring1")
    )
    met = [Checkpoint.load(folder).training["met"] for folder in (first, second)]
    assert met[0] == ["basic-v1", "expert-v1", "stranger6-v1"]
    assert met[1] == sorted([*met[0], "sparring1-v1"])
