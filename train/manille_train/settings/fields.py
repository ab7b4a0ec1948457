"""The types of settings, and how a value from Python, a flag or a file is read as one."""

import numbers
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, TypeAlias

import numpy as np
from tyro.constructors import PrimitiveConstructorSpec

from manille_agents.spec import AgentSpec, parse_mix
from manille_agents.spec.names import PROGRAM
from manille_env import Rules, View
from manille_env.errors import InputError
from manille_env.internal.checks import Between, field_parts
from manille_env.rules import describe_rules


@dataclass(frozen=True)
class ReadBy:
    """Marks a setting with the function that takes its name and a value, and returns the value."""

    read: Callable[[str, Any], Any]


def validate(kind: type, name: str, value: Any) -> Any:
    """The value as the type of the field `name` of the dataclass `kind`, or an `InputError`."""
    parts = field_parts(kind)[name]
    value = value.item() if isinstance(value, np.generic) else value
    if value is None and NoneType in parts:
        return None
    for part in parts:
        if isinstance(part, ReadBy):
            return part.read(name, value)
        if isinstance(part, Between):
            is_whole = int in parts and isinstance(value, float) and value.is_integer()  # as 1e8 is
            return part.check(name, int(value) if is_whole else value, is_integer=int in parts)
    if bool in parts and not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return _text(name, value) if parts[0] in (str, str | None) else value


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}")
    return value


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _path(name: str, value: Any) -> str:
    return _text(name, _path_as_text(value))


def _rules(name: str, value: Any) -> str:
    return describe_rules(value) if isinstance(value, Rules) else _text(name, value)


def _observation(name: str, value: Any) -> Any:
    return value if callable(value) else _text(name, value)


def _player(name: str, value: Any) -> Any:
    players = [*value] if isinstance(value, Mapping | tuple | list) else [value]
    texts = (player.title if isinstance(player, AgentSpec) else player for player in players)
    if any(isinstance(text, str) and re.search(rf"(?<!\w){PROGRAM}", text) for text in texts):
        raise InputError(
            f"training takes no program in {name}: its settings are stored, and a stored file "
            "never starts one. manille train imitate makes a policy from a record of its play"
        )
    return _path(name, value) if isinstance(value, os.PathLike | numbers.Number | None) else value


def _mix(name: str, value: Any) -> Any:
    """Text, if that can say the same. A mix with objects in it stays a mapping."""
    if not isinstance(value, Mapping):
        return _player(name, value)
    _player(name, value)
    weights = {_path_as_text(player): weight for player, weight in value.items()}
    shares = parse_mix(name, weights)
    with suppress(InputError):
        if all(isinstance(p, str) for p in weights) and parse_mix("", mix_text(weights)) == shares:
            return mix_text(weights)
    return weights


def player_text(player: Any) -> str:
    """What a saved run calls a player or a team."""
    if isinstance(player, tuple | list):
        return "+".join(map(player_text, player))
    return player if isinstance(player, str) else AgentSpec.parse(player).name


def mix_text(mix: Any) -> str:
    if not isinstance(mix, Mapping):
        return player_text(mix)
    return ",".join(f"{player_text(player)}={weight}" for player, weight in mix.items())


# For a setting that is text on the command line, and can also be an object in Python.
_AS_TEXT = PrimitiveConstructorSpec[Any](
    nargs=1,
    metavar="STR",
    instance_from_str=lambda words: words[0],
    is_instance=lambda _: True,
    str_from_instance=lambda value: [str(value)],
)

PathText: TypeAlias = Annotated[str, ReadBy(_path)]
RulesText: TypeAlias = Annotated[str, ReadBy(_rules)]
Observation: TypeAlias = Annotated[str | Callable[[View], Any], ReadBy(_observation), _AS_TEXT]
AnyPlayer: TypeAlias = Annotated[Any, ReadBy(_player), _AS_TEXT]
Mix: TypeAlias = Annotated[Any, ReadBy(_mix), _AS_TEXT]

# The limits are generous. They are there so that a slip of the keyboard is refused at once.
Decisions: TypeAlias = Annotated[int, Between(1, 10**15)]
Width: TypeAlias = Annotated[int, Between(1, 8192)]
Fraction: TypeAlias = Annotated[float, Between(0, 1)]
Coefficient: TypeAlias = Annotated[float, Between(0, 10**6)]
