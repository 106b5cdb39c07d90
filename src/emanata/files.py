"""Reading people's text files, and writing ours so that a crash never leaves half of one."""

import errno
import logging
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from emanata.errors import EmanataError, InputError

MAX_TEXT_BYTES = 256 * 2**20
_LONGEST_SUFFIX = 16
_TOO_LONG = "the name, or a folder's in its path, is longer than this disk allows (255 bytes on most)"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.part(\.\w+)?")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # `read_text` names the file; it does not


def require_file(path: Path, max_bytes: int | None = None) -> None:
    """Refuse a path that is missing, a folder, empty or larger than `max_bytes`."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(path, "is a folder, not a file" if os.path.isdir(path) else "no such file")  # noqa: PTH112
    size = path.stat().st_size
    if size == 0:
        raise InputError(path, "the file is empty")
    if max_bytes is not None and size > max_bytes:
        raise InputError(path, f"the file is larger than the limit of {max_bytes / 2**20:g} MB")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, without a BOM and with `\\n` line ends."""
    from bs4.dammit import UnicodeDammit

    require_file(path, max_bytes)
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    if not text or "\0" in text or decoded.contains_replacement_characters:
        raise InputError(path, "not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds."""
    suffix = path.suffix if len(path.suffix) <= _LONGEST_SUFFIX else ""  # the rest of "No. 1 ..." is none
    scratch = path.with_name(f".{uuid.uuid4().hex}.part{suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise InputError(path, _TOO_LONG) from error
        if error.errno and (is_disk_full(error) or error.filename == str(scratch)):
            error.filename = str(path)  # a failed write names no file, or one that nobody asked for
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def save_figure(figure: Any, path: Path, dpi: int) -> None:
    """Write a Matplotlib figure in the format that the path's suffix names."""
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise EmanataError(f"{path}: give the plot a name that ends in .png, .svg or .pdf")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=dpi)


def is_disk_full(error: BaseException) -> bool:
    """Whether an error, or its cause, means that there is no space left.

    Libraries written in Rust or C++ give the system's error only in words, and others wrap it.
    """
    if isinstance(error, OSError) and error.errno:
        return error.errno in _NO_ROOM
    if isinstance(error, EmanataError):  # it gives the cause itself
        return False
    words = [*map(os.strerror, _NO_ROOM), "not enough space on the disk"]  # the last is Windows's
    return any(cause in str(error) for cause in words) or bool(
        error.__cause__ and is_disk_full(error.__cause__)
    )


def remove_scratch(paths: Iterable[Path], before: float) -> None:
    """Delete those of `paths` that a killed `atomic` left behind, last written before the time `before`."""
    for path in paths:
        with suppress(OSError):
            if _SCRATCH.fullmatch(path.name) and path.stat().st_mtime < before:
                path.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically. Half an emoji, which JSON can hold and UTF-8 cannot, stays an escape."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
