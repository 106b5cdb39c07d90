"""Six emotions and sentiment from text, voice and face, with topic, speaking style and context.

`encoders` turn an utterance into vectors, `network` turns vectors into scores, and `model` saves the two
together. `training` and `evaluation` work on clip tables. `codebook` learns a user's own labels.
"""

from collections.abc import Collection
from pathlib import Path

from emanata.emotion.settings import PARTS, Part, TrainOptions
from emanata.errors import EmanataError
from emanata.pretrained.loading import require_torch
from emanata.script import Script

__all__ = ["PARTS", "Part", "TrainOptions", "score_script"]


def score_script(script: Script, *, model: Path | None = None, without: Collection[Part] = ()) -> None:
    """Set the `feeling` of speech and narration in place: `None` where a line has nothing to go by.

    A feeling that a person corrected is kept. `model` is a folder that `emanata train emotion` wrote.
    If it has labels, lines get those too, except where a person has marked them.
    """
    if unknown := set(without) - set(PARTS):
        raise EmanataError(f"cannot leave out {', '.join(sorted(unknown))}; the parts are {', '.join(PARTS)}")

    require_torch("scoring feelings")
    from emanata.emotion.scoring import score

    score(script, model, without)
