"""Google's Face Landmarker bundle, run by LiteRT: a detector, a 478-point mesh and 52 blendshapes."""

import functools
import importlib
import logging
import os
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emanata.errors import ModelError
from emanata.pretrained import download_file

log = logging.getLogger(__name__)

URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task"
)
SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"


class LiteRTModel(threading.local):
    """A LiteRT model with one input, called without the batch axis. Each thread gets its own interpreter."""

    def __init__(self, content: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=content, num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, values.astype(np.float32, copy=False)[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).squeeze() for index in self._outputs]


@dataclass(frozen=True)
class FaceModels:
    """The three networks of the Face Landmarker bundle, and its neutral face."""

    detector: LiteRTModel
    mesh: LiteRTModel
    blendshapes: LiteRTModel
    neutral_face: np.ndarray
    """The mesh's first 468 points at rest, in centimetres, with the axes of an image."""


@functools.cache
def face_models() -> FaceModels | None:
    """The models, or `None` and one warning if they cannot be had."""
    try:
        _require_runtime()
        return _load(download_file(URL, SHA256))
    except ModelError as error:
        log.warning("Going on without faces: %s", error)
        return None


def _require_runtime() -> None:
    try:
        importlib.import_module("ai_edge_litert.interpreter")
    except (ImportError, OSError) as error:
        raise ModelError(
            f"they need the package ai-edge-litert, which does not load ({error}). "
            "If it is made for this system, `pip install ai-edge-litert` adds it."
        ) from error


def _load(path: Path) -> FaceModels:
    try:
        with zipfile.ZipFile(path) as bundle, _native_log_hidden():
            return FaceModels(
                LiteRTModel(bundle.read("face_detector.tflite")),
                LiteRTModel(bundle.read("face_landmarks_detector.tflite")),
                LiteRTModel(bundle.read("face_blendshapes.tflite")),
                _neutral_face(bundle.read("geometry_pipeline_metadata_landmarks.binarypb")),
            )
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ModelError(f"{path} is damaged. Replace it with a fresh copy of {URL}") from error


def _neutral_face(message: bytes) -> np.ndarray:
    # After 8 bytes of header, the protobuf lists x, y, z, u and v per point, each a tag byte and a float.
    values = np.frombuffer(message, np.dtype([("tag", "u1"), ("value", "<f4")]), count=468 * 5, offset=8)
    return values["value"].reshape(468, 5)[:, :3] * [1, -1, -1]


@contextmanager
def _native_log_hidden() -> Iterator[None]:
    """Hide standard error, on which LiteRT announces its CPU delegate whatever its settings."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
