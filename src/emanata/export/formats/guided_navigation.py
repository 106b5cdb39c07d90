"""A Readium Guided Navigation Document: pages, their panels and their balloons, by media fragments."""

import json
from typing import Any
from urllib.parse import quote

from emanata.export.art import Linked, linked_pages
from emanata.export.destination import relative
from emanata.export.job import Job
from emanata.export.outline import box_of, by_panel, plain, timed, worded
from emanata.files import write_text
from emanata.script import Box, Line, Scene

Node = dict[str, Any]

_ROLES = {"speech": "bubble", "narration": "caption", "sound": "sound", "sign": "paragraph"}


def write(job: Job) -> None:
    pages = {page.scene.id: _page(page) for page in linked_pages(job)}
    guided = [pages.get(scene.id) or _recording(scene, job) for scene in job.script.scenes]
    write_text(job.out, json.dumps({"guided": guided}, indent=1, ensure_ascii=False) + "\n")


def _page(page: Linked) -> Node:
    scene, address = page.scene, _address(page.path)
    children = []
    for panel, lines in by_panel(scene):
        said = [_line(line, _ROLES[line.kind], imgref=_part(address, box_of(scene, line))) for line in lines]
        if panel is None:
            children += said
        else:
            children.append(_node("panel", imgref=_part(address, scene.panels[panel].box), children=said))
    return _node("section", imgref=address, children=children)


def _recording(scene: Scene, job: Job) -> Node:
    key, address = "videoref" if scene.size else "audioref", _address(relative(scene.source, job.out))
    children = [
        _line(line, "sound" if line.kind == "sound" else "paragraph")
        | {key: f"{address}#t={start / 1000},{end / 1000}"}
        for start, end, line in timed(scene, worded(scene))
    ]
    return _node("section", **{key: address}, children=children)


def _line(line: Line, role: str, imgref: str | None = None) -> Node:
    character = [plain(line.speaker)] if line.speaker else None
    return _node(role, imgref=imgref, character=character, text=plain(line.text))


def _node(role: str, /, **properties: object) -> Node:
    """The schema allows no empty list or text."""
    return {"role": [role]} | {name: value for name, value in properties.items() if value}


def _address(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _part(address: str, box: Box | None) -> str:
    if box is None:
        return address
    x, y = max(0, box[0]), max(0, box[1])
    return f"{address}#xywh={x},{y},{max(1, box[2] - x)},{max(1, box[3] - y)}"
