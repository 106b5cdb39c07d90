"""Where an export's files go, and which files it must not replace."""

import functools
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from emanata import cache
from emanata.errors import InputError
from emanata.export.report import is_report
from emanata.script import Script

_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]')
_LONGEST_NAME = 150  # bytes, which leaves room for a prefix and a suffix


class OverwriteGuard:
    """Lets an export replace an earlier one that nobody has changed, and other files only by force."""

    def __init__(self, script: Script, others: Iterable[Path | None] = (), force: bool = False) -> None:
        used = [*others, *(picture for one in script.cast.values() for picture in one.pictures)]
        for scene in script.scenes:
            used += [scene.source, scene.masked, *(panel.image for panel in scene.panels)]
        self._used = used
        self._ledger = cache.Ledger(cache.root() / "exports")
        self._force = force

    def check(self, path: Path) -> Path:
        """`path`, if it may be written."""
        existing = next(part for part in (path, *path.absolute().parents) if part.exists())
        if existing.is_dir() == (existing is path):
            raise InputError(existing, "is a folder" if existing is path else "is a file, not a folder")
        if existing is path and (cause := self._objection(path)):
            raise InputError(path, cause)
        return path

    def note(self, paths: Iterable[Path]) -> None:
        """Remember that we wrote these."""
        with suppress(OSError):  # without the cache, replacing them merely takes force
            for path in paths:
                self._ledger.add(path)

    @functools.cached_property
    def _used_files(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in set(self._used) if path and path.is_file()}

    def _objection(self, path: Path) -> str | None:
        if not path.is_file():
            return "is not an ordinary file; choose another path"
        if _identity(path) in self._used_files:
            return "the script draws on this file, so it is never replaced; choose another path"
        with path.open("rb") as file:
            if b'"emanata.script"' in file.read(4096) or is_report(path):
                return "is a script or its report, so it is never replaced; choose another path"
        if self._force or not path.stat().st_size or self._ledger.note(path) is not None:
            return None
        return "Emanata did not write this file, or it was changed since; choose another path, or use --force"


@contextmanager
def replacing(path: Path, force: bool) -> Iterator[None]:
    """Guard a single file that the block writes, such as a plot or a model."""
    guard = OverwriteGuard(Script(scenes=[]), force=force)
    guard.check(path)
    yield
    guard.note([path])


def output_paths(out: str | os.PathLike[str], names: Sequence[str], suffix: str) -> list[Path]:
    """A path for each name: `out` itself for one; for more, beside it, or in it if it is a folder."""
    path = Path(out)
    if path.is_dir() or os.fspath(out).endswith(("/", os.sep)) or (len(names) > 1 and not path.suffix):
        return [path / f"{name}{suffix}" for name in file_names(names)]
    if len(names) == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{name}") for name in file_names(names)]


def file_names(names: Iterable[str]) -> list[str]:
    """Names that are legal on every system, and differ even where case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        legal = _UNSAFE_IN_NAMES.sub("_", name).encode()[:_LONGEST_NAME].decode(errors="ignore")
        name = legal = legal.strip(". ") or "scene"
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{legal}-{count}"
        taken[name.casefold()] = name
    return list(taken.values())


def relative(path: Path, out: Path) -> str:
    """How the file `out` refers to `path`, so that the two can move together."""
    return linker(out)(path)


def linker(out: Path) -> Callable[[Path], str]:
    """`relative` for many paths, which looks each folder up only once."""
    home = out.parent.resolve()

    @functools.cache
    def way_to(folder: Path) -> str:
        folder = folder.resolve()
        return Path(os.path.relpath(folder, home) if folder.drive == home.drive else folder).as_posix()

    return lambda path: posixpath.normpath(posixpath.join(way_to(path.parent), path.name))


def _identity(path: Path) -> tuple[int, int]:
    """A file's device and inode, which are the same through a link or under a name in another case."""
    status = path.stat()
    return status.st_dev, status.st_ino
