"""The network: text embeddings and visual tokens, interleaved, into a causal decoder."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from emanata.pretrained.devices import has_bfloat16
from emanata.writer.mpdialog.layout import Example, Slot, Token
from emanata.writer.mpdialog.packing import Tree, packs
from emanata.writer.mpdialog.panels import View
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.vision import PanelEncoder, Projection

PACK_TOKENS = 640  # attention costs the square of a pack's size, which past this outweighs the sharing
RANK = 16


class Network(nn.Module):
    def __init__(self, settings: Settings, decoder: Any, resting: list[int]) -> None:
        super().__init__()
        self.decoder = decoder
        self.pack_tokens = PACK_TOKENS if self._takes_trees() else 0
        if settings.tuning == "adapters":
            _add_adapters(decoder)
        if settings.pictures:
            self.encoder = PanelEncoder(settings)
            self.projection = Projection(self.encoder.width, self._embed(resting))

    def forward(self, examples: Sequence[Example], vectors: Mapping[View, Tensor] | None = None) -> Tensor:
        """The log-probability of each example's target. `vectors` stands in for the encoder."""
        inputs = [example.context + example.target[:-1] for example in examples]
        visual = self.visual_tokens(inputs, vectors)
        totals = {}
        for tree, places in packs(inputs, self.pack_tokens):
            predicting = {index: path[-len(examples[index].target) :] for index, path in places.items()}
            rows = {place: row for row, place in enumerate(sorted(set().union(*predicting.values())))}
            chances = self.logits(tree, visual, list(rows)).log_softmax(-1)
            picked = chances[
                [rows[place] for path in predicting.values() for place in path],
                [token for index in predicting for token in examples[index].target],
            ]
            for index, part in zip(places, picked.split(list(map(len, predicting.values()))), strict=True):
                totals[index] = part.sum()
        return torch.stack([totals[index] for index in range(len(examples))])

    def visual_tokens(
        self, inputs: Sequence[Sequence[Token]], vectors: Mapping[View, Tensor] | None = None
    ) -> dict[View, Tensor]:
        views = views_in(inputs)
        if not views:
            return {}
        encoded = torch.stack([vectors[view] for view in views]) if vectors else self.encoder.vectors(views)
        return dict(zip(views, self.projection(encoded), strict=True))

    def embeddings(self, tokens: Sequence[Token], visual: Mapping[View, Tensor]) -> Tensor:
        embedded = self._embed([0 if isinstance(token, Slot) else token for token in tokens])
        slots = {place: token for place, token in enumerate(tokens) if isinstance(token, Slot)}
        if not slots:
            return embedded
        pictured = torch.stack([visual[slot.view][slot.number] for slot in slots.values()])
        return embedded.index_put((self._tensor(list(slots)),), pictured)

    def logits(
        self, tree: Tree, visual: Mapping[View, Tensor], places: list[int], memory: Any = None, start: int = 0
    ) -> Tensor:
        """What follows the tokens at `places`, and no others. `memory` caches those before `start`."""
        inputs = {"inputs_embeds": self.embeddings(tree.tokens[start:], visual)[None]}
        if not tree.is_chain:
            hidden = ~self._tensor(tree.visible(start))
            inputs["attention_mask"] = hidden[None, None] * -1e30
            inputs["position_ids"] = self._tensor([[len(path) - 1 for path in tree.paths[start:]]])
        kept, device = self._tensor(places) - start, self.decoder.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            if self.pack_tokens:
                output = self.decoder(
                    **inputs, logits_to_keep=kept, cache=memory, use_cache=memory is not None
                )
                return output.logits[0].float()
            return self.decoder(**inputs, use_cache=False).logits[0, kept].float()

    def learnt(self) -> dict[str, Tensor]:
        """What training changes. The rest is loaded by name, so an adapted model is small."""
        names = {name for name, weight in self.named_parameters() if weight.requires_grad}
        names.add("projection.centre")
        return {name: value for name, value in self.state_dict().items() if name in names}

    @torch.no_grad()
    def _takes_trees(self) -> bool:
        """Recurrent decoders, and those that take positions from the mask, must read each input alone."""
        tree, chain, memory = Tree(), Tree(), DynamicCache()
        tree.add([1, 2, 3, 4])
        chain.add([1, 5, 6])
        self.pack_tokens = PACK_TOKENS
        try:
            self.logits(tree, {}, [3], memory)
            packed = self.logits(tree, {}, tree.add([1, 5, 6])[-1:], memory, start=4)
            alone = self.logits(chain, {}, [2])
        except (TypeError, ValueError, RuntimeError, IndexError, AttributeError):
            return False
        tolerance = 0.05 if has_bfloat16(self.decoder.device) else 1e-3
        return len(packed) == 1 and bool((packed - alone).norm() <= tolerance * alone.norm())

    def _embed(self, tokens: list[int]) -> Tensor:
        return self.decoder.get_input_embeddings()(self._tensor(tokens))

    @property
    def _tensor(self) -> Any:
        return functools.partial(torch.as_tensor, device=self.decoder.device)


def views_in(inputs: Sequence[Sequence[Token]]) -> list[View]:
    return list(dict.fromkeys(token.view for tokens in inputs for token in tokens if isinstance(token, Slot)))


def _add_adapters(decoder: Any) -> None:
    from peft import LoraConfig, inject_adapter_in_model

    with warnings.catch_warnings(action="ignore"):  # peft remarks on GPT-2's transposed weights
        inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear"), decoder)
