"""Setting one line: in its own balloon, in a box that a person gave, or in a new balloon."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from emanata.comic.lettering.balloon import around
from emanata.comic.masking import regions_by_line
from emanata.comic.ocr import colour_distance
from emanata.export.lettering import balloon
from emanata.export.lettering.balloon import NewBalloon
from emanata.export.lettering.blocks import Block, area, bounds, corners, covered, view, widened
from emanata.export.lettering.drawing import draw_text
from emanata.export.lettering.layout import Pen, TextLayout, characters_fitting, fit
from emanata.export.lettering.room import Room, find_room, has_stray_letters, is_bare, room_within
from emanata.export.lettering.style import Style, in_new_balloon, on_paper
from emanata.export.lettering.words import divided_anyhow, row_of, share_out
from emanata.script import Box, Line, Polygon, Scene, Typesetting

# Multiples of the comic's letters.
_SMALLEST = 0.62
_WORTH_A_NOTE = 0.75
_COMFORTABLE = 0.85
_LARGEST = {"speech": 2, "narration": 2, "sign": 4, "sound": 12}  # to fill a box


class CannotLetter(Exception):
    """A line cannot be lettered. The message says why."""


class OldLettering(NamedTuple):
    """The lettering that one balloon had."""

    block: Block
    style: Style


@dataclass
class Setter:
    """Letters one line on a copy of the page, which is kept only if all of the line goes in."""

    scene: Scene
    line: Line
    wish: Typesetting
    canvas: np.ndarray
    """Without the line's old lettering."""
    lettering: list[Polygon]
    """All that is on it now."""
    neighbours: list[Polygon]
    """Where the other lines were read."""
    olds: list[OldLettering]
    is_moved: bool
    """A person has taken the line's box away from its old lettering."""
    usual: Style
    pen: Callable[[Style], Pen]
    _set: list[TextLayout] = field(default_factory=list)

    def write(self, runs: list[list[str]]) -> list[str]:
        """Letter the words, which a person may have shared between balloons. Returns what to check."""
        words = [word for run in runs[:-1] for word in (*run[:-1], f"{run[-1]}\n")] + runs[-1]
        box = self.wish.box or self.line.box
        if box and min(self.canvas[view(box, 0, self.canvas)].shape[:2]) < 4:
            if self.wish.box or not self.olds:
                raise CannotLetter("its box is too small, or outside the page")
        elif self.wish.box:
            return list(self._in_given_box(words, self.wish.box))
        elif box and (self.is_moved or not self.olds):
            return list(self._in_lines_box(words, box))
        if not self.olds:
            return list(self._in_new_balloon(words))
        if len(runs) != len(self.olds):
            runs = share_out(words, [sum(area(bounds([row])) for row in old.block) for old in self.olds])
        return [
            message
            for run, old in zip(runs, self.olds, strict=True)
            for message in self._in_balloon(run, old)
        ]

    def capacity(self, words: list[str]) -> int | None:
        """About how many characters of these words its balloons hold, if it has any."""
        box = self.line.box
        olds = self.olds or ([self._empty(box)] if box and self._is_on_paper(box) else [])
        pens = [self.pen(old.style) for old in olds]
        counts = [
            characters_fitting(words, self._room(old), pen, _COMFORTABLE * old.style.height)
            for old, pen in zip(olds, pens, strict=True)
        ]
        return sum(counts) if counts else None

    def leaves_letters(self) -> bool:
        """Whether its balloons still hold lettering of no line's. Ask before writing."""
        held = [row for rows in regions_by_line(self.scene).values() for row in rows]
        others = held + [row for row in self.lettering if row not in self.scene.regions]
        on_paper = (old for old in self.olds if not old.style.on_art)
        return any(has_stray_letters(self.canvas, *old, others) for old in on_paper)

    def typeset(self) -> Typesetting:
        """What it got, in the terms in which a person would ask for it."""
        if not self._set:
            return Typesetting()
        first = self._set[0]
        rows = [row for layout in self._set for row in (*(one.text for one in layout.rows), "")][:-1]
        (x0, y0, x1, y1), reach = around(first.boxes), round(0.35 * first.height) + 2
        box = (max(0, x0 - 3), max(0, y0 - reach), x1 + 3, y1 + reach) if len(self._set) == 1 else None
        size = float(np.clip(round(first.height / self._style.height, 2), 0.3, 4))
        return Typesetting(size=size, box=box, rows=rows)

    @property
    def _style(self) -> Style:
        return self.olds[0].style if self.olds else in_new_balloon(self.usual)

    def _in_balloon(self, words: list[str], old: OldLettering) -> Iterator[str]:
        if not words:
            yield "it is too short for all its balloons, so one is empty"
            return
        pen, own = self.pen(old.style), min(old.style.height, self.usual.height)
        room = self._room(old, is_shared=True)
        fitted = self._fit(words, room, pen)
        if not fitted or (fitted.height < _WORTH_A_NOTE * own and not self.wish.size):
            room = self._room(old)
            fitted = self._fit(words, room, pen)
        if not (fitted or self.wish.size or self.wish.rows):
            fitted = self._fit(divided_anyhow(words), room, pen)
        if fitted:
            yield from self._ink(fitted, pen)
            yield from ["it lies on the drawing, so check what erasing left there"] * old.style.on_art
        elif self.wish.size:
            yield from self._overflow(words, room.home, pen, "balloon")
        else:
            yield from self._in_larger_balloon(words, room, pen, own)

    def _in_larger_balloon(self, words: list[str], room: Room, pen: Pen, height: float) -> Iterator[str]:
        held = characters_fitting(words, room, pen, _SMALLEST * height)
        widest = max(words, key=lambda word: pen.face.width(row_of([word])))
        cause = f"only about {held} of its {len(row_of(words))} characters fit its balloon"
        if not characters_fitting([widest], room, pen, _SMALLEST * height):
            cause = f"“{row_of([widest])[:40]}” is too long for its balloon"
        pen = self.pen(replace(pen.style, height=0.9 * height, flush_left=False, on_art=False))
        site = balloon.site_at_box(self.scene, room.home, self._page, self.lettering + self._waiting)
        if not (larger := balloon.place(self.canvas, words, pen, site, self.line.kind == "narration")):
            raise CannotLetter(f"{cause}, and the panel has no room for a larger one")
        balloon.draw_balloon(self.canvas, larger, pen, site, joins=room)
        self._ink(larger.layout, pen)
        yield f"{cause}, so a larger one was drawn over the art"

    def _in_given_box(self, words: list[str], box: Box) -> Iterator[str]:
        """The words fill it, whatever is drawn there."""
        is_on_paper = self._is_on_paper(box)
        style = self._style if self.olds or not is_on_paper else self._empty(box).style
        pen = self.pen(style)
        fitted = self._fit(words, room_within(corners(box), self.canvas, 0), pen, fills=True)
        if fitted and any(map(self._meets_lettering, fitted.boxes)):
            yield "it runs into other lettering"
        if not fitted:
            yield from self._overflow(words, box, pen, "box")
        elif self.olds or is_on_paper or self.line.kind == "sound":
            yield from self._ink(fitted, self._rimmed(pen, fitted))
        else:
            yield from self._draw(balloon.round_text(fitted, self.line.kind != "speech"), pen)

    def _in_lines_box(self, words: list[str], box: Box) -> Iterator[str]:
        """On bare paper, such as an empty balloon, the words go alone. On art, the box becomes a balloon."""
        is_on_paper, is_new = self._is_on_paper(box), not self.olds
        if is_on_paper:
            old = self._empty(box)
            pen, room = self.pen(old.style), self._room(old)
            inside = np.minimum(room.clearance, _clearance_within(box, room))
            fitted = self._fit(words, replace(room, clearance=inside, margin=0.4), pen, fills=is_new)
            if is_new and fitted and fitted.height > old.style.height:
                yield from self._ink(fitted, pen)
            else:
                yield from self._in_balloon(words, old)
            return
        is_alone = self.line.kind == "sound" or self._style.on_art
        pen, outline = self.pen(self._style), balloon.shape_in(box, is_alone or self.line.kind != "speech")
        room = room_within([(round(x), round(y)) for x, y in outline], self.canvas, 0.1 if is_alone else 0.55)
        fitted = self._fit(words, room, pen, fills=is_new)
        is_small = fitted and fitted.height < _COMFORTABLE * pen.style.height and not self.wish.size
        if not fitted or is_small or self._meets_lettering(box):
            yield from self._in_new_balloon(words)
        elif is_alone:
            yield from self._ink(fitted, self._rimmed(pen, fitted))
        else:
            yield from self._draw(NewBalloon(fitted, outline, hides_art=False), pen)

    def _in_new_balloon(self, words: list[str]) -> Iterator[str]:
        pen = self.pen(
            replace(self._style, height=(self.wish.size or 1) * self._style.height, flush_left=False)
        )
        site, _ = balloon.site_for_line(self.scene, self.line, self._page, self.lettering)
        if not (new := balloon.place(self.canvas, words, pen, site, boxed=self.line.kind != "speech")):
            raise CannotLetter("its panel has no room for a new balloon; shorten it or choose another panel")
        if self.line.kind == "sound":
            yield from self._ink(new.layout, replace(pen, style=replace(pen.style, on_art=True)))
        else:
            yield from self._draw(new, pen)

    def _overflow(self, words: list[str], home: Box, pen: Pen, what: str) -> Iterator[str]:
        """Letter at the size and place that a person gave, even though the words do not fit."""
        page = room_within(corners(self._page), self.canvas, 0)
        if not (fitted := self._fit(words, replace(page, home=home), pen)):
            raise CannotLetter("at that size it does not fit the page")
        self._ink(fitted, self._rimmed(pen, fitted))
        yield f"at {fitted.height / pen.style.height:.0%} of the comic's size it runs over its {what}"

    def _fit(self, words: list[str], room: Room, pen: Pen, fills: bool = False) -> TextLayout | None:
        height = pen.style.height
        own = min(height, self.usual.height)
        if self.wish.size:
            height = own = smallest = self.wish.size * height
        else:
            smallest = _SMALLEST * own
            largest = min(_LARGEST[self.line.kind] * height, len(room.clearance))
            height = max(height, largest) if fills else height
        return fit(words, room, replace(pen, style=replace(pen.style, height=height)), smallest, own)

    def _draw(self, new: NewBalloon, pen: Pen) -> Iterator[str]:
        line = self.line.model_copy(update={"box": self.wish.box}) if self.wish.box else self.line
        site, doubt = balloon.site_for_line(self.scene, line, self._page, self.lettering)
        pen = replace(pen, style=replace(pen.style, on_art=False))
        balloon.draw_balloon(self.canvas, new, pen, site)
        yield from self._ink(new.layout, pen)
        self.lettering.append(new.polygon)
        yield from filter(None, [doubt, "its new balloon hides some of the drawing" * new.hides_art])

    def _ink(self, fitted: TextLayout, pen: Pen) -> list[str]:
        """Draw the words. Returns a note if they came out small."""
        draw_text(self.canvas, fitted, pen)
        gap = round(0.6 * fitted.height)  # or two speeches side by side would read as one
        self.lettering += [
            corners((x0 - gap, y0 - 1, x1 + gap, y1 + gap // 2)) for x0, y0, x1, y1 in fitted.boxes
        ]
        self._set.append(fitted)
        share = fitted.height / min(pen.style.height, self.usual.height)
        is_small = share < _WORTH_A_NOTE and not self.wish.size
        return [f"it fits only at {share:.0%} of the comic's size"] * is_small

    def _rimmed(self, pen: Pen, fitted: TextLayout) -> Pen:
        """The pen with or without a rim, depending on whether the rows lie on art or on paper."""
        rows = list(map(corners, fitted.boxes))
        style = replace(pen.style, on_art=not is_bare(self.canvas, rows, 0.99))
        ground = self.canvas[view(bounds(rows), 0, self.canvas)]
        return replace(pen, style=style if style.on_art else on_paper(style, ground))

    def _room(self, old: OldLettering, is_shared: bool = False) -> Room:
        panel = balloon.panel_around(self.scene, bounds(old.block))
        own = [row for other in self.olds if other is not old and not self.is_moved for row in other.block]
        neighbours = self.neighbours + own if is_shared else []
        fresh = [row for row in self.lettering if row not in self.scene.regions]
        others = self.lettering + self._waiting
        return find_room(self.canvas, old.block, old.style, others, panel, neighbours, fresh)

    @property
    def _waiting(self) -> list[Polygon]:
        """The old rows of the line's balloons that are still to be filled."""
        later = [] if self.is_moved else self.olds[len(self._set) + 1 :]
        return [row for old in later for row in old.block]

    def _empty(self, box: Box) -> OldLettering:
        style = replace(self._style, on_art=False, in_columns=False)
        return OldLettering([corners(box)], on_paper(style, self.canvas[view(box, 0, self.canvas)]))

    def _meets_lettering(self, box: Box) -> bool:
        return bool(covered(self.lettering, view(box, 0, self.canvas)).any())

    def _is_on_paper(self, box: Box) -> bool:
        """Whether it lies on bare paper of the kind that the comic letters on."""
        inside = self.canvas[view(box, 0, self.canvas)]
        papers = (self._style.paper, self.usual.paper, Style.paper)
        return min(inside.shape[:2]) >= 4 and any(
            (colour_distance(inside, one) < 24).mean() > 0.7 for one in papers
        )

    @property
    def _page(self) -> Box:
        return 0, 0, self.canvas.shape[1], self.canvas.shape[0]


def _clearance_within(box: Box, room: Room) -> np.ndarray:
    ys, xs = np.ogrid[room.window]
    x0, y0, x1, y1 = widened(box, 1)
    return np.minimum(np.minimum(xs - x0, x1 - xs), np.minimum(ys - y0, y1 - ys)).clip(0)
