"""`emanata eval read`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from emanata.cli.common import PATH
from emanata.script.text import printable


@click.command(short_help="Score panels, text and speakers against true ones.")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--split", help="Score only the pages of this split, such as test.")
@click.option("--transcripts", type=PATH, help="Read a set's pages with the transcripts in this folder.")
@click.option("--rtl", is_flag=True, help="Read a set's pages from right to left.")
@click.option("--panel-model", type=PATH, help="Read a set's pages with a detector from `train panels`.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each set, one to a row.")
def command(
    data: tuple[Path, ...],
    split: str | None,
    transcripts: Path | None,
    rtl: bool,
    panel_model: Path | None,
    as_json: bool,
) -> None:
    """Score the reading of comics.

    DATA is a script.json and a truth.jsonl, or folders that each hold pages/ and truth.jsonl, whose
    pages are then read. The baseline takes each page for one panel and reads nothing.
    """
    from emanata.comic import ComicOptions
    from emanata.comic.evaluation import evaluate

    options = ComicOptions(rtl=rtl, transcripts=transcripts, panel_model=panel_model)
    for result in evaluate(data, options, split):
        scores, baseline = (
            {figure: value for figure, value in asdict(one).items() if value is not None}
            for one in (result.scores, result.baseline)
        )
        if as_json:
            click.echo(json.dumps({"set": result.name, **scores, "baseline": baseline}))
            continue
        click.echo(
            f"{printable(result.name)}: {scores.pop('pages')} pages\n  {'':14}{'score':>8}{'baseline':>10}"
        )
        for figure, value in scores.items():
            click.echo(f"  {figure:14}{value:8.4f}{baseline.get(figure, 0):10.4f}")
