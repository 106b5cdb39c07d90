"""A comic file to scenes: panels, lettering, the transcript and the masked picture, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from emanata.comic import masking
from emanata.comic.lettering import Balloon, find_balloons, language_of
from emanata.comic.lettering.legibility import turns_to_upright
from emanata.comic.lines import lettered_lines, transcribe
from emanata.comic.ocr import Recogniser, Row, find_layout, read_blocks, recogniser_for
from emanata.comic.ocr.recognisers import how_to_get
from emanata.comic.pages import Page, fitting_name, open_pages
from emanata.comic.pairing import Transcripts, independent_pages, possible_transcripts
from emanata.comic.panels import find_panels
from emanata.comic.transcripts.finding import language_named
from emanata.comic.view import PageView, across_cuts, turned
from emanata.errors import InputError
from emanata.files import atomic
from emanata.script import Cast, Line, Panel, Scene, Unread
from emanata.script.languages import language_code, language_name

_LARGEST_JPEG_SIDE = 65_500
_ROTATIONS: tuple[Literal[90, 180, 270] | None, ...] = (None, 90, 180, 270)


@dataclass(frozen=True)
class ComicOptions:
    """What a user can choose about reading a comic."""

    rtl: bool = False
    transcripts: Path | None = None
    """One transcript, or a folder of them named after the pages."""
    cast: Cast = field(default_factory=dict)
    panel_model: Path | None = None
    language: str | None = None
    """The lettering's, by code or name. It chooses the recogniser, the word list and the transcript."""


def read_comic(
    source: Path, options: ComicOptions, masked_dir: Path | None = None, page: int | None = None
) -> Iterator[Scene | InputError]:
    """A scene for each page of a picture, archive or PDF, or for just one `page` of `separate_pages`.

    A bad page is yielded as an error. So is a bad transcript, and the scenes then follow without it.
    """
    if given := options.language:
        options = replace(options, language=language_named(given) or language_code(given).split("-")[0])
    transcripts = Transcripts(source, options.transcripts, options.cast, options.language)
    if transcripts.error:
        yield transcripts.error
    for found in open_pages(source, only=page):
        if isinstance(found, InputError):
            yield found
        else:
            yield from _read_page(found, options, transcripts, masked_dir)


def separate_pages(source: Path, options: ComicOptions) -> int:
    """How many pages can be read in any order: none of a plain picture, or of a book with one transcript."""
    return independent_pages(source, options.transcripts)


def transcript_files(source: Path, options: ComicOptions) -> list[Path]:
    """The transcripts on which `read_comic` may draw, to tell when a saved result is out of date."""
    return possible_transcripts(source, options.transcripts)


def _read_page(
    page: Page, options: ComicOptions, transcripts: Transcripts, masked_dir: Path | None
) -> Iterator[Scene | InputError]:
    language = options.language
    recogniser = recogniser_for(language)
    view, rows = _upright_rows(page, recogniser)
    scene = _scene(page, view, options)
    panels = [panel.box for panel in scene.panels if panel.box]

    def balloons_of(rows: list[Row]) -> list[Balloon]:
        return find_balloons(view.image, rows, panels, scene.direction == "rtl", language)

    def look_closer() -> list[Balloon]:
        return _told_here(balloons_of(_rows(view, recogniser, closely=True)), view)

    found = balloons_of(rows)
    balloons = _told_here(found, view)
    others = [balloon for balloon in found if balloon not in balloons]
    scene.lines = lettered_lines(balloons)
    try:
        balloons = transcribe(scene, page, balloons, transcripts, look_closer)
    except InputError as error:
        yield error
    scene.language = language or language_of(" ".join(line.text for line in scene.dialogue))
    scene.unread = [Unread(box=one.box) for one in others if one.unread and view.holds(one.box)]
    if scene.unread:
        scene.warnings.append(_why_unread(scene, language, recogniser))
    _put_on_page(scene, view, balloons + others)
    if masked_dir is not None:
        scene.masked = _save_masked(scene, page, masked_dir)
    yield scene


