"""Several workers may want one model at once. One fetches or converts it while the others wait."""

from collections.abc import Iterator
from contextlib import contextmanager

from emanata import cache
from emanata.progress import waiting


@contextmanager
def our_turn(name: str) -> Iterator[None]:
    from filelock import FileLock

    with waiting(f"Preparing {name}"), FileLock(cache.root() / "models" / "locks" / cache.key(name)):
        yield
