"""Runs one loop for beside.py. For each line of input it takes a turn, and prints its rate."""

import importlib
import sys
import tempfile
import time

import our_loops
from manille_agents import make_agent
from manille_env import Game
from manille_eval import evaluate
from timing import Work, rate


def evaluation() -> Work:
    return lambda: evaluate("policy-v1", "expert-v1", deals=1000).pairs


def search() -> Work:
    champion, game = make_agent("champion-v2", seed=0), Game("manille", seed=0)
    for action in ("hearts", "pass", "pass"):
        game.step(action)

    def move() -> int:
        champion.act(game.view())
        return 1

    return move


def train(algorithm: str) -> None:
    """Each update is a turn."""
    trainer, start = importlib.import_module(f"manille_train.{algorithm}"), time.perf_counter()

    def after_update(metrics: dict[str, float]) -> bool:
        nonlocal start
        print(metrics["decisions"] / metrics["updates"] / (time.perf_counter() - start), flush=True)
        goes_on, start = bool(sys.stdin.readline()), time.perf_counter()
        return goes_on

    sys.stdin.readline()
    with tempfile.TemporaryDirectory() as folder:
        settings = trainer.Settings(out=folder, decisions=10**9, evaluations=0, quiet=True)
        trainer.train(settings, callback=after_update)


if __name__ == "__main__":
    loops = {"batch": lambda: our_loops.batch(4096), "evaluation": evaluation, "search": search}
    if (name := sys.argv[1]) in loops:
        work = loops[name]()
        work()  # compiles
        for _ in sys.stdin:
            print(rate(work, 0.4), flush=True)
    else:
        train(name)
