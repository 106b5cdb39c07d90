"""Letter a composed page with balloons, captions, bare text, sounds and signs, and keep the truth of each."""

from dataclasses import dataclass, field, replace

import cv2
import drawing
import fonts
import numpy as np
import outlines
from sampling import BLACK, WHITE
from typeset import Text, choose_hand, louder, typeset

SOUNDS = "bam pow crash boom zzz whoosh krak blam vroom splash tok paf clang thud ring ha aaah grrr bzzt"
MARKS = ["!", "?", "?!", "!!", "...", "!?", "???", "!!!"]


@dataclass
class Block:
    text: Text
    corner: np.ndarray
    kind: str
    colour: tuple
    halo: tuple | None = None
    """The colour of a stroke around the letters."""
    shapes: list = field(default_factory=list)
    """Its balloon, then any tail or bridge."""
    tail: np.ndarray | None = None
    """The tail's middle line, from root to tip."""

    @property
    def rows(self):
        return self.text.rows + self.corner


class Letterer:
    """Letters one page in one manner."""

    def __init__(self, canvas, owner, faces, size, style, rng):
        self.canvas, self.owner, self.faces, self.style, self.rng = canvas, owner, faces, style, rng
        self.hand = choose_hand(faces, size, rng, upright=style.upright and rng.chance(0.9))
        self.size = self.hand.size
        self.blocks, self.lettered, self.covered = [], np.zeros_like(owner), np.zeros_like(owner)
        self.shape = rng.weighted(oval=5, rounded=2, box=1.2, hull=1.5, cloud=1.3)
        self.margin = rng.scale(0.3, 1.3) * size
        self.pen = rng.choice([2, 2, 2, 3, 3, 5]) if style.balloon_outline else 0
        self.bare = rng.chance(0.8 if style.art == "stick" else 0.15)
        self.clipped = rng.chance(0.55)
        self.crowded = rng.chance(0.3) and not self.bare
        """Balloons hug their words and share walls, as in comic books of the 1940s."""
        if self.crowded:
            self.shape = rng.weighted(hull=3, rounded=1, box=0.5)
            self.margin, self.pen = rng.uniform(0.25, 0.6) * size, 2
        self.wiry = rng.chance(0.1)
        """Tails are single lines."""
        self.wordy = rng.choice([8, 14, 24, 36])

    def panel(self, polygon, number):
        rng = self.rng
        low, high = polygon.min(axis=0).clip(0), np.minimum(polygon.max(axis=0), self.owner.shape[::-1])
        if (high - low).min() < 5 * self.size:
            return
        if rng.chance(0.08):
            self._title(low, high)
        if rng.chance(0.12 + 0.6 * self.style.captions):
            self._caption(low, high, number)
        last = None
        for _ in range(rng.choice([1, 2, 2, 3, 4])):
            last = self._speech(low, high, number, last) or last
        if rng.chance(0.35):
            self._display(low, high, "sound")
        if rng.chance(0.25):
            self._display(low, high, "sign")

    def margins(self, top, bottom):
        """A title above the panels, and a caption or a credit below them."""
        rng, (height, width) = self.rng, self.owner.shape
        for y0, y1 in ((0, top), (bottom, height)):
            if y1 - y0 < 9:
                continue
            told = y1 - y0 > 2 * self.size and rng.chance(0.6 if y0 else 0.2)
            size = min(60, (y1 - y0) * rng.uniform(0.45, 0.75)) if not y0 else min(0.8 * self.size, 9)
            hand = self.hand if told else choose_hand(self.faces, max(6, size), rng)
            words = fonts.words(hand.script, rng.randint(5, 16) if told else rng.randint(1, 4), rng, told)
            text = typeset(replace(hand, upright=False), words, 0.8 * width / hand.size, rng)
            corner = self._spot(text, np.array([0, y0]), np.array([width, y1]), 0, (rng.random(), 0.5))
            ink = BLACK if sum(self.style.paper) > 300 else WHITE
            self._add(Block(text, corner, "narration" if told else "sign", ink))

    def finish(self):
        """Draw the letters, which no balloon may cover, and return the mask of their pixels."""
        mask = np.zeros_like(self.owner)
        for block in self.blocks:
            ink = block.text.ink
            if block.halo:
                reach = 2 * max(1, round(block.text.size * self.rng.uniform(0.06, 0.16))) + 1
                ink = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
                _blend(self.canvas, ink, block.corner, block.halo)
            _blend(self.canvas, block.text.ink, block.corner, block.colour)
            _blend(mask[..., None], ink, block.corner, (255,))
        return mask

    def _words(self, hand, room, rounded):
        rng = self.rng
        count = rng.choice([1, 1, 2, 3]) if rng.chance(0.27) else rng.randint(3, self.wordy)
        count = 1 + count // 2 if hand.upright else count
        room = room[::-1] if hand.upright else room
        count = max(1, min(count, int(room.prod() / hand.size**2 / 24)))
        words = fonts.words(hand.script, count, rng)
        if count == 1 and rng.chance(0.25):
            words, hand = [rng.choice(MARKS)], louder(hand, rng.scale(1, 2.4), rng)
        elif count < 5 and rng.chance(0.35 if hand.upright else 0.2):
            hand = louder(hand, rng.scale(1.2, 2.8), rng)
        width = (count * 4.5 * hand.leading * rng.scale(0.9, 7 - 4.5 * hand.upright)) ** 0.5
        return typeset(hand, words, min(width, 0.75 * room[0] / hand.size), rng, rounded)

    def _spot(self, text, low, high, margin, place=None):
        """A corner for `text` within a box: mostly along its top, and often against a side."""
        rng, points = self.rng, text.rows.reshape(-1, 2)
        place = place or (rng.choice([0, 1, rng.random(), rng.random()]), rng.choice([0, rng.random()]))
        spare = high - low - 2 * margin - np.ptp(points, axis=0)
        return np.round(low + margin + spare * place - points.min(axis=0))

    def _beside(self, text, other, gap):
        """A corner that brings `text` up against another block, from below or from the side."""
        rng, points, others = self.rng, text.rows.reshape(-1, 2), other.rows.reshape(-1, 2)
        span, low, high = np.ptp(points, axis=0), others.min(axis=0), others.max(axis=0)
        if rng.chance(0.3 if self.crowded else 0.55):
            shift = rng.uniform(-0.6, 0.6) * (high[0] - low[0] + span[0])
            place = ((low[0] + high[0] - span[0] + shift) / 2, high[1] + gap)
        else:
            gap += self.size * (0.2 if self.crowded else 0.3 + 0.8 * self.hand.gap)
            level = rng.choice([0, rng.uniform(-0.3, 1)]) * (high[1] - low[1])
            place = (rng.choice([high[0] + gap, low[0] - gap - span[0]]), low[1] + level)
        return np.round(place - points.min(axis=0))

    def _add(self, block, number=None, touches=False):
        """Keep a block if it hides no lettering, and stands in the panel and in no other's balloon."""
        x0, y0 = np.int32(block.rows.min(axis=(0, 1)) - 0.25 * block.text.size)
        x1, y1 = np.int32(block.rows.max(axis=(0, 1)) + 0.25 * block.text.size)
        area = np.s_[y0:y1, x0:x1]
        if min(x0, y0) < 0 or x1 > self.owner.shape[1] or y1 > self.owner.shape[0] or x1 <= x0:
            return False
        if number and (self.owner[area] == number).mean() < (0.98 if self.clipped or self.bare else 0.7):
            return False
        if self.lettered[area].any() or (not touches and self.covered[area].any()):
            return False
        shapes = np.zeros_like(self.owner)
        for shape in block.shapes:
            drawing.shape(shapes, shape, 1)
        if block.tail is not None:
            x, y = np.int32(block.tail[-1]).clip(0, np.array(self.owner.shape[::-1]) - 1)
            if self.covered[y, x] or (self.clipped and self.owner[y, x] != number):
                return False
            drawing.stroke(shapes, block.tail, 1, 3)
        if cv2.countNonZero(cv2.bitwise_and(shapes, self.lettered)):
            return False
        self.covered |= shapes
        if block.tail is not None:
            drawing.stroke(self.lettered, block.tail[5:], 1, 3)
        for row in block.rows:
            drawing.shape(self.lettered, row, 1, 1, 0.3 * block.text.size)
        drawing.shape(self.lettered, cv2.convexHull(np.int32(block.rows.reshape(-1, 2))), 1)
        self.blocks.append(block)
        return True

    def _colours(self, usual):
        rng = self.rng
        if rng.chance(0.05):
            return rng.choice([BLACK, rng.colour(0.05, 0.4)]), rng.choice([WHITE, rng.colour(0.9)])
        ink = rng.colour(0.1, 0.7) if rng.chance(0.07) else rng.grey(0, 60)
        return (rng.colour(0.85) if rng.chance(0.1) else usual), ink

    def _caption(self, low, high, number):
        rng = self.rng
        hand = self.hand if rng.chance(0.7) else choose_hand(self.faces, self.size, rng)
        initial = hand.capitals and rng.chance(0.25)
        hand = replace(hand, align=rng.choice(["left", "justified", hand.align]), initial=initial)
        wide = rng.chance(0.45) and not hand.upright
        margin = self.size * rng.uniform(0.3, 0.9)
        if wide:
            words = fonts.words(hand.script, rng.randint(4, self.wordy + 6), rng)
            text = typeset(hand, words, 0.92 * (high[0] - low[0] - 2 * margin) / hand.size, rng)
        else:
            text = self._words(hand, high - low, False)
        place = (rng.choice([0, 0, 0, 1, rng.random()]), rng.choice([0, 0, 0, 1, rng.random()]))
        inset = rng.choice([0, 0, rng.uniform(-0.6, 1) * self.size])
        fill, ink = self._colours(self.style.caption_fill)
        block = Block(text, self._spot(text, low, high, margin + inset, place), "narration", ink)
        block.shapes = [outlines.body("box", block.rows, self.size, margin, rng)]
        if wide:
            block.shapes[0][:, 0] = np.where(
                block.shapes[0][:, 0] < block.rows[..., 0].mean(), low[0] + inset, high[0] - inset
            )
        if self._add(block, number):
            self._draw([block], fill, self.pen or 2 * rng.chance(0.7), None)

    def _speech(self, low, high, number, last):
        """A balloon or a chain of them, perhaps hard against the `last` one."""
        rng, chain = self.rng, []
        bare = self.bare != rng.chance(0.05)
        shape = self.shape if rng.chance(0.85) else rng.weighted(oval=1, cloud=1, burst=1.5)
        fill, ink = self._colours(WHITE)
        links = 1 if self.crowded else rng.choice([1, 1, 1, 1, 2, 2, 3])
        for link in range(links):
            text = self._words(self.hand, high - low, shape in ("oval", "cloud", "burst") and not bare)
            for _ in range(8):
                near = chain[-1] if chain else last if rng.chance(0.9 if self.crowded else 0.6) else None
                if near:
                    least = (self.hand.leading - (0.7 if bare else 0.35)) * self.size
                    gap = least + rng.scale(0.1, 2) * self.size + (0 if chain or bare else self.margin)
                    if self.crowded and not chain and not bare:
                        gap = self.margin * rng.uniform(1.5, 2.6) + 0.2 * self.size
                    corner = self._beside(text, near, gap)
                else:
                    corner = self._spot(text, low, high, rng.uniform(0.35, 2) * self.size)
                block = Block(text, corner, "speech", ink)
                outline = outlines.body("hull" if bare else shape, block.rows, self.size, self.margin, rng)
                block.shapes = [] if bare else [outline]
                if rng.chance(0.9 if link == links - 1 else 0.25) and not (bare and rng.chance(0.15)):
                    self._tail(block, outline, bare, shape == "cloud" and rng.chance(0.45))
                if self._add(block, number, bool(chain) or (self.crowded and not bare)):
                    if chain and not bare:
                        ends = np.array([one.rows.mean(axis=(0, 1)) for one in (chain[-1], block)])
                        side = (ends[1] - ends[0])[::-1] * [1, -1]
                        side *= 0.4 * self.size / np.hypot(*side)
                        block.shapes.append(np.vstack([ends + side, ends[::-1] - side]))
                    chain.append(block)
                    break
        if bare:
            for block in chain:
                self._bare(block, number)
        elif chain:
            x, y = np.int32(chain[0].rows.mean(axis=(0, 1)))
            unseen = np.abs(np.median(self.canvas[y, max(0, x - 40) : x + 40], axis=0) - fill).max() < 25
            self._draw(chain, fill, self.pen or 2 * unseen, number if self.clipped else None)
        return chain[-1] if chain else None

    def _tail(self, block, outline, bare, thought):
        rng = self.rng
        angle = rng.gauss(np.pi / 2, 0.6) if rng.chance(0.8) else rng.uniform(0, 2 * np.pi)
        direction = np.array([np.cos(angle), np.sin(angle)])
        root = outlines.edge_towards(outline, direction)
        angle += rng.gauss(0, 0.35)
        direction = np.array([np.cos(angle), np.sin(angle)])
        length = self.size * (rng.uniform(2.5, 4.5) if thought else rng.scale(1.1, 6))
        block.tail = outlines.spine(root, direction, length, rng, rng.chance(0.07) and not thought)
        if thought:
            block.shapes += outlines.bubbles(block.tail, self.size)
        elif not bare:
            width = 0.3 if self.wiry and self.pen else self.size * rng.scale(0.5, 1.8)
            block.shapes.append(outlines.wedge(block.tail, width, 0.2 * self.size + 0.4 * self.margin))

    def _bare(self, block, number):
        """Words with no balloon: on a patch of the panel's plain ground, or over its art with a stroke."""
        (x0, y0), (x1, y1) = np.int32(block.rows.min(axis=(0, 1))), np.int32(block.rows.max(axis=(0, 1)))
        ground = self.canvas[y0 : y1 + 1, x0 : x1 + 1].reshape(-1, 3)[::5]
        paper = tuple(np.median(ground, axis=0).tolist())
        block.colour, other = (self.rng.grey(0, 50), WHITE) if sum(paper) > 350 else (WHITE, BLACK)
        if self.style.art in ("stick", "flat", "line") or self.rng.chance(0.2):
            patch = outlines.body("hull", block.rows, self.size, 0.35 * self.size, self.rng)
            self._draw([replace(block, shapes=[patch])], paper, 0, number)
        elif ground.std(axis=0).max() > 28 or self.rng.chance(0.3):
            block.halo = other
        if block.tail is not None:
            _pen(self.canvas, block.tail, block.colour, self.rng.choice([1, 1, 2]), False)

    def _draw(self, chain, fill, pen, number):
        """Outlines go down before any fill, so that joined shapes share one."""
        canvas = self.canvas.copy() if number else self.canvas
        shapes = [shape for block in chain for shape in block.shapes]
        for shape in shapes if pen else ():
            _pen(canvas, shape, self.style.ink if sum(fill) > 300 else WHITE, pen, True)
        for shape in shapes:
            if cv2.contourArea(np.float32(shape)) > 0.3 * np.ptp(shape, axis=0).sum():  # not a mere line
                cv2.fillPoly(canvas, [np.int32(shape * 8)], fill, cv2.LINE_AA, 3)
        if number:
            inside = (self.owner == number).view(np.uint8)
            reach = 2 * round(self.style.border / 2 + 0.5) + 1
            cv2.copyTo(canvas, cv2.erode(inside, np.ones((reach, reach), np.uint8)), self.canvas)

    def _title(self, low, high):
        """A story's name in large letters, often hollow, with a byline under it."""
        rng = self.rng
        hand = choose_hand(self.faces, self.size * rng.scale(1.8, 4), rng, rng.choice(["display", "latin"]))
        words = fonts.words(hand.script, rng.randint(1, 4), rng, stop=False)
        text = typeset(replace(hand, weight=rng.randint(2, 4)), words, (high - low)[0] / hand.size * 0.8, rng)
        title = Block(
            text, self._spot(text, low, high, 4, (0.5, rng.choice([0, rng.random()]))), "sign", BLACK
        )
        if rng.chance(0.75):
            title.colour, title.halo = rng.choice([WHITE, rng.colour(0.7)]), BLACK
        if self._add(title):
            hand = choose_hand(self.faces, self.size * rng.uniform(0.8, 1.4), rng, "latin")
            text = typeset(hand, ["by", *fonts.words("latin", rng.randint(1, 3), rng, stop=False)], 30, rng)
            self._add(Block(text, self._beside(text, title, self.size), "sign", BLACK, WHITE))

    def _display(self, low, high, kind):
        """A sound across the art, or a sign in it."""
        rng, sound = self.rng, kind == "sound"
        size = self.size * (rng.scale(1.1, 4.5) if sound else rng.scale(0.65, 2.2))
        group = rng.choice(["display", "hand", "latin", None])
        hand = choose_hand(self.faces, max(6, size), rng, group, self.hand.upright and rng.chance(0.5))
        words = fonts.words(hand.script, 1 if sound else rng.randint(1, 5), rng, stop=False)
        if sound:
            hand = replace(
                hand, weight=rng.randint(1, 4), shake=rng.uniform(0, 1.6), capitals=rng.chance(0.8)
            )
            if hand.script == "latin":
                words = [rng.choice(SOUNDS.split()) + rng.choice(["", "!", "!!"])] * rng.choice([1, 1, 1, 2])
        angle = rng.gauss(0, 16 if sound else 9) * rng.chance(0.75)
        text = typeset(hand, words, rng.uniform(5, 12), rng, angle=angle)
        fill, ink = self._colours(rng.choice([rng.colour(0.55), rng.grey(150, 255)]))
        block = Block(text, self._spot(text, low, high, 3, (rng.random(), rng.random())), kind, ink)
        if not self._add(block):
            return
        if sound:
            block.colour = rng.choice([BLACK, WHITE, rng.colour(0.7), rng.colour(0.7)])
            block.halo = BLACK if sum(block.colour) > 250 else WHITE if rng.chance(0.6) else None
        else:
            board = cv2.boxPoints(cv2.minAreaRect(np.float32(block.rows.reshape(-1, 2))))
            outward = board - board.mean(axis=0)
            board += np.sign(outward) * size * (1.2 + 0.7 * rng.array(4, 2))
            if not cv2.bitwise_and(cv2.fillPoly(0 * self.owner, [np.int32(board)], 1), self.covered).any():
                drawing.shape(self.canvas, board, fill, rng.choice([BLACK, None]), rng.randint(1, 4))
            else:
                block.halo = fill


def _pen(canvas, points, colour, width, closed):
    cv2.polylines(canvas, [np.int32(points * 8)], closed, colour, int(width), cv2.LINE_AA, 3)


def _blend(canvas, ink, corner, colour):
    x, y = np.int32(corner)
    spot = canvas[max(0, y) : y + ink.shape[0], max(0, x) : x + ink.shape[1]]
    alpha = ink[max(0, -y) :, max(0, -x) :][: spot.shape[0], : spot.shape[1], None] / np.float32(255)
    spot[:] = spot + alpha * (np.float32(colour) - spot)
