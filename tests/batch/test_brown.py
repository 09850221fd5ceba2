from collections import Counter
from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from sklearn.metrics import mutual_info_score

import learnersim as ls
from learnersim.batch.classes import brown
from learnersim.core.utterance_batch import as_utterance_batch
from tests.batch.planted_classes import UTTERANCES, generate_utterances, score_recovery


def compute_information(stream, heads):
    """In nats times pairs, over the pairs whose two words have a class. The boundary is -1."""
    classes = [heads.get(word) for word in stream]
    sizes, total = Counter(classes[1:]), len(stream) - 1
    pairs = Counter(pair for pair in pairwise(classes) if None not in pair)
    return sum(n * log(n * total / (sizes[a] * sizes[b])) for (a, b), n in pairs.items())


def merge_classes(heads, retained, removed):
    return {word: retained if head == removed else head for word, head in heads.items()}


@given(UTTERANCES, st.integers(1, 8))
def test_every_merge_has_the_lowest_loss_by_a_full_recount(utterances, categories):
    batch = as_utterance_batch(utterances)
    stream = np.insert(batch.token_indices, batch.offsets, -1).tolist()
    size = len(batch.vocabulary)
    heads = {word: word for word in range(-1, min(categories, size))}
    for word, (retained, removed, loss) in enumerate(
        brown.compute_brown_merges(batch, categories), categories
    ):
        if word < size:
            heads[word] = word
        losses = {
            pair: compute_information(stream, heads)
            - compute_information(stream, merge_classes(heads, *pair))
            for pair in combinations(sorted(set(heads.values()) - {-1}), 2)
        }
        assert loss == pytest.approx(losses[retained, removed], abs=1e-9)
        assert loss <= min(losses.values()) + 1e-5
        heads = merge_classes(heads, retained, removed)
    assert heads == {-1: -1} | dict.fromkeys(range(size), 0)


def test_model_recovers_planted_classes_whatever_the_words_per_call(monkeypatch):
    monkeypatch.setattr(brown, "_WORDS_PER_CALL", 5)
    assert score_recovery(
        ls.model("brown", categories=4).fit(generate_utterances()), generate_utterances()
    ) == pytest.approx(1)


def test_the_height_of_the_tree_is_the_information_that_one_class_loses():
    utterances = generate_utterances()
    model = ls.model("brown", categories=6).fit(utterances)
    assert is_valid_linkage(model.linkage) and is_monotonic(model.linkage)
    assert model.linkage[-1, 3] == 6
    assert [model.categorize(leaf)[0] for leaf in model.leaves] == list(range(6))
    stream = np.insert(model.label(utterances), utterances.offsets, -1)
    full, one = (mutual_info_score(classes[:-1], classes[1:]) for classes in (stream, stream < 0))
    assert model.linkage[-1, 2] == pytest.approx((full - one) / log(2))
