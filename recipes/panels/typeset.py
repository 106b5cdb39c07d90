"""Set words in rows or columns, as a letterer's hand or a machine would."""

from dataclasses import dataclass, replace

import cv2
import fonts
import numpy as np
from fonts import CAP

MARGIN = CAP


@dataclass
class Hand:
    """How a page is lettered. Lengths other than `size` are in heights of a capital."""

    font: object
    script: str
    size: float
    capitals: bool
    align: str
    leading: float
    gap: float
    tracking: float
    stretch: float
    slant: float
    weight: int
    shake: float
    upright: bool
    initial: bool = False
    """The first letter is large."""
    jagged: bool = False
    """Every pixel is ink or paper, as on an old screen."""


@dataclass
class Text:
    ink: np.ndarray
    rows: np.ndarray
    """(N, 4, 2): each row's corners from the top of its capitals to its baseline, in `ink`'s pixels."""
    size: float
    upright: bool


def choose_hand(faces, size, rng, group=None, upright=False):
    if group is None:
        others = dict.fromkeys(("cyrillic", "greek", "chinese", "korean", "arabic", "japanese"), 1)
        group = rng.weighted(hand=14, latin=8, typewriter=3.5, thai=0.3, devanagari=0.3, **others)
    group = "japanese" if upright else group
    group = group if group in faces else "latin"
    script = group if group in fonts.ALPHABETS else "latin"
    typed, cased = group == "typewriter", script in ("latin", "cyrillic", "greek")
    capitals = cased and rng.chance(0.2 if typed else 0.65)
    square = script in ("japanese", "chinese")
    plain = faces.get("manga") if upright and rng.chance(0.6) else None
    return Hand(
        font=rng.choice(rng.choice(plain or faces[group])),
        script=script,
        size=size
        * (rng.uniform(1.2, 2) if upright else 1.25 if square or script in ("korean", "arabic") else 1),
        capitals=capitals,
        align=rng.weighted(centre=0.5 if typed else 6, left=2, justified=1.2, ragged=1.5),
        leading=rng.scale(1.05 if upright else 1.14, 1.75) if capitals or square else rng.scale(1.35, 2.1),
        gap=0 if square else rng.uniform(0.85, 1.2) if typed else rng.scale(0.3, 1.1),
        tracking=rng.choice([0, 0, rng.uniform(-0.08, 0.22)]),
        stretch=rng.scale(0.7, 1.4) if cased else 1,
        slant=rng.choice([0, 0, rng.uniform(-0.05, 0.28)]) * cased,
        weight=rng.choice([1, 1, 1, 2, 2, 3]) if cased else rng.choice([1, 1, 2]),
        shake=rng.choice([0, 0.5, 1]) * rng.random() * (cased and not typed),
        upright=upright,
        jagged=cased and size > 8 and rng.chance(0.45 if typed else 0.04),
    )


def typeset(hand, words, width, rng, rounded=False, angle=0):
    """`words` in rows about `width` letter heights long; shorter at the top and foot if `rounded`."""
    words = [_word(hand, word, rng) for word in _cased(words, hand, rng)]
    rows = _wrap(words, hand, width * CAP / hand.stretch, rounded)
    if hand.initial:
        (mask, x, y), grow = rows[0][0][0][0], rng.uniform(1.3, 2)
        mask = cv2.dilate(cv2.resize(mask, None, fx=grow, fy=grow), np.ones((4, 4), np.uint8))
        rows[0][0][0][0] = (mask, x - mask.shape[1] * (1 - 1 / grow), y * grow)
    marks, boxes = _columns(rows, hand) if hand.upright else _rows(rows, hand, rng)
    corner = np.min([(x, y) for _, x, y in marks], axis=0).clip(max=boxes[:, :2].min(axis=0)) - MARGIN
    far = np.max([(x + mask.shape[1], y + mask.shape[0]) for mask, x, y in marks], axis=0)
    ink = np.zeros(np.int32(far - corner + MARGIN)[::-1], np.uint8)
    for mask, x, y in marks:
        left, top = int(x - corner[0]), int(y - corner[1])
        spot = ink[top : top + mask.shape[0], left : left + mask.shape[1]]
        np.maximum(spot, mask, out=spot)
    if hand.weight > 1 or ink.sum() < 140 * np.count_nonzero(ink):
        ink = cv2.dilate(ink, np.ones((max(2, hand.weight),) * 2, np.uint8))
    corners = (boxes - np.tile(corner, 2))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return _scaled(_shaken(ink, hand.shake, rng), corners, hand, angle + rng.gauss(0, 1.2 * hand.shake))


def _cased(words, hand, rng):
    if hand.capitals:
        return [word.upper() for word in words]
    return [word.capitalize() if not index or rng.chance(0.12) else word for index, word in enumerate(words)]


