"""The stages joined. The command and the studio add only arguments and display."""

from emanata.api.describing import describe
from emanata.api.exporting import Wording, export_script, import_table, letter_script
from emanata.api.reading import Sources, feel, read, undo
from emanata.api.searching import Match, SearchErrors, search
from emanata.api.summarising import stats
from emanata.api.writing import write
from emanata.export.summary import Summary
from emanata.options import PathLike, ReadOptions

__all__ = [
    "Match",
    "PathLike",
    "ReadOptions",
    "SearchErrors",
    "Sources",
    "Summary",
    "Wording",
    "describe",
    "export_script",
    "feel",
    "import_table",
    "letter_script",
    "read",
    "search",
    "stats",
    "undo",
    "write",
]
