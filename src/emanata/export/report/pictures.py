"""Pages and key frames, scaled down and embedded."""

import base64
import io
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image

from emanata.comic.pages import load_page
from emanata.errors import InputError
from emanata.script import Panel, Scene

PAGE_LIMITS = (1500, 16000)
PAGE_PIXELS = 1_600_000
NARROWEST = 700  # a webtoon stays legible, however long
FRAME_LIMITS = (200, 120)
MOST_FRAMES = 60


@dataclass(frozen=True)
class Picture:
    uri: str
    size: tuple[int, int]
    """Of the original, in whose pixels the boxes are."""


def page(scene: Scene) -> Picture | None:
    """`None` when the source has been moved away from its script."""
    try:
        image = Image.fromarray(load_page(scene.source, scene.page))
    except InputError:
        return None
    width = max(NARROWEST, round((PAGE_PIXELS * image.width / image.height) ** 0.5))
    size = scene.size or image.size
    return Picture(_embedded(image, (min(width, PAGE_LIMITS[0]), PAGE_LIMITS[1])), size)


def key_frames(scene: Scene) -> list[tuple[Panel, str]]:
    """The shots that have a picture, thinned evenly if there are many."""
    frames = []
    for panel in scene.panels[:: 1 + len(scene.panels) // MOST_FRAMES]:
        if panel.image:
            with suppress(InputError):
                frames.append((panel, _embedded(Image.fromarray(load_page(panel.image, None)), FRAME_LIMITS)))
    return frames


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _embedded(image: Image.Image, limits: tuple[int, int]) -> str:
    image.thumbnail(limits)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return data_uri("image/jpeg", buffer.getvalue())
