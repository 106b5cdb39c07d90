import json
from pathlib import Path
from typing import Any

import click

from emanata.cli.common import PATH, read_options
from emanata.export.text import candidates
from emanata.writer.candidates import MAX_COUNT
from emanata.writer.decoder import DEFAULT_DECODER


@click.command()
@click.argument("source", type=PATH)
@click.option("--as", "speaker", required=True, metavar="NAME", help="Who speaks next.")
@click.option("--scene", metavar="ID", help="The scene to continue.  [default: the last]")
@click.option(
    "--after",
    type=click.IntRange(min=0),
    metavar="N",
    help="Keep the first N lines as history.  [default: all]",
)
@click.option(
    "--model",
    default=DEFAULT_DECODER,
    show_default=True,
    metavar="NAME|PATH",
    help="A causal language model: its Hugging Face name or its folder.",
)
@click.option(
    "-n", "--count", default=3, show_default=True, type=click.IntRange(1, MAX_COUNT), help="How many."
)
@click.option("--seed", type=int, help="Repeat an earlier result.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@read_options
def command(source: Path, as_json: bool, **options: Any) -> None:
    """Write lines that a character might say next, best first."""
    from emanata.api import write

    lines = write(source, **options)
    if as_json:
        rows = [line.model_dump(include={"speaker", "text", "generated"}) for line in lines]
        click.echo(json.dumps({"lines": rows}))
    else:
        click.echo(candidates(lines))
