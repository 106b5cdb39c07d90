"""`export_script`, `letter_script` and `import_table`: a script into other formats, and a table back."""

import logging
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import get_args

from emanata.errors import EmanataError, InputError, SourceErrors
from emanata.export import FORMATS, Art, outline, translation
from emanata.export.destination import OverwriteGuard, output_paths
from emanata.export.job import Job
from emanata.export.rewording import Wording, reword
from emanata.files import atomic
from emanata.options import PathLike
from emanata.progress import track
from emanata.project import Project, open_script
from emanata.project.identity import has_changed
from emanata.project.importing import Imported, import_into
from emanata.script import Scene, Script
from emanata.script.languages import language_code
from emanata.script.storage import script_file
from emanata.script.titles import place, titled

log = logging.getLogger(__name__)


NARROWEST_WRAP = 10
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")
_KINDS = {"comic": "comic pages", "recording": "recordings"}


def export_script(
    script: Script | PathLike,
    to: str,
    out: PathLike,
    *,
    scenes: Sequence[str] = (),
    art: Art | None = None,
    font: PathLike | None = None,
    wrap: int | None = None,
    language: str | None = None,
    force: bool = False,
    on_link: Callable[[Path], object] | None = None,
) -> list[Path]:
    """Write a script in another format, and return the files that were written.

    >>> emanata.export_script("out", "srt", "film.srt", wrap=42)

    Args:
        script: A `Script`, its file or its output folder.
        to: One of `emanata.export.FORMATS`, such as `"csv"`, `"srt"` or `"cbz"`.
        out: The file to write, or a folder if it exists or ends with a slash.
        scenes: The ids of the scenes to export. The default is all.
        art: `"original"`, `"clean"` or `"relettered"`, for a format that has pictures.
        font: A TrueType or OpenType font for relettered art.
        wrap: The most characters in a row of a subtitle.
        language: The translation to use. For `csv`, it gives a table in which to make one.
        force: Replace a file that Emanata did not write.
        on_link: Called with each picture that the export refers to and did not have to write.
    """
    _check_options(to, art, font, wrap)
    form, code = FORMATS[to], None if language is None else language_code(language)
    script, path = _opened(script)
    chosen, font_path = (
        list(map(translation.as_reworded, _chosen(script, scenes, form.kinds, to))),
        _font(font, path),
    )
    if form.shows_art:
        chosen = _still_there(chosen)
    elif gone := [place(scene) for scene in chosen if scene.gone]:
        log.warning("the export includes %s, which no source holds any longer", "; ".join(gone))
    if code and to == "csv":  # it holds the original too, and may be where a translation starts
        _tell_gaps(chosen if code in translation.languages(script) else [], code)
    elif code:
        _require_translation(chosen, code)
        _tell_gaps(chosen, code)
        chosen = [translation.translated(scene, code) for scene in chosen]
    guard = OverwriteGuard(script, [path, font_path], force)
    groups = [[scene] for scene in chosen] if form.per_scene else [chosen]
    parts = [Script(scenes=group, cast=script.cast, title=script.title) for group in groups]
    names = [part.scenes[0].id if form.per_scene else outline.title(part) for part in parts]
    paths = [guard.check(path) for path in output_paths(out, names, form.suffix)]
    art = art or ("relettered" if font else _usual_art(chosen, code) if to == "cbz" else "original")
    jobs = [
        Job(part, path, guard, art, font_path, wrap, code) for part, path in zip(parts, paths, strict=True)
    ]
    for job in jobs:
        try:
            import_module(f"emanata.export.formats.{to.replace('-', '_')}").write(job)
        finally:
            guard.note(job.pictures)
        guard.note([job.out])
        if on_link:
            for picture in job.linked:
                on_link(picture)
    return paths + [picture for job in jobs for picture in job.pictures]


