"""JSON whose one long list is handed over item by item, as plain data takes ten times its text's memory."""

import functools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_SPACE = re.compile(r"[ \t\n\r]*")
# Boxes and regions repeat the same few thousand numbers. Sharing them saves a fifth of a script's memory.
_DECODER = json.JSONDecoder(parse_int=functools.lru_cache(2**14)(int))


def decode_piecewise(text: str, name: str, convert: Callable[[Any, str], Any]) -> Any:
    """As `json.loads`, but each item of the top-level list `name` becomes `convert(item, its text)`."""
    cursor = _Cursor(text)
    if not cursor.takes("{"):
        return json.loads(text)
    fields = {}
    for _ in cursor.items("}"):
        if not cursor.sees('"'):
            raise cursor.error("Expecting property name enclosed in double quotes")
        key = cursor.value()[0]
        if not cursor.takes(":"):
            raise cursor.error("Expecting ':' delimiter")
        if key == name and cursor.takes("["):
            fields[key] = [convert(*cursor.value()) for _ in cursor.items("]")]
        else:
            fields[key] = cursor.value()[0]
    if cursor.skip_space() < len(text):
        raise cursor.error("Extra data")
    return fields


class _Cursor:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def skip_space(self) -> int:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._at

    def sees(self, mark: str) -> bool:
        return self._text.startswith(mark, self.skip_space())

    def takes(self, mark: str) -> bool:
        found = self.sees(mark)
        self._at += found
        return found

    def value(self) -> tuple[Any, str]:
        start = self.skip_space()
        value, self._at = _DECODER.raw_decode(self._text, start)
        return value, self._text[start : self._at]

    def items(self, closer: str) -> Iterator[None]:
        """Stops before each item of the open list or object, for the caller to take it."""
        if self.takes(closer):
            return
        yield
        while self.takes(","):
            yield
        if not self.takes(closer):
            raise self.error("Expecting ',' delimiter")

    def error(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self._at)
