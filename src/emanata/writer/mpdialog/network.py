"""The network, which interleaves text embeddings and visual tokens, and sampling from it."""

import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers import DynamicCache

from emanata.pretrained.devices import has_bfloat16
from emanata.progress import track
from emanata.script.text import printable
from emanata.writer.decoder import Sample
from emanata.writer.mpdialog.layout import Layout, Slot, Token, TokenExample, Tree, packs
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.vision import PanelEncoder, PanelProjection
from emanata.writer.pictures import View
from emanata.writer.turn import Turn

PACK_TOKENS = 640  # attention costs the square of a pack's size, which past this outweighs the sharing
RANK = 16
MAX_TOKENS = 50


class Network(nn.Module):
    def __init__(self, settings: Settings, decoder: Any, resting: list[int]) -> None:
        super().__init__()
        self.decoder = decoder
        self.pack_tokens = PACK_TOKENS if self._takes_trees() else 0
        if settings.tuning == "adapters":
            _add_adapters(decoder)
        if settings.pictures:
            self.encoder = PanelEncoder(settings)
            self.projection = PanelProjection(self.encoder.width, self._embed(resting))

    def forward(
        self,
        examples: Sequence[TokenExample],
        vectors: Mapping[View, Tensor] | None = None,
        biases: Sequence[Tensor] = (),
    ) -> Tensor:
        """The log-probability of each example's target.

        `vectors` stands in for the encoder. `biases`, one for each example, are added to its logits.
        """
        inputs = [example.context + example.target[:-1] for example in examples]
        visual = self.visual_tokens(inputs, vectors)
        totals = {}
        for tree, places in packs(inputs, self.pack_tokens):
            predicting = {index: path[-len(examples[index].target) :] for index, path in places.items()}
            rows = {place: row for row, place in enumerate(sorted(set().union(*predicting.values())))}
            scores = self.logits(tree, visual, list(rows)).log_softmax(-1)
            picked = scores[
                [rows[place] for path in predicting.values() for place in path],
                [token for index in predicting for token in examples[index].target],
            ]
            for index, part in zip(places, picked.split(list(map(len, predicting.values()))), strict=True):
                totals[index] = part.sum()
                if biases:
                    own, bias = scores[[rows[place] for place in predicting[index]]], biases[index].to(part)
                    totals[index] += (
                        bias[list(examples[index].target)].sum() - (own + bias).logsumexp(-1).sum()
                    )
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

    @contextmanager
    def weakened(self, strength: float) -> Iterator[None]:
        """Within the block, the adapters have this share of their effect."""
        adapters = [module for module in self.decoder.modules() if hasattr(module, "set_scale")]
        try:
            for adapter in adapters:
                adapter.set_scale("default", strength)
            yield
        finally:
            for adapter in adapters:
                adapter.set_scale("default", 1)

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


@dataclass
class _Branch:
    tip: int
    bias: Tensor | float
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    finished: bool = False


@torch.no_grad()
def sample_lines(
    network: Network,
    layout: Layout,
    turns: Sequence[Turn],
    biases: Sequence[Tensor],
    generator: torch.Generator,
    max_tokens: int,
) -> list[Sample]:
    max_tokens = min(max_tokens, layout.room // 2)
    contexts = [layout.example(turn.saying(""), spare=max_tokens).context for turn in turns]
    branches: dict[int, _Branch] = {}
    with track(None, "Sampling", len(turns), unit="line") as bar:
        for tree, places in packs(contexts, network.pack_tokens):
            branches |= {
                index: _Branch(path[-1], biases[index] if biases else 0) for index, path in places.items()
            }
            visual = network.visual_tokens([tree.tokens])
            _grow(network, layout, tree, visual, [branches[index] for index in places], generator, max_tokens)
            bar.update(len(places))
    return [_sample(layout, branches[index]) for index in range(len(turns))]


def _grow(
    network: Network,
    layout: Layout,
    tree: Tree,
    visual: Mapping[View, Tensor],
    growing: list[_Branch],
    generator: torch.Generator,
    max_tokens: int,
) -> None:
    memory = DynamicCache() if network.pack_tokens else None
    filters, endings, start = _filters(layout), set(layout.endings), 0
    for _ in range(max_tokens):
        logits = network.logits(tree, visual, [branch.tip for branch in growing], memory, start).cpu()
        logits = torch.stack([row + branch.bias for row, branch in zip(logits, growing, strict=True)])
        start = len(tree) if memory is not None else 0
        so_far = torch.LongTensor([branch.tokens for branch in growing])
        tokens = torch.multinomial(filters(so_far, logits.clone()).softmax(-1), 1, generator=generator)
        scores = logits.log_softmax(-1).gather(1, tokens)
        for branch, token, score in zip(growing, tokens[:, 0].tolist(), scores[:, 0].tolist(), strict=True):
            branch.tokens.append(token)
            branch.log_probabilities.append(score)
            branch.finished = token in endings
            if not branch.finished:
                branch.tip = tree.grow(branch.tip, token)
        growing = [branch for branch in growing if not branch.finished]
        if not growing:
            return


def _filters(layout: Layout) -> transformers.LogitsProcessorList:
    settings = layout.settings
    return transformers.LogitsProcessorList(
        [
            transformers.MinLengthLogitsProcessor(1, layout.endings),
            transformers.RepetitionPenaltyLogitsProcessor(settings.repetition_penalty),
            transformers.NoRepeatNGramLogitsProcessor(3),
            transformers.TemperatureLogitsWarper(settings.temperature),
            transformers.TopKLogitsWarper(settings.top_k),
            transformers.TopPLogitsWarper(settings.top_p),
        ]
    )


def _sample(layout: Layout, branch: _Branch) -> Sample:
    text = layout.tokenizer.decode(branch.tokens, skip_special_tokens=True).split("\n")[0]
    return Sample(printable(text), fmean(branch.log_probabilities), branch.finished)
