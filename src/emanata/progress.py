"""Progress on standard error, shown once a job has run long enough to need it."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def track(items: Iterable[Any] | None, label: str, total: float | None = None, unit: str = "it") -> tqdm:
    """Wrap `items` in a bar. With `None`, use the bar as a context manager and call its `update`."""
    pause = 0.5 if sys.stderr.isatty() else 15  # a log file wants few updates
    return tqdm(items, desc=label, total=total, unit=unit, delay=pause, mininterval=pause, leave=False)
