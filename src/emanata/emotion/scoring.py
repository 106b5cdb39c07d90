"""Writing the model's predictions into a script."""

import functools
import logging
from collections.abc import Collection
from pathlib import Path

from emanata.emotion.codebook.guessing import guess
from emanata.emotion.codebook.inputs import LabelInputReader
from emanata.emotion.codebook.storage import load_labels
from emanata.emotion.model import WEIGHTS_FILE, EmotionModel, Predictions
from emanata.emotion.settings import LABELS, Part
from emanata.emotion.utterances import is_english, script_utterances
from emanata.script import EMOTIONS, MODALITIES, Feeling, Script

log = logging.getLogger(__name__)


def score(script: Script, folder: Path | None, without: Collection[Part]) -> None:
    model = _loaded(folder, _saved_at(folder))
    labels = load_labels(folder)
    left_out = {*without, *model.settings.without}
    utterances = script_utterances(script)
    if not utterances:
        return
    if "text" not in left_out:
        _warn_of_other_languages(script)
    features = model.features(utterances, left_out)
    predictions = model.predict(features, left_out)
    topics = model.topic_words(["" if left_out & {"text", "topic"} else each.text for each in utterances])
    for row, (utterance, topic) in enumerate(zip(utterances, topics, strict=True)):
        utterance.line.score(_feeling(predictions, row, topic))
    reader = LabelInputReader(model, utterances)
    for label in labels.values():
        guess(reader, label, without)


@functools.lru_cache(maxsize=1)
def _loaded(folder: Path | None, saved_at: int | None) -> EmotionModel:
    """Kept between calls, since loading the encoders takes longer than scoring a page."""
    return EmotionModel.load(folder)


def _saved_at(folder: Path | None) -> int | None:
    return (
        (folder / WEIGHTS_FILE).stat().st_mtime_ns if folder and (folder / WEIGHTS_FILE).is_file() else None
    )


def _warn_of_other_languages(script: Script) -> None:
    languages = {
        line.language or scene.language or ""
        for scene in script.scenes
        for line in scene.dialogue
        if not is_english(scene, line)
    }
    if languages:
        log.warning(
            "The text model reads only English, so words in %s are not scored", ", ".join(sorted(languages))
        )


def _feeling(predictions: Predictions, row: int, topic: list[str]) -> Feeling | None:
    shares = {
        name: round(float(predictions.contributions[row, column]), 3)
        for column, name in enumerate(MODALITIES)
        if predictions.used[row, column]
    }
    if not shares:
        return None
    probabilities = predictions.probabilities[row]
    return Feeling(
        emotions={name: round(float(probabilities[column]), 3) for column, name in enumerate(EMOTIONS)},
        top=LABELS[predictions.top[row]],
        confidence=None if predictions.confidence is None else round(float(predictions.confidence[row]), 3),
        sentiment=round(float(predictions.sentiment[row]), 3),
        used=list(shares),
        contributions=shares,
        topic=topic,
    )
