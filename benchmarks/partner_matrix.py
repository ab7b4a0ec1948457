"""The cross-play matrix of a population of partners: python benchmarks/partner_matrix.py"""

from itertools import combinations

import numpy as np
import tyro

from manille_agents import partner_names
from manille_eval import cross_play
from manille_eval.reports.report import Figure
from manille_eval.stats.intervals import estimate
from timing import print_table


def main(
    population: str = "held-out", deals: int = 20_000, seed: int = 2027, workers: int = 2
) -> None:
    """Print each pair's margin against two expert-v1, and how much a change of partner costs."""
    names = partner_names(population)
    played = cross_play(names, names, deals=deals, seed=seed, workers=workers)

    def fit(pairs: list[tuple[str, str]]) -> str:
        def margins(*team: str) -> np.ndarray:
            return played.beside(*team).pair_margins

        each = [margins(a, b) - (margins(a, a) + margins(b, b)) / 2 for a, b in pairs]
        return str(Figure(estimate(np.mean(each, 0))))

    def cell(a: str, b: str) -> str:
        return ("**{:+.2f}**" if a == b else "{:+.2f}").format(played.beside(a, b).margin)

    rows = [
        [f"`{a}`", *(cell(a, b) for b in names), fit([(a, b) for b in names if b != a])]
        for a in names
    ]
    print_table(["", *map(str, range(1, len(names) + 1)), "Mean fit"], rows)
    widest = max(result.ci95[1] - result.margin for result in played.results)
    print(f"No cell's interval is wider than ± {widest:.2f}.")
    print(f"The mean fit of all pairs is {fit([*combinations(names, 2)])}.")


if __name__ == "__main__":
    tyro.cli(main)
