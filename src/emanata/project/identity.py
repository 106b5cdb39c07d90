"""Which scene is which: by what it holds, and not by its name or number."""

import functools
import hashlib
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from rapidfuzz import fuzz, process

from emanata import cache
from emanata.comic.pages import load_page
from emanata.project.lines import moved, pair_traces, text_similarity
from emanata.project.marks import trace, was_read
from emanata.project.pairing import Pairs, pair_best, pair_equal, pair_in_context
from emanata.script import Box, Scene
from emanata.script.text import fold

_LOOK_SIDE = 16  # the lowest frequencies of a page, a bit each
_ALIKE = 0.3  # of the bits of two looks may differ; for unrelated pages half do
_CANDIDATES = 3
_MOST_COMPARISONS = 10**6


def identify(scene: Scene) -> None:
    """Set `digest` from the scene's source, and for a page `look` and `drawn`."""
    if scene.kind == "comic":
        page = load_page(scene.source, scene.page)
        scene.digest = hashlib.sha256(np.ascontiguousarray(page).data).hexdigest()[:16]
        scene.look, scene.drawn = _perceptual_hash(page)
    elif scene.kind == "recording":
        scene.digest = cache.file_digest(scene.source)[:16]
    else:
        scene.digest = _words_digest(scene)


def _perceptual_hash(page: np.ndarray) -> tuple[str, Box]:
    """A perceptual hash of what is drawn on a page, and the box of that within the plain margins."""
    from scipy.fft import dctn

    image = Image.fromarray(page).convert("L")
    step = 1 + max(image.size) // 1000
    grey, (x0, y0) = np.asarray(image.reduce(step), np.int16), (0, 0)
    for _ in range(2):  # a scanner's margin may lie around the paper's
        is_ink = abs(grey - np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))) > 40
        columns, rows = (np.flatnonzero(is_ink.mean(axis) > 0.02) for axis in (0, 1))
        if len(columns) and len(rows):
            grey = grey[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            x0, y0 = x0 + int(columns[0]), y0 + int(rows[0])
    small = Image.fromarray(grey.astype(np.uint8)).resize((64, 64), Image.Resampling.BOX)
    waves = dctn(np.asarray(small, np.float32))[:_LOOK_SIDE, :_LOOK_SIDE].round()
    drawn = x0 * step, y0 * step, (x0 + grey.shape[1]) * step, (y0 + grey.shape[0]) * step
    return np.packbits(waves > np.median(waves)).tobytes().hex(), drawn


def has_changed(scene: Scene) -> bool:
    """Whether a page's source now shows something else. Another decoder may differ by a shade."""
    if scene.digest is None:
        return _differs_from_cleaned(scene)
    now = scene.model_copy()
    identify(now)
    return scene.digest != now.digest and (_difference(scene.look, now.look) or 0) > 0.01


def _differs_from_cleaned(scene: Scene) -> bool:
    """Version 1 kept no digest, but its cleaned page equals the page wherever there was no lettering."""
    if not (scene.masked and scene.masked.is_file()):
        return False
    page, cleaned = (
        Image.fromarray(load_page(*place)).convert("L")
        for place in ((scene.source, scene.page, scene.size), (scene.masked, None))
    )
    if page.size != cleaned.size:
        return True
    for image in (page, cleaned):
        for region in scene.regions:
            ImageDraw.Draw(image).polygon(region, 0)
    small = (np.asarray(image.reduce(4), np.int16) for image in (page, cleaned))
    return bool(np.mean(abs(next(small) - next(small)) > 32) > 0.01)


@dataclass(slots=True)
class Identity:
    """The little that is needed to pair thousands of scenes."""

    kind: str
    source: str
    place: Hashable
    """The source, and the page or the group of rows within it."""
    digest: str | None
    look: str | None
    words: str
    is_corrected: bool


def identities(scenes: Iterable[Scene]) -> list[Identity]:
    found = []
    real = functools.cache(os.path.realpath)
    for scene in scenes:
        source, is_text = real(scene.source), scene.kind == "text"
        digest = scene.digest or (_words_digest(scene) if is_text else None)
        read = [*map(trace, filter(was_read, scene.lines[:40])), *scene.removed]
        read.sort(key=lambda one: one.box[1] if one.box else one.start or 0)  # a person may have reordered
        words = fold(" ".join(one.text for one in read)[:300])
        place = source, scene.id if is_text else scene.page
        found.append(Identity(scene.kind, source, place, digest, scene.look, words, scene.is_corrected))
    return found


def pair_scenes(
    old: Sequence[Identity],
    new: Sequence[Identity],
    scenes: Callable[[int, int], tuple[Scene, Scene]],
    add: bool = False,
) -> Pairs:
    """Pair the scenes that are the same. `scenes` gives an old and a new one in full.

    With `add`, and for rows of a table, a scene that is still in its own source has not moved to another.
    """
    sources, exists = {one.source for one in new}, functools.cache(os.path.exists)

    def is_elsewhere(one: Identity) -> bool:
        return one.source not in sources and exists(one.source)

    def may_move(one: Identity) -> bool:
        return not ((add or one.kind == "text") and is_elsewhere(one))

    def unmoved(one: Identity) -> Hashable:
        return (one.digest, one.place) if one.digest and one.kind != "text" else None

    digests = [one.digest if may_move(one) else None for one in old], [one.digest for one in new]
    pairs = pair_in_context(*digests, known=pair_equal(old, new, [unmoved]))
    left = sorted(set(range(len(old))) - set(pairs.values()))
    free = {now: one for now, one in enumerate(new) if now not in pairs}
    at_place = {one.place: now for now, one in free.items()}
    words = {now: one.words for now, one in free.items()}
    scores = {}
    for then in left:
        one = old[then]
        candidates = {at_place[one.place]} if one.place in at_place else set()
        if may_move(one) and (one.is_corrected or len(left) * len(free) <= _MOST_COMPARISONS):
            hits = process.extract(one.words, words, scorer=fuzz.ratio, limit=_CANDIDATES, score_cutoff=55)
            apart = sorted(
                (_difference(one.look, other.look) or 0, now) for now, other in free.items() if one.look
            )
            candidates |= {hit[2] for hit in hits} | {
                now for share, now in apart[:_CANDIDATES] if share < _ALIKE
            }
        for now in (now for now in candidates if one.kind == new[now].kind):
            least = 0.4 if one.place == new[now].place else 0.85 if is_elsewhere(one) else 0.6
            scores[now, then] = _scene_similarity(*scenes(then, now), one.place == new[now].place, least)
    return pairs | pair_best(scores)


def _scene_similarity(old: Scene, new: Scene, is_same_place: bool, least: float) -> float:
    """Above 0 if these are one scene, scanned or encoded again, with the `least` share of its words alike."""
    apart = _difference(old.look, new.look)
    is_same_shape = (old.size, old.duration) == (new.size, new.duration)
    old = moved(old, new)
    lines = list(filter(was_read, old.lines))
    was, now = [*map(trace, lines), *old.removed], list(map(trace, new.lines))
    # Version 1 has no digests, so failing better evidence a scene is still what lies in its place.
    is_unmoved = None in (old.digest, new.digest) and is_same_place and is_same_shape
    if is_unmoved and (old.kind == "recording" or not (was and now)):
        return 0.5
    if not (letters := sum(len(one.text) for one in was + now)):
        return 1 - apart if apart is not None and apart < 0.1 else 0
    unknown = {at for at, line in enumerate(lines) if "text" in line.corrected and not line.read_as}
    pairs = pair_traces(was, now, False, set() if old.digest else unknown)
    alike = [
        (text_similarity(was[then].text, now[at].text), len(was[then].text + now[at].text))
        for at, then in pairs.items()
    ]
    share = sum(words * length for words, length in alike) / letters
    # Strips that reuse one drawing look alike, and short lines recur, so each must bear the other out.
    if apart is None:
        is_borne_out = is_same_place or (
            is_same_shape and old.kind != "text" and (letters > 40 or old.source.name == new.source.name)
        )
    else:
        is_borne_out = apart < _ALIKE
    if least > 0.8 and any(words < 0.8 for words, length in alike if length > 30):
        return 0  # the old page is still there, and this one says something else
    is_same = share >= least and (is_borne_out or (letters > 120 and share >= 0.6))
    if not is_same:
        return 0.5 if is_unmoved and old.regions == new.regions != [] else 0
    return 1 + share - (apart or 0) + 0.01 * is_same_place


def _words_digest(scene: Scene) -> str:
    return cache.key([(trace(line).text, line.speaker) for line in scene.lines])[:16]


def _difference(look: str | None, other: str | None) -> float | None:
    return (int(look, 16) ^ int(other, 16)).bit_count() / _LOOK_SIDE**2 if look and other else None
