"""`emanata eval writer`"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from emanata.cli.common import PATH
from emanata.script.cast import load_cast
from emanata.writer.evaluation import MEASURES, Measure


@click.command("writer")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="PATH|NAME",
    help="A trained writer, or a decoder as it comes. The first is compared with each of the others.",
)
@click.option("--untrained", is_flag=True, help="Also score the first model's decoder without its training.")
@click.option("--cast", type=PATH, help="Persona facts, over those in the data.")
@click.option("--split", default="test", type=click.Choice(["test", "validation"]), help="Of a corpus.")
@click.option(
    "--only", multiple=True, type=click.Choice(MEASURES), help="Perplexity and these measures alone."
)
@click.option("--limit", type=click.IntRange(1), help="The most lines of a comic to rank and to write.")
@click.option("--bleurt", metavar="NAME|PATH", help="A BLEURT checkpoint, in place of MiniLM's cosine.")
@click.option(
    "--maude", metavar="NAME|PATH", help="A MaUde checkpoint, in place of BERT's next-sentence head."
)
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the written lines.")
def command(
    data: tuple[Path, ...],
    models: tuple[str, ...],
    untrained: bool,
    cast: Path | None,
    split: str,
    only: tuple[Measure, ...],
    limit: int | None,
    bleurt: str | None,
    maude: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Score writers on scripts, or on a corpus's test and unseen splits."""
    from emanata.writer.evaluation.report import Options, evaluate
    from emanata.writer.evaluation.text import report_text

    options = Options(only or MEASURES, limit, split, untrained, bleurt, maude, seed)
    groups = evaluate(data, models, options, load_cast(cast) if cast else None)
    click.echo(
        json.dumps({"comics": list(map(asdict, groups))}, indent=2) if as_json else report_text(groups)
    )
