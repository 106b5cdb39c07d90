"""Reports as tables for a terminal."""

from collections.abc import Sequence

from emanata.emotion.evaluation.ablations import Ablation
from emanata.emotion.evaluation.metrics import Figures
from emanata.emotion.evaluation.report import Report
from emanata.emotion.settings import LABELS
from emanata.script import EMOTIONS
from emanata.script.text import format_table, printable

TITLES = {
    "acc2": "Acc-2",
    "acc2_nonzero": "Acc-2, no neutral",
    "acc7": "Acc-7",
    "mae": "MAE",
    "correlation": "Correlation",
    "accuracy": "Accuracy",
    "recall": "Mean recall",
    "top_f1": "Weighted F1 of top",
    "confidence_error": "Calibration error of confidence",
    "weighted_f1": "Weighted F1",
    "positive_f1": "Positive F1",
    "positive_recall": "Positive recall",
    "auc": "AUC",
    "calibration_error": "Calibration error",
}
NOT_PERCENT = ("mae", "correlation", "auc", "calibration_error", "confidence_error")
BRIEF = (
    "acc2_nonzero",
    "acc7",
    "mae",
    "correlation",
    "recall",
    "top_f1",
    "weighted_f1",
    "positive_f1",
    "auc",
)


def report_text(report: Report) -> str:
    used = ", ".join(f"{name} in {count}" for name, count in report.used.items() if count) or "no input"
    heading = (
        f"{printable(report.table)}, {report.split}: {report.rows} rows, with {used}\n"
        f"Thresholds from {report.thresholds_from}. Intervals resample {report.resampled}."
    )
    overall = [["", "Model", "95% interval", "Constant"]]
    for name, figure in report.figures.items():
        if name in TITLES:
            interval = f"{_number(name, figure.low)} to {_number(name, figure.high)}"
            overall.append(
                [TITLES[name], _number(name, figure.value), interval, _number(name, figure.constant)]
            )
    recalls = ["recall", *(f"recall.{label}" for label in LABELS), "confidence_error"]
    blocks = [
        heading,
        _aligned(overall),
        _by_emotion(report),
        _compared("Knowing the speaker from", report.speakers, recalls),
        _compared("Group", report.groups, BRIEF),
    ]
    return "\n\n".join(filter(None, blocks))


def ablations_text(ablations: Sequence[Ablation]) -> str:
    blocks = []
    for table in ablations[0].tables:
        rows = {each.name: each.tables[table] for each in ablations if each.tables}
        blocks.append(_compared(table, rows, BRIEF))
        blocks.append(_compared("Weighted F1", rows, [f"weighted_f1.{emotion}" for emotion in EMOTIONS]))
    if skipped := [each.name for each in ablations if not each.tables]:
        blocks.append(f"Not run, as the data lacks the part: {', '.join(skipped)}.")
    return "\n\n".join(filter(None, blocks))


def _by_emotion(report: Report) -> str:
    names = [name for name in TITLES if any(f"{name}.{label}" in report.figures for label in LABELS)]
    rows = [["Model (constant)", *(TITLES[name].replace("Mean recall", "Recall") for name in names)]]
    for label in LABELS:
        found = {name: report.figures.get(f"{name}.{label}") for name in names}
        if any(found.values()):
            cells = [
                f"{_number(name, figure.value)} ({_number(name, figure.constant)})" if figure else "-"
                for name, figure in found.items()
            ]
            rows.append([label, *cells])
    return _aligned(rows)


def _compared(corner: str, rows: dict[str, Figures], names: Sequence[str]) -> str:
    names = [name for name in names if any(name in figures for figures in rows.values())]
    titles = [TITLES.get(name) or name.partition(".")[2] for name in names]
    body = [[row, *(_number(name, figures.get(name)) for name in names)] for row, figures in rows.items()]
    return _aligned([[corner, *titles], *body]) if names else ""


def _number(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if name.partition(".")[0] in NOT_PERCENT else f"{100 * value:.1f}"


def _aligned(rows: list[list[str]]) -> str:
    """The first row is the header. Empty if there is no other."""
    return format_table(rows[1:], rows[0], "plain", numbers=True) if rows[1:] else ""
