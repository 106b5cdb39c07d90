"""What each training step reads, and its loss."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from emanata.writer.mpdialog.layout import Layout
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.turns import Personas, Turn

NAMELESS_SHARE = 0.5
CONTRAST_WEIGHT = 3  # a line's contrast counts for this many of its tokens


@dataclass(frozen=True)
class Lesson:
    turn: Turn
    rival: Turn | None = None
    """The same turn under another character's persona, which should find the line less likely."""


def epoch_steps(
    turns: Sequence[Turn], personas: Mapping[str, Personas], settings: Settings, epoch: int
) -> list[list[Lesson]]:
    """Scenes are shuffled whole, as the lines of one share most of their input."""
    dice = random.Random(f"{settings.seed} {epoch}")
    scenes = defaultdict(list)
    for turn in turns:
        scenes[turn.comic, turn.scene].append(turn)
    size = settings.batch_size
    # A long recording is dealt out in parts, or it would fill many steps in a row.
    parts = [scene[n : n + size] for scene in scenes.values() for n in range(0, len(scene), size)]
    lessons: list[Lesson] = []
    for part in dice.sample(parts, len(parts)):
        nameless = dice.random() < NAMELESS_SHARE and settings.contrast and settings.persona
        lessons += _contrasted(part, personas[part[0].comic], dice) if nameless else map(Lesson, part)
    return [lessons[start : start + size] for start in range(0, len(lessons), size)]


def summed_loss(network: nn.Module, layout: Layout, lessons: Sequence[Lesson]) -> Tensor:
    """The targets' log-loss, and the logistic loss of telling each true persona from its rival."""
    rivals = {index: lesson.rival for index, lesson in enumerate(lessons) if lesson.rival}
    turns = [*(lesson.turn for lesson in lessons), *rivals.values()]
    true, rival = network(list(map(layout.example, turns))).split([len(lessons), len(rivals)])
    return -true.sum() + CONTRAST_WEIGHT * nn.functional.softplus(rival - true[list(rivals)]).sum()


def _contrasted(turns: Sequence[Turn], personas: Personas, dice: random.Random) -> list[Lesson]:
    """Rivals are those who speak in the scene, if possible: their reading of it is paid for already."""
    present = {turn.line.speaker for turn in turns}
    order = sorted(dice.sample(sorted(personas), len(personas)), key=lambda name: name not in present)
    lessons = []
    for turn in turns:
        speaker = turn.line.speaker
        rival = next((name for name in order if name != speaker), None)
        if speaker and rival and turn.facts:
            lessons.append(Lesson(turn.nameless(turn.facts, speaker), turn.nameless(personas[rival], rival)))
        else:
            lessons.append(Lesson(turn))
    return lessons
