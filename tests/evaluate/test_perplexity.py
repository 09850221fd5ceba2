from collections import Counter
from itertools import pairwise, product
from math import isnan, log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.evaluate import probes
from learnersim.evaluate.perplexity import REFERENCE_WORDS, Perplexity, subsample_utterances

LABELLED_UTTERANCES = st.lists(
    st.lists(st.tuples(st.sampled_from("abcde"), st.integers(-1, 2)), min_size=1, max_size=4),
    min_size=1,
    max_size=6,
)
UTTERANCE_LISTS = st.lists(st.lists(st.sampled_from("abcz"), min_size=1, max_size=4), min_size=1, max_size=4)


def enumerate_perplexity(reference, test):
    tokens = [token for utterance in reference for token in utterance]
    counts, classes = Counter(word for word, _ in tokens), {label for _, label in tokens}
    vocabulary = {word: word for word in counts if counts[word] > 1}
    emission_counts = Counter((label, vocabulary.get(word)) for word, label in tokens)
    sizes = Counter(label for _, label in tokens)
    transition_counts = Counter(
        pair for u in reference for pair in pairwise(["#", *(label for _, label in u), "#"])
    )

    def get_transition_probability(a, b):
        options = classes if a == "#" else [*classes, "#"]
        return (transition_counts[a, b] + 0.5) / sum(transition_counts[a, c] + 0.5 for c in options)

    def get_emission_probability(label, word):
        return (emission_counts[label, vocabulary.get(word)] + 0.5 * (word not in vocabulary)) / (
            sizes[label] + 0.5
        )

    def compute_probability(words):
        paths = product(classes, repeat=len(words))
        return sum(
            prod(get_transition_probability(*m) for m in pairwise(["#", *p, "#"]))
            * prod(map(get_emission_probability, p, words, strict=False))
            for p in paths
        )

    return np.exp(
        -sum(log(compute_probability(words)) for words in test) / sum(len(words) + 1 for words in test)
    )


@given(LABELLED_UTTERANCES, UTTERANCE_LISTS)
def test_perplexity_equals_a_sum_over_all_paths(reference, test):
    batch = as_utterance_batch([[word for word, _ in utterance] for utterance in reference])
    labels = np.array([label for utterance in reference for _, label in utterance])
    assert Perplexity(batch, as_utterance_batch(test)).compute_from_labels(labels) == pytest.approx(
        enumerate_perplexity(reference, test)
    )


def test_probabilities_sum_to_one_when_a_label_reveals_the_next_word():
    reference = as_utterance_batch(["a b", "a", "b", "b a", "a", "c", "b"] * 20 + ["once"])
    labels = np.roll(reference.token_indices, -1)
    total = 0
    for length in range(1, 6):
        for words in product(["a", "b", "c", "unknown"], repeat=length):
            total += Perplexity(reference, as_utterance_batch([words])).compute_from_labels(labels) ** -(
                length + 1
            )
    assert 0.99 < total <= 1


class NextWord:
    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [*utterance[1:], "#"]


def test_labelling_by_the_next_word_gains_nothing_on_random_speech():
    rng = np.random.default_rng(0)
    utterances = [rng.choice(list("abcdefgh"), rng.geometric(0.2)).tolist() for _ in range(3000)]
    reference, test = utterances[:2500], utterances[2500:]
    one_class = probes.perplexity(ls.model("commonest", categories=1).fit(reference), test, reference)
    assert probes.perplexity(NextWord(), test, reference) == pytest.approx(one_class, rel=0.02)


def test_true_categories_predict_better_than_chance():
    corpus = ls.synthetic(words=6000)
    measure = Perplexity(corpus[:-100].utterances, corpus[-100:].utterances)
    gold = corpus[:-100].gold().codes
    assert measure.compute_from_labels(gold) < 0.7 * measure.compute_from_labels(
        np.random.default_rng(0).permutation(gold)
    )


def test_sample_size_is_bounded():
    utterances = as_utterance_batch([["a", "b", str(number)] for number in range(30_000)])
    measure = Perplexity(utterances, utterances[:10])
    assert len(measure.reference.token_indices) == REFERENCE_WORDS
    assert "29997" in measure.reference.vocabulary
    assert 1 < measure.compute_from_labels(np.arange(REFERENCE_WORDS)) < 10
    assert len(subsample_utterances(as_utterance_batch([["a"] * 50]), 10)) == 1


def test_perplexity_is_undefined_without_speech():
    assert isnan(
        Perplexity(as_utterance_batch(["a"]), as_utterance_batch([])).compute_from_labels(np.array([0]))
    )
    assert isnan(
        Perplexity(as_utterance_batch([]), as_utterance_batch(["a"])).compute_from_labels(np.array([], int))
    )


def test_the_cached_result_follows_labels_that_change_in_place():
    utterances = as_utterance_batch(["the dog", "the cat", "a dog", "a cat"])
    measure, labels = Perplexity(utterances, utterances), np.zeros(8, int)
    one_class = measure.compute_from_labels(labels)
    labels[::2] = 1
    assert measure.compute_from_labels(labels) < one_class
    with pytest.raises(ValueError, match="Expected 8 labels, got 7"):
        measure.compute_from_labels(labels[1:])
