"""What surrounds a trainer's loop: the budget, the schedules, measuring, saving and stopping."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import torch
from torch import Tensor, nn

from manille_eval import evaluate
from manille_train.agent import playing, scores, torch_agent
from manille_train.cluster import Cluster, join_cluster
from manille_train.display import Display
from manille_train.folder import RunFolder, Tally
from manille_train.keeper import Keeper, Stateful
from manille_train.logs import Logs
from manille_train.networks import SuitNetwork
from manille_train.optimizer import Optimizer
from manille_train.selfplay import SelfPlay
from manille_train.settings import CommonSettings
from manille_train.signals import StopRequest

Rows = TypeVar("Rows", bound=tuple[Tensor, ...])
Kept = TypeVar("Kept", bound=Stateful)

_EVALUATION_SEED = 2**31  # the same deals at each measurement, so that a curve is smooth


class Progress(float):
    """The share of the budget that is spent, from 0 to 1."""

    def between(self, start: float, end: float) -> float:
        return start + (end - start) * self


@contextmanager
def open_run(settings: CommonSettings, network: nn.Module | None, resume: bool) -> Iterator["Run"]:
    """Start or resume a run. The caller's random state and thread counts come back afterwards."""
    with ExitStack() as stack:
        cluster = stack.enter_context(join_cluster(settings.device))
        gpus = [cluster.place] if cluster.place.type == "cuda" else []
        stack.enter_context(torch.random.fork_rng(gpus))
        threads = torch.get_num_threads()  # read first: numba's start can change it
        stack.callback(torch.set_num_threads, threads)
        stack.callback(numba.set_num_threads, numba.get_num_threads())
        numba.set_num_threads(1)  # the games cost little, and two pools of threads would compete
        torch.set_num_threads(settings.threads or threads)
        try:
            yield Run(settings, network, resume, cluster, stack)
        except RuntimeError as error:  # torch has no class of its own for this on a CPU
            if not isinstance(error, torch.OutOfMemoryError) and "can't allocate" not in str(error):
                raise
            raise MemoryError(
                "out of memory: lower games or width, or raise minibatches"
            ) from error


