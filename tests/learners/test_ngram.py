"""`ngram` and `online-ngram`, against a direct transcription of Chen & Goodman's formulas."""

from collections import Counter
from math import log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance_batch import as_utterance_batch

WORDS = list("abcdefg")
UTTERANCES = st.lists(st.lists(st.sampled_from(WORDS[:-1]), min_size=1, max_size=6), min_size=1, max_size=25)
PREFIXES = st.lists(st.sampled_from(WORDS), max_size=5)


def compute_reference_surprisals(training_data, words, order, discount, vocabulary_size):
    sentences = [("<s>", *utterance, "</s>") for utterance in training_data]
    counts = Counter(
        s[i : i + n] for s in sentences for n in range(1, order + 1) for i in range(n == 1, len(s) - n + 1)
    )
    continuations = Counter(ngram[1:] for ngram in counts)

    def compute_probability(context, word):
        is_plain = len(context) == order - 1 or context[:1] == ("<s>",)
        row = {g[-1]: counts[g] if is_plain else continuations[g] for g in counts if g[:-1] == context}
        if context:
            lower = compute_probability(context[1:], word)
        else:
            lower = 0 if word in row else 1 / (vocabulary_size - len(row))
        if not row:
            return lower
        return (max(row.get(word, 0) - discount, 0) + discount * len(row) * lower) / sum(row.values())

    target = ("<s>", *words, "</s>")
    contexts = (target[max(i - order + 1, 0) : i] for i in range(1, len(target)))
    return [-log2(compute_probability(*pair)) for pair in zip(contexts, target[1:], strict=True)]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(UTTERANCES, PREFIXES, st.integers(1, 5), st.sampled_from([0.1, 0.75]))
def test_surprisal_equals_the_reference(training_data, words, order, discount):
    targets = [training_data[0], [*words, "a"]]
    expected = [
        b for t in targets for b in compute_reference_surprisals(training_data, t, order, discount, 20)
    ]
    for name, params in (("ngram", {}), ("online-ngram", {"budget": None})):
        model = ls.model(name, order=order, discount=discount, **params).fit(training_data)
        assert model.compute_surprisal(as_utterance_batch(targets), 20) == (pytest.approx(expected))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(UTTERANCES, PREFIXES, st.integers(1, 4), st.sampled_from(["weakest", "oldest", "random"]))
def test_probabilities_sum_to_one_after_evictions(training_data, prefix, order, forgetting):
    learner = ls.model("online-ngram", order=order, budget=20, forgetting=forgetting).fit(training_data)
    for vocabulary in (WORDS, sorted({word for utterance in training_data for word in utterance})):
        size = len(vocabulary) + 1
        bits = [learner.compute_surprisal([*prefix, word], size)[-2] for word in vocabulary]
        bits.append(learner.compute_surprisal(prefix, size)[-1])
        assert np.exp2(-np.array(bits)).sum() == pytest.approx(1)


def test_an_untrained_learner_is_uniform():
    assert ls.model("online-ngram").compute_surprisal("a b", 64) == pytest.approx([6, 6, 6])


def test_an_unfitted_batch_model_raises():
    with pytest.raises(ls.LearnersimError, match="has not been fitted"):
        ls.model("ngram").compute_surprisal("a b")


def test_predictions_follow_resize_and_restore():
    learner = ls.model("online-ngram").fit(ls.synthetic(words=500))
    before = learner.compute_surprisal("the ball is here")
    state = learner.state()
    learner.resize(20)
    assert not np.allclose(learner.compute_surprisal("the ball is here"), before)
    assert np.array_equal(learner.restore(state).compute_surprisal("the ball is here"), before)
