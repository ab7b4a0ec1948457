"""One level of off-belief learning (Hu et al., 2021), against self-play: `python off_belief.py`.

The policy assumes that the other seats' past moves say only what the rules force them to, and
that it will itself make the future ones. So it has no use for a convention, and two seeds should
fit together as well as two copies of one. docs/learning-rules.md has the results.
"""

from itertools import combinations
from pathlib import Path

import tyro

from manille_eval import evaluate
from manille_train import ppo

# Off-belief learning trusts the critic alone, so the second method shows what that part costs.
METHODS = {
    "self-play": {},
    "critic-only": {"return_weight": 0},
    "off-belief": {"off_belief": True},
}
SHARED = {"optimizer": "muon", "evaluations": 0, "quiet": True}


def main(
    decisions: int = 2_000_000, seeds: int = 3, deals: int = 20_000, out: Path = Path("runs")
) -> None:
    """Print each team's margin against two `expert-v1`, in points per deal."""
    for method, changes in METHODS.items():
        settings = ppo.Settings(decisions=decisions, **SHARED, **changes)
        runs = [
            ppo.train(settings.updated({"seed": seed, "out": out / f"{method}-{seed}"}))
            for seed in range(seeds)
        ]
        teams = {
            "itself": [(run, run) for run in runs],
            "another seed": list(combinations(runs, 2)),
            "expert-v1": [(run, "expert-v1") for run in runs],
        }
        for partner, pairs in teams.items():
            margins = [evaluate(pair, "expert-v1", deals=deals).margin for pair in pairs]
            print(f"{method} beside {partner}:", *(f"{margin:+.2f}" for margin in margins))


if __name__ == "__main__":
    tyro.cli(main)
