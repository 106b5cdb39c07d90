"""The ONNX file is the only copy of the weights: training reads them out of it and writes them back."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from emanata.comic.panels import detector
from emanata.comic.panels.network import PanelNet
from emanata.files import atomic

PREFIX = "network."
"""Each tensor is stored under this and its name in `PanelNet`."""


def load_network(path: Path) -> PanelNet:
    detector.load(path)  # refuses a file that is not a panel model
    stored = {tensor.name: tensor for tensor in onnx.load(path, "protobuf").graph.initializer}
    network = PanelNet()
    for name, tensor in network.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(torch.tensor(numpy_helper.to_array(stored[PREFIX + name])))
    return network.eval()


def save_network(network: PanelNet, path: Path) -> None:
    """Write the shipped graph with the weights of `network`."""
    model, state = onnx.load(detector.SHIPPED), network.state_dict()
    for tensor in model.graph.initializer:
        values = state[tensor.name.removeprefix(PREFIX)].contiguous().numpy()
        tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    with atomic(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
