"""Write a trained network as ONNX, each tensor under its own name so that it can be tuned later."""

import io
import warnings

import onnx
import torch

from emanata.comic.panels.detector import OUTPUTS


class Inference(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, pixels):
        output = self.network(pixels)
        return output.inside.sigmoid(), output.quality.sigmoid(), output.reach


def export(network, path):
    file = io.BytesIO()
    # The tracing exporter needs no further package, and without folding it keeps the batch norms apart.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            Inference(network).eval(),
            (torch.zeros(1, 3, 64, 96),),
            file,
            dynamo=False,
            do_constant_folding=False,
            input_names=["pixels"],
            output_names=OUTPUTS,
            dynamic_axes={"pixels": {2: "height", 3: "width"}},
        )
    model = onnx.load_from_string(file.getvalue())
    onnx.helper.strip_doc_string(model)
    onnx.save(model, path)
