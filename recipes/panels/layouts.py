"""Where a page's panels go. A panel is a convex polygon, and later ones lie on top of earlier ones."""

import numpy as np

ACROSS, DOWN = 0, 1
SHAPES = {  # width over height
    "page": (0.62, 0.8),
    "strip": (2.2, 4.4),
    "grid": (0.6, 2.0),
    "single": (0.55, 1.6),
    "spread": (1.3, 1.55),
    "scroll": (0.36, 0.5),
}


def rectangle(x0, y0, x1, y1):
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def bounds(polygon):
    return (*polygon.min(axis=0), *polygon.max(axis=0))


def lay_out(kind, frame, size, gutters, rng):
    """Polygons within the box `frame` on a page of `size`, with `gutters` (across, down) between them."""
    if kind == "scroll":
        return _scroll(size, gutters, rng)
    if kind == "spread":
        x0, y0, x1, y1 = frame
        fold, half = size[0] / 2, max(gutters[0] / 2, x0 * rng.uniform(0.3, 1))
        halves = ((x0, y0, fold - half, y1), (fold + half, y0, x1, y1))
        return [panel for part in halves for panel in _page(rectangle(*part), gutters, rng, most=3)]
    whole = rectangle(*frame)
    if kind == "single":
        return _split(whole, rng.randrange(2), 2, gutters, rng) if rng.chance(0.15) else [whole]
    if kind == "page":
        return _page(whole, gutters, rng, most=5)
    even = rng.choice([0, 0.15, 0.5])
    if kind == "strip":
        columns = _split(
            whole, ACROSS, rng.choice([1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6]), gutters, rng, even
        )
        return [part for one in columns for part in _split(one, DOWN, 1 + rng.chance(0.07), gutters, rng)]
    count = rng.randint(2, 4)
    across = max(1, round(count * size[0] / size[1] * rng.uniform(0.6, 1.25)))
    rows = _split(whole, DOWN, count, gutters, rng, even / 2)
    counts = [across if rng.chance(0.75) else rng.randint(1, across) for _ in rows]
    return [
        one
        for row, n in zip(rows, counts, strict=True)
        for one in _split(row, ACROSS, min(n, 6), gutters, rng, even)
    ]


def _page(whole, gutters, rng, most):
    slant = rng.scale(0.08, 1.0) if rng.chance(0.45) else 0
    if rng.chance(0.1):
        columns = _split(whole, ACROSS, 2, gutters, rng, 0.4, slant / 3)
        return [
            one for part in columns for one in _split(part, DOWN, rng.randint(1, 4), gutters, rng, 0.5, slant)
        ]
    panels, level = [], rng.chance(0.5)
    for tier in _split(
        whole,
        DOWN,
        min(most, rng.choice([2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 5])),
        gutters,
        rng,
        0.6,
        0 if level else slant / 2,
    ):
        for column in _split(
            tier, ACROSS, rng.choice([1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4]), gutters, rng, 0.6, slant
        ):
            tall = np.ptp(column[:, 1]) > 0.3 * np.ptp(whole[:, 1]) and column is not tier
            stack = rng.choice([2, 2, 2, 3]) if tall and rng.chance(0.25) else 1
            panels += _split(column, DOWN, stack, gutters, rng, 0.3, slant)
    return panels


def _scroll(size, gutters, rng):
    """A window on a webtoon: panels of any width, far apart, cut off above and below."""
    width, height = size
    panels, top, spacing = [], rng.uniform(-0.6, 0.3) * width, rng.scale(0.06, 0.8)
    margin = rng.choice([0, 0, 0.02, 0.05, 0.1]) * width
    while top < height - 0.15 * width:
        bottom = top + rng.scale(0.3, 1.9) * width
        left, right = (rng.uniform(0, 0.25) * width if rng.chance(0.25) else margin for _ in range(2))
        if bottom > 0.15 * width:
            tier = rectangle(left, max(top, -9), width - right, min(bottom, height + 9))
            panels += _split(tier, ACROSS, 1 + rng.chance(0.08), gutters, rng)
        top = bottom + spacing * rng.uniform(0.5, 1.5) * width
    return panels


