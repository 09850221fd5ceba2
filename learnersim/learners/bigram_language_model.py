"""Estimates a language model from a BigramTable: its word pairs, backed off to the words' classes.

It has one component per sentence type, and a pooled one. The constants were tuned on the six children of
Mintz (2003).
"""

from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.kernels.arrays import normalize_counts
from learnersim.memory.bigram_table import CLOCK, PAIRS, WORDS, BigramTable

POOLED = len(SENTENCE_TYPES)  # the index of the component that ignores sentence types
DISCOUNT = 1.3  # of a large count; a count of 1 loses half as much
MIN_BACK_OFF = 0.3
EVICTED_WEIGHT = 1.5  # of a token whose pair was evicted, against a stored pair's 1
EVICTED_EXPONENT = 0.6  # converts such tokens to distinct pairs
UNKNOWN_WEIGHT = 2.0  # of unknown words in a class, per stored word that was heard once
EVICTED_WORD_WEIGHT = 0.01  # the same, per token of an evicted word
CLASS_SMOOTHING = 4.0  # per class: the weight of the transitions of similar classes
TYPE_SMOOTHING = 150.0  # the weight of the pooled transitions in those of one sentence type
TRIGRAM_SMOOTHING = 30.0  # the weight of the class bigrams in a trigram's context,
TRIGRAM_NOVELTY = 2.0  # plus this much per distinct next class


class ClassTrigrams(NamedTuple):
    """Sparse rows, one per context `two_back * class_count + previous`."""

    starts: Ints
    classes: Ints  # of the next word
    weights: Floats  # its count over its probability after `previous` alone, in units of the smoothing
    class_rows: Ints  # [word, class]: a row of `class_counts`; row 0 is zero
    class_counts: Floats  # [row, component]: the sum of a word's `pair_counts` before one class


class LanguageModel(NamedTuple):
    """A cache. A word is its slot; the last word and the last class stand for an unknown word."""

    pair_counts: Floats  # [pair, component], discounted
    back_off: Floats  # [word, component]: the weight left for the classes
    totals: Floats  # [word, component]: the sum of both
    classes: Ints
    class_sizes: Floats  # in words
    transitions: Floats  # [class, class, component]
    emissions: Floats  # [word]
    trigrams: ClassTrigrams
    component_prior: Floats
    uniform_share: float


def _sum_rows(indices: Ints, rows: Floats, height: int) -> Floats:
    return np.column_stack([np.bincount(indices, column, height) for column in rows.T]).astype(float)


def _estimate_transitions(counts: Floats, unknown_weights: Floats) -> Floats:
    """Smooth counts[class, class, component], and give unknown words the last next class."""
    pooled = counts[:, :, POOLED]
    forward, backward, totals = (
        normalize_counts(pooled),
        normalize_counts(pooled, axis=0).T,
        pooled.sum(axis=0),
    )
    similar = normalize_counts(0.99 * forward @ backward @ forward + 0.01 * normalize_counts(totals))
    pooled = normalize_counts(pooled + CLASS_SMOOTHING * len(counts) * similar)
    transitions = normalize_counts(counts + TYPE_SMOOTHING * pooled[:, :, None], axis=1)
    transitions[:, :, POOLED] = pooled
    unknown = (unknown_weights / (unknown_weights + totals).clip(1))[:, None]
    unknown_probabilities = (transitions * unknown).sum(axis=1)
    transitions *= 1 - unknown
    transitions[:, -1] = unknown_probabilities
    return transitions


