"""What several formats say about a script: its title, its cast, and its lines panel by panel."""

import logging
import re
from collections import Counter
from itertools import groupby

from emanata.script import NARRATOR, Box, Line, Panel, Scene, Script
from emanata.script.text import fold, printable
from emanata.script.titles import place, titled

log = logging.getLogger(__name__)

UNKNOWN_SPEAKER = "Unknown speaker"
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")


def plain(text: str) -> str:
    """Text on one row, with only the characters that XML and UTF-8 can hold."""
    return printable(text if text.isascii() else _NOT_CHARACTERS.sub("\ufffd", text))


def title(script: Script) -> str:
    """A script's title: its own, its one book's or series', or else those of its first books."""
    if script.title:
        return script.title
    if not all(scene.title for scene in script.scenes):
        script = titled(script)
    books = list(dict.fromkeys(scene.title or "" for scene in script.scenes))
    series = {scene.series or "" for scene in script.scenes}
    if len(books) > 1 and len(series) == 1 and all(series):
        return series.pop()
    if len(books) > 3:
        books[2:] = [f"{len(books) - 2:,} more"]
    comma = "; " if "," in "".join(books) else ", "
    return " and ".join(filter(None, (comma.join(books[:-1]), *books[-1:]))) or "Script"


def characters(script: Script) -> list[str]:
    """Who speaks, in order of appearance."""
    names = (plain(line.speaker or "") for line in script.lines())
    return [name for name in dict.fromkeys(names) if name not in ("", NARRATOR)]


def voice(line: Line) -> str:
    """Whose line it is, or what it is if nobody says it."""
    if line.kind in ("sound", "sign"):
        return line.kind.title()
    return plain(line.speaker or "") or (NARRATOR if line.kind == "narration" else UNKNOWN_SPEAKER)


def language(scene: Scene | Line) -> str | None:
    return scene.language if _LANGUAGE_TAG.fullmatch(scene.language or "") else None


def main_language(script: Script) -> str | None:
    """The language of most of its scenes."""
    languages = Counter(filter(None, map(language, script.scenes)))
    return max(languages, key=languages.__getitem__, default=None)


def description(panel: Panel) -> str:
    return plain(panel.description or "")


def is_draft(panel: Panel) -> bool:
    """Whether it has a description that a model wrote and no person has accepted."""
    return panel.described_by == "model" and bool(description(panel))


def description_label(panel: Panel) -> str:
    return "Draft description" if is_draft(panel) else "Description"


def description_language(scene: Scene, panel: Panel) -> str | None:
    """The language of a panel's description.

    People describe a book in their own language as often as in the book's.
    """
    from emanata.comic.lettering import language_of

    return language_of(description(panel)) or language(scene)


def with_shots(scene: Scene) -> list[Line | Panel]:
    """A recording's lines in their own order, with each described shot before the first line within it."""
    shots = sorted(filter(description, scene.panels), key=lambda shot: shot.start or 0)
    items: list[Line | Panel] = []
    for line in worded(scene):
        while shots and (shots[0].start or 0) <= (line.start or 0):
            items.append(shots.pop(0))
        items.append(line)
    return items + shots


def worded(scene: Scene) -> list[Line]:
    return [line for line in scene.lines if plain(line.text)]


def by_panel(scene: Scene) -> list[tuple[int | None, list[Line]]]:
    """A page's lines in their own order, under their panels. Silent panels keep their place."""
    lines = worded(scene)
    silent = sorted(set(range(len(scene.panels))) - {line.panel for line in lines})
    runs: list[tuple[int | None, list[Line]]] = []
    for panel, run in groupby(lines, lambda line: line.panel):
        while silent and panel is not None and silent[0] < panel:
            runs.append((silent.pop(0), []))
        runs.append((panel, list(run)))
    return runs + [(panel, []) for panel in silent]


def unread(scene: Scene, panel: int | None = None) -> str | None:
    """A sentence on what could not be read in a panel, or else in the rest of the scene."""
    boxes = [one.box for one in scene.panels]
    count = sum(panel == _holding(one.box, boxes) for one in scene.unread)
    if not count:
        return None
    what = "piece{} of lettering" if scene.kind == "comic" else "stretch{} of speech"
    plural = "" if count == 1 else "s" if scene.kind == "comic" else "es"
    return f"{count} {what.format(plural)} could not be read."


def _holding(box: Box | None, frames: list[Box | None]) -> int | None:
    """The panel that the lettering would have been given, had it been read."""
    from emanata.comic.lettering.order import panel_of

    boxed = {at: frame for at, frame in enumerate(frames) if frame}
    found = panel_of(box, list(boxed.values())) if box else None
    return None if found is None else list(boxed)[found]


def box_of(scene: Scene, line: Line) -> Box | None:
    """The line's own box, or failing that its panel's."""
    return line.box or (scene.panels[line.panel].box if line.panel is not None else None)


def span(scene: Scene, line: Line) -> tuple[int, int] | None:
    """When a line is said, in milliseconds. A clip's only line may leave its times out."""
    if line.start is None and line.end is None and (line.generated or len(scene.lines) > 1):
        return None
    end = scene.duration if line.end is None else line.end
    if end is None:
        return None
    start = round(1000 * (line.start or 0))
    return start, max(start + 1, round(1000 * end))


def timed(scene: Scene, lines: list[Line]) -> list[tuple[int, int, Line]]:
    """The lines with their spans, in time order. Those that have none are left out with a warning."""
    spans = [(*times, line) for line in lines if (times := span(scene, line))]
    if len(spans) < len(lines):
        left = len(lines) - len(spans)
        log.warning("%s: left out %d of its lines, which have no times", place(scene), left)
    return sorted(spans, key=lambda item: item[:2])


def words_match(line: Line) -> bool:
    """Whether the timed words still spell the text, which a correction may have changed."""
    spelt = "".join(word.text for word in line.words)
    return bool(spelt) and fold(spelt).replace(" ", "") == fold(line.text).replace(" ", "")
