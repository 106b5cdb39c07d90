"""Progress on standard error, shown once a job has run long enough to need it."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def track(items: Iterable[Any] | None, label: str, total: float | None = None, unit: str = "it") -> tqdm:
    """Wrap `items` in a bar. With `None`, use the bar as a context manager and call its `update`."""
    # A log file wants few updates, and none of the cursor codes that stack one bar on another.
    pause, position = (0.5, None) if sys.stderr.isatty() else (15, 0)
    return tqdm(
        items, label, total, unit=unit, delay=pause, mininterval=pause, position=position, leave=False
    )
