"""Behavioural cloning: `python -m manille_train.imitate deals.jsonl`.

The network is fitted to the recorded choices by cross-entropy, from what each seat could see. The
held-out deals are only measured. They choose no epoch or setting, so their agreement is unbiased.
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar

import torch
from rich.console import Console
from torch import Tensor, nn
from torch.nn import functional
from tyro.conf import Positional, arg

from manille_agents import Checkpoint
from manille_env.custom_encoder import CheckedEncoder
from manille_env.errors import DivergenceError, InputError
from manille_env.internal.checks import Between
from manille_env.internal.folders import claim_folder, new_folder_name
from manille_env.rules import parse_rules
from manille_eval.reports.report import printable
from manille_train.agent import check_scores, inference, mark_training, scores
from manille_train.demonstrations import Choices, DataSet, read_demonstrations
from manille_train.optimizer import Optimizer
from manille_train.rollout import select
from manille_train.runtime.folder import RunFolder, checkpoint_of
from manille_train.runtime.logs import History
from manille_train.runtime.machine import Machine, open_machine
from manille_train.runtime.monitor import Callback
from manille_train.runtime.run import _check_types, linear
from manille_train.runtime.saved_run import stored_settings
from manille_train.runtime.start import start_new
from manille_train.settings.common import NO_CONTRACT, CommonSettings
from manille_train.settings.fields import Observation, PathText, ReadBy, RulesText, Width, validate

__all__ = ["Settings", "train"]

_CHOICES_AT_FULL_DECAY = 40_000


def _paths(name: str, value: Any) -> tuple[str, ...]:
    paths = value if isinstance(value, list | tuple) else [value]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"{name} must be the path of a record's file, or a list of them")
    return tuple(map(os.fspath, paths))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Learn a policy that imitates recorded play."""

    records: Annotated[Positional[tuple[str, ...]], ReadBy(_paths), arg(metavar="FILE...")]
    """One or more files of recorded deals, all under the same rules."""
    player: str | None = None
    """Learn only from the seats of this player, or of a team such as policy+expert.
    By default, all four seats count."""
    calls: bool | None = None
    """Whether to learn the calls as well as the cards. By default they are learned, except from
    a file of ten or more deals that all have the same calls, as under a fixed contract.
    Calls that the record credits to another agent never count."""
    rules: RulesText | None = None
    """The rules that the records must have. By default, those of the first deal."""
    out: PathText | None = None
    """The run's folder. By default, a new folder is made under runs/."""
    held_out: Annotated[float, Between(0, 0.9, exclude_low=True)] = 0.1
    """The share of the deals, or of the matches, that is held out to measure the agreement."""
    seed: Annotated[int, Between(0)] = 0
    """The seed of the held-out deals, the initial weights and the order of the choices."""

    observation: Observation = "full"
    """The player's observation: full or basic. From Python it can also be your own encoder."""
    network: str | None = None
    """Your own network, as module:Class with any options, such as my_nets:Seq:width=64."""
    width: Width | None = None
    """The number of hidden units per suit in the built-in network. The default is 64."""
    blocks: Annotated[int, Between(0, 100)] | None = None
    """The number of residual blocks in the built-in network. The default is 2."""
    epochs: Annotated[int, Between(1, 100_000)] = 12
    """The number of passes over the recorded choices."""
    batch_size: Annotated[int, Between(1, 10**7)] = 256
    """The most choices in one gradient step."""
    optimizer: str = "muon"
    """The optimizer: soap, muon or adam."""
    learning_rate: Annotated[float, Between(0, 1000, exclude_low=True)] = 8e-3
    """The initial learning rate. It decays linearly to 0."""
    weight_decay: Annotated[float, Between(0, 1)] | None = None
    """Decoupled weight decay on the matrices, as in AdamW. More data needs less of it, so by
    default it is 40,000 divided by the number of choices, and at most 1."""

    device: str = "cpu"
    """The device that trains: cpu, cuda or cuda:N."""
    threads: Annotated[int, Between(1, 1024)] = 1
    """The number of CPU threads. More than one pays only for a larger network or batch."""
    quiet: bool = False
    """Do not show progress."""

    algorithm: ClassVar[str] = "imitate"

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, validate(type(self), name, value))
        self._common()

    def _common(self, **decided: Any) -> CommonSettings:
        """The settings that the other trainers have too, as the code shared with them wants."""
        shared = {each.name for each in fields(CommonSettings)}
        given = {n: value for n, value in vars(self).items() if n in shared and value is not None}
        return CommonSettings(**given | decided)


