"""Fit the probe that turns DINOv2's patches into a map of likely speakers.

    python recipes/figures.py ../shared/data

Nobody marks a figure. Tails point at speakers, so the probe is the direction in which the drawn cells
ahead of a tail differ from the rest of the panel. Each round trusts the last round's map a little more.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from emanata.comic import ComicOptions, read_comic
from emanata.comic.speakers import networks
from emanata.comic.speakers.book import spoken
from emanata.comic.speakers.grid import aim, covered_by_words, grid_over
from emanata.comic.speakers.survey import traced_panels
from emanata.pretrained import shipped
from emanata.progress import track
from emanata.script import Scene

PAGES = {"pepper-carrot": 55, "mimi-eunice": 60}
ROUNDS = 2
SHRINKAGE = 3  # with less, the probe learns where in a panel speakers stand


@dataclass
class Sample:
    patches: np.ndarray
    free: np.ndarray
    drawn: np.ndarray
    aims: list[np.ndarray]


def scenes(data: Path) -> Iterator[Scene]:
    for comic, most in PAGES.items():
        rows = map(json.loads, (data / "comics" / comic / "truth.jsonl").read_text("utf-8").splitlines())
        options = ComicOptions(transcripts=data / "comics" / comic / "transcripts")
        for row in track([row for row in rows if row["split"] == "train"][:most], comic, unit="page"):
            read = read_comic(data / "comics" / comic / "pages" / row["page"], options)
            yield from (scene for scene in read if isinstance(scene, Scene))


def samples(scene: Scene) -> Iterator[Sample]:
    for panel in traced_panels(scene, spoken(scene)):
        covered = covered_by_words(panel.view, panel.traced)
        grid = grid_over(covered, panel.view.letter)
        tails = {
            line_id: one.tail for line_id, one in panel.traced.items() if one.tail and not one.tail.leaves
        }
        if tails:
            aims = [aim(grid, panel.view.rows[line_id], tail) for line_id, tail in tails.items()]
            drawn = drawing(panel.view.image, covered, grid.free)
            yield Sample(networks.patches(panel.art, grid.shape), grid.free, drawn, aims)


def drawing(image: np.ndarray, covered: np.ndarray, free: np.ndarray) -> np.ndarray:
    """How much line work each cell holds, from 0 to 1."""
    soft = cv2.GaussianBlur(image, (0, 0), 1).astype(np.float32)
    edges = np.hypot(cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)).max(2)
    edges[cv2.dilate(covered.view(np.uint8), np.ones((7, 7))) > 0] = 0
    edges = cv2.resize(edges, free.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.minimum(edges / (np.quantile(edges[free], 0.85) + 1e-3), 1)


def fit(panels: list[Sample]) -> dict[str, np.ndarray]:
    art = np.concatenate([panel.patches[panel.free] for panel in panels])
    scatter = np.cov(art.T)
    scatter += SHRINKAGE * scatter.diagonal().mean() * np.eye(len(scatter))
    weight, bias = np.zeros(len(scatter)), 0.0
    for _ in range(ROUNDS):
        weight = np.linalg.solve(scatter, sum(contrast(panel, weight, bias) for panel in panels))
        weight /= (art @ weight).std()
        bias = -(art @ weight).mean()
    return {"weight": weight.astype(np.float32), "bias": np.array([bias], np.float32)}


def contrast(panel: Sample, weight: np.ndarray, bias: float) -> np.ndarray:
    heights = cv2.GaussianBlur(panel.patches @ weight + bias, (0, 0), 0.8)
    likely = np.exp(1.5 * np.minimum(heights, 2)) * (panel.drawn**2 + 0.02)
    anywhere = panel.free / panel.free.sum()
    cells = sum(aimed * likely / np.sum(aimed * likely) - (aimed + anywhere) / 2 for aimed in panel.aims)
    return np.tensordot(cells, panel.patches)


if __name__ == "__main__":
    found = [sample for scene in scenes(Path(sys.argv[1])) for sample in samples(scene)]
    save_file(fit(found), shipped(networks.PROBE))
    print(f"Fitted on {sum(len(sample.aims) for sample in found)} tails in {len(found)} panels")
