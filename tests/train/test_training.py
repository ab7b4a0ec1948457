"""The trainers: that they learn, from the right numbers, in every mode."""

import csv
from dataclasses import replace

import pytest
import torch
from torch import nn

from manille_agents import make_agent
from manille_env import Game
from manille_eval import evaluate
from manille_train import dmc, ppo, torch_agent
from manille_train.agent import NetworkOnDevice
from manille_train.opponent_pool import LEARNER
from manille_train.runtime.run import open_run
from small_runs import SIZELESS, UPDATE, one_lane, small, weights

trainers = pytest.mark.parametrize("trainer", [ppo, dmc], ids=["ppo", "dmc"])


@pytest.mark.parametrize(
    ("trainer", "more"),
    [
        (ppo, {"decisions": 80_000, "critic_width": 24, "critic_blocks": 1}),
        (dmc, {"decisions": 160_000}),
    ],
    ids=["ppo", "dmc"],
)
def test_it_learns(trainer, more, tmp_path):
    settings = small(trainer, tmp_path, games=256, minibatches=8, **more)
    assert evaluate(trainer.train(settings), "random", deals=1000).ci95[0] > 8


@pytest.mark.parametrize(
    ("trainer", "mode"),
    [
        (ppo, "belgian deal points basic"),
        (ppo, "manille deal tricks full"),
        (ppo, "macau match win full"),
        (dmc, "macau deal win full"),
        (dmc, "manille match points full"),
        (dmc, "belgian match win basic"),
    ],
)
def test_every_mode_trains_a_player(trainer, mode, tmp_path):
    preset, episode, reward, observation = mode.split()
    options = {"rules": f"{preset},target=20", "episode": episode, "reward": reward}
    folder = trainer.train(small(trainer, tmp_path, observation=observation, **options))
    view = Game(preset, seed=0).view()
    assert make_agent(folder).act(view) in view.legal_actions
    assert weights(folder)["suit_out.bias"].any()  # it starts at zero


@trainers
def test_the_same_seed_gives_the_same_run_and_leaves_torch_as_it_was(trainer, tmp_path):
    before = torch.get_rng_state(), torch.get_num_threads()
    folders = [
        trainer.train(small(trainer, tmp_path / name, seed=seed, decisions=2 * UPDATE))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    first, same, other = (weights(folder)["suit_in.weight"].tobytes() for folder in folders)
    assert first == same != other
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]


def test_ppo_scores_its_own_moves_alike_and_skips_forced_ones(tmp_path):
    settings = small(ppo, tmp_path)
    with open_run(settings, None, resume=False) as run, torch.no_grad():
        nn.init.normal_(run.network.suit_out.weight)
        positions, moves = run.games.play(lambda *seen: ppo.sample(run.network, *seen))
        choices = ppo.choices_of(run.settings, None, positions, moves, moves.scores[moves.chosen])
        again = ppo.log_policy(run.network, choices.observation, choices.mask)
        torch.testing.assert_close(again, choices.log_probs)
        assert len(again) == (positions.mask.sum(2) > 1).sum() < moves.action.numel()


@pytest.mark.parametrize("game", [{"rules": "manille,hand_size=2"}, {"reference_kl": 0.1}])
def test_an_unlikely_action_has_a_gradient_where_the_sampled_policy_is_the_goal(game, tmp_path):
    settings = small(ppo, tmp_path, afterstates=True, steps=1, **game)
    with open_run(settings, None, resume=False) as run, torch.no_grad():
        run.network.calls_out.bias[0] = -3  # Null
        _, moves, estimates = ppo.roll_out(run, ppo._estimator(run, None))
    assert (moves.scores[moves.chosen][:, 36].exp() < 0.02).all()
    assert estimates.advantages[:, 36].all()


