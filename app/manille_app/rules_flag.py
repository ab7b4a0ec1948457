"""The `--rules` flag of the commands that take agents."""

from manille_agents.checkpoint import Checkpoint
from manille_agents.registry import checkpoint_path
from manille_env import Rules
from manille_env.rules_text import parse_rules


def choose_rules(flag: str | None, *agents: str) -> Rules:
    """The flag's rules, or else those that the first checkpoint was trained under."""
    if flag is not None:
        return parse_rules(flag)
    path = next(filter(None, map(checkpoint_path, agents)), None)
    return Rules.preset("manille") if path is None else Checkpoint.load(path).rules
