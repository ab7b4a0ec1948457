"""Carrying a network over from Manille to Macau, or back, as the start of a run.

The two games have the same derived features, but for the number of ranks. In both, the five
strongest ranks count 5 down to 1. So the ranks are matched from the top, and Macau's two extra ones
start as copies of Manille's lowest.
"""

from dataclasses import replace

import numpy as np

from manille_agents import Checkpoint
from manille_agents.neural import features
from manille_agents.neural.architecture import DERIVED, Architecture, ranks_of
from manille_env import Encoding, Rules

_OTHER_CALLS = 3  # Null, join and pass


def can_transfer(checkpoint: Checkpoint) -> bool:
    shape = checkpoint.architecture
    return isinstance(shape, Architecture) and shape.reads == DERIVED


def transfer(checkpoint: Checkpoint, rules: Rules) -> Checkpoint:
    encoding, weights = Encoding.of("full", rules), dict(checkpoint.weights)
    old, new = ranks_of(checkpoint.encoding), ranks_of(encoding)
    ranks = np.maximum(np.arange(new) + old - new, 0)

    for name in ("suit_in.weight", "shared_in.weight"):  # both end with a suit's rows of ranks
        facts, rows = np.split(weights[name], [-features.ROWS * old], axis=1)
        rows = rows.reshape(-1, features.ROWS, old)[..., ranks]
        weights[name] = np.hstack([facts, rows.reshape(len(facts), -1)])
    for name in ("suit_out.weight", "suit_out.bias"):  # the last output names the suit as trump
        weights[name] = weights[name][[*ranks, old]]

    if rules.game == "macau":
        del weights["calls_out.weight"], weights["calls_out.bias"]
    else:
        width = len(weights["suit_in.bias"])
        weights["calls_out.weight"] = np.zeros((_OTHER_CALLS, width), np.float32)
        weights["calls_out.bias"] = np.zeros(_OTHER_CALLS, np.float32)
    return replace(checkpoint, rules=rules, encoding=encoding, weights=weights)
