"""Rules as one line of text, for flags and settings files: `belgian,target=61,redouble=false`."""

from dataclasses import asdict

from manille_env.errors import typed_integer
from manille_env.rules import PRESETS, Rules

_WORDS = {"true": True, "yes": True, "false": False, "no": False}


def parse_rules(text: str) -> Rules:
    preset, *items = (part.strip() for part in text.lower().split(","))
    changes: dict[str, object] = {}
    for item in items:
        name, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise ValueError(f"rules must look like belgian,target=61, and {text!r} does not")
        changes[name.replace("-", "_")] = _WORDS.get(value, typed_integer(value))
    return Rules.preset(preset, **changes)


def describe_rules(rules: Rules) -> str:
    """The shortest text that `parse_rules` reads back as these rules."""
    wanted = asdict(rules).items()
    texts = (
        [name]
        + [f"{key}={value}".lower() for key, value in wanted if getattr(preset, key) != value]
        for name, preset in PRESETS.items()
        if preset.game == rules.game
    )
    shortest = min(texts, key=len)
    return ",".join(shortest)
