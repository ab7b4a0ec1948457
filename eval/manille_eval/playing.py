"""Playing pairings to their results, with a journal or a record if one is wanted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import takewhile
from typing import TypeAlias

from manille_env.internal.files import PathLike, as_path, open_new
from manille_eval.arena.audit import discard_outdated
from manille_eval.arena.executors import open_engine
from manille_eval.arena.jobs import Done, Fault
from manille_eval.arena.journal import Journal
from manille_eval.arena.pairings import Pairing
from manille_eval.arena.scheduler import Task, in_order
from manille_eval.faults import AgentError
from manille_eval.result import Evaluation
from manille_eval.sequential import Sprt

Progress: TypeAlias = Callable[[int, int], None]
"""Is told the pairs that are done, and their total."""
OnResult: TypeAlias = Callable[[Evaluation], None]
"""Is given each pairing's result, in order, as soon as all its pairs are played."""


def play(
    pairings: Sequence[Pairing],
    workers: int,
    ray: str | None,
    progress: Progress | None,
    *,
    out: PathLike | None = None,
    sprt: Sprt | None = None,
    record: PathLike | None = None,
    on_result: OnResult | None = None,
) -> list[Evaluation]:
    """With `out`, finished jobs are kept in that folder's journal, and taken from it.

    A `record` is written from the journal, so it needs `out`.
    """
    results, recorded = [Evaluation(pairing, sprt) for pairing in pairings], record is not None
    with ExitStack() as stack:
        engine, journal = stack.enter_context(open_engine(workers, ray)), None
        if out is not None:
            journal = stack.enter_context(closing(Journal(as_path(out))))
            if fault := discard_outdated(journal, pairings, engine, recorded):
                raise AgentError(fault, [])
        tasks = (Task(p.key, job) for p in pairings for job in p.jobs(recorded))
        fault = _gather(in_order(tasks, engine, journal), pairings, results, progress, on_result)
        if journal and record is not None:
            _write_record(record, journal, pairings[0], results[0].pairs)
        elif journal and not fault:  # the next run may be of a retrained agent in the same module
            journal.forget([p.key for p in pairings if not all(m.spec.settled for m in p.members)])
    if fault:
        raise AgentError(fault, [result for result in results if result.pairs])
    return results


def _gather(
    tasks: Iterator[Task],
    pairings: Sequence[Pairing],
    results: Sequence[Evaluation],
    progress: Progress | None,
    on_result: OnResult | None,
) -> Fault | None:
    """Add each job to its pairing's result, until a fault or a sequential test's verdict."""
    done, total = 0, sum(pairing.count for pairing in pairings)
    for pairing, result in zip(pairings, results, strict=True):
        while result.pairs < pairing.count:
            if not isinstance(outcome := next(tasks).result, Done):
                return outcome
            result._add(outcome)
            done += len(outcome.pairs)
            if progress is not None:
                progress(done, total)
            if result.verdict in ("better", "not better"):
                return None
        if on_result is not None:
            on_result(result)
    return None


def _write_record(path: PathLike, journal: Journal, pairing: Pairing, pairs: int) -> None:
    jobs = takewhile(lambda job: job.span.stop <= pairs, pairing.jobs(recorded=True))
    with open_new(path) as file:
        for job in jobs:
            done = journal.get(pairing.key, job)
            assert done is not None
            file.write(done.lines)
