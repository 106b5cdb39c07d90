"""Panels by geometry alone: cut the page, again and again, along bands of plain paper."""

import numpy as np

from emanata.script import Box


def cut_at_gutters(image: np.ndarray) -> list[Box]:
    height, width = image.shape[:2]
    rim = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    least = 0.06 * (height * min(width, height * 3)) ** 0.5
    best: list[Box] = []
    for paper in (np.median(rim, axis=0), np.full(3, 255)):
        ink = (np.abs(image.astype(np.int16) - paper.astype(np.int16)) > 24).any(axis=2)
        best = max(best, _cut(ink, (0, 0, width, height), min(least, 0.08 * width)), key=len)
    return best or [(0, 0, width, height)]


def _cut(ink: np.ndarray, box: Box, least: float) -> list[Box]:
    x0, y0, x1, y1 = box
    part = ink[y0:y1, x0:x1]
    rows = [(x0, y0 + a, x1, y0 + b) for a, b in _runs(part.mean(axis=1) > 0.02, least)]
    if rows != [box]:
        return [found for row in rows for found in _cut(ink, row, least)]
    columns = [(x0 + a, y0, x0 + b, y1) for a, b in _runs(part.mean(axis=0) > 0.02, least)]
    if columns != [box]:
        return [found for column in columns for found in _cut(ink, column, least)]
    return [box]


def _runs(inked: np.ndarray, least: float) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    return [(int(start), int(end)) for start, end in edges if end - start >= least]
