"""Which shipped agents a run learns from. Its checkpoints list them."""

from manille_agents.partners.lineage import shipped_agents_behind, shipped_agents_in
from manille_agents.spec import parse_mix
from manille_train.settings.common import CommonSettings


def shipped_agents_met(settings: CommonSettings) -> list[str]:
    """Those that it plays with or against, and those behind the networks that it builds on."""
    met: set[str] = set()
    for mix in ("partners", "opponents"):
        for player in parse_mix(mix, getattr(settings, mix)):
            if not (isinstance(player, str) and player.partition(":")[0] in ("self", "past")):
                met |= shipped_agents_in(player)
    for source in (
        getattr(settings, name, None) for name in ("start", "critic_start", "reference")
    ):
        if source not in (None, "uniform"):
            met |= shipped_agents_behind(source, settings.game_rules)
    return sorted(met)
