"""Which shipped agents a run learns from, so that a benchmark can tell if a partner is held out."""

from collections.abc import Iterator
from typing import Any

from manille_agents import Mixture
from manille_agents.spec import AgentSpec, parse_mix
from manille_agents.spec.frozen import FROZEN
from manille_env import Rules
from manille_train.settings.common import CommonSettings


def shipped_agents_met(settings: CommonSettings) -> list[str]:
    """Those that it plays with or against, and those behind the networks that it builds on."""
    mixes = (parse_mix(name, getattr(settings, name)) for name in ("partners", "opponents"))
    met = {name for mix in mixes for player in mix for name in _names_in(player)}
    for source in (settings.start, getattr(settings, "reference", None)):
        if source not in (None, "uniform"):
            met |= _behind(AgentSpec.read(source), settings.game_rules)
    return sorted(met & FROZEN.keys())


def _names_in(player: Any) -> Iterator[str]:
    if isinstance(player, Mixture):
        for spec in player.specs:
            yield from _names_in(spec)
    elif not (isinstance(player, str) and player.partition(":")[0] in ("self", "past")):
        spec = AgentSpec.read(player)
        yield spec.shipped or spec.name
        if isinstance(policy := spec.options.get("policy"), AgentSpec):
            yield from _names_in(policy)


def _behind(source: AgentSpec, rules: Rules) -> set[str]:
    checkpoint = source.network(rules)
    return {*_names_in(source), *(checkpoint.training.get("met", []) if checkpoint else [])}