def test_no_nan_with_one_legal_action_or_none(tmp_path):
    settings, masks = small(ppo, tmp_path), torch.zeros(2, 39, dtype=torch.bool)
    masks[0, 5] = True
    with open_run(settings, None, resume=False) as run:
        seen = torch.zeros(2, 512, dtype=torch.int8), masks
        actions, before = ppo.sample(run.network, *seen)
        choices = ppo.Choices(*seen, actions, before.detach(), masks.float(), *torch.ones(2, 2))
        ppo.actor_loss(run, choices, ppo.Schedule(0.1, 0.1, 0)).backward()
    assert actions[0] == 5
    assert all(weight.grad.isfinite().all() for weight in run.network.parameters())


def test_dmc_holds_a_decision_until_its_deal_ends():
    waiting = dmc.PendingDecisions()
    opening = {"side": [1.0, -1.0], "chosen": [True, True], "unit": [2.0, 2.0], "banked": [0, 3.0]}
    assert not len(waiting.settle(*one_lane(**opening, reward=[0, 1.0], last=[False] * 2)).value)
    ending = one_lane(side=[1.0, 1.0], chosen=[True] * 2, reward=[8.0, 5.0], last=[True, False])
    assert waiting.settle(*ending).value.tolist() == [9 / 2, (-9 - 3) / 2, 8]


def test_the_mix_seats_who_it_says(tmp_path):
    mix = {"opponents": "expert=3,self=1", "partners": "basic"}
    with open_run(small(ppo, tmp_path, games=2000, **mix), None, resume=False) as run:
        seated = run.games.pool.state_dict()["seated"]
        basic, expert = 1, 2
        assert ((seated == basic).sum(1) == 1).all()
        assert (seated.roll(2, 1)[seated == basic] == LEARNER).all()
        assert 0.72 < (seated == expert).any(1).float().mean() < 0.78

        before = run.games.env.views()
        _, moves = run.games.play(lambda _, masks: (masks.byte().argmax(1), masks.float()))
    movers = seated.gather(1, torch.tensor([[view.seat] for view in before]))[:, 0]
    assert torch.equal(moves.chosen[0], movers == LEARNER)
    for number, name in ((basic, "basic"), (expert, "expert")):
        expected = torch.from_numpy(make_agent(name).act_batch(before))
        assert torch.equal(moves.action[0, movers == number], expected[movers == number])


def test_any_player_can_be_a_partner_or_an_opponent(tmp_path):
    frozen = dmc.train(small(dmc, tmp_path / "frozen", decisions=1, observation="basic"))
    others = f"past,random,policy,{frozen},users_agents:Lowest,users_agents:LowestInBatches"
    mixed = small(ppo, tmp_path / "mixed", decisions=2 * UPDATE, opponents=others, partners=others)
    assert weights(ppo.train(mixed))["suit_out.bias"].any()
    with pytest.raises(ValueError, match="for another game"):
        ppo.train(small(ppo, tmp_path / "no", rules="macau", opponents=str(frozen)))
    assert not (tmp_path / "no").exists()


class Mine(nn.Module):
    def __init__(self, outputs=39):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(512, 32), nn.Dropout(0.1), nn.Linear(32, outputs))

    def forward(self, observations, masks):
        assert (observations.dtype, masks.dtype) == (torch.float32, torch.bool)
        return self.layers(observations)


@trainers
def test_a_researchers_own_network(trainer, tmp_path):
    network = Mine()
    start = network.layers[0].weight.clone()
    folder = trainer.train(small(trainer, tmp_path / "mine", **SIZELESS), network)
    assert not torch.equal(start, network.layers[0].weight)
    view = Game(seed=0, scores=(90, 40)).view()
    loaded = torch_agent(Mine(), checkpoint=folder)
    assert loaded.logits(view).tolist() == torch_agent(network).logits(view).tolist()
    with pytest.raises(ValueError, match=r"one number per action, shape \(16, 39\)"):
        trainer.train(small(trainer, tmp_path / "wrong", **SIZELESS), Mine(outputs=32))


