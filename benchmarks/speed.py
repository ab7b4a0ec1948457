"""Speed, memory and start-up time, with random legal play and the `full` observation.

Run it on an idle machine: python benchmarks/speed.py [--device cuda --games 1048576]
"""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numba
import tyro

from manille_agents import BatchAgent, make_agent
from manille_env import BatchEnv, manille_v0

ONE_DEAL = """
import sys
from manille_env import manille_v0
env = manille_v0.env()
env.reset(seed=0)
for agent in env.agent_iter():
    seen, _, done, _, _ = env.last()
    env.step(None if done else seen["action_mask"].argmax())
assert "torch" not in sys.modules
"""

A_MILLION = """
import resource, sys
from manille_env import BatchEnv
batch = BatchEnv(1_000_000)
step = batch.reset(seed=0)
for _ in range(40):
    step = batch.step(batch.random_actions())
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak if sys.platform == "darwin" else 1024 * peak)
"""


def rate(work: Callable[[], int]) -> float:
    """The median of five one-second runs, after one call that compiles."""
    work()
    rates = []
    for _ in range(5):
        done, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < 1:
            done += work()
        rates.append(done / seconds)
    return statistics.median(rates)


def aec_rate() -> float:
    env, rng = manille_v0.env(), random.Random(0)
    env.reset(seed=0)

    def deal() -> int:
        decisions = 0
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(seen["action_mask"].nonzero()[0]))
                decisions += 1
        return decisions

    return rate(deal)


def batch_rate(games: int, device: str, agent: str | None = None, reuse: bool = False) -> float:
    batch = BatchEnv(games, device=device, reuse_buffers=reuse)
    batch.reset(seed=0)
    player = make_agent(agent) if agent else None

    def steps() -> int:
        for _ in range(35):
            if isinstance(player, BatchAgent):
                step = batch.step(player.act_batch(batch.views()))
            else:
                step = batch.step(batch.random_actions())
        int(step.seat[0])  # waits for a GPU to finish
        return 35 * games

    return rate(steps)


def in_new_process(script: str) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    return time.perf_counter() - start, printed


def main(games: int = 4096, device: str = "cpu") -> None:
    where = f"{numba.get_num_threads()} threads" if device == "cpu" else device
    print(f"batch of {games:,} on {where}, in decisions/s")
    print(f"  random play          {batch_rate(games, device):15,.0f}")
    print(f"  with reuse_buffers   {batch_rate(games, device, reuse=True):15,.0f}")
    for agent in ("basic", "expert"):
        print(f"  {agent:6} in all seats  {batch_rate(games, device, agent):15,.0f}")
    print(f"AEC loop: {aec_rate():,.0f} decisions/s")
    start_up = statistics.median(in_new_process(ONE_DEAL)[0] for _ in range(5))
    print(f"import and play one deal: {start_up:.2f} s")
    if sys.platform != "win32":
        print(f"a million games, peak memory: {int(in_new_process(A_MILLION)[1]) / 1e9:.2f} GB")


if __name__ == "__main__":
    tyro.cli(main)
