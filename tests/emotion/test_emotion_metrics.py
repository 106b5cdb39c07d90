import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from emanata.emotion.confidence import confidence, evidence, fit_confidence
from emanata.emotion.evaluation import metrics
from emanata.emotion.settings import Thresholds


@given(st.integers(0, 10_000))
def test_weighted_figures_match_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    true = np.array([True, False, *(generator.random(30) < 0.3)])
    probability, weights = generator.random(32).round(1), generator.integers(1, 4, 32).astype(float)
    said = probability >= 0.5
    assert metrics.weighted_f1(said, true, weights) == pytest.approx(
        reference.f1_score(true, said, average="weighted", sample_weight=weights)
    )
    assert metrics.positive_f1(said, true, weights) == pytest.approx(
        reference.f1_score(true, said, sample_weight=weights)
    )
    assert metrics.auc(probability, true, weights) == pytest.approx(
        reference.roc_auc_score(true, probability, sample_weight=weights)
    )


def test_sentiment_is_scored_as_mosei_is():
    true = np.array([0.0, 0.0, 1.0, -2.6, np.nan])
    predicted = np.array([0.2, -0.2, 1.6, -3.9, 3.0])
    figures = metrics.sentiment_figures(predicted, true, np.ones(5))
    assert (figures["acc2"], figures["acc2_nonzero"], figures["acc7"]) == (0.75, 1.0, 0.75)
    assert figures["mae"] == pytest.approx((0.2 + 0.2 + 0.6 + 1.3) / 4)
    assert figures["correlation"] == pytest.approx(np.corrcoef(predicted[:4], true[:4])[0, 1])


def test_mean_recall_counts_each_label_once_and_a_label_outside_the_table_is_wrong():
    labels = np.eye(8)[[0, 0, 0, 1]]
    figures = metrics.choice_figures(np.array([0, 0, 0, 3]), None, labels, np.ones(4))
    assert figures == {
        "accuracy": 0.75,
        "top_f1": 0.75,
        "recall": 0.5,
        "recall.happy": 1.0,
        "recall.sad": 0.0,
    }


def test_unknown_labels_are_not_absent_ones():
    labels = np.full((3, 8), np.nan)
    labels[:2, 0] = 1, 0
    probabilities = np.tile([[0.9], [0.1], [0.9]], 7)
    figures = metrics.presence_figures(probabilities, labels, np.ones(3), Thresholds())
    assert figures["positive_f1"] == 1.0
    assert figures["calibration_error"] == pytest.approx(0.1)
    assert "positive_f1.sad" not in figures


def test_thresholds_follow_the_scores():
    labels = np.zeros((40, 8))
    labels[:10, 2] = 1
    probabilities = np.where(labels[:, :7] > 0, 0.3, 0.1)
    best = metrics.best_thresholds(probabilities, labels)
    assert 0.1 < best.positive[2] <= 0.3
    assert best.positive[0] == 0.5


def test_confidence_of_an_overconfident_model_is_calibrated_on_new_rows():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(6000, 7))
    true = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    right, clues = logits.argmax(axis=1) == true, evidence(4 * logits, np.ones((6000, 3)), np.zeros(6000))
    fitted = fit_confidence(clues[:3000], right[:3000], [])

    def error(weights):
        return metrics.calibration_error(confidence(clues[3000:], weights), right[3000:], np.ones(3000))

    assert error(fitted) < 0.04 < 0.3 < error([0.0] * len(fitted))


def test_confidence_follows_the_trust_in_a_speakers_mean():
    rng = np.random.default_rng(0)
    trust = rng.integers(2, size=4000).astype(float)
    clues = evidence(np.tile([2.0, *[0] * 6], (4000, 1)), np.ones((4000, 3)), trust)
    fitted = fit_confidence(clues, rng.random(4000) < 0.5 + 0.3 * trust, [0.0] * 15)
    assert confidence(clues, fitted) == pytest.approx(0.5 + 0.3 * trust, abs=0.03)