@pytest.mark.parametrize("layer", [nn.Dropout(0.5), nn.BatchNorm1d(32)], ids=["dropout", "norm"])
def test_ppos_ratio_starts_at_1(layer, tmp_path):
    network, seen = Mine(), []
    network.layers[1] = layer
    still = {"learning_rate": 1e-9, "final_learning_rate": 0, **SIZELESS}
    ppo.train(small(ppo, tmp_path, **still), network, callback=seen.append)
    assert all(row["kl"] < 1e-6 and row["clip_fraction"] == 0 for row in seen)


def test_ppo_refuses_a_network_whose_ratio_cannot_start_at_1(tmp_path):
    network = Mine()
    network.layers[1] = nn.BatchNorm1d(32, track_running_stats=False)
    with pytest.raises(ValueError, match="the same logits each time"):
        ppo.train(small(ppo, tmp_path, **SIZELESS), network)


def test_the_clip_fraction_is_a_share(tmp_path):
    seen = []
    ppo.train(
        small(ppo, tmp_path, decisions=1, clip=1e-9, epochs=10, minibatches=1), callback=seen.append
    )
    assert 0.8 < seen[0]["clip_fraction"] <= 1


@pytest.mark.parametrize(("sees_all", "size"), [(True, 616), (False, 512)])
def test_only_the_critic_may_see_all_hands(sees_all, size, tmp_path):
    critic = nn.Linear(size, 1)  # Mine takes 512 entries, and would fail on a state
    start = critic.weight.clone()
    settings = small(ppo, tmp_path, decisions=1, critic_sees_all=sees_all, **SIZELESS)
    ppo.train(settings, Mine(), critic)
    assert not torch.equal(start, critic.weight)


def test_what_a_run_shows_and_writes(tmp_path, capsys):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    settings = replace(small(ppo, tmp_path), evaluations=2, eval_deals=20, quiet=False)
    folder = ppo.train(settings)
    rows = list(csv.DictReader((folder / "log.csv").read_text().splitlines()))
    assert [bool(row["margin"]) for row in rows] == [False, True, False, True]
    for name in ("learning_rate", "entropy_bonus"):
        schedule = [float(row[name]) for row in rows]
        assert schedule == sorted(set(schedule), reverse=True)
    logged = EventAccumulator(str(folder)).Reload().Scalars("margin")
    assert logged[-1].value == pytest.approx(float(rows[-1]["margin"]))
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    shown = capsys.readouterr().err
    assert "decisions/s" in shown
    assert f"{float(rows[-1]['margin']):+.1f} ±" in shown


@pytest.mark.parametrize("player", ["policy-v1", "policy-v2", "sparring5-v1"])
def test_a_player_in_the_mix_moves_as_it_would_anywhere(player, tmp_path):
    with open_run(small(ppo, tmp_path, games=8, opponents=player), None, resume=False) as run:
        views, agent, asked = run.games.env.views(), make_agent(player), 0
        for position, move in run.games.steps(lambda _, m: (m.byte().argmax(1), m.float())):
            for game in position.players[:, 0].nonzero()[:, 0].tolist():
                assert move.action[game] == agent.act(views[game])
                asked += 1
            views = run.games.env.views()
    assert asked > 100


def test_past_samples_from_its_softmax_at_its_temperature():
    logits, masks = torch.tensor([0.0, 2.0, 9.0]), torch.tensor([True, True, False])
    past = NetworkOnDevice(lambda _, masks: logits.expand_as(masks), temperature=2)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        actions = past.choose(torch.zeros(20_000, 1), masks.expand(20_000, 3))
    shares = actions.bincount(minlength=3) / len(actions)
    torch.testing.assert_close(shares, torch.tensor([0.269, 0.731, 0]), atol=0.01, rtol=0)


def test_two_partners_with_memory_never_share_an_object(tmp_path):
    with open_run(small(ppo, tmp_path, opponents="champion-v3:worlds=2"), None, False) as run:
        assert len(set(run.games.pool._numbers[1])) == 4
