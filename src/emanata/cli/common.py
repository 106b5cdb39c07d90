"""The arguments and the printing that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from emanata.errors import SourceErrors
from emanata.export.text import transcript
from emanata.options import described
from emanata.script import Script

PATH = click.Path(path_type=Path, readable=False)  # the API names what is wrong with a file

sources_argument = click.argument("sources", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
out_option = click.option("-o", "--out", required=True, type=PATH, metavar="DIR", help="The output folder.")
cast_option = click.option("--cast", type=PATH, metavar="FILE", help="A YAML cast or a character card.")

add_option = click.option("--add", is_flag=True, help="Keep the scenes that the output folder already holds.")
force_option = click.option("--force", is_flag=True, help="Replace a file that Emanata did not write.")
scenes_option = click.option(
    "--scene", "scenes", multiple=True, metavar="ID", help="Only this scene. May be repeated."
)


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name in reversed(described()):
        command = flag(name)(command)
    return command


def flag(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The flag for one of the reading options."""
    option = described()[name]
    types = {
        "path": PATH,
        "whole": click.IntRange(int(option.least or 0)),
        "number": click.FloatRange(option.least, option.most),
    }
    is_pairs = option.form == "pairs"
    return click.option(
        "--" + (name.removesuffix("s") if is_pairs else name).replace("_", "-"),
        name,
        type=types.get(option.form),
        is_flag=option.form == "flag" or None,
        multiple=is_pairs,
        callback=_pairs if is_pairs else None,
        metavar=option.metavar,
        help=option.help + (f"  [default: {option.default}]" if option.default else ""),
    )


def _pairs(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        ours, equals, theirs = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} should be OURS=THEIRS, such as text=Utterance")
        if columns.setdefault(ours.strip().lower(), theirs) != theirs:
            raise click.BadParameter(f"{ours} is given twice")
    return columns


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
