"""All that the pictures say about a page's lines, before any name is known. It is cached by content."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel

from emanata import cache
from emanata.comic.ocr import colour_distance, find_layout, maps
from emanata.comic.pages import load_page
from emanata.comic.speakers import networks
from emanata.comic.speakers.balloons import PanelView, view_of
from emanata.comic.speakers.figures import Figure, find_figures, links, portrait
from emanata.comic.speakers.grid import aim, covered_by_words, grid_over
from emanata.comic.speakers.tails import Traced, trace
from emanata.comic.strokes import median_colour
from emanata.files import require_file
from emanata.pretrained import shipped
from emanata.script import Box, Line, Scene

_VERSION = 6  # raise it when a change to this package alters a survey
# Describing a figure is the slow step. It is kept for those that a line aims at, and the clearest others.
_WORTH_A_LOOK, _CLEAR, _MOST_CLEAR = 0.2, 0.6, 3
_THUMBNAIL = 10
_COLOURS = (10, 3, 4)  # steps of hue, saturation and brightness


class Sighting(BaseModel):
    """What is drawn around one line."""

    links: dict[int, float] = {}
    """The probability that it is said by each of the page's figures."""
    joined_to: str | None = None
    has_tail: bool = False
    off_panel: bool = False
    is_caption: bool = False
    paper: tuple[float, float, float] | None = None
    """Its balloon's colour."""
    ink: tuple[float, float, float] | None = None
    stroke: float = 0
    """The thickness of its letters' strokes, in letter heights."""
    place: tuple[float, float] = (0.5, 0.5)
    """The middle of its words, in shares of the panel's sides."""
    target: tuple[float, float] | None = None
    """Likewise, a spot just ahead of its tail."""
    backdrop: list[int] = []
    """A thumbnail of its panel without the words."""


class Drawn(BaseModel):
    """A figure on the page."""

    box: Box
    panel: int
    presence: float
    """The probability that it is somebody."""


class Survey(BaseModel):
    """What the pictures of a page say about its lines and figures."""

    lines: dict[str, Sighting] = {}
    figures: list[Drawn] = []


@dataclass(frozen=True)
class Traces:
    """One panel, with the balloons and tails of its lines."""

    view: PanelView
    traced: dict[str, Traced]
    art: np.ndarray
    """What the view shows, at the page's resolution."""


def survey(scene: Scene, lines: list[Line]) -> tuple[Survey, np.ndarray]:
    """The survey of some lines of a page, and a look for each of its figures."""
    require_file(scene.source)
    layout = [(line.id, line.box, line.panel) for line in lines], [panel.box for panel in scene.panels]
    weights = [cache.file_digest(path) for path in (shipped(networks.PROBE), maps.SHIPPED)]
    name = cache.key(_VERSION, weights, cache.file_digest(scene.source), scene.page, layout, scene.regions)
    stored = cache.cached("speakers", name, lambda: _survey(scene, lines))
    return Survey.model_validate_json(stored["survey"].tobytes()), stored["looks"]


def traced_panels(scene: Scene, lines: list[Line]) -> Iterator[Traces]:
    image = load_page(scene.source, scene.page, scene.size)
    boxed = [line for line in lines if line.box]
    blocks = find_layout(image).blocks if boxed else []
    for panel in dict.fromkeys(line.panel for line in boxed):
        view = view_of(image, scene, panel, [line for line in boxed if line.panel == panel])
        (x, y), (height, width) = (
            view.origin,
            np.round(np.divide(view.lettered.shape, view.scale)).astype(int),
        )
        yield Traces(view, trace(view, blocks), image[y : y + height, x : x + width])


def picture_looks(path: Path) -> list[np.ndarray]:
    """Looks from a picture of one character: whole and close up, facing either way."""
    image = load_page(path, None)
    grid = grid_over(np.zeros(image.shape[:2], bool), letter=max(image.shape))
    figure = find_figures(grid, networks.figure_map(image, grid.shape))[0]
    crops = image, portrait(image, figure, scale=1)
    return [_look(np.ascontiguousarray(crop[:, ::way])) for crop in crops for way in (1, -1)]


