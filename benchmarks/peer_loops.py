"""The peers in random legal play, each driven in the fastest way that we found.

Each function returns its observation's number of entries, and its loop.
"""

import importlib
import random

import jax
import numpy as np
import pgx
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation

import our_loops
from timing import Work


def pettingzoo_classic(name: str) -> tuple[int, Work]:
    env = importlib.import_module(f"pettingzoo.classic.{name}").env()
    work = our_loops.aec(env)
    return env.last()[0]["observation"].size, work


def rlcard_bridge() -> tuple[int, Work]:
    env, rng = rlcard.make("bridge", {"seed": 0}), random.Random(0)

    def deal() -> int:
        decisions, (state, _) = 0, env.reset()
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return env.reset()[0]["obs"].size, deal


def skat(reuse: bool) -> tuple[int, Work]:
    """`observation_tensor()` makes a new list. An observer writes into its one buffer."""
    game, rng = pyspiel.load_game("skat"), random.Random(0)
    observer = make_observation(game)

    def deal() -> int:
        decisions, state = 0, game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(rng.choice(state.legal_actions()))
        while not state.is_terminal():
            if reuse:
                observer.set_from(state, state.current_player())
            else:
                state.observation_tensor()
            state.legal_actions_mask()
            state.apply_action(rng.choice(state.legal_actions()))
            decisions += 1
        return decisions

    return game.observation_tensor_size(), deal


def pgx_leduc(games: int) -> tuple[int, Work]:
    """On JAX's default device. The choice, the step and the reset are one compiled call."""
    env = pgx.make("leduc_holdem")

    def step_one(state: pgx.State, key: jax.Array) -> pgx.State:
        choosing, stepping, dealing = jax.random.split(key, 3)
        action = jax.random.categorical(choosing, jax.numpy.log(state.legal_action_mask))
        state = env.step(state, action, stepping)
        return jax.lax.cond(state.terminated, lambda: env.init(dealing), lambda: state)

    def step_all(states: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        keys = jax.random.split(key, games + 1)
        return jax.vmap(step_one)(states, keys[1:]), keys[0]

    step, key = jax.jit(step_all), jax.random.key(0)
    states = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(1), games))

    def steps() -> int:
        nonlocal states, key
        for _ in range(5):
            states, key = step(states, key)
        jax.block_until_ready(states)
        return 5 * games

    return int(np.prod(env.observation_shape)), steps
