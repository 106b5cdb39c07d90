"""`emanata train panels`."""

from pathlib import Path

import click

from emanata.cli.common import PATH, force_option
from emanata.script.text import format_table


@click.command("panels")
@click.argument("data", nargs=-1, required=True, type=PATH, metavar="DATA...")
@click.option("-o", "--out", required=True, type=PATH, help="The model file to write, such as panels.onnx.")
@click.option(
    "--steps", default=300, show_default=True, type=click.IntRange(min=1), help="Of four pages each."
)
@click.option("--seed", default=0, show_default=True, help="Sets which pages are held out, and their order.")
@force_option
def command(data: tuple[Path, ...], out: Path, steps: int, seed: int, force: bool) -> None:
    """Tune the panel detector on your own boxes.

    DATA is a script.json whose panels you have corrected, or a COCO file.
    """
    from emanata.comic.panels.tuning import tune_panels
    from emanata.export.destination import replacing

    with replacing(out, force):
        tuning = tune_panels(data, out, steps=steps, seed=seed)
    scored = f"{tuning.held_out} held out" if tuning.held_out else "the same ones, too few to hold any out"
    click.echo(f"Pages learned from: {tuning.pages}. Pages scored: {scored}.")
    scores = {"shipped": tuning.before, "tuned": tuning.after}
    rows = [(name, f"{one.panel_f1:.3f}", f"{one.mean_iou:.3f}") for name, one in scores.items()]
    click.echo(format_table(rows, ["", "panel F1", "mean IoU"], "plain", numbers=True))
    click.echo(f"Wrote {out}. Use it with: emanata read --panel-model {out}", err=True)
