"""One script, open for correcting: a project, with an outline of each scene for counting and searching."""

import json
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from emanata.errors import EmanataError, InputError
from emanata.files import write_text
from emanata.project import Project
from emanata.project.changes import Change
from emanata.project.edition import Edition
from emanata.project.history import difference, stamp
from emanata.script import Cast, Scene, Script
from emanata.studio.outline import Outline, scene_names

NUMBER_KEYS = 9
_REMEMBERED_VIEWS = 8


class Unreadable(EmanataError):
    """The script has a mistake in it for now, as it may in the middle of a hand edit."""


@dataclass(frozen=True)
class Snapshot:
    """The script at one moment. It is replaced and never changed, so readers need no lock."""

    edition: Edition
    revision: str = ""
    outlines: Sequence[Outline] = ()
    seats: Sequence[str | None] = ()
    """Everybody's name, at the place that gives them their number key and colour. `None` is a free place."""

    @property
    def cast(self) -> Cast:
        return self.edition.head.cast

    def scene(self, scene_id: str) -> Scene:
        if scene_id not in self.edition.ids:
            raise EmanataError("That page was removed elsewhere.")
        return self.edition.scene(self.edition.ids.index(scene_id))

    def scenes_of(self, speaker: str) -> Iterator[Scene]:
        for index, outline in enumerate(self.outlines):
            if any(row.speaker == speaker for row in outline.rows):
                yield self.edition.scene(index)

    def script(self) -> Script:
        return self.edition.script()

    @cached_property
    def names(self) -> list[str]:
        return scene_names(tuple(outline.heading for outline in self.outlines))

    @cached_property
    def has_names(self) -> bool:
        return any(outline.has_names for outline in self.outlines)

    @cached_property
    def speakers(self) -> Counter[str]:
        return Counter(row.speaker for outline in self.outlines for row in outline.rows if row.speaker)

    @cached_property
    def lists(self) -> dict[str, list[Any]]:
        """All that the page needs to know of the book and that grows with it."""
        return {
            "scenes": [outline.summary(self.has_names) for outline in self.outlines],
            "cast": [(name, one.model_dump(mode="json")) for name, one in self.cast.items()],
            "speakers": list(self.speakers.items()),
            "seats": list(self.seats),
        }


class OpenBook:
    def __init__(self, path: Path) -> None:
        self.path, self.project = path, Project(path.parent)
        self._view = Snapshot(Edition(path))
        self._seats = self.project.state / "studio" / "seats.json"
        self._shown: deque[tuple[str, dict[str, list[str]]]] = deque(maxlen=_REMEMBERED_VIEWS)
        self._mutex = threading.Lock()

    @property
    def title(self) -> str:
        """As far as is known without opening the script."""
        return self._view.edition.head.title or self.path.parent.name

    def read(self) -> Snapshot:
        """The script as it is on disk now. Only the scenes that changed are outlined again."""
        with self._mutex:
            revision = self.revision()
            try:
                edition = self.project.read()
            except InputError as error:
                raise Unreadable(f"{self.path.name}: {error.cause}") from None
            if edition is not self._view.edition:
                known = dict(zip(self._view.edition.texts, self._view.outlines, strict=True))
                texts = enumerate(edition.texts)
                outlines = [known.get(text) or Outline.of(edition.scene(index)) for index, text in texts]
                self._view = self._seated(Snapshot(edition, revision, outlines))
            return self._view

    def change(self, changes: Sequence[Change]) -> list[Change]:
        """Save all of the changes or none, and return those that undo them."""
        if not self.read().revision:
            raise Unreadable("This book has not been read yet, or its folder was moved.")
        return self.project.change(changes)

    def revision(self) -> str:
        return "-".join(map(str, stamp(self.path) or ()))

    def lists_since(self, view: Snapshot, revision: str | None) -> dict[str, Any]:
        """A view's lists. A page that has those of a recent `revision` gets only their `differences`."""
        texts = {name: list(map(json.dumps, items)) for name, items in view.lists.items()}
        with self._mutex:
            shown = dict(self._shown)
            if view.revision not in shown:
                self._shown.append((view.revision, texts))
        if not revision or revision not in shown:
            return view.lists
        return {"differences": {name: difference(texts[name], shown[revision][name]) for name in texts}}

    def _seated(self, view: Snapshot) -> Snapshot:
        """The seats are kept on disk, so that they outlast a reload and the server."""
        before: list[str | None] = []
        with suppress(OSError, ValueError, TypeError):
            before = list(json.loads(self._seats.read_bytes()))
        seats = _reseated(before, [*view.cast, *(name for name, _ in view.speakers.most_common())])
        if view.revision and seats != before:
            with suppress(OSError):  # a book on a full or read-only disk can still be looked at
                write_text(self._seats, json.dumps(seats))
        return replace(view, seats=seats)


def _reseated(seats: list[str | None], names: Iterable[str]) -> list[str | None]:
    """Nobody loses their number key. A free one goes to a newcomer, who may be its old owner renamed."""
    present = dict.fromkeys(names)
    waiting = deque(name for name in present if name not in seats)
    seats = [
        name if name is None or name in present else waiting.popleft() if waiting else None for name in seats
    ]
    keyed, rest = seats[:NUMBER_KEYS], deque(filter(None, [*seats[NUMBER_KEYS:], *waiting]))
    return [name or (rest.popleft() if rest else None) for name in keyed] + list(rest)


Book = OpenBook  # its released name
