"""A user's true panels, from a corrected script or a COCO file."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script import Script
from emanata.script.storage import describe, script_file

_PANEL_NAMES = ("panel", "frame")
_Length = Annotated[float, Field(ge=0)]


@dataclass
class LabelledPage:
    """A page and its true panels."""

    source: Path
    index: int | None
    boxes: list[tuple[float, float, float, float]]
    size: tuple[int, int] | None
    """The width and height that the boxes refer to, where the labels say."""


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Annotation(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    image_id: int | str
    category_id: int | str | None = None
    bbox: tuple[float, float, _Length, _Length]


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def load_labels(path: Path) -> list[LabelledPage]:
    """The pages of `path` that have panels. A folder stands for the `script.json` in it."""
    path = script_file(path)
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(path, f"not valid JSON at line {error.lineno}: {error.msg}") from None
    if not isinstance(data, dict) or not data.keys() & {"scenes", "annotations"}:
        raise InputError(path, "neither an Emanata script nor a COCO file")
    pages = _from_script(path) if "scenes" in data else _from_coco(path, data)
    if not pages:
        raise InputError(path, "no page in it has panel boxes")
    return pages


def _from_script(path: Path) -> list[LabelledPage]:
    pages = [
        LabelledPage(scene.source, scene.page, [panel.box for panel in scene.panels if panel.box], scene.size)
        for scene in Script.load(path).scenes
        if scene.kind == "comic"
    ]
    return [page for page in pages if page.boxes]


def _from_coco(path: Path, data: object) -> list[LabelledPage]:
    try:
        coco = _Coco.model_validate(data)
    except ValidationError as error:
        raise InputError(path, describe(error)) from None
    wanted, boxes = _panel_categories(path, coco), defaultdict(list)
    for annotation in coco.annotations:
        if str(annotation.category_id) in wanted:
            x, y, width, height = annotation.bbox
            boxes[str(annotation.image_id)].append((x, y, x + width, y + height))
    return [
        LabelledPage(
            _locate(path, image.file_name),
            None,
            boxes[str(image.id)],
            (image.width, image.height) if image.width and image.height else None,
        )
        for image in coco.images
        if boxes[str(image.id)]
    ]


def _panel_categories(path: Path, coco: _Coco) -> set[str]:
    used = {str(annotation.category_id) for annotation in coco.annotations}
    named = {str(one.id) for one in coco.categories if any(name in one.name.lower() for name in _PANEL_NAMES)}
    if len(used) > 1 and not named:
        names = ", ".join(category.name for category in coco.categories) or "none named"
        raise InputError(path, f"cannot tell which category holds the panels ({names}); name it `panel`")
    return named or used


def _locate(path: Path, name: str) -> Path:
    """Find a COCO file's picture: beside the file, or in `images` beside it or beside its folder."""
    folder, name = path.absolute().parent, name.replace("\\", "/")
    for place in (folder, folder / "images", folder.parent / "images", folder.parent):
        if (place / name).is_file():
            return place / name
    raise InputError(path, f"the picture {name} is not beside it, nor in an `images` folder")
