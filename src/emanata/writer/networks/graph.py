"""A decoder of Llama's design as an 8-bit ONNX graph.

Sampling multiplies a few rows by every weight. onnxruntime packs 8-bit weights once, on any processor,
where CTranslate2 and oneDNN on AMD's pack them again for each token, which takes most of the time.
"""

import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from emanata.pretrained.loading import pretrained
from emanata.pretrained.store import derived
from emanata.progress import track
from emanata.writer.networks import POSITIONS

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
_VERSION = 1
_WEIGHT_STEPS = 63  # AVX2 adds pairs of products in 16 bits, which a full byte would overflow
_MIXED = 128  # channels that are rotated together
_GRAPH, _WEIGHTS = "model.onnx", "weights.bin"


def built(source: Path, name: str) -> Path:
    """The graph of the model in `source`, made once in the cache."""
    return derived(source, name, "graphs", lambda folder: _build(source, folder), _VERSION) / _GRAPH


def _build(source: Path, folder: Path) -> None:
    from transformers import AutoModelForCausalLM

    with (folder / _WEIGHTS).open("wb") as weights, torch.inference_mode():
        model = pretrained(AutoModelForCausalLM, source, "a causal language model", dtype="auto")
        onnx.save(_Builder(model, weights).decoder(), folder / _GRAPH)


class _Builder:
    """Tokens form one row. `mask` says which tokens each sees, so continuations share the prompt's keys."""

    def __init__(self, model: Any, weights: BinaryIO) -> None:
        self.model, self.config, self.weights = model, model.config, weights
        self.head_size = model.model.layers[0].self_attn.head_dim
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def decoder(self) -> onnx.ModelProto:
        body = self.model.model
        angles = torch.outer(torch.arange(POSITIONS).float(), body.rotary_emb.inv_freq.float())
        turns = [self.constant(f(angles) * body.rotary_emb.attention_scaling) for f in (torch.cos, torch.sin)]
        state = self.op("Gather", self.constant(body.embed_tokens.weight.half()), "tokens")
        state = self.op("Cast", state, to=TensorProto.FLOAT)
        for number, layer in enumerate(track(body.layers, "Preparing", unit="layer")):
            seen = self.attention(self.norm(state, layer.input_layernorm), layer.self_attn, number, turns)
            state = self.op("Add", state, seen)
            normed = self.norm(state, layer.post_attention_layernorm)
            gate, up = self.linear(normed, layer.mlp.gate_proj, layer.mlp.up_proj)
            gated = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
            state = self.op("Add", state, *self.linear(gated, layer.mlp.down_proj))
        wanted = self.op("Gather", state, "wanted", axis=1)
        (logits,) = self.linear(self.norm(wanted, body.norm), self.model.lm_head)

        describe, heads = helper.make_tensor_value_info, self.config.num_key_value_heads
        kept = [f"{part}{number}" for number in range(len(body.layers)) for part in "kv"]
        inputs = [describe(name, TensorProto.INT64, [1, "new"]) for name in ("tokens", "positions")]
        inputs += [describe("mask", TensorProto.BOOL, ["new", "all"])]
        inputs += [describe("wanted", TensorProto.INT64, ["wanted"])]
        inputs += [
            describe(f"past_{name}", TensorProto.FLOAT, [1, heads, "past", self.head_size]) for name in kept
        ]
        outputs = [describe(name, TensorProto.FLOAT, None) for name in (logits, *kept)]
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)

    def attention(self, state: str, module: Any, number: int, turns: list[str]) -> str:
        query, key, value = self.linear(state, module.q_proj, module.k_proj, module.v_proj)
        heads, key_heads = self.config.num_attention_heads, self.config.num_key_value_heads
        if hasattr(module, "q_norm"):
            query = self.joined(self.norm(self.split(query, self.head_size), module.q_norm))
            key = self.joined(self.norm(self.split(key, self.head_size), module.k_norm))
        if getattr(module, "use_rope", True):  # SmolLM3 gives every fourth layer no positions
            query = self.op("RotaryEmbedding", query, *turns, "positions", num_heads=heads)
            key = self.op("RotaryEmbedding", key, *turns, "positions", num_heads=key_heads)
        kept = [f"k{number}", f"v{number}"]
        inputs = [query, key, value, "mask", *(f"past_{name}" for name in kept)]
        outputs = [f"seen{number}", *kept]
        self.nodes.append(
            helper.make_node("Attention", inputs, outputs, q_num_heads=heads, kv_num_heads=key_heads)
        )
        return self.linear(outputs[0], module.o_proj)[0]

    def linear(self, state: str, *layers: Any) -> list[str]:
        """Each layer's output. Input and weights are rotated alike, since a few channels are far larger
        than the rest, and would leave those no bits."""
        size = math.gcd(layers[0].in_features, _MIXED)
        rotation = torch.from_numpy(hadamard(size)).float() / math.sqrt(size)
        state = self.joined(self.op("MatMul", self.split(state, size), self.constant(rotation)))
        peak = self.op("ReduceMax", self.op("Abs", state), self.constant([-1]))
        step = self.op("Div", self.op("Max", peak, self.constant(1e-9)), self.constant(127.0))
        one, zero = self.constant(1.0), self.constant(torch.tensor(128, dtype=torch.uint8))
        steps = self.op("QuantizeLinear", self.op("Div", state, step), one, zero)
        outputs = []
        for layer in layers:
            weight, scale = map(self.constant, _quantised(layer.weight, rotation))
            product = self.op("MatMulIntegerToFloat", steps, weight, one, scale, zero, domain="com.microsoft")
            output = self.op("Mul", product, step)
            if layer.bias is not None:
                output = self.op("Add", output, self.constant(layer.bias.float()))
            outputs.append(output)
        return outputs

    def norm(self, state: str, module: Any) -> str:
        scale = self.constant(module.weight.float())
        return self.op("RMSNormalization", state, scale, epsilon=module.variance_epsilon)

    def split(self, state: str, size: int) -> str:
        return self.op("Reshape", state, self.constant([0, 0, -1, size]))

    def joined(self, state: str) -> str:
        return self.op("Reshape", state, self.constant([0, 0, -1]))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        array, name = torch.as_tensor(value).detach().numpy(), f"constant{len(self.constants)}"
        if array.ndim < 2:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, entry in (("location", _WEIGHTS), ("offset", self.weights.tell()), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(entry))
        self.weights.write(np.ascontiguousarray(array).data)
        self.constants.append(tensor)
        return name


def _quantised(weight: torch.Tensor, rotation: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The rotated weights as bytes, inputs by outputs, and each output's scale."""
    parts, scales = [], []
    for rows in weight.split(256):  # few enough to stay in the processor's cache
        rotated = (rows.float().reshape(-1, len(rotation)) @ rotation).reshape(rows.shape)
        scales.append(rotated.abs().amax(1).clamp(min=1e-9) / _WEIGHT_STEPS)
        parts.append(rotated.div_(scales[-1][:, None]).round_().to(torch.int8).T.contiguous())
    return torch.cat(parts, 1), torch.cat(scales)
