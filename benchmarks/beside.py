"""This tree beside an earlier commit, in one run: python benchmarks/beside.py threads --commit HASH

Both run in processes of their own, with this environment's libraries, and take turns.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Literal

import tyro

from manille_eval import evaluate
from timing import print_table, short

ROOT = Path(__file__).parents[1]
FIRST_COMMANDS = (
    "watch policy expert --delay 0",
    "eval policy expert",
    "eval champion pimc --deals 1",
    "train --decisions 50000 --evaluations 0",
)
ONE_THREAD = {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Tree:
    """A copy of the sources, with a compile cache of its own."""

    def __init__(self, name: str, sources: Path, folder: Path) -> None:
        self.name, self.folder = name, folder
        path = os.pathsep.join(str(sources / p) for p in ("", "agents", "eval", "train", "app"))
        self.variables = os.environ | {"PYTHONPATH": path, "NUMBA_CACHE_DIR": str(folder / "cache")}
        folder.mkdir(parents=True, exist_ok=True)

    def command(self, line: str) -> float:
        """Run `manille`, and return its seconds."""
        start, words = time.perf_counter(), [sys.executable, "-m", "manille_app", *line.split()]
        subprocess.run(words, check=True, capture_output=True, cwd=self.folder, env=self.variables)
        return time.perf_counter() - start

    @contextmanager
    def loop(self, name: str, **variables: str) -> Iterator[Callable[[], float]]:
        """Start one of turn_taker.py's loops. Yield a function that gives it a turn."""
        words = [sys.executable, Path(__file__).with_name("turn_taker.py"), name]
        options = {"cwd": self.folder, "env": self.variables | variables, "text": True}
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as p:

            def turn() -> float:
                time.sleep(0.05)  # the last one's threads stop spinning
                print(file=p.stdin, flush=True)
                return float(p.stdout.readline())

            turn()  # compiles
            yield turn


def first_commands(trees: list[Tree]) -> None:
    seconds = {}
    for tree in trees:
        shutil.rmtree(tree.variables["NUMBA_CACHE_DIR"], ignore_errors=True)
        for state in ("cold", "warm"):
            taken = [*map(tree.command, FIRST_COMMANDS)]
            seconds[f"{tree.name}, {state}"] = [f"{n:.1f}" for n in (*taken, sum(taken))]
    rows = zip([*FIRST_COMMANDS, "all four"], *seconds.values(), strict=True)
    print_table(["Seconds", *seconds], [*map(list, rows)])


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def threads(trees: list[Tree], loops: tuple[str, ...], rounds: int) -> None:
    """Each loop's median rate with the default threads and with one, idle and under load."""
    rows = []
    for name in loops:
        with ExitStack() as stack:
            turns = {
                f"{tree.name}, {label}": stack.enter_context(tree.loop(name, **variables))
                for tree in trees
                for label, variables in (("default", {}), ("1 thread", ONE_THREAD))
            }
            for state, load in (("idle", nullcontext()), ("busy", busy_process())):
                with load:
                    rates = [[turn() for turn in turns.values()] for _ in range(rounds)]
                medians = map(statistics.median, zip(*rates, strict=True))
                rows.append([f"{name}, {state}", *map(short, medians)])
    print_table(["Per second", *turns], rows)


def training(trees: list[Tree], minutes: float, seeds: tuple[int, ...]) -> None:
    """The margin over policy-v1 after a run with the default settings."""
    margins: dict[str, list[str]] = {tree.name: [] for tree in trees}
    for seed in seeds:
        for tree in trees:
            if not (run := tree.folder / f"{minutes:g}-minutes-{seed}").exists():
                tree.command(f"train --minutes {minutes} --seed {seed} --out {run}")
            mean, low, _ = evaluate(run, "policy-v1", deals=100_000, seed=2027).margin_estimate
            margins[tree.name].append(f"{mean:+.2f} ± {mean - low:.2f}")
    rows = [[name, *found] for name, found in margins.items()]
    print_table([f"{minutes:g} minutes", *(f"Seed {seed}" for seed in seeds)], rows)


def main(
    what: Literal["commands", "threads", "training"],
    /,
    commit: str | None = None,
    out: Path = Path("runs/beside"),
    loops: tuple[str, ...] = ("batch", "evaluation", "search", "ppo", "dmc"),
    rounds: int = 5,
    minutes: float = 3.0,
    seeds: tuple[int, ...] = (0, 1, 2),
) -> None:
    """Without a commit, only this tree is measured. Training runs found in `out` are reused."""
    trees = [Tree("now", ROOT, out.resolve() / "now")]
    if commit:
        (sources := out.resolve() / commit / "sources").mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", sources], input=archive, check=True)
        trees.append(Tree(commit, sources, sources.parent))
    if what == "commands":
        first_commands(trees)
    elif what == "threads":
        threads(trees, loops, rounds)
    else:
        training(trees, minutes, seeds)


if __name__ == "__main__":
    tyro.cli(main)
