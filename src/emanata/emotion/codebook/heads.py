"""One label's linear head: logistic or ridge regression, whose penalty is chosen by cross-validation."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import cross_val_predict

from emanata.emotion.codebook.folds import Groupings, make_folds
from emanata.emotion.codebook.inputs import Blocks
from emanata.errors import ModelError
from emanata.script import MODALITIES

INNER_FOLDS = 4
PENALTIES = (100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.001)
COMPONENTS = 256  # they keep nearly all that some hundreds of rows can teach, and bound the time for more
FARTHEST = 5.0  # deviations
SIDE_WEIGHT = 0.5  # of the blocks other than the encoders' own. More did worse on meld's `valid`


@dataclass(frozen=True)
class Head:
    arrays: dict[str, np.ndarray]
    """The `bias`, and for each block its `BLOCK.mean`, `BLOCK.deviation` and `BLOCK.weights`."""

    def scores(self, blocks: Blocks) -> np.ndarray:
        """A column per class, or one for a number. A block that is missing counts as its mean."""
        total = self.arrays["bias"]
        for name, values in blocks.items():
            if (weights := self.arrays.get(f"{name}.weights")) is not None:
                if len(weights) != values.shape[1]:
                    raise ModelError("these labels are of another version of Emanata; train them again")
                mean, deviation = self.arrays[f"{name}.mean"], self.arrays[f"{name}.deviation"]
                total = total + _standardised(values, mean, deviation) @ weights
        return total

    def probabilities(self, blocks: Blocks) -> np.ndarray:
        return softmax(self.scores(blocks), axis=1)


def fit_head(blocks: Blocks, targets: np.ndarray, classes: int, ways: Groupings, seed: int) -> Head:
    """`targets` number the classes from 0. With no `classes`, they are the values of a number."""
    arrays: dict[str, np.ndarray] = {}
    parts, gains = {}, {}
    for name, values in blocks.items():
        present = values[~np.isnan(values[:, 0])]
        if len(present) and (deviation := present.std(axis=0)).max() > 1e-6:
            mean, deviation = present.mean(axis=0), deviation.clip(min=0.01 * deviation.mean())
            arrays |= {f"{name}.mean": mean, f"{name}.deviation": deviation}
            # So that a block counts by its kind, and not by its length.
            gains[name] = (1 if name in MODALITIES else SIDE_WEIGHT) / len(mean) ** 0.5
            parts[name] = _standardised(values, mean, deviation) * gains[name]
    if not parts:
        raise ModelError("the labelled rows all read alike to the model, so there is nothing to learn from")
    joined = np.hstack(list(parts.values()))
    pca = PCA(min(COMPONENTS, *joined.shape), random_state=seed).fit(joined)
    coefficients, bias = _regression(pca.transform(joined).astype(float), targets, classes, ways, seed)
    weights = pca.components_.T @ coefficients
    ends = np.cumsum([part.shape[1] for part in parts.values()])
    for name, own in zip(parts, np.split(weights, ends[:-1]), strict=True):
        arrays[f"{name}.weights"] = own * gains[name]
    arrays["bias"] = bias - pca.mean_ @ weights
    return Head({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})


def _regression(
    rows: np.ndarray, targets: np.ndarray, classes: int, ways: Groupings, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights with a column per output, and the bias."""
    splits = make_folds(targets, ways, INNER_FOLDS, 1, seed, classes).splits

    def learner(penalty: float) -> LogisticRegression | Ridge:
        return LogisticRegression(C=1 / penalty, max_iter=200) if classes else Ridge(alpha=3 * penalty)

    def loss(penalty: float) -> float:
        if not classes:
            return mean_squared_error(targets, cross_val_predict(learner(penalty), rows, targets, cv=splits))
        return log_loss(
            targets, cross_val_predict(learner(penalty), rows, targets, cv=splits, method="predict_proba")
        )

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early only adds to the penalty
        warnings.filterwarnings("ignore", "Number of classes in training fold")
        fitted = learner(min(PENALTIES, key=loss)).fit(rows, targets)
    if not classes:
        return fitted.coef_[:, None], np.array([fitted.intercept_])
    # A class that these rows lack is never the answer, and of two the first has a score of zero.
    weights, bias = np.zeros((rows.shape[1], classes)), np.full(classes, -np.inf)
    bias[fitted.classes_] = 0
    scored = fitted.classes_[-len(fitted.coef_) :]
    weights[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
    return weights, bias


def _standardised(values: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.nan_to_num((values - mean) / deviation).clip(-FARTHEST, FARTHEST)
