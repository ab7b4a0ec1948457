"""The fused residual step, against torch's own operations."""

import pytest
import torch

from manille_env import BatchEnv, Encoding
from manille_train import SuitNetwork, ppo
from manille_train.kernels.residual import fused
from manille_train.networks import SuitCritic
from small_runs import UPDATE, small


def outputs_and_gradients(network, inputs):
    outputs = network(inputs, None)
    weights = torch.linspace(-100, 200, outputs.numel()).view_as(outputs)
    return outputs, torch.autograd.grad((outputs * weights).sum(), [*network.parameters()])


@pytest.mark.parametrize("rules", ["manille", "macau"])
@pytest.mark.parametrize(("width", "blocks", "rows"), [(5, 0, 9), (40, 3, 9), (8, 1, 0)])
def test_it_gives_the_same_outputs_and_gradients(rules, width, blocks, rows):
    torch.manual_seed(0)
    batch = BatchEnv(9, rules)
    step = batch.reset(seed=0)
    for _ in range(12):
        step = batch.step(batch.random_actions())
    kinds = [(SuitNetwork, "full", step.observation), (SuitCritic, "state", batch.state())]
    for kind, name, inputs in kinds:
        network, inputs = kind(Encoding.of(name, rules), width, blocks), torch.tensor(inputs[:rows])
        expected = outputs_and_gradients(network, inputs)
        with fused():
            found = outputs_and_gradients(network, inputs)
            assert "Fused" in network.features(inputs).grad_fn.name()
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_a_users_loss_gets_torchs_operations_which_have_second_derivatives(tmp_path):
    def gradient_penalty(network, batch):
        hidden = network.features(batch.observation)
        assert "Fused" not in hidden.grad_fn.name()
        loss = hidden[..., 0].sum()
        return torch.autograd.grad(loss, network.suit_in.weight, create_graph=True)[0].norm()

    rows = []
    ppo.train(
        small(ppo, tmp_path, decisions=UPDATE), extra_loss=gradient_penalty, callback=rows.append
    )
    assert rows[0]["extra_loss"] > 0
