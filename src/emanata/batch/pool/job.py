"""One piece of work, and what a worker says while doing it. The same on this machine and on a cluster."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from emanata.errors import EmanataError, InputError, ModelError
from emanata.files import is_disk_full
from emanata.progress import reporting

log = logging.getLogger(__name__)

_STEP_PAUSE = 0.25  # seconds between two reports of one bar


@dataclass(frozen=True)
class WorkItem:
    """One job for a worker."""

    where: str
    """The file or page to blame if it fails."""
    call: Callable[[], Any]
    """Must pickle, as must its result."""


@dataclass(frozen=True)
class Heartbeat:
    """The event that a job is still alive, with the state of its progress bar unless `label` is empty."""

    label: str = ""
    done: int = 0
    total: int | None = None


@dataclass(frozen=True)
class Done:
    """The event that a job has finished."""

    result: Any = None
    fatal: Exception | None = None
    """What would make every other job fail too."""


@dataclass(frozen=True)
class Died:
    """The event that a job's worker has died."""

    cause: str


Event = Heartbeat | logging.LogRecord | Done | Died


class Workers(Protocol):
    """Workers that take a job each. The last event of a job is `Done` or `Died`."""

    size: int
    attempts: int
    """How often a job may lose its worker before the job is blamed."""
    longest_start: float
    """The seconds that a job may take to begin."""

    def start(self, number: int, job: WorkItem) -> None: ...

    def events(self, wait_for: float) -> Iterator[tuple[int, Event]]: ...

    def abandon(self, number: int) -> None: ...

    def close(self) -> None: ...


def attempt(job: WorkItem) -> Any:
    """The job's result, or the `InputError` that stands for its failure."""
    try:
        return job.call()
    except InputError as error:
        return error.with_traceback(None)  # which would keep the page's pixels alive
    except ModelError:
        raise  # every other file would fail alike
    except MemoryError:
        return InputError(job.where, "there is not enough memory to read it")
    except Exception as error:
        if is_disk_full(error):
            raise
        log.debug("Reading %s failed", job.where, exc_info=True)
        expected = isinstance(error, EmanataError | OSError)
        return InputError(job.where, str(error) if expected else f"unexpected {error!r}")


def perform(job: WorkItem, send: Callable[[Event], None]) -> None:
    """Do a job inside a worker, sending its progress, its messages and its end."""
    logger, messages = logging.getLogger("emanata"), _LogForwarder(send)
    logger.setLevel(logging.DEBUG)  # the parent's own level decides what is shown
    logger.propagate = False
    logger.addHandler(messages)
    send(Heartbeat())
    try:
        with reporting(_HeartbeatSender(send)):
            done = Done(attempt(job))
    except (ModelError, OSError) as error:
        done = Done(fatal=error)
    finally:
        logger.removeHandler(messages)
    send(done)


@dataclass
class _HeartbeatSender:
    send: Callable[[Event], None]
    last: float = -_STEP_PAUSE

    def __call__(self, label: str, done: int, total: int | None) -> None:
        if time.monotonic() - self.last >= _STEP_PAUSE:
            self.last = time.monotonic()
            self.send(Heartbeat(label, done, total))


class _LogForwarder(logging.Handler):
    def __init__(self, send: Callable[[Event], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        plain = {"msg": self.format(record), "args": None, "exc_info": None, "exc_text": None}
        self._send(logging.makeLogRecord(vars(record) | plain))
