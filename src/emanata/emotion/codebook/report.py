"""How good a label is, beside the constant that always gives the commonest class or the median."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn import metrics

from emanata.emotion.codebook.definition import Definition, Value
from emanata.script.table import label_text
from emanata.script.text import format_table, printable

RESAMPLES = 1000
MOST_CLASSES = 12
TITLES = {
    "accuracy": "accuracy",
    "recall": "mean recall",
    "macro_f1": "macro F1",
    "kappa": "Cohen's kappa",
    "auc": "AUC",
    "mae": "MAE",
    "correlation": "correlation",
    "r2": "R²",
}


@dataclass
class LabelReport:
    label: str
    kind: str
    rows: int
    folds: str | None
    """What the folds of a cross-validation were made of, or `None` for a saved model's figures."""
    figures: dict[str, float]
    constant: dict[str, float]
    constant_value: Value
    interval: list[float]
    """The 95% interval of the accuracy, or of a number's MAE."""
    beats_constant: bool
    """Whether the interval of its gain over the constant, in that figure, lies above zero."""
    classes: dict[str, dict[str, float]]
    """Each class's rows, precision and recall, the commonest first."""
    tables: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def judge(
    label: Definition,
    true: Sequence[Value],
    said: Sequence[Value],
    confidence: np.ndarray,
    groups: np.ndarray,
    folds: str | None,
) -> LabelReport:
    """Intervals come from resampling whole `groups`."""
    classes = {}
    constant: Value
    if label.kind == "number":
        truth, answers = np.array(true, float), np.array(said, float)
        constant = float(np.median(truth))
        always = np.full(len(truth), constant)
        figures, baseline = _number_figures(truth, answers), _number_figures(truth, always)
        main = abs(truth - answers)
        gain = abs(truth - always) - main
    else:
        names = list(dict.fromkeys([*(value for value, _ in Counter(true).most_common()), *said]))
        truth, answers = (np.array([names.index(value) for value in own]) for own in (true, said))
        constant, always = names[0], np.zeros_like(truth)
        figures, baseline = _class_figures(truth, answers), _class_figures(truth, always)
        if len(names) == len(set(true)) == 2:
            probability = np.where(answers == 1, confidence, 1 - confidence)
            figures["auc"], baseline["auc"] = float(metrics.roc_auc_score(truth, probability)), 0.5
        main = (truth == answers).astype(float)
        gain = main - (truth == always)
        precision, recall, _, rows = metrics.precision_recall_fscore_support(truth, answers, zero_division=0)
        classes = {
            label_text(name): {
                "rows": int(rows[at]),
                "precision": float(precision[at]),
                "recall": float(recall[at]),
            }
            for at, name in enumerate(names)
        }
    interval, beats = _interval(main, groups), _interval(gain, groups)[0] > 0
    return LabelReport(
        label.name, label.kind, len(true), folds, figures, baseline, constant, interval, beats, classes
    )


def report_text(report: LabelReport) -> str:
    """Safe to print in a terminal."""
    how = f"cross-validated by holding out {report.folds}" if report.folds else "scored by the saved model"
    title = f"{report.label} ({report.kind}): {report.rows:,} rows of {', '.join(report.tables)}, {how}"
    rows = [
        [TITLES[name], f"{value:.3f}", "", f"{report.constant[name]:.3f}"]
        for name, value in report.figures.items()
    ]
    rows[0][2] = "{:.3f} to {:.3f}".format(*report.interval)
    headings = ["", "model", "95% interval", f"always {label_text(report.constant_value)}"]
    parts = [printable(title), format_table(rows, headings)]
    if report.classes:
        shown = list(report.classes.items())[:MOST_CLASSES]
        rows = [
            [name, f"{own['rows']:,}", f"{own['precision']:.3f}", f"{own['recall']:.3f}"]
            for name, own in shown
        ]
        more = len(report.classes) - len(shown)
        table = format_table(rows, ["class", "rows", "precision", "recall"])
        parts.append(table + f"\nand {more:,} more classes" * bool(more))
    verdict = [] if report.beats_constant else ["It is not clearly better than the constant."]
    return "\n\n".join(filter(None, [*parts, "\n".join(map(printable, verdict + report.notes))]))


def _class_figures(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    """Means are over the classes that occur."""
    means = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    return {
        "accuracy": float(metrics.accuracy_score(truth, answers)),
        "recall": float(metrics.recall_score(truth, answers, **means)),
        "macro_f1": float(metrics.f1_score(truth, answers, **means)),
        "kappa": float(metrics.cohen_kappa_score(truth, answers)) if np.ptp(truth) else 0.0,
    }


def _number_figures(truth: np.ndarray, answers: np.ndarray) -> dict[str, float]:
    return {
        "mae": float(metrics.mean_absolute_error(truth, answers)),
        "correlation": float(np.corrcoef(truth, answers)[0, 1]) if np.ptp(truth) and np.ptp(answers) else 0.0,
        "r2": float(metrics.r2_score(truth, answers)) if np.ptp(truth) else 0.0,
    }


def _interval(values: np.ndarray, groups: np.ndarray) -> list[float]:
    member = np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(member, values), np.bincount(member)
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    return np.quantile([sums[drawn].sum() / sizes[drawn].sum() for drawn in draws], [0.025, 0.975]).tolist()