def letter_script(
    script: Script | PathLike,
    out: PathLike,
    *,
    scenes: Sequence[str] = (),
    lines: Sequence[str] = (),
    every_line: bool = False,
    wording: Wording | None = None,
    font: PathLike | None = None,
    language: str | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a picture of each page that has lines to letter, and return the files. The script is not changed.

    By default the lines are those that were generated or corrected, or translated into `language`.

    >>> emanata.letter_script("out", "french/", language="fr")

    Args:
        script: A `Script`, its file or its output folder.
        out: The picture to write, or a folder if it exists or ends with a slash.
        scenes: The ids of the pages to letter. The default is all.
        lines: The ids of the lines to letter, on one page.
        every_line: Letter all the dialogue.
        wording: New words for the one line in `lines`, or for a new balloon if `lines` is empty.
        font: A TrueType or OpenType font. The default is the book's, or Comic Neue.
        language: The translation to letter.
        force: Replace a file that Emanata did not write.

    Raises:
        SourceErrors: If a line cannot be lettered. Every page is written first.
    """
    from emanata.export import lettering

    code = None if language is None else language_code(language)
    script, path = _opened(script)
    pages = list(map(translation.as_reworded, _chosen(script, scenes, ["comic"], "lettering")))
    font_path = _font(font, path)
    if (lines or wording) and len(pages) > 1:
        raise EmanataError(f"the script has {len(pages)} pages; choose one, as in --scene {pages[0].id}")
    if wording:
        pages[0], line = reword(pages[0], lines, wording, script.cast)
        line.translations, lines = {code: line.text} if code else {}, [line.id]
    if code:
        _require_translation(pages, code)
        _tell_gaps(pages, code)
    work = []
    for page in pages:
        usual = [line for line in page.dialogue if line.box] if every_line else []
        usual = [line for line in usual if not (code and translation.is_untranslated(page, line, code))]
        if ids := [*lines] or [line.id for line in usual + lettering.changed_lines(page, code)]:
            work.append((page, ids))
    if not work:
        raise EmanataError("no line was written or corrected; choose some with --line, --all or --text")
    there = {page.id for page in _still_there([page for page, _ in work])}
    work = [(page, ids) for page, ids in work if page.id in there]
    guard = OverwriteGuard(script, [path, font_path], force)
    paths = [guard.check(path) for path in output_paths(out, [page.id for page, _ in work], ".png")]
    if paths[0].suffix.lower() not in _PICTURE_SUFFIXES:
        remedy = f"name a picture ({', '.join(_PICTURE_SUFFIXES)}), or a folder with a final /"
        raise InputError(Path(out), remedy)
    if font_path:
        lettering.check_font(font_path)
    errors = []
    for (page, ids), path in track(zip(work, paths, strict=True), "Lettering", len(work), "page"):
        errors += _letter_to(path, page, ids, font_path, code, guard)
    if errors:
        raise SourceErrors(errors)
    return paths


def _letter_to(
    path: Path, page: Scene, ids: list[str], font: Path | None, language: str | None, guard: OverwriteGuard
) -> list[InputError]:
    from emanata.export.lettering import letter, tell

    try:
        lettered = letter(page, font=font, lines=ids, language=language)
    except InputError as error:
        return [error]
    tell(page, [note for note in lettered.notes if note.lettered])
    missing = (note for note in lettered.notes if not note.lettered)
    errors = [InputError(note.place(page), f"not lettered: {note.message}") for note in missing]
    if len(errors) < len(set(ids)):
        with atomic(path) as scratch:
            lettered.image.save(scratch, quality=95)
        guard.note([path])
    return errors


def _require_translation(scenes: list[Scene], code: str) -> None:
    known = translation.languages(Script(scenes=scenes))
    spoken = {line.language or scene.language for scene in scenes for line in scene.lines}
    if code not in known and not {code, code.partition("-")[0]} & spoken:
        others = f"; there is a translation into {', '.join(known)}" if known else ""
        raise EmanataError(f"nothing here has been translated into {translation.name_of(code)}{others}")


def _tell_gaps(scenes: list[Scene], code: str) -> None:
    for one in translation.untranslated(scenes, code):
        log.warning("not translated into %s: %s", translation.name_of(code), one, extra={"is_listed": True})
    for one in translation.outdated(scenes, code):
        log.warning("changed since it was translated: %s", one, extra={"is_listed": True})


def _font(given: PathLike | None, script: Path | None) -> Path | None:
    return Path(given) if given else script and Project(script.parent).font


def _check_options(to: str, art: Art | None, font: PathLike | None, wrap: int | None) -> None:
    if to not in FORMATS:
        raise EmanataError(f"no format {to!r} (the formats are: {', '.join(FORMATS)})")
    if art not in (None, *get_args(Art)):
        raise EmanataError(f"art is one of {', '.join(get_args(Art))}, not {art!r}")
    if (art or font) and not FORMATS[to].shows_art:
        raise EmanataError(f"{to} has no pictures, so it takes no art or font")
    if font and art not in (None, "relettered"):
        raise EmanataError(f"a font is for relettered art, not {art}")
    if wrap is not None and (to not in ("srt", "vtt") or wrap < NARROWEST_WRAP):
        raise EmanataError(f"wrap is for srt and vtt, and is at least {NARROWEST_WRAP}")
    if font:
        from emanata.export.lettering import check_font

        check_font(Path(font))


def _opened(script: Script | PathLike) -> tuple[Script, Path | None]:
    """A file's hand edits count as corrections, even before `read` has marked them."""
    if isinstance(script, Script):
        return titled(open_script(script)), script.loaded_from
    return titled(open_script(Path(script))), script_file(Path(script))


def _still_there(scenes: list[Scene]) -> list[Scene]:
    """The scenes whose pages are where they were, so that no line is lettered into another page."""
    there = [scene for scene in scenes if not scene.gone]
    for scene in track(there, "Checking pages", unit="page"):
        if scene.kind == "comic" and scene.source.exists() and has_changed(scene):
            raise InputError(scene.source, f"has changed since {place(scene)} was read; read it again")
    if gone := [place(scene) for scene in scenes if scene.gone]:
        if not there:
            raise EmanataError(f"no source holds {'; '.join(gone)} any longer")
        log.warning("left out %s, which no source holds any longer", "; ".join(gone))
    return there


def _chosen(script: Script, ids: Sequence[str], kinds: Sequence[str], purpose: str) -> list[Scene]:
    named = [
        script.scene(id) for id in dict.fromkeys([ids] if isinstance(ids, str) else ids)
    ] or script.scenes
    chosen = [scene for scene in named if scene.kind in kinds]
    if len(chosen) == len(named) and (chosen or "text" in kinds):
        return chosen
    limit = f"{purpose} is for {' and '.join(_KINDS[kind] for kind in kinds)}"
    if not chosen:
        raise EmanataError(f"{limit}, and {'the chosen scenes include' if ids else 'the script has'} none")
    log.warning("%s: left out %d of the %d scenes", limit, len(named) - len(chosen), len(named))
    return chosen


def _usual_art(scenes: list[Scene], language: str | None) -> Art:
    from emanata.export.lettering import changed_lines

    if language:
        return "relettered"
    if any(map(changed_lines, scenes)):
        log.info("Lettering the written and corrected lines in; --art clean gives the art without lettering")
        return "relettered"
    log.info("No line was rewritten, so the art is without lettering; --art original keeps it")
    return "clean"


def import_table(table: PathLike, into: PathLike, *, language: str | None = None) -> Imported:
    """Bring an edited CSV export back into its output folder. `undo` takes it back.

    >>> emanata.import_table("french.xlsx", "out", language="fr").sentences()

    Args:
        table: The export, saved as CSV or XLSX. It may be sorted or filtered.
        into: The output folder that it was exported from.
        language: Take the changed cells as a translation into this language, and keep the original words.
            Without it they are corrections.

    Returns:
        What changed, what was not used, and which rows matched nothing.
    """
    code = None if language is None else language_code(language)
    project = Project(Path(into).parent if Path(into).is_file() else Path(into))
    if not project.path.is_file():
        raise InputError(project.folder, "is not an output folder: it has no script.json")
    project.check()
    return import_into(project, Path(table), code)
