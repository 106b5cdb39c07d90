"""Topics: LDA on the training text, with the count that best predicts unseen words of `valid`."""

import logging
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from emanata.emotion.utterances import LineInScene

log = logging.getLogger(__name__)

WORD = r"(?u)\b[^\W\d_]{3,}\b(?!['’]t)"
FILLERS = {"umm", "uhh", "stutter", "just", "like", "really", "know", "going", "gonna", "yeah", "okay", "did"}
# A topic's words are printed beside every line of it, whatever the line itself says.
COARSE = re.compile(
    r"fuck|shit|bitch|cunt|nigg|fag|retard|whore|slut|^(ass|asshole|crap|damn|dick|piss\w*|wtf)$"
)
MOST_WORDS, MOST_DOCUMENTS, TOP_WORDS = 3000, 3000, 10
SHOWN_WORDS = 5
PARTICULAR_SHARE, LEAST_PARTICULAR = 0.6, 2  # a word is a topic's own if so much of its use is there
NO_TOPIC = -1


@dataclass(frozen=True)
class Topics:
    vocabulary: list[str]
    log_probabilities: np.ndarray
    """(topics, words)"""

    log_chances = property(lambda self: self.log_probabilities)  # its released name

    def assign(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's likeliest topic, or `NO_TOPIC` where it has no word of the vocabulary."""
        counts = CountVectorizer(token_pattern=WORD, vocabulary=self.vocabulary).transform(texts)
        return np.where(
            counts.getnnz(axis=1) > 0, (counts @ self.log_probabilities.T).argmax(axis=1), NO_TOPIC
        )

    def fitting(self, texts: Sequence[str]) -> np.ndarray:
        """As `assign`, but `NO_TOPIC` unless the text has words that are plainly the topic's own."""
        counts = CountVectorizer(token_pattern=WORD, vocabulary=self.vocabulary, binary=True).transform(texts)
        particular = special.softmax(self.log_probabilities, axis=0) >= PARTICULAR_SHARE
        listed = np.array([np.isin(self.vocabulary, words[:SHOWN_WORDS]) for words in self.top_words()])
        topic, rows = self.assign(texts), np.arange(len(texts))
        fits = ((counts @ particular.T) >= LEAST_PARTICULAR) & ((counts @ (listed & particular).T) > 0)
        return np.where(fits[rows, topic], topic, NO_TOPIC)

    def top_words(self) -> list[list[str]]:
        """Words that are both common in a topic and particular to it."""
        relevance = self.log_probabilities - 0.5 * np.log(np.exp(self.log_probabilities).mean(axis=0))
        ranked = ([self.vocabulary[word] for word in np.argsort(-row)] for row in relevance)
        return [[word for word in words if not COARSE.search(word)][:TOP_WORDS] for words in ranked]


def fit_topics(utterances: Sequence[LineInScene], counts: Sequence[int], seed: int) -> Topics | None:
    """`None` where the training text is too scant to have topics."""
    rng = np.random.default_rng(seed)
    stop_words = sorted(ENGLISH_STOP_WORDS | FILLERS)
    vectorizer = CountVectorizer(token_pattern=WORD, stop_words=stop_words, min_df=2, max_features=MOST_WORDS)
    try:
        train = vectorizer.fit_transform(_documents(utterances, "train", rng))
    except ValueError:  # no word occurs twice
        return None
    valid = vectorizer.transform(_documents(utterances, "valid", rng))
    models = [LatentDirichletAllocation(count, max_iter=12, random_state=seed).fit(train) for count in counts]
    scores = [_completion_score(model, valid, seed) for model in models]
    for count, score in zip(counts, scores, strict=True):
        log.info("%d topics: perplexity %.1f on valid", count, np.exp(-score))
    probabilities = _word_probabilities(models[int(np.argmax(scores))])
    return Topics(vectorizer.get_feature_names_out().tolist(), np.log(probabilities).astype(np.float32))


def _documents(utterances: Sequence[LineInScene], split: str, rng: np.random.Generator) -> list[str]:
    """A video's lines make one document, since one line is too short to show which words go together."""
    videos: dict[Hashable, list[str]] = defaultdict(list)
    for utterance in utterances:
        if utterance.split == split:
            videos[utterance.context].append(utterance.text)
    longest = sorted(sorted({" ".join(texts) for texts in videos.values()} | {""}), key=len)[-MOST_DOCUMENTS:]
    return [longest[index] for index in rng.permutation(len(longest))]


def _completion_score(model: LatentDirichletAllocation, documents: sparse.csr_matrix, seed: int) -> float:
    """The mean log chance of half of each document's words, given the other half."""
    shown = documents.copy()
    shown.data = np.random.default_rng(seed).binomial(documents.data, 0.5)
    hidden = documents - shown
    probabilities = model.transform(shown) @ _word_probabilities(model)
    return float(hidden.multiply(np.log(probabilities)).sum() / max(hidden.sum(), 1))


def _word_probabilities(model: LatentDirichletAllocation) -> np.ndarray:
    return model.components_ / model.components_.sum(axis=1, keepdims=True)
