"""A summary as a figure, as wide as a journal's page, that still reads in grey."""

import logging
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from emanata.errors import EmanataError
from emanata.export.summary import FEELINGS, GroupSummary, Summary
from emanata.export.summary.intervals import LEAST_LINES, Estimate
from emanata.export.summary.wording import MOST_CLASSES, largest
from emanata.files import save_figure
from emanata.script.text import printable

log = logging.getLogger(__name__)

MOST_GROUPS, MOST_LABELS = 12, 4
WIDTH, ROW_HEIGHT = 7.2, 0.16  # inches
LONGEST_NAME = 32
INK, BAR, RULE = "#17456e", "#9db4c8", "#e2e2e2"
_STYLE: Any = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 6.5,
    "ytick.left": False,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
}


def plot(summary: Summary, path: Path) -> None:
    if not summary.groups:
        raise EmanataError(f"{path}: there is nothing to plot, as nobody says anything")
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        save_figure(_figure(summary), path, dpi=300)
    if path.suffix.lower() != ".svg" and any("missing from font" in str(one.message) for one in caught):
        log.warning("%s: the font lacks some letters of the names; an .svg plot keeps them as text", path)


def _figure(summary: Summary) -> Figure:
    groups, total = largest(summary, MOST_GROUPS), summary.total
    labels = list(total.labels)[:MOST_LABELS]
    bands = 1 + bool(total.emotions) + len(labels)
    caption = textwrap.wrap(_caption(summary, len(groups)), 150)
    heights = [0.7 + ROW_HEIGHT * len(groups)] * bands + [0.05 + 0.12 * len(caption)]
    figure = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    *parts, foot = figure.subfigures(bands + 1, 1, height_ratios=heights, squeeze=False)[:, 0]
    foot.text(0.01, 0.95, "\n".join(caption), va="top", size=6.5, color="#444444")
    _overview(parts.pop(0), summary, groups)
    if total.emotions:
        shares = {name: [group.emotions.get(name) for group in groups] for name in FEELINGS}
        _shares(parts.pop(0), "Likeliest emotion (% of lines)", groups, shares)
    for part, name in zip(parts, labels, strict=True):
        own = [group.labels.get(name) for group in groups]
        if classes := list(total.labels[name].shares)[:MOST_CLASSES]:
            shares = {value: [one.shares[value] if one else None for one in own] for value in classes}
            _shares(part, f"{_short(name)} (% of the lines that have this label)", groups, shares)
        else:
            [axes] = _panels(part, groups, [_short(name)])
            _dots(axes, [one.mean if one else None for one in own])
            axes.set_xlabel("Mean")
    return figure


def _overview(part: Any, summary: Summary, groups: Sequence[GroupSummary]) -> None:
    bars: dict[str, list[float]] = {"Lines": [group.lines for group in groups]}
    if summary.total.seconds:
        bars["Talk time (minutes)"] = [(group.seconds or 0) / 60 for group in groups]
    panels = _panels(part, groups, [*bars, *["Mean sentiment (−3 to +3)"] * bool(summary.total.sentiment)])
    for axes, values in zip(panels, bars.values(), strict=False):
        axes.bar_label(
            axes.barh(range(len(groups)), values, 0.65, color=BAR),
            [f"{value:,}" if isinstance(value, int) else f"{value:.1f}" if value else "" for value in values],
            padding=2,
            size=6.5,
        )
        axes.margins(x=0.15)
    panels[0].xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if summary.total.sentiment:
        panels[-1].axvline(0, color="#888888", linewidth=0.6)
        _dots(panels[-1], [group.sentiment for group in groups])


def _shares(
    part: Any, title: str, groups: Sequence[GroupSummary], shares: dict[str, list[Estimate | None]]
) -> None:
    panels = _panels(part, groups, [_short(name, 14) for name in shares])
    for axes, estimates in zip(panels, shares.values(), strict=True):
        _dots(axes, estimates, 100)
        axes.set(xlim=(-6, 106), xticks=(0, 50, 100))
    part.supxlabel(title, size=7.5)


def _panels(part: Any, groups: Sequence[GroupSummary], titles: list[str]) -> list[Any]:
    panels = list(part.subplots(1, len(titles), sharey=True, squeeze=False)[0])
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title)
    panels[0].set_yticks(range(len(groups)), [_short(group.name) for group in groups])
    panels[0].set_ylim(len(groups) - 0.4, -0.6)
    return panels


def _dots(axes: Any, estimates: Sequence[Estimate | None], scale: float = 1) -> None:
    axes.grid(axis="y", color=RULE, linewidth=0.4)
    for at, one in enumerate(estimates):
        if one is None:
            continue
        if one.low is not None and one.high is not None:
            look = ":" if one.scenes == 1 else "-"
            axes.plot([one.low * scale, one.high * scale], [at, at], look, color=INK, linewidth=1)
        fill = "white" if one.low is None else INK
        axes.plot(one.value * scale, at, "o", color=INK, markerfacecolor=fill, markersize=3.2)


def _caption(summary: Summary, shown: int) -> str:
    total, count = summary.total, len(summary.groups)
    parts = [f"By {summary.by}" + f": the {shown} of {count:,} with the most lines" * (shown < count) + "."]
    parts.append(f"In all, {total.scored:,} of {total.lines:,} lines have a current feeling.")
    if generated := summary.counts["generated"]:
        parts.append(f"Written lines left out: {generated:,}.")
    if len(total.labels) > MOST_LABELS:
        parts.append(f"The first {MOST_LABELS} of {len(total.labels)} labels are shown.")
    if any(len(label.shares) > MOST_CLASSES for label in total.labels.values()):
        parts.append(f"Only a label's {MOST_CLASSES} commonest classes are shown.")
    if total.scored or total.labels:
        parts.append(
            "Whiskers are 95% intervals clustered by scene, dotted where there is one scene. "
            f"A hollow point has none (under {LEAST_LINES} lines, or equal values)."
        )
    return " ".join(parts)


def _short(name: str, most: int = LONGEST_NAME) -> str:
    """Cut in the middle, as names often differ only at the end."""
    name = printable(name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"