def train(
    settings: Settings, network: nn.Module | None = None, *, callback: Callback | None = None
) -> Path:
    """Train a player on records, and return the run's folder.

    The policy is saved after each epoch. Its checkpoint's `training["held_out"]` has the agreement.

    Args:
        settings: The run's settings.
        network: Your own module `network(observations, masks)`, which returns one logit per
            action. It is trained in place.
        callback: Is given the metrics of each epoch. If it returns False, the run stops.
    """
    _check_types(callback, network=network)
    out = settings.out or new_folder_name(settings.algorithm)
    with claim_folder(out, ["*"]) as path, open_machine(settings._common()) as machine:
        rules = None if settings.rules is None else parse_rules(settings.rules)
        deals = read_demonstrations(settings.records, settings.player, settings.calls, rules)
        data = DataSet(deals, settings.held_out, settings.seed)
        run = _Cloning(settings, data, network, machine, path)
        say = Console(stderr=True, quiet=settings.quiet, highlight=False).out
        say(_opening_line(data))
        try:
            for metrics in run.epochs():
                say(_epoch_line(metrics))
                if callback is not None and callback(dict(metrics)) in (False,):  # NumPy's too
                    break
        finally:  # also on Ctrl-C
            if done := len(run.history.rows):
                say(f"Saved {path} after epoch {done} of {settings.epochs}.")
    return path


