"""What each piece of tuned training code gains: python benchmarks/training_kernels.py

In one PPO run, every other update has one piece replaced by its plain form. The gain is
that whole update's time over the mean of its two neighbours', and the table has the median. One
thread is timed by its CPU time. The second thread needs two idle cores.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, partial
from itertools import pairwise
from unittest.mock import patch

import torch
import tyro

from manille_env import BatchEnv, Snapshot
from manille_train import ppo, rollout
from manille_train.optimizer import Optimizer
from manille_train.runtime.machine import Machine
from timing import print_table


@cache
def torch_muon(ours: Optimizer) -> torch.optim.Muon:
    matrices = [weight for same in ours._matrices.values() for weight in same]
    return torch.optim.Muon(matrices, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")


def step_with_torch_muon(self: Optimizer, loss: torch.Tensor, learning_rate: float) -> None:
    for weight in self._weights:
        weight.grad = None
    loss.backward()
    torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
    for optimizer in (self._adam, torch_muon(self)):
        optimizer.param_groups[0]["lr"] = learning_rate
        optimizer.step()


def afterstates_in_a_batch(self, position, games, actions) -> rollout.Afterstates:
    """Step a `BatchEnv` of copies, and then again for as long as some move is forced."""
    copies = BatchEnv(len(games), rules=self.env.rules, on_illegal="forfeit")
    copies.restore(Snapshot(self.env.rules, position.game[games].numpy(), 0, True))
    step = copies.step(actions.numpy())
    rewards, last = step.rewards[:, 0].copy(), step.done.copy()
    while (forced := (step.action_mask.sum(1) == 1) & ~last).any():
        step = copies.step(step.action_mask.argmax(1), where=forced)
        rewards += step.rewards[:, 0]
        last |= step.done
    state, going_on = torch.as_tensor(copies.state()), torch.as_tensor(~last)
    side, banked, unit = self._scale(state)
    onward = self._seat(state) - self._seat(position.state)[games]
    players, paid = rollout._turned(position.players[games], onward), side * torch.tensor(rewards)
    return rollout.Afterstates(state, players, side, paid + banked * going_on, unit * going_on)


@contextmanager
def both_threads_in_torch() -> Iterator[None]:
    torch.set_num_threads(2)
    with patch.object(Machine, "aside", lambda _, work, *arguments: partial(work, *arguments)):
        yield
    torch.set_num_threads(1)


PIECES = {  # for each, its plain form and the run's settings
    "Muon in float32, in place of `torch.optim.Muon`": (
        partial(patch.object, Optimizer, "step", step_with_torch_muon),
        {"threads": 1, "optimizer": "muon"},
    ),
    "The fused residual step, in place of torch's operations": (
        partial(patch.object, Machine, "fast_math", lambda _: nullcontext()),
        {"threads": 1},
    ),
    "The kernel for afterstates, in place of a `BatchEnv` of copies": (
        partial(patch.object, rollout.RolloutCollector, "afterstates", afterstates_in_a_batch),
        {"threads": 1},
    ),
    "A thread for the critic, in place of two threads in torch": (
        both_threads_in_torch,
        {"threads": 2},
    ),
}


def gains(plain: Callable[[], AbstractContextManager], given: dict, rounds: int) -> list[float]:
    clock, ends = time.process_time if given["threads"] == 1 else time.perf_counter, []
    with ExitStack() as replaced, tempfile.TemporaryDirectory() as folder:

        def switch(_: dict[str, float]) -> bool:
            ends.append(clock())
            replaced.close()
            if len(ends) == 2 * rounds + 2:
                return False
            if len(ends) % 2 == 0:
                replaced.enter_context(plain())
            return True

        unwatched = {"save_every": 1e6, "evaluations": 0, "quiet": True}
        ppo.train(ppo.Settings(out=folder, minutes=600, **given, **unwatched), callback=switch)
    took = [end - start for start, end in pairwise(ends)]
    return [2 * took[n] / (took[n - 1] + took[n + 1]) for n in range(1, len(took), 2)]


def main(rounds: int = 7, only: str = "") -> None:
    """Time the pieces that have the text `only` in their name."""
    rows = []
    for name, (plain, given) in PIECES.items():
        if only in name:
            found = gains(plain, given, rounds)
            cells = f"{statistics.median(found):.2f}×", f"{min(found):.2f} to {max(found):.2f}"
            rows.append([name, *cells])
    print_table(["Piece", "Gain", "Range"], rows)


if __name__ == "__main__":
    tyro.cli(main)
