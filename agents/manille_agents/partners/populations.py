"""The two frozen populations. benchmarks/partner_pool.py chose them, and trained their networks."""

from collections.abc import Callable
from functools import partial

from manille_agents.neural.shipped import ShippedPolicy
from manille_agents.partners.habits import ASKS, BOLD, LONGEST, HabitualPlayer
from manille_agents.protocols import Agent
from manille_env.internal.checks import check_choice

NETWORK = None
WARNS = SHORTEST = TIMID = 0  # the opposites of the three flags

# Each member's habits, unless it is a network.
_POPULATIONS: dict[str, dict[str, int | None]] = {
    "held-out": {
        "stranger1-v1": NETWORK,
        "stranger2-v1": NETWORK,
        "stranger3-v1": NETWORK,
        "stranger4-v1": NETWORK,
        "stranger5-v1": NETWORK,
        "stranger6-v1": ASKS | SHORTEST | BOLD,
        "stranger7-v1": ASKS | SHORTEST | TIMID,
        "stranger8-v1": WARNS | LONGEST | BOLD,
        "stranger9-v1": WARNS | SHORTEST | BOLD,
    },
    "training": {
        "sparring1-v1": NETWORK,
        "sparring2-v1": NETWORK,
        "sparring3-v1": NETWORK,
        "sparring4-v1": NETWORK,
        "sparring5-v1": ASKS | LONGEST | BOLD,
        "sparring6-v1": ASKS | LONGEST | TIMID,
        "sparring7-v1": WARNS | LONGEST | TIMID,
        "sparring8-v1": WARNS | SHORTEST | TIMID,
    },
}


def partner_names(population: str = "held-out") -> tuple[str, ...]:
    """The names of a frozen population of partners for `manille`.

    Args:
        population: `held-out`, which teamwork is measured with, or `training`, to train with.
    """
    check_choice("population", population, _POPULATIONS)
    return tuple(_POPULATIONS[population])


def _make(name: str, habits: int | None, _seed: int | None) -> Agent:
    agent = ShippedPolicy(name) if habits is None else HabitualPlayer(habits)
    agent.name = name
    return agent


PARTNERS: dict[str, Callable[..., Agent]] = {
    name: partial(_make, name, habits)
    for members in _POPULATIONS.values()
    for name, habits in members.items()
}
