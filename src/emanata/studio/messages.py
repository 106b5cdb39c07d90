"""What the stages say, for somebody at the page: files by their names, and buttons in place of flags."""

import logging
import os
import re
from pathlib import Path

from emanata.errors import EmanataError
from emanata.options import described

log = logging.getLogger(__name__)

_FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z][a-z-]+|`emanata [a-z]+")
_CLAUSE = re.compile(r"(; |(?<=[\w)`]\.) (?=[A-Z]))")
_REMEDIES = {
    "--transcripts": "“Files” adds or removes a transcript",
    "--to": "Label some first, or export the CSV table, which has every line",
    "`emanata undo": "“Take back the last step” shows the earlier script",
    "--force": "move that file out of the book’s folder",
    "`emanata feel": "“Score feelings” scores them again",
    "--model": "“Train”, under “Labels”, guesses them again",
}


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, EmanataError | OSError):
        return str(error)
    log.error("The studio met an unexpected error", exc_info=error)
    return f"unexpected {error!r}"


def for_the_page(message: str, folder: Path | None = None) -> str:
    """A clause that names a flag or a command names its counterpart here, or goes if there is none."""
    if folder:
        message = message.replace(f"{folder}{os.sep}", "")
    first, *rest = _CLAUSE.split(message)
    parts = [first]
    for joint, clause in zip(rest[::2], rest[1::2], strict=True):
        if clause := _counterpart(clause):
            parts += [joint, clause]
    return "".join(parts)


def _counterpart(clause: str) -> str:
    if not (named := _FOR_A_TERMINAL.findall(clause)):
        return clause
    options = [described().get(flag[2:].replace("-", "_")) for flag in named]
    if labels := [option.label for option in options if option and option.label]:
        return f"set “{labels[0]}” under “Read again…”"
    return next((_REMEDIES[name] for name in named if name in _REMEDIES), "")
