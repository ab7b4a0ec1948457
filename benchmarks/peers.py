"""Our environments beside other card games': python benchmarks/peers.py

It prints two tables, and draws docs/speed.png. `--device cuda` needs CUDA builds of torch and JAX.
"""

from pathlib import Path

import tyro
from matplotlib.figure import Figure

import our_loops
import peer_loops
from manille_env import Encoding, Rules, manille_v0
from timing import Work, median_rates, print_table, short

AEC, FRESH, REUSED = (f"manille-env, {how}" for how in ("AEC", "batch", "batch, reused buffers"))
SKAT, SKAT_REUSED = "OpenSpiel skat", "OpenSpiel skat, reused buffer"
PGX = "Pgx Leduc hold'em, batch"
CLASSICS = {
    "leduc_holdem_v4": "Leduc hold'em",
    "texas_holdem_v4": "Texas hold'em",
    "hanabi_v5": "Hanabi",
}


def contestants(games: int, device: str) -> dict[str, tuple[int, Work]]:
    size = Encoding.of("full", Rules()).size
    return {
        REUSED: (size, our_loops.batch(games, device=device, reuse_buffers=True)),
        SKAT: peer_loops.skat(reuse=False),
        FRESH: (size, our_loops.batch(games, device=device)),
        SKAT_REUSED: peer_loops.skat(reuse=True),
        AEC: (size, our_loops.aec(manille_v0.env())),
        PGX: peer_loops.pgx_leduc(games),
        "RLCard bridge": peer_loops.rlcard_bridge(),
    } | {f"PettingZoo {game}": peer_loops.pettingzoo_classic(n) for n, game in CLASSICS.items()}


def draw(rates: dict[str, float], sizes: dict[str, int], games: int, path: Path) -> None:
    names = sorted(rates, key=rates.__getitem__)
    figure = Figure(figsize=(9, 4), layout="constrained")
    plot = figure.subplots()
    colours = ["#17743c" if name.startswith("manille") else "#8b949e" for name in names]
    labels, values = [f"{name} ({sizes[name]:,})" for name in names], [rates[n] for n in names]
    plot.hlines(labels, 0, values, colours, linewidth=1)
    plot.scatter(values, labels, 60, colours, zorder=2)
    for row, value in enumerate(values):
        plot.annotate(short(value), (value, row), (8, 0), textcoords="offset points", va="center")
    plot.set(xscale="log", xlim=(min(values) / 3, 3 * max(values)))
    plot.set_xlabel(f"Decisions a second, on a log scale. A batch has {games:,} games.")
    plot.xaxis.set_major_formatter(lambda value, _: short(value))
    plot.tick_params(which="minor", bottom=False)
    plot.tick_params(left=False)
    plot.spines[["top", "right"]].set_visible(False)
    figure.suptitle(
        "Each plays another game. In brackets: the entries in its observation.", size=11
    )
    figure.savefig(path, dpi=110)


def main(
    games: int = 4096,
    device: str = "cpu",
    rounds: int = 31,
    chart: Path = Path(__file__).parents[1] / "docs" / "speed.png",
) -> None:
    field = contestants(games, device)
    sizes = {name: size for name, (size, _) in field.items()}
    rates = median_rates({name: work for name, (_, work) in field.items()}, rounds)
    names = sorted(rates, key=rates.__getitem__, reverse=True)
    rows = [[name, f"{sizes[name]:,}", short(rates[name])] for name in names]
    print_table(["", "Observation's entries", "Decisions/s"], rows)
    peers = [SKAT, SKAT_REUSED, PGX]
    rows = [[a, *(f"{short(rates[a] / rates[b])}×" for b in peers)] for a in (AEC, FRESH, REUSED)]
    print_table(["Ours, as a multiple of", *peers], rows)
    draw(rates, sizes, games, chart)


if __name__ == "__main__":
    tyro.cli(main)
