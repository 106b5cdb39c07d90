"""Workers on a Ray cluster: a task a job, whose events come back as a stream."""

import functools
import logging
import math
import os
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from emanata.batch.pool.job import Died, Done, Event, Heartbeat, WorkItem, perform
from emanata.comic.pages import keeping_open
from emanata.errors import EmanataError

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
try:
    import ray
except ImportError:
    raise EmanataError("--ray needs Ray: pip install ray") from None

_RECOUNT = 2.0  # seconds
_for_life = ExitStack()


class RayWorkers:
    """Workers that are tasks on a Ray cluster."""

    attempts = 3  # a node that goes can take a job's second attempt with it too
    longest_start = math.inf  # the cluster may be busy with other people's work

    def __init__(self, address: str, most: int | None) -> None:
        """A caller who has connected to Ray already keeps that connection."""
        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            _connect(address)
        self._most = most
        self._task = ray.remote(num_cpus=1, max_retries=0)(_events)
        self._streams: dict[int, Any] = {}
        self.size, self._counted = self._capacity(), time.monotonic()

    def start(self, number: int, job: WorkItem) -> None:
        self._streams[number] = self._task.remote(job, Path.cwd())

    def events(self, wait_for: float) -> Iterator[tuple[int, Event]]:
        ready, _ = ray.wait(list(self._streams.values()), timeout=wait_for)
        if time.monotonic() - self._counted > _RECOUNT:  # nodes come and go
            self.size, self._counted = self._capacity(), time.monotonic()
        for number, stream in list(self._streams.items()):
            if stream in ready:
                try:
                    event = ray.get(next(stream))
                except (ray.exceptions.RayError, StopIteration) as error:
                    event = Died((str(error).strip() or repr(error)).splitlines()[-1][:200])
                if isinstance(event, Done | Died):
                    del self._streams[number]
                yield number, event

    def abandon(self, number: int) -> None:
        ray.cancel(self._streams.pop(number), force=True)

    def close(self) -> None:
        for number in list(self._streams):
            self.abandon(number)
        if self._is_ours:
            ray.shutdown()

    def _capacity(self) -> int:
        """How many tasks to submit: one more than fits, so that an autoscaling cluster grows."""
        return self._most or int(ray.cluster_resources().get("CPU", 0)) + 1


def _connect(address: str) -> None:
    try:
        if address != "auto":
            _require_reachable(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).strip().splitlines()[0]
        raise EmanataError(f"cannot join a Ray cluster at {address}: {cause}") from None


def _require_reachable(address: str) -> None:
    """Fail at once if nothing answers at the address. Ray itself would retry for minutes."""
    place = urlsplit(f"//{address}")
    if not (place.hostname and place.port):
        raise ValueError("give the head node as host:port, or auto")
    socket.create_connection((place.hostname, place.port), timeout=10).close()


def _events(job: WorkItem, folder: Path) -> Iterator[Event]:
    with suppress(OSError):  # only relative paths need it
        os.chdir(folder)
    yield Heartbeat()  # now, for a job that hangs with Python's lock held would let nothing more through
    events: SimpleQueue[Event | None] = SimpleQueue()
    work = _thread().submit(perform, job, events.put)
    work.add_done_callback(lambda _: events.put(None))
    while (event := events.get()) is not None:
        yield event
    work.result()


@functools.cache
def _thread() -> ThreadPoolExecutor:
    """The thread that runs jobs, so that the task itself is free to pass on their events."""
    return ThreadPoolExecutor(1, initializer=lambda: _for_life.enter_context(keeping_open()))
