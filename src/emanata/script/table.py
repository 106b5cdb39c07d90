"""A line as a row of a table, for the CSV export, pandas and notebooks."""

from collections.abc import Callable
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

from emanata.errors import EmanataError
from emanata.script.doubts import is_weak, sureness
from emanata.script.model import EMOTIONS, Line, Scene, Script
from emanata.script.text import printable

if TYPE_CHECKING:
    import pandas

CORNERS = ("x0", "y0", "x1", "y1")
AS_THEY_ARE = ("kind", "speaker", "text", "start", "end", "confidence", "speaker_confidence")
_SCORES = tuple(f"score_{name}" for name in ("sentiment", *EMOTIONS))
COLUMNS = (
    *("scene", "line", "panel", *AS_THEY_ARE, *CORNERS, "feeling", *_SCORES, "used"),
    *("generated", "corrected", "source", "page", "language", "feeling_confidence", "stale"),
    *("title", "page_label", "description", "described_by", "feeling_weak"),
)
_TYPES = (
    dict.fromkeys(("panel", "page", *CORNERS), "Int64")
    | dict.fromkeys(("start", "end", "confidence", "speaker_confidence", "feeling_confidence"), "float64")
    | dict.fromkeys(_SCORES, "float64")
    | dict.fromkeys(("generated", "gone"), "bool")
    | {"feeling_weak": "boolean"}
)
SHOWN_LINES, SHOWN_LETTERS = 10, 200


def row(scene: Scene, line: Line | None, panel: int | None) -> dict[str, Any]:
    """Those of `COLUMNS` and `label_columns` that a line has, or a panel in which nothing is said."""
    cells: dict[str, Any] = {
        "scene": scene.id,
        "panel": panel,
        "source": str(scene.source),
        "page": scene.page,
        "language": (line and line.language) or scene.language,
        "title": scene.title,
        "page_label": scene.page_label,
    }
    if panel is not None and (shown := scene.panels[panel]).description:
        cells |= {"description": shown.description, "described_by": shown.described_by}
    if line:
        stale = [*line.stale, *(f"translations.{code}" for code in line.outdated)]
        cells |= {"line": line.id, "generated": line.generated}
        cells |= {"corrected": " ".join(line.corrected), "stale": " ".join(stale)}
        cells |= {name: getattr(line, name) for name in AS_THEY_ARE} | feeling_cells(line)
        cells |= _label_cells(line)
        cells |= zip(CORNERS, line.box or (), strict=False)
    return cells


def feeling_cells(line: Line) -> dict[str, Any]:
    """Where no model scored the line, a part that no person set is unknown, not neutral or 0."""
    if not (feeling := line.feeling):
        return {}
    known = (not feeling.used and line.labelled) or ("top", "sentiment")
    confidence = line.top_confidence
    return {
        "feeling": feeling.top if "top" in known else None,
        "feeling_confidence": confidence,
        "feeling_weak": None if confidence is None else is_weak(confidence),
        "score_sentiment": feeling.sentiment if "sentiment" in known else None,
        "used": " ".join(feeling.used),
    } | {f"score_{name}": probability for name, probability in feeling.emotions.items()}


def label_columns(script: Script) -> list[str]:
    return sorted({name for line in script.lines() for name in _label_cells(line)})


def _label_cells(line: Line) -> dict[str, Any]:
    if not line.labels:
        return {}
    cells: dict[str, Any] = {}
    for name, label in (line.labels | line.marked).items():
        cells |= {f"labels.{name}": label.value, f"labels.{name}.confidence": label.confidence}
        cells[f"labels.{name}.by"] = "person" if name in line.marked else "model"
    return cells


def label_text(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def to_pandas(script: Script) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise EmanataError("to_pandas needs pandas; install it with `pip install pandas`") from None
    rows = [
        row(scene, line, line.panel) | {"series": scene.series, "video": line.video, "gone": scene.gone}
        for scene in script.scenes
        for line in scene.lines
    ]
    columns = [*COLUMNS, "series", "video", "gone", *label_columns(script)]
    return pandas.DataFrame(rows, columns=columns).astype(_TYPES)


def size(script: Script) -> str:
    lines = sum(len(scene.lines) for scene in script.scenes)
    speakers = {line.speaker for line in script.lines() if line.speaker}
    return f"Script (scenes: {len(script.scenes):,}, lines: {lines:,}, speakers: {len(speakers):,})"


def preview(script: Script) -> str:
    """The first lines, as HTML."""
    pairs = ((scene, line) for scene in script.scenes for line in scene.lines)
    rows = ["".join(f"<th>{name}</th>" for name in ("scene", "speaker", "text", "feeling"))]
    for scene, line in islice(pairs, SHOWN_LINES):
        text = line.text + " (generated)" * line.generated
        cells = (scene.id, line.speaker or "", text, _feeling(line))
        rows.append("".join(f'<td dir="auto" style="text-align: start">{_inert(one)}</td>' for one in cells))
    table = "".join(f"<tr>{cells}</tr>" for cells in rows)
    more = f"<p>These are the first {SHOWN_LINES} lines. <code>to_pandas()</code> gives them all.</p>"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{size(script)}</p><table>{table}</table>'
        f"{more if next(pairs, None) else ''}</div>"
    )


def _feeling(line: Line) -> str:
    if "feeling" in line.stale:
        return "to be scored again"
    cells = feeling_cells(line)
    forms: dict[str, Callable[[Any], str]] = {
        "feeling": str,
        "feeling_confidence": sureness,
        "score_sentiment": "sentiment {:+z.1f}".format,
    }
    return ", ".join(form(cells[name]) for name, form in forms.items() if cells.get(name) is not None)


def _inert(text: str) -> str:
    """A notebook would set whatever stands between two dollar signs as mathematics."""
    text = printable(text)
    return escape(text[:SHOWN_LETTERS] + "…" * (len(text) > SHOWN_LETTERS)).replace("$", "<span>$</span>")
