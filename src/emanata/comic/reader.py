"""A comic file to scenes: panels, lettering, the transcript and the masked picture, a page at a time."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from emanata.comic import masking
from emanata.comic.alignment import BookTranscript, align, page_spelling
from emanata.comic.lettering import Balloon, find_balloons, language_of
from emanata.comic.lines import lettered_lines, transcribed_lines
from emanata.comic.ocr import read_rows
from emanata.comic.pages import Page, count_pages, open_pages, picture
from emanata.comic.panels import find_panels
from emanata.comic.transcripts import Utterance, finding, load_transcript
from emanata.errors import InputError
from emanata.files import atomic
from emanata.script import Cast, Scene

log = logging.getLogger(__name__)

_LARGEST_JPEG_SIDE = 65_500


@dataclass(frozen=True)
class ComicOptions:
    rtl: bool = False
    transcripts: Path | None = None
    """One transcript, or a folder of them named after the pages."""
    cast: Cast = field(default_factory=dict)
    panel_model: Path | None = None


def read_comic(
    source: Path, options: ComicOptions, masked_dir: Path | None = None
) -> Iterator[Scene | InputError]:
    """A scene for each page of a picture, archive or PDF. A bad page is yielded as an error."""
    shared = finding.for_source(source, options.transcripts)
    book = BookTranscript(_load(shared, options)) if shared else None
    last = count_pages(source) - 1 if book else None
    for page in open_pages(source):
        if isinstance(page, InputError):
            yield page
            continue
        scene, balloons = _read_page(page, options)
        try:
            own = page.index is not None and finding.for_page(
                source, page.entry, scene.id, options.transcripts
            )
            if own:
                _transcribe(scene, balloons, _load(own, options), own)
            elif shared and book and page.index is None and shared.stem.casefold() == source.stem.casefold():
                _transcribe(scene, balloons, book.utterances, shared)
            elif shared and book:
                _transcribe_part(scene, balloons, book, shared, is_last=page.index in (None, last))
        except InputError as error:
            yield error
        _finish(scene, page, balloons, masked_dir)
        yield scene


def transcript_files(source: Path, options: ComicOptions) -> list[Path]:
    """The transcripts on which `read_comic` may draw, to tell when a saved result is out of date."""
    shared = finding.for_source(source, options.transcripts)
    files = [shared] if shared else []
    if options.transcripts and options.transcripts.is_dir() and source.suffix.lower() not in picture.SUFFIXES:
        files += sorted(options.transcripts.rglob("*.[tT][xX][tT]"))
    return files


def _load(path: Path, options: ComicOptions) -> list[Utterance]:
    return load_transcript(path, options.cast, finding.neighbours(path, options.transcripts))


def _read_page(page: Page, options: ComicOptions) -> tuple[Scene, list[Balloon]]:
    rtl = options.rtl or page.rtl
    panels = find_panels(page.image, rtl=rtl, model=options.panel_model)
    balloons = find_balloons(page.image, read_rows(page.image), [one.box for one in panels if one.box], rtl)
    scene = Scene(
        id=page.source.stem if page.index is None else f"{page.source.stem}-{page.index + 1:03}",
        source=page.source,
        kind="comic",
        page=page.index,
        entry=page.entry,
        series=page.series,
        size=(page.image.shape[1], page.image.shape[0]),
        direction="rtl" if rtl else "ltr",
        panels=panels,
        lines=lettered_lines(balloons),
    )
    return scene, balloons


def _transcribe_part(
    scene: Scene, balloons: list[Balloon], book: BookTranscript, path: Path, is_last: bool
) -> None:
    """Use the part of a transcript that is this page's. A lone picture may have the whole of it."""
    part = book.take(page_spelling(balloons), is_last)
    if part or (scene.page is None and scene.dialogue):
        _transcribe(scene, balloons, part or book.utterances, path)
    elif scene.dialogue:
        _warn(scene, f"none of this page's lines is in {path.name}, so its speakers are unknown")


def _transcribe(scene: Scene, balloons: list[Balloon], utterances: list[Utterance], path: Path) -> None:
    if not utterances:
        if scene.dialogue:
            _warn(scene, f"{path.name} has no lines; write each as `Name: text`")
        return
    placed = align(utterances, balloons, len(scene.panels))
    if placed is None:
        _warn(
            scene,
            f"{path.name} does not match the lettering and was not used; is it another page's transcript?",
        )
        return
    scene.lines = transcribed_lines(placed)
    missed = sum(line.box is None and any(map(str.isalnum, line.text)) for line in scene.lines)
    if missed:
        scene.warnings.append(f"{missed} of the lines in {path.name} could not be found on the page")
    unnamed = sum(line.speaker is None for line in scene.dialogue)
    if unnamed:
        scene.warnings.append(f"{path.name} names no speaker for {unnamed} of the lines on the page")


def _warn(scene: Scene, message: str) -> None:
    scene.warnings.append(message)
    log.warning("%s: %s", scene.id if scene.page is not None else scene.source.name, message)


def _finish(scene: Scene, page: Page, balloons: list[Balloon], masked_dir: Path | None) -> None:
    height, width = page.image.shape[:2]
    scene.language = language_of(" ".join(line.text for line in scene.dialogue))
    boxes = {line.box for line in scene.lines}
    lettering = [balloon for balloon in balloons if balloon.kind or balloon.box in boxes]
    scene.regions = [masking.region_of(row, width, height) for balloon in lettering for row in balloon.rows]
    for line in scene.lines:
        if line.box:
            x0, y0, x1, y1 = line.box
            line.box = (min(x0, width), min(y0, height), min(x1, width), min(y1, height))
    if masked_dir is not None:
        # Line art stays exact; a scan or a painting was a JPEG already and would be huge as a PNG.
        exact = Path(page.entry or page.source).suffix.lower() in (".png", ".gif", ".bmp")
        scene.masked = (
            masked_dir.absolute()
            / f"{scene.id}.{'png' if exact or max(width, height) > _LARGEST_JPEG_SIDE else 'jpg'}"
        )
        with atomic(scene.masked) as scratch:
            clean = Image.fromarray(masking.clean_fill(page.image, scene.regions))
            clean.save(scratch, quality=92, compress_level=1)
