"""Threads, torch.compile, and what a run does to the caller's GPUs."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch

from manille_train import distributed, ppo
from manille_train.distributed import ProcessGroup
from manille_train.runtime.machine import Machine
from small_runs import UPDATE, same_weights, small, weights


def test_a_second_thread_changes_no_weight(tmp_path):
    runs = [ppo.train(small(ppo, tmp_path / str(count), threads=count)) for count in (1, 2)]
    assert same_weights(*runs)


def test_compiled_networks_learn_what_eager_ones_do(tmp_path):
    """The graphs are traced as for a GPU. Making machine code of them would take a minute."""
    graphs = []

    def backend(graph, _inputs):
        graphs.append(graph)
        return graph.forward

    options = {"decisions": UPDATE, "opponents": "self,past", "optimizer": "adam"}
    eager = weights(ppo.train(small(ppo, tmp_path / "eager", **options)))
    with torch.compiler.set_stance(force_backend=backend):
        compiled = weights(ppo.train(small(ppo, tmp_path / "compiled", compile=True, **options)))
    torch.compiler.reset()
    assert any("layer_norm" in graph.code for graph in graphs)
    torch.testing.assert_close(compiled, eager, atol=1e-3, rtol=0)


def test_a_run_seeds_its_own_gpu_and_no_other(monkeypatch):
    gpus = [torch.Generator().manual_seed(7) for _ in range(3)]
    monkeypatch.setattr(torch.cuda, "default_generators", gpus)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("every GPU"))
    with torch.random.fork_rng([]):
        Machine(ProcessGroup(0, 1, "cuda:1", torch.device("cuda", 1)), False, None).seed(0, 0)
        assert [gpu.initial_seed() for gpu in gpus] == [7, torch.initial_seed(), 7]


def test_the_callers_current_gpu_comes_back(monkeypatch):
    current = [0]

    @contextmanager
    def device(place):
        current.append(place.index)
        yield
        current.pop()

    found = SimpleNamespace(place=torch.device("cuda", 1))
    monkeypatch.setattr(distributed, "find_device", lambda _: found)
    monkeypatch.setattr(torch.cuda, "device", device)
    monkeypatch.setattr(torch.cuda, "set_device", lambda place: current.append(place.index))
    with distributed.join_group("cuda:1"):
        assert current[-1] == 1
    assert current[-1] == 0
