"""Failures that a user can act on. The command prints each as one line, without a traceback."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


class EmanataError(Exception):
    """Base of every error that Emanata raises on purpose."""


class InputError(EmanataError):
    """A file cannot be used. `where` names it, and the place inside it if there is one."""

    def __init__(self, where: str | Path, cause: str) -> None:
        super().__init__(where, cause)
        self.where = str(where)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class ModelError(EmanataError):
    """A model cannot be found, downloaded or loaded. The message gives the remedy."""


class SourceErrors(InputError):
    """Some sources failed. `script` holds the rest, already written if there is an output folder."""

    def __init__(self, errors: Sequence[InputError], script: Any = None) -> None:
        super().__init__(errors[0].where, errors[0].cause)
        self.args = (errors, script)
        self.errors = list(errors)
        self.script = script

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))
