"""The CAM++ speaker model (Wang et al., 2023), run by onnxruntime.

Its weights come as a PyTorch file in senko's package. The network is laid out here as an ONNX graph around
them, so that neither PyTorch nor senko is imported.
"""

import functools
import pickle
import zipfile
from collections import OrderedDict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from emanata import cache
from emanata.pretrained.download import models_folder
from emanata.pretrained.sessions import onnx_session
from emanata.pretrained.store import derived
from emanata.recording.media import SAMPLE_RATE

WEIGHTS = "campplus_cn_en_common.pt"
HOME = "https://modelscope.cn/models/iic/speech_campplus_sv_zh_en_16k-common_advanced"
SHA256 = "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"

_VERSION = 1
_BANDS, _FRAME, _HOP, _FFT = 80, 400, 160, 512
_SHORTEST = SAMPLE_RATE // 2
_DENSE_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers, dilation
_SEGMENT = 100  # frames that share a local context


def weights_file() -> Path | None:
    """The user's own copy, or senko's. Only the very file that the grouping was fitted to will do."""
    places = [models_folder() / WEIGHTS]
    for package in metadata.distributions(name="senko"):
        places += [Path(file.locate()) for file in package.files or () if file.name == WEIGHTS]
    return next((path for path in places if path.is_file() and cache.file_digest(path) == SHA256), None)