def _split(polygon, axis, count, gutters, rng, uneven=0.4, slant=0):
    low, high = polygon[:, axis].min(), polygon[:, axis].max()
    shares = np.cumsum(np.exp(uneven * rng.array(count)))
    room = (high - low) / count / max(np.ptp(polygon[:, 1 - axis]), 1)
    parts = []
    for share in shares[:-1] / shares[-1]:
        point, normal = polygon.mean(axis=0), np.ones(2)
        point[axis] = low + share * (high - low)
        normal[1 - axis] = min(slant, 0.9 * room) * rng.uniform(-1, 1) * rng.chance(0.7)
        parts.append(_clip(polygon, normal, point @ normal - gutters[axis] / 2))
        polygon = _clip(polygon, -normal, -point @ normal - gutters[axis] / 2)
        if len(polygon) < 3:
            break
    return [part for part in [*parts, polygon] if len(part) > 2]


def _clip(polygon, normal, limit):
    """The part of `polygon` where `point @ normal <= limit`."""
    depth, kept = polygon @ normal - limit, []
    for here in range(len(polygon)):
        if depth[here - 1] * depth[here] < 0:
            share = depth[here - 1] / (depth[here - 1] - depth[here])
            kept.append(polygon[here - 1] + share * (polygon[here] - polygon[here - 1]))
        if depth[here] <= 0:
            kept.append(polygon[here])
    return np.array(kept)


def bleed(polygon, frame, size, rng):
    """Run some of the sides that touch `frame` off the page."""
    polygon = polygon.copy()
    for side, edge in enumerate((-9, -9, size[0] + 9, size[1] + 9)):
        if rng.chance(0.75):
            polygon[np.abs(polygon[:, side % 2] - frame[side]) < 1, side % 2] = edge
    return polygon


def nudged(polygon, amount, rng, outwards=0.0):
    """Each side moved by up to `amount` of the panel's size, and outwards by `outwards` of it."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    span = high - low
    moves = (amount * rng.array(2, 2) + outwards) * span.min() * (rng.array(2, 2) > -0.3)
    return low - moves[0] + (polygon - low) * (span + moves.sum(axis=0)) / span


def inset(polygon, rng):
    """A small panel on a large one, mostly near a corner."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    span = (high - low) * (0.37 + 0.15 * rng.array(2))
    place = np.array(
        [rng.choice([0, 1, rng.uniform(-0.1, 0.12), rng.uniform(0.88, 1.1), rng.random()]) for _ in range(2)]
    )
    corner = low + place * (high - low - span)
    return rectangle(*corner, *(corner + span))


def disc(polygon, rng):
    """A round panel in a panel's place. It mostly bites into its neighbours."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    radii = (0.25 * (high - low) + 0.25 * (high - low).mean()) * rng.uniform(0.95, 1.2)
    return (low + high) / 2 + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def rounded(polygon, radius):
    points = []
    for before, corner, after in zip(np.roll(polygon, 1, 0), polygon, np.roll(polygon, -1, 0), strict=True):
        start, end = (
            corner + (p - corner) * min(0.5, radius / (np.hypot(*(p - corner)) + 1e-6))
            for p in (before, after)
        )
        t = np.linspace(0, 1, 6)[:, None]
        points.append((1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t**2 * end)
    return np.vstack(points)


def wobbly(polygon, amount, rng):
    """As drawn without a ruler."""
    steps = np.linspace(0, 1, 5, endpoint=False)[:, None, None]
    points = (polygon + steps * (np.roll(polygon, -1, 0) - polygon)).transpose(1, 0, 2).reshape(-1, 2)
    return points + amount * rng.array(*points.shape)
