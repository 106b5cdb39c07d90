"""Measuring the reader on labelled sets: a saved script, or pages that are read for the purpose."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from emanata.comic.evaluation.scoring import Scores, baseline, score
from emanata.comic.evaluation.truth import TruePage, load_truth, scenes_by_page
from emanata.comic.reader import ComicOptions, read_comic
from emanata.errors import EmanataError, InputError
from emanata.progress import track
from emanata.script import Scene, Script
from emanata.script.storage import script_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """One labelled set's scores, and the baseline's."""

    name: str
    scores: Scores
    baseline: Scores


def evaluate(data: Sequence[Path], options: ComicOptions, split: str | None = None) -> Iterator[Evaluation]:
    """An evaluation for each truth file or set's folder in `data`, of the scripts in it if there are any."""
    files = [_file(path) for path in data]
    truths = {file: load_truth(file, split) for file in files if file.suffix.lower() == ".jsonl"}
    if not truths:
        raise EmanataError("nothing to measure against: give a truth.jsonl, or a folder that holds one")
    scripts = [Script.load(file) for file in files if file not in truths]
    for file, truth in truths.items():
        if scripts:
            others = {_pages(other) for other in truths} - {_pages(file)}
            read = (scene for script in scripts for scene in script.scenes)
            found = [scene for scene in read if others.isdisjoint(scene.source.resolve().parents)]
        else:
            found = list(_read(file.parent / "pages", truth, options))
        scenes = scenes_by_page(file, truth, found)
        if absent := {page.page for page in truth} - scenes.keys():
            log.warning(
                "%s: %d of its pages were not read, such as %s; they count as empty",
                file,
                len(absent),
                min(absent),
            )
        yield Evaluation(file.absolute().parent.name, score(scenes, truth), baseline(truth))


def _pages(truth: Path) -> Path:
    return (truth.parent / "pages").resolve()


def _file(path: Path) -> Path:
    if not path.is_dir():
        if not path.exists():
            raise InputError(path, "no such file or folder")
        return path
    for file in (path / "truth.jsonl", script_file(path)):
        if file.is_file():
            return file
    raise InputError(path, "the folder holds neither truth.jsonl nor script.json")


def _read(folder: Path, truth: list[TruePage], options: ComicOptions) -> Iterator[Scene]:
    if not folder.is_dir():
        raise InputError(folder, "no such folder; put the pages there, or give a script.json as well")
    for page in track(truth, "Reading", unit="page"):
        try:
            results = list(read_comic(folder / page.page, options))
        except InputError as error:
            results = [error]
        for result in results:
            if isinstance(result, InputError):
                log.warning("%s", result)
            else:
                yield result
