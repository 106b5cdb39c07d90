"""`search`: a phrase in the scripts of many output folders."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from natsort import natsorted, ns

from emanata.api.reading import source_paths
from emanata.comic.lettering.words import english
from emanata.errors import EmanataError, InputError, SourceErrors
from emanata.options import PathLike
from emanata.progress import track
from emanata.script import Cast, Character, Line, Panel, Scene, Script, storage
from emanata.script.cast import resolve
from emanata.script.search import Phrase, PhraseMatch
from emanata.script.text import fold
from emanata.script.titles import page_name, titled

log = logging.getLogger(__name__)

_UNUSED = ("regions", "masked", "transcripts")


@dataclass(frozen=True)
class Match:
    script: Path
    source: Path
    title: str
    scene: str
    """Its id."""
    page: str | None
    """A comic page's number or name, such as `5` or `Cover`."""
    panel: int | None
    """A comic panel's number, from 1."""
    start: float | None
    """Seconds into a recording."""
    line: str | None
    """The id of the line in which the match starts. A description has none."""
    kind: str
    """The line's kind, or `description` or `draft description`."""
    speaker: str | None
    text: str
    """All of the line, and of those into which the match runs."""
    edits: int
    """How many letters differ from the phrase."""
    place: str
    """For a person: `Page 5, panel 2`, or a recording's scene."""


class SearchErrors(SourceErrors):
    """Some folders could not be searched. `matches` are those in the rest."""

    def __init__(self, errors: Sequence[InputError], matches: list[Match]) -> None:
        super().__init__(errors, matches)
        self.script, self.matches = None, matches


def search(
    folders: PathLike | Sequence[PathLike], phrase: str, *, speaker: str | None = None, exact: bool = False
) -> list[Match]:
    """Find where a phrase is said or described: the closest matches first, and then in reading order.

    >>> for match in emanata.search("archive/", "black and white"):
    ...     print(match.title, match.page, match.text)

    Args:
        folders: Output folders, scripts, or folders with those below them.
        phrase: The words to find. With `speaker` it may be empty, to give all of that character's lines.
        speaker: Search only this character's lines.
        exact: Allow for no misread letters.

    Raises:
        SearchErrors: If a script cannot be read. Its `matches` are those in the others.
    """
    wanted = Phrase(phrase, exact, english())
    if not wanted and (phrase.strip() or not speaker):
        raise EmanataError("give a phrase with letters or digits in it, or an empty one with a speaker")
    errors: list[InputError] = []
    matches: list[Match] = []
    is_known = speaker is None
    for file in track(find_scripts(source_paths(folders), errors), "Searching", unit="script"):
        speakers: set[str] = set()
        try:
            script = storage.load(Script, file, partial(_trim, phrase=wanted, speakers=speakers))
        except InputError as error:
            errors.append(error)
            continue
        names = None if speaker is None else _names_for(speaker, speakers, script.cast)
        is_known = is_known or bool(names)
        has_candidates = any(scene.lines or scene.panels for scene in script.scenes)
        for scene in titled(script).scenes if has_candidates else ():
            matches += _in_scene(file, scene, wanted, names)
    if not is_known:
        log.warning("nobody called %s speaks in these scripts", speaker)
    matches.sort(key=lambda match: match.edits)
    if errors:
        raise SearchErrors(errors, matches)
    return matches


def find_scripts(paths: list[Path], errors: list[InputError]) -> list[Path]:
    """The scripts at or below these paths, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = list(_scripts_under(path, errors)) if path.is_dir() else [path]
        if not found:
            errors.append(
                InputError(path, f"holds no {storage.SCRIPT_NAME}; give a folder that `read` wrote")
            )
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _scripts_under(top: Path, errors: list[InputError]) -> Iterator[Path]:
    """Hidden folders are passed over, as an output folder keeps its history in one."""

    def note(error: OSError) -> None:
        errors.append(InputError(error.filename, str(error.strerror)))

    for folder, folders, names in os.walk(top, onerror=note):
        folders[:] = natsorted((name for name in folders if not name.startswith(".")), alg=ns.IGNORECASE)
        if storage.SCRIPT_NAME in names:
            yield Path(folder, storage.SCRIPT_NAME)


def _trim(scene: dict[str, Any], phrase: Phrase, speakers: set[str]) -> None:
    """Note a scene's speakers, and empty it unless it has the phrase, as checking its fields is slow."""
    lines, panels = scene.get("lines", ()), scene.get("panels", ())
    speakers.update(str(line["speaker"]) for line in lines if line.get("speaker"))
    texts = [str(line["text"]) for line in lines] + [str(one.get("description") or "") for one in panels]
    for code in {code for line in lines for code in line.get("translations", ())}:
        texts += (str(line.get("translations", {}).get(code, "")) for line in lines)
    is_wanted = not phrase or phrase.find(texts)
    for name in _UNUSED if is_wanted else (*_UNUSED, "lines", "panels"):
        scene.pop(name, None)


def _names_for(speaker: str, names: set[str], cast: Cast) -> set[str]:
    """The speakers who are this person: by name or alias, by a part of a longer name, or misspelt."""
    cast = {name: Character() for name in sorted(names)} | cast
    if person := resolve(speaker, cast, exact=True):
        aliases = {fold(name) for name in (person, *cast[person].aliases)}
        return {name for name in names if fold(name) in aliases}
    within = {name for name in names if f" {fold(speaker)} " in f" {fold(name)} "}
    return within or names & {resolve(speaker, cast)}


def _in_scene(file: Path, scene: Scene, phrase: Phrase, speakers: set[str] | None) -> Iterator[Match]:
    lines = [line for line in scene.lines if speakers is None or line.speaker in speakers]
    best: dict[int, tuple[int, str]] = {}
    for texts in _wordings(lines):
        for found in phrase.find(texts) if phrase else (PhraseMatch(at, at, 0) for at in range(len(texts))):
            if found.first not in best or found.edits < best[found.first][0]:
                best[found.first] = found.edits, " / ".join(filter(None, texts[found.first : found.last + 1]))
    for index in sorted(best):
        yield _match(file, scene, lines[index], lines[index].panel, *best[index])
    for index, panel in enumerate(scene.panels if speakers is None else ()):
        for found in phrase.find([panel.description]) if panel.description else ():
            yield _match(file, scene, panel, index, found.edits, panel.description or "")


def _wordings(lines: list[Line]) -> Iterator[list[str]]:
    """The lines as they are, and in each language into which some are translated."""
    yield [line.text for line in lines]
    for code in dict.fromkeys(code for line in lines for code in line.translations):
        yield [line.translations.get(code, "") for line in lines]


def _match(file: Path, scene: Scene, item: Line | Panel, panel: int | None, edits: int, text: str) -> Match:
    number = panel + 1 if scene.kind == "comic" and panel is not None else None
    line = item if isinstance(item, Line) else None
    is_draft = isinstance(item, Panel) and item.described_by == "model"
    return Match(
        script=file,
        source=scene.source,
        title=scene.title or "",
        scene=scene.id,
        page=scene.page_label,
        panel=number,
        start=item.start,
        line=line.id if line else None,
        kind=line.kind if line else "draft description" if is_draft else "description",
        speaker=line.speaker if line else None,
        text=text,
        edits=edits,
        place=page_name(scene) + f", panel {number}" * bool(number),
    )
