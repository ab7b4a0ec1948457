"""How a run starts: the settings in force, and the networks that it begins with.

A setting that the user gave is honoured or refused. One that was left out is decided by the
networks at hand, then by `start`, and then by the defaults.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from manille_agents import Checkpoint
from manille_agents.neural.architecture import DERIVED, Architecture
from manille_agents.neural.checkpoint import FILE_NAME
from manille_agents.spec import AgentSpec, parse_mix
from manille_agents.spec.lineage import shipped_agents_behind, shipped_agents_in
from manille_agents.spec.names import checkpoint_path, network_parts, network_text
from manille_env import Encoding, Rules
from manille_env.errors import InputError
from manille_env.internal.files import as_path, is_there
from manille_env.rules import describe_rules, parse_rules
from manille_train.custom_network import build_network, check_class
from manille_train.networks import SuitCritic, SuitNetwork, load_weights, rebuild
from manille_train.runtime.saved_run import STATE_FILE, read_state, resumed_settings
from manille_train.runtime.state import weights_of
from manille_train.settings.common import NO_CONTRACT, CommonSettings, Fixed
from manille_train.transfer import transfer, transfer_inputs
from manille_train.weights import uncompiled

S = TypeVar("S", bound=CommonSettings)


def read_start(settings: CommonSettings, resume: bool) -> AgentSpec | None:
    """A saved run holds the start's weights, so it goes on even if their file is gone."""
    if settings.start is None:
        return None
    path = checkpoint_path(settings.start)
    return None if resume and path and not is_there(path) else AgentSpec.read(settings.start)


def start_new(
    settings: S, start: AgentSpec | None, network: nn.Module | None, critic: nn.Module | None
) -> tuple[S, nn.Module]:
    """The settings in force, and the network to train. `start` is what `settings.start` names."""
    if start is not None:
        checkpoint = _stored_network(start, settings._game_rules)
        settings = settings._filled(_game_of(checkpoint, settings))
        settings = _with_network(settings, start, network, checkpoint.training.get("settings", {}))
        settings, network = _take_over(settings, checkpoint, network)
    else:
        settings = _with_network(settings, None, network, {})
        network = _named_network(settings) if settings.network else network
    _check_encoder(settings, network)

    own = set() if critic is None else {"critic"}
    own |= set() if isinstance(uncompiled(network), SuitNetwork | None) else {"network"}
    fixed = [*_fixed_by_network(settings, uncompiled(network)), *settings._fixed(own)]
    for each in fixed:
        _check_left_out(settings, each)
    values = [{name: value for name, value, _ in fixed}]
    values += [settings._defaults(case) for case in (*settings._cases(own), "usual")]
    settings = settings._filled(ChainMap(*values))
    if settings.contract == NO_CONTRACT:
        settings = replace(settings, contract=None)
    _check_effects(settings)
    if network is None:
        network = SuitNetwork(settings.encoding, settings.width, settings.blocks, settings._reads)
    return settings, network


def start_again(
    settings: S, start: AgentSpec | None, network: nn.Module | None, header: Mapping[str, Any]
) -> tuple[S, nn.Module]:
    """The saved run's settings, and a network of its shape for the training state to fill."""
    given = _with_network(settings, start, network, header["settings"])
    settings = resumed_settings(given, header)
    network = _named_network(settings) if given.network else network  # never one that a file names
    _check_encoder(settings, network)
    return settings, _built_in_to_resume(settings) if network is None else network


def _with_network(
    settings: S, start: AgentSpec | None, network: nn.Module | None, trained: Mapping[str, Any]
) -> S:
    """The settings with the class that the user named, and the options that it was trained with."""
    named = [text for text in (start and start.options.get("network"), settings.network) if text]
    if not named:
        return settings
    if network is not None:
        raise InputError(f"give one network: pass a module or name {named[0]}, not both")
    classes, options = zip(*map(network_parts, named), strict=True)
    if len(set(classes)) > 1:
        raise InputError(f"start and network name two classes, {' and '.join(classes)}: name one")
    return replace(settings, network=network_text(classes[0], options[0] | options[-1], trained))


def _named_network(settings: CommonSettings) -> nn.Module:
    return build_network(str(settings.network), settings.encoding)


def _built_in_to_resume(settings: CommonSettings) -> SuitNetwork:
    # The checkpoint also knows which inputs were chosen for a network that was passed in.
    shape: Architecture | str = "Class"
    if (saved := as_path(settings.out or "") / FILE_NAME).exists():
        shape = Checkpoint.load(saved).architecture
    elif settings.width is not None:
        return SuitNetwork(settings.encoding, settings.width, settings.blocks, settings._reads)
    if isinstance(shape, str):
        named = settings.network or f"your_module:{shape}"
        raise InputError(
            f"the run trains a custom network: add --network {named}, or pass it again in Python"
        )
    return SuitNetwork(settings.encoding, shape.width, shape.blocks, shape.reads)


