"""Lettering lines into their balloons.

`blocks` finds the old lettering and `style` measures it. `room` finds the blank area once it is erased,
`layout` wraps words to that, and `drawing` draws them. `balloon` places a new balloon where there is no room.
`setting` takes a line through those steps, and `page` holds what the lines of a page share.
"""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from emanata.comic.masking import clean_fill, lettered_regions
from emanata.comic.pages import load_page
from emanata.errors import EmanataError, InputError
from emanata.export.lettering.blocks import missed_rows, unread_boxes, what_is_left
from emanata.export.lettering.page import Note, PageLetterer, is_changed
from emanata.export.lettering.typeface import check_font
from emanata.export.rewording import find_line
from emanata.export.translation import as_reworded, is_untranslated, name_of, translated
from emanata.script import ORIGINAL, Line, Scene, Typesetting

__all__ = [
    "Lettered",
    "Note",
    "capacity",
    "changed_lines",
    "check_font",
    "clean",
    "clean_page",
    "letter",
    "letter_page",
    "original_page",
    "tell",
]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lettered:
    """A lettered page, with notes on what to check."""

    image: Image.Image
    notes: list[Note]
    """What a person should check."""
    typeset: dict[str, Typesetting] = field(default_factory=dict)
    """By line, the size, place and rows that it got."""


def letter(
    scene: Scene,
    *,
    font: Path | None = None,
    lines: Collection[str] | None = None,
    language: str | None = None,
) -> Lettered:
    """The original page with the lines of these ids cleaned away and lettered afresh.

    By default they are the `changed_lines`, and with a `language` each untranslated line gets a note. A line
    is lettered whole or its balloon is left as it was.
    """
    wanted = changed_lines(scene, language) if lines is None else [find_line(scene, id) for id in lines]
    ids, notes = {line.id for line in wanted}, []
    for line in scene.lines if lines is None else wanted:
        if language and is_untranslated(scene, line, language):
            notes.append(Note(line.id, f"it is not translated into {name_of(language)}", lettered=False))
            ids.discard(line.id)
    scene = translated(scene, language) if language else as_reworded(scene)
    page = PageLetterer(scene, original_page(scene), font, language)
    # New balloons come last, so that they keep clear of all the rest.
    chosen = sorted((line for line in scene.lines if line.id in ids), key=lambda line: line.box is None)
    notes += page.letter(chosen)
    return Lettered(Image.fromarray(page.canvas), notes, page.typeset)


def letter_page(
    scene: Scene,
    *,
    font: Path | None = None,
    lines: Collection[str] | None = None,
    language: str | None = None,
) -> Image.Image:
    """The picture that `letter` makes, with its notes logged as warnings."""
    lettered = letter(scene, font=font, lines=lines, language=language)
    tell(scene, lettered.notes)
    return lettered.image


def clean(scene: Scene) -> Lettered:
    """The page without lettering, including what the reader missed and a person then drew a box round.

    Each such box that could not be emptied gets a note.
    """
    image, boxes = original_page(scene), unread_boxes(scene)
    lines = [line for line in scene.lines if line.id in boxes]
    missed = [row for line in lines for row in missed_rows(image, line, scene.regions)]
    cleaned = clean_fill(image, lettered_regions(scene) + missed)
    left = {line.id: what_is_left(image, cleaned, boxes[line.id]) for line in lines if not line.generated}
    return Lettered(Image.fromarray(cleaned), [Note(id, cause) for id, cause in left.items() if cause])


def clean_page(scene: Scene) -> Image.Image:
    """The picture that `clean` makes, with its notes logged as warnings."""
    cleaned = clean(scene)
    tell(scene, cleaned.notes)
    return cleaned.image


def tell(scene: Scene, notes: list[Note]) -> None:
    for note in notes:
        outcome = "" if note.lettered else " was not lettered"
        log.warning("%s%s: %s", note.place(scene), outcome, note.message, extra={"is_listed": True})


def capacity(scene: Scene, line_id: str, *, font: Path | None = None) -> int | None:
    """About how many characters a line's balloon holds at close to the comic's size, if it has a balloon."""
    return PageLetterer(scene, original_page(scene), font).capacity(find_line(scene, line_id))


def changed_lines(scene: Scene, language: str | None = None) -> list[Line]:
    """The lines that were written, corrected or typeset by a person, or translated into `language`."""
    if not language:
        return [line for line in scene.lines if is_changed(line) or ORIGINAL in line.typesetting]
    done = (line for line in scene.lines if not is_untranslated(scene, line, language))
    return [line for line in done if is_changed(line) or language in (*line.translations, *line.typesetting)]


def original_page(scene: Scene) -> np.ndarray:
    """The source's pixels, provided that the scene's boxes still fit them."""
    if scene.kind != "comic":
        raise EmanataError(f"scene {scene.id!r} is not a comic page")
    image = load_page(scene.source, scene.page, scene.size)
    height, width = image.shape[:2]
    if scene.size not in (None, (width, height)):
        raise InputError(
            scene.source, f"is now {width} × {height}, not the size it was read at; read it again"
        )
    return image
