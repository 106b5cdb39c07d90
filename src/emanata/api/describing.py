"""`describe`: drafts of what each panel shows, saved in an output folder."""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from emanata.comic.pages import keeping_open
from emanata.errors import EmanataError, InputError, ModelError, SourceErrors
from emanata.options import PathLike
from emanata.progress import track
from emanata.project import Project, account
from emanata.project.identity import has_changed
from emanata.project.marks import frames
from emanata.script import Panel, Scene, Script
from emanata.script.storage import SCRIPT_NAME
from emanata.script.titles import place, titled
from emanata.writer import descriptions
from emanata.writer.endpoint import TIMEOUT, Endpoint

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 120
_MOST_EMPTY_REPLIES = 3  # in a row

_Draft = tuple[Scene, int, str]
"""A scene as it was, the index of a panel, and its description."""


def describe(
    folder: PathLike,
    *,
    endpoint: str,
    model: str,
    send_pictures: bool = False,
    scenes: Sequence[str] = (),
    panels: Sequence[int] = (),
    again: bool = False,
    endpoint_timeout: float = TIMEOUT,
    reasoning_effort: str | None = None,
) -> Script:
    """Have a model draft a description of each panel or shot that has none, and return the saved script.

    >>> emanata.describe("out", endpoint="http://localhost:11434/v1", model="gemma3", send_pictures=True)

    Args:
        folder: An output folder.
        endpoint: The address of an OpenAI-compatible server.
        model: That server's name for a model that sees pictures.
        send_pictures: Allow each panel's picture and lines to go to the server. It must be true.
        scenes: The ids of the scenes to describe. The default is all.
        panels: The indexes, from 0, of the panels to describe within one scene.
        again: Replace earlier drafts. A person's or a transcript's description is never replaced.
        endpoint_timeout: The seconds to wait for each reply.
        reasoning_effort: How hard the model may think, such as `"none"`, `"low"` or `"high"`.

    Raises:
        ModelError: If the server fails. The drafts so far are saved first.
    """
    server = Endpoint(endpoint, model, endpoint_timeout, reasoning_effort)
    if not send_pictures:
        raise EmanataError(
            f"describing sends each panel's picture to {server.host}; allow it with --send-pictures"
        )
    project = _project(Path(folder))
    work = _wanted(titled(project.read().script()), scenes, panels, again)
    errors: list[InputError] = []
    waiting: list[_Draft] = []
    count, saved_at = 0, time.monotonic()
    try:
        with keeping_open():
            for one in _drafts(server, work, errors):
                waiting.append(one)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    count += save_drafts(project, waiting)
                    waiting, saved_at = [], time.monotonic()
    finally:
        count += save_drafts(project, waiting)
        if count:
            account.log.info(
                "Drafted %s. Check each against its picture.", account.counted(count, "description")
            )
    if not work:
        account.log.info("No panel needs a description.")
    script = project.read().script()
    script.remember()
    if errors:
        raise SourceErrors(errors, script)
    return script


def _project(path: Path) -> Project:
    project = Project(path.parent if path.name == SCRIPT_NAME else path)
    if not project.path.is_file():
        raise InputError(path, f"descriptions go into an output folder, or the {SCRIPT_NAME} in one")
    project.check()
    return project


def _wanted(
    script: Script, ids: Sequence[str], panels: Sequence[int], again: bool
) -> list[tuple[Scene, list[int]]]:
    scenes = [
        script.scene(id) for id in dict.fromkeys([ids] if isinstance(ids, str) else ids)
    ] or script.scenes
    if panels and len(scenes) != 1:
        raise EmanataError("choose the one scene that the panels are in")
    if panels and not 0 <= min(panels) <= max(panels) < len(scenes[0].panels):
        raise EmanataError(f"{place(scenes[0])} has {account.counted(len(scenes[0].panels), 'panel')}")
    work = []
    for scene in (scene for scene in scenes if not scene.gone):
        if scene.kind == "comic" and not scene.panels:
            log.warning("%s: not described, as it has no panels; draw one in the studio", place(scene))
        indexes = sorted(set(panels)) or range(len(scene.panels))
        if free := [at for at in indexes if _is_free(scene.panels[at], again)]:
            work.append((scene, free))
    return work


def _is_free(panel: Panel, again: bool) -> bool:
    return not (panel.description or "").strip() or (again and panel.described_by == "model")


def _drafts(
    server: Endpoint, work: list[tuple[Scene, list[int]]], errors: list[InputError]
) -> Iterator[_Draft]:
    empty = 0
    with track(None, "Describing", sum(len(panels) for _, panels in work), "panel") as bar:
        for scene, panels in work:
            try:
                if scene.kind == "comic" and has_changed(scene):
                    raise InputError(
                        scene.source, f"has changed since {place(scene)} was read; read it again"
                    )
                for index, picture in descriptions.panel_pictures(scene, panels):
                    if text := picture and descriptions.draft(server, scene, index, picture):
                        empty = 0
                        yield scene, index, text
                    elif picture and (empty := empty + 1) == _MOST_EMPTY_REPLIES:
                        raise ModelError(
                            f"{server.host}: {server.model} gives no descriptions; try another model"
                        )
                    else:
                        cause = "the model gave no description" if picture else "it has no picture"
                        log.warning("%s, panel %d: not described, as %s", place(scene), index + 1, cause)
                    bar.update()
            except InputError as error:
                errors.append(error)


def save_drafts(project: Project, drafts: list[_Draft]) -> int:
    """Put drafts into the script as it is now, as a person may have typed meanwhile. Returns how many fit."""
    started = project.read()
    script, count = started.script(), 0
    scenes = {(scene.id, scene.digest): scene for scene in script.scenes}
    for before, index, text in drafts:
        scene = scenes.get((before.id, before.digest))
        for panel in scene.panels if scene else ():
            if frames([panel]) == frames([before.panels[index]]) and _is_free(panel, again=True):
                panel.description, panel.described_by, panel.translations = text, "model", {}
                count += 1
    if count:
        project.save(script, started, "describe")
    return count
