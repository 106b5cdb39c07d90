"""The `emanata` command: arguments and printing, with no logic of its own."""

import io
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import click
from tqdm import tqdm

from emanata.cli import emotion, reading, scripts, train_panels, writer
from emanata.errors import EmanataError, SourceErrors
from emanata.pretrained.loading import TORCH_PACKAGES, lacks_torch
from emanata.script.text import printable

_SHOWN = 3  # of each kind
_ACCOUNT = "emanata.project.account"
_PARTICULARS = re.compile(r"\S+\.\w{2,8}\b|\d+|“.*?”|'.*?'")  # files, numbers and quotations


class _LogPrinter(logging.Handler):
    """Prints log messages above any progress bar. Repeats are counted, and the run's summary comes last."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds: Counter[tuple[str, str]] = Counter()
        self._last: dict[tuple[str, str], str] = {}
        self._account: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        if record.name == _ACCOUNT:
            self._account.append(prefix + record.getMessage())
        elif getattr(record, "is_listed", False):  # one of a list that a person works through
            _write(prefix + printable(record.getMessage()))
        else:
            self._say(prefix, printable(record.getMessage()))
        if record.exc_info:
            _write(logging.Formatter().formatException(record.exc_info))

    def finish(self, errors: Iterable[str] = ()) -> None:
        self._count_the_rest()
        for row in self._account:
            _write(printable(row))
        self._account = []
        for error in errors:
            self._say("error: ", "\n".join(map(printable, error.splitlines())))
        self._count_the_rest()

    def _say(self, prefix: str, message: str) -> None:
        kind = prefix, _PARTICULARS.sub("", message.partition(": ")[2] or message)
        if prefix and self._last.get(kind) == message:  # as when a run opens one file twice
            return
        self._kinds[kind] += bool(prefix)
        self._last[kind] = message
        if self._kinds[kind] <= _SHOWN:
            _write(prefix + message)

    def _count_the_rest(self) -> None:
        for kind, count in self._kinds.items():
            if count > _SHOWN:
                others = f"{count - _SHOWN:,} more like this, the last being " * (count > _SHOWN + 1)
                _write(kind[0] + others + self._last[kind])
        self._kinds.clear()


def _write(row: str) -> None:
    tqdm.write(row, file=sys.stderr)


class _Program(click.Group):
    """Turns each failure that a user can act on into one row and exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        log, messages, causes = logging.getLogger("emanata"), _LogPrinter(), []
        level = log.level
        log.setLevel(logging.DEBUG if os.environ.get("EMANATA_DEBUG") else logging.INFO)
        log.addHandler(messages)
        try:
            return super().invoke(ctx)
        except SourceErrors as failure:
            causes = [str(error) for error in failure.errors]
        except EmanataError as error:
            causes = [str(error)]
        except ModuleNotFoundError as error:
            if error.name not in TORCH_PACKAGES:
                raise
            causes = [str(lacks_torch("this"))]
        except BrokenPipeError:
            raise
        except OSError as error:
            causes = [f"{error.filename}: {error.strerror}" if error.filename else str(error)]
        finally:
            log.removeHandler(messages)
            log.setLevel(level)
            messages.finish(causes)
        raise click.exceptions.Exit(1)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="emanata")
def main() -> None:
    """Read comics and recordings into one script, score its feeling, and write what comes next.

    New here? Run `emanata demo`.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a transcript piped to a file on Windows


for _command in (
    reading.demo_command,
    reading.read_command,
    reading.studio_command,
    scripts.search_command,
    scripts.stats_command,
    scripts.export_command,
    scripts.letter_command,
    scripts.import_command,
    scripts.undo_command,
    scripts.corpus_command,
    emotion.feel_command,
    writer.write_command,
    writer.describe_command,
    writer.gradcam_command,
    writer.ratings,
    click.Group(
        "train",
        [train_panels.command, emotion.train_emotion, writer.train_writer],
        help="Train a model on your own material.",
    ),
    click.Group(
        "eval",
        [reading.eval_read, emotion.eval_emotion, writer.eval_writer],
        help="Measure a stage against labelled data.",
    ),
):
    main.add_command(_command)
