"""The two pretrained networks: DINOv2 says where figures are, and SigLIP what each looks like.

DINOv2's patches mark heads in any style of art, but hardly tell one drawn face from another.
"""

import functools
import hashlib
from typing import Any

import cv2
import numpy as np
from safetensors.numpy import load_file

from emanata import cache
from emanata.pretrained import hub_model, shipped

FINDER = "facebook/dinov2-small"
DESCRIBER = "google/siglip-base-patch16-224"
PROBE = "figures.safetensors"
LOOK_SIZE = 768
_PATCH = 14
_CROP = 176  # three fifths of the work of SigLIP's own 224


def figure_map(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """How like a speaker each cell of a grid is: about 0 on scenery, and 2 or more on a head."""
    probe = load_file(shipped(PROBE))
    name = cache.key(FINDER, cache.file_digest(shipped(PROBE)), grid, _digest(image))
    found = cache.cached("figure-map", name, lambda: {"map": patches(image, grid) @ probe["weight"]})
    return found["map"] + probe["bias"]


def patches(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """DINOv2's features for each cell of a grid, given as rows and columns."""
    pixels = _stretched(image, grid[1] * _PATCH, grid[0] * _PATCH)
    pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return _tokens(FINDER, pixels)[1:].reshape(*grid, -1)


def look_of(crop: np.ndarray) -> np.ndarray:
    """A description of the figure in the middle of a picture."""

    def describe() -> cache.Arrays:
        tokens = _tokens(DESCRIBER, _stretched(crop, _CROP, _CROP) * 2 - 1)
        side = round(len(tokens) ** 0.5)
        across = np.linspace(-1, 1, side)
        middle = np.exp(-((across[:, None] / 0.85) ** 4) - (across / 0.6) ** 4).ravel()
        return {"look": (middle @ tokens / middle.sum()).astype(np.float32)}

    return cache.cached("look", cache.key(DESCRIBER, _CROP, _digest(crop)), describe)["look"]


def _stretched(image: np.ndarray, width: int, height: int) -> np.ndarray:
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method) / 255


def _digest(image: np.ndarray) -> tuple[object, str]:
    return image.shape, hashlib.sha256(image.tobytes()).hexdigest()


def _tokens(name: str, pixels: np.ndarray) -> np.ndarray:
    import torch

    from emanata.pretrained.devices import has_bfloat16

    batch = torch.from_numpy(pixels.astype(np.float32)).permute(2, 0, 1)[None]
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16(batch.device)):
        return _network(name)(batch).last_hidden_state[0].float().numpy()


@functools.cache
def _network(name: str) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if name == FINDER:
        return transformers.Dinov2Model.from_pretrained(hub_model(name)).eval()
    network = transformers.SiglipVisionModel.from_pretrained(hub_model(name)).eval()
    return functools.partial(network, interpolate_pos_encoding=True)
