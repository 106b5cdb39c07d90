"""Which lines are measured, by comic."""

import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from emanata import cache
from emanata.errors import InputError
from emanata.script import Cast
from emanata.writer.context import tidy_facts, with_examples
from emanata.writer.evaluation.systems import System
from emanata.writer.material import LOOSE, answers, load_material, warn_of_gaps
from emanata.writer.turn import Turn

log = logging.getLogger(__name__)

SPLITS = {"test": ("test", "unseen"), "validation": ("validation",)}


@dataclass(frozen=True)
class Comic:
    name: str
    seen: bool
    """Whether any of the models was trained on it."""
    turns: list[Turn]
    personas: Mapping[str, Sequence[str]]

    def subset(self, limit: int | None) -> list[Turn]:
        return _subset(self.turns, limit)

    def strangers(self, turn: Turn, count: int, seed: int) -> list[Turn]:
        """Up to `count` turns with other words, from other scenes if there are enough."""
        rng = random.Random(f"{seed} {turn.scene} {turn.label}")
        drawn = rng.sample(self.turns, min(len(self.turns), 20 * count))
        others = {other.line: other for other in drawn if other.line != turn.line}
        return sorted(others.values(), key=lambda other: other.scene == turn.scene)[:count]

    def leads(self) -> list[str]:
        """Of those with a persona, the two who say most, and any who say a third as much as the first."""
        spoken = Counter(turn.speaker for turn in self.turns if turn.facts)
        most = max(spoken.values(), default=0)
        return [
            name for rank, (name, lines) in enumerate(spoken.most_common()) if rank < 2 or 3 * lines >= most
        ]


def load_comics(
    data: Sequence[str | Path],
    systems: Sequence[System],
    split: str = "test",
    cast: Cast | None = None,
    sample: int | None = None,
) -> list[Comic]:
    """Scenes that a model was trained on are left out. Facts that the data lacks are the models'."""
    material = load_material(data, cast)
    cards = [system.card for system in systems if system.card]
    for card in cards:
        for comic, personas in card.personas.items():
            material.personas[comic] = personas | material.personas[comic]
    trained = {(line.comic, line.scene) for card in cards for line in card.lines}
    scenes = {scene for _, scene in trained}
    every = answers(material.turns(LOOSE, *SPLITS[split]))
    turns = [turn for turn in every if turn.scene not in scenes]
    if not turns:
        cause = "the model was trained on every scene" if every else "no scene to score has two lines or more"
        raise InputError(", ".join(map(str, data)), cause)
    if len(turns) < len(every):
        log.warning("%d of %d lines were trained on, and are left out", len(every) - len(turns), len(every))
    warn_of_gaps(turns, any(one.reads_facts for one in systems), any(one.sees_panels for one in systems))
    seen, comics = {comic for comic, _ in trained}, []
    for name in dict.fromkeys(turn.comic for turn in turns):
        own = [turn for turn in turns if turn.comic == name]
        own = with_examples(_subset(own, sample) if sample else own)
        facts = {speaker: tidy_facts(facts) for speaker, facts in material.personas[name].items()}
        comics.append(Comic(name, name in seen, own, facts))
    return comics


def _subset(turns: Sequence[Turn], limit: int | None) -> list[Turn]:
    """At most `limit` lines, in whole scenes and the same for every model."""
    return sorted(turns, key=lambda turn: cache.key(turn.scene))[:limit]
