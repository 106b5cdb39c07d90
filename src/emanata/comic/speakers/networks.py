"""The two pretrained vision transformers: DINOv2 says where figures are, and SigLIP what each looks like.

DINOv2's patches mark heads in any style of art, but hardly tell one drawn face from another. Each model is
converted once to an ONNX graph, which needs no PyTorch. In 8 bits it takes under half the time of float32 on
a processor with dot-product instructions, and twice the time on any other.
"""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from emanata import cache
from emanata.pretrained import hub_model, shipped
from emanata.pretrained.loading import loading
from emanata.pretrained.sessions import onnx_session
from emanata.pretrained.store import derived

_VERSION = 2
_HEAD_WIDTH, _BLOCK = 64, 128
_DOT_PRODUCTS = (23, 28, 101)  # OpenCV's numbers for AVX512-VNNI, AVX-VNNI and NEON's


@dataclass(frozen=True)
class Architecture:
    """What a model's file calls each part, and how much of it is used."""

    name: str
    depth: int
    patches: str
    positions: str
    class_token: str | None
    layer: str
    norms: tuple[str, str]
    attention: tuple[str, str, str, str]
    """The projections of queries, keys, values and the result."""
    scales: tuple[str, str] | None
    gelu: str
    last_norm: str | None
    """Without one, the tokens are only standardised."""


class VisionTransformer:
    """A pretrained vision transformer, run by onnxruntime, by default in whichever precision is quicker."""

    def __init__(self, model: Architecture, in_8_bits: bool | None = None) -> None:
        source = hub_model(model.name)
        if in_8_bits is None:
            in_8_bits = any(map(cv2.checkHardwareSupport, _DOT_PRODUCTS))
        convert = functools.partial(_convert, source, model, in_8_bits)
        with loading(model.name, "a vision transformer"):
            folder = derived(source, model.name, "vit", convert, (_VERSION, model, in_8_bits))
            self._session = onnx_session(folder / "model.onnx")
            self._embedding = dict(np.load(folder / "embedding.npz"))
        self.patch = self._embedding["kernel"].shape[-1]

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """A vector for each patch of a normalised picture, by row and column."""
        kernel, positions, first = (self._embedding[name] for name in ("kernel", "positions", "first"))
        rows, columns = len(pixels) // self.patch, pixels.shape[1] // self.patch
        patches = pixels.reshape(rows, self.patch, columns, self.patch, 3).transpose(0, 2, 4, 1, 3)
        tokens = patches.reshape(rows * columns, -1).astype(np.float32) @ kernel.reshape(len(kernel), -1).T
        down, across = (_resampling(len(positions), count) for count in (rows, columns))
        tokens += (across @ np.tensordot(down, positions, 1)).reshape(tokens.shape)
        (encoded,) = self._session.run(None, {"tokens": np.vstack([first, tokens])[None]})
        return encoded[0, len(first) :].reshape(rows, columns, -1)


def _resampling(old: int, new: int) -> np.ndarray:
    return cv2.resize(np.eye(old, dtype=np.float32), (old, new), interpolation=cv2.INTER_CUBIC)


def _convert(source: Path, model: Architecture, in_8_bits: bool, folder: Path) -> None:
    with safe_open(source / "model.safetensors", "numpy") as file:
        kernel = file.get_tensor(f"{model.patches}.weight")
        positions = file.get_tensor(model.positions).reshape(-1, len(kernel))
        first = positions[:0]
        if model.class_token:
            first, positions = positions[:1] + file.get_tensor(model.class_token)[0], positions[1:]
        side = round(len(positions) ** 0.5)
        positions = positions.reshape(side, side, -1) + file.get_tensor(f"{model.patches}.bias")
        np.savez(folder / "embedding.npz", kernel=kernel, positions=positions, first=first)
        (folder / "model.onnx").write_bytes(_graph(file, model, len(kernel), in_8_bits))


