"""What a character would say next: a turn from the script, a writer's drafts, and a choice among them.

`context` gathers the `turn` at a `place`. A writer drafts lines for it: a pretrained `decoder` (run by
`networks`), an `endpoint`, or a model trained by `mpdialog`. `speech` finds the spoken words in the drafts,
`candidates` keeps the usable ones, and `ranking` orders them. `evaluation` runs the same code on true lines.
"""

import os

from emanata.writer.candidates import Writer, write_lines
from emanata.writer.context import build_prompt
from emanata.writer.decoder import DEFAULT_DECODER, SMALL_DECODER, load_decoder
from emanata.writer.mpdialog import is_trained, load_trained
from emanata.writer.turn import Turn

Prompt = Turn  # its released name

__all__ = [
    "DEFAULT_DECODER",
    "SMALL_DECODER",
    "Prompt",
    "Turn",
    "Writer",
    "build_prompt",
    "load_decoder",
    "load_writer",
    "write_lines",
]


def load_writer(model: str | os.PathLike[str]) -> Writer:
    """A folder that `train writer` made, or a pretrained decoder by its name or folder."""
    model = os.fspath(model)
    return load_trained(model) if is_trained(model) else load_decoder(model)
