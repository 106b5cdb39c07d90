"""The `exemplars` baseline's retrieval: the training line that answered the most similar words."""

from collections.abc import Sequence

import numpy as np

from emanata.writer.mpdialog.card import KnownLine
from emanata.writer.mpdialog.turns import Turn


class Exemplars:
    def __init__(self, lines: Sequence[KnownLine]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.lines = [line for line in lines if line.prompt]
        self.scenes = np.array([line.scene for line in self.lines])
        self.words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
        self.prompts = self.words.fit_transform([line.prompt for line in self.lines])

    def __call__(self, turn: Turn) -> str:
        """Never from the turn's own scene, which holds the answer."""
        others = np.flatnonzero(self.scenes != turn.scene)
        if not turn.earlier or not others.size:
            return ""
        likeness = self.prompts @ self.words.transform([turn.earlier[-1].text]).toarray()[0]
        return self.lines[others[likeness[others].argmax()]].text
