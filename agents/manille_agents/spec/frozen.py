"""The shipped agents, by name."""

import inspect
from collections.abc import Callable

from manille_agents.heuristics.agent import BasicAgent, ExpertAgent
from manille_agents.neural.shipped import ShippedPolicy
from manille_agents.partners.populations import PARTNERS
from manille_agents.protocols import Agent
from manille_agents.random_agent import RandomAgent
from manille_agents.search.champion import Champion
from manille_agents.search.champion_v2 import ChampionV2
from manille_agents.search.ismcts import Ismcts
from manille_agents.search.oracle import Oracle
from manille_agents.search.pimc import Pimc


def _policy(name: str) -> Callable[..., Agent]:
    def make(seed: int | None, *, temperature: float = 0.0) -> Agent:
        return ShippedPolicy(name, temperature, seed)

    return make


# A versioned name plays the same for ever. To improve an agent, add a version below the last.
# Each takes a seed. Its keyword-only parameters are the options that a name can set.
PLAYERS: dict[str, Callable[..., Agent]] = {
    "random-v1": RandomAgent,
    "basic-v1": lambda _: BasicAgent(),
    "expert-v1": lambda _: ExpertAgent(),
    "policy-v1": _policy("policy-v1"),
    "policy-v2": _policy("policy-v2"),
    "pimc-v1": Pimc,
    "ismcts-v1": Ismcts,
    "champion-v1": Champion,
    "champion-v2": ChampionV2,
    "oracle-v1": lambda _: Oracle(),
}
FROZEN = PLAYERS | PARTNERS
NEWEST = {name.partition("-")[0]: name for name in FROZEN}
NAMES = (*NEWEST, *FROZEN)
BARE_PLAYER_NAMES = tuple(bare for bare, name in NEWEST.items() if name in PLAYERS)
PLAYER_NAMES = (*BARE_PLAYER_NAMES, *PLAYERS)
"""The agents that play every preset. The partners do not, so lists of agents leave them out."""


def options_of(name: str) -> dict[str, object]:
    """The options that a shipped agent's name can set, with their defaults."""
    parameters = inspect.signature(FROZEN[NEWEST.get(name, name)]).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY and p.name != "name"}


def budgets_of(name: str) -> list[str]:
    """The options that say how much a shipped agent searches."""
    return [option for option, default in options_of(name).items() if isinstance(default, int)]
