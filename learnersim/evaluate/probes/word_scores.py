"""Per-word predictors of the age of acquisition, for every word that a model has heard."""

from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.model import Model
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.metrics import renumber_labels

MAX_CLASSES = 1_000  # the smaller categories share the class of the uncategorised tokens
TRANSITION_SMOOTHING = 0.5
_MAX_TERMS = 2_000_000


def compute_word_scores(model: Model[Any], utterances: UtteranceBatch) -> dict[str, Floats]:
    """Return the predictors that a run stores, each aligned with `utterances.vocabulary`."""
    return {"category_surprisal": compute_category_surprisal(model, utterances).astype(np.float32)}


def compute_mean_surprisal(model: Model[Any], utterances: UtteranceBatch) -> Floats:
    """Return the mean of `model.compute_surprisal` over each word's tokens."""
    if "predict" not in model.capabilities:
        raise LearnersimError(f"{model.name} does not predict words; use predictor='category_surprisal'.")
    surprisal = model.compute_surprisal(utterances)
    end_marker_indices = utterances.offsets[1:] + np.arange(len(utterances))
    surprisal = np.delete(surprisal, end_marker_indices)
    return np.bincount(utterances.token_indices, surprisal) / utterances.counts


def compute_category_surprisal(model: Model[Any], utterances: UtteranceBatch) -> Floats:
    """Return each word's mean surprisal in bits, given the previous word, through the model's categories.

    p(word | previous) is the sum over classes b and c of p(b | previous) p(c | b) p(word | c). A token's
    own label is not used, because it can encode the token or the next word.
    """
    classes, tokens = _limit_classes(model.label(utterances)), utterances.token_indices
    # The utterance boundary is one more word, in a class of its own.
    boundary_word, boundary_class = len(utterances.vocabulary), int(classes.max()) + 1
    previous_words, previous_classes = np.roll(tokens, 1).astype(np.int64), np.roll(classes, 1)
    previous_words[utterances.offsets[:-1]] = boundary_word
    previous_classes[utterances.offsets[:-1]] = boundary_class

    transitions = _count_pairs(previous_classes, classes).toarray() + TRANSITION_SMOOTHING
    transitions /= transitions.sum(axis=1, keepdims=True)
    memberships = _count_pairs(previous_words, previous_classes)
    next_class_probabilities = memberships @ transitions / np.maximum(memberships.sum(axis=1), 1)[:, None]
    emissions = csr_array(_count_pairs(tokens, classes) / np.maximum(np.bincount(classes), 1))

    # A term per distinct bigram and class of its second word. Chunks bound the memory of these arrays.
    bigrams, surprisal = _count_pairs(tokens, previous_words).tocoo(), np.zeros(boundary_word)
    chunk_size = max(1, _MAX_TERMS // int(np.diff(emissions.indptr).max()))
    for start in range(0, bigrams.nnz, chunk_size):
        words, contexts, counts = (
            column[start : start + chunk_size] for column in (bigrams.row, bigrams.col, bigrams.data)
        )
        terms = emissions[words].tocoo()
        products = terms.data * next_class_probabilities[contexts[terms.row], terms.col]
        surprisal -= np.bincount(words, np.log2(np.bincount(terms.row, products)) * counts, boundary_word)
    return surprisal / utterances.counts


def _limit_classes(labels: Ints) -> Ints:
    """Renumber `labels` by descending size, with at most MAX_CLASSES + 1 classes and none empty."""
    numbers = renumber_labels(labels) + 1
    sizes = np.bincount(numbers)
    sizes[0] = 0
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.minimum(ranks, MAX_CLASSES)[numbers]


def _count_pairs(rows: Ints, columns: Ints) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)))


PREDICTORS = {"category_surprisal": compute_category_surprisal, "surprisal": compute_mean_surprisal}
