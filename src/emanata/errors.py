"""Failures that a user can act on. The command prints each as one line, without a traceback."""

from pathlib import Path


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
