"""`index.html`: pages with their lines drawn on, and recordings beside their transcripts.

Pictures, styles and short recordings are embedded, so the file can be sent on its own. A long script
continues in `report/2.html` and so on, so that no page is slow to open.
"""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import jinja2

from emanata import cache
from emanata.errors import InputError
from emanata.export.outline import title
from emanata.export.report import pictures, speakers, timeline
from emanata.export.report.playback import Player
from emanata.export.summary import summarise, wording
from emanata.export.text import clock
from emanata.files import write_text
from emanata.progress import track
from emanata.script import EMOTIONS, Scene, Script
from emanata.script.doubts import has_doubtful_speaker, is_weak, sureness
from emanata.script.table import label_text

SCENES_A_PAGE = {"comic": 40, "recording": 20, "text": 500}
LINES_A_PAGE = 2000
MOST_PREVIEWS = 50  # a table of thousands of clips is not worth converting to be looked at
SPEAKER_COLOURS = 8
MOST_GROUPS = 8


def write_report(script: Script, folder: Path, force: bool = False, texts: Sequence[str] = ()) -> None:
    """Somebody else's page is replaced only with `force`.

    With `texts`, the scenes as they are stored, a page that would come out the same is left as it is.
    """
    pages = list(_paginate(script.scenes)) or [[]]
    paths = [folder / "index.html", *(folder / "report" / f"{n}.html" for n in range(2, len(pages) + 1))]
    if not force and (foreign := foreign_pages(folder) & set(paths)):
        remedy = "move it, or allow it with --force"
        raise InputError(
            min(foreign), f"the script is saved, but its report would replace this file; {remedy}"
        )
    template = _environment().get_template("page.html")
    names = list(dict.fromkeys(line.speaker for line in script.lines() if line.speaker))
    recordings = sum(scene.kind == "recording" for scene in script.scenes)
    shared = {
        "title": title(script),
        "colours": {name: number % SPEAKER_COLOURS for number, name in enumerate(names)},
        "has_feelings": any(line.feeling for line in script.lines()),
        "page_count": len(pages),
    }
    opening = {
        "summary": summarise([("", script)]),
        "scene_count": len(script.scenes),
        "line_count": sum(len(scene.lines) for scene in script.scenes),
        "warnings": script.warnings,
    }
    layout, stored = cache.key(version("emanata"), shared), iter(texts)
    for number, (scenes, path) in enumerate(
        track(zip(pages, paths, strict=True), "Report", len(pages), "page"), 1
    ):
        content = _content_key(layout, scenes, list(islice(stored, len(scenes))))
        if not (number > 1 and content and path.is_file() and content.encode() in _start(path)):
            player = Player(path.parent, folder / "previews" if recordings <= MOST_PREVIEWS else None)
            own = {"scenes": scenes, "number": number, "player": player, "content": content}
            write_text(path, template.render(shared | opening | own))
    for stale in set((folder / "report").glob("*.html")) - set(paths):
        if stale.stem.isdecimal() and is_report(stale):
            stale.unlink()


def foreign_pages(folder: Path) -> set[Path]:
    """The files that lie where a report's pages go, and are none."""
    paths = (folder / "index.html", *(folder / "report").glob("*.html"))
    return {path for path in paths if path.exists() and not (path.is_file() and is_report(path))}


def is_report(path: Path) -> bool:
    """Whether we wrote this page, and so may replace it."""
    return " · Emanata</title>".encode() in _start(path)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _content_key(layout: str, scenes: list[Scene], texts: list[str]) -> str:
    """Stands for all that a page shows. Empty for a page with players, whose previews may have gone."""
    if not texts or any(scene.kind == "recording" for scene in scenes):
        return ""
    digest = hashlib.sha256("".join(texts).encode(errors="replace")).hexdigest()
    return cache.key(layout, digest, [scene.source.exists() for scene in scenes])


def _paginate(scenes: list[Scene]) -> Iterator[list[Scene]]:
    page: list[Scene] = []
    filled = 0.0
    for scene in scenes:
        room = max(1 / SCENES_A_PAGE[scene.kind], len(scene.lines) / LINES_A_PAGE)
        if page and filled + room > 1.001:
            yield page
            page, filled = [], 0.0
        page.append(scene)
        filled += room
    if page:
        yield page


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["clock"] = clock
    environment.globals.update(
        EMOTIONS=EMOTIONS,
        MOST_GROUPS=MOST_GROUPS,
        wording=wording,
        page_picture=pictures.page,
        key_frames=pictures.key_frames,
        doubts=speakers.doubts,
        is_doubtful=has_doubtful_speaker,
        label_text=label_text,
        is_weak=is_weak,
        how_sure=sureness,
        figure_link=speakers.link,
        duration=timeline.duration,
        ticks=timeline.ticks,
    )
    return environment
