"""A script at one moment. Its scenes stay as text until asked for, so a long one costs little."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from emanata.errors import InputError
from emanata.script import Scene, Script, storage

FIRST_VERSION = "1"
"""Stands for the revision of a script of version 1, which states none."""
_PLAIN_ID = re.compile(r'\{\s*"id": "([^"\\]*)"')


@dataclass(frozen=True)
class Edition:
    """One state of a script, with its scenes kept as JSON text. It is immutable, so readers need no lock."""

    path: Path
    """The file against which its paths are relative."""
    head: Script = field(default_factory=lambda: Script(scenes=[]))
    """All but the scenes."""
    texts: Sequence[str] = ()
    known_ids: list[str] | None = None

    @classmethod
    def of(cls, script: Script, path: Path) -> "Edition":
        texts = [storage.dump(scene, path) for scene in script.scenes]
        return cls(
            path,
            script.model_copy(update={"scenes": []}).model_copy(deep=True),
            texts,
            [scene.id for scene in script.scenes],
        )

    @classmethod
    def load(cls, file: Path, path: Path | None = None) -> "Edition":
        """The script in `file`, which may be a copy of the one at `path`."""
        if written := storage.split_as_written(file):
            with suppress(InputError, ValueError, RecursionError):
                edition = cls.from_parts(path or file, written[1], written[0])
                if edition.parts[0] == written[1][0] and edition.revision == written[0]:
                    return edition
        fields, texts = storage.split(file)
        if fields.get("version") == 1:
            fields["revision"] = FIRST_VERSION
        return cls._checked(path or file, fields, texts)

    @classmethod
    def from_parts(cls, path: Path, parts: Sequence[str], revision: str) -> "Edition":
        return cls._checked(path, json.loads(f"{{{parts[0]}}}") | {"revision": revision}, parts[1:])

    @classmethod
    def _checked(cls, path: Path, fields: dict[str, Any], texts: Sequence[str]) -> "Edition":
        try:
            head = Script.model_validate(fields | {"scenes": []}, context={"folder": path.parent.resolve()})
        except ValidationError as error:
            raise InputError(path, storage.describe(error)) from None
        return cls(path, head, texts)

    @cached_property
    def parts(self) -> list[str]:
        """The head's text, and then each scene's."""
        return [storage.dump_head(self.head, self.path), *self.texts]

    @cached_property
    def revision(self) -> str:
        """A hash of the content. `head.revision` is the one that it started from."""
        digest = hashlib.sha256()
        for part in self.parts:
            digest.update(part.encode(errors="backslashreplace"))
        return digest.hexdigest()[:16]

    @cached_property
    def ids(self) -> list[str]:
        return self.known_ids or [
            found[1] if (found := _PLAIN_ID.match(text)) else self.scene(index).id
            for index, text in enumerate(self.texts)
        ]

    def scene(self, index: int) -> Scene:
        return storage.parse(Scene, self.texts[index], self.path, index)

    def scenes(self) -> Iterator[Scene]:
        return storage.parse_all(Scene, self.texts, self.path)

    def scenes_with(self, field: str) -> Iterator[Scene]:
        """Passes over, without parsing them, the scenes in which a field does not occur."""
        return (self.scene(index) for index, text in enumerate(self.texts) if f'"{field}"' in text)

    def with_scenes(self, scenes: Mapping[int, Scene], head: Script | None = None) -> "Edition":
        """A copy in which these scenes, which keep their ids, take the places of those at their indexes."""
        texts = [
            storage.dump(scenes[at], self.path) if at in scenes else text
            for at, text in enumerate(self.texts)
        ]
        return Edition(self.path, head or self.head, texts, self.ids)

    def script(self) -> Script:
        with storage.uncollected():
            return self.head.model_copy(deep=True).model_copy(update={"scenes": list(self.scenes())})

    def save(self, file: Path) -> None:
        storage.write(file, self.parts[0], self.texts, self.revision)
