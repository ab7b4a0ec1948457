"""Learner steps a second, beside three `expert`s: python benchmarks/gymnasium_speed.py"""

import statistics
import time
from typing import Any

import gymnasium
import numpy as np
import tyro


def rate(env: Any, lanes: int, seconds: float) -> float:
    """The learner plays its lowest legal action. Resets cost time, and do not count as steps."""
    info, steps = env.reset(seed=0)[1], 0
    start = time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds:
        _, _, ended, _, info = env.step(info["action_mask"].argmax(-1))
        steps += lanes
        if np.ndim(ended) == 0 and ended:
            info = env.reset()[1]
    return steps / spent


def main(seconds: float = 1.0) -> None:
    name = "manille_env:Manille-v0"
    envs = {"`make`": (gymnasium.make(name), 1)}
    for lanes in (64, 1024, 4096):
        envs[f"`make_vec`, {lanes:,} lanes"] = gymnasium.make_vec(name, lanes), lanes
    for label, (env, lanes) in envs.items():
        rate(env, lanes, seconds / 2)  # compiles
        median = statistics.median(rate(env, lanes, seconds) for _ in range(5))
        print(f"| {label} | {median / 1e3:,.0f}k |")


if __name__ == "__main__":
    tyro.cli(main)
