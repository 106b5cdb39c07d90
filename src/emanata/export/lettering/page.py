"""One page, lettered a line at a time."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from emanata.comic.lettering.balloon import share_inside
from emanata.comic.masking import clean_fill
from emanata.comic.ocr import unlike
from emanata.export.lettering import balloon, layout, sites, typeface
from emanata.export.lettering.blocks import (
    Block,
    area,
    blocks_of,
    bounds,
    corners,
    rows_by_line,
    unrecorded_rows,
    view,
)
from emanata.export.lettering.drawing import draw_text
from emanata.export.lettering.layout import Layout, Pen
from emanata.export.lettering.room import Room, find_room
from emanata.export.lettering.style import Style, measure, typical
from emanata.export.lettering.words import share_out, words_of
from emanata.script import Box, Line, Polygon, Scene
from emanata.script.text import is_capitals

MAX_CHARACTERS = 1000
_SMALLEST = 0.62  # of the comic's letters
_COMFORTABLE = 0.85
_SAMPLE = "I only said that we might be a little late, and then everyone started shouting. "


@dataclass(frozen=True)
class Note:
    line: str
    message: str
    lettered: bool = True
    """If not, the page was left as it was."""

    def __str__(self) -> str:
        return f"line {self.line}{'' if self.lettered else ' was not lettered'}: {self.message}"


class _CannotLetter(Exception):
    pass


@dataclass
class _Draft:
    """The page with one more line on it, which is kept only if all of the line goes in."""

    line: Line
    canvas: np.ndarray
    lettering: list[Polygon]


class Page:
    def __init__(self, scene: Scene, image: np.ndarray, font: Path | None) -> None:
        self.canvas = self._original = image
        self._scene, self._font = scene, font
        self._rows, self._lettering = rows_by_line(scene), list(scene.regions)
        spoken = (block for line in scene.dialogue for block in blocks_of(self._rows[line.id]))
        self._styles = [style for block in spoken if (style := measure(image, block))]
        self._usual = typical(self._styles, image)

    def letter(self, line: Line) -> list[Note]:
        blocks = self._blocks(line)
        draft = self._erased(line, blocks)
        try:
            words = self._words(line.text, blocks)
            messages = self._write(draft, words, blocks) if words else []
        except _CannotLetter as cause:
            return [Note(line.id, str(cause), lettered=False)]
        self.canvas, self._lettering = draft.canvas, draft.lettering
        return [Note(line.id, message) for message in messages if message]

    def capacity(self, line: Line) -> int | None:
        blocks = self._blocks(line)
        draft, total = self._erased(line, blocks), None
        words = words_of((_SAMPLE.upper() if self._in_capitals(blocks) else _SAMPLE) * 6)
        for block in blocks or self._empty_balloon(line):
            pen = self._pen(line, block)
            room = self._room(draft, block, pen)
            total = (total or 0) + layout.characters_fitting(
                words, room, pen, _COMFORTABLE * pen.style.height
            )
        return total

    def _blocks(self, line: Line) -> list[Block]:
        if not line.box:
            return []
        rows = self._rows[line.id]
        if not rows:  # regions that another line owns are not missing from the record
            recorded = [bounds([region]) for region in self._scene.regions]
            rows = unrecorded_rows(self._original, line)
            rows = [row for row in rows if all(share_inside(bounds([row]), box) < 0.5 for box in recorded)]
        return blocks_of(rows)

    def _erased(self, line: Line, blocks: list[Block]) -> _Draft:
        rows = [row for block in blocks for row in block]
        return _Draft(
            line, clean_fill(self.canvas, rows), [row for row in self._lettering if row not in rows]
        )

    def _words(self, text: str, blocks: list[Block]) -> list[str]:
        if len(text) > MAX_CHARACTERS:
            raise _CannotLetter(f"it has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
        face, _ = typeface.choose(self._font, self._usual.weight)
        text = face.spelt(text.upper() if self._in_capitals(blocks) else text)
        if fault := face.fault(text):
            raise _CannotLetter(fault)
        return words_of(text)

    def _in_capitals(self, blocks: list[Block]) -> bool:
        """By what was read off the page; where every line has been rewritten, by the letters' heights."""
        lines = [line for line in self._scene.dialogue if line.box]
        read = [
            line.lettering or ("" if line.generated or "text" in line.corrected else line.text)
            for line in lines
        ]
        if sum(char.isupper() or char.islower() for char in "".join(read)) >= 12:
            return is_capitals("".join(read))
        styles = self._styles or [style for block in blocks if (style := measure(self._original, block))]
        return bool(styles) and np.mean([style.tall_share for style in styles]) > 0.72

    def _write(self, draft: _Draft, words: list[str], blocks: list[Block]) -> list[str | None]:
        blocks = blocks or self._empty_balloon(draft.line)
        if not blocks:
            return [self._add_balloon(draft, words)]
        runs = share_out(words, [sum(area(bounds([row])) for row in block) for block in blocks])
        return [
            self._fill(draft, run, block) if run else "it is too short for all its balloons, so one is empty"
            for run, block in zip(runs, blocks, strict=True)
        ]

    def _empty_balloon(self, line: Line) -> list[Block]:
        """The line's box, if it lies on bare paper of the kind that the comic letters on."""
        if line.box and min((inside := self._original[view(line.box, 0, self._original)]).shape[:2]) >= 4:
            papers = (self._usual.paper, Style.paper)
            if any((unlike(inside, paper) < 24).mean() > 0.7 for paper in papers):
                return [[corners(line.box)]]
        return []

    def _pen(self, line: Line, block: Block | None) -> Pen:
        style = measure(self._original, block) if block and block != [corners(line.box or (0,) * 4)] else None
        if style is None:
            style = replace(self._usual, flush_left=False)
            if block and np.median(self._original[view(bounds(block), 0, self._original)]) > 235:
                style = replace(
                    style, paper=Style.paper, ink=style.ink if sum(style.ink) < 384 else Style.ink
                )
        elif line.generated and line.kind == "speech" and self._styles:  # the old line may have been a shout
            height = np.clip(style.height, 0.85 * self._usual.height, 1.2 * self._usual.height)
            style = replace(style, height=float(height))
        return Pen(style, *typeface.choose(self._font, style.weight))

    def _room(self, draft: _Draft, block: Block, pen: Pen) -> Room:
        panel = sites.panel_around(self._scene, bounds(block))
        return find_room(draft.canvas, block, pen.style, draft.lettering, panel)

    def _fill(self, draft: _Draft, words: list[str], block: Block) -> str | None:
        pen = self._pen(draft.line, block)
        room = self._room(draft, block, pen)
        smallest = _SMALLEST * min(pen.style.height, self._usual.height if self._styles else np.inf)
        if fitted := layout.fit(words, room, pen, smallest):
            _ink(draft, fitted, pen)
            return None
        held = layout.characters_fitting(words, room, pen, smallest)
        cause = f"only {held} of {len(''.join(words))} characters fit its balloon"
        height = _COMFORTABLE * smallest / _SMALLEST
        pen = replace(pen, style=replace(pen.style, height=height, flush_left=False, on_art=False))
        site = sites.at_box(self._scene, room.home, self._page_box(), draft.lettering)
        if not (larger := balloon.place(draft.canvas, words, pen, site, draft.line.kind == "narration")):
            raise _CannotLetter(f"{cause}, and the panel has no room for a larger one")
        balloon.draw_balloon(draft.canvas, larger, pen, None, joins=room)
        _ink(draft, larger.layout, pen)
        return f"{cause}, so a larger one was drawn over the art"

    def _add_balloon(self, draft: _Draft, words: list[str]) -> str | None:
        line, pen = draft.line, self._pen(draft.line, None)
        if line.box:
            site = sites.at_box(self._scene, line.box, self._page_box(), draft.lettering)
        else:
            site = sites.anywhere(self._scene, line, self._page_box(), draft.lettering)
        if not (new := balloon.place(draft.canvas, words, pen, site, boxed=line.kind != "speech")):
            raise _CannotLetter("its panel has no room for a new balloon; shorten it or choose another panel")
        if line.kind == "sound":
            _ink(draft, new.layout, replace(pen, style=replace(pen.style, on_art=True)))
            return None
        toward, doubt = (
            sites.speaker_place(self._scene, line, site.frame) if line.kind == "speech" else (None, None)
        )
        balloon.draw_balloon(draft.canvas, new, pen, toward, joins=None)
        _ink(draft, new.layout, pen)
        draft.lettering.append(new.polygon)
        return doubt

    def _page_box(self) -> Box:
        return 0, 0, self.canvas.shape[1], self.canvas.shape[0]


def _ink(draft: _Draft, fitted: Layout, pen: Pen) -> None:
    draw_text(draft.canvas, fitted, pen)
    draft.lettering += map(corners, fitted.boxes)
