"""Whisper in the 8-bit form of CTranslate2: a quarter of the memory, and quicker.

CTranslate2's own converter loads the model in PyTorch, which `read` does without. So its specification
is filled here, straight from the files that transformers saves.
"""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

from emanata.pretrained.loading import loading, quieten_transformers
from emanata.pretrained.store import derived

WEIGHTS = "model.bin"
_VERSION = 1
_TIMESTAMPS = 1501  # tokens from 0 to 30 seconds, which older tokenizers leave out

Weights = dict[str, np.ndarray]


def converted(source: Path, name: str) -> Path:
    """The Whisper model in `source`, converted once into the cache unless it is in that form already."""
    if (source / WEIGHTS).is_file():
        return source
    with loading(name, "a Whisper model"):
        return derived(source, name, "converted", lambda folder: _convert(source, folder), _VERSION)


def _convert(source: Path, folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    config = _settings(source)
    tokenizer = _tokenizer(source)
    tokens = sorted(ids := tokenizer.get_vocab(), key=ids.get)
    if (spare := config["vocab_size"] - len(tokens)) > _TIMESTAMPS:
        raise ValueError("it has no tokenizer; copy in tokenizer.json from the model that it was tuned from")
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    spec.register_vocabulary(tokens[: config["vocab_size"]] + [f"<|{n * 0.02:.2f}|>" for n in range(spare)])
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    upper_heads = list(itertools.product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = config.get("alignment_heads") or upper_heads
    _fill(spec, _weights(source))
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
    tokenizer.save(str(folder / "tokenizer.json"))
    # The other settings of the spectrogram are the same in every Whisper.
    (folder / "preprocessor_config.json").write_text(json.dumps({"feature_size": config["num_mel_bins"]}))


def _settings(source: Path) -> dict[str, Any]:
    model, generation = source / "config.json", source / "generation_config.json"
    if not model.is_file():
        raise ValueError("it has no config.json")
    config = json.loads(model.read_bytes())
    if config.get("model_type") != "whisper":
        raise ValueError(f"it is a {config.get('model_type')} model")
    return config | (json.loads(generation.read_bytes()) if generation.is_file() else {})


def _tokenizer(source: Path) -> Any:
    from tokenizers import Tokenizer

    if (source / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(source / "tokenizer.json"))
    from transformers import WhisperTokenizer

    quieten_transformers()
    return WhisperTokenizer.from_pretrained(source).backend_tokenizer  # from vocab.json and merges.txt


def _weights(source: Path) -> Weights:
    import ml_dtypes
    from safetensors.numpy import load_file

    weights: Weights = {}
    for file in _shards(source, "model", ".safetensors"):
        weights |= load_file(file)
    for file in () if weights else _shards(source, "pytorch_model", ".bin"):
        import torch

        tensors = torch.load(file, map_location="cpu", weights_only=True)
        weights |= {name: tensor.float().numpy() for name, tensor in tensors.items()}
    if not weights:
        raise ValueError("it has no model.safetensors")
    return {
        name.removeprefix("model."): array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array
        for name, array in weights.items()
    }


def _shards(source: Path, stem: str, suffix: str) -> list[Path]:
    whole = source / f"{stem}{suffix}"
    return [whole] if whole.is_file() else sorted(source.glob(f"{stem}-*-of-*{suffix}"))


def _fill(spec: Any, weights: Weights) -> None:
    """Put the weights into CTranslate2's specification.

    Each array is taken out of `weights`, so that joining and rounding it leaves no second copy.
    """

    def linear(target: Any, *names: str) -> None:
        """Projections of one input are joined. Those of the keys have no bias."""
        parts = [weights.pop(f"{name}.weight") for name in names]
        zeros = np.zeros(len(parts[0]), parts[0].dtype)
        target.weight = np.concatenate(parts)
        target.bias = np.concatenate([weights.pop(f"{name}.bias", zeros) for name in names])

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights.pop(f"{name}.weight"), weights.pop(f"{name}.bias")

    def attention(target: Any, name: str, *groups: str) -> None:
        for joined, group in zip(target.linear, (*groups, "out"), strict=True):
            linear(joined, *(f"{name}.{part}_proj" for part in group.split()))
        norm(target.layer_norm, f"{name}_layer_norm")

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = embeddings = weights.pop("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = weights.pop("proj_out.weight", embeddings)
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights.pop(f"{side}.embed_positions.weight")
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
