"""Our environments in random legal play. A step is a decision, with its observation and mask."""

import random

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from manille_agents import make_agent
from manille_env import BatchEnv
from timing import Work


def aec(env: AECEnv) -> Work:
    """The usual loop, for any game. Resets and dead steps take time, but do not count."""
    rng = random.Random(0)
    env.reset(seed=0)

    def episode() -> int:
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

    return episode


def batch(games: int, agent: str | None = None, **options) -> Work:
    env, player = BatchEnv(games, **options), agent and make_agent(agent)
    env.reset(seed=0)

    def steps() -> int:
        for _ in range(5):
            step = env.step(player.act_batch(env.views()) if player else env.random_actions())
        int(step.seat[0])  # waits for a GPU to finish
        return 5 * games

    return steps


def one_seat(lanes: int | None) -> Work:
    """Only the learner's steps count. It plays its lowest legal action, beside three experts."""
    name = "manille_env:Manille-v0"
    env = gymnasium.make_vec(name, lanes) if lanes else gymnasium.make(name)
    info = env.reset(seed=0)[1]

    def step() -> int:
        nonlocal info
        _, _, ended, _, info = env.step(info["action_mask"].argmax(-1))
        if np.ndim(ended) == 0 and ended:
            info = env.reset()[1]
        return lanes or 1

    return step
