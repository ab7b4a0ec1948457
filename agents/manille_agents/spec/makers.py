"""Making an agent from a user's class, function or object."""

import importlib
import inspect
import random
import sys
from collections.abc import Callable, Mapping
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from manille_agents.adapter import Adapter, is_agent
from manille_agents.seeds import GlobalStreams, derive_seed
from manille_agents.spec.options import arguments_for, literal
from manille_env.errors import InputError, MissingExtraError
from manille_env.internal.checks import nearest

FAILURES = (Exception, SystemExit)
"""What a user's code can raise, apart from an interruption."""


def is_factory(candidate: object) -> bool:
    return isinstance(candidate, type) or (callable(candidate) and not is_agent(candidate))


def import_object(name: str, what: str = "agent") -> Any:
    """What `module:attribute` names, in an installed module or one in the current folder."""
    module_name, _, attribute = name.partition(":")
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # a console script does not look there by itself
    try:
        with GlobalStreams(0, active=module_name not in sys.modules):
            module = importlib.import_module(module_name)
    except FAILURES as error:
        is_missing = isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        )
        cause = None if is_missing or isinstance(error, MissingExtraError) else error
        raise InputError(f"cannot load the {what} {name}: {_described(error)}") from cause
    try:
        return attrgetter(attribute)(module)
    except AttributeError as error:
        raise InputError(f"cannot load the {what} {name}: {error}") from None


def from_import(name: str, written: Mapping[str, str], seed: int | None) -> Any:
    factory = import_object(name)
    if not is_factory(factory):
        raise InputError(
            f"{name} must be a class or a function that makes an agent, so that each seat gets "
            f"its own; it is a {type(factory).__name__} object"
        )
    return from_factory(factory, name, written, seed)


def from_factory(
    factory: Callable[..., Any], name: str, written: Mapping[str, str], seed: int | None
) -> Any:
    """Call it with the options that it takes, and with `seed` if it takes one."""
    signature = inspect.signature(factory)
    arguments = arguments_for(factory, name, written)
    left = {option: literal(text) for option, text in written.items() if option not in arguments}
    if takes_seed := "seed" in signature.parameters:
        arguments.setdefault("seed", seed)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"{name} must take no argument but `seed`: {error}") from None
    adapter = Adapter(call_factory(factory, f"the agent {name}", arguments), name)
    try:
        if not takes_seed and seed is not None:
            adapter.reseed(seed)
        return with_options(adapter.agent, name, left, seed)
    except BaseException:
        adapter.close()
        raise


def call_factory(factory: Callable[..., Any], what: str, arguments: Mapping[str, Any]) -> Any:
    try:
        return factory(**arguments)
    except FAILURES as error:
        raise InputError(f"cannot make {what}: {_described(error)}") from error


def with_options(agent: Any, name: str, options: Mapping[str, Any], seed: int | None) -> Any:
    """A network takes a temperature after it is made. No agent takes anything else then."""
    for option in options.keys() - {"temperature"}:
        hint = nearest(option, ["temperature"])
        raise InputError(f"{name} takes no option {option!r}{hint}")
    return Adapter(agent, name).with_temperature(options["temperature"], seed) if options else agent


def from_object(original: object, name: str, seed: int | None) -> Any:
    """A deep copy with random streams of its own, or all the copies would draw the same numbers."""
    copied: dict[int, Any] = {}
    try:
        agent = deepcopy(original, copied)
    except FAILURES as error:
        raise InputError(
            f"cannot copy {name} for each seat ({_described(error)}): give its class, or a "
            "function that makes it"
        ) from error
    copied.pop(id(copied), None)  # where deepcopy keeps the originals alive
    parts = [part for part in copied.values() if is_random_stream(part) or _can_reseed(part)]
    for number, part in enumerate(parts):
        _reseed(part, seed if seed is None or part is agent else derive_seed(seed, number))
    return agent


def is_random_stream(part: object) -> bool:
    kinds = np.random.Generator | np.random.BitGenerator | np.random.RandomState | random.Random
    return isinstance(part, kinds) or hasattr(type(part), "manual_seed")  # the last is torch's


def _can_reseed(part: object) -> bool:
    return hasattr(type(part), "reseed") and not isinstance(part, Adapter)


def _reseed(part: Any, seed: int | None) -> None:
    if _can_reseed(part):
        part.reseed(seed)
    elif isinstance(part, np.random.Generator | np.random.BitGenerator):
        bits: Any = getattr(part, "bit_generator", part)
        bits.state = type(bits)(seed).state
    elif seed is not None and hasattr(part, "manual_seed"):
        part.manual_seed(seed)
    else:
        part.seed(*([] if seed is None else [seed]))


def _described(error: BaseException) -> str:
    plain = isinstance(error, ImportError | InputError)
    return str(error) if plain else f"{type(error).__name__}: {error}"
