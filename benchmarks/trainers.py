"""PPO beside Deep Monte Carlo, at their defaults, for equal time: python benchmarks/trainers.py"""

import multiprocessing
import statistics
from pathlib import Path

import tyro

from manille_agents.neural.checkpoint import Checkpoint
from manille_eval import evaluate
from manille_train import dmc, ppo

TRAINERS = {"PPO": ppo, "DMC": dmc}


def train_one(name: str, seed: int, minutes: float, folder: Path) -> None:
    trainer = TRAINERS[name]
    options = {"minutes": minutes, "seed": seed, "threads": 1, "evaluations": 0}
    trainer.train(trainer.Settings(out=str(folder), **options), resume=folder.exists())


def main(
    out: Path = Path("runs/trainers"),
    minutes: float = 5.0,
    seeds: int = 3,
    workers: int = 2,
    deals: int = 5000,
    deal_seed: int = 2027,
) -> None:
    """Train each once per seed, on one core, and print a table. Runs found in `out` are resumed."""
    runs = {(name, seed): out / f"{name}-{seed}" for seed in range(seeds) for name in TRAINERS}
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        pool.starmap(train_one, [(*run, minutes, folder) for run, folder in runs.items()], 1)

    print("| Trainer | Decisions | Over `basic`, by seed | Mean | Over `expert`, by seed | Mean |")
    print("|---|---|---|---|---|---|")
    for name in TRAINERS:
        folders = [runs[name, seed] for seed in range(seeds)]
        decisions = [Checkpoint.load(folder).training["tally"]["decisions"] for folder in folders]
        cells = [name, f"{statistics.mean(decisions) / 1e6:.0f}M"]
        for opponent in ("basic-v1", "expert-v1"):
            margins = [evaluate(f, opponent, deals=deals, seed=deal_seed).margin for f in folders]
            cells += [", ".join(f"{m:+.2f}" for m in margins), f"{statistics.mean(margins):+.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
