"""Stage two: fit the fusion network on `train`, then its calibration and thresholds on `valid`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from emanata.emotion.confidence import fit_confidence
from emanata.emotion.evaluation.metrics import best_thresholds, judged
from emanata.emotion.model import EmotionModel
from emanata.emotion.network.batches import Batches, scaled
from emanata.emotion.network.fusion import SENSES, SOURCES, Fusion, Inputs, Outputs
from emanata.emotion.settings import Part
from emanata.emotion.training.loop import Stage, TrainingRun, run_stage
from emanata.emotion.training.losses import (
    alignment_loss,
    label_loss,
    ordinary_loss,
    paper_loss,
    prior,
    sign_loss,
)
from emanata.emotion.training.sampling import Draw, Labelled, draw, plain_draw
from emanata.script import MODALITIES

BATCH, DECAY = 128, 0.3
RATE, FURTHER_RATE = 5e-4, 2e-4  # for a new network, and for one that is trained further
PAPER_BATCH, PAPER_RATE = 64, 1e-4
LEAST_STEPS_A_PASS = 25  # a small table is gone through several times
ALIGNMENT_WEIGHT = 0.05
TUNED_VOICE_WEIGHT = 0.3  # tuned layers have learnt the training speakers by heart, so they count for less
CALIBRATION_BATCH, CALIBRATION_RATE, CALIBRATION_PASSES = 256, 0.03, 5
CALIBRATION_PRIOR = 3.0  # worth about this many rows, so that a tiny `valid` moves little


@dataclass(frozen=True)
class Batch:
    source: Batches
    draw: Draw
    examples: Tensor
    labels: Tensor
    ordinary: Tensor
    """Whether each example has the voice of unlabelled, ordinary talking."""

    def inputs(self) -> Inputs:
        drawn, chosen = self.draw, self.examples
        return self.source.inputs(drawn.words[chosen], drawn.delivery[chosen], drawn.hidden[chosen])

    def trust(self) -> Tensor:
        return self.draw.trust[self.examples].to(self.labels.device)


def fit(model: EmotionModel, train: Labelled, valid: Labelled, epochs: int, run: TrainingRun) -> None:
    """Give the model a network for this data, which starts from all that its present one knows."""
    torch.manual_seed(run.seed)
    rate = FURTHER_RATE if model.network.sizes else RATE
    network = model.network = _grown(model, train).to(run.accelerator.device)
    without = model.settings.without
    scaled_train, scaled_valid = (
        replace(each, features=scaled(each.features, network)) for each in (train, valid)
    )
    voices = [_labelled_voices(each) for each in (scaled_train, scaled_valid)]
    if network.familiarity and all(map(len, voices)):
        network.familiarity.fit(*voices)
    if model.settings.paper:
        _fit_as_the_paper(network, scaled_train, scaled_valid, without, epochs, run)
    else:
        inherited = [parameter.detach().clone() for parameter in network.fitted_on_valid()]
        _fit_weights(network, scaled_train, scaled_valid, without, epochs, rate, run)
        _calibrate(network, scaled_valid, without, inherited, run)
        _fit_confidence(model, valid)
    model.settings.thresholds = best_thresholds(
        model.predict(valid.features).probabilities, valid.labels.numpy()
    )


def _labelled_voices(data: Labelled) -> Tensor:
    """Ordinary speech stays unfamiliar, since the network has heard no emotion in it."""
    rows = data.features.has("voice") & ~data.ordinary
    return data.features.columns["voice"].take(rows) if rows.any() else torch.empty(0)


def _grown(model: EmotionModel, train: Labelled) -> Fusion:
    old, columns = model.network, train.features.columns
    sizes = {name: column.values.shape[1] for name, column in columns.items()} | old.sizes
    settings = model.settings
    settings.version, settings.sizes, settings.doubts_face = 2, sizes, True
    settings.history = "text" in sizes and not settings.paper
    settings.dialogue = settings.history and (settings.dialogue or bool(train.features.dialogue.any()))
    network = Fusion(settings)
    network.heads.bias.data = prior(train.labels)
    if old.sizes:
        shapes = {name: weight.shape for name, weight in network.state_dict().items()}
        kept = {name: weight for name, weight in old.state_dict().items() if shapes.get(name) == weight.shape}
        network.load_state_dict(kept, strict=False)
    for name in set(sizes) - set(old.sizes):
        network.scalers[name].fit(columns[name].values)  # type: ignore[operator]
    if network.familiarity and "voice" not in old.sizes:
        width = network.familiarity.size
        network.scalers["voice"].get_buffer("deviation")[2 * width : 4 * width] /= TUNED_VOICE_WEIGHT
    return network


def _fit_weights(
    network: Fusion,
    train: Labelled,
    valid: Labelled,
    without: Collection[Part],
    epochs: int,
    rate: float,
    run: TrainingRun,
) -> None:
    network.requires_grad_(True)
    for parameter in network.fitted_on_valid():
        parameter.requires_grad_(False).zero_()
    judges = _batches(network, valid, without, BATCH, np.random.default_rng(run.seed))

    def loss(batch: Batch) -> Tensor:
        inputs = batch.inputs()
        outputs = network.train()(inputs, batch.trust())
        errors = _errors(outputs.scores, batch.labels) + _errors_alone(batch, inputs, outputs)
        talking = batch.ordinary & inputs.present["voice"]
        errors = errors + talking * ordinary_loss(outputs.terms[:, SOURCES.index("voice")])
        return errors.mean() + ALIGNMENT_WEIGHT * _alignment(batch, inputs, outputs)

    def valid_loss() -> float:
        network.eval()
        losses = [_errors(network(each.inputs(), each.trust()).scores, each.labels) for each in judges]
        return torch.cat(losses).mean().item()

    weights = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=rate, weight_decay=DECAY, fused=True)
    run_stage(
        Stage(
            "fusion",
            epochs,
            optimizer,
            lambda rng: _batches(network, train, without, BATCH, rng),
            loss,
            valid_loss,
        ),
        run,
    )


def _fit_as_the_paper(
    network: Fusion,
    train: Labelled,
    valid: Labelled,
    without: Collection[Part],
    epochs: int,
    run: TrainingRun,
) -> None:
    """Each row as it is, under Adam. Alignment stands in for the pretraining of the paper's backbone."""

    def batches(data: Labelled, rng: np.random.Generator) -> list[Batch]:
        return _batches(network, data, without, PAPER_BATCH, rng, plain_draw)

    def loss(batch: Batch) -> Tensor:
        inputs = batch.inputs()
        outputs = network.train()(inputs)
        return paper_loss(outputs.scores, batch.labels).mean() + ALIGNMENT_WEIGHT * _alignment(
            batch, inputs, outputs
        )

    def valid_loss() -> float:
        judges = batches(valid, np.random.default_rng(run.seed))
        losses = [paper_loss(network.eval()(each.inputs()).scores, each.labels) for each in judges]
        return torch.cat(losses).mean().item()

    for parameter in network.fitted_on_valid():
        parameter.requires_grad_(False)
    weights = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(weights, lr=PAPER_RATE, fused=True)
    run_stage(Stage("fusion", epochs, optimizer, partial(batches, train), loss, valid_loss), run)


