"""The errors that bad input raises, and the checks that word them."""

import difflib
import importlib
import operator
import re
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

_BOOLS = (bool, np.bool_)


class ActionError(ValueError):
    """An action was refused. The game is as it was."""


class MalformedActionError(ActionError):
    """The value is no action of this game: not an integer, or out of range."""


class IllegalActionError(ActionError):
    """The action exists, but the rules do not allow it now."""


class VoidDealError(ValueError):
    """These cards deal `seat` a hand with no points. `hands` has all four."""

    def __init__(self, message: str, seat: int = 0, hands: Sequence[Sequence[Any]] = ()) -> None:
        super().__init__(message)
        self.seat, self.hands = seat, hands


def nearest(value: object, valid: list[str]) -> str:
    """A hint at the valid choice that is spelt most like `value`, if one is near."""
    matches = difflib.get_close_matches(str(value).lower(), valid, n=1)
    return f" (did you mean {matches[0]!r}?)" if matches else ""


def unknown(what: str, value: object, choices: Iterable[str]) -> ValueError:
    valid = list(choices)
    hint = nearest(value, valid)
    return ValueError(f"unknown {what} {value!r}{hint}; choose from {', '.join(valid)}")


def check_choice(what: str, value: object, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise unknown(what, value, choices)


def as_integer(value: Any) -> int | None:
    """Read a Python or NumPy integer, or a 0-d array of one. Bools and floats give None."""
    if isinstance(value, _BOOLS):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def typed_integer(text: str) -> int | str:
    """The number, if the text is one of a sane length. Else the text, for a check to refuse."""
    return int(text) if re.fullmatch(r"-?\d{1,20}", text) else text


def check_integer(what: str, value: object, low: int, high: int | None = None) -> int:
    number = as_integer(value)
    if number is None or number < low or (high is not None and number > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high}"
        raise ValueError(f"{what} must be an integer {span}, not {value!r}")
    return number


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an optional dependency, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed; it comes with the {extra!r} extra of manille-env: "
            f'run pip install ".[{extra}]" in the project\'s folder',
            name=error.name,
        ) from None
