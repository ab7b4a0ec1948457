"""The frozen searches at their default budgets, and whole results of the frozen agents.

tests/golden/frozen.json was written by the release that froze them. Running this file adds the
entries that are missing, and changes none.
"""

import json
import zlib
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
import pytest

from manille_agents import make_agent, partner_names
from manille_agents.neural.numpy_network import NumpyNetwork
from manille_agents.spec import AgentSpec
from manille_env import Game, Rules
from manille_eval import evaluate
from scenes import ROOT

FROZEN = ROOT / "tests/golden/frozen.json"
TOLERANCE = {"pimc-v1": 1e-9, "ismcts-v1": 1e-9, "champion-v1": 1e-3, "champion-v2": 1e-3}
POSITIONS = [("manille", 1), ("manille", 12), ("belgian", 17), ("macau", 21)]
TIES = Rules.preset("belgian", target=61)
PAIRINGS = {
    "batches": ("random-v1", "expert-v1", {"deals": 520}),
    "one at a time": ("random-v1", "pimc-v1:worlds=1", {"deals": 12}),
    "calls": ("basic-v1+random-v1", "expert-v1", {"deals": 50, "calls": "random-v1"}),
    "matches": ("random-v1", "basic-v1", {"matches": 60, "rules": TIES}),
    "slow matches": ("random-v1", "ismcts-v1:iterations=5", {"matches": 2, "rules": TIES}),
    "hindu": ("expert-v1", "random-v1", {"matches": 20, "shuffle": "hindu", "rules": "macau"}),
}
SEATED = {
    "deals": {"opponents": "random-v1"},
    "matches": {"episode": "match", "rules": TIES, "partner": "random-v1", "seat": "rotate"},
    "hindu": {"shuffle": "hindu", "seat": "rotate", "partner": "basic-v1", "reward": "tricks"},
}


def precise_layer(network, name, inputs):
    weights = network._weights
    return inputs.astype(float) @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def precise_add(network, suits, name, inputs, pooled):
    suits += np.maximum(precise_layer(network, name, inputs) + pooled.repeat(4, 0), 0)
    centred = suits - suits.mean(1, float, keepdims=True)
    normal = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5)
    return normal, normal.reshape(-1, 4, normal.shape[1]).mean(1)


# In float32, each CPU rounds in its own way, and resampling can turn that into other worlds.
@mock.patch.multiple(NumpyNetwork, _layer=precise_layer, _add=precise_add)
def search(name):
    """The move and the values in each position, at a match score that matters."""
    found = []
    for preset, moves in POSITIONS:
        game, expert = Game(preset, seed=moves, scores=(60, 30)), make_agent("expert-v1")
        while len(game.history) < moves or len(game.legal_actions) == 1:
            game.step(expert.act(game.view()))
        agent = make_agent(name, seed=0)
        found.append([agent.act(game.view()), *agent.values(game.view()).values()])
    return found


def pairing(a, b, options):
    result = evaluate(a, b, seed=3, **options)
    pairs = np.stack([result.pair_margins, result.pair_card_margins, result.pair_wins])
    style = [{call: [*habit] for call, habit in side.items()} for side in result.style]
    return [result.deals, zlib.crc32(np.round(pairs * 64).astype("<i8").tobytes()), style]


def one_seat(make, options):
    env, digest = make("Manille-v0", **options), 0
    seen, _ = env.reset(seed=4)
    for _ in range(120):
        seen, reward, ended, _, info = env.step(seen["action_mask"].argmax(-1))
        for part in (seen["observation"], reward, ended, info["score"], info["seat"]):
            digest = zlib.crc32(np.asarray(part, "<i8").tobytes(), digest)
        if np.ndim(ended) == 0 and ended:
            seen, _ = env.reset()
    return digest


def player(name, preset="manille"):
    """A network is pinned by its weights, since its rounding depends on the CPU."""
    if network := AgentSpec.read(name).network(Rules.preset(preset)):
        return zlib.crc32(b"".join(array.tobytes() for _, array in sorted(network.weights.items())))
    return pairing(name, "expert-v1", {"deals": 200})


RESULTS = {f"evaluate {name}": partial(pairing, *terms) for name, terms in PAIRINGS.items()}
for name, options in SEATED.items():
    RESULTS[f"seat {name}"] = partial(one_seat, gymnasium.make, options)
    RESULTS[f"seats {name}"] = partial(one_seat, partial(gymnasium.make_vec, num_envs=6), options)
for name in (*partner_names("held-out"), *partner_names("training")):
    RESULTS[f"partner {name}"] = partial(player, name)
for preset in ("manille", "belgian", "macau"):
    RESULTS[f"policy-v2 {preset}"] = partial(player, "policy-v2", preset)


def plays_like(name, frozen):
    return all(
        ours[0] == theirs[0] and np.allclose(ours[1:], theirs[1:], 0, TOLERANCE[frozen])
        for ours, theirs in zip(search(name), json.loads(FROZEN.read_text())[frozen], strict=True)
    )


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("pimc-v1", "worlds=29"),
        ("ismcts-v1", "iterations=1999"),
        ("champion-v1", "worlds=90"),
        ("champion-v2", "worlds=200"),
    ],
)
def test_a_search_at_its_default_budget_and_at_no_other(name, other):
    assert plays_like(name, name)
    assert not plays_like(f"{name}:{other}", name)


@pytest.mark.parametrize("name", RESULTS)
def test_a_seed_gives_the_released_result(name):
    assert RESULTS[name]() == json.loads(FROZEN.read_text())[name]


if __name__ == "__main__":
    pinned = json.loads(FROZEN.read_text()) if FROZEN.exists() else {}
    for name, make in ({name: partial(search, name) for name in TOLERANCE} | RESULTS).items():
        pinned[name] = pinned.get(name) or make()
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in pinned.items())
    FROZEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
