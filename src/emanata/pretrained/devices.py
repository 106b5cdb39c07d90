"""Where a torch model runs, and in which precision."""

import os

import torch


def best_device(cpu: bool = False) -> torch.device:
    """CUDA or Apple's MPS where there is one."""
    found = None if cpu else torch.accelerator.current_accelerator(check_available=True)
    return found or torch.device("cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 natively. Emulated, it is several times slower than float32."""
    if os.environ.get("EMANATA_FLOAT32"):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
