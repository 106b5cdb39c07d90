"""A screenplay in plain text. What a row is shows in its indent, so no text can pass for a heading."""

from collections.abc import Iterator

from emanata.export import outline
from emanata.export.job import Job
from emanata.export.outline import plain, unread
from emanata.export.text import clock
from emanata.files import write_text
from emanata.script import Line, Panel, Scene
from emanata.script.doubts import is_weak
from emanata.script.titles import page_name

_NAME, _NOTE, _SPEECH = " " * 20, " " * 15, " " * 10


def write(job: Job) -> None:
    blocks, scenes = [plain(outline.title(job.script)).upper()], job.script.scenes
    if names := outline.characters(job.script):
        blocks.append(f"Characters: {', '.join(names)}")
    has_books = len({scene.title for scene in scenes}) > 1
    for number, scene in enumerate(scenes, 1):
        if scene.kind == "comic":
            heading = page_name(scene).upper() + f" ({scene.title})" * has_books
        else:
            heading = f"SCENE {number}: {scene.id}"
        blocks += [f"\n{plain(heading)}", *(list(_scene(scene)) or ["(No words.)"])]
    write_text(job.out, "\n\n".join(blocks) + "\n")


def _scene(scene: Scene) -> Iterator[str]:
    if scene.kind != "comic" or not scene.panels:
        yield from (
            _line(one) if isinstance(one, Line) else _described(one) for one in outline.with_shots(scene)
        )
    else:
        told = set()
        for panel, lines in outline.by_panel(scene):
            is_new = panel not in told
            told.add(panel)
            missing = unread(scene, panel) if panel is not None and is_new else None
            is_silent = not (lines or missing)
            yield "Outside the panels" if panel is None else f"Panel {panel + 1}" + " (no words)" * is_silent
            if panel is not None and is_new and outline.description(scene.panels[panel]):
                yield _described(scene.panels[panel])
            yield from map(_line, lines)
            yield from [f"({missing})"] * bool(missing)
    if missing := unread(scene):
        yield f"({missing})"


def _described(panel: Panel) -> str:
    time = "" if panel.start is None else f" at {clock(panel.start)}"
    return f"[{outline.description_label(panel)}{time}: {outline.description(panel)}]"


def _line(line: Line) -> str:
    rows = [_NAME + outline.voice(line).upper() + ("" if line.start is None else f" [{clock(line.start)}]")]
    notes = ["generated"] * line.generated
    if line.feeling and line.feeling.top != "neutral":
        notes.append(line.feeling.top + ": a weak guess" * is_weak(line.top_confidence))
    if notes:
        rows.append(f"{_NOTE}({', '.join(notes)})")
    return "\n".join([*rows, _SPEECH + plain(line.text)])
