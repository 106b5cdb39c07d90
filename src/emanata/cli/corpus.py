from pathlib import Path
from typing import Any

import click

from emanata.cli.common import PATH, cast_option, out_option


@click.command()
@click.argument("scripts", nargs=-1, required=True, type=PATH, metavar="SCRIPT...")
@out_option
@cast_option
@click.option("--unseen", multiple=True, metavar="COMIC", help="Hold this comic out whole. May be repeated.")
@click.option("--comset", type=PATH, metavar="DIR", help="Split as the lists of the COMSET release do.")
@click.option(
    "--least-lines",
    default=5,
    show_default=True,
    type=click.IntRange(min=1),
    help="Speakers outside the cast with fewer lines become OTHER.",
)
@click.option("--seed", default=0, show_default=True, help="Chooses the split.")
def command(scripts: tuple[Path, ...], out: Path, cast: Path | None, **options: Any) -> None:
    """Build a training corpus from scripts, with reruns removed and each comic split 70:10:20."""
    from emanata.corpus import build_corpus, save_corpus, tables
    from emanata.script.cast import load_cast

    corpus = build_corpus(scripts, cast=load_cast(cast) if cast else None, **options)
    save_corpus(corpus, out)
    click.echo(tables(corpus))
