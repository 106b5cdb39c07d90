"""Scripts and corpora as the turns to train on, to choose by and to score."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from emanata.corpus.storage import MANIFEST, load_corpus
from emanata.errors import InputError
from emanata.script import Cast, Character, Scene, Script
from emanata.script.cast import resolve
from emanata.script.storage import script_file
from emanata.writer.context import TurnBuilder
from emanata.writer.turn import Turn

log = logging.getLogger(__name__)

LOOSE = "scripts"
"""The split of scenes that come from a script, which has none of its own."""


@dataclass
class Material:
    scenes: dict[str, list[Scene]] = field(default_factory=lambda: defaultdict(list))
    """By split."""
    personas: dict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    """Facts, by comic and character."""
    aliases: dict[str, list[str]] = field(default_factory=dict)

    def turns(self, *splits: str) -> list[Turn]:
        """Each as `write` would gather it from its comic's scenes in that split, but without examples."""
        turns = []
        for split in splits:
            for comic in dict.fromkeys(scene.series for scene in self.scenes[split]):
                scenes = [scene for scene in self.scenes[split] if scene.series == comic]
                cast = {
                    name: Character(facts=facts, aliases=self.aliases.get(name, []))
                    for name, facts in self.personas[comic or ""].items()
                }
                # Scenes of several scripts may share an id, which a script would refuse.
                builder = TurnBuilder(Script.model_construct(scenes=scenes, cast=cast))
                turns += [turn for scene in scenes for turn in builder.true_turns(scene)]
        return turns


def load_material(paths: Iterable[str | Path], cast: Cast | None = None) -> Material:
    """Read scripts, the folders that hold them, and corpora. `cast` overrides the facts that they carry."""
    material = Material()
    for path in dict.fromkeys(map(Path, paths)):
        if (path / MANIFEST).is_file() or path.name == MANIFEST:
            corpus = load_corpus(path if path.is_dir() else path.parent)
            for split, scenes in corpus.splits.items():
                _add(material, split, scenes, cast or {})
            for comic, personas in corpus.personas.items():
                material.personas[comic] = personas | material.personas[comic]
        else:
            _add_script(material, script_file(path), cast or {})
    return material


def answers(turns: Sequence[Turn]) -> list[Turn]:
    """The turns that are scored: as in the paper's release, all but each scene's first."""
    return [turn for turn in turns if turn.history]


def warn_of_gaps(turns: Sequence[Turn], persona: bool, pictures: bool) -> None:
    if persona and not any(turn.facts for turn in turns):
        log.warning("no speaker has persona facts; --cast supplies them")
    if pictures and (blind := sum(turn.view is None for turn in turns)):
        log.warning(
            "%d of %d lines go without a picture: it is missing, or its lettering has no box to mask",
            blind,
            len(turns),
        )


def _add_script(material: Material, path: Path, cast: Cast) -> None:
    script = Script.load(path)
    if not any(scene.dialogue for scene in script.scenes):
        raise InputError(path, "no scene has any dialogue")
    for scene in script.scenes:
        scene.series = scene.series or (path.resolve().parent.name if path.stem == "script" else path.stem)
    _add(material, LOOSE, script.scenes, script.cast | cast)


def _add(material: Material, split: str, scenes: list[Scene], cast: Cast) -> None:
    speakers = {line.speaker for scene in scenes for line in scene.lines if line.speaker}
    names = {speaker: resolve(speaker, cast, exact=True) or speaker for speaker in speakers}
    facts = {name: character.facts for name, character in cast.items() if character.facts}
    for scene in scenes:
        material.personas[scene.series or ""] |= facts
        for line in scene.lines:
            line.speaker = names.get(line.speaker or "")
    material.aliases |= {name: character.aliases for name, character in cast.items()}
    material.scenes[split] += scenes
