"""What a record held when Emanata handed it over, so that a program's later edits can be told apart."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import BaseModel, PrivateAttr


@dataclass(frozen=True)
class _Origin:
    packed: bytes = field(default=b"", compare=False)  # equal records stay equal, wherever they came from


@dataclass(frozen=True)
class Loaded:
    """The file that a script was loaded from. It has no effect on equality."""

    path: Path | None = field(default=None, compare=False)


class Remembered(BaseModel):
    """A record that keeps a compressed copy of itself, with which later edits are compared."""

    _origin: _Origin = PrivateAttr(default_factory=_Origin)

    def remember(self) -> None:
        self._origin = _Origin(zlib.compress(self._as_json(), 1))

    def before_edits(self) -> Self | None:
        """The record as it was remembered, or `None` if it never was or has not changed."""
        if not self._origin.packed or (then := zlib.decompress(self._origin.packed)) == self._as_json():
            return None
        return self.model_validate(json.loads(then))

    def _as_json(self) -> bytes:
        return json.dumps(self.model_dump(mode="json", warnings=False)).encode()
