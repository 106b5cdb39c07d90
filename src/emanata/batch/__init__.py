"""Many files into one output folder: found, read on workers, resumed, and merged with corrections."""

from emanata.batch.clips import watch_clips
from emanata.batch.output import Output
from emanata.batch.pool import PoolOptions
from emanata.batch.reading import Reader
from emanata.batch.sources import find_sources

__all__ = ["Output", "PoolOptions", "Reader", "find_sources", "watch_clips"]
