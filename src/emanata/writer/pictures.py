"""A panel as a writer may see it: cut from its page, with every piece of lettering hidden."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from emanata.script import Box, Scene

Region = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class View:
    """Where a panel's pixels are, and what to hide in them."""

    source: Path
    page: int | None = None
    box: Box | None = None
    """None for the whole picture."""
    regions: tuple[Region, ...] = ()
    size: tuple[int, int] | None = None
    """Of the page as it was read, which the box and the regions count in."""


def views_of(scene: Scene) -> list[View | None]:
    """One per panel, or one for an undivided page. None where a picture is missing or cannot be masked."""
    if scene.kind != "comic":
        frames = [panel.image for panel in scene.panels]
        return [View(frame) if frame and frame.is_file() else None for frame in frames] or [None]
    boxes = [panel.box for panel in scene.panels] or [None]
    lettered = [line for line in scene.lines if not line.generated]
    maskable = scene.regions or all(line.box for line in lettered)
    if not maskable or not scene.source.is_file():
        return [None] * len(boxes)
    regions = (*map(tuple, scene.regions), *(_corners(line.box) for line in scene.lines if line.box))
    return [View(scene.source, scene.page, box, regions, scene.size) for box in boxes]


def masked_panels(views: Sequence[View], rng: np.random.Generator | None = None) -> list[np.ndarray]:
    """With noise over the lettering. Without `rng` it is always the same, so that features can be cached."""
    from emanata.comic.pages import load_page

    page_of = functools.cache(load_page)
    return [
        _masked(page_of(view.source, view.page, view.size), view, rng or np.random.default_rng(0))
        for view in views
    ]


def blanked_panels(scene: Scene, panels: Sequence[int]) -> list[Image.Image | None]:
    """The panels with all their lettering blanked. A model would describe noise, and read a faint trace."""
    from emanata.comic.pages import load_page

    views, page_of = views_of(scene), functools.cache(load_page)
    pictures = (
        _blanked(page_of(view.source, view.page, view.size), view)
        if (view := views[panel])
        else _key_frame(scene, panel)
        for panel in panels
    )
    return [picture if picture and min(picture.size) else None for picture in pictures]


def _blanked(page: np.ndarray, view: View) -> Image.Image:
    picture = Image.fromarray(page).copy()
    for region in view.regions:
        ImageDraw.Draw(picture).polygon(region, fill="white")
    return picture.crop(tuple(np.clip(view.box, 0, picture.size * 2))) if view.box else picture


def _key_frame(scene: Scene, panel: int) -> Image.Image | None:
    if not (scene.kind == "recording" and scene.panels and scene.source.is_file()):
        return None
    from emanata.recording.media import frames_at, probe

    media, shot = probe(scene.source), scene.panels[panel]
    return Image.fromarray(next(frames_at(media, [shot.time or shot.start or 0.0]))) if media.size else None


def _masked(page: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
    from emanata.comic.masking import noise_fill

    height, width = page.shape[:2]
    x0, y0, x1, y1 = view.box or (0, 0, width, height)
    x0, y0 = min(max(x0, 0), width - 1), min(max(y0, 0), height - 1)
    panel = page[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]
    return noise_fill(panel, [[(x - x0, y - y0) for x, y in region] for region in view.regions], rng)


def _corners(box: Box) -> Region:
    x0, y0, x1, y1 = box
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)
