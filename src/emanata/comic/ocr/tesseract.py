"""The Tesseract program as a recogniser, for the writing systems that the built-in one lacks."""

import csv
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from emanata.comic.ocr.row import PLAIN, Letter, Row
from emanata.comic.ocr.strip import Strip
from emanata.errors import ModelError

_HEIGHT, _MARGIN = 48, 10
_SETTINGS = "--psm 7 -c tessedit_create_tsv=1 -c tessedit_create_txt=1"
_BY_SYLLABLE = ("kor", "tha", "lao", "khm", "mya")  # Tesseract would put a space after each
_SHARE_WRONG = 0.4  # of the letters in a word that Tesseract gives no confidence
_MARKS = str.maketrans("µ", "μ", "\u200e\u200f")


@dataclass(frozen=True)
class Tesseract:
    """A text recogniser that runs the Tesseract program."""

    pack: str
    """The name of a language's data, such as `kor`."""

    def read(self, image: np.ndarray, strips: Sequence[tuple[Strip, int]]) -> list[Row]:
        """All rows go to one run of the program, as the pages of a TIFF."""
        if not strips:
            return []
        first, *rest = (_cut(image, strip, turns) for strip, turns in strips)
        spaces = f"preserve_interword_spaces={self.pack in _BY_SYLLABLE:d}"
        with tempfile.TemporaryDirectory() as folder:
            pages, out = Path(folder, "rows.tif"), Path(folder, "out")
            first.save(pages, save_all=True, append_images=rest, dpi=(300, 300))
            _run(str(pages), str(out), "-l", self.pack, *_SETTINGS.split(), "-c", spaces)
            table, text = (out.with_suffix(suffix).read_text("utf-8") for suffix in (".tsv", ".txt"))
        # The table has the confidences, and the text has the spaces.
        probabilities: list[list[float]] = [[] for _ in strips]
        for word in csv.DictReader(table.split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE):
            probability = 1 - _SHARE_WRONG * (1 - max(0, float(word["conf"])) / 100)
            probabilities[int(word["page_num"]) - 1] += [probability] * len(_tidy(word["text"] or ""))
        letters = [
            _letters(_tidy(row), its) for row, its in zip(text.split("\f"), probabilities, strict=False)
        ]
        return [
            Row(strip, row, np.zeros((len(row) + 2, len(PLAIN)), np.float32), turns)
            for (strip, turns), row in zip(strips, letters, strict=True)
        ]


@functools.cache
def installed_packs() -> frozenset[str]:
    return frozenset(_run("--list-langs").splitlines()[1:] if shutil.which("tesseract") else ())


def _tidy(text: str) -> str:
    return " ".join(text.translate(_MARKS).split())


def _letters(text: str, probabilities: list[float]) -> tuple[Letter, ...]:
    left = iter(probabilities)
    return tuple(
        Letter(char, 1 if char == " " else next(left, 0.5), step) for step, char in enumerate(text, 1)
    )


def _cut(image: np.ndarray, strip: Strip, turns: int) -> Image.Image:
    """A strip's pixels as dark letters on white."""
    strip = strip.grown(0.15 * strip.thickness, 0.08 * strip.thickness)
    length = strip.height / strip.width if turns % 2 else strip.width / strip.height
    pixels = strip.cut(image, max(1, round(length * _HEIGHT)), _HEIGHT, turns)
    grey, paper = (
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY),
        np.dot(strip.paper or (255,) * 3, (0.3, 0.59, 0.11)),
    )
    ink = np.abs(grey - paper)
    return Image.fromarray(
        np.pad(255 - ink * 255 / max(1, ink.max()), _MARGIN, constant_values=255).astype(np.uint8)
    )


def _run(*arguments: str) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # pages already have a worker each
    done = subprocess.run(["tesseract", *arguments], capture_output=True, env=environment, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"]
        raise ModelError(f"Tesseract failed: {cause[-1]}")
    return done.stdout.decode()
