"""Our trainers beside RLCard's DMC and MaskablePPO, on all cores: python benchmarks/learning.py"""

import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tyro

import maskable_ppo
from manille_agents.checkpoint import Checkpoint
from manille_eval import evaluate
from manille_train import dmc, ppo
from manille_train.folder import read_state
from timing import print_table, short

GOAL = 4.0
RLCARD = "RLCard's DMC, Dou Dizhu"


def train(trainer, folder: str, seconds: float, **settings) -> dict[str, float]:
    options = {"out": folder, "minutes": seconds / 60, "evaluations": 0, "quiet": True}
    trainer.train(trainer.Settings(**options | settings))
    return Checkpoint.load(folder).training["tally"]


def our_speed(trainer, seconds: float, device: str) -> tuple[float, int]:
    """Decisions a second, and parameters: PPO's include its critic's."""
    with tempfile.TemporaryDirectory() as folder:
        tally, arrays = train(trainer, folder, seconds, device=device), read_state(folder)[1]
    networks = ("actor", "critic", "network")
    weights = sum(a.size for name, a in arrays.items() if name.split("/")[0] in networks)
    return tally["decisions"] / tally["seconds"], weights


def rlcard_speed(seconds: float) -> tuple[float, int]:
    command = [sys.executable, Path(__file__).resolve().with_name("rlcard_dmc.py"), str(seconds)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        streams = {"stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen(command, cwd=folder, start_new_session=True, **streams) as process:
            try:
                printed = process.stdout.readline().split()
            finally:
                os.killpg(process.pid, signal.SIGKILL)
        if len(printed) != 2:
            raise SystemExit("RLCard's trainer failed:\n" + Path(folder, "log").read_text())
    return float(printed[0]), int(printed[1])


def reaches_goal(agent) -> bool:
    return evaluate(agent, "basic-v1", deals=5000, seed=2027).margin >= GOAL


def our_time(seed: int, limit: float) -> float:
    """The schedules follow the budget, so this is the shortest whole run that gets there."""
    for seconds in range(4, int(limit), 2):
        with tempfile.TemporaryDirectory() as folder:
            tally = train(ppo, folder, seconds, seed=seed)
            if reaches_goal(folder):
                return tally["seconds"]
    return math.inf


def their_time(seed: int, limit: float) -> float:
    for seconds, agent in maskable_ppo.Settings().train(seed, every=5):
        if seconds > limit:
            break
        if reaches_goal(agent):
            return seconds
    return math.inf


def throughput(rounds: int, seconds: float, device: str) -> None:
    runs: dict[str, list[tuple[float, int]]] = {"our PPO": [], "our DMC": [], RLCARD: []}
    for _ in range(rounds):
        runs["our PPO"].append(our_speed(ppo, seconds, device))
        runs["our DMC"].append(our_speed(dmc, seconds, device))
        runs[RLCARD].append(rlcard_speed(2 * seconds))
    medians = {name: statistics.median_low(found) for name, found in runs.items()}
    rows = [
        [name, short(weights), short(rate), f"{short(rate / medians[RLCARD][0])}×"]
        for name, (rate, weights) in medians.items()
    ]
    print_table(["Trainer", "Parameters", "Decisions/s", "Ratio"], rows)


def race(rounds: int, limit: float) -> None:
    ours, theirs = zip(
        *((our_time(n, limit), their_time(n, limit)) for n in range(rounds)), strict=True
    )

    def row(name: str, times: tuple[float, ...]) -> list[str]:
        cells = [f"{t:.0f}" if t < math.inf else f"over {limit:.0f}" for t in times]
        return [name, ", ".join(cells), cells[times.index(statistics.median_low(times))]]

    header = [f"Seconds to +{GOAL:g} over `basic`", "By seed", "Median"]
    print_table(header, [row("our PPO", ours), row("MaskablePPO", theirs)])
    share = statistics.median_low(ours) / min(statistics.median_low(theirs), limit)
    bound = "under " * (statistics.median_low(theirs) > limit)
    print(f"Ours takes {bound}{share:.0%} of the time.")


def main(rounds: int = 3, seconds: float = 10, limit: float = 300, device: str = "cpu") -> None:
    """MaskablePPO is stopped after `limit` seconds."""
    for trainer in (ppo, dmc):
        our_speed(trainer, 0.1, device)  # compiles
    throughput(rounds, seconds, device)
    race(rounds, limit)


if __name__ == "__main__":
    tyro.cli(main)
