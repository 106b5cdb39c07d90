"""Words to try on a page, without changing its script."""

from collections.abc import Sequence
from dataclasses import dataclass

from emanata.errors import EmanataError
from emanata.script import NARRATOR, Box, Cast, Line, Scene
from emanata.script.cast import resolve
from emanata.script.text import fold


@dataclass(frozen=True)
class Wording:
    """What a line says. The other fields are for a line that has no balloon yet."""

    text: str
    speaker: str | None = None
    panel: int | None = None
    """An index into the scene's panels."""
    box: Box | None = None
    tail: tuple[int, int] | None = None
    """The point that the tail aims at."""


def reword(scene: Scene, ids: Sequence[str], wording: Wording, cast: Cast) -> tuple[Scene, Line]:
    """A copy of the scene in which the one line named says this, or which ends with a new line that does."""
    if len(ids) > 1:
        raise EmanataError("a text replaces one line, not several")
    scene = scene.model_copy(deep=True)
    line = find_line(scene, ids[0]) if ids else _added(scene)
    if line.box and (wording.panel is not None or wording.box or wording.tail):
        raise EmanataError(f"line {line.id} has a balloon already, so it takes no panel, box or tail")
    _check_place(scene, wording)
    line.text, line.generated, line.box = wording.text, True, line.box or wording.box
    if wording.speaker:
        names = {fold(name): name for name in (NARRATOR, *(one.speaker for one in scene.lines)) if name}
        line.speaker = names.get(fold(wording.speaker)) or resolve(wording.speaker, cast) or wording.speaker
        line.kind = "narration" if line.speaker == NARRATOR else "speech"
    if wording.tail:
        x, y = wording.tail
        line.figure = x, y, x, y
        frames = enumerate(panel.box or (0, 0, 0, 0) for panel in scene.panels)
        line.panel = next(
            (at for at, (x0, y0, x1, y1) in frames if x0 <= x < x1 and y0 <= y < y1), line.panel
        )
    if wording.panel is not None:
        line.panel = wording.panel
    return scene, line


def find_line(scene: Scene, line_id: str) -> Line:
    for line in scene.lines:
        if line.id == line_id:
            return line
    known = ", ".join(f"{line.id} ({line.text[:20]!r})" for line in scene.lines[:20])
    raise EmanataError(f"scene {scene.id!r} has no line {line_id!r} (its lines are: {known or 'none'})")


def _added(scene: Scene) -> Line:
    last = max((int(line.id) for line in scene.lines if line.id.isdecimal()), default=-1)
    scene.lines.append(Line(id=str(last + 1), text=""))
    return scene.lines[-1]


def _check_place(scene: Scene, wording: Wording) -> None:
    if wording.panel is not None and not 0 <= wording.panel < len(scene.panels):
        raise EmanataError(f"scene {scene.id!r} has {len(scene.panels)} panels")
    if wording.box and scene.size:
        (x0, y0, x1, y1), (width, height) = wording.box, scene.size
        if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
            raise EmanataError(f"a box is x0 y0 x1 y1, with x0 < x1 and y0 < y1, within {width} × {height}")
