"""Commands of the emotion model: `feel`, `train emotion` and `eval emotion`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from emanata.cli.common import (
    PATH,
    add_option,
    flag,
    force_option,
    out_option,
    read_options,
    show,
    sources_argument,
)
from emanata.emotion.settings import PARTS, EncoderSettings, Part, TrainOptions
from emanata.pretrained import shipped
from emanata.pretrained.loading import require_torch

if TYPE_CHECKING:
    from emanata.emotion.codebook.report import LabelReport


@click.command("feel")
@sources_argument
@out_option
@add_option
@force_option
@click.option("--model", type=PATH, help="A model made by `emanata train emotion`.")
@click.option(
    "--without",
    multiple=True,
    type=click.Choice(PARTS),
    help="Leave an input out. May be repeated.",
)
@read_options
def feel_command(
    sources: tuple[Path, ...], out: Path, model: Path | None, without: Any, **options: Any
) -> None:
    """Score each line's emotions and sentiment from text, voice and face.

    Takes the same sources as `read`, and reads media first. The scores estimate how observers would label
    an expression, not what a person feels.
    """
    from emanata.api import feel

    show(lambda: feel(sources, out, model=model, without=without, **options), out)


DEFAULTS = TrainOptions()
ENCODER = (str, click.IntRange(0), click.IntRange(1))
Cut = tuple[str, int, int] | None

label_option = click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="COLUMN",
    help="A label of your own: classes, yes or no, or numbers. COLUMN:classes takes numbers for codes.",
)
WITH_LABELS = {"tables", "labels", "columns", "without", "seed", "as_json"}


@click.command("emotion", context_settings={"show_default": True})
@click.argument("tables", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="The model's folder.")
@label_option
@flag("columns")
@click.option("--from", "start", metavar="shipped|PATH", help="Train this model further.")
@click.option("--without", multiple=True, type=click.Choice(PARTS), help="Leave a part out.")
@click.option("--plain", is_flag=True, help="The paper's model, with none of our additions.")
@click.option(
    "--ordinary-speech",
    multiple=True,
    type=PATH,
    metavar="TABLE",
    help="Unlabelled clips of ordinary talking, which the voice must not take for an emotion.",
)
@click.option(
    "--epochs", default=DEFAULTS.epochs, type=click.IntRange(1), help="Passes for the fusion network."
)
@click.option(
    "--text-epochs", default=DEFAULTS.text_epochs, type=click.IntRange(0), help="Passes to tune text."
)
@click.option(
    "--voice-epochs", default=DEFAULTS.voice_epochs, type=click.IntRange(0), help="Passes to tune voice."
)
@click.option("--tune-rows", type=click.IntRange(1), help="The most rows of one table in a tuning pass.")
@click.option(
    "--topics",
    multiple=True,
    default=DEFAULTS.topic_counts,
    type=click.IntRange(1, 200),
    help="A count to try.",
)
@click.option(
    "--text-encoder", type=ENCODER, metavar="NAME FROZEN TUNED", help="A BERT-like model and its layers."
)
@click.option(
    "--voice-encoder", type=ENCODER, metavar="NAME FROZEN TUNED", help="A Whisper model and its layers."
)
@click.option("--seed", default=DEFAULTS.seed, type=click.IntRange(0, 2**32 - 1))
@click.option("--cpu", is_flag=True, help="Do not use a GPU.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures of --label as JSON.")
def train_emotion(
    tables: tuple[Path, ...],
    output: Path,
    labels: tuple[str, ...],
    columns: dict[str, str],
    start: str | None,
    without: tuple[Part, ...],
    plain: bool,
    ordinary_speech: tuple[Path, ...],
    epochs: int,
    text_epochs: int,
    voice_epochs: int,
    tune_rows: int | None,
    topics: tuple[int, ...],
    text_encoder: Cut,
    voice_encoder: Cut,
    seed: int,
    cpu: bool,
    as_json: bool,
) -> None:
    """Train an emotion model on clip tables. After an interruption, the same command carries on.

    With --label, learn those columns instead, on top of a model that stays as it is. That is quick.
    """
    begin = shipped("emotion") if start == "shipped" else Path(start) if start else None
    if labels:
        _allow_with_labels("output", "start", "cpu")
        require_torch("training a label")
        from emanata.emotion.codebook.training import train_labels

        reports = train_labels(
            tables, labels, output, start=begin, columns=columns, without=without, seed=seed, cpu=cpu
        )
        _print_labels(reports, as_json)
        click.echo(f"Saved the model in {output}", err=as_json)
        return
    if as_json:
        raise click.UsageError("--json prints the figures of --label; `eval emotion` gives the others")
    if plain and start == "shipped":
        raise click.UsageError("--plain cannot start from the shipped model, which has adapters")
    if plain and ordinary_speech:
        raise click.UsageError("--ordinary-speech is one of our additions, so --plain cannot use it")

    require_torch("training an emotion model")
    from emanata.emotion.training.trainer import train

    options = TrainOptions(
        start=begin,
        without=without,
        text_encoder=_encoder(text_encoder),
        voice_encoder=_encoder(voice_encoder, every_layer=True),
        text_epochs=text_epochs,
        voice_epochs=voice_epochs,
        tune_rows=tune_rows,
        epochs=epochs,
        topic_counts=topics,
        seed=seed,
        cpu=cpu,
        ordinary_speech=ordinary_speech,
    )
    model = train(tables, output, options.plain() if plain else options, columns)
    for number, words in enumerate(model.settings.topics, 1):
        click.echo(f"Topic {number}: {', '.join(words)}")
    click.echo(f"Saved the model in {output}")


def _allow_with_labels(*names: str) -> None:
    """Refuse any other option that was given, since it would have no effect."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name not in {*WITH_LABELS, *names} and _is_given(option.name or ""):
            raise click.UsageError(f"{option.opts[-1]} does not combine with --label")


