"""Clip tables: a row per utterance, as a CSV or in the folder layout of the MMSA toolkit."""

from emanata.recording.table.columns import Columns
from emanata.recording.table.rows import Row, columns_by_table, is_clip_table, load_table
from emanata.recording.table.scenes import table_script
from emanata.recording.table.words import transcribe_rows

__all__ = [
    "Columns",
    "Row",
    "columns_by_table",
    "is_clip_table",
    "load_table",
    "table_script",
    "transcribe_rows",
]
