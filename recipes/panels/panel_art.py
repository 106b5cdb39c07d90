"""The picture inside one panel."""

import cv2
import drawing
import numpy as np
from layouts import rectangle
from sampling import BLACK, WHITE

SOURCES = {
    "paint": {"paint": 8, "inked": 1},
    "inked": {"inked": 7, "paint": 1, "flat": 0.5},
    "manga": {"manga": 6, "line": 2, "flat": 0.4},
    "line": {"line": 4, "manga": 1, "flat": 1},
    "flat": {"flat": 1},
    "stick": {"line": 1, "paint": 1},
}


def picture(art, width, height, style, rng, bare=False):
    """A panel's art. A `bare` one stands on the page's paper, with no background of its own."""
    if style.art == "stick" and (bare or rng.chance(0.95)):
        return _stick_scene(width, height, style, rng)
    plain = bare or rng.chance(style.plain)
    if plain:
        canvas = drawing.flat(height, width, style.paper if bare else _backdrop(style, rng))
    else:
        canvas = crop(art, width, height, style, rng)
    for _ in range(
        rng.choice([0, 1, 1, 2, 3]) + width * height // 200_000
        if not bare and rng.chance(style.scenery)
        else 0
    ):
        drawing.scenery(canvas, rng.choice([BLACK, BLACK, rng.grey(0, 150)]), lambda: tint(style, rng), rng)
    if plain or rng.chance(style.people):
        count = int(np.clip(round(width / height * rng.uniform(0.9, 2)), 1, 4))
        for place in range(count):
            x = width * (place + 0.5 + rng.uniform(-0.22, 0.22)) / count
            top = height * rng.uniform(0, 0.15 if bare else 0.45)
            figure(canvas, art, x, top, (height - top) * rng.uniform(0.9, 1.3), style, rng)
    return canvas


def figure(canvas, art, x, top, height, style, rng):
    if style.art == "stick":
        drawing.stick_figure(canvas, x, top, height, style.ink, style.paper, style.pen, rng)
    elif art.figures and rng.chance(0.8 if style.art in ("flat", "line") else 0.1):
        cutout, mask = rng.choice(art.figures)
        size = (max(2, int(0.8 * height * mask.shape[1] / mask.shape[0])), max(2, int(0.8 * height)))
        drawing.paste(canvas, cv2.resize(cutout, size), cv2.resize(mask, size), x - size[0] / 2, top)
    else:
        drawing.person(
            canvas, x, top, height, lambda w, h: crop(art, w, h, style, rng), lambda: tint(style, rng), rng
        )


def crop(art, width, height, style, rng):
    """Part of a real panel, turned, recoloured and scaled to the given size."""
    kind = rng.weighted(**SOURCES[style.art])
    choices = [rng.choice(art.panels[kind]) for _ in range(2)]
    source = max(choices, key=lambda one: min(one.shape[1] / width, one.shape[0] / height))
    if kind != "flat" and rng.chance(0.15):
        source = cv2.transpose(source)
    room = np.array(source.shape[1::-1])
    span = np.array([width, height]) * min(room / [width, height])
    if kind == "flat":
        span = np.minimum(room, span * 1.4)
    else:
        span = np.minimum(
            room, np.maximum(span * rng.uniform(0.45, 1), np.minimum(span, [width / 1.5, height / 1.5]))
        )
    span = np.maximum(span.astype(int), 2)
    x, y = (rng.randint(0, spare) for spare in room - span)
    part = cv2.resize(source[y : y + span[1], x : x + span[0]], (int(width), int(height)))
    if rng.chance(0.5):
        part = cv2.flip(part, 1)
    if part.ndim == 2:
        return cv2.cvtColor(part, cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(part, cv2.COLOR_RGB2BGR) if rng.chance(0.3) else part


def tint(style, rng):
    if style.art in ("manga", "line"):
        return rng.choice([WHITE, WHITE, WHITE, rng.grey(90, 230), rng.grey(0, 90)])
    return rng.colour()


def _backdrop(style, rng):
    if style.art in ("manga", "line"):
        return rng.choice([WHITE, WHITE, WHITE, WHITE, rng.grey(120, 240), BLACK])
    return style.backdrop if rng.chance(0.5) else rng.choice([WHITE, rng.colour(0.6), rng.colour()])


def _stick_scene(width, height, style, rng):
    canvas = drawing.flat(height, width, style.paper)
    sky = height * rng.uniform(0.25, 0.7)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2 + width // height])):
        top, left = int(sky * rng.uniform(0.3, 1)), rng.choice([0, int(width * rng.uniform(0, 0.6))])
        drawing.scenery(
            canvas[top:, left:], style.ink, lambda: rng.choice([style.paper] * 4 + [rng.grey()]), rng
        )
    count = int(np.clip(round(width / height * rng.uniform(1, 3)), 1, 4))
    tall = (height - sky) * rng.uniform(0.65, 0.95)
    for place in range(count):
        x = width * (place + 0.5 + rng.uniform(-0.25, 0.25)) / count
        if rng.chance(0.8):
            drawing.stick_figure(
                canvas, x, sky, tall * rng.choice([1, 1, 1, 1.8]), style.ink, style.paper, style.pen, rng
            )
            if style.lettering:
                tail = [[x, sky - 4], [x + rng.uniform(-20, 20), sky * rng.uniform(0.5, 0.85)]]
                drawing.stroke(canvas, tail, style.ink, 1)
        else:
            thing = drawing.oval(
                (x, sky + tall * 0.6),
                tall * (0.3 + 0.15 * rng.array(2)),
                0.2,
                rng,
                rng.choice([8, 20]),
                0.3,
            )
            drawing.shape(canvas, thing, rng.choice([style.paper, rng.grey()]), style.ink, style.pen)
    if not style.lettering:
        return canvas
    if rng.chance(0.3):
        left = width * rng.uniform(0.05, 0.55)
        block = (left, sky, left + 0.4 * width, rng.uniform(sky, height * 0.95))
        drawing.text(canvas, block, style.lettering, style.ink, rng)
    top = rng.uniform(0.01, 0.07) * height
    while top < sky - style.lettering * 1.5 and rng.chance(0.88):
        span = width * rng.uniform(0.4, 0.94)
        left = rng.uniform(0.03 * width, 0.97 * width - span)
        bottom = min(sky - 6, top + style.lettering * rng.randint(1, 6))
        drawing.text(canvas, (left, top, left + span, bottom), style.lettering, style.ink, rng)
        if span > 0.7 * width and rng.chance(0.12):
            caption = rectangle(left - 5, top - 4, left + span + 5, bottom + 4)
            drawing.stroke(canvas, caption, style.ink, style.pen, closed=True)
        top = bottom + style.lettering * rng.uniform(0.3, 1.2)
    return canvas
