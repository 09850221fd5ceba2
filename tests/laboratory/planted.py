"""Learners whose result in each design follows from their definition."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import log2
from zlib import crc32

import numpy as np

FLOOR = 1e-3


class BigramLearner:
    """Sees only adjacent pairs."""

    def __init__(self):
        self.successors = defaultdict(Counter)

    def hear(self, utterance):
        for previous, word in pairwise(["#", *utterance, "#"]):
            self.successors[previous][word] += 1

    def compute_probability(self, history, word):
        return self.compute_adjacent_probability(history[-1], word)

    def compute_adjacent_probability(self, previous, word):
        counts = self.successors.get(previous, Counter())
        return counts[word] / max(counts.total(), 1)

    def compute_surprisal(self, utterance, vocabulary_size=50_000):
        words = ["#", *utterance, "#"]
        probabilities = [self.compute_probability(words[:i], words[i]) for i in range(1, len(words))]
        return [-log2(max(probability, FLOOR)) for probability in probabilities]


class UnigramLearner(BigramLearner):
    """Sees only word frequencies."""

    def compute_probability(self, history, word):
        totals = {previous: counts.total() for previous, counts in self.successors.items()}
        return totals.get(word, 0) / max(sum(totals.values()), 1)


class VariabilityLearner(BigramLearner):
    """Relies on the word two back to the extent that the word after it varies."""

    def __init__(self):
        super().__init__()
        self.distant_successors = defaultdict(Counter)

    def hear(self, utterance):
        super().hear(utterance)
        for first, last in zip(utterance, utterance[2:], strict=False):
            self.distant_successors[first][last] += 1

    def compute_probability(self, history, word):
        adjacent = super().compute_probability(history, word)
        if len(history) < 2 or not (counts := self.distant_successors.get(history[-2])):
            return adjacent
        weight = 1 - 1 / len(self.successors[history[-2]])
        return (1 - weight) * adjacent + weight * counts[word] / counts.total()


class SimilarityLearner(BigramLearner):
    """Predicts the successors of the words that share a successor with the previous word."""

    def list_similar_words(self, previous):
        shared = set(self.successors.get(previous, ())) - {"#"}
        return [other for other, counts in self.successors.items() if shared & set(counts)] or [previous]

    def compute_probability(self, history, word):
        others = self.list_similar_words(history[-1])
        return np.mean([self.compute_adjacent_probability(other, word) for other in others])


class MarkerLearner(SimilarityLearner):
    """Generalizes only from words that share their ending with another word."""

    def list_similar_words(self, previous):
        endings = Counter(word[-2:] for word in self.successors)
        return [word for word in super().list_similar_words(previous) if endings[word[-2:]] > 1] or [previous]


class EndingLearner(BigramLearner):
    """Predicts the last two letters of the next word."""

    def compute_probability(self, history, word):
        counts = self.successors.get(history[-1], Counter())
        return sum(count for other, count in counts.items() if other[-2:] == word[-2:]) / max(
            counts.total(), 1
        )


class SpellingLearner:
    """Learns nothing, and has a fixed, strong preference for some strings."""

    checksum = 0

    def hear(self, utterance):
        pass

    def compute_surprisal(self, utterance, vocabulary_size=50_000):
        rng = np.random.default_rng([self.checksum, crc32(str(utterance).encode())])
        return rng.exponential(5, len(utterance) + 1)


class NoiseLearner(SpellingLearner):
    """Its surprisals are random, and change with every input, so that counterbalancing cannot cancel them."""

    def hear(self, utterance):
        self.checksum = crc32(str(utterance).encode(), self.checksum)


class NoiseCategorizer:
    """Its labels are random, and change with every input."""

    checksum = 0
    hear = NoiseLearner.hear

    def categorize(self, utterance):
        return [hash((self.checksum, crc32(word.encode()))) // 7 % 5 for word in utterance]


class WordCategorizer:
    """Gives each word that it has heard its own label."""

    def __init__(self):
        self.words = set()

    def hear(self, utterance):
        self.words.update(utterance)

    def categorize(self, utterance):
        return [word if word in self.words else None for word in utterance]


class ContextCategorizer:
    """Learns nothing, and labels each token with its two neighbors."""

    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return list(zip(["#", *utterance], [*utterance[1:], "#"], strict=False))
