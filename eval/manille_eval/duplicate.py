"""Duplicate matches: every deal is played twice with the teams swapped, so its luck cancels."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from manille_agents.players import Player, agent_of, derive_seed, label
from manille_env import BatchEnv, Record, Rules
from manille_env.errors import check_integer
from manille_env.record_files import check_new, to_line
from manille_env.rules import as_rules
from manille_env.storage import PathLike, open_atomically
from manille_eval.statistics import Evaluation
from manille_eval.tables import Seat, in_batches, play_deals

_Done: TypeAlias = tuple[np.ndarray, bytes]  # a job's pairs of margins, and its lines of record

# Deals are drawn a chunk at a time, and agents seeded a job at a time, so results do not depend
# on the workers. A job is a chunk, or a small part of one for agents that take one deal at a time.
CHUNK = 500
SMALL_JOB = 10
JOBS_AHEAD = 8  # for each worker: what is done early waits in memory for its turn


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
    record: PathLike | None = None,
) -> Evaluation:
    """Play `deals` duplicate deals between two teams.

    A player is anything that `make_agent` takes, a function that returns an agent, or an agent,
    which is then copied for each seat. `calls` names trump and joins for all four seats.
    `partner` takes the second seat of A's team. `progress` is told the number of deals done.
    `record` names a new file, which gets both plays of each deal.
    """
    rules, seed = as_rules(rules), check_integer("seed", seed, 0)
    match = _Match(a, b, partner, calls, rules, seed, recorded=record is not None)
    deals, workers = check_integer("deals", deals, 1), check_integer("workers", workers, 1)
    if record is not None:
        check_new(record)
    seats = match.seats(0, 0)  # a wrong name fails here, before any worker starts
    size = CHUNK if in_batches(seats) else SMALL_JOB
    jobs = [range(first, min(first + size, deals)) for first in range(0, deals, size)]
    results = []
    with (
        nullcontext() if record is None else open_atomically(record) as file,
        _mapper(min(workers, len(jobs))) as mapper,
    ):
        for job, (result, lines) in zip(jobs, mapper(match.play, jobs), strict=True):
            results.append(result)
            if file is not None:
                file.write(lines)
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
    recorded: bool

    def play(self, job: range) -> _Done:
        chunk_start = job.start - job.start % CHUNK
        dealer = BatchEnv(job.stop - chunk_start, self.rules, observation="basic")
        dealer.reset(seed=derive_seed(self.seed, chunk_start))
        games = [dealer.game(deal - chunk_start) for deal in job]
        outcomes, lines = [], []
        for a_team in range(2):
            seats = self.seats(job.start, a_team)
            played = play_deals(games, seats)
            outcomes.append(played.outcomes)
            if self.recorded:
                names, ends = self._names(a_team, seats), enumerate(played.ends, job.start + 1)
                lines.append([to_line(Record.of(end, names, deal)) for deal, end in ends])
        pairs = map("".join, zip(*lines, strict=True))
        return (outcomes[0] - outcomes[1]) / 2, "".join(pairs).encode()

    def seats(self, first: int, a_team: int) -> list[Seat]:
        """New agents for each table, so that none has seen these deals from the other side."""
        seats = []
        for seat, player in enumerate(self._players(a_team)):
            agent = caller = agent_of(player, derive_seed(self.seed, first, a_team, seat))
            if self.calls is not None:  # seeded alike at both tables, to make the same calls
                caller = agent_of(self.calls, derive_seed(self.seed, first, 2, seat))
            seats.append(Seat(agent, caller))
        return seats

    def _players(self, a_team: int) -> list[Player]:
        players = [self.b] * 4
        players[a_team] = self.a
        players[a_team + 2] = self.a if self.partner is None else self.partner
        return players

    def _names(self, a_team: int, seats: list[Seat]) -> list[str]:
        calls = "" if self.calls is None else f", calls by {label(self.calls, seats[0].caller)}"
        seated = zip(self._players(a_team), seats, strict=True)
        return [label(player, seat.player) + calls for player, seat in seated]


@contextmanager
def _mapper(workers: int) -> Iterator[Callable[..., Iterator[_Done]]]:
    """A `map` that uses one core a worker."""
    if workers > 1:
        spawn = multiprocessing.get_context("spawn")  # numba's threads do not survive a fork
        pool = ProcessPoolExecutor(workers, spawn, initializer=_start_worker)
        try:
            yield partial(_map_ahead, pool, JOBS_AHEAD * workers)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    threads = numba.get_num_threads()
    with _use_one_core():
        try:
            yield map
        finally:
            numba.set_num_threads(threads)


def _map_ahead(
    pool: Executor, most: int, play: Callable[[range], _Done], jobs: Iterable[range]
) -> Iterator[_Done]:
    """`pool.map`, with no more than `most` jobs handed out at a time."""
    waiting: deque[Future[_Done]] = deque()
    for job in jobs:
        waiting.append(pool.submit(play, job))
        if len(waiting) == most:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _start_worker() -> None:
    _use_one_core()
    sys.stdout = sys.stderr  # what an agent prints must not get into the caller's output
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker with no traceback


def _use_one_core() -> threadpool_limits:
    numba.set_num_threads(1)
    return threadpool_limits(1)
