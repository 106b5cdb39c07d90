"""The chance that a line's top label is right: Platt scaling, fitted on `valid`."""

import numpy as np
from scipy import optimize, special

PENALTY = 3.0  # worth some tens of rows, so that a tiny `valid` moves little
STRANGE = 0.45  # about how often a voice alone is understood in a corpus that training lacked


def evidence(logits: np.ndarray, used: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Per row: the top label and its log odds, the inputs used, and the trust in the speaker's mean."""
    odds = special.logit(special.softmax(logits, axis=1).max(axis=1).clip(1e-4, 1 - 1e-4))[:, None]
    top = np.eye(logits.shape[1])[logits.argmax(axis=1)]
    return np.hstack([odds, np.ones_like(odds), top, used, odds * used, trust[:, None]])


def confidence(evidence: np.ndarray, weights: list[float], strangeness: np.ndarray | float = 0) -> np.ndarray:
    """With weights of zero, this is the network's own probability. A strange voice lowers it."""
    fitted = special.expit(evidence[:, 0] + evidence @ _padded(weights, evidence))
    return fitted - strangeness * np.maximum(fitted - STRANGE, 0)


def fit_confidence(evidence: np.ndarray, right: np.ndarray, start: list[float]) -> list[float]:
    """A logistic regression that is drawn towards `start`, so that what `valid` lacks stays as it was."""
    before = _padded(start, evidence)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, moved = evidence[:, 0] + evidence @ weights, weights - before
        error = np.logaddexp(0, odds).sum() - odds @ right + PENALTY * moved @ moved
        return error, evidence.T @ (special.expit(odds) - right) + 2 * PENALTY * moved

    return optimize.minimize(loss, before, jac=True, method="L-BFGS-B").x.round(4).tolist()


def _padded(weights: list[float], evidence: np.ndarray) -> np.ndarray:
    """A model gives no weight to evidence that it was not fitted with."""
    return np.pad(np.array(weights, float), (0, evidence.shape[1] - len(weights)))
