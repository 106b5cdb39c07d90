"""Scripts to a COMSET-style training corpus: reruns removed, speakers tidied, split, and counted."""

from emanata.corpus.build import Corpus, build_corpus
from emanata.corpus.statistics import tables
from emanata.corpus.storage import load_corpus, save_corpus

__all__ = ["Corpus", "build_corpus", "load_corpus", "save_corpus", "tables"]
