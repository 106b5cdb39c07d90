"""Transformers models in the 8-bit form of CTranslate2: a quarter of the memory, and quicker."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from emanata import cache
from emanata.errors import ModelError
from emanata.pretrained.turns import our_turn

log = logging.getLogger(__name__)

WEIGHTS = "model.bin"


def converted(source: Path, name: str, kept_files: Sequence[str] = ()) -> Path:
    """The model in `source`, converted once into the cache unless it is in that form already."""
    if (source / WEIGHTS).is_file():
        return source
    stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(source.glob("*"))]
    folder = cache.root() / "models" / "converted" / cache.key(source.resolve(), stamps, kept_files)
    if not folder.is_dir():
        with our_turn(name):
            if not folder.is_dir():
                _convert(source, name, kept_files, folder)
    return folder


def _convert(source: Path, name: str, kept_files: Sequence[str], folder: Path) -> None:
    import transformers
    from ctranslate2.converters import TransformersConverter

    log.info("Preparing %s for this computer (once)", name)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        converter = TransformersConverter(str(source), copy_files=list(kept_files))
        try:
            result = Path(converter.convert(f"{scratch}/model", quantization="int8"))
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"{name} cannot be used: {str(error).splitlines()[0]:.160}") from error
        with suppress(OSError):  # another process got there first
            result.rename(folder)
