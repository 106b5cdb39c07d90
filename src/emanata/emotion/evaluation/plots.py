"""The paper's two pictures: the topics' words, and a t-SNE of style codes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.preprocessing import scale

from emanata.emotion.encoders import extraction
from emanata.emotion.encoders.measures import voice_style
from emanata.emotion.evaluation.report import split_rows
from emanata.emotion.model import EmotionModel
from emanata.emotion.settings import LABELS, SENTIMENT
from emanata.emotion.utterances import table_utterances
from emanata.errors import EmanataError
from emanata.files import save_figure
from emanata.progress import track
from emanata.recording.signals import style_code
from emanata.recording.table import Columns, columns_by_table, load_table

COLUMNS = 4
MOST_POINTS, LEAST_POINTS = 1500, 5
MOST_SPEAKERS = 20
# Okabe and Ito's palette, which most colour-blind readers can tell apart.
COLOURS = ("#E69F00", "#0072B2", "#D55E00", "#56B4E9", "#009E73", "#CC79A7", "#999999")


def plot_topics(model: EmotionModel, path: Path) -> None:
    if not model.topics:
        raise EmanataError("this model has no topics to plot")
    topics = model.settings.topics
    rows, columns = -(-len(topics) // COLUMNS), min(len(topics), COLUMNS)
    figure = Figure(figsize=(3.2 * columns, 3 * rows), layout="constrained")
    for number, words in enumerate(topics):
        axes = figure.add_subplot(rows, columns, number + 1, title=f"Topic {number + 1}")
        probabilities = np.exp(
            model.topics.log_probabilities[number, list(map(model.topics.vocabulary.index, words))]
        )
        axes.barh(words[::-1], 100 * probabilities[::-1], color=COLOURS[1])
        axes.set_xlabel("% of the topic's words")
        axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path, dpi=110)


def plot_styles(tables: Sequence[Path], split: str, path: Path, columns: Columns | None = None) -> None:
    """Each clip's code, by emotion and by speaker: the face's where there are faces, else the voice's."""
    utterances = [
        utterance
        for table, own in columns_by_table(tables, columns).items()
        for utterance in table_utterances(table, split_rows(table, load_table(table, columns=own), split)[1])
    ]
    chosen = [utterances[row] for row in np.random.default_rng(0).permutation(len(utterances))[:MOST_POINTS]]
    codes: dict[str, extraction.Vectors] = {"face": [], "voice": []}
    for each in track(extraction.signals(chosen, voice=True, face=True), "Measuring styles", len(chosen)):
        codes["face"].append(style_code([each.face]) if each.face else None)
        codes["voice"].append(voice_style(each.prosody) if each.prosody else None)
    sense = "face" if sum(code is not None for code in codes["face"]) >= LEAST_POINTS else "voice"
    shown = [(each, code) for each, code in zip(chosen, codes[sense], strict=True) if code is not None]
    if len(shown) < LEAST_POINTS:
        raise EmanataError(f"a plot of styles needs at least {LEAST_POINTS} clips with a face or a voice")
    embedding = TSNE(perplexity=min(30, len(shown) / 3), init="pca", random_state=0)
    points = embedding.fit_transform(scale(np.stack([code for _, code in shown]).astype(float)))
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    figure.suptitle(f"t-SNE of {len(shown)} {sense} style codes")
    left, right = figure.subplots(1, 2, subplot_kw={"xticks": [], "yticks": []})
    strongest = np.array([np.nan_to_num(each.labels[:SENTIMENT]) for each, _ in shown])
    for column, (label, colour) in enumerate(zip(LABELS, COLOURS, strict=True)):
        if (own := (strongest.argmax(axis=1) == column) & (strongest[:, column] > 0)).any():
            left.scatter(*points[own].T, s=14, color=colour, label=label)
    if left.collections:
        left.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False)
    _, speakers = np.unique([each.line.speaker or "" for each, _ in shown], return_inverse=True)
    right.scatter(*points.T, s=14, c=speakers % MOST_SPEAKERS, cmap="tab20")
    left.set_title("By emotion")
    right.set_title("By speaker")
    save_figure(figure, path, dpi=110)
