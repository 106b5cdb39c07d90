"""What a format's writer is given."""

from dataclasses import dataclass, field
from pathlib import Path

from emanata.export import Art
from emanata.export.destination import OverwriteGuard
from emanata.script import Script


@dataclass
class Job:
    """What a format's `write` needs in order to make one file."""

    script: Script
    """Only the scenes that go into this file."""
    out: Path
    guard: OverwriteGuard
    art: Art = "original"
    font: Path | None = None
    wrap: int | None = None
    language: str | None = None
    """The language that was asked for. `script` is already in it, but for the lines that say otherwise."""
    pictures: list[Path] = field(default_factory=list)
    """The pages that were written beside `out`, for it to refer to."""
    linked: list[Path] = field(default_factory=list)
    """Those that it refers to where they already were."""
