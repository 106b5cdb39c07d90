"""Loading a pretrained network by its Hugging Face name or folder."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from emanata.errors import ModelError
from emanata.pretrained import hub_model
from emanata.pretrained.download import TRANSFORMERS_FILES


def folder_of(name: str) -> Path:
    """The paper's own backbones predate safetensors. transformers reads such files as weights only."""
    folder = hub_model(name)
    if any(folder.glob("*.safetensors")):
        return folder
    return hub_model(name, (*TRANSFORMERS_FILES, "pytorch_model*.bin"))


def stamps(name: str) -> list[tuple[Path, int]]:
    """Changes whenever the model's files do, and so can key a cache."""
    return [(file, file.stat().st_mtime_ns) for file in sorted(folder_of(name).resolve().iterdir())]


def pretrained(loader: Any, name: str, what: str) -> Any:
    """What one of transformers' `Auto` classes finds under `name`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        loaded = loader.from_pretrained(folder_of(name))
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{name}: not {what} ({str(error).strip().splitlines()[0]:.160})") from error
    return loaded.float().eval() if isinstance(loaded, torch.nn.Module) else loaded
