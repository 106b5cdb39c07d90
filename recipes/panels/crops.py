"""Pages for the lettering network, and the worn crops with their targets that it learns from."""

import json
from dataclasses import dataclass, field

import cv2
import drawing
import numpy as np
from balloons import Letterer
from compose import aged, choose_style, draw_page
from layouts import SHAPES
from rapidocr import RapidOCR

from emanata.comic.ocr.maps import KINDS
from emanata.comic.pages import load_page

CROP = 256
PRINTED = "golden-age"


@dataclass
class Page:
    image: np.ndarray
    ink: np.ndarray
    blocks: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    """Of a real page: each row that PP-OCR found, and whether it is sure of it."""


def composed(art, faces, rng):
    kind = rng.weighted(page=5, strip=2.5, grid=2, single=0.7, scroll=0.4)
    size = rng.scale(8.5, 15) if kind in ("page", "scroll") else rng.scale(9, 21)
    side = min(1050, size * rng.uniform(60, 105) * {"strip": 0.6, "single": 0.5}.get(kind, 1))
    shape = rng.scale(*SHAPES[kind]) ** 0.5
    style = choose_style(kind, rng)
    style.lettering = 0
    side *= 1.25 if style.upright else 1
    extent = (max(CROP, int(side * shape)), max(CROP, int(side / shape)))
    canvas, panels, owner = draw_page(art, kind, extent, style, rng)
    for _ in range(rng.choice([0, 4, 12, 30])):
        drawing.doodles(canvas, (0.5 + 0.5 * rng.array(2)) * extent, size * rng.scale(0.5, 2), style.ink, rng)
    for _ in range(rng.choice([0, 0, 3, 10])):
        _screen(canvas, style.ink, rng)
    letterer = Letterer(canvas, owner, faces, size, style, rng)
    for number, polygon in enumerate(panels, 1):
        letterer.panel(polygon, number)
    if panels:
        letterer.margins(min(one[:, 1].min() for one in panels), max(one[:, 1].max() for one in panels))
    return Page(canvas, letterer.finish(), letterer.blocks)


def _screen(canvas, ink, rng):
    """A patch of halftone, stipple or spots, whose streaks look like rows of small print."""
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    width, height = rng.randint(40, 300), rng.randint(40, 300)
    y, x = np.indices((height, width), np.float32) * rng.scale(0.35, 2.4)
    turn = rng.choice([0, 0.78, rng.random()])
    dots = np.sin(x * np.cos(turn) + y * np.sin(turn)) * np.sin(y * np.cos(turn) - x * np.sin(turn))
    dots *= rng.choice([0, 0.4, 1])
    for cell in ((1.5, 1.5), (rng.scale(2, 30), rng.scale(2, 8))):
        noise = numpy_rng.normal(
            0, rng.uniform(0.1, 0.6), (int(height / cell[1]) + 1, int(width / cell[0]) + 1)
        )
        dots += cv2.resize(noise, (width, height))
    alpha = np.float32((rng.uniform(0.2, 0.8) + dots * rng.scale(0.3, 2)).clip(0, 1))[..., None]
    patch = np.uint8(alpha * ink + (1 - alpha) * rng.choice([(255, 255, 255), rng.colour(0.7)]))
    mask = np.zeros((height, width), np.uint8)
    drawing.shape(mask, drawing.oval((width / 2, height / 2), (width / 2, height / 2), 0.3, rng, 9), 255)
    drawing.paste(canvas, patch, mask, *((0.45 + 0.5 * rng.array(2)) * canvas.shape[1::-1]))


