"""Nucleus sampling on a tree of inputs: every branch grows by a token a pass, over one shared cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import torch
import transformers
from torch import Tensor

from emanata.progress import track
from emanata.script.text import printable
from emanata.writer.decoder import Sample
from emanata.writer.mpdialog.layout import Layout
from emanata.writer.mpdialog.network import Network
from emanata.writer.mpdialog.packing import Tree, packs
from emanata.writer.mpdialog.panels import View
from emanata.writer.mpdialog.turns import Turn

MAX_TOKENS = 50


@dataclass
class _Branch:
    tip: int
    tokens: list[int] = field(default_factory=list)
    log_chances: list[float] = field(default_factory=list)
    finished: bool = False


@torch.no_grad()
def sample_lines(
    network: Network, layout: Layout, turns: Sequence[Turn], dice: torch.Generator, max_tokens: int
) -> list[Sample]:
    max_tokens = min(max_tokens, layout.room // 2)
    contexts = [layout.example(turn.saying(""), spare=max_tokens).context for turn in turns]
    branches: dict[int, _Branch] = {}
    with track(None, "Sampling", len(turns), unit="line") as bar:
        for tree, places in packs(contexts, network.pack_tokens):
            branches |= {index: _Branch(path[-1]) for index, path in places.items()}
            visual = network.visual_tokens([tree.tokens])
            _grow(network, layout, tree, visual, [branches[index] for index in places], dice, max_tokens)
            bar.update(len(places))
    return [_sample(layout, branches[index]) for index in range(len(turns))]


def _grow(
    network: Network,
    layout: Layout,
    tree: Tree,
    visual: Mapping[View, Tensor],
    growing: list[_Branch],
    dice: torch.Generator,
    max_tokens: int,
) -> None:
    memory = transformers.DynamicCache() if network.pack_tokens else None
    filters, endings, start = _filters(layout), set(layout.endings), 0
    for _ in range(max_tokens):
        logits = network.logits(tree, visual, [branch.tip for branch in growing], memory, start).cpu()
        start = len(tree) if memory is not None else 0
        so_far = torch.LongTensor([branch.tokens for branch in growing])
        tokens = torch.multinomial(filters(so_far, logits.clone()).softmax(-1), 1, generator=dice)
        chances = logits.log_softmax(-1).gather(1, tokens)
        for branch, token, chance in zip(growing, tokens[:, 0].tolist(), chances[:, 0].tolist(), strict=True):
            branch.tokens.append(token)
            branch.log_chances.append(chance)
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
    return Sample(printable(text), fmean(branch.log_chances), branch.finished)
