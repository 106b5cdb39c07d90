"""Reading a book's files, with the options that a person gave for the book or for one file."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from emanata import api
from emanata.batch.saved import forget_reading
from emanata.batch.sources import TRANSCRIPTS
from emanata.errors import EmanataError, InputError, SourceErrors
from emanata.files import write_text
from emanata.options import ReadOptions, described
from emanata.project.changes import casting
from emanata.project.edits import ORDER
from emanata.project.lines import is_tabled
from emanata.recording import is_recording
from emanata.script import Cast, Script
from emanata.script.cast import load_cast
from emanata.script.names import is_unnamed
from emanata.studio.book import OpenBook
from emanata.studio.jobs import Task
from emanata.studio.naming import CASTS, MEDIA
from emanata.studio.uploads import Uploads

Given = dict[str, Any]
"""Options as the page states them, with a file by its place on the shelf."""


class Reading:
    def __init__(
        self, book: OpenBook, uploads: Uploads, state: Path, locate: Callable[[str, str], Path]
    ) -> None:
        """`locate` gives the file that an option's value stands for."""
        self._book, self._uploads, self._locate = book, uploads, locate
        self._folder = book.path.parent
        self._of_book, self._of_files = state / "reading.json", state / "reading-files.json"

    def options(self, source: Path | None = None) -> Given:
        """Those with which the book, or one source, was last read. Of a command's, the script shows some."""
        if source and (own := _stored(self._of_files).get(source.name)) is not None:
            return dict(own)
        if self._of_book.exists() or not self._book.read().outlines:
            return {name: value for name, value in _stored(self._of_book).items() if name in described()}
        scene = self._book.read().edition.scene(0)
        return {"rtl": scene.direction == "rtl", "series": scene.series}

    def run(self, task: Task) -> None:
        self._keep_options(task)
        script, uploads = self._book.read().script(), self._uploads.files(MEDIA)
        held = [scene.source for scene in script.scenes if not is_tabled(scene) and scene.source.is_file()]
        used = {path for scene in script.scenes for path in scene.transcripts}
        spare = [path for path in self._uploads.files(TRANSCRIPTS) if path not in used]
        own = _stored(self._of_files)
        known = set(held)
        added = [path for path in uploads if path not in known]
        # What a command read is read again only on request, as its options are not known.
        is_whole = (task.again and not task.scene) or (spare and not added)
        wanted = known if is_whole else {*uploads, *(path for path in held if path.name in own)}
        sources = [path for path in dict.fromkeys(held) if path in wanted] + added
        casts = [path for path in self._uploads.files(CASTS) if not self._uploads.is_used(path)]
        cast = self._cast(casts)
        if not (sources or script.scenes):
            raise EmanataError("There is no comic or recording among the files.")
        fixed: ReadOptions = {"cast": cast}
        if _has_guesses(script):  # pages that are added get names, as the earlier ones did
            fixed["examples"] = self._book.path
        is_felt = any(map(is_recording, sources)) or any(line.feeling for line in script.lines())
        is_pair = len(spare) == len(added or sources) == 1  # they came together, whatever their names
        # New files are read first and alone, for their words to be corrected while feelings are scored, or
        # to come last in a book whose pages were put in another order.
        if is_pair or (added and (is_felt or ORDER in script.corrected)):
            with suppress(SourceErrors):  # the last run names them again
                self._read(api.read, added or sources, self.options(), fixed, spare[0] if is_pair else None)
        groups = [([path], own[path.name]) for path in sources if path.name in own]
        if others := [path for path in sources if path.name not in own]:
            groups.append((others, self.options()))
        errors: list[InputError] = []
        for paths, given in groups:
            try:
                transcripts = self._folder if spare and not is_pair else None
                self._read(api.feel if is_felt else api.read, paths, given, fixed, transcripts)
            except SourceErrors as failed:
                errors += failed.errors
        for path in casts if self._book.revision() else ():
            self._uploads.note_use(path)
        if errors:
            raise SourceErrors(errors)

    def _read(
        self,
        verb: Callable[..., Script],
        paths: list[Path],
        given: Given,
        fixed: ReadOptions,
        texts: Path | None,
    ) -> None:
        options: Given = dict(fixed)
        for name, value in given.items():
            if value is not None:
                options[name] = self._locate(name, value) if described()[name].form == "path" else value
        if not texts and "language" in options:  # which has the transcripts sought afresh
            earlier = self._book.project.transcripts()
            if found := next((earlier[path.resolve()] for path in paths if path.resolve() in earlier), None):
                texts = found.parent if found.is_file() and len(paths) > 1 else found
        verb(paths, self._folder, add=True, **options, **({"transcripts": texts} if texts else {}))

    def _keep_options(self, task: Task) -> None:
        """Pages that are added later are read the same way."""
        if task.scene:
            scene = self._book.read().scene(task.scene)
            if is_tabled(scene):
                raise EmanataError("These lines are a table’s rows, so there is nothing to read again.")
            if not scene.source.is_file():
                raise InputError(scene.source.name, "the file is no longer there; add it again")
            own = _stored(self._of_files) | {scene.source.name: task.options}
            is_usual = (
                _chosen(task.options) == _chosen(self.options()) and scene.source in self._uploads.files()
            )
            if is_usual:
                del own[scene.source.name]
            write_text(self._of_files, json.dumps(own))
            forget_reading(self._folder, scene)
        else:
            given = task.options if task.again else self.options() | _chosen(task.options)
            write_text(self._of_book, json.dumps(given))
            if task.again:
                self._of_files.unlink(missing_ok=True)

    def _cast(self, files: list[Path]) -> Cast:
        """A dropped cast joins the book's once. After that it is the person's to edit."""
        view = self._book.read()
        characters = {name: one for path in files for name, one in imported_cast(path).items()}
        if not view.revision:
            return characters
        edited = view.edition.head.corrected  # version 0.1 did not note that it had used a cast
        wanted = {
            name: one for name, one in characters.items() if name in view.cast or f"cast.{name}" not in edited
        }
        if wanted:
            self._book.change(list(casting(wanted, view.cast, view.speakers)))
        return self._book.read().cast


def imported_cast(path: Path) -> Cast:
    """Without pictures: their paths meant something only where the file came from."""
    return {name: one.model_copy(update={"pictures": []}) for name, one in load_cast(path).items()}


def _has_guesses(script: Script) -> bool:
    return any(
        line.speaker_confidence is not None and (line.box or not is_unnamed(line.speaker))
        for line in script.lines()
    )


def _chosen(options: Given) -> Given:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _stored(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