def _is_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


def _print_labels(reports: list["LabelReport"], as_json: bool) -> None:
    from emanata.emotion.codebook.report import report_text

    result = {"labels": list(map(asdict, reports))}
    click.echo(json.dumps(result, indent=2) if as_json else "\n\n".join(map(report_text, reports)) + "\n")


def _encoder(cut: Cut, every_layer: bool = False) -> EncoderSettings | None:
    return cut and EncoderSettings(name=cut[0], frozen=cut[1], tuned=cut[2], every_layer=every_layer)


@click.command("emotion", context_settings={"show_default": True})
@click.argument("tables", nargs=-1, required=True, type=PATH)
@click.option("--model", "folder", type=PATH, help="A model's folder.  [default: the shipped one]")
@label_option
@flag("columns")
@click.option("--split", default="test", type=click.Choice(["train", "valid", "test", "all"]))
@click.option("--without", multiple=True, type=click.Choice(PARTS), help="Score without this part.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Also give figures per value of a column.")
@click.option("--ablations", is_flag=True, help="Fit the fusion network afresh without each part in turn.")
@click.option("--epochs", default=TrainOptions.epochs, type=click.IntRange(1), help="For each ablation.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1), help="For ablations and folds.")
@click.option("--plot-topics", type=PATH, metavar="IMAGE", help="Draw the model's topics.")
@click.option("--plot-styles", type=PATH, metavar="IMAGE", help="Draw a t-SNE of the split's style codes.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with shares from 0 to 1.")
def eval_emotion(
    tables: tuple[Path, ...],
    folder: Path | None,
    labels: tuple[str, ...],
    columns: dict[str, str],
    split: str,
    without: tuple[Part, ...],
    by: tuple[str, ...],
    ablations: bool,
    epochs: int,
    seed: int,
    plot_topics: Path | None,
    plot_styles: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Score an emotion model on labelled clip tables.

    A --label that the model has not learnt is cross-validated on all the rows, or on those of --split.
    """
    if labels:
        _allow_with_labels("folder", "split")
        require_torch("scoring a label")
        from emanata.emotion.codebook.training import evaluate_labels

        chosen = split if _is_given("split") else None
        _print_labels(
            evaluate_labels(
                tables, labels, folder, split=chosen, columns=columns, without=without, seed=seed
            ),
            as_json,
        )
        return
    if ablations and (without or by or split != "test"):
        raise click.UsageError("--ablations does not combine with --without, --by or --split")

    require_torch("scoring an emotion model")
    from emanata.emotion.evaluation import plots, text
    from emanata.emotion.evaluation.ablations import ablate
    from emanata.emotion.evaluation.report import evaluate
    from emanata.emotion.model import EmotionModel
    from emanata.export.destination import replacing
    from emanata.recording.table import columns_by_table

    model = EmotionModel.load(folder)
    if plot_topics:
        with replacing(plot_topics, force):
            plots.plot_topics(model, plot_topics)
    if plot_styles:
        with replacing(plot_styles, force):
            plots.plot_styles(tables, split, plot_styles, columns)
    if ablations:
        variants = ablate(model, tables, epochs, seed, columns)
        result, shown = {"ablations": list(map(asdict, variants))}, text.ablations_text(variants)
    else:
        own = columns_by_table(tables, columns)
        reports = [evaluate(model, table, split, without, by, own[table]) for table in tables]
        result, shown = {"tables": list(map(asdict, reports))}, "\n\n".join(map(text.report_text, reports))
    click.echo(json.dumps(result, indent=2) if as_json else shown)
