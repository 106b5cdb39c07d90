"""Commands of the writer: `write`, `describe`, `train writer`, `eval writer`, `gradcam` and `ratings`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from emanata.cli.common import PATH, force_option, read_options, scenes_option
from emanata.errors import EmanataError
from emanata.export.text import candidates
from emanata.script import Script
from emanata.script.cast import load_cast
from emanata.script.text import printable
from emanata.writer.candidates import COUNT, MAX_COUNT
from emanata.writer.context import MAX_HISTORY, MIN_LENGTH
from emanata.writer.decoder import DEFAULT_DECODER
from emanata.writer.endpoint import NEEDS_ENDPOINT, TIMEOUT, Endpoint
from emanata.writer.evaluation import MEASURES, Measure
from emanata.writer.moods import MOODS
from emanata.writer.mpdialog.settings import (
    BASELINES,
    LEARNING_RATES,
    PARTS,
    PRESETS,
    Part,
    choose,
)

timeout_option = click.option(
    "--endpoint-timeout",
    type=float,
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each of its replies.",
)
effort_option = click.option(
    "--reasoning-effort", metavar="LEVEL", help="How hard its model may think, such as none, low or high."
)
send_option = click.option(
    "--send-pictures", is_flag=True, help="Send it the panels too, with their lettering blanked."
)


@click.command("write")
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
    help="A Hugging Face name or folder, a folder from `train writer`, or the endpoint's model.",
)
@click.option(
    "-n", "--count", default=COUNT, show_default=True, type=click.IntRange(1, MAX_COUNT), help="How many."
)
@click.option("--seed", type=int, help="Repeat an earlier result.")
@click.option(
    "--feeling", type=click.Choice(list(MOODS), case_sensitive=False), help="What the line should show."
)
@click.option("--max-length", type=click.IntRange(min=MIN_LENGTH), metavar="N", help="At most N characters.")
@click.option("--about", metavar="TEXT", help="Your direction for the line, such as 'blames the cat'.")
@click.option(
    "--pictures/--no-pictures",
    default=None,
    help="Have a model describe the panels that you have not.  [default: no]",
)
@click.option("--endpoint", metavar="URL", help="Send the prompt to this OpenAI-compatible server.")
@timeout_option
@effort_option
@send_option
@click.option("--into", type=PATH, metavar="DIR", help="Add a line to the script in this output folder.")
@click.option(
    "--pick", type=click.IntRange(min=1), default=1, show_default=True, metavar="N", help="Which line to add."
)
@click.option("--replace", is_flag=True, help="Put it in the next line's balloon, in place of that line.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@read_options
def write_command(source: Path, as_json: bool, **options: Any) -> None:
    """Write lines that a character might say next, best first."""
    from emanata.api import write

    lines = write(source, **options)
    if as_json:
        rows = [line.model_dump(include={"speaker", "text", "generated"}) for line in lines]
        click.echo(json.dumps({"lines": rows}))
    else:
        click.echo(candidates(lines))
    if options["into"]:
        click.echo(f"Line {options['pick']} is now in {options['into']}", err=True)


@click.command("describe")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--endpoint", required=True, metavar="URL", help="An OpenAI-compatible server.")
@click.option("--model", required=True, metavar="NAME", help="Its name for a model that sees pictures.")
@click.option(
    "--send-pictures", is_flag=True, help="Allow each panel's picture and lines to go to that server."
)
@scenes_option
@click.option(
    "--panel",
    "panels",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="Only this panel of the scene, from 1. May be repeated.",
)
@click.option("--again", is_flag=True, help="Replace earlier drafts too.")
@timeout_option
@effort_option
def describe_command(folder: Path, panels: tuple[int, ...], **options: Any) -> None:
    """Draft a description of each panel that has none, for readers who cannot see it."""
    from emanata.api import describe

    describe(folder, panels=[number - 1 for number in panels], **options)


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
@click.option("--max-steps", type=click.IntRange(1), help="The most steps in an epoch.")
@click.option("--batch-size", type=click.IntRange(1), help="Lines in a step, over all processes.")
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True))
@click.option("--warmup-steps", type=click.IntRange(0))
@click.option("--seed", type=click.IntRange(0, 2**32 - 1))
@click.option("--cpu", is_flag=True, help="Do not use a GPU.")
def train_writer(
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


@click.command("writer")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="PATH|NAME",
    help="As for `write`. The first is compared with each of the others.  [default: that of `write`]",
)
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible server that has the last model.")
@timeout_option
@effort_option
@send_option
@click.option("--pictures", is_flag=True, help="Have a model describe the panels that the author has not.")
@click.option("--untrained", is_flag=True, help="Also score the first model's decoder without its training.")
@click.option("--cast", type=PATH, help="Persona facts, over those in the data.")
@click.option("--split", default="test", type=click.Choice(["test", "validation"]), help="Of a corpus.")
@click.option(
    "--only", multiple=True, type=click.Choice(MEASURES), help="Perplexity and these measures alone."
)
@click.option("--limit", type=click.IntRange(1), help="The most lines of a comic to rank and to write.")
@click.option("--sample", type=click.IntRange(1), help="The most lines of a comic to use for any measure.")
@click.option("--bleurt", metavar="NAME|PATH", help="A BLEURT checkpoint, in place of MiniLM's cosine.")
@click.option(
    "--maude", metavar="NAME|PATH", help="A MaUde checkpoint, in place of BERT's next-sentence head."
)
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the written lines.")
def eval_writer(
    data: tuple[Path, ...],
    models: tuple[str, ...],
    endpoint: str | None,
    endpoint_timeout: float,
    reasoning_effort: str | None,
    send_pictures: bool,
    cast: Path | None,
    only: tuple[Measure, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Score writers as `write` runs them, on scripts or on a corpus's test and unseen splits."""
    from emanata.writer.evaluation.report import Options, evaluate
    from emanata.writer.evaluation.text import report_text

    servers = []
    if endpoint is not None:
        if not models:
            raise EmanataError("--endpoint needs --model, the server's name for the model")
        servers = [Endpoint(endpoint, models[-1], endpoint_timeout, reasoning_effort, send_pictures)]
        models = models[:-1]
    elif send_pictures or reasoning_effort:
        raise EmanataError(NEEDS_ENDPOINT)
    options = Options(only or MEASURES, servers=servers, **given)
    groups = evaluate(data, models, options, load_cast(cast) if cast else None)
    click.echo(
        json.dumps({"comics": list(map(asdict, groups))}, indent=2) if as_json else report_text(groups)
    )


