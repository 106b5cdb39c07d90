from pathlib import Path

import click

from emanata.cli.common import PATH
from emanata.studio import DEFAULT_PORT, Writing
from emanata.writer.decoder import DEFAULT_DECODER


@click.command()
@click.argument("folder", default=".", type=PATH, metavar="[DIR]")
@click.option(
    "--port",
    default=DEFAULT_PORT,
    show_default=True,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="0 takes any free port.",
)
@click.option(
    "--model", default=DEFAULT_DECODER, show_default=True, metavar="NAME|PATH", help="The model that writes."
)
@click.option(
    "--pictures/--no-pictures", default=True, show_default=True, help="Describe the panels to that model."
)
@click.option("--endpoint", metavar="URL", help="Write with this OpenAI-compatible server.")
@click.option("--open", "opens", is_flag=True, help="Open the page in your browser.")
def command(folder: Path, port: int, model: str, pictures: bool, endpoint: str | None, opens: bool) -> None:
    """See, correct and continue scripts in your browser.

    DIR (default: the current folder) may be empty, be an output folder of `read`, or hold several.
    What you drop on the page is kept there.
    """
    from emanata.studio.server import Studio

    studio = Studio(folder, port, Writing(model, pictures, endpoint))
    click.echo(f"The studio is at {studio.url} (Ctrl-C stops it)")
    if opens:
        click.launch(studio.url)
    studio.run()
