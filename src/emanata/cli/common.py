"""The arguments and the printing that `read`, `feel` and `write` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from emanata.errors import SourceErrors
from emanata.export.text import transcript
from emanata.script import Script

PATH = click.Path(path_type=Path, readable=False)  # the API names what is wrong with a file

sources_argument = click.argument("sources", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
out_option = click.option("-o", "--out", required=True, type=PATH, metavar="DIR", help="The output folder.")
cast_option = click.option("--cast", type=PATH, metavar="FILE", help="A YAML cast or a character card.")

_READ_OPTIONS = [
    click.option(
        "--transcripts",
        type=PATH,
        help="A transcript or subtitle file, or a folder of them paired with the sources by stem.",
    ),
    cast_option,
    click.option("--series", metavar="NAME", help="The comic or show that the sources belong to."),
    click.option("--rtl", is_flag=True, help="Read pages from right to left."),
    click.option(
        "--examples",
        type=PATH,
        metavar="SCRIPT",
        help="A script with named lines, from which to name a comic's speakers by their looks.",
    ),
    click.option("--find-speakers", is_flag=True, help="Tell a comic's speakers apart without examples."),
    click.option(
        "--speaker-threshold",
        type=click.FloatRange(0, 1),
        metavar="P",
        help="How sure the pictures must make a speaker before a line gets that name.",
    ),
    click.option("--panel-model", type=PATH, help="A detector made by `emanata train panels`."),
    click.option(
        "--speech-model",
        default="base",
        show_default=True,
        metavar="SIZE",
        help="A Whisper size (tiny, base, small, ...), name or folder.",
    ),
    click.option("--language", metavar="CODE", help="The spoken language, such as en.  [default: detected]"),
    click.option(
        "--speakers",
        type=click.IntRange(min=1),
        metavar="N",
        help="How many people speak in each recording.  [default: found]",
    ),
    click.option(
        "--workers",
        type=click.IntRange(min=0),
        metavar="N",
        help="How many processes read at once; 0 starts none.  [default: what cores and memory allow]",
    ),
    click.option("--ray", metavar="ADDRESS", help="Read on this Ray cluster, such as auto or host:6379."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="Give up a file or page that makes no progress for this long.  [default: 600]",
    ),
]


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_READ_OPTIONS):
        command = option(command)
    return command


def show(run: Callable[[], Script], out: Path) -> None:
    """Run a stage and print its transcript, which exists even when some sources failed."""
    try:
        _print(run(), out)
    except SourceErrors as failure:
        if failure.script is not None:
            _print(failure.script, out)
        raise


def _print(script: Script, out: Path) -> None:
    click.echo(transcript(script))
    click.echo(f"Wrote {out / 'script.json'} and {out / 'index.html'}", err=True)
