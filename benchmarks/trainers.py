"""PPO beside Deep Monte Carlo, at their defaults, for equal time: python benchmarks/trainers.py"""

import statistics
from pathlib import Path

import tyro

from manille_agents.checkpoint import Checkpoint
from manille_eval import evaluate
from manille_train import dmc, ppo


def main(
    out: Path = Path("runs/trainers"),
    minutes: float = 5.0,
    seeds: int = 3,
    threads: int | None = None,
    deals: int = 5000,
    deal_seed: int = 2027,
) -> None:
    """Train each once a seed, and print a Markdown table. Runs found in `out` are resumed."""
    print("| Trainer | Decisions | Over `basic`, by seed | Mean | Over `expert`, by seed | Mean |")
    print("|---|---|---|---|---|---|")
    for name, trainer in (("PPO", ppo), ("DMC", dmc)):
        folders = [out / f"{name.lower()}-{seed}" for seed in range(seeds)]
        for seed, folder in enumerate(folders):
            options = {"minutes": minutes, "seed": seed, "threads": threads, "evaluations": 0}
            trainer.train(trainer.Settings(out=str(folder), **options), resume=folder.exists())
        decisions = [Checkpoint.load(folder).training["tally"]["decisions"] for folder in folders]
        cells = [name, f"{statistics.mean(decisions) / 1e6:.0f}M"]
        for opponent in ("basic-v1", "expert-v1"):
            margins = [evaluate(f, opponent, deals=deals, seed=deal_seed).margin for f in folders]
            cells += [", ".join(f"{m:+.2f}" for m in margins), f"{statistics.mean(margins):+.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