def printed(comics, cache):
    """Real newsprint, which shows what art is not lettering. PP-OCR's rows are its only labels."""
    truth = map(json.loads, (comics / PRINTED / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    names = [row["page"] for row in truth if row["split"] == "train"]
    images = {name: load_page(comics / PRINTED / "pages" / name, None) for name in names}
    if not cache.exists():
        stock = RapidOCR(params={"Global.text_score": 0, "EngineConfig.onnxruntime.intra_op_num_threads": 1})
        rows = {name: _labels(stock(image[..., ::-1], use_cls=False)) for name, image in images.items()}
        cache.write_text(json.dumps(rows), encoding="utf-8")
    rows = json.loads(cache.read_text(encoding="utf-8"))
    return [
        Page(image, np.zeros(image.shape[:2], np.uint8), rows=rows[name]) for name, image in images.items()
    ]


def _labels(found):
    labels = []
    for box, text, score in zip(found.boxes, found.txts, found.scores, strict=True) if found.txts else ():
        length, height = np.hypot(*(box[1] - box[0])), np.hypot(*(box[3] - box[0]))
        tight = _core(box, height, across=0.36, along=-0.12)  # PP-OCR's boxes have a margin
        labels.append((tight.tolist(), bool(score > 0.8 and len(text) > 2 and length > 1.5 * height)))
    return labels


def crop(page, rng):
    """Pixels, and a dictionary of targets at full, half and quarter size."""
    zoom = rng.scale(1, 2) if page.rows else rng.scale(0.75, 1.25)
    extent = np.array(page.image.shape[1::-1])
    centre = (0.5 + 0.5 * rng.array(2)) * extent
    if page.blocks and rng.chance(0.8):
        centre = rng.choice(page.blocks).rows.mean(axis=(0, 1)) + 60 * rng.array(2)
    reach = np.minimum(0.46 * CROP / zoom, extent / 2)
    centre = centre.clip(reach, extent - reach)
    level = page.rows or any(block.text.upright for block in page.blocks) or rng.chance(0.97)
    angle = rng.gauss(0, 1.5) * rng.chance(0.3) + (0 if level else rng.choice([90, 270]))
    turn = cv2.getRotationMatrix2D(tuple(centre), angle, zoom)
    turn[:, 2] += CROP / 2 - centre
    image = cv2.warpAffine(page.image, turn, (CROP, CROP), borderValue=(255, 255, 255))
    ink = cv2.warpAffine(page.ink, turn, (CROP, CROP))

    def moved(points):
        return np.asarray(points) @ turn[:, :2].T + turn[:, 2]

    targets = (
        _printed_targets(page.rows, moved) if page.rows else _targets(page.blocks, moved, zoom, not level)
    )
    targets["ink"] = np.minimum(1, ink / np.float32(140))
    if page.rows:
        image = image[..., rng.sample(range(3), 3)] if rng.chance(0.5) else image
        return (_grey(image) if rng.chance(0.3) else image), targets
    least = min((block.text.size for block in page.blocks if block.kind == "speech"), default=10)
    return _worn(image, least * zoom, rng), targets


def _blank():
    half, quarter = (CROP // 2,) * 2, (CROP // 4,) * 2
    shapes = dict.fromkeys(("row", "block", "row_weight", "block_weight"), half)
    shapes |= dict.fromkeys(("size", "upright", "kind", "balloon", "tail", "tip", "known"), quarter)
    shapes |= dict.fromkeys(("heading", "towards"), (*quarter, 2))
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def _fill(target, polygon, value):
    """Polygons are in the crop's pixels, whatever the target's size."""
    points = (np.asarray(polygon) * len(target) / CROP - 0.5) * 16
    cv2.fillPoly(target, [np.int32(points)], value, cv2.LINE_8, 4)


def _core(row, size, upright=False, across=0.17, along=-0.1):
    """A row's corners, drawn in to `across` letter heights on each side of its middle line."""
    row = np.roll(row, -1, axis=0) if upright else row
    start, end = (row[0] + row[3]) / 2, (row[1] + row[2]) / 2
    side = (row[3] - row[0]) / np.hypot(*(row[3] - row[0]))
    way = side[::-1] * [1, -1]
    half = max(np.hypot(*(end - start)) / 2 + along * size, 0.25 * size)
    signs = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    return (start + end) / 2 + signs[:, :1] * half * way + signs[:, 1:] * across * size * side


def _between(first, second):
    """The space between two rows' cores, where both have letters."""
    way = (first[1] - first[0]) / np.hypot(*(first[1] - first[0]))
    start, end = max(first[0] @ way, second[0] @ way), min(first[1] @ way, second[1] @ way)
    places = ((first[0], start), (first[0], end), (second[3], end), (second[3], start))
    return [point + (place - point @ way) * way for point, place in places]


def _targets(blocks, moved, zoom, sideways):
    made = _blank()
    made["known"] += 1
    crowd = np.zeros_like(made["row"])
    y, x = np.indices(made["tip"].shape) * 4 + 2
    for block in blocks:
        rows, size, upright = moved(block.rows), block.text.size * zoom, block.text.upright
        if rows.max(axis=(0, 1)).min() < -100 or rows.min(axis=(0, 1)).max() > CROP + 100:
            continue
        cores = [_core(row, size, upright) for row in rows]
        parts = cores + [_between(*pair) for pair in zip(cores, cores[1:], strict=False)]  # noqa: RUF007
        near = np.zeros_like(crowd)
        for row, core in zip(rows, cores, strict=True):
            _fill(made["row"], core, 1)
            _fill(near, _core(row, size, upright, 1.5, 1.6), 1)
        crowd += near
        for part in parts:
            _fill(made["block"], part, 1)
            _fill(made["size"], part, size)
            _fill(made["upright"], part, int(upright or sideways))
            _fill(made["kind"], part, 1 + KINDS.index(block.kind))
        for shape in block.shapes:
            _fill(made["balloon"], moved(shape), 1)
        if block.tail is not None:
            line = moved(block.tail)
            drawing.stroke(made["tail"], line / 4, 1, 2)
            spot = np.exp(-((x - line[-1, 0]) ** 2 + (y - line[-1, 1]) ** 2) / (2 * 5**2))
            made["tip"] = np.maximum(made["tip"], np.float32(spot))
            heading, towards = line[-1] - line[-4], line[-1] - rows.mean(axis=(0, 1))
            made["heading"][spot > 0.2] = heading / np.hypot(*heading)
            for part in parts if line[2].min() > 0 and line[2].max() < CROP else ():
                _fill(made["towards"], part, (towards / np.hypot(*towards)).tolist())
    made["row_weight"] = 1 + 1.5 * (crowd > 0).astype(np.float32)
    # What parts two blocks is a few pixels, and matters most.
    made["block_weight"] = 1 + (crowd > 0) + np.float32(6) * (crowd > 1) * (1 - made["block"])
    return made


def _printed_targets(rows, moved):
    made = _blank()
    made["row_weight"] += 1
    rows = [(moved(row), sure) for row, sure in rows]
    sizes = [np.hypot(*(row[3] - row[0])) for row, _ in rows]
    for (row, _), size in zip(rows, sizes, strict=True):
        _fill(made["row_weight"], _core(row, size, False, min(1.8, 0.6 + 20 / size), min(2, 30 / size)), 0)
    made["block_weight"] = made["row_weight"].copy()
    for (row, sure), size in zip(rows, sizes, strict=True):
        if sure:
            _fill(made["row_weight"], _core(row, size, False, 0.55, -0.3), 1.5)
            for name in ("row", "block", "block_weight"):
                _fill(made[name], _core(row, size * 0.9), 1)
    return made


def _grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _worn(image, size, rng):
    """Bleeding or starved ink, newsprint, a coarse scan and JPEG."""
    numpy_rng = np.random.default_rng(rng.getrandbits(32))
    if rng.chance(0.25):
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 0.5 + size / 25))
        curve = 255 / (1 + np.exp(-(np.arange(256) - rng.uniform(120, 185)) / rng.uniform(20, 45)))
        image = cv2.LUT(blurred, np.uint8(curve * 255 / curve[-1]))
    if rng.chance(0.3):
        grain = cv2.resize(numpy_rng.normal(0, rng.uniform(3, 16), (rng.randint(90, 256),) * 2), (CROP, CROP))
        image = np.uint8((image * rng.uniform(0.85, 1) + grain[..., None]).clip(0, 255))
    image = aged(_grey(image) if rng.chance(0.1) else image, rng)
    if rng.chance(0.3):
        side = int(CROP * min(1, rng.uniform(5, 9) / size))
        small = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
        image = cv2.resize(_jpeg(small, rng), (CROP, CROP), interpolation=cv2.INTER_CUBIC)
    return _jpeg(image, rng) if rng.chance(0.3) else image


def _jpeg(image, rng):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(35, 90)])[1], 1)
