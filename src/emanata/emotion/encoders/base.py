"""A pretrained transformer cut in two: frozen lower layers, and upper layers with low-rank adapters.

What the lower layers give never changes, so training stores it once and every later pass costs only
the upper layers. States are rounded to half precision at the cut whether stored or not, so that a
result never depends on what the cache holds.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from emanata import cache
from emanata.emotion.settings import EncoderSettings
from emanata.pretrained.devices import has_bfloat16
from emanata.pretrained.loading import loading, pretrained_config

BATCH_STATES = 768  # enough to keep a CPU's matrix units busy, little enough to stay in its cache
WANTED = "a model that can serve as this encoder"
STATES, VECTORS = "emotion-states", "emotion-vectors"


class Encoder(ABC):
    """Encodes pieces: arrays of bounded length, into which subclasses cut a line's text or sound."""

    upper: nn.ModuleList
    network: nn.Module

    def __init__(self, settings: EncoderSettings, adapters: dict[str, Tensor], device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.bfloat16 = has_bfloat16(device)
        with loading(settings.name, WANTED):
            layers = pretrained_config(settings.name, WANTED).num_hidden_layers
            if settings.frozen + settings.tuned > layers:  # the rest would be made up at random
                raise ValueError(f"it has only {layers} layers")
            self._load()
        self.network.requires_grad_(False)
        linear = [name for name, module in self.upper.named_modules() if isinstance(module, nn.Linear)]
        config = LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules=linear)
        inject_adapter_in_model(config, self.upper)
        self.upper.load_state_dict(adapters, strict=False)
        self.network.to(device).eval()
        if self.bfloat16:  # once, where autocast would do it at every call
            for module in self.network.modules():
                if isinstance(module, nn.Linear) and not module.weight.requires_grad:
                    module.bfloat16()

    @abstractmethod
    def _load(self) -> None:
        """Set `network`, and `upper` to the layers of it that are tuned."""

    @abstractmethod
    def key(self, piece: np.ndarray) -> str:
        """The name of a piece's lower states in the cache."""

    @abstractmethod
    def _lower(self, pieces: list[np.ndarray]) -> list[dict[str, Tensor]]:
        """Per piece, the `states` at the cut and, for `every_layer`, the pooled layers `below` it."""

    @abstractmethod
    def _length(self, piece: np.ndarray) -> int:
        """About how many states the lower layers work on."""

    @abstractmethod
    def _pool(self, states: Tensor, mask: Tensor) -> Tensor: ...

    def adapters(self) -> dict[str, Tensor]:
        weights = self.upper.state_dict()
        return {name: weight.cpu().clone() for name, weight in weights.items() if "lora_" in name}

    def tuned(self, states: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """The pooled states at the cut, and after the tuned layers."""
        hidden, mask = self._padded([torch.from_numpy(each).float() for each in states])
        frozen = self._pool(hidden, mask)
        for layer in self.upper:
            hidden = self._through(layer, hidden, mask)
        return frozen, self._pool(hidden, mask)

    def store_states(self, pieces: Sequence[np.ndarray]) -> list[int]:
        """Put the lower states of pieces in the cache, for tuning, and return how many each has."""
        lengths = [0] * len(pieces)
        for batch in self._batches(pieces, range(len(pieces))):
            for index, arrays in zip(batch, self._states([pieces[i] for i in batch], keep=True), strict=True):
                lengths[index] = len(arrays["states"])
        return lengths

    @torch.no_grad()
    def vectors(self, pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
        """A vector per piece. Batches hold pieces of like length, so hardly any work goes on padding."""
        weights = self._digest()
        names = [cache.key(self.key(piece), self.settings.tuned, weights) for piece in pieces]
        found = {name: cache.load(VECTORS, name) for name in set(names)}
        missing = {name: index for index, name in enumerate(names) if found[name] is None}
        done = {name: arrays["vector"] for name, arrays in found.items() if arrays}
        for batch in self._batches(pieces, missing.values()):
            lower = self._states([pieces[i] for i in batch], keep=False)
            pooled = torch.cat(self.tuned([arrays["states"] for arrays in lower]), dim=1).cpu().numpy()
            for index, upper, arrays in zip(batch, pooled, lower, strict=True):
                done[names[index]] = vector = np.concatenate([upper, arrays.get("below", upper[:0])])
                cache.store(VECTORS, names[index], {"vector": vector})
        return [done[name] for name in names]

    @torch.no_grad()
    def _states(self, pieces: list[np.ndarray], keep: bool) -> list[dict[str, np.ndarray]]:
        keys = [self.key(piece) for piece in pieces]
        states = {key: arrays for key in keys if (arrays := cache.load(STATES, key))}
        missing = {key: piece for key, piece in zip(keys, pieces, strict=True) if key not in states}
        if missing:
            for key, fresh in zip(missing, self._lower(list(missing.values())), strict=True):
                states[key] = {name: values.half().cpu().numpy() for name, values in fresh.items()}
                if keep:
                    cache.store(STATES, key, states[key])
        return [states[key] for key in keys]

    def _through(self, layer: nn.Module, hidden: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            return layer(hidden, mask[:, None, None, :]).float()

    def _batches(self, pieces: Sequence[np.ndarray], indices: Iterable[int]) -> Iterator[list[int]]:
        batch: list[int] = []
        for index in sorted(indices, key=lambda index: len(pieces[index])):
            if batch and (len(batch) + 1) * self._length(pieces[index]) > BATCH_STATES:
                yield batch
                batch = []
            batch.append(index)
        if batch:
            yield batch

    def _padded(self, rows: list[Tensor], value: float = 0) -> tuple[Tensor, Tensor]:
        padded = pad_sequence(rows, batch_first=True, padding_value=value)
        mask = torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        return padded.to(self.device), mask.to(self.device)

    def _digest(self) -> str:
        """Names the adapters' effect: fresh ones are random, but have none."""
        adapters = self.adapters()
        if not any(weight.any() for name, weight in adapters.items() if "lora_B" in name):
            return "untuned"
        return hashlib.sha256(b"".join(weight.numpy().tobytes() for weight in adapters.values())).hexdigest()


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