def _stored_network(spec: AgentSpec, rules: Rules) -> Checkpoint:
    """The checkpoint or shipped policy that `start` names."""
    if (checkpoint := spec.network(rules)) is None:
        raise InputError(f"start must be a checkpoint or a policy, and {spec.title} is no network")
    if spec.options.keys() - {"network"}:
        raise InputError(f"start takes only a network's weights: give {spec.title} no options")
    return checkpoint


def stored_critic(folder: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A run's settings and its critic's weights. Only a training state holds those."""
    if not (as_path(folder) / STATE_FILE).exists():
        raise InputError(f"critic_start must be a run's folder, and {folder} has no {STATE_FILE}")
    header, arrays = read_state(folder)
    return header["settings"], weights_of("critic", arrays)


def load_critic(critic: nn.Module, folder: str) -> None:
    trained, weights = stored_critic(folder)
    try:
        if isinstance(critic, SuitCritic) and critic.architecture.reads == DERIVED:
            old = Encoding.of(critic.encoding.name, parse_rules(trained["rules"]))
            weights = transfer_inputs(weights, old, critic.encoding)
        critic.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except (KeyError, ValueError, RuntimeError):  # the arrays have other names or shapes
        raise InputError(
            f"{folder} has no critic of this run's shape: critic_start needs a PPO run with the "
            "same critic settings, and as many kinds of player in its mixes"
        ) from None


def shipped_agents_met(settings: CommonSettings) -> list[str]:
    """Those that the run plays with or against, and those behind the networks that it builds on."""
    met: set[str] = set()
    for mix in ("partners", "opponents"):
        for player in parse_mix(mix, getattr(settings, mix)):
            if not (isinstance(player, str) and player.partition(":")[0] in ("self", "past")):
                met |= shipped_agents_in(player)
    for source in settings._builds_on:
        met |= shipped_agents_behind(source, settings._game_rules)
    return sorted(met)


def _game_of(checkpoint: Checkpoint, settings: CommonSettings) -> dict[str, Any]:
    """The game that a checkpoint was trained on, less what depends on a part that was changed."""
    trained = checkpoint.training.get("settings", {})
    names = ["episode", "shuffle"]
    if settings.episode in (None, trained.get("episode")):
        names += ["reward", "match_equity"] if trained.get("episode") == "match" else ["reward"]
    if settings.shuffle in (None, trained.get("shuffle")) and trained.get("shuffle") == "hindu":
        names.append("shuffles")
    if settings._game_rules.game != "macau":
        names.append("contract")
    return {"rules": describe_rules(checkpoint.rules)} | {name: trained.get(name) for name in names}


def _take_over(
    settings: S, checkpoint: Checkpoint, network: nn.Module | None
) -> tuple[S, nn.Module]:
    encoder = checkpoint.training.get("settings", {}).get("encoder")
    if encoder and not callable(settings.observation):
        raise InputError(f"{settings.start} was trained on the encoder {encoder}: pass that too")
    if not callable(settings.observation):
        name = checkpoint.encoding.name
        _check_left_out(settings, Fixed("observation", name, str(settings.start)))
        settings = settings._filled({"observation": name})
    if checkpoint.rules.game != settings._game_rules.game:
        checkpoint = transfer(str(settings.start), checkpoint, settings._game_rules)
    if settings.network:
        check_class(network := _named_network(settings), checkpoint)
    if network is None:
        return settings, rebuild(checkpoint)
    load_weights(network, checkpoint)
    return settings, network


def _fixed_by_network(settings: CommonSettings, network: nn.Module | None) -> Iterator[Fixed]:
    if isinstance(network, SuitNetwork):
        shape, owner = network.architecture, settings.start or "your network"
        yield Fixed("width", shape.width, owner)
        yield Fixed("blocks", shape.blocks, owner)
        yield Fixed("derived_features", shape.reads == DERIVED, owner)
        yield Fixed("observation", network.encoding.name, owner)


def _check_left_out(settings: CommonSettings, fixed: Fixed) -> None:
    name, value, owner = fixed
    if (given := getattr(settings, name)) in (None, value):
        return
    if value is None:
        raise InputError(f"{name} has no effect on {owner}: leave it out")
    raise InputError(f"{owner} has {name} = {value}, not {given}: leave it out")


def _check_effects(settings: CommonSettings) -> None:
    usual = type(settings)()._filled(settings._defaults())
    for name, need in settings._without_effect().items():
        if getattr(settings, name) != getattr(usual, name):
            raise InputError(f"{name} has no effect without {need}: leave it out")


def _check_encoder(settings: CommonSettings, network: nn.Module | None) -> None:
    if callable(settings.observation) and isinstance(uncompiled(network), SuitNetwork | None):
        raise InputError("the built-in network cannot read your own encoder: pass a network too")