def _graph(file: safe_open, model: Architecture, width: int, in_8_bits: bool) -> bytes:
    from onnx import NodeProto, TensorProto, helper, numpy_helper

    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def node(operator: str, *inputs: str | np.ndarray, **settings: object) -> str:
        names = []
        for one in inputs:
            if not isinstance(one, str):
                constants.append(numpy_helper.from_array(one, f"constant{len(constants)}"))
            names.append(one if isinstance(one, str) else constants[-1].name)
        nodes.append(helper.make_node(operator, names, [f"value{len(nodes)}"], **settings))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def parameters(name: str) -> tuple[np.ndarray, np.ndarray]:
        return file.get_tensor(f"{name}.weight"), file.get_tensor(f"{name}.bias")

    def linear(value: str, name: str) -> str:
        weight, bias = parameters(name)
        if not in_8_bits:
            return node("Add", node("MatMul", value, weight.T), bias)
        # A few activations are huge, so each block of them is rounded by its own step, as the weights are.
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        steps = abs(blocks).max(axis=2, keepdims=True) / 127 + 1e-12
        rounded = ((blocks / steps).round() + 128).astype(np.uint8)
        shape = {"N": len(weight), "K": weight.shape[1], "bits": 8, "block_size": _BLOCK}
        product = node(
            "MatMulNBits", value, rounded, steps[..., 0], **shape, accuracy_level=4, domain="com.microsoft"
        )
        return node("Add", product, bias)

    def norm(value: str, name: str | None) -> str:
        scaling = parameters(name) if name else [np.ones(width, np.float32)]
        return node("LayerNormalization", value, *scaling, epsilon=1e-6)

    def added(value: str, change: str, layer: str, half: int) -> str:
        if model.scales:
            change = node("Mul", change, file.get_tensor(layer + model.scales[half]))
        return node("Add", value, change)

    value = "tokens"
    for layer in map(model.layer.format, range(model.depth)):
        normed = norm(value, layer + model.norms[0])
        projected = [linear(normed, layer + name) for name in model.attention[:3]]
        attended = node(
            "MultiHeadAttention", *projected, num_heads=width // _HEAD_WIDTH, domain="com.microsoft"
        )
        value = added(value, linear(attended, layer + model.attention[3]), layer, 0)
        hidden = node(
            "Gelu", linear(norm(value, layer + model.norms[1]), f"{layer}mlp.fc1"), approximate=model.gelu
        )
        value = added(value, linear(hidden, f"{layer}mlp.fc2"), layer, 1)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "count", width])]
        for name in ("tokens", norm(value, model.last_norm))
    ]
    versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "vit", ends[0], ends[1], constants)
    return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()


FINDER = Architecture(
    name="facebook/dinov2-small",
    depth=12,
    patches="embeddings.patch_embeddings.projection",
    positions="embeddings.position_embeddings",
    class_token="embeddings.cls_token",
    layer="encoder.layer.{}.",
    norms=("norm1", "norm2"),
    attention=(
        "attention.attention.query",
        "attention.attention.key",
        "attention.attention.value",
        "attention.output.dense",
    ),
    scales=("layer_scale1.lambda1", "layer_scale2.lambda1"),
    gelu="none",
    last_norm="layernorm",
)
DESCRIBER = Architecture(
    name="google/siglip-base-patch16-224",
    depth=9,  # the last three layers tell characters apart less well
    patches="vision_model.embeddings.patch_embedding",
    positions="vision_model.embeddings.position_embedding.weight",
    class_token=None,
    layer="vision_model.encoder.layers.{}.",
    norms=("layer_norm1", "layer_norm2"),
    attention=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj"),
    scales=None,
    gelu="tanh",
    last_norm=None,
)
PROBE = "figures.safetensors"
LOOK_SIZE = 768
_CROP = 9  # patches each way: two fifths of the work of SigLIP's own 14

_encoder = functools.cache(VisionTransformer)


def figure_map(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """How like a speaker each cell of a grid is: about 0 on scenery, and 2 or more on a head."""
    probe = load_file(shipped(PROBE))
    name = cache.key(FINDER, cache.file_digest(shipped(PROBE)), grid, _digest(image))
    found = cache.cached("figure-map", name, lambda: {"map": patches(image, grid) @ probe["weight"]})
    return found["map"] + probe["bias"]


def patches(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """DINOv2's features for each cell of a grid, given as rows and columns."""
    encoder = _encoder(FINDER)
    pixels = _stretched(image, grid[1] * encoder.patch, grid[0] * encoder.patch)
    return encoder((pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))


def look_of(crop: np.ndarray) -> np.ndarray:
    """SigLIP's embedding of the figure in the middle of a picture. This package calls that its look."""

    def describe() -> cache.Arrays:
        encoder = _encoder(DESCRIBER)
        tokens = encoder(_stretched(crop, _CROP * encoder.patch, _CROP * encoder.patch) * 2 - 1)
        across = np.linspace(-1, 1, _CROP)
        middle = np.exp(-((across[:, None] / 0.85) ** 4) - (across / 0.6) ** 4)
        return {"look": np.tensordot(middle / middle.sum(), tokens).astype(np.float32)}

    return cache.cached("look", cache.key(DESCRIBER, _CROP, _digest(crop)), describe)["look"]


def _stretched(image: np.ndarray, width: int, height: int) -> np.ndarray:
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method) / 255


def _digest(image: np.ndarray) -> tuple[object, str]:
    return image.shape, hashlib.sha256(image.tobytes()).hexdigest()
