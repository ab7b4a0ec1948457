"""The optimizers' updates."""

import pytest
import torch
from torch import nn

from manille_agents import Checkpoint
from manille_train import dmc, ppo
from manille_train.distributed import ProcessGroup
from manille_train.matrix_updates import Soap
from manille_train.optimizer import Optimizer
from small_runs import SIZELESS, UPDATE, small

ALONE = ProcessGroup(0, 1, "cpu", torch.device("cpu"))


def test_a_dead_units_momentum_falls_to_zero_and_not_to_subnormal_floats():
    layer = nn.Linear(17, 17)
    optimizer = Optimizer(layer, "muon", 0.0, ALONE)
    for step in range(300):
        optimizer.step(layer(torch.ones(17))[min(step, 1) :].sum(), 1e-3)
    (momentum,) = optimizer.state_dict()["muon.17x17"]
    assert not momentum[0].any()
    assert momentum[1:].all()


def test_soap_does_not_depend_on_the_axes_of_a_matrix():
    random = torch.Generator().manual_seed(0)
    gradients = torch.randn(40, 1, 4, 4, generator=random) * torch.tensor([1, 3, 9, 27])
    left, right = torch.linalg.qr(torch.randn(2, 4, 4, generator=random)).Q
    plain, turned = (Soap(gradients[0], ALONE.broadcast) for _ in range(2))
    for gradient in gradients:
        expected, found = plain.update(gradient), turned.update(left @ gradient @ right)
    torch.testing.assert_close(found, left @ expected @ right, atol=1e-3, rtol=0)
    assert expected.abs().max() > 0.05


def test_soaps_squares_follow_their_directions_to_new_bases():
    """The two directions change places in the order of the eigenvalues."""
    soap = Soap(torch.zeros(1, 2, 2), ALONE.broadcast)
    for sizes in [[1.0, 2.0]] * 20 + [[5.0, 2.0]] * 20:
        soap.update(torch.tensor(sizes).diag()[None])
    kept = {name: part[0] for name, part in soap.state.items() if part.dim()}
    in_weights = kept[".basis0"].square() @ kept[".squares"] @ kept[".basis1"].square().T
    torch.testing.assert_close(in_weights, kept[".covariance0"])


def test_soap_fits_correlated_inputs_that_adam_cannot_in_as_many_steps():
    random, errors = torch.Generator().manual_seed(0), {}
    inputs = torch.randn(256, 1, generator=random) + 0.03 * torch.randn(256, 8, generator=random)
    targets = inputs @ torch.randn(8, 4, generator=random)
    for kind in ("soap", "adam"):
        layer = nn.Linear(8, 4, bias=False)
        nn.init.zeros_(layer.weight)
        optimizer = Optimizer(layer, kind, 0.0, ALONE)
        for step in range(150):
            optimizer.step(loss := (layer(inputs) - targets).square().mean(), 0.1 - step / 1500)
        errors[kind] = loss.item()
    assert errors["soap"] < errors["adam"] / 20


class Linear(nn.Linear):
    def forward(self, observations, masks):
        return super().forward(observations)


TUNED = ["soap", 64, 1.5, 0.35, 0.03]
AS_RELEASED = ["muon", 48, 1, 0.25, 0]


@pytest.mark.parametrize(
    ("changes", "network", "width", "expected"),
    [
        ({}, None, 96, TUNED),
        ({"optimizer": "soap"}, None, 96, TUNED),
        ({"optimizer": "muon"}, None, 64, AS_RELEASED),
        ({}, Linear(512, 39), None, AS_RELEASED),
        ({"rules": "manille,hand_size=2"}, None, 64, ["muon", 48, 1, 1, 0]),
        ({"start": "policy-v2"}, None, 128, ["muon", 48, 16, 0.25, 0]),
    ],
)
def test_the_tuned_defaults_hold_only_where_they_were_tuned(
    changes, network, width, expected, tmp_path
):
    settings = small(ppo, tmp_path, decisions=UPDATE, **SIZELESS, **changes)
    used = Checkpoint.load(ppo.train(settings, network)).training["settings"]
    names = ("width", "optimizer", "critic_width", "critic_pace", "actor_share", "weight_decay")
    assert [used[name] for name in names] == [width, *expected]


def test_dmc_keeps_muon_and_its_width(tmp_path):
    settings = small(dmc, tmp_path, decisions=UPDATE, **SIZELESS)
    used = Checkpoint.load(dmc.train(settings)).training["settings"]
    assert [used["optimizer"], used["width"]] == ["muon", 64]
