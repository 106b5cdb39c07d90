"""`emanata train writer`"""

from pathlib import Path
from typing import Any

import click

from emanata.cli.common import PATH
from emanata.script.cast import load_cast
from emanata.writer.mpdialog.settings import (
    BASELINES,
    LEARNING_RATES,
    MAX_HISTORY,
    PARTS,
    PRESETS,
    Part,
    choose,
)


@click.command("writer")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="The model's folder.")
@click.option("--valid", multiple=True, type=PATH, help="A script on which to choose the best epoch.")
@click.option("--cast", type=PATH, help="Persona facts, over those in the data.")
@click.option("--preset", default="laptop", show_default=True, type=click.Choice(PRESETS))
@click.option("--baseline", type=click.Choice(BASELINES), help="Train one of the paper's baselines.")
@click.option("--without", multiple=True, type=click.Choice(PARTS), help="Leave a part out.")
@click.option("--decoder", metavar="NAME|PATH", help="A causal language model.")
@click.option("--encoder", metavar="NAME|PATH", help="A vision encoder.")
@click.option(
    "--checker", metavar="NAME|PATH", help="An entailment model to check lines against the persona."
)
@click.option("--tuning", type=click.Choice(LEARNING_RATES), help="Which of the decoder's weights to train.")
@click.option("--visual-tokens", type=click.IntRange(1, 64), help="Tokens for each panel.")
@click.option("--history", type=click.IntRange(1, MAX_HISTORY), help="Lines of history.")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--batch-size", type=click.IntRange(1), help="Lines in a step, over all processes.")
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True))
@click.option("--warmup-steps", type=click.IntRange(0))
@click.option("--seed", type=click.IntRange(0, 2**32 - 1))
@click.option("--cpu", is_flag=True, help="Do not use a GPU.")
def command(
    data: tuple[Path, ...],
    output: Path,
    valid: tuple[Path, ...],
    cast: Path | None,
    preset: str,
    baseline: str | None,
    without: tuple[Part, ...],
    cpu: bool,
    **changes: Any,
) -> None:
    """Train a writer on scripts or a corpus. After an interruption, the same command carries on.

    Options that are not given come from the preset.
    """
    from emanata.writer.mpdialog.training.trainer import train

    settings = choose(preset, baseline, without).changed(changes)
    train(data, output, settings, valid=valid, cast=load_cast(cast) if cast else None, cpu=cpu)
    click.echo(f"Saved the model in {output}")
