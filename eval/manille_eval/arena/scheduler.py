"""Handing jobs to an engine, and taking their results back in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from manille_eval.arena.executors import Engine
from manille_eval.arena.jobs import Done, Fault, Job
from manille_eval.arena.journal import Journal

_TRIES = 3
_OUTAGES = 10  # for one job, before the cluster counts as lost
_WAITING = 32  # for each job handed out: results that may wait in memory for a slow one before them


@dataclass
class Task:
    key: str
    """The key of its pairing, under which the journal keeps the result."""
    job: Job
    result: Done | Fault | None = None
    tries: int = 0
    outages: int = 0

    def count_failure(self, error: BaseException, engine: Engine) -> None:
        """Raise an error if the job has failed too often to be played again."""
        if isinstance(error, engine.outages):
            self.outages += 1
        else:
            self.tries += 1
        if self.outages == _OUTAGES:
            raise error
        if self.tries == _TRIES:
            raise ChildProcessError(
                f"workers died {_TRIES} times while {self.job.a.name} played "
                f"{self.job.b.name}: an agent may be crashing, or running out of memory"
            ) from None


def in_order(tasks: Iterable[Task], engine: Engine, journal: Journal | None) -> Iterator[Task]:
    """Yield each task with its result. The journal gets a result the moment that it arrives."""
    waiting: deque[Task] = deque()
    running: dict[Future[Done | Fault], Task] = {}
    coming = iter(tasks)
    while True:
        while waiting and waiting[0].result is not None:
            yield waiting.popleft()
        has_room = len(running) < engine.room and len(waiting) < _WAITING * engine.room
        if has_room and (task := next(coming, None)) is not None:
            waiting.append(task)
            task.result = journal.get(task.key, task.job) if journal else None
            if task.result is None:
                running[engine.submit(task.job)] = task
        elif not running:
            return
        else:
            _collect(running, engine, journal)


def _collect(
    running: dict["Future[Done | Fault]", Task], engine: Engine, journal: Journal | None
) -> None:
    finished = wait(running, return_when=FIRST_COMPLETED).done
    for future in sorted(finished, key=lambda future: future.exception() is not None):
        task = running.pop(future)
        try:
            task.result = future.result()
        except (*engine.outages, *engine.lost) as error:
            task.count_failure(error, engine)
            running[engine.submit(task.job)] = task
        if journal and isinstance(task.result, Done):
            journal.put(task.key, task.job, task.result)
