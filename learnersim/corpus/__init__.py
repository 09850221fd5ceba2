"""Corpora: the readers, the synthetic corpus, and gold annotation."""

from learnersim.corpus.corpus import Corpus
from learnersim.corpus.generator import generate_corpus
from learnersim.corpus.reading import read_corpus
from learnersim.corpus.tags import SCHEMES, Gold

__all__ = ["SCHEMES", "Corpus", "Gold", "generate_corpus", "read_corpus"]
