"""The stages of training, in order: adapters, topics, the fusion network, and its calibration."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from emanata import cache
from emanata.checkpoint import Checkpoints
from emanata.emotion.codebook.storage import check_retraining
from emanata.emotion.model import SETTINGS_FILE, EmotionModel
from emanata.emotion.network.fusion import Fusion
from emanata.emotion.settings import NEUTRAL, PARTS, EncoderSettings, ModelSettings, TrainOptions
from emanata.emotion.topics import fit_topics
from emanata.emotion.training import tuning
from emanata.emotion.training.data import labelled_splits, ordinary_utterances, training_utterances
from emanata.emotion.training.fitting import fit
from emanata.emotion.training.loop import TrainingRun
from emanata.emotion.utterances import LineInScene, table_name
from emanata.errors import EmanataError, InputError
from emanata.recording.signals import SETTINGS
from emanata.recording.table import Columns
from emanata.script import MODALITIES


def train(
    tables: Sequence[Path], output: Path, options: TrainOptions | None = None, columns: Columns | None = None
) -> EmotionModel:
    """Train a model and save it in the folder `output`. After a kill, the same call carries on."""
    options = options or TrainOptions()
    _check_output(output)
    check_retraining(output, options.start)
    accelerator = Accelerator(cpu=options.cpu)
    model = _starting_model(options, accelerator.device)
    utterances = training_utterances(tables, options.seed, columns)
    utterances += ordinary_utterances(options.ordinary_speech)
    checkpoints = Checkpoints(output / "unfinished", _run_name(utterances, options))
    run = TrainingRun(accelerator, options.seed, checkpoints)
    settings, without = model.settings, set(options.without)

    _tune_encoders(model, utterances, options, run)
    if not model.topics and not without & {"text", "topic"}:
        model.topics = fit_topics(utterances, options.topic_counts, options.seed)
    if model.topics:
        settings.vocabulary, settings.topics = model.topics.vocabulary, model.topics.top_words()
    train_rows, valid_rows = labelled_splits(utterances, model.features(utterances, without))
    known = {*train_rows.features.columns, *settings.sizes}
    settings.without = [
        part for part in PARTS if part in without or (part in MODALITIES and part not in known)
    ]
    knew_neutral = bool(options.start) and settings.knows_neutral
    sees_neutral = bool((train_rows.labels[:, NEUTRAL] > 0).any()) and not settings.paper
    settings.knows_neutral = knew_neutral or sees_neutral
    fit(model, train_rows, valid_rows, options.epochs, run)

    settings.signals = SETTINGS  # type: ignore[assignment]
    settings.trained_on = list(dict.fromkeys([*settings.trained_on, *map(table_name, tables)]))
    model.save(output)
    checkpoints.clear()
    return model


def _check_output(output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise InputError(output, "is a file, but a model is saved as a folder")
    if (output / "model.safetensors").exists() and not (output / SETTINGS_FILE).exists():
        raise InputError(output, "holds another kind of model; choose an empty folder")


def _starting_model(options: TrainOptions, device: torch.device) -> EmotionModel:
    if options.start:
        if options.text_encoder or options.voice_encoder:
            raise EmanataError("a model that is trained further keeps its encoders")
        model = EmotionModel.load(options.start)
        if options.paper and not model.settings.paper and model.settings.version > 1:  # 1 does not say
            raise InputError(
                options.start, "is not a model of the paper's design, so --plain cannot go on from it"
            )
        model.settings.paper, model.device = options.paper, device
        return model
    settings = ModelSettings(paper=options.paper)
    settings.text = _absolute(options.text_encoder or settings.text)
    settings.voice = _absolute(options.voice_encoder or settings.voice)
    return EmotionModel(settings, Fusion(settings), device=device)


def _absolute(encoder: EncoderSettings) -> EncoderSettings:
    """So that the model finds an encoder's folder from any working directory."""
    folder = Path(encoder.name)
    return encoder.model_copy(update={"name": str(folder.resolve())}) if folder.is_dir() else encoder


def _tune_encoders(
    model: EmotionModel, utterances: list[LineInScene], options: TrainOptions, run: TrainingRun
) -> None:
    labelled = [each for each in utterances if not np.isnan(each.labels).all()]
    if options.text_epochs and "text" not in options.without and any(each.text for each in labelled):
        torch.manual_seed(options.seed)  # fresh adapters are random
        examples = tuning.text_examples(model.text_encoder, labelled)
        tuning.tune("text", model.text_encoder, examples, options.text_epochs, options.tune_rows, run)
        model.adapters["text"] = model.text_encoder.adapters()
    recorded = [each for each in labelled if each.scene.kind == "recording"]
    if options.voice_epochs and "voice" not in options.without and recorded:
        torch.manual_seed(options.seed)
        examples = tuning.voice_examples(model.voice_encoder, recorded)
        tuning.tune("voice", model.voice_encoder, examples, options.voice_epochs, options.tune_rows, run)
        model.adapters["voice"] = model.voice_encoder.adapters()


def _run_name(utterances: list[LineInScene], options: TrainOptions) -> str:
    """Differs whenever a checkpoint would not fit: with the options, or with any row."""
    rows = [
        (
            each.scene.source.name,
            each.line.start,
            each.line.end,
            each.line.speaker,
            each.text,
            each.split,
            each.labels,
        )
        for each in utterances
    ]
    return cache.key(asdict(options), [(*row[:-1], row[-1].tolist()) for row in rows])
