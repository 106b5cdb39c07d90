"""`write`: from a script to the lines that might come next."""

import os
from typing import Unpack

from emanata import writer
from emanata.api.reading import PathLike, ReadOptions, Sources, read, source_paths
from emanata.errors import EmanataError, InputError
from emanata.script import Line, Script


def write(
    source: Sources,
    speaker: str,
    *,
    scene: str | None = None,
    after: int | None = None,
    model: PathLike = writer.DEFAULT_DECODER,
    count: int = 3,
    seed: int | None = None,
    **options: Unpack[ReadOptions],
) -> list[Line]:
    """Up to `count` different lines that `speaker` might say next, best first.

    The history is the first `after` lines (default: all) of `scene` (default: the last one).
    """
    script = read(source, **options)
    try:
        prompt = writer.build_prompt(script, speaker, scene, after)
    except EmanataError as error:
        if isinstance(source, Script):
            raise
        raise InputError(", ".join(map(str, source_paths(source))), str(error)) from None
    return writer.write_lines(prompt, writer.load_decoder(os.fspath(model)), count, seed)
