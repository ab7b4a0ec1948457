"""Duplicate matches: every deal is played twice with the teams swapped, so its luck cancels."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import TypeAlias

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from manille_agents import Agent, CheatingAgent, make_agent
from manille_agents.registry import as_agent, frozen_name
from manille_env import BatchEnv, Rules
from manille_env.errors import check_integer
from manille_env.rules import as_rules
from manille_env.storage import PathLike
from manille_eval.statistics import Evaluation
from manille_eval.tables import Seat, in_batches, play_deals

Player: TypeAlias = PathLike | Callable[[], Agent] | Agent

# Deals are drawn a chunk at a time, and agents seeded a job at a time, so results do not depend
# on the workers. A job is a chunk, or a small part of one for agents that take one deal at a time.
CHUNK = 500
SMALL_JOB = 10


def evaluate(
    a: Player,
    b: Player,
    *,
    rules: Rules | str = "manille",
    deals: int = 1000,
    seed: int = 0,
    calls: Player | None = None,
    partner: Player | None = None,
    workers: int = 1,
    progress: Callable[[int], None] | None = None,
) -> Evaluation:
    """Play `deals` duplicate deals between two teams.

    A player is anything that `make_agent` takes, a function that returns an agent, or an agent,
    which is then copied for each seat. `calls` names trump and joins for all four seats.
    `partner` takes the second seat of A's team. `progress` is told the number of deals done.
    """
    match = _Match(a, b, partner, calls, as_rules(rules), check_integer("seed", seed, 0))
    deals, workers = check_integer("deals", deals, 1), check_integer("workers", workers, 1)
    seats = match.seats(0, 0)  # a wrong name fails here, before any worker starts
    size = CHUNK if in_batches(seats) else SMALL_JOB
    jobs = [range(first, min(first + size, deals)) for first in range(0, deals, size)]
    results = []
    with _mapper(min(workers, len(jobs))) as mapper:
        for job, result in zip(jobs, mapper(match.play, jobs), strict=True):
            results.append(result)
            if progress is not None:
                progress(job.stop)
    pairs = np.concatenate(results)
    return Evaluation(
        a=label(a, seats[0].player),
        b=label(b, seats[1].player),
        partner=None if partner is None else label(partner, seats[2].player),
        calls=None if calls is None else label(calls, seats[0].caller),
        rules=match.rules,
        seed=match.seed,
        pair_margins=pairs[:, 0],
        pair_card_margins=pairs[:, 1],
    )


@dataclass(frozen=True)
class _Match:
    a: Player
    b: Player
    partner: Player | None
    calls: Player | None
    rules: Rules
    seed: int

    def play(self, job: range) -> np.ndarray:
        chunk_start = job.start - job.start % CHUNK
        dealer = BatchEnv(job.stop - chunk_start, self.rules, observation="basic")
        dealer.reset(seed=self._derive(chunk_start))
        games = [dealer.game(deal - chunk_start) for deal in job]
        as_even, as_odd = (play_deals(games, self.seats(job.start, team)) for team in range(2))
        return (as_even - as_odd) / 2

    def seats(self, first: int, a_team: int) -> list[Seat]:
        """New agents for each table, so that none has seen these deals from the other side."""
        players = [self.b] * 4
        players[a_team] = self.a
        players[a_team + 2] = self.a if self.partner is None else self.partner
        seats = []
        for seat, player in enumerate(players):
            agent = caller = _make(player, self._derive(first, a_team, seat))
            if self.calls is not None:  # seeded alike at both tables, to make the same calls
                caller = _make(self.calls, self._derive(first, 2, seat))
            seats.append(Seat(agent, caller))
        return seats

    def _derive(self, *path: int) -> int:
        return int(np.random.SeedSequence(self.seed, spawn_key=path).generate_state(1)[0])


def _make(player: Player, seed: int) -> Agent:
    if isinstance(player, str | os.PathLike):
        return make_agent(player, seed)
    is_maker = isinstance(player, type) or (callable(player) and not isinstance(player, Agent))
    return as_agent(player() if is_maker else deepcopy(player), _name(player))  # type: ignore[operator]


def label(player: Player, agent: Agent) -> str:
    """How a player appears in results. `agent` is one that was made from it."""
    return _name(player) + " (cheats)" * isinstance(agent, CheatingAgent)


def _name(player: Player) -> str:
    if isinstance(player, str | os.PathLike):
        return frozen_name(player)
    return getattr(player, "__name__", type(player).__name__)


@contextmanager
def _mapper(workers: int) -> Iterator[Callable[..., Iterator[np.ndarray]]]:
    """A `map` that uses one core a worker."""
    if workers > 1:
        spawn = multiprocessing.get_context("spawn")  # numba's threads do not survive a fork
        pool = ProcessPoolExecutor(workers, spawn, initializer=_start_worker)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
        return
    threads = numba.get_num_threads()
    with _use_one_core():
        try:
            yield map
        finally:
            numba.set_num_threads(threads)


def _start_worker() -> None:
    _use_one_core()
    sys.stdout = sys.stderr  # what an agent prints must not get into the caller's output
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker with no traceback


def _use_one_core() -> threadpool_limits:
    numba.set_num_threads(1)
    return threadpool_limits(1)