class Run:
    def __init__(
        self,
        settings: CommonSettings,
        network: nn.Module | None,
        resume: bool,
        cluster: Cluster,
        stack: ExitStack,
    ) -> None:
        self._settings, self._cluster, self._stack = settings, cluster, stack
        self._files = RunFolder(settings, cluster, resume)
        self._display = stack.enter_context(Display(settings, cluster.leads))
        seeds = np.random.SeedSequence(settings.seed, spawn_key=(cluster.rank, self._files.update))
        torch_seed, deal_seed = map(int, seeds.generate_state(2, np.uint64))
        torch.manual_seed(torch_seed)

        if network is None:
            network = SuitNetwork(settings.encoding, settings.width, settings.blocks)
        self.network = network.to(cluster.place)
        self.games = SelfPlay(settings, self.network, cluster, deal_seed)
        self._check_network()
        self._keeper = Keeper(cluster)
        self._keeper.own |= {"games": self.games, "company": self.games.company}
        self._networks: list[nn.Module] = []
        self._recorded: dict[str, list[Tensor | float]] = defaultdict(list)

    @property
    def folder(self) -> Path:
        return self._files.path

    def optimize(self, name: str, network: nn.Module) -> Optimizer:
        """An optimiser for `network`. Both are saved with the run."""
        self._cluster.share(network.to(self._cluster.place).train())
        if self._settings.compile:
            network.compile(dynamic=True)
        optimizer = Optimizer(network, self._settings.optimizer, self._cluster)
        self._keeper.shared |= {name: network, f"{name}_optimizer": optimizer}
        self._networks.append(network)
        return optimizer

    def keep(self, name: str, part: Kept) -> Kept:
        """Save this rank's `part` with the run."""
        self._keeper.own[name] = part
        return part

    def record(self, **figures: Tensor | float) -> None:
        """Log figures. Those recorded several times in an update are averaged."""
        for name, figure in figures.items():
            self._recorded[name].append(figure.detach() if isinstance(figure, Tensor) else figure)

    def fast_arithmetic(self) -> AbstractContextManager[Any]:
        """bfloat16 on a GPU; nothing on a CPU."""
        return torch.autocast("cuda", torch.bfloat16, enabled=self._cluster.place.type == "cuda")

    def minibatches(self, data: Rows) -> Iterator[Rows]:
        """The rows in random order. Every rank gets as many minibatches, or none at all."""
        if not self._cluster.sum_numbers(len(data[0]))[0]:
            return
        order = torch.randperm(len(data[0]), device=self._cluster.place)
        for indices in order.tensor_split(self._settings.minibatches):
            yield type(data)(*(part.index_select(0, indices) for part in data))

    def updates(self) -> Iterator[Progress]:
        """Yield before each update, until the budget is spent or a stop is asked for."""
        settings, cluster = self._settings, self._cluster
        self._stack.enter_context(self._files.claim())
        tally, history = self._files.restore(self._keeper)
        logs = self._stack.enter_context(
            Logs(self.folder, history, settings.eval_against, cluster.leads)
        )
        if cluster.leads and settings.evaluations:
            self._measure(deals=2)  # compiles the opponent before the clock starts
        request = self._stack.enter_context(StopRequest())
        self._save(tally, logs)
        piece_ends = tally.seconds + 60 * (settings.stop_after or math.inf)
        saved_at, started, stopped = tally.seconds, time.monotonic() - tally.seconds, False

        while (progress := tally.share_of(settings)) < 1 and not stopped:
            self.games.company.before_update(tally.updates)
            yield Progress(progress)
            figures = self._finish_update(tally.updates + 1)

            # Every rank follows the leader's clock, and stops if any one is asked to.
            clock = (time.monotonic() - started) * cluster.leads
            seconds, asked = cluster.sum_numbers(clock, request.signal is not None)
            decisions = settings.games * settings.steps * cluster.size
            figures["decisions_per_second"] = decisions / max(seconds - tally.seconds, 1e-9)
            tally = Tally(tally.updates + 1, tally.decisions + decisions, seconds)
            stopped = asked > 0 or seconds >= piece_ends
            marks = [
                int(share * settings.evaluations) for share in (progress, tally.share_of(settings))
            ]
            if cluster.leads and marks[1] > marks[0]:
                figures |= self._measure(settings.eval_deals)
            logs.add(tally._asdict() | figures)
            self._display.show(tally.share_of(settings), logs.history)
            if (
                stopped
                or tally.share_of(settings) == 1
                or seconds - saved_at >= settings.save_every
            ):
                self._save(tally, logs)
                saved_at = seconds

        self._display.finish(self.folder, tally.share_of(settings), tally.decisions, tally.seconds)
        request.pass_on()

    def _finish_update(self, update: int) -> dict[str, float]:
        figures = {name: float(sum(all_) / len(all_)) for name, all_ in self._recorded.items()}
        self._recorded.clear()
        weights = [weight.detach().sum() for net in self._networks for weight in net.parameters()]
        losses = [figure for name, figure in figures.items() if name.endswith("loss")]
        if not math.isfinite(*self._cluster.sum_numbers(float(sum(weights)) + sum(losses))):
            raise FloatingPointError(
                f"the loss turned NaN in update {update}, so the run stopped; the last good "
                f"checkpoint is in {self.folder}. A lower learning_rate may help"
            )
        return figures

    def _measure(self, deals: int) -> dict[str, float]:
        agent = torch_agent(self.network, observation=self._settings.observation)
        result = evaluate(
            lambda: agent,
            self._settings.eval_against,
            rules=self.games.env.rules,
            deals=deals,
            seed=_EVALUATION_SEED,
            calls="expert-v1" if self._settings.contract else None,
        )
        return {"margin": result.margin, "margin_error": result.ci95[1] - result.margin}

    def _save(self, tally: Tally, logs: Logs) -> None:
        self._files.save(self._keeper, self.network, tally, logs.history)
        logs.flush()
        self._cluster.wait()  # no rank may go on to read the files before they are written

    def _check_network(self) -> None:
        position = self.games.position()
        with playing(self.network):
            shape = scores(self.network, position.observation, position.mask).shape
        if shape != position.mask.shape:
            raise ValueError(
                f"the network must return one number an action, shape "
                f"{tuple(position.mask.shape)}, not {tuple(shape)}"
            )
