"""Jobs on worker processes, here or on a Ray cluster.

A job whose worker dies is tried again, and one that stops reporting is given up. Neither affects the others.
"""

import logging
import multiprocessing
import os
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from emanata.batch.pool.job import Died, Done, Event, Heartbeat, Workers, WorkItem, attempt
from emanata.batch.pool.local import LocalWorkers
from emanata.errors import EmanataError, InputError
from emanata.pretrained.threads import thread_count
from emanata.progress import track

__all__ = ["Pool", "PoolOptions", "WorkItem", "attempt"]

TIMEOUT = 600.0
WORKER_BYTES = 2**30  # a worker with the default models for pages, speech and faces

_TICK = 0.5  # seconds


@dataclass(frozen=True)
class PoolOptions:
    """How many workers to use, the address of a Ray cluster, and the seconds that a job may be silent."""

    workers: int | None = None
    ray: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if (self.workers or 0) < 0 or (self.timeout is not None and not self.timeout > 0):
            raise EmanataError("workers must be 0 or more, and timeout more than 0")


class Pool:
    """Workers start with their first job, and keep their models until `close`."""

    def __init__(self, options: PoolOptions, most_jobs: int | None = None) -> None:
        """With `most_jobs` fewer than the cores, each worker gets several threads."""
        self._options, self._most_jobs = options, most_jobs
        self._workers: Workers | None = None
        self._logged: set[str] = set()

    def run(
        self, jobs: Sequence[WorkItem], label: str, unit: str, alone: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Each job's number with its result or `InputError`, in the order in which they finish.

        A job that is `alone` has no others to protect from its crash, so it is spared a worker.
        """
        if not jobs:
            return
        workers = (
            None if alone and not (self._options.ray or self._options.timeout) else self._start_workers()
        )
        with track(None, label, len(jobs), unit) as bar:
            if workers is None:
                results = ((number, attempt(job)) for number, job in enumerate(jobs))
            else:
                results = Supervisor(workers, jobs, self._options.timeout or TIMEOUT, self._logged).results(
                    bar
                )
            with closing(results):
                for result in results:
                    yield result
                    bar.update()

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _start_workers(self) -> Workers | None:
        if self._workers is None and self._options.ray:
            from emanata.batch.pool.cluster import RayWorkers

            self._workers = RayWorkers(self._options.ray, self._options.workers)
        # Python forbids children to a daemon, such as a worker of the caller's own pool.
        elif self._workers is None and not multiprocessing.current_process().daemon:
            self._workers = _local_workers(self._options.workers, self._most_jobs)
        return self._workers


def _local_workers(workers: int | None, most_jobs: int | None) -> LocalWorkers | None:
    if workers is None and (setting := os.environ.get("EMANATA_WORKERS", "")).isdecimal():
        workers = int(setting)
    if workers == 0:
        return None

    import loky
    import psutil

    cores = loky.cpu_count()  # those that this process may use, in a container too
    size = workers or max(1, min(cores, psutil.virtual_memory().available // WORKER_BYTES))
    size = min(size, most_jobs or size)
    return LocalWorkers(size, threads=max(1, min(cores // size, thread_count())))


@dataclass
class _Running:
    silence: float = 0.0
    has_begun: bool = False
    bar: tqdm | None = None


class Supervisor:
    """Hands jobs to workers, relays their progress and messages, and retries or gives up failed ones."""

    def __init__(self, workers: Workers, jobs: Sequence[WorkItem], timeout: float, logged: set[str]) -> None:
        """`logged` holds the messages shown so far, so that one which every worker gives shows once."""
        self._workers, self._jobs, self._timeout, self._logged = workers, jobs, timeout, logged
        self._waiting = deque(range(len(jobs)))
        self._running: dict[int, _Running] = {}
        self._deaths: dict[int, list[bool]] = {}

    def results(self, bar: tqdm) -> Generator[tuple[int, Any], None, None]:
        """Each job's number and result, as they finish."""
        try:
            while self._waiting or self._running:
                self._dispatch()
                began = time.monotonic()
                events = list(self._workers.events(_TICK))
                # Capped, so that time spent suspended, or asleep with the lid shut, is nobody's silence.
                waited = min(time.monotonic() - began, 2 * _TICK)
                for running in self._running.values():
                    running.silence += waited
                for number, event in events:
                    yield from self._handle(number, event)
                yield from self._give_up_silent()
                if not any(running.bar is not None for running in self._running.values()):
                    bar.update(0)  # a listener's chance to cancel
        finally:
            for number in list(self._running):
                self._forget(number)

    def _dispatch(self) -> None:
        while self._waiting and len(self._running) < self._workers.size:
            number = self._waiting.popleft()
            self._running[number] = _Running()
            self._workers.start(number, self._jobs[number])

    def _handle(self, number: int, event: Event) -> Iterator[tuple[int, Any]]:
        running = self._running[number]
        match event:
            case Heartbeat():
                running.silence, running.has_begun = 0.0, True
                _show(running, event)
            case logging.LogRecord():
                self._relay(event)
            case Done():
                self._forget(number)
                if event.fatal:
                    raise event.fatal
                yield number, event.result
            case Died():
                self._forget(number)
                deaths = self._deaths.setdefault(number, [])
                deaths.append(running.has_begun)
                if len(deaths) < self._workers.attempts:
                    self._waiting.appendleft(number)
                elif any(deaths):
                    yield (
                        number,
                        InputError(self._jobs[number].where, f"it crashed its worker ({event.cause})"),
                    )
                else:
                    raise EmanataError(f"the workers do not start ({event.cause}); --workers 0 needs none")

    def _give_up_silent(self) -> Iterator[tuple[int, InputError]]:
        for number, running in list(self._running.items()):
            limit = self._timeout if running.has_begun else self._workers.longest_start
            if running.silence > limit:
                self._workers.abandon(number)
                self._forget(number)
                cause = f"given up after {limit:g} s without progress; --timeout allows more"
                yield number, InputError(self._jobs[number].where, cause)

    def _relay(self, record: logging.LogRecord) -> None:
        logger = logging.getLogger(record.name)
        if logger.isEnabledFor(record.levelno) and record.msg not in self._logged:
            self._logged.add(record.msg)
            logger.handle(record)

    def _forget(self, number: int) -> None:
        if (bar := self._running.pop(number).bar) is not None:
            bar.close()


def _show(running: _Running, step: Heartbeat) -> None:
    if not step.label:
        return
    if running.bar is None or running.bar.desc != step.label:
        if running.bar is not None:
            running.bar.close()
        running.bar = track(None, step.label, step.total)
    running.bar.update(step.done - running.bar.n)
