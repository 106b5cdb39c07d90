"""Building XML and CSV so that a person's text stays text."""

import csv
import functools
import io
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from emanata.export.outline import plain

_FORMULA_STARTS = ("=", "+", "-", "@")


def child(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    element = ElementTree.SubElement(parent, tag, {name: plain(value) for name, value in attributes.items()})
    element.text = text and plain(text)
    return element


def xml_text(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def csv_text(columns: Sequence[str], rows: Iterable[dict[str, object]]) -> str:
    """Rows as CSV in which no cell is a formula, with a byte order mark so that Excel reads UTF-8."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns)
    writer.writerow({name: _inert(name) for name in columns})
    writer.writerows(
        {name: _inert(cell) if isinstance(cell, (str, bool)) else cell for name, cell in row.items()}
        for row in rows
    )
    return "\ufeff" + buffer.getvalue()


@functools.lru_cache(maxsize=2**10)  # most cells repeat the row above
def _inert(cell: str | bool) -> str:
    text = plain(cell) if isinstance(cell, str) else str(cell).lower()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
