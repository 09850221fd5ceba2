"""The conformance checks of learners that predict or order words. A check's docstring is its name."""

from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from learnersim.core.prediction import DEFAULT_VOCABULARY_SIZE, compute_next_probabilities
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.check_context import (
    CheckContext,
    assert_condition,
    collect_predictions,
    get_implementation,
)
from learnersim.plugins.prediction import accepts_vocabulary_size

UNSEEN_WORD = "zzyzx"
SUM_TOLERANCE = 1e-4  # allows single precision
BITS_TOLERANCE = 1e-4


def check_probability_sums(context: CheckContext) -> None:
    """probabilities sum to 1"""
    untrained = context.create_capable_learner("predict")
    trained = context.create_learner().fit(context.utterances)
    words = [*context.utterances.vocabulary, UNSEEN_WORD]
    sizes = [DEFAULT_VOCABULARY_SIZE]
    if accepts_vocabulary_size(get_implementation(trained)):
        sizes.append(2 * len(words))
    longest = max(context.test, key=len).words
    for learner, description in ((trained, "trained"), (untrained, "untrained")):
        for size in sizes:
            score = partial(learner.compute_surprisal, vocabulary_size=size)
            for prefix in ((), longest[:1], longest[:3], (UNSEEN_WORD,)):
                probabilities = compute_next_probabilities(score, words, prefix)
                # UNSEEN_WORD stands for every word type outside the training data.
                total = probabilities.sum() + (size - len(probabilities)) * probabilities[-2]
                assert_condition(
                    abs(total - 1) <= SUM_TOLERANCE,
                    f"after {' '.join(prefix)!r}, with vocabulary_size={size}, the {description} learner's "
                    f"probabilities of all words and of the end sum to {total:.5g}",
                )


def check_left_context(context: CheckContext) -> None:
    """surprisal uses only the words to the left"""
    learner = context.create_capable_learner("predict").fit(context.utterances)
    for utterance in context.test[:10]:
        expected = learner.compute_surprisal(utterance)
        for terminator, sentence_type in (("?", "question"), (".", "short")):
            retyped = replace(utterance, terminator=terminator, sentence_type=sentence_type)
            assert_condition(
                np.allclose(learner.compute_surprisal(retyped), expected, 0, BITS_TOLERANCE),
                f"the surprisal of {str(utterance)!r} depends on its terminator or sentence type",
            )
        for length in range(1, len(utterance) + 1):
            for ending in ((), (UNSEEN_WORD,), utterance.words):
                changed = Utterance(utterance.words[:length] + ending)
                actual = learner.compute_surprisal(changed)
                assert_condition(
                    np.allclose(actual[:length], expected[:length], 0, BITS_TOLERANCE),
                    f"the first {length} values differ between {str(utterance)!r} and {str(changed)!r}",
                )


def check_order_invariance(context: CheckContext) -> None:
    """order_words does not depend on the given order"""
    learner = context.create_capable_learner("order").fit(context.utterances)
    for bag in [*(utterance.words[:3] for utterance in context.test[:5]), ("blick", "gorp", "dax")]:
        orders = {tuple(learner.order_words(list(order))) for order in permutations(bag)}
        assert_condition(len(orders) == 1, f"the words {bag} get {len(orders)} different orders")
        assert_condition(sorted(orders.pop()) == sorted(bag), f"the order of {bag} has other words")


def check_read_only_queries(context: CheckContext) -> None:
    """predicting and ordering change nothing"""
    learner = context.create_capable_learner("order").fit(context.first_half)
    utterances = list(context.test[:20])
    # Each utterance occurs twice, so a learner that remembers a query gives two answers.
    predictions = collect_predictions(learner, UtteranceBatch.from_validated(utterances * 2))
    for name, values in predictions.items():
        first, second = np.split(np.asarray(values), 2)
        is_equal = np.allclose(first, second) if name == "surprisals" else np.array_equal(first, second)
        assert_condition(is_equal, f"the {name} of an utterance depend on the queries before it")
    if "predict" in learner.capabilities:
        learner.predict_next_words([UNSEEN_WORD])
        assert_condition(
            learner.generate_utterance(1) == learner.generate_utterance(1),
            "generate_utterance gives two results for one seed",
        )
    unqueried = context.create_learner().fit(context.first_half).hear_all(context.second_half)
    context.assert_same_outputs(unqueried, learner.hear_all(context.second_half), "after queries")
