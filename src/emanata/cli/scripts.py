"""Commands that work on finished scripts: search, stats, export, letter, import, undo and corpus."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from emanata.cli.common import PATH, cast_option, force_option, out_option, scenes_option
from emanata.errors import EmanataError, SourceErrors
from emanata.export import FORMATS, Art
from emanata.export.rewording import Wording
from emanata.export.text import clock
from emanata.script import Box
from emanata.script.text import printable

if TYPE_CHECKING:
    from emanata.api import Match


@click.command("search")
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="DIR...")
@click.argument("phrase")
@click.option(
    "--speaker", metavar="NAME", help='Only this character\'s lines. With the phrase "", all of them.'
)
@click.option("--exact", is_flag=True, help="Allow for no misread letters.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def search_command(folders: tuple[Path, ...], phrase: str, as_json: bool, **options: Any) -> None:
    """Find a phrase in output folders, despite misreadings, and give its page or time."""
    from emanata.api import SearchErrors, search

    try:
        _print_matches(search(folders, phrase, **options), as_json)
    except SearchErrors as failure:
        _print_matches(failure.matches, as_json)
        raise


def _print_matches(matches: list["Match"], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"matches": list(map(asdict, matches))}, default=str))
        return
    for match in matches:
        time = None if match.start is None else clock(match.start)
        place = ", ".join(dict.fromkeys(filter(None, (match.title, match.place, time))))
        label = f"{match.speaker}: " if match.speaker else f"({match.kind}) " * (match.kind != "speech")
        click.echo(
            printable(f"{match.script.parent}: {place}: {label}{match.text}") + " (near)" * bool(match.edits)
        )
    near = sum(bool(match.edits) for match in matches)
    click.echo(
        f"Found {len(matches) - near:,} exact and {near:,} near." if matches else "Nothing found.", err=True
    )


@click.command("stats")
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="DIR...")
@click.option(
    "--by",
    type=click.Choice(["speaker", "scene", "series"]),
    default="speaker",
    show_default=True,
    help="What makes a group.",
)
@click.option("--plot", type=PATH, metavar="FILE", help="Draw a figure, as .pdf, .svg or .png.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@force_option
def stats_command(folders: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Sum up lines, talk time, sentiment and emotions by speaker, scene or series."""
    from emanata.api import stats
    from emanata.export.summary.wording import as_text

    summary = stats(folders, **options)
    click.echo(json.dumps(asdict(summary)) if as_json else as_text(summary))
    if options["plot"]:
        click.echo(f"Wrote {options['plot']}", err=True)


font_option = click.option(
    "--font",
    type=PATH,
    metavar="FILE",
    help="A TrueType or OpenType font to letter in.  [default: the book's, or Comic Neue]",
)
language_option = click.option(
    "--language", metavar="CODE", help="Use this translation. Lines that lack one are listed."
)
# Text, not a Path, which would drop the final slash that marks a folder.
path_option = click.option("-o", "--out", required=True, metavar="PATH", help="The file, or a folder.")


@click.command(
    "export", epilog="\b\n" + "\n".join(f"{name:19}{form.description}" for name, form in FORMATS.items())
)
@click.argument("script", type=PATH)
@click.option(
    "--to",
    required=True,
    type=click.Choice(list(FORMATS), case_sensitive=False),
    metavar="FORMAT",
    help="One of those below.",
)
@path_option
@scenes_option
@language_option
@click.option(
    "--art",
    type=click.Choice(get_args(Art)),
    help="The pictures.  [default: original; for cbz, relettered if a line was rewritten, or else clean]",
)
@font_option
@click.option(
    "--wrap", type=int, metavar="N", help="Subtitles of at most two rows of N characters, such as 42."
)
@force_option
def export_command(script: Path, to: str, out: str, **options: Any) -> None:
    """Write a script in another format."""
    from emanata.api import export_script

    _print_written(export_script(script, to, out, **options))


def _print_written(paths: list[Path]) -> None:
    named = ", ".join(map(str, paths)) if len(paths) <= 3 else f"{paths[0]} and {len(paths) - 1} more files"
    click.echo(printable(f"Wrote {named}"), err=True)


@click.command("letter")
@click.argument("script", type=PATH)
@path_option
@scenes_option
@language_option
@click.option("--line", "lines", multiple=True, metavar="ID", help="Only this line. May be repeated.")
@click.option("--all", "every_line", is_flag=True, help="All the dialogue.")
@click.option("--text", help="Words for the --line; without one, for a new balloon.")
@click.option("--as", "speaker", metavar="NAME", help="Who says the new line. Narrator gets a caption.")
@click.option("--panel", type=click.IntRange(min=1), metavar="N", help="The new balloon's panel, from 1.")
@click.option("--box", type=int, nargs=4, metavar="X0 Y0 X1 Y1", help="Where the new line goes.")
@click.option("--tail", type=int, nargs=2, metavar="X Y", help="What the new balloon points at.")
@font_option
@force_option
def letter_command(
    script: Path,
    out: str,
    text: str | None,
    speaker: str | None,
    panel: int | None,
    box: Box | None,
    tail: tuple[int, int] | None,
    **options: Any,
) -> None:
    """Letter translated, written or corrected lines into their balloons.

    Writes a picture for each page that has such lines, and leaves the script as it is.
    """
    from emanata.api import letter_script

    if text is None and (speaker or panel or box or tail):
        raise click.UsageError("--as, --panel, --box and --tail go with --text")
    wording = None if text is None else Wording(text, speaker, panel and panel - 1, box, tail)
    try:
        _print_written(letter_script(script, out, wording=wording, **options))
    except SourceErrors as failure:  # as one message, since those of one kind would only be counted
        raise EmanataError(str(failure)) from None


@click.command("import")
@click.argument("table", type=PATH)
@click.option("--into", required=True, type=PATH, metavar="DIR", help="The folder that it was exported from.")
@click.option("--language", metavar="CODE", help="Its words are a translation, and the original stays.")
def import_command(table: Path, into: Path, language: str | None) -> None:
    """Bring an edited CSV export back, as corrections or as a translation.

    It may be saved as CSV or XLSX, sorted or filtered. `emanata undo DIR` takes it back.
    """
    from emanata.api import import_table

    for sentence in import_table(table, into, language=language).sentences():
        click.echo(printable(sentence))


@click.command("undo")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--redo", is_flag=True, help="Take back the last undo.")
def undo_command(folder: Path, redo: bool) -> None:
    """Put an output folder back as it was before its last run or edit."""
    from emanata.api import undo

    undo(folder, redo=redo)


@click.command("corpus")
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
def corpus_command(scripts: tuple[Path, ...], out: Path, cast: Path | None, **options: Any) -> None:
    """Build a training corpus from scripts, with reruns removed and each comic split 70:10:20."""
    from emanata.corpus import build_corpus, save_corpus, tables
    from emanata.script.cast import load_cast

    corpus = build_corpus(scripts, cast=load_cast(cast) if cast else None, **options)
    save_corpus(corpus, out)
    click.echo(tables(corpus))
