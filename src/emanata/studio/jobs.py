"""Long work in the background. Its state is kept on disk, so that it outlives the tab and the server."""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, model_validator

from emanata import progress
from emanata.errors import EmanataError
from emanata.export import Art
from emanata.files import write_text
from emanata.options import ReadOptions, check, described
from emanata.studio.messages import explain

MOST_MESSAGES = 20


class Task(BaseModel):
    """What was asked for. Its other fields are the reading options that a page may set."""

    model_config = ConfigDict(extra="allow")

    kind: Literal["read", "feel", "name", "describe", "label", "export"]
    scene: str | None = None
    """The one scene to read again or to describe."""
    again: bool = False
    """The options replace those with which the book was read, and all of it is read with them."""
    send_pictures: bool = False
    label: str = ""
    """The name of a label to train."""
    to: str = ""
    """An export format."""
    art: Art | None = None
    translation: str | None = None
    """The language to export in."""

    @model_validator(mode="after")
    def _has_only_options(self) -> Self:
        types, given = get_type_hints(ReadOptions), self.model_extra or {}
        for name, value in given.items():
            if name not in described() or not described()[name].label:
                raise ValueError(f"{name}: unknown field")
            shape: Any = str | None if described()[name].form == "path" else types[name]
            given[name] = TypeAdapter(shape).validate_python(value)
        check(given)
        self.__pydantic_extra__ = {"rtl": False, "find_speakers": False, "speakers": None} | given
        return self

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Status(BaseModel):
    task: Task
    state: Literal["waiting", "running", "cancelling", "done", "failed", "cancelled"] = "waiting"
    label: str = ""
    done: int = 0
    total: int | None = None
    messages: list[str] = []
    file: str | None = None
    """What an export made, from the book's folder."""
    made_from: str | None = None
    """The state of the book when the work began."""
    next: Task | None = None
    """A reading that was asked for meanwhile."""

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running", "cancelling")


class BackgroundJob:
    """The latest task of its sort for one book. Jobs that share a `lock` run one at a time."""

    def __init__(self, record: Path, lock: threading.Lock, work: Callable[[Task], str | None]) -> None:
        self._record, self._lock, self._work = record, lock, work
        self._mutex = threading.Lock()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self.status: Status | None = None
        with suppress(OSError, ValueError):
            self.status = Status.model_validate(json.loads(record.read_bytes()))

    @property
    def is_active(self) -> bool:
        return self.status is not None and self.status.is_active

    def start(self, task: Task, made_from: str | None = None) -> None:
        """Files that are dropped during other work are read when it ends."""
        with self._mutex:
            if not (self._thread and self.status and self.is_active):
                self._stop.clear()
                self._begin(Status(task=task, made_from=made_from))
            elif task.kind == "read" and not (task.again or task.scene):
                self.status.next = task
                self._save(self.status)
            else:
                raise EmanataError("This book is busy. Wait for that work to end, or cancel it.")

    def resume(self) -> None:
        """Take up what a stopped server left unfinished."""
        if self.status and self.status.state == "cancelling":
            self.status.state = "cancelled"
        elif self.status and self.is_active:
            self._begin(Status(task=self.status.task, made_from=self.status.made_from, next=self.status.next))

    def cancel(self) -> None:
        """Stop the work, or clear away the outcome of work that has ended."""
        with self._mutex:
            if self.status and self.is_active and self._thread:
                self.status.state = "cancelling"
                self._stop.set()
                self._save(self.status)
            else:
                self.status = None
                self._record.unlink(missing_ok=True)

    def pause(self, seconds: float) -> None:
        """Stop for now, as the server is closing. The next server resumes."""
        self._stop.set()
        if self._thread:
            self._thread.join(seconds)

    def _begin(self, status: Status) -> None:
        self._save(status)
        self.status = status
        self._thread = threading.Thread(target=self._run, args=(status,), daemon=True)
        self._thread.start()

    def _run(self, status: Status) -> None:
        warnings, was_reading = _Warnings(status), status.task.kind == "read"
        logging.getLogger("emanata").addHandler(warnings)
        try:
            outcome = self._attempt(status)
        finally:
            logging.getLogger("emanata").removeHandler(warnings)
        with self._mutex, suppress(OSError):
            is_paused = outcome == "cancelled" and status.state != "cancelling"
            if status.next and outcome != "cancelled" and status.state != "cancelling":
                status.task, status.next = status.next, None
                status.messages = [] if was_reading else status.messages  # a reading says it all again
                self._thread = threading.Thread(target=self._run, args=(status,), daemon=True)
                self._thread.start()
                self._save(status)
            elif not is_paused:
                status.state = outcome
                self._save(status)

    def _attempt(self, status: Status) -> Literal["done", "failed", "cancelled"]:
        def report(label: str, done: int, total: int | None) -> None:
            if self._stop.is_set():
                raise progress.Cancelled
            status.label, status.done, status.total = label, done, total

        while not self._lock.acquire(timeout=0.2):
            if self._stop.is_set():
                return "cancelled"
        try:
            with self._mutex:
                status.state = "running" if status.state == "waiting" else status.state
            with progress.reporting(report):
                status.file = self._work(status.task)
        except progress.Cancelled:
            return "cancelled"
        except Exception as error:
            status.messages = (explain(error).splitlines() + status.messages)[:MOST_MESSAGES]
            return "failed"
        finally:
            self._lock.release()
        return "done"

    def _save(self, status: Status) -> None:
        write_text(self._record, json.dumps(status.model_dump()))


class _Warnings(logging.Handler):
    """Collects what the stages warn of in this thread, to be shown on the page."""

    def __init__(self, status: Status) -> None:
        super().__init__(logging.WARNING)
        self._status, self._thread = status, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.levelno == logging.WARNING:
            self._status.messages = [*self._status.messages, record.getMessage()][:MOST_MESSAGES]


Job = BackgroundJob  # its released name
