"""Many files into one output folder: found, read one by one, resumed, and merged with corrections."""

from emanata.batch.output import Output
from emanata.batch.reading import Reader
from emanata.batch.sources import find_sources

__all__ = ["Output", "Reader", "find_sources"]
