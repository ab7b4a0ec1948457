"""Check, time and train on a GPU, in under eight minutes and with no network: make gpu"""

import json
import math
import platform
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro

import our_loops
from manille_agents import make_agent
from manille_env import BatchEnv
from manille_env.internal.files import write_atomically
from manille_env.rules import PRESETS
from manille_eval import evaluate
from manille_train import ppo
from manille_train.settings.config import read_config
from timing import median_rates

CONFIG = Path(__file__).parents[1] / "train/configs/gpu.toml"
_COMPARED = ("entropy", "critic_loss")


@dataclass(frozen=True)
class Session:
    """Check CUDA against the CPU, time the batch and the trainer, and train a policy."""

    out: Path = Path("runs/gpu")
    """A new folder for figures.json and the training run."""
    device: str = "cuda"
    """The device to test. With cpu, the same steps run without a GPU."""
    games: tuple[int, ...] = (4096, 65_536, 1_048_576)
    """The batch sizes to time."""
    minutes: float = 7.0
    """The time for everything. Training gets what the checks and timings leave."""
    config: Path = CONFIG
    """The trainer's settings."""
    updates: int = 4
    """The updates that are timed with and without torch.compile. The faster way then trains."""
    deals: int = 2000
    """The duplicate deals on which the trained policy is measured."""

    def run(self) -> dict[str, object]:
        """The figures are saved after each step, so that a failure loses none of them."""
        if self.out.exists():
            raise SystemExit(f"{self.out} exists already: choose another --out")
        ends, figures = time.monotonic() + 60 * self.minutes, {}
        for name, step in {
            "steps_equal_to_the_cpu": self.check,
            "machine": self.machine,
            "batch_steps_per_second": self.time_batch,
            "eager": lambda: self.try_trainer(compiles=False),
            "compiled": lambda: self.try_trainer(compiles=True),
            "training": lambda: self.train((ends - time.monotonic()) / 60, self.compiles(figures)),
        }.items():
            figures[name] = step()
            print(f"{name}: {figures[name]}", flush=True)
            write_atomically(self.out / "figures.json", json.dumps(figures, indent=2).encode())
        return figures

    def check(self) -> int:
        """Play the same matches on both devices, and compare every array that they return."""
        compared, expert = 0, make_agent("expert")
        for rules in PRESETS:
            batches = [BatchEnv(64, rules, episode="match", device=d) for d in ("cpu", self.device)]
            for batch in batches:
                batch.reset(seed=0)
            for turn in range(100):
                on_cpu, on_device = (
                    _step(batch, expert if turn % 2 else None) for batch in batches
                )
                if not all(map(np.array_equal, on_cpu, on_device)):
                    raise SystemExit(
                        f"{self.device} differs from the CPU at step {turn} of {rules}"
                    )
                compared += 64
        return compared

    def machine(self) -> dict[str, str]:
        name = platform.machine() if self.device == "cpu" else torch.cuda.get_device_name()
        return {"device": name, "torch": torch.__version__}

    def time_batch(self) -> dict[str, float]:
        options = {"device": self.device, "reuse_buffers": True, "on_illegal": "forfeit"}
        return median_rates({str(n): our_loops.batch(n, **options) for n in self.games}, 3, 0.1)

    def settings(self, name: str, **changes: object) -> ppo.Settings:
        own = {"out": self.out / name, "device": self.device, "evaluations": 0}
        return ppo.Settings().updated(read_config(self.config)).updated(own | changes)

    def try_trainer(self, compiles: bool) -> dict[str, float]:
        """A few updates from the same seed. The first of them includes the compiling."""
        updates, settings = [], self.settings(f"compile-{compiles}", compile=compiles)
        decisions = self.updates * settings.games * settings.steps
        ppo.train(settings.updated({"decisions": decisions}), callback=updates.append)
        return {
            "seconds_of_the_first_update": updates[0]["seconds"],
            "decisions_per_second": updates[-1]["decisions_per_second"],
            **{name: updates[0][name] for name in _COMPARED},
        }

    def compiles(self, figures: dict[str, Any]) -> bool:
        """Whether compiling pays. Rounding may change the runs' games, but not their means."""
        eager, compiled = figures["eager"], figures["compiled"]
        for name in _COMPARED:
            if not math.isclose(eager[name], compiled[name], rel_tol=0.1):
                raise SystemExit(f"torch.compile changes {name}: see {self.out / 'figures.json'}")
        return compiled["decisions_per_second"] > eager["decisions_per_second"]

    def train(self, minutes: float, compiles: bool) -> dict[str, object]:
        rates = []
        folder = ppo.train(
            self.settings("run", minutes=max(0.8 * minutes, 1e-9), compile=compiles),
            callback=lambda metrics: rates.append(metrics["decisions_per_second"]),
        )
        result = evaluate(folder, "policy-v1", deals=self.deals)
        return {
            "decisions_per_second": float(np.median(rates)),
            "updates": len(rates),
            "compiled": compiles,
            "margin_over_policy_v1": result.margin_estimate._asdict(),
        }


def _step(batch: BatchEnv, agent) -> list[np.ndarray]:
    step = batch.step(agent.act_batch(batch.views()) if agent else batch.random_actions())
    arrays = step.observation, step.action_mask, step.rewards, step.done, batch.state()
    return [batch.device.to_numpy(array) for array in arrays]


if __name__ == "__main__":
    tyro.cli(Session).run()