def _word(hand, word, rng):
    """A word's marks as (ink, x, y), and its length."""
    marks, pen, bold = [], 0.0, hand.script == "latin" and rng.chance(0.06)
    if hand.upright:
        word = word.replace("...", "……").replace("-", "ー").replace(",", "っ").replace(".", "")
    word = "".join(letter for letter in word if letter in fonts.letters_of(hand.font))
    word = word or fonts.ALPHABETS[hand.script][0]
    for piece in [word] if hand.script in fonts.JOINED else word:
        mask, left, top, advance = fonts.glyph(hand.font, piece, hand.script)
        if bold:
            mask = cv2.dilate(np.pad(mask, 1), np.ones((3, 3), np.uint8))
        if hand.upright:
            mask = cv2.transpose(mask) if piece in "ー…" else mask
            marks.append((mask, pen + (CAP - mask.shape[0]) / 2, -mask.shape[1] / 2))
            pen += CAP * (1.08 + hand.tracking)
        else:
            marks.append((mask, pen + left, top + rng.gauss(0, hand.shake)))
            pen += advance + hand.tracking * CAP + rng.gauss(0, hand.shake) + bold
    return marks, pen


def _wrap(words, hand, width, rounded):
    space = hand.gap * CAP
    count = max(1, round(sum(length + space for _, length in words) / width))
    rows, used = [[]], 0
    for word in words:
        height = (len(rows) - 0.5) / count * 2 - 1
        room = width * (1.25 * max(0.3, 1 - 0.75 * height**2) ** 0.5 if rounded else 1)
        if rows[-1] and used + word[1] > room:
            rows.append([])
            used = 0
        rows[-1].append(word)
        used += word[1] + space
    return rows


def _rows(rows, hand, rng):
    space = hand.gap * CAP
    lengths = [sum(length + space for _, length in row) - space for row in rows]
    marks, boxes, baseline = [], [], 0.0
    for row, length in zip(rows, lengths, strict=True):
        spare, wider = max(lengths) - length, 0
        if hand.align == "justified" and row is not rows[-1]:
            wider = min(spare / max(1, len(row) - 1), 2.6 * CAP)
        start = pen = spare * {"centre": 0.5, "ragged": rng.random()}.get(hand.align, 0)
        for word, advance in row:
            marks += [(mask, pen + x, baseline + y) for mask, x, y in word]
            end = pen + advance
            pen = end + wider + space * (2 if rng.chance(0.03) else 1 + hand.shake * rng.uniform(-0.3, 0.6))
        boxes.append((start, baseline - CAP, end, baseline))
        baseline += CAP * (hand.leading + 0.08 * hand.shake * rng.uniform(-0.5, 1))
    return marks, np.array(boxes)


def _columns(rows, hand):
    marks, boxes = [], []
    for number, row in enumerate(rows):
        middle, pen = -number * CAP * (hand.leading + 0.1), 0
        for word, advance in row:
            marks += [(mask, middle + across, pen + along) for mask, along, across in word]
            pen += advance
        boxes.append((middle - CAP / 2, 0, middle + CAP / 2, pen))
        if hand.leading > 1.45:  # furigana, which are ink but no row
            for mask, along, _ in row[0][0]:
                small = cv2.resize(np.pad(mask, 2), None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
                marks.append(
                    (small, middle + 0.55 * CAP, along * 0.6 + CAP * (number % 3 if pen > 5 * CAP else 0))
                )
    return marks, np.array(boxes)


def _shaken(ink, amount, rng):
    """Bend the strokes, so that no two of a letter are alike."""
    if amount < 0.15:
        return ink
    height, width = ink.shape
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    bends = numpy_rng.normal(0, 1.3 * amount, (height // 12 + 2, width // 12 + 2, 2)).astype(np.float32)
    places = cv2.resize(bends, (width, height))
    places[..., 0] += np.arange(width, dtype=np.float32)
    places[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(ink, places, None, cv2.INTER_LINEAR)


def _scaled(ink, corners, hand, angle):
    scale = hand.size / CAP
    if hand.slant:  # each row leans on its own baseline
        height, width = ink.shape
        y = np.arange(height, dtype=np.float32)
        middles = corners[:, :, 1].mean(axis=1)
        lean = hand.slant * (y - middles[np.abs(y[:, None] - middles).argmin(axis=1)])
        across = np.float32(np.arange(width) + lean[:, None])
        ink = cv2.remap(ink, across, np.repeat(y[:, None], width, 1), cv2.INTER_LINEAR)
    size = np.maximum(2, np.int32(np.array(ink.shape[::-1]) * scale * [hand.stretch, 1]))
    corners = corners * size / ink.shape[::-1]
    ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if hand.jagged:
        ink = np.uint8(ink > 0.45 * ink.max()) * 255
    if abs(angle) > 0.3:
        turn = cv2.getRotationMatrix2D((0, 0), angle, 1)
        frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size @ turn[:, :2].T
        turn[:, 2] = -frame.min(axis=0)
        ink = cv2.warpAffine(ink, turn, np.int32(np.ptp(frame, axis=0)) + 1)
        corners = corners @ turn[:, :2].T + turn[:, 2]
    return Text(ink, corners, hand.size, hand.upright)


def louder(hand, factor, rng):
    return replace(hand, size=hand.size * factor, weight=rng.choice([hand.weight, 3]))
