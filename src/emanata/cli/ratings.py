"""`emanata ratings`"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from emanata.cli.common import PATH
from emanata.script.cast import load_cast


@click.group("ratings")
def command() -> None:
    """Have people rate writers' lines, blind."""


@command.command("sheet", context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--model", "models", multiple=True, required=True, metavar="PATH|NAME", help="A writer to rate."
)
@click.option("-o", "--output", required=True, type=PATH, help="The sheet's folder.")
@click.option("-n", "--count", default=65, type=click.IntRange(1), help="Cases.")
@click.option("--cast", type=PATH, help="Persona facts, over those in the data.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
def sheet(
    data: tuple[Path, ...], models: tuple[str, ...], output: Path, count: int, cast: Path | None, seed: int
) -> None:
    """Make a sheet of cases, each with a line from every model."""
    from emanata.writer.evaluation.sheet import make_sheet

    made = make_sheet(data, models, output, count, seed, load_cast(cast) if cast else None)
    click.echo(f"Give each rater a copy of {output / 'raters'} ({made} cases), and keep key.json from them.")


@command.command("tally")
@click.argument("folder", type=PATH)
@click.argument("ratings", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def count_up(folder: Path, ratings: tuple[Path, ...], as_json: bool) -> None:
    """Tally the filled copies of FOLDER's ratings.csv, one a rater."""
    from emanata.writer.evaluation.tally import tally
    from emanata.writer.evaluation.text import tally_text

    result = tally(folder, ratings)
    click.echo(json.dumps(asdict(result), indent=2) if as_json else tally_text(result))