@click.command("gradcam")
@click.argument("script", type=PATH)
@click.option("--model", required=True, type=PATH, help="A folder that `train writer` made.")
@click.option("--as", "speaker", required=True, metavar="NAME", help="Who speaks.")
@click.option("-o", "--output", required=True, type=PATH, help="The picture to write.")
@click.option("--scene", metavar="ID", help="[default: the last]")
@click.option("--after", type=click.IntRange(0), help="Keep the scene's first N lines.  [default: all]")
@click.option("--text", help="The line to explain.  [default: one that the model writes]")
@click.option("--end-token", is_flag=True, help="Explain the line's end token alone, as the paper does.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
@force_option
def gradcam_command(
    script: Path,
    model: Path,
    speaker: str,
    output: Path,
    scene: str | None,
    after: int | None,
    text: str | None,
    end_token: bool,
    seed: int,
    force: bool,
) -> None:
    """Draw where in the panels a trained writer looks for a line."""
    from emanata.export.destination import replacing
    from emanata.writer.mpdialog import load_trained
    from emanata.writer.mpdialog.gradcam import draw, explain

    loaded = Script.load(script)
    found = explain(
        load_trained(model),
        loaded,
        speaker,
        scene_id=scene,
        after=after,
        text=text,
        seed=seed,
        end_token=end_token,
    )
    with replacing(output, force):
        draw(found, output)
    click.echo(printable(f"{found.speaker}: {found.text}"))


@click.group("ratings")
def ratings() -> None:
    """Have people rate writers' lines, blind."""


@ratings.command("sheet", context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--model", "models", multiple=True, required=True, metavar="PATH|NAME", help="A writer to rate."
)
@click.option("-o", "--output", required=True, type=PATH, help="The sheet's folder.")
@click.option("-n", "--count", default=65, type=click.IntRange(1), help="Cases.")
@click.option("--cast", type=PATH, help="Persona facts, over those in the data.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
def ratings_sheet(
    data: tuple[Path, ...], models: tuple[str, ...], output: Path, count: int, cast: Path | None, seed: int
) -> None:
    """Make a sheet of cases, each with a line from every model."""
    from emanata.writer.evaluation.sheet import make_sheet

    made = make_sheet(data, models, output, count, seed, load_cast(cast) if cast else None)
    click.echo(f"Give each rater a copy of {output / 'raters'} ({made} cases), and keep key.json from them.")


@ratings.command("tally")
@click.argument("folder", type=PATH)
@click.argument("filled", nargs=-1, required=True, type=PATH, metavar="RATINGS...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def ratings_tally(folder: Path, filled: tuple[Path, ...], as_json: bool) -> None:
    """Tally the filled copies of FOLDER's ratings.csv, one a rater."""
    from emanata.writer.evaluation.tally import tally
    from emanata.writer.evaluation.text import tally_text

    result = tally(folder, filled)
    click.echo(json.dumps(asdict(result), indent=2) if as_json else tally_text(result))
