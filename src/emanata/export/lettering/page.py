"""One page, lettered a line at a time: its old lettering, its usual style, and the words for each line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from emanata.comic.lettering.balloon import share_inside
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.masking import clean_fill, regions_by_line
from emanata.comic.ocr import find_layout
from emanata.comic.strokes import covered
from emanata.export.lettering import words as wording
from emanata.export.lettering.blocks import (
    Block,
    blocks_of,
    bounds,
    cores,
    corners,
    missed_rows,
    read_box,
    reading_aids,
    rows_left_behind,
    unread_boxes,
)
from emanata.export.lettering.layout import Pen
from emanata.export.lettering.room import is_bare, restore_beyond
from emanata.export.lettering.setting import CannotLetter, OldLettering, Setter
from emanata.export.lettering.style import Style, in_keeping, measure, typical
from emanata.export.lettering.typeface import Fonts, Typeface, listed
from emanata.export.rewording import find_line
from emanata.script import ORIGINAL, Line, Scene, Typesetting, titles
from emanata.script.text import is_capitals

MAX_CHARACTERS = 1000
_LETTERS_TO_JUDGE_CASE = 20
_SAMPLE = "I only said that we might be a little late, and then everyone started shouting. "


@dataclass(frozen=True)
class Note:
    """Something that a person should check about a lettered line."""

    line: str
    message: str
    lettered: bool = True
    """If not, the page was left as it was."""

    def __str__(self) -> str:
        return f"line {self.line}{'' if self.lettered else ' was not lettered'}: {self.message}"

    def place(self, scene: Scene) -> str:
        """Its line as a person finds it."""
        return titles.place(scene, find_line(scene, self.line))


class PageLetterer:
    """Letters the lines of one page, and holds what they share: its old lettering and usual style."""

    def __init__(
        self, scene: Scene, image: np.ndarray, font: Path | None, language: str | None = None
    ) -> None:
        self.canvas = self._original = image
        self.typeset: dict[str, Typesetting] = {}
        self._scene, self._fonts, self._language = scene, Fonts(font), language
        self._rows, self._lettering = regions_by_line(scene), list(scene.regions)
        self._unread, self._left_behind = unread_boxes(scene), rows_left_behind(scene)
        spoken = (
            self._measure(line, block) for line in scene.dialogue for block in blocks_of(self._own(line))
        )
        self._styles = list(filter(None, spoken))
        self._usual = typical(self._styles, image)
        self._face = self._fonts.choose(self._usual.weight, self._usual.height)[0]

    def letter(self, lines: Sequence[Line]) -> list[Note]:
        """Letter some lines, and return what a person should check.

        If the font lacks a mark, that line is set in the spare font. If it lacks a letter, the whole page is.
        """
        notes = []
        lacking = {line.id: self._face.lacking(self._cased(line)) for line in lines}
        spared = [
            line for line in lines if lacking[line.id] and not self._fonts.spare().lacking(self._cased(line))
        ]
        alphabet = list(dict.fromkeys(char for line in spared for char in lacking[line.id] if char.isalpha()))
        for line in spared[:1] if alphabet else spared:
            what, missing = ("the page", alphabet) if alphabet else ("it", lacking[line.id])
            spare = self._fonts.spare().name
            notes.append(Note(line.id, f"{self._face.name} lacks {listed(missing)}, so {what} is in {spare}"))
        for line in lines:
            is_spared = line in spared or (alphabet and not self._fonts.spare().lacking(self._cased(line)))
            notes += self._letter(line, self._fonts.spare() if is_spared else None)
        return notes

    def capacity(self, line: Line) -> int | None:
        sample = (_SAMPLE.upper() if self._in_capitals else _SAMPLE) * 6
        return self._setter(line, Typesetting(), None).capacity(wording.words_of(sample))

    def _letter(self, line: Line, spare: Typeface | None) -> list[Note]:
        wish, messages = line.typesetting.get(self._language or ORIGINAL, Typesetting()), []
        face, text = spare or self._face, self._cased(line)
        try:
            if len(text) > MAX_CHARACTERS:
                raise CannotLetter(f"it has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
            if lacking := face.lacking(text):
                raise CannotLetter(f"{face.name} lacks {listed(lacking)}; give a font that has them")
            rows = [face.spelt(self._cased(line, row)) for row in wish.rows]
            if rows and not wording.spells(rows, face.spelt(text)):
                messages.append("its words have changed since its rows were set, so it is broken afresh")
                rows = []
            divided = wording.hyphenated(face.spelt(text), line.language or self._scene.language)
            runs = wording.set_rows(rows) if rows else [wording.words_of(divided)]
            setter = self._setter(line, wish, spare)
            if setter.leaves_letters():
                messages.append("old lettering seems to be left beside it; widen the line's box to erase it")
            messages += setter.write(runs) if runs[0] else []
        except CannotLetter as cause:
            return [Note(line.id, str(cause), lettered=False)]
        self.canvas, self._lettering = setter.canvas, setter.lettering
        self.typeset[line.id] = setter.typeset()
        return [Note(line.id, message) for message in messages]

    def _setter(self, line: Line, wish: Typesetting, spare: Typeface | None) -> Setter:
        """It starts from the page without the line's old lettering."""
        missed = missed_rows(self._original, line, self._scene.regions) if line.id in self._unread else []
        rows = self._own(line) + missed
        held = [row for own in self._rows.values() for row in own] + rows
        loose = [row for row in self._scene.regions if row not in held]
        gone = rows + (reading_aids(rows, loose) if is_east_asian(_as_read(line)) else [])
        others = [row for row in self._lettering if row not in gone]
        canvas = clean_fill(self.canvas, gone, others, find_layout(self._original) if gone else None)
        fresh = [row for row in others if row not in self._scene.regions]
        kept = covered(canvas.shape, fresh)  # where two lines' old rows overlap, one's new words would go
        canvas[kept] = self.canvas[kept]
        olds = [
            OldLettering(block, self._style(line, block, canvas))
            for block in _joined(blocks_of(rows), canvas)
        ]
        if olds and not any(old.style.on_art for old in olds):
            restore_beyond(canvas, self.canvas, gone, olds[0].style)
        is_rtl = wording.is_right_to_left(line.text)

        def pen(style: Style) -> Pen:
            face, thickening = (spare, 0.0) if spare else self._fonts.choose(style.weight, style.height)
            return Pen(replace(style, flush_left=style.flush_left and not is_rtl), face, thickening)

        neighbours = [row for row in self._scene.regions if row not in gone]
        is_moved = bool(line.box and line.id in self._left_behind) or _has_left(line, rows)
        return Setter(self._scene, line, wish, canvas, others, neighbours, olds, is_moved, self._usual, pen)

    def _own(self, line: Line) -> Block:
        own = self._rows[line.id] + self._left_behind.get(line.id, [])
        return [row for row in self._scene.regions if row in own]

    def _measure(self, line: Line, block: Block) -> Style | None:
        return measure(self._original, block, is_east_asian(_as_read(line)))

    def _style(self, line: Line, block: Block, erased: np.ndarray) -> Style:
        if (style := self._measure(line, block)) is None:
            return self._usual
        if self._styles:
            style = in_keeping(style, self._usual, is_new=line.generated and line.kind == "speech")
        return replace(style, on_art=not is_bare(erased, cores(block), 0.97 if style.on_art else 0.88))

    def _cased(self, line: Line, text: str | None = None) -> str:
        text, language = line.text if text is None else text, line.language or self._scene.language
        return wording.in_capitals(text, language) if self._in_capitals else text

    @cached_property
    def _in_capitals(self) -> bool:
        """By what was read off the page. Where the script has kept too little of that, it is read again."""
        lines = [line for line in self._scene.dialogue if line.box]
        read = "".join(map(_as_read, lines))
        for box in (line.box for line in lines if line.box and not _as_read(line)):
            if sum(map(str.isalpha, read)) < _LETTERS_TO_JUDGE_CASE:
                read += "".join(text for _, text in read_box(self._original, box))
        return is_capitals(read) and not is_east_asian(read)


def is_changed(line: Line) -> bool:
    return line.generated or "text" in line.corrected


def _as_read(line: Line) -> str:
    read = line.read_as or line.replaced
    return line.lettering or (read.text if read else "" if is_changed(line) or line.added else line.text)


def _has_left(line: Line, rows: Block) -> bool:
    """Whether a line's box was moved well off its old place, though it may still touch its rows."""
    was = line.read_as and line.read_as.box
    return bool(was and line.box and rows and share_inside(was, line.box) < 0.8 > share_inside(line.box, was))


def _joined(blocks: list[Block], erased: np.ndarray) -> list[Block]:
    """Blocks with nothing but paper between them are in one balloon."""
    joined = blocks[:1]
    for block in blocks[1:]:
        both = joined[-1] + block
        if is_bare(erased, [corners(bounds(both))], 0.99):
            joined[-1] = both
        else:
            joined.append(block)
    return joined
