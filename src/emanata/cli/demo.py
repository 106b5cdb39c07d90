from pathlib import Path

import click

from emanata.cli.common import PATH
from emanata.export.text import candidates, transcript


@click.command()
@click.option("-o", "--out", default="emanata-demo", show_default=True, type=PATH, metavar="DIR")
def command(out: Path) -> None:
    """Read a sample strip, write its next line, and score a spoken clip."""
    from emanata.demo import run_demo

    script, lines = run_demo(out)
    click.echo(f"{transcript(script)}\n\nWhat might come next in the strip:\n{candidates(lines)}")
    click.echo(f"\nOpen {out / 'index.html'} to see the report.")
