"""Jobs on worker processes, here or on a Ray cluster. One that crashes or hangs costs only itself."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from emanata.batch.pool.job import Crew, Job, attempt
from emanata.batch.pool.local import LocalCrew
from emanata.batch.pool.watch import Watch
from emanata.errors import EmanataError
from emanata.pretrained.threads import thread_count
from emanata.progress import track

__all__ = ["Job", "Pool", "PoolOptions", "attempt"]

TIMEOUT = 600.0
WORKER_BYTES = 2**30  # a worker with the default models for pages, speech and faces


@dataclass(frozen=True)
class PoolOptions:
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
        self._crew: Crew | None = None
        self._said: set[str] = set()

    def run(
        self, jobs: Sequence[Job], label: str, unit: str, alone: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Each job's number with its result or `InputError`, in the order in which they finish.

        A job that is `alone` has no others to protect from its crash, so it is spared a worker.
        """
        if not jobs:
            return
        crew = None if alone and not (self._options.ray or self._options.timeout) else self._hire()
        with track(None, label, len(jobs), unit) as bar:
            if crew is None:
                results = ((number, attempt(job)) for number, job in enumerate(jobs))
            else:
                results = Watch(crew, jobs, self._options.timeout or TIMEOUT, self._said).results(bar)
            with closing(results):
                for result in results:
                    yield result
                    bar.update()

    def close(self) -> None:
        if self._crew:
            self._crew.close()

    def _hire(self) -> Crew | None:
        if self._crew is None and self._options.ray:
            from emanata.batch.pool.cluster import RayCrew

            self._crew = RayCrew(self._options.ray, self._options.workers)
        # Python forbids children to a daemon, such as a worker of the caller's own pool.
        elif self._crew is None and not multiprocessing.current_process().daemon:
            self._crew = _local_crew(self._options.workers, self._most_jobs)
        return self._crew


def _local_crew(workers: int | None, most_jobs: int | None) -> LocalCrew | None:
    if workers is None and (setting := os.environ.get("EMANATA_WORKERS", "")).isdecimal():
        workers = int(setting)
    if workers == 0:
        return None

    import loky
    import psutil

    cores = loky.cpu_count()  # those that this process may use, in a container too
    size = workers or max(1, min(cores, psutil.virtual_memory().available // WORKER_BYTES))
    size = min(size, most_jobs or size)
    return LocalCrew(size, threads=max(1, min(cores // size, thread_count())))