def _survey(scene: Scene, lines: list[Line]) -> cache.Arrays:
    page = Survey()
    looks: list[np.ndarray] = []
    for number, panel in enumerate(traced_panels(scene, lines)):
        view = panel.view
        covered = covered_by_words(view, panel.traced)
        grid, backdrop = grid_over(covered, view.letter), _thumbnail(view, covered)
        figures = find_figures(grid, networks.figure_map(panel.art, grid.shape))
        wanted = [index for index, figure in enumerate(figures[:_MOST_CLEAR]) if figure.presence > _CLEAR]
        aimed_at = {}
        for line_id, traced in panel.traced.items():
            page.lines[line_id] = sighting = _sighting(panel, line_id)
            sighting.backdrop = backdrop
            if sighting.is_caption:
                continue
            aimed = aim(grid, view.rows[traced.joined_to or line_id], traced.tail)
            aimed_at[line_id] = probabilities = links(aimed, figures, sighting.off_panel)
            for index in np.flatnonzero(
                probabilities >= min(_WORTH_A_LOOK, max(probabilities.max(), 0.05))
            ).tolist():
                wanted += [index] * (index not in wanted)
        for line_id, probabilities in aimed_at.items():
            page.lines[line_id].links = dict(enumerate(probabilities[wanted].tolist(), len(looks)))
        for figure in (figures[index] for index in wanted):
            looks.append(_look(portrait(panel.art, figure, view.scale)))
            page.figures.append(Drawn(box=_box(view, figure), panel=number, presence=figure.presence))
    return {
        "survey": np.frombuffer(page.model_dump_json().encode(), np.uint8),
        "looks": np.array(looks, np.float32).reshape(-1, networks.LOOK_SIZE + 2 * math.prod(_COLOURS)),
    }


def _look(crop: np.ndarray) -> np.ndarray:
    """A portrait's embedding, followed by the colours of its upper and lower half."""
    small = cv2.cvtColor(cv2.resize(crop, (48, 48), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2HSV)
    halves = small[4:24, 10:38], small[24:44, 10:38]
    counts = [cv2.calcHist([half], [0, 1, 2], None, _COLOURS, [0, 180, 0, 256, 0, 256]) for half in halves]
    return np.concatenate([networks.look_of(crop), np.sqrt(counts).ravel()])


def _sighting(panel: Traces, line_id: str) -> Sighting:
    view, traced = panel.view, panel.traced[line_id]
    interior, tail, rows = traced.interior, traced.tail, view.rows[line_id]
    x, y, width, height = cv2.boundingRect(rows.view(np.uint8))
    ink, stroke = _pen(panel.art, rows)
    return Sighting(
        ink=ink,
        stroke=stroke * view.scale / view.letter,
        place=tuple(np.divide((x + width / 2, y + height / 2), rows.shape[::-1])),
        target=tail and tuple((tail.tip + 3 * view.letter * tail.heading) / rows.shape[::-1]),
        joined_to=traced.joined_to,
        has_tail=tail is not None,
        off_panel=tail is not None and tail.leaves,
        is_caption=tail is None and interior is not None and interior.is_box,
        paper=None if interior is None else tuple(interior.paper),
    )


def _pen(art: np.ndarray, rows: np.ndarray) -> tuple[tuple[float, float, float] | None, float]:
    """The colour of the letters in some rows, and how many of the art's pixels thick their strokes are."""
    mask = cv2.resize(rows.view(np.uint8), art.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    x, y, width, height = cv2.boundingRect(mask)
    if min(width, height) < 2:
        return None, 0
    pixels, inside = art[y : y + height, x : x + width], mask[y : y + height, x : x + width] > 0
    contrast = colour_distance(pixels, median_colour(pixels, inside)) * inside
    darkest = max(1.0, float(np.quantile(contrast[inside], 0.97)))
    cover = np.minimum(contrast / darkest, 1)
    edges = np.hypot(np.diff(cover, axis=0)[:, 1:], np.diff(cover, axis=1)[1:]).sum()
    ink = tuple(median_colour(pixels, contrast >= darkest)) if edges else None
    return ink, float(2 * cover.sum() / (edges + 1))


def _thumbnail(view: PanelView, covered: np.ndarray) -> list[int]:
    art = view.image.copy()
    art[covered] = median_colour(art, ~covered) if not covered.all() else 255
    return list(cv2.resize(art, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).tobytes())


def _box(view: PanelView, figure: Figure) -> Box:
    x0, y0, x1, y1 = view.on_page(figure.corners.clip(0, np.array(view.lettered.shape[::-1]) - 1)).ravel()
    return int(x0), int(y0), int(x1), int(y1)
