"""A trained writer ready for use, with the `consistency` baseline's check of its lines."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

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
from emanata.writer.context import TurnBuilder, is_name, tidy_facts
from emanata.writer.decoder import Sample
from emanata.writer.mpdialog.layout import Exemplars, Layout, packs
from emanata.writer.mpdialog.network import MAX_TOKENS, Network, sample_lines
from emanata.writer.mpdialog.settings import WEIGHTS, Card
from emanata.writer.mpdialog.vocabulary import Vocabulary
from emanata.writer.place import Place
from emanata.writer.turn import Turn

DRAWS = 4
BATCH = 8
MAX_PAIR_TOKENS = 256
STRANGER_STRENGTH = 0.25  # in full, adapters make the decoder worse on another comic; chosen on valid

Result = TypeVar("Result")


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
        size = decoder.get_output_embeddings().weight.shape[0]
        self.vocabulary = Vocabulary(card.lines, self.layout.line, size)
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

    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> np.ndarray:
        """The log-probability of each turn's line, with its end token."""
        return np.array(self._by_comic(turns, lambda alike: self._score(alike, label)))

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
        draws = DRAWS if self.settings.checker else 1

        def sample(alike: list[Turn]) -> list[Sample]:
            return sample_lines(self.network, self.layout, alike, self._biases(alike), generator, max_tokens)

        drawn = self._by_comic([*turns] * draws, sample)
        if not self.settings.checker:
            return drawn
        facts = [self._with_facts(turn).facts for turn in turns]
        return [self.checker.best(own, drawn[n :: len(turns)]) for n, own in enumerate(facts)]

    def is_stranger(self, turn: Turn) -> bool:
        """Whether the turn is plainly of another comic, so that what was learnt is used only in part.

        A title may be only a folder's name, so a character in common is enough to make it the same comic.
        """
        comics, known = self._trained_on
        if self.settings.tuning != "adapters" or not self.layout.screenplay or turn.comic in comics:
            return False
        speakers = () if turn.anonymous else (turn.speaker, *(speaker for speaker, _ in turn.history))
        names = {fold(name) for name in (*turn.leads, *speakers) if is_name(name)}
        return bool(known and names) and known.isdisjoint(names)

    @functools.cached_property
    def _trained_on(self) -> tuple[set[str], set[str]]:
        """The comics, and the folded names of their characters."""
        speakers = {line.speaker for line in self.card.lines if line.speaker}
        return {line.comic for line in self.card.lines}, set(map(fold, filter(is_name, speakers)))

    def _by_comic(
        self, turns: Sequence[Turn], work: Callable[[list[Turn]], Sequence[Result]]
    ) -> list[Result]:
        """The results of `work`, done apart for the comics that were trained on and for the others."""
        results: dict[int, Result] = {}
        for is_strange in (False, True):
            if chosen := [n for n, turn in enumerate(turns) if self.is_stranger(turn) == is_strange]:
                alike = [
                    self._with_facts(replace(turns[n], views=()) if is_strange else turns[n]) for n in chosen
                ]
                with self.network.weakened(STRANGER_STRENGTH if is_strange else 1):
                    results |= zip(chosen, work(alike), strict=True)
        return [results[n] for n in range(len(turns))]

    @torch.no_grad()
    def _score(self, turns: list[Turn], label: str) -> list[float]:
        examples, biases = list(map(self.layout.example, turns)), self._biases(turns)
        inputs = [example.context + example.target[:-1] for example in examples]
        totals = np.zeros(len(examples))
        with track(None, label, len(examples), unit="line") as bar:
            for _, places in packs(inputs, self.network.pack_tokens):
                own = [biases[index] for index in places if biases]
                totals[list(places)] = self.network([examples[n] for n in places], biases=own).cpu().numpy()
                bar.update(len(places))
        return totals.tolist()

    def _biases(self, turns: Sequence[Turn]) -> list[Tensor]:
        if not (self.settings.vocabulary and self.settings.persona):
            return []
        return [self.vocabulary.bias(turn.comic, turn.owner or turn.speaker) for turn in turns]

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
