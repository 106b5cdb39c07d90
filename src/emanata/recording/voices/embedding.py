"""A voice as a unit vector, by the best speaker model that is installed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emanata.pretrained import shipped
from emanata.recording.speech import voiceprint
from emanata.recording.voices import campplus
from emanata.recording.voices.clustering import JOIN, MINOR_JOIN

FITTED = "voice-grouping.safetensors"
WEAKER = (
    "voices were told apart by a weaker model, as CAM++ is not installed; install Emanata with senko on "
    f"Python 3.13 or earlier, or put {campplus.WEIGHTS} from {campplus.HOME} in the folder that "
    "EMANATA_MODELS names"
)


@dataclass(frozen=True)
class SpeakerModel:
    """A network, and what `recipes/voice_grouping.py` fitted to its output."""

    name: str
    embed: Callable[[np.ndarray], np.ndarray]
    mean: np.ndarray
    projection: np.ndarray
    """Damps what varies within one person: feeling, room and telephone."""
    within: np.ndarray
    """The weights of `clustering.terms`, for two voices of one recording."""
    across: np.ndarray
    """The same, for voices of different recordings."""
    minor_join: float
    """The lowest log-odds from which a minor voice of a long recording joins another."""

    def prints(self, embeddings: np.ndarray) -> np.ndarray:
        return unit((unit(embeddings.reshape(-1, len(self.mean))) - self.mean) @ self.projection)


def speaker_model() -> SpeakerModel:
    if weights := campplus.weights_file():
        return SpeakerModel(
            "campplus",
            functools.partial(campplus.embed, weights),
            minor_join=MINOR_JOIN,
            **_fitted("campplus"),
        )
    return own_model()


def own_model() -> SpeakerModel:
    """The small speaker model that comes with the package. It cannot tell minor voices from the others."""
    return SpeakerModel("voiceprint", voiceprint.embed, minor_join=JOIN, **_fitted("voiceprint"))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


@functools.cache
def _fitted(name: str) -> dict[str, np.ndarray]:
    from safetensors.numpy import load_file

    tensors = load_file(shipped(FITTED))
    return {part: tensors[f"{name}.{part}"] for part in ("mean", "projection", "within", "across")}
