"""The studio: a local page on which to see, correct and continue scripts."""

from dataclasses import dataclass

from emanata.writer.decoder import DEFAULT_DECODER

DEFAULT_PORT = 8642


@dataclass(frozen=True)
class Writing:
    """How the studio calls `write`. Whoever starts the server chooses; the page cannot."""

    model: str = DEFAULT_DECODER
    pictures: bool = False
    endpoint: str | None = None