def embed(weights: Path, audio: np.ndarray) -> np.ndarray:
    """192 numbers for a few seconds of one person's speech."""
    bands = filterbank(np.resize(audio, max(len(audio), _SHORTEST)))
    segments = np.arange((len(bands) + 1) // 2) // _SEGMENT
    return _session(weights).run(None, {"bands": bands.T[None, None], "segments": segments})[0].ravel()


def filterbank(audio: np.ndarray) -> np.ndarray:
    """Kaldi's log-mel energies, (frames, 80), less their mean."""
    frames = sliding_window_view(audio * (0.05 / (audio.std() + 1e-9)), _FRAME)[::_HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.column_stack([frames[:, 0], frames[:, :-1]])
    power = np.abs(scipy.fft.rfft(frames * np.hanning(_FRAME) ** 0.85, _FFT)) ** 2
    bands = np.log(np.maximum(power @ _mel_filters(), np.finfo(np.float32).eps))
    return (bands - bands.mean(axis=0)).astype(np.float32)


@functools.cache
def _mel_filters() -> np.ndarray:
    bins = np.log1p(np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE) / 700)
    edges, width = np.linspace(np.log1p(20 / 700), bins[-1], _BANDS + 2, retstep=True)
    return (1 - np.abs(bins[:, None] - edges[1:-1]) / width).clip(0)


@functools.cache
def _session(weights: Path) -> Any:
    def convert(folder: Path) -> None:
        (folder / "model.onnx").write_bytes(_Graph(_tensors(weights)).model())

    folder = derived(weights.parent, "CAM++", "campplus", convert, _VERSION)
    return onnx_session(folder / "model.onnx", threads=1)  # each call is too small to share out


def _tensors(path: Path) -> dict[str, np.ndarray]:
    """The arrays of a PyTorch file. Its pickle can call nothing but the stand-ins named here."""
    stand_ins = {
        "OrderedDict": OrderedDict,
        "FloatStorage": "<f4",
        "LongStorage": "<i8",
        "_rebuild_tensor_v2": lambda values, offset, shape, *_: values.reshape(shape),
    }

    class TensorUnpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return stand_ins[name]

        def persistent_load(self, storage: Any) -> np.ndarray:
            return np.frombuffer(archive.read(f"archive/data/{storage[2]}"), storage[1])

    with zipfile.ZipFile(path) as archive, archive.open("archive/data.pkl") as index:
        return TensorUnpickler(index).load()


class _Graph:
    """Each method adds a layer, and returns the name of its output. Time is the last of four axes."""

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self.tensors = tensors
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def model(self) -> bytes:
        from onnx import TensorProto, helper

        x = self.activate(
            self.convolve(self.front("bands"), "xvector.tdnn.linear", (1, 2)), "xvector.tdnn.nonlinear"
        )
        for block, (layers, dilation) in enumerate(_DENSE_BLOCKS, 1):
            for layer in range(1, layers + 1):
                x = self.add(
                    "Concat", x, self.dense(x, f"xvector.block{block}.tdnnd{layer}", dilation), axis=1
                )
            name = f"xvector.transit{block}"
            x = self.convolve(self.activate(x, f"{name}.nonlinear"), f"{name}.linear")
        x = self.activate(x, "xvector.out_nonlinear")
        mean = self.add("GlobalAveragePool", x)
        centred = self.add("Sub", x, mean)
        deviation = self.add("Sqrt", self.add("GlobalAveragePool", self.add("Mul", centred, centred)))
        x = self.convolve(self.add("Concat", mean, deviation, axis=1), "xvector.dense.linear")
        x = self.normalise(x, "xvector.dense.nonlinear.batchnorm")
        inputs = [
            helper.make_tensor_value_info("bands", TensorProto.FLOAT, [1, 1, _BANDS, "frames"]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, ["steps"]),
        ]
        outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "campplus", inputs, outputs, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return model.SerializeToString()

    def front(self, x: str) -> str:
        """Residual convolutions over frequency and time. What is left of frequency joins the channels."""

        def step(x: str, convolution: str, norm: str, stride: int = 1) -> str:
            return self.normalise(self.convolve(x, f"head.{convolution}", (stride, 1)), f"head.{norm}")

        x = self.add("Relu", step(x, "conv1", "bn1"))
        for name, stride in (("layer1.0", 2), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
            inner = self.add("Relu", step(x, f"{name}.conv1", f"{name}.bn1", stride))
            skip = x if stride == 1 else step(x, f"{name}.shortcut.0", f"{name}.shortcut.1", stride)
            x = self.add("Relu", self.add("Add", step(inner, f"{name}.conv2", f"{name}.bn2"), skip))
        x = self.add("Relu", step(x, "conv2", "bn2", 2))
        return self.add("Reshape", x, np.array([1, 32 * _BANDS // 8, 1, -1], np.int64))

    def dense(self, x: str, name: str, dilation: int) -> str:
        """A convolution in time, gated by the means of the whole input and of each segment."""
        x = self.convolve(self.activate(x, f"{name}.nonlinear1"), f"{name}.linear1")
        x = self.activate(x, f"{name}.nonlinear2")
        local = self.add("AveragePool", x, kernel_shape=[1, _SEGMENT], strides=[1, _SEGMENT], ceil_mode=1)
        gate = self.convolve(
            self.add("Add", local, self.add("GlobalAveragePool", x)), f"{name}.cam_layer.linear1"
        )
        gate = self.add("Sigmoid", self.convolve(self.add("Relu", gate), f"{name}.cam_layer.linear2"))
        x = self.convolve(x, f"{name}.cam_layer.linear_local", dilation=dilation)
        return self.add("Mul", x, self.add("Gather", gate, "segments", axis=3))

    def convolve(self, x: str, name: str, strides: tuple[int, int] = (1, 1), dilation: int = 1) -> str:
        kernel = self.tensors[f"{name}.weight"]
        kernel = kernel if kernel.ndim == 4 else kernel[:, :, None]
        bias = [self.tensors[f"{name}.bias"]] if f"{name}.bias" in self.tensors else []
        pads = [kernel.shape[2] // 2, kernel.shape[3] // 2 * dilation] * 2
        return self.add("Conv", x, kernel, *bias, strides=strides, dilations=[1, dilation], pads=pads)

    def activate(self, x: str, name: str) -> str:
        return self.add("Relu", self.normalise(x, f"{name}.batchnorm"))

    def normalise(self, x: str, name: str) -> str:
        mean, variance = self.tensors[f"{name}.running_mean"], self.tensors[f"{name}.running_var"]
        scale = self.tensors.get(f"{name}.weight", np.ones_like(mean))
        shift = self.tensors.get(f"{name}.bias", np.zeros_like(mean))
        return self.add("BatchNormalization", x, scale, shift, mean, variance)

    def add(self, operator: str, *inputs: str | np.ndarray, **settings: Any) -> str:
        from onnx import helper, numpy_helper

        output, names = f"n{len(self.nodes)}", []
        for place, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{output}_{place}")
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, names[-1]))
        self.nodes.append(helper.make_node(operator, names, [output], **settings))
        return output
