"""Which shipped agents are behind a player. A benchmark tells from it if a partner is held out."""

from collections.abc import Iterator

from manille_agents.mixture import Mixture
from manille_agents.spec import AgentSpec, Player
from manille_env import Rules


def shipped_agents_in(player: Player) -> set[str]:
    """Those that it is, or holds as a mixture's member or as a search's policy."""
    return {spec.shipped for spec in _parts(player) if spec.shipped}


def shipped_agents_behind(player: Player, rules: Rules) -> set[str]:
    """The same, together with those that any of its checkpoints met in training."""
    checkpoints = filter(None, (spec.network(rules) for spec in _parts(player)))
    return shipped_agents_in(player).union(*(each.training.get("met", []) for each in checkpoints))


def _parts(player: Player) -> Iterator[AgentSpec]:
    yield (spec := AgentSpec.read(player))
    if not spec.settled and isinstance(agent := spec.make(0), Mixture):
        for member in agent.specs:
            yield from _parts(member)
    if isinstance(policy := spec.options.get("policy"), AgentSpec):
        yield from _parts(policy)