class _Cloning:
    """One run: its network, the choices that it learns and is measured on, and its files."""

    def __init__(
        self,
        settings: Settings,
        data: DataSet,
        network: nn.Module | None,
        machine: Machine,
        path: Path,
    ) -> None:
        self._settings, self._data, self._machine = settings, data, machine
        machine.seed(settings.seed, 0)
        episode = "match" if data.scores_vary else "deal"
        common = settings._common(rules=data.rules, episode=episode, out=path)
        self._common, self._network = start_new(common, None, network, None)
        self._folder, self.history = RunFolder(common, machine.group, resume=False), History()

        seen = self._common.observation
        parts = data.encode(CheckedEncoder(seen, common.table) if callable(seen) else seen)
        self._learned, self._held_out = (Choices(*(t.to(machine.place) for t in p)) for p in parts)
        machine.prepare(self._network)
        check_scores(self._network, *(part[: settings.batch_size] for part in self._learned[:2]))
        fixed_target = None if data.scores_vary else data.rules.target
        mark_training(self._network, fixed_target, data.leaves_calls)
        usual_decay = min(1.0, _CHOICES_AT_FULL_DECAY / len(self._learned.action))
        self._decay = usual_decay if settings.weight_decay is None else settings.weight_decay

    def epochs(self) -> Iterator[dict[str, float]]:
        """Yield the metrics of each epoch, once it is saved."""
        settings, started = self._settings, time.monotonic()
        optimizer = Optimizer(self._network, settings.optimizer, self._decay, self._machine.group)
        for epoch in range(1, settings.epochs + 1):
            loss, measured = self._learn(optimizer, epoch), self._measure()
            if not math.isfinite(loss + measured["held_out_loss"]):
                raise DivergenceError(
                    f"the loss turned NaN in epoch {epoch}, so the run stopped. "
                    "A lower learning_rate may help"
                )
            self._folder.write_policy(self._checkpoint(epoch, measured), epoch == settings.epochs)
            spent = {"epochs": epoch, "decisions": epoch * len(self._learned.action)}
            metrics = spent | {"seconds": time.monotonic() - started, "loss": loss} | measured
            self.history.rows.append(metrics)
            self._folder.write_log("log.csv", self.history.to_csv())
            yield metrics

    def _learn(self, optimizer: Optimizer, epoch: int) -> float:
        """Make one pass over the choices, and return its mean loss."""
        settings, losses = self._settings, []
        order = torch.randperm(len(self._learned.action), device=self._machine.place)
        batches = order.tensor_split(math.ceil(len(order) / settings.batch_size))
        for number, rows in enumerate(batches):
            some = select(self._learned, rows)
            loss = functional.cross_entropy(self._logits(some), some.action)
            progress = (epoch - 1 + number / len(batches)) / settings.epochs
            optimizer.step(loss, linear(settings.learning_rate, 0, progress))
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def _measure(self) -> dict[str, float]:
        """The loss on the held-out choices, and how often the best action is the recorded one."""
        batches = zip(*(t.split(self._settings.batch_size) for t in self._held_out), strict=True)
        with inference(self._network):
            logits = torch.cat([self._logits(Choices(*batch)) for batch in batches])
        actions = self._held_out.action
        agrees, is_card = logits.argmax(1) == actions, actions < self._data.rules.num_cards
        kinds = {"": agrees, "card_": agrees[is_card], "call_": agrees[~is_card]}
        return {"held_out_loss": float(functional.cross_entropy(logits, actions))} | {
            f"{kind}agreement": int(each.sum()) / len(each)
            for kind, each in kinds.items()
            if len(each)
        }

    def _logits(self, choices: Choices) -> Tensor:
        with self._machine.fast_math():
            logits = scores(self._network, choices.observation, choices.mask)
        return logits.masked_fill(~choices.mask, -torch.inf)

    def _checkpoint(self, epoch: int, measured: dict[str, float]) -> Checkpoint:
        data, in_force = self._data, stored_settings(self._common)
        kept = {*vars(self._settings), "encoder", "episode"}
        settings = vars(self._settings) | {n: value for n, value in in_force.items() if n in kept}
        settings["weight_decay"] = self._decay
        # Any contract leaves the calls to `expert-v1`. This one lets a fine-tuning run learn them.
        settings["contract"] = NO_CONTRACT if data.leaves_calls else None
        training = {
            "algorithm": self._settings.algorithm,
            "settings": settings,
            "share_done": epoch / self._settings.epochs,
            "imitated": data.players,
            "met": data.shipped_agents,
            "learned": {"deals": len(data.learned), "choices": len(self._learned.action)},
            "held_out": {"deals": len(data.held_out), "choices": len(self._held_out.action)}
            | measured,
        }
        return checkpoint_of(self._network, self._common, training)


def _opening_line(data: DataSet) -> str:
    line = (
        f"Imitating {printable(', '.join(data.players))} in {len(data.learned):,} deals, with "
        f"{len(data.held_out):,} more held out."
    )
    left = " No call is learned (see --calls), so expert-v1 will make the calls."
    return line + left * data.leaves_calls


def _epoch_line(metrics: dict[str, float]) -> str:
    kinds = (kind for kind in ("card", "call") if f"{kind}_agreement" in metrics)
    parts = ", ".join(f"{kind}s {metrics[f'{kind}_agreement']:.1%}" for kind in kinds)
    return (
        f"epoch {metrics['epochs']:3}  {metrics['seconds']:5.0f} s  "
        f"agreement on held-out deals {metrics['agreement']:.1%} ({parts})"
    )


if __name__ == "__main__":
    from manille_app.cli import main

    sys.exit(main(["train", "imitate", *sys.argv[1:]]))
