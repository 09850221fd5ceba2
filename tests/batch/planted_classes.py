"""A small language whose word classes are known."""

import numpy as np
from hypothesis import strategies as st
from sklearn.metrics import v_measure_score

from learnersim.core.utterance_batch import as_utterance_batch

WORDS = {
    "determiner": ["the", "a", "my", "your"],
    "noun": ["dog", "cat", "cup", "hat", "bed", "pen"],
    "pronoun": ["you", "we", "they"],
    "verb": ["wanted", "liked", "pushed", "moved", "washed"],
}
WORD_CLASSES = {word: kind for kind, words in WORDS.items() for word in words}
TEMPLATES = ["pronoun verb determiner noun", "determiner noun", "pronoun verb"]
UTTERANCES = st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=5), min_size=1, max_size=12)


def generate_utterances(utterances=600):
    rng = np.random.default_rng(0)

    def sample_word(words):
        weights = np.arange(1, len(words) + 1) ** -0.5
        return rng.choice(words, p=weights / weights.sum())

    shapes = rng.choice(TEMPLATES, utterances)
    return as_utterance_batch([[sample_word(WORDS[kind]) for kind in shape.split()] for shape in shapes])


def score_recovery(model, utterances):
    """The V-measure against the planted classes."""
    return v_measure_score(
        [WORD_CLASSES[utterances.vocabulary[word]] for word in utterances.token_indices],
        model.label(utterances),
    )
