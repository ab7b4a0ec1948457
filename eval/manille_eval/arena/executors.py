"""Where jobs run: in this process, in local worker processes, or on Ray. Each job gets one core."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, redirect_stdout, suppress
from typing import NamedTuple

import loky
import numba
import psutil
from threadpoolctl import threadpool_limits

from manille_env.internal.checks import check_integer
from manille_eval.arena import ray_session
from manille_eval.arena.jobs import Done, Fault, Job

_WORKER_BYTES = 128 * 2**20  # less than any worker takes once it has loaded numba
_MAX_CLUSTER_WORKERS = 100_000


class Engine(NamedTuple):
    submit: Callable[[Job], "Future[Done | Fault]"]
    room: int
    """How many jobs to hand out at a time."""
    lost: tuple[type[BaseException], ...] = ()
    """What a job's future raises if its worker died."""
    outages: tuple[type[BaseException], ...] = ()
    """What it raises if a part of the cluster failed, through no fault of the job."""


@contextmanager
def open_engine(workers: int, ray: str | None) -> Iterator[Engine]:
    """`ray` is `local`, for a Ray of its own with `workers` cores, or a running Ray's address."""
    limit = max_local_workers() if ray in (None, "local") else _MAX_CLUSTER_WORKERS
    workers = check_integer("workers", workers, 1, limit)
    if ray is not None:
        with _on_ray(workers, ray) as engine:
            yield engine
    elif workers > 1:
        pool = _Pool(workers)
        try:
            yield Engine(pool.submit, 2 * workers, (BrokenExecutor,))
        finally:
            pool.close()
    else:
        with _one_core():
            yield Engine(_play_here, 1)


def max_local_workers() -> int:
    """One for each core, or more if the memory holds them: an agent may spend its time waiting."""
    return max(os.cpu_count() or 1, psutil.virtual_memory().total // _WORKER_BYTES)


def _play_here(job: Job) -> "Future[Done | Fault]":
    future: Future[Done | Fault] = Future()
    future.set_result(job.play())
    return future


def _play_in_worker(job: Job) -> Done | Fault:
    with _one_core(), redirect_stdout(sys.stderr):  # an agent's prints stay out of the results
        return job.play()


@contextmanager
def _one_core() -> Iterator[None]:
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        numba.set_num_threads(threads)


class _Pool:
    """Local workers. Each is a new interpreter, since numba's threads do not survive a fork."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor = self._start()

    def submit(self, job: Job) -> "Future[Done | Fault]":
        try:
            return self._executor.submit(_play_in_worker, job)
        except BrokenExecutor:
            self.close()
            self._executor = self._start()
            return self._executor.submit(_play_in_worker, job)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _start(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            self._workers, initializer=_start_worker, initargs=(os.getpid(),)
        )


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends the workers
    threading.Thread(target=_exit_with_parent, args=(parent_id,), daemon=True).start()


def _exit_with_parent(parent_id: int) -> None:
    """A parent that is killed cannot end its workers, so each of them watches it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    for child in psutil.Process().children(recursive=True):  # such as an agent's program
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)


@contextmanager
def _on_ray(workers: int, address: str) -> Iterator[Engine]:
    with ray_session.connect(address, workers) as ray:
        play = ray.remote(num_cpus=1, max_retries=0)(_play_in_worker)  # the scheduler retries
        cores = max(workers, int(ray.cluster_resources().get("CPU", 0)))
        errors = ray.exceptions
        lost = (errors.WorkerCrashedError, errors.OutOfMemoryError)
        nodes = (errors.NodeDiedError, errors.LocalRayletDiedError, errors.ObjectLostError)
        outages = (*nodes, errors.RaySystemError, errors.RpcError)
        try:
            yield Engine(lambda job: play.remote(job).future(), 2 * cores, lost, outages)
        except outages as error:
            # A RaySystemError may also say that a node cannot unpickle the job.
            said = str(getattr(error, "client_exc", "")).splitlines()[:1]
            cause = ": ".join([type(error).__name__, *said])
            raise ConnectionError(
                f"the Ray cluster was lost, or cannot run the jobs ({cause}): check its nodes"
            ) from None
