"""Scoring for programs that hold scenes and true pages, and pair them by file name alone."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from emanata.comic.evaluation import scoring
from emanata.comic.evaluation.scoring import Scores, baseline
from emanata.comic.evaluation.truth import TrueLine, TruePage, load_truth
from emanata.script import Scene

__all__ = ["Scores", "TrueLine", "TruePage", "baseline", "load_truth", "page_name", "score"]


def page_name(scene: Scene) -> str:
    return Path(scene.entry or scene.source).name


def score(scenes: Iterable[Scene], truth: Sequence[TruePage]) -> Scores:
    return scoring.score({page_name(scene): scene for scene in scenes}, truth)
