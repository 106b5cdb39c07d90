"""Workers on this machine.

They are loky's processes, which start fresh without running the user's script again, so that needs no
`__main__` guard. Each has a pipe of its own and shares no queue or lock, so killing one harms no other.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue

from tqdm import tqdm

from emanata.batch.pool.job import Died, Done, Event, WorkItem, perform
from emanata.comic.pages import keeping_open

_PR_SET_PDEATHSIG = 1


class LocalWorkers:
    """Workers that are processes on this machine."""

    attempts = 2  # the first death may be the system's doing, as when memory runs short
    longest_start = 300.0

    def __init__(self, size: int, threads: int) -> None:
        self.size, self._threads = size, threads
        self._idle: list[_Worker] = []
        self._busy: dict[int, _Worker] = {}

    def start(self, number: int, job: WorkItem) -> None:
        self._busy[number] = worker = self._idle.pop() if self._idle else _Worker(self._threads)
        with suppress(OSError):  # it has died, as `events` will find
            worker.pipe.send(job)

    def events(self, wait_for: float) -> Iterator[tuple[int, Event]]:
        ready = wait([worker.pipe for worker in self._busy.values()], wait_for)
        for number, worker in list(self._busy.items()):
            if worker.pipe in ready:
                try:
                    event = worker.pipe.recv()
                except (EOFError, OSError):
                    event = Died(self._busy.pop(number).kill())
                if isinstance(event, Done):
                    self._idle.append(self._busy.pop(number))
                yield number, event

    def abandon(self, number: int) -> None:
        self._busy.pop(number).kill()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy.values()):
            worker.kill()


class _Worker:
    def __init__(self, threads: int) -> None:
        from loky.backend.process import LokyProcess

        environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), str(threads))
        self.pipe, theirs = Pipe()
        self._process = LokyProcess(target=_serve, args=(theirs,), env=environment, daemon=True)
        with theirs, _safe_path():
            self._process.start()

    def kill(self) -> str:
        """End the process if it lives, and say how it ended."""
        if self._process.is_alive():
            os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()
        self.pipe.close()
        code = self._process.exitcode or 0
        if code == -9:
            return "killed, perhaps for lack of memory; try fewer --workers"
        return (signal.strsignal(-code) or "") if code < 0 else f"exit status {code}"


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep the working folder off the workers' import path.

    Without this, a worker and loky's own helpers would run a `random.py` in the working folder.
    """
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop("PYTHONSAFEPATH", None)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if sys.platform == "linux":  # this ends even a worker that is too stuck to see its pipe close
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    tqdm.set_lock(threading.RLock())  # its own is a named semaphore, which a killed worker would leak
    jobs: SimpleQueue[WorkItem] = SimpleQueue()
    sending = threading.Lock()

    def receive() -> None:
        try:
            while True:
                jobs.put(pipe.recv())
        finally:
            os._exit(1)  # the parent has gone

    def send(event: Event) -> None:
        with sending, suppress(OSError):
            pipe.send(event)

    threading.Thread(target=receive, daemon=True).start()
    with keeping_open():
        while True:
            perform(jobs.get(), send)
