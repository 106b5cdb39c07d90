"""Progress on standard error, shown once a job has run long enough to need it, or told to a listener."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

Listener = Callable[[str, int, int | None], None]
"""Called with a bar's label, how much is done, and the total if it is known."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Cancelled(BaseException):
    """Raised by a listener to stop the work. Like Ctrl-C, it is not taken for one file's failure."""


@contextmanager
def reporting(listener: Listener) -> Iterator[None]:
    """Within the block, in this thread, bars call `listener` at each step and are not drawn."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Any] | None, label: str, total: float | None = None, unit: str = "it") -> tqdm:
    """Wrap `items` in a bar. With `None`, use the bar as a context manager and call its `update`."""
    if listener := _listener.get():
        return _Reported(items, label, total, listener)
    # A log file wants few updates, and none of the cursor codes that stack one bar on another.
    pause, position = (0.5, None) if sys.stderr.isatty() else (15, 0)
    return tqdm(
        items, label, total, unit=unit, delay=pause, mininterval=pause, position=position, leave=False
    )


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """Tell the listener, each second, that a long step with no measure of progress has not hung."""
    listener, is_over = _listener.get(), threading.Event()

    def tick() -> None:
        seconds = 0
        with suppress(Cancelled):  # the step cannot be stopped; the next bar will hear it again
            while listener and not is_over.wait(1):
                listener(label, seconds := seconds + 1, None)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        is_over.set()
        ticker.join()


class _Reported(tqdm):
    def __init__(self, items: Any, label: str, total: float | None, listener: Listener) -> None:
        super().__init__(items, total=total, disable=True)
        self.desc, self._tell = label, listener
        self.update(0)

    def __iter__(self) -> Iterator[Any]:
        for item in super().__iter__():
            yield item
            self.update()

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        self._tell(self.desc, round(self.n), None if self.total is None else round(self.total))
