"""Loading a pretrained network by its Hugging Face name or folder, and where to run it."""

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


def best_device(cpu: bool = False) -> torch.device:
    """CUDA or Apple's MPS where there is one."""
    found = None if cpu else torch.accelerator.current_accelerator(check_available=True)
    return found or torch.device("cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