def _upright_rows(page: Page, recogniser: Recogniser | None) -> tuple[PageView, list[Row]]:
    view = across_cuts(page, find_layout(page.image))
    rows = _rows(view, recogniser)
    if recogniser and (turns := turns_to_upright(view.image, rows, recogniser)):
        view = turned(page, turns)
        rows = _rows(view, recogniser)
    return view, rows


def _rows(view: PageView, recogniser: Recogniser | None, closely: bool = False) -> list[Row]:
    blocks = find_layout(view.image, closely).blocks
    end = view.top + len(view.own)
    return read_blocks(
        view.image, [one for one in blocks if one.box[3] > view.top and one.box[1] < end], recogniser
    )


def _told_here(balloons: list[Balloon], view: PageView) -> list[Balloon]:
    return [
        balloon
        for balloon in balloons
        if balloon.text.strip() and not balloon.unread and view.holds(balloon.box)
    ]


def _scene(page: Page, view: PageView, options: ComicOptions) -> Scene:
    """A scene with panels alone. Until `_put_on_page`, its boxes are in the view's pixels."""
    rtl = options.rtl or page.rtl
    scene = Scene(
        id=page.source.stem if page.index is None else f"{page.source.stem}-{page.index + 1:03}",
        source=page.source,
        kind="comic",
        page=page.index,
        entry=page.entry,
        series=page.series,
        title=page.title,
        page_label=page.label,
        size=view.size,
        rotation=_ROTATIONS[view.turns],
        direction="rtl" if rtl else "ltr",
        panels=find_panels(view.own, rtl=rtl, model=options.panel_model),
        warnings=list(page.warnings),
    )
    for panel in scene.panels:
        if box := panel.box:
            panel.box = (box[0], box[1] + view.top, box[2], box[3] + view.top)
    if scene.rotation:
        scene.warnings.append(
            f"The page was turned {scene.rotation} degrees anticlockwise to be read. "
            "Turn its file too before you name speakers from the art or letter it"
        )
    return scene


def _why_unread(scene: Scene, language: str | None, recogniser: Recogniser | None) -> str:
    count = len(scene.unread)
    said = f"{count} block{'s' * (count > 1)} of lettering could not be read"
    if language and not recogniser:
        return f"{said}: there is no recogniser for {language}; {how_to_get(language)}"
    if not language and count > len(scene.dialogue):
        return f"{said}; if the page is not in Latin letters, Chinese or Japanese, name its language"
    if language and count > len(scene.dialogue):
        return f"{said}; check that the page is in {language_name(language)}"
    return said


def _put_on_page(scene: Scene, view: PageView, balloons: list[Balloon]) -> None:
    """Set the regions, and move every box from the view to the page as it is stored."""
    rows = dict.fromkeys(row for one in balloons if one.kind or one.unread for row in (*one.rows, *one.ruby))
    regions = (view.polygon_on_page(masking.region_of(row, *view.image.shape[1::-1])) for row in rows)
    scene.regions = [region for region in regions if np.ptp(region, axis=0).all()]
    boxed: list[Panel | Line | Unread] = [*scene.panels, *scene.lines, *scene.unread]
    for one in boxed:
        one.box = one.box and view.box_on_page(one.box)


def _save_masked(scene: Scene, page: Page, folder: Path) -> Path:
    # Line art stays exact; a scan or a painting was a JPEG already and would be huge as a PNG.
    lossless = Path(page.entry or page.source).suffix.lower() in (".png", ".gif", ".bmp")
    suffix = ".png" if lossless or max(page.image.shape) > _LARGEST_JPEG_SIDE else ".jpg"
    path = folder.absolute() / fitting_name(scene.id, suffix)
    with atomic(path) as scratch:
        Image.fromarray(masking.clean_fill(page.image, masking.lettered_regions(scene))).save(
            scratch, quality=92, compress_level=1
        )
    return path
