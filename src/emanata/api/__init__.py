"""The stages joined. The command and the studio add only arguments and display."""

from emanata.api.exporting import Wording, export_script, letter_script
from emanata.api.reading import PathLike, ReadOptions, Sources, feel, read
from emanata.api.writing import write

__all__ = [
    "PathLike",
    "ReadOptions",
    "Sources",
    "Wording",
    "export_script",
    "feel",
    "letter_script",
    "read",
    "write",
]
