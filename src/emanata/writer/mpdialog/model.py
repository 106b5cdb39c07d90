"""A trained writer ready for use, with the `consistency` baseline's check of its lines."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from emanata.errors import InputError, ModelError
from emanata.files import atomic, require_file
from emanata.pretrained.devices import best_device
from emanata.pretrained.loading import pretrained
from emanata.progress import track
from emanata.script import Scene, Script
from emanata.script.text import fold
from emanata.writer.context import TurnBuilder, tidy_facts
from emanata.writer.decoder import Sample
from emanata.writer.mpdialog.layout import Exemplars, Layout, packs
from emanata.writer.mpdialog.network import MAX_TOKENS, Network, sample_lines
from emanata.writer.mpdialog.settings import WEIGHTS, Card
from emanata.writer.place import Place
from emanata.writer.turn import Turn

DRAWS = 4
BATCH = 8
MAX_PAIR_TOKENS = 256


class TrainedWriter:
    reads_prompt = False

    def __init__(self, card: Card, device: torch.device | None = None) -> None:
        """The model as training finds it. `load` gives it as training left it."""
        self.card, self.settings = card, card.settings
        decoder = pretrained(AutoModelForCausalLM, self.settings.decoder, "a causal language model")
        self.layout = Layout(
            self.settings,
            pretrained(AutoTokenizer, self.settings.decoder, "a language model with a tokenizer"),
            room=getattr(decoder.config, "max_position_embeddings", 2048),
            exemplar=Exemplars(card.lines) if self.settings.exemplars else None,
        )
        self.network = Network(self.settings, decoder, self.layout.resting_tokens())
        self.device = device or best_device()
        self.network.to(self.device).eval()

    @classmethod
    def load(cls, folder: Path, device: torch.device | None = None) -> "TrainedWriter":
        card = Card.load(folder)
        require_file(folder / WEIGHTS)
        writer = cls(card, device)
        try:
            weights = load_file(folder / WEIGHTS)
        except SafetensorError as error:
            raise InputError(folder / WEIGHTS, f"the file is damaged ({error})") from None
        wanted = {name: value.shape for name, value in writer.network.learnt().items()}
        if {name: value.shape for name, value in weights.items()} != wanted:
            raise InputError(folder / WEIGHTS, "these weights do not fit the networks that the folder names")
        writer.network.load_state_dict(weights, strict=False)
        return writer

    def save(self, folder: Path) -> None:
        learnt = self.network.learnt()
        with atomic(folder / WEIGHTS) as scratch:
            scratch.write_bytes(save({name: value.contiguous() for name, value in learnt.items()}))
        self.card.save(folder)

    @torch.no_grad()
    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> np.ndarray:
        """The log-probability of each turn's line, with its end token."""
        examples = [self.layout.example(self._with_facts(turn)) for turn in turns]
        inputs = [example.context + example.target[:-1] for example in examples]
        totals = np.zeros(len(examples))
        with track(None, label, len(examples), unit="line") as bar:
            for _, places in packs(inputs, self.network.pack_tokens):
                totals[list(places)] = self.network([examples[index] for index in places]).cpu().numpy()
                bar.update(len(places))
        return totals

    log_chances = log_probabilities  # its released name

    def drafts(self, turn: Turn, at_once: int, seed: int) -> Iterator[list[Sample]]:
        """It lays the turn out as in training, so a feeling or a direction only chooses among its lines."""
        generator = torch.Generator().manual_seed(seed)
        while True:
            yield self.write([turn] * at_once, generator)

    def turn(self, script: Script, scene: Scene, after: int, speaker: str) -> Turn:
        """The turn of `speaker` after the scene's first `after` lines."""
        return self._with_facts(TurnBuilder(script).next_turn(Place(script, scene, after), speaker))

    def write(
        self, turns: Sequence[Turn], generator: torch.Generator, max_tokens: int = MAX_TOKENS
    ) -> list[Sample]:
        """A line for each turn. With a checker, it is the most consistent of several."""
        turns = list(map(self._with_facts, turns))
        draws = DRAWS if self.settings.checker else 1
        drawn = sample_lines(self.network, self.layout, [*turns] * draws, generator, max_tokens)
        if not self.settings.checker:
            return drawn
        return [self.checker.best(turn.facts, drawn[n :: len(turns)]) for n, turn in enumerate(turns)]

    def _with_facts(self, turn: Turn) -> Turn:
        """The script's cast comes first, then the turn's comic as trained, then the other comics."""
        if turn.facts or turn.anonymous:
            return turn
        casts = (self.card.personas.get(turn.comic, {}), *reversed(self.card.personas.values()))
        known = (facts for cast in casts for name, facts in cast.items() if fold(name) == fold(turn.speaker))
        return replace(turn, facts=tidy_facts(next(known, [])))

    @functools.cached_property
    def checker(self) -> "Checker":
        return Checker(str(self.settings.checker), self.device)


class Checker:
    def __init__(self, name: str, device: torch.device) -> None:
        self.judge = PairJudge(name, device)
        labels = {label.lower(): number for number, label in self.judge.model.config.id2label.items()}
        if "contradiction" not in labels:
            raise ModelError(f"{name}: not an entailment model, as none of its labels is `contradiction`")
        self.contradiction = labels["contradiction"]

    def best(self, facts: Sequence[str], samples: Sequence[Sample]) -> Sample:
        if not facts:
            return samples[0]
        logits = self.judge.logits([(fact, sample.text) for sample in samples for fact in facts])
        worst = logits.softmax(-1)[:, self.contradiction].reshape(len(samples), -1).amax(1)
        return samples[int(worst.argmin())]


class PairJudge:
    def __init__(
        self, name: str, device: torch.device, kind: Any = AutoModelForSequenceClassification
    ) -> None:
        self.model = pretrained(kind, name, "a model that scores pairs of texts").to(device)
        self.tokenizer = pretrained(AutoTokenizer, name, "a model with a tokenizer")

    @torch.no_grad()
    def logits(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        order = sorted(range(len(pairs)), key=lambda index: sum(map(len, pairs[index])))
        parts = []
        for start in range(0, len(order), BATCH):
            firsts, seconds = map(list, zip(*(pairs[n] for n in order[start : start + BATCH]), strict=True))
            inputs = self.tokenizer(
                firsts,
                seconds,
                padding=True,
                truncation=True,
                max_length=MAX_PAIR_TOKENS,
                return_tensors="pt",
            )
            parts.append(self.model(**inputs.to(self.model.device)).logits.cpu())
        return torch.cat(parts)[torch.tensor(order).argsort()]
