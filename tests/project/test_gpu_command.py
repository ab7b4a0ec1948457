"""The steps of `make gpu`, on the CPU."""

import json

import pytest
import torch

from manille_agents import Checkpoint
from scenes import ROOT


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return __import__("gpu")


def test_it_writes_its_figures_and_a_checkpoint(gpu, tmp_path):
    (config := tmp_path / "tiny.toml").write_text("games = 8\nwidth = 8\nminibatches = 1")
    with torch.compiler.set_stance("force_eager"):  # tests/train/test_machine.py compiles
        gpu.Session(tmp_path / "out", "cpu", (8,), 0, config, updates=1, deals=2).run()
    figures = json.loads((tmp_path / "out/figures.json").read_text())
    assert figures["steps_equal_to_the_cpu"] == 3 * 100 * 64
    assert figures["batch_steps_per_second"].keys() == {"8"}
    assert figures["compiled"]["entropy"] == figures["eager"]["entropy"] > 0
    assert figures["training"]["updates"] == 1
    assert Checkpoint.load(tmp_path / "out/run").architecture.width == 8


def test_its_check_notices_a_device_that_differs(gpu, monkeypatch):
    answers = iter([[[0]], [[1]]])
    monkeypatch.setattr(gpu, "_step", lambda *_: next(answers))
    with pytest.raises(SystemExit, match="differs from the CPU at step 0 of manille"):
        gpu.Session(device="cpu").check()


def test_it_trains_the_faster_way_unless_compiling_changes_the_result(gpu):
    eager = {"entropy": 1.0, "critic_loss": 0.1, "decisions_per_second": 2.0}
    for rate, compiles in ((1.0, False), (3.0, True)):
        compiled = eager | {"decisions_per_second": rate}
        assert gpu.Session().compiles({"eager": eager, "compiled": compiled}) == compiles
    with pytest.raises(SystemExit, match="changes critic_loss"):
        gpu.Session().compiles({"eager": eager, "compiled": eager | {"critic_loss": 0.2}})
