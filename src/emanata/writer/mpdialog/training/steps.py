"""What each training step reads."""

import random
from collections import defaultdict
from collections.abc import Sequence

from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.turns import Turn

NAMELESS_SHARE = 0.5


def epoch_steps(turns: Sequence[Turn], settings: Settings, epoch: int) -> list[list[Turn]]:
    """Scenes are shuffled whole, as the lines of one share most of their input."""
    dice = random.Random(f"{settings.seed} {epoch}")
    scenes = defaultdict(list)
    for turn in turns:
        scenes[turn.comic, turn.scene].append(turn)
    size = settings.batch_size
    # A long recording is dealt out in parts, or it would fill many steps in a row.
    parts = [scene[n : n + size] for scene in scenes.values() for n in range(0, len(scene), size)]
    dealt: list[Turn] = []
    for part in dice.sample(parts, len(parts)):
        nameless = dice.random() < NAMELESS_SHARE and settings.disguise and settings.persona
        dealt += map(_disguised, part) if nameless and any(turn.facts for turn in part) else part
    return [dealt[start : start + size] for start in range(0, len(dealt), size)]


def _disguised(turn: Turn) -> Turn:
    return turn.nameless(turn.facts, turn.line.speaker or "")
