"""The file that a run resumes from: reading any version of it, and checking that it is this run."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from manille_agents.neural.architecture import size_of
from manille_agents.spec import names, parse_mix
from manille_agents.spec.options import literal
from manille_env.errors import InputError
from manille_env.internal.files import MB, Format, PathLike, as_path
from manille_train.runtime.state import Counters, weights_of
from manille_train.settings.common import FREE_ON_RESUME, NO_CONTRACT, CommonSettings
from manille_train.settings.fields import mix_text, player_text

S = TypeVar("S", bound=CommonSettings)

STATE_FILE = "state.safetensors"
STATE_FORMAT = Format("training state", version=3, most_bytes=16_000 * MB)

# The defaults of version 1, for the settings whose default has changed or that it did not have.
_VERSION_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "dmc": {"derived_features": False, "match_equity": False},
    "ppo": {"derived_features": False, "match_equity": False, "weight_decay": 0.0}
    | {"afterstates": False, "actor_share": 1.0, "critic_pace": 1.0, "critic_warmup": 0.0},
}
_NEW_IN_VERSION_3: dict[str, Any] = {"starts": None, "permute_suits": False, "network": None}
_MIXES = ("opponents", "partners")
_ALONE = ("eval_against", "reference")
_PLAYERS = (*_MIXES, *_ALONE)


def read_state(folder: PathLike | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and the arrays of the saved run in a folder, in the newest version's form."""
    if folder is None:
        raise InputError("to resume, name the run's folder: --resume runs/first")
    path = as_path(folder) / STATE_FILE
    if not path.exists():
        raise FileNotFoundError(f"there is no run to resume in {folder}: it has no {STATE_FILE}")
    header, arrays = STATE_FORMAT.read(path)
    try:
        sizes = _sizes(header["algorithm"], arrays)
        if header["version"] < 3:
            header = _migrate(header, sizes)
        settings = header["settings"]
        fits = all(settings[name] in (None, size) for name, size in sizes.items())
        fits &= settings["games"] == len(arrays["rank0/games/games"])
        fits &= all(isinstance(settings.get(name, ""), str) for name in _PLAYERS)
        fits &= isinstance(settings.get("network"), str | None)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: its header cannot be read ({error})") from None
    if not fits:
        raise InputError(f"{path} is damaged: its settings do not fit its contents")
    return header, arrays


def _sizes(algorithm: str, arrays: Mapping[str, np.ndarray]) -> dict[str, int | None]:
    """The settings for the networks' sizes, as their weights show them. A custom one has none."""
    prefixes = {"actor": "", "critic": "critic_"} if algorithm == "ppo" else {"network": ""}
    sizes: dict[str, int | None] = {}
    for network, prefix in prefixes.items():
        width, blocks = size_of(weights_of(network, arrays)) or (None, None)
        sizes |= {f"{prefix}width": width, f"{prefix}blocks": blocks}
    return sizes


def _migrate(header: dict[str, Any], sizes: dict[str, int | None]) -> dict[str, Any]:
    """Versions 1 and 2 have no digests, and also stored the settings that had no effect."""
    settings = _NEW_IN_VERSION_3 | header["settings"] | sizes
    if header["algorithm"] == "ppo":
        settings["off_belief"] = False
    if header["version"] == 1:
        settings = _VERSION_1_DEFAULTS[header["algorithm"]] | settings
        opponent = settings.get("eval_against", "expert-v1")  # the first runs had no such setting
        header = header | {"opponents": [[0, opponent]]}
    if header["algorithm"] == "ppo" and not (sizes["critic_width"] and settings["critic_sees_all"]):
        settings["afterstates"] = False
    return header | {"settings": settings, "players": {}}


def stored_settings(settings: CommonSettings) -> dict[str, Any]:
    """The settings as a header holds them. A user's encoder and agents are known by name."""
    stored = settings._as_dict() | {"out": None, "stop_after": None}
    stored |= {name: mix_text(stored[name]) for name in _MIXES}
    stored |= {name: player_text(stored[name]) for name in _ALONE if name in stored}
    if callable(encoder := settings.observation):
        name = getattr(encoder, "__name__", type(encoder).__name__)
        stored |= {"observation": "full", "encoder": name}
    return stored


def resume_command(settings: CommonSettings, folder: Path, all_named: bool) -> str:
    """What to tell the user of a stopped run. A command line can name no module or other object."""
    players = (value for name, value in settings._as_dict().items() if name in _PLAYERS)
    if not all_named or not all(isinstance(player, str) for player in players):
        return f"call train again, with out={str(folder)!r} and resume=True"
    flags = flags_to_repeat(stored_settings(settings)).values()
    return shlex.join(["manille", "train", "--resume", str(folder), *flags])


def flags_to_repeat(stored: Mapping[str, Any]) -> dict[str, str]:
    """For each stored setting that names code, the flag with which the user names it again."""
    flags = {"network": f"--network={stored['network']}"} if stored.get("network") else {}
    for name in _PLAYERS:
        if (text := stored.get(name)) is not None:
            alone = names.players_of(text) if name == "eval_against" else [text]
            players = parse_mix(name, text) if name in _MIXES else alone
            if any(map(_names_code, players)):
                flags[name] = f"--{name.replace('_', '-')}={text}"
    return flags


def check_named_again(stored: Mapping[str, Any], named: Collection[str]) -> None:
    """Refuse a command line that would leave it to the state file to choose the code that runs."""
    if "encoder" in stored:
        raise InputError(
            f"the run reads your own encoder, {stored['encoder']}: resume it in Python"
        )
    if missing := [flag for name, flag in flags_to_repeat(stored).items() if name not in named]:
        raise InputError(
            "the saved run names code to import, and a stored file never chooses what runs. "
            f"If you trust it, add: {shlex.join(missing)}"
        )


def _names_code(player: str) -> bool:
    """Whether reading this player could import a module. In doubt, it could."""
    agent, written = names.split_options(player)
    if names.is_import(agent):
        return True
    for option, value in names.read_options(str(agent), written, "temperature=1").items():
        is_number = option != "belief" and isinstance(literal(value), int | float)
        if _names_code(value) if option == "policy" else not is_number:
            return True
    return False


def resumed_settings(settings: S, header: Mapping[str, Any]) -> S:
    """The saved run's settings, with those that may change. Another run's are refused."""
    saved = {"algorithm": header["algorithm"], "encoder": None} | header["settings"]
    given = {"algorithm": settings.algorithm, "encoder": None} | stored_settings(settings)
    inherited = {name: value for name, value in settings._defaults().items() if given[name] is None}
    for name, value in given.items():
        if name in FREE_ON_RESUME or name not in saved:
            continue
        if value is None and name != "encoder":
            inherited[name] = saved[name]
        elif (name, value, saved[name]) == ("contract", NO_CONTRACT, None):
            inherited[name] = None
        elif value != saved[name] and (name, saved[name]) != ("network", None):
            raise InputError(
                f"{settings.out} was started with {name} = {saved[name]!r}, and cannot be "
                f"resumed with {value!r}"
            )
    _check_budget(settings, saved, Counters(**header["tally"]))
    return replace(settings, **inherited)


def _check_budget(settings: CommonSettings, saved: Mapping[str, Any], counters: Counters) -> None:
    same_budget = (saved["minutes"], saved["decisions"]) == (settings.minutes, settings.decisions)
    if not same_budget and counters.progress(settings) == 1:
        raise InputError(
            f"{settings.out} has had {counters.seconds / 60:.1f} minutes and "
            f"{counters.decisions:,} decisions already. The budget is for the whole run: give a "
            "larger one, and use --stop-after for the length of one piece"
        )