def _count_class_trigrams(
    history: Ints, first: Ints, second: Ints, classes: Ints, counts: Floats
) -> ClassTrigrams:
    size, (rows, columns) = int(classes[-1]) + 1, np.nonzero(history)
    bigrams = classes[first[rows]] * size + classes[second[rows]]
    keys = (history[rows, columns].astype(np.int64) - 1) * size**2 + bigrams
    keys, trigram_counts = np.unique(keys, return_counts=True)
    expected = normalize_counts(np.bincount(bigrams, minlength=size**2).reshape(size, size)).ravel()
    row_lengths = np.bincount(keys // size, minlength=size**2)
    smoothing = TRIGRAM_SMOOTHING + TRIGRAM_NOVELTY * row_lengths[keys // size]
    class_rows: Ints = np.zeros((0, 0), np.int32)
    class_counts: Floats = np.zeros((1, POOLED + 1))
    if len(keys):
        cells, indices = np.unique(first * size + classes[second], return_inverse=True)
        class_rows = np.zeros((len(classes), size), np.int32)
        class_rows.flat[cells] = np.arange(1, len(cells) + 1)
        class_counts = _sum_rows(indices + 1, counts, len(cells) + 1)
    weights = trigram_counts / expected[keys % size**2] / smoothing
    return ClassTrigrams(np.append(0, row_lengths.cumsum()), keys % size, weights, class_rows, class_counts)


def _list_classes(words: Array, prediction: str) -> Ints:
    """Without categories, all words share one class, and the boundary has another."""
    classes = np.arange(len(words)) == 0 if prediction == "pairs" else words["category"]
    return np.append(classes, int(classes[0]) + 1).astype(np.int64)


def build_language_model(memory: BigramTable, prediction: str, use_types: bool) -> LanguageModel:
    """`prediction` is "both", "pairs" or "categories"."""
    words, pairs = memory.words[: memory.counters[WORDS]], memory.pairs[: memory.counters[PAIRS]]
    (first, second), word_counts = pairs["word"].T.astype(np.int64), np.append(words["count"], 0)
    classes = _list_classes(words, prediction)
    size, height = classes[-1] + 1, len(classes)

    counts = np.column_stack([pairs["by_type"], pairs["count"]]).astype(float)
    discounted = (counts - DISCOUNT * counts / (counts + 1)) * (prediction != "categories")
    stored_totals, discounted_totals = _sum_rows(first, counts, height), _sum_rows(first, discounted, height)
    evicted = (word_counts - stored_totals[:, POOLED]).clip(0)[:, None]
    type_shares = (stored_totals + 1 / POOLED) / (stored_totals[:, POOLED:] + 1)
    back_off = stored_totals - discounted_totals + MIN_BACK_OFF + EVICTED_WEIGHT * evicted * type_shares

    if prediction == "categories":
        weights, emissions = counts, word_counts + 1e-9
    else:  # as in Kneser-Ney smoothing, a back-off counts each distinct pair once
        evicted_before = (word_counts - np.bincount(second, counts[:, POOLED], height)).clip(0)
        weights = counts.clip(max=1)
        emissions = np.bincount(second, minlength=height) + evicted_before**EVICTED_EXPONENT + 1e-9
    # Words that were heard once stand in for unknown words.
    is_singleton = (word_counts == 1) & (np.arange(height) > 0)
    evicted_tokens = memory.counters[CLOCK] - word_counts[1:].sum()
    unknown_weight = UNKNOWN_WEIGHT + EVICTED_WORD_WEIGHT * evicted_tokens / (is_singleton.sum() + 1)
    class_counts = _sum_rows(classes[first] * size + classes[second], weights, size**2).reshape(
        size, size, -1
    )
    class_counts[-1] = _sum_rows(classes[second], weights * is_singleton[first, None], size)
    class_counts[:, classes[0]] += 1e-9  # so that every class has a successor
    prior = np.append(stored_totals[0, :POOLED] * use_types, stored_totals[0, POOLED] + 1)
    return LanguageModel(
        discounted,
        back_off,
        discounted_totals + back_off,
        classes,
        np.bincount(classes).astype(float),
        _estimate_transitions(class_counts, unknown_weight * np.bincount(classes, is_singleton, size)),
        emissions / np.bincount(classes, emissions)[classes],
        _count_class_trigrams(pairs["history"] * (prediction != "pairs"), first, second, classes, discounted),
        prior / prior.sum(),
        1 / (1 + len(pairs)),
    )