def _calibrate(
    network: Fusion, valid: Labelled, without: Collection[Part], inherited: list[Tensor], run: TrainingRun
) -> None:
    """What `valid` has no rows for, such as faces in a table of text, stays as inherited."""
    network.requires_grad_(False)
    parameters = [
        parameter.copy_(value).requires_grad_(True)
        for parameter, value in zip(network.fitted_on_valid(), inherited, strict=True)
    ]

    def batches(rng: np.random.Generator) -> list[Batch]:
        return _batches(network, valid, without, CALIBRATION_BATCH, rng)

    def loss(batch: Batch) -> Tensor:
        moved = sum((now - before).square().sum() for now, before in zip(parameters, inherited, strict=True))
        penalty = CALIBRATION_PRIOR * moved / len(valid.labels)
        return _errors(network.eval()(batch.inputs()).scores, batch.labels).mean() + penalty

    optimizer = torch.optim.Adam(parameters, lr=CALIBRATION_RATE)
    run_stage(Stage("calibration", CALIBRATION_PASSES, optimizer, batches, loss, valid_loss=None), run)


def _fit_confidence(model: EmotionModel, valid: Labelled) -> None:
    """On every row as it is, and on the recorded ones also as a lone clip and with no words."""
    evidence, right = [], []
    recorded = valid.features.has("voice") | valid.features.has("face")
    cases: list[tuple[Labelled, tuple[Part, ...]]] = [(valid, ())]
    if recorded.any():
        clips = valid.subset(recorded)
        cases += [(clips, ("speaker",)), (clips, ("speaker", "text", "topic", "context"))]
    for data, without in cases:
        predictions = model.predict(data.features, without)
        known, correct = judged(predictions.top, data.labels.numpy())
        evidence.append(predictions.evidence[known])
        right.append(correct)
    if any(map(len, right)):
        settings = model.settings
        settings.confidence = fit_confidence(np.vstack(evidence), np.hstack(right), settings.confidence)


def _batches(
    network: Fusion,
    data: Labelled,
    without: Collection[Part],
    size: int,
    rng: np.random.Generator,
    draw: Callable[[Labelled, np.random.Generator], Draw] = draw,
) -> list[Batch]:
    batches: list[Batch] = []
    while len(batches) < LEAST_STEPS_A_PASS:
        drawn = draw(data, rng)
        source = Batches(network.eval(), data.features, drawn.groups, without)
        labels = data.labels[drawn.labelled].to(source.device)
        ordinary = data.ordinary[drawn.delivery].to(source.device)
        batches += [
            Batch(source, drawn, each, labels[each], ordinary[each])
            for each in torch.arange(len(labels)).split(size)
        ]
    return batches


def _errors(scores: Tensor, labels: Tensor) -> Tensor:
    return label_loss(scores, labels) + sign_loss(scores, labels)


def _errors_alone(batch: Batch, inputs: Inputs, outputs: Outputs) -> Tensor:
    """Of voice and face each by itself. Else the stronger explains a clip and the other learns little."""
    own = batch.draw.delivery[batch.examples] == batch.draw.labelled[batch.examples]
    both = inputs.present["voice"] & inputs.present["face"] & own.to(batch.labels.device)
    bias = outputs.scores - outputs.terms.sum(dim=1)
    alone = (outputs.terms[:, SOURCES.index(sense)] + bias for sense in SENSES)
    return both * sum(label_loss(scores, batch.labels) for scores in alone)


def _alignment(batch: Batch, inputs: Inputs, outputs: Outputs) -> Tensor:
    """Between each two modalities of the clips that came with both. The same words are partners too."""
    words, delivery = batch.draw.words[batch.examples], batch.draw.delivery[batch.examples]
    device = outputs.scores.device
    total = torch.zeros((), device=device)
    for (first, one), (second, other) in combinations(enumerate(MODALITIES), 2):
        paired = inputs.present[one] & inputs.present[other] & (words == delivery).to(device)
        if paired.sum() > 1:
            sample = inputs.vectors[one][paired, :16]
            same = (sample[:, None] - sample[None]).abs().amax(dim=2) < 1e-2
            total = total + alignment_loss(
                outputs.embeddings[paired, first], outputs.embeddings[paired, second], same
            )
    return total
