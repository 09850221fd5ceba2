"""Redington, Chater and Finch's clustering of context vectors."""

from scipy.stats import rankdata

from learnersim.batch.trees import build_linkage, cut_linkage
from learnersim.core.catalog.classes import RedingtonParams
from learnersim.core.model import WordClassModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.contexts import count_word_contexts, normalize_rows

OFFSETS = (-2, -1, 1, 2)


class Redington(WordClassModel[RedingtonParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params = self.params
        counts = count_word_contexts(utterances, OFFSETS, params.context_words, params.boundaries)
        ranks = rankdata(counts[: params.words].toarray(), axis=1)
        vectors = normalize_rows(ranks - ranks.mean(axis=1, keepdims=True))  # no contexts: no correlation
        self.leaves = list(utterances.vocabulary[: params.words])
        self.linkage = build_linkage(1 - vectors @ vectors.T)
        self.classes = cut_linkage(self.linkage, params.categories, len(utterances.vocabulary))
