"""The figures, from arrays with a row per utterance. Each takes row weights, which is how it is resampled."""

import numpy as np
from scipy import special

from emanata.emotion.settings import CLEAR, LABELS, NEUTRAL, SENTIMENT, Thresholds
from emanata.script import EMOTIONS

CANDIDATES = special.expit(np.linspace(-6, 4, 81))  # a faint, rare emotion has a very low score
BINS = 10

Figures = dict[str, float]


def sentiment_figures(predicted: np.ndarray, true: np.ndarray, weights: np.ndarray) -> Figures:
    """As MOSEI is scored: Acc-2 with neutral as non-negative, then without neutral rows."""
    known = ~np.isnan(true)
    if not known.any():
        return {}
    predicted, true, weights = predicted[known], true[known], weights[known]
    classes = [np.round(values.clip(-3, 3)) for values in (predicted, true)]
    ours, theirs = (values - _mean(values, weights) for values in (predicted, true))
    spread = np.sqrt(_mean(ours**2, weights) * _mean(theirs**2, weights))
    return {
        "acc2": _mean((predicted >= 0) == (true >= 0), weights),
        "acc2_nonzero": _mean((predicted >= 0) == (true > 0), weights * (true != 0)),
        "acc7": _mean(classes[0] == classes[1], weights),
        "mae": _mean(np.abs(predicted - true), weights),
        "correlation": _mean(ours * theirs, weights) / spread if spread > 1e-6 else np.nan,
    }


def presence_figures(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray, cuts: Thresholds
) -> Figures:
    """Per emotion that occurs, however faintly, as `figure.emotion`, and their means."""
    found: dict[str, Figures] = {}
    for column, emotion in enumerate(EMOTIONS):
        known = ~np.isnan(labels[:, column])
        probability, true, own = probabilities[known, column], labels[known, column] > 0, weights[known]
        if own[true].any():
            found[emotion] = {
                "weighted_f1": weighted_f1(probability >= cuts.weighted[column], true, own),
                "positive_f1": positive_f1(probability >= cuts.positive[column], true, own),
                "positive_recall": _mean(probability >= cuts.positive[column], own * true),
                "auc": auc(probability, true, own),
                "calibration_error": calibration_error(probability, labels[known, column] >= CLEAR, own),
            }
    figures = {}
    for name in next(iter(found.values()), {}):
        figures[name] = _mean_of_known([own[name] for own in found.values()])
        figures |= {f"{name}.{emotion}": own[name] for emotion, own in found.items()}
    return figures


def choice_figures(
    top: np.ndarray, confidence: np.ndarray | None, labels: np.ndarray, weights: np.ndarray
) -> Figures:
    """Of `top`, which is chosen among all seven. Recall and F1 need a table with one label a row."""
    known, right = judged(top, labels)
    if not known.any():
        return {}
    top, weights, clear = top[known], weights[known], labels[known, :SENTIMENT] >= CLEAR
    figures = {"accuracy": _mean(right, weights)}
    if confidence is not None:
        figures["confidence_error"] = calibration_error(confidence[known], right, weights)
    if (clear.sum(axis=1) != 1).any():
        return figures
    true = clear.argmax(axis=1)
    f1 = np.array([positive_f1(top == label, true == label, weights) for label in range(SENTIMENT)])
    recalls = {
        f"recall.{LABELS[label]}": _mean(right, weights * (true == label)) for label in np.unique(true)
    }
    return (
        figures
        | {"top_f1": _mean(f1[true], weights), "recall": _mean_of_known([*recalls.values()])}
        | recalls
    )


def judged(top: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have every label known, and for those, whether `top` is among the clear ones."""
    known = ~np.isnan(labels[:, :SENTIMENT]).any(axis=1)
    return known, labels[known, top[known]] >= CLEAR


def positive_f1(said: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    total = weights @ said + weights @ true
    return float(2 * (weights @ (said & true)) / total) if total else 0.0


def weighted_f1(said: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    """The paper's figure: the F1 of "present" and of "absent", weighted by how common each is."""
    share = _mean(true, weights)
    return share * positive_f1(said, true, weights) + (1 - share) * positive_f1(~said, ~true, weights)


def auc(probability: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    _, rank = np.unique(probability, return_inverse=True)
    positives, negatives = np.bincount(rank, weights * true), np.bincount(rank, weights * ~true)
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (negatives.cumsum() - negatives / 2) / pairs) if pairs else np.nan


def calibration_error(probability: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    """The mean gap between score and observed share, over ten equal bins."""
    bins = np.minimum((probability * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, weights * (probability - true))).sum() / max(weights.sum(), 1))


def best_thresholds(probabilities: np.ndarray, labels: np.ndarray) -> Thresholds:
    """An emotion that never occurs keeps 0.5."""
    best = Thresholds()
    for column in range(NEUTRAL):
        known = ~np.isnan(labels[:, column])
        probability, true = probabilities[known, column], labels[known, column] > 0
        if true.any():
            for figure, chosen in ((weighted_f1, best.weighted), (positive_f1, best.positive)):
                scores = [figure(probability >= cut, true, np.ones(len(true))) for cut in CANDIDATES]
                # Judged with its neighbours, since the single best threshold is mostly luck.
                smooth = np.convolve(np.pad(scores, 1, mode="edge"), [1, 2, 1], mode="valid")
                chosen[column] = round(float(CANDIDATES[smooth.argmax()]), 4)
    return best


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ values / weights.sum()) if weights.any() else np.nan


def _mean_of_known(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else np.nan
