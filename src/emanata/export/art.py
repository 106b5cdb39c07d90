"""A script's pages as picture files: as they are, cleaned, or lettered afresh."""

import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from emanata.comic.pages.picture import LARGEST_JPEG_SIDE, cut_out, decode
from emanata.export.destination import file_names, relative
from emanata.export.job import Job
from emanata.export.lettering import changed_lines, clean_page, letter_page, original_page
from emanata.export.lettering.blocks import unread_boxes
from emanata.files import atomic
from emanata.progress import track
from emanata.script import Scene

log = logging.getLogger(__name__)

_WIDELY_READ = {"PNG": ".png", "JPEG": ".jpg"}
_MOST_PANEL_PIXELS = 2_000_000


@dataclass(frozen=True)
class PictureFile:
    """A page or panel, ready to be written as a file."""

    content: bytes | Path
    """Encoded afresh, or a file that will do as it is."""
    suffix: str
    size: tuple[int, int]

    @property
    def data(self) -> bytes:
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content


@dataclass(frozen=True)
class Linked:
    """A page's picture file, as an export refers to it."""

    scene: Scene
    path: str
    """Relative to the exported file."""
    size: tuple[int, int]


def picture(scene: Scene, job: Job) -> PictureFile:
    if job.art == "clean":
        if scene.masked and not unread_boxes(scene) and (ready := _as_it_is(scene.masked, scene)):
            return ready
        return _encoded(clean_page(scene), scene)
    if job.art == "relettered" and (lines := changed_lines(scene, job.language)):
        return _encoded(
            letter_page(scene, font=job.font, lines=[line.id for line in lines], language=job.language), scene
        )
    if scene.page is None and (ready := _as_it_is(scene.source, scene)):
        return ready
    return _encoded(Image.fromarray(original_page(scene)), scene)


def panel_pictures(scene: Scene, job: Job) -> Iterator[tuple[int | None, PictureFile]]:
    """Each panel by its index, no larger than a screen needs. `None` is the page, if it is not divided."""
    page = decode(io.BytesIO(picture(scene, job).data), scene.source)
    panels = {
        at: cut_out(page, one.box, _MOST_PANEL_PIXELS) for at, one in enumerate(scene.panels) if one.box
    }
    whole = [] if any(panels.values()) else [(None, cut_out(page, None, _MOST_PANEL_PIXELS))]
    for index, image in (*whole, *panels.items()):
        if image:
            yield index, _encoded(image, scene, quality=85)


def linked_pages(job: Job) -> Iterator[Linked]:
    """A file for each comic page: an original where it lies, or else one in a folder beside the export."""
    scenes = [scene for scene in job.script.scenes if scene.kind == "comic"]
    names = file_names(scene.id for scene in scenes)
    for scene, name in track(zip(scenes, names, strict=True), "Pages", len(scenes), "page"):
        if job.art == "original" and scene.page is None and scene.size and not scene.source.exists():
            log.warning("%s: no such file; the export refers to it all the same", scene.source)
            yield Linked(scene, relative(scene.source, job.out), scene.size)
            continue
        page = picture(scene, job)
        if isinstance(page.content, Path) and job.art == "original":
            job.linked.append(path := page.content)
        else:
            path = job.guard.check(job.out.parent / f"{job.out.stem}-pages" / f"{name}{page.suffix}")
            with atomic(path) as scratch:
                scratch.write_bytes(page.data)
            job.pictures.append(path)
        yield Linked(scene, relative(path, job.out), page.size)


def _as_it_is(path: Path, scene: Scene) -> PictureFile | None:
    """The file, if every reader shows it the way that the boxes assume."""
    with suppress(OSError, Image.DecompressionBombError), Image.open(path, formats=[*_WIDELY_READ]) as image:
        # Not `image.getexif`, which decodes the whole of a PNG.
        upright = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) == 1
        if upright and image.format in _WIDELY_READ and scene.size in (None, image.size):
            return PictureFile(path, _WIDELY_READ[image.format], image.size)
    return None


def _encoded(image: Image.Image, scene: Scene, quality: int = 95) -> PictureFile:
    # A scan or a painting has lost detail already, and would be huge as a PNG.
    lossy = Path(scene.entry or scene.source).suffix.lower() not in (".png", ".gif", ".bmp", ".tif", ".tiff")
    kind = "JPEG" if lossy and max(image.size) <= LARGEST_JPEG_SIDE else "PNG"
    buffer = io.BytesIO()
    image.save(buffer, kind, quality=quality, compress_level=3)
    return PictureFile(buffer.getvalue(), _WIDELY_READ[kind], image.size)
