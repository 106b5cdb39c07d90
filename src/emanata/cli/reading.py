"""Commands that read media: `demo`, `read`, `eval read` and `studio`."""

import json
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from emanata.cli.common import (
    PATH,
    add_option,
    force_option,
    out_option,
    read_options,
    show,
    sources_argument,
)
from emanata.export.text import candidates, transcript
from emanata.script.text import format_table, printable
from emanata.studio import DEFAULT_PORT, Writing
from emanata.writer.decoder import DEFAULT_DECODER


@click.command("demo")
@click.option("-o", "--out", default="emanata-demo", show_default=True, type=PATH, metavar="DIR")
def demo_command(out: Path) -> None:
    """Read a sample strip, write its next line, and score a spoken clip."""
    from emanata.demo import run_demo

    script, lines = run_demo(out)
    click.echo(f"{transcript(script)}\n\nWhat might come next in the strip:\n{candidates(lines)}")
    click.echo(f"\nOpen {out / 'index.html'} to see the report.")


@click.command("read")
@sources_argument
@out_option
@add_option
@force_option
@read_options
def read_command(sources: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Read comics and recordings into a script and a report.

    A SOURCE is a picture, CBZ, CBR, CB7, PDF, video, audio file, a folder of those, a script.json, or a
    clip table. A .txt, .srt or .vtt beside a source, with the same stem, is its transcript.
    """
    from emanata.api import read

    show(lambda: read(sources, out, **options), out)


@click.command("read", short_help="Score panels, text and speakers against true ones.")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option("--split", help="Score only the pages of this split, such as test.")
@click.option("--transcripts", type=PATH, help="Read a set's pages with the transcripts in this folder.")
@click.option("--rtl", is_flag=True, help="Read a set's pages from right to left.")
@click.option("--panel-model", type=PATH, help="Read a set's pages with a detector from `train panels`.")
@click.option("--speech-model", default="base", show_default=True, help="Read a set's recordings with this.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each set, one to a row.")
def eval_read(
    data: tuple[Path, ...],
    split: str | None,
    transcripts: Path | None,
    rtl: bool,
    panel_model: Path | None,
    speech_model: str,
    as_json: bool,
) -> None:
    """Score the reading of comics or recordings.

    DATA is a script.json and the truth: a truth.jsonl for comics, and turns.json or RTTM for recordings.
    Without a script, the pages/ or clips/ beside the truth are read. A set's folder stands for its truth.

    The baseline takes each page for one panel and reads nothing, or gives all speech to one speaker.
    """
    from emanata.recording.evaluation import turns_file

    if not any(map(turns_file, data)):
        _eval_comics(data, split, transcripts, rtl, panel_model, as_json)
    elif split or transcripts or rtl or panel_model:
        raise click.UsageError("--split, --transcripts, --rtl and --panel-model are for comics")
    else:
        _eval_recordings(data, speech_model, as_json)


def _eval_comics(
    data: tuple[Path, ...],
    split: str | None,
    transcripts: Path | None,
    rtl: bool,
    panel_model: Path | None,
    as_json: bool,
) -> None:
    from emanata.comic import ComicOptions
    from emanata.comic.evaluation import evaluate

    options = ComicOptions(rtl=rtl, transcripts=transcripts, panel_model=panel_model)
    for result in evaluate(data, options, split):
        _print_scores(result.name, "pages", asdict(result.scores), asdict(result.baseline), as_json)


def _eval_recordings(data: tuple[Path, ...], speech_model: str, as_json: bool) -> None:
    from emanata.recording import RecordingOptions
    from emanata.recording.evaluation import evaluate_recordings

    for name, scores, baseline in evaluate_recordings(data, RecordingOptions(speech_model)):
        _print_scores(name, "files", asdict(scores), asdict(baseline), as_json)


def _print_scores(
    name: str, unit: str, scores: dict[str, Any], baseline: dict[str, Any], as_json: bool
) -> None:
    scores, baseline = (
        {figure: value for figure, value in one.items() if value is not None} for one in (scores, baseline)
    )
    if as_json:
        click.echo(json.dumps({"set": name, **scores, "baseline": baseline}))
        return
    click.echo(f"{printable(name)}: {scores.pop(unit)} {unit}")
    rows = [(figure, f"{value:.4f}", f"{baseline.get(figure, 0):.4f}") for figure, value in scores.items()]
    click.echo(indent(format_table(rows, ["", "score", "baseline"], "plain", numbers=True), "  "))


@click.command("studio")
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
    "--pictures/--no-pictures", default=False, help="Have a local model describe the panels to that one."
)
@click.option("--endpoint", metavar="URL", help="Write with this OpenAI-compatible server.")
@click.option("--open", "opens", is_flag=True, help="Open the page in your browser.")
def studio_command(
    folder: Path, port: int, model: str, pictures: bool, endpoint: str | None, opens: bool
) -> None:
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
