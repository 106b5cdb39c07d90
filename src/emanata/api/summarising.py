"""`stats`: lines, talk time and feelings by speaker, scene or series."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from emanata.api.reading import source_paths
from emanata.api.searching import find_scripts
from emanata.errors import EmanataError, InputError, SourceErrors
from emanata.export.destination import OverwriteGuard, replacing
from emanata.export.summary import Summary, summarise
from emanata.export.summary.groups import By
from emanata.options import PathLike
from emanata.progress import track
from emanata.script import Script, storage


def stats(
    scripts: PathLike | Script | Sequence[PathLike | Script],
    *,
    by: By = "speaker",
    plot: PathLike | None = None,
    force: bool = False,
) -> Summary:
    """Sum up lines, talk time, sentiment, emotions and your own labels by group, with 95% intervals.

    >>> summary = emanata.stats("out", by="speaker", plot="speakers.pdf")
    >>> [(group.name, group.lines) for group in summary.groups]

    Args:
        scripts: `Script`s, their files, output folders, or folders with those below them.
        by: What makes a group: `"speaker"`, `"scene"` or `"series"`.
        plot: A figure to write, as `.pdf`, `.svg` or `.png`.
        force: Let the figure replace a file that Emanata did not write.

    Raises:
        SourceErrors: If a script cannot be read. There is then no summary.
    """
    if by not in get_args(By):
        raise EmanataError(f"cannot group by {by!r}; choose from {', '.join(get_args(By))}")
    path = None if plot is None else Path(plot)
    summary = summarise(_opened(scripts, path), by)
    if path:
        from emanata.export.summary import figure

        with replacing(path, force):
            figure.plot(summary, path)
    return summary


def _opened(
    scripts: PathLike | Script | Sequence[PathLike | Script], plot: Path | None
) -> Iterator[tuple[str, Script]]:
    """One at a time, each with a name of its own."""
    given = [scripts] if isinstance(scripts, str) or not isinstance(scripts, Sequence) else scripts
    errors: list[InputError] = []
    files = find_scripts(source_paths([one for one in given if not isinstance(one, Script)]), errors)
    named: dict[str, Script | Path] = {
        f"script {number}": one for number, one in enumerate(given, 1) if isinstance(one, Script)
    }
    named |= {str(file.parent if file.name == storage.SCRIPT_NAME else file): file for file in files}
    for name, one in track(named.items(), "Counting", len(named), "script"):
        try:
            script = one if isinstance(one, Script) else storage.load(Script, one)
        except InputError as error:
            errors.append(error)
            continue
        if plot:
            OverwriteGuard(script, force=True).check(plot)  # not even force replaces one of its pages
        yield name, script
    if errors:
        raise SourceErrors(errors)
