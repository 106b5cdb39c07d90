"""The shapes of balloons and their tails, as polygons around a block of text."""

import cv2
import drawing
import layouts
import numpy as np


def body(shape, rows, size, margin, rng):
    """A balloon of `shape` that stands `margin` pixels clear of the corners of `rows`."""
    points = rows.reshape(-1, 2)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    if shape == "box":
        return layouts.wobbly(layouts.rectangle(*low, *high), rng.choice([0, 0, 0.08 * size]), rng)
    if shape == "rounded":
        return layouts.rounded(
            layouts.rectangle(*low - 0.2 * size, *high + 0.2 * size), size * rng.scale(0.6, 3)
        )
    if shape == "hull":
        ring = drawing.oval((0, 0), (margin * 1.4, margin * 1.1), corners=12)
        return cv2.convexHull(np.float32(points[:, None] + ring).reshape(-1, 2))[:, 0].astype(float)
    power = rng.uniform(0.55, 1)
    centre, radii = (low + high) / 2, (high - low) / 2 - margin + 0.3 * size
    fit = (np.abs((points - centre) / radii) ** (2 / power)).sum(axis=1).max() ** (power / 2)
    ring = drawing.oval(centre, radii * fit + margin * 0.7, corners=48, power=power)
    if shape == "oval":
        waves = np.sin(np.linspace(0, 2 * np.pi, 48, endpoint=False) * rng.randint(2, 4) + rng.uniform(0, 7))
        return centre + (ring - centre) * (1 + rng.choice([0, 0.03]) * (1 + waves[:, None]))
    return _scalloped(ring, centre, size, shape == "burst", rng)


def _scalloped(ring, centre, size, spiky, rng):
    ring = np.vstack([ring, ring[:1]])
    along = np.r_[0, np.hypot(*np.diff(ring, axis=0).T).cumsum()]
    count = max(6, int(along[-1] / size / rng.scale(1, 4)))
    steps = np.linspace(0, 1, 6 * count, endpoint=False)
    points = np.stack([np.interp(steps * along[-1], along, side) for side in ring.T], axis=1)
    phase = steps * count % 1
    bumps = np.abs(2 * phase - 1) ** 1.5 if spiky else np.sin(np.pi * phase)
    depth = np.repeat(1 + 0.4 * rng.array(count), 6) * size * rng.uniform(0.3, 1.6 if spiky else 0.8)
    outward = (points - centre) / np.hypot(*(points - centre).T)[:, None]
    return points + outward * (bumps * depth)[:, None]


def edge_towards(polygon, direction):
    """Where a ray from the polygon's middle leaves it."""
    point = (polygon.min(axis=0) + polygon.max(axis=0)) / 2
    contour = np.float32(polygon)
    while cv2.pointPolygonTest(contour, tuple(point), False) > 0:
        point = point + 3 * direction
    return point


def spine(root, direction, length, rng, zigzag=False):
    """The middle line of a tail, from its root to its tip."""
    steps = np.linspace(0, 1, 9)[:, None]
    side = direction[::-1] * [1, -1]
    bend = steps**2 * rng.choice([0, rng.uniform(-0.5, 0.5)])
    if zigzag:
        bend = np.array([0, 0, 0.05, 0.16, -0.12, -0.06, 0, 0, 0])[:, None]
    return root + length * (steps * direction + bend * side)


def wedge(line, width, inset):
    """A tail around its middle `line`, reaching `inset` pixels back into its balloon."""
    direction = (line[1] - line[0]) / np.hypot(*(line[1] - line[0]))
    side = direction[::-1] * [1, -1] * width / 2
    line = np.vstack([line[0] - inset * direction, line])
    taper = np.r_[1.3, np.linspace(1, 0, len(line) - 1) ** 1.2][:, None]
    return np.vstack([line + taper * side, (line - taper * side)[::-1]])


def bubbles(line, size):
    """The trail of a thought."""
    return [
        drawing.oval(line[step], np.array([1.2, 0.9]) * size * radius, corners=12)
        for step, radius in ((2, 0.55), (5, 0.38), (8, 0.22))
    ]
