"""Scores of one labelling, for parts of the test speech and by word type."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.specs import Score
from learnersim.evaluate import metrics

FREQUENCY_BANDS = ("0", "1-9", "10-99", "100-999", "1000+")


def assign_frequency_bands(counts: Ints) -> Array:
    """Return the band of each count of occurrences in the input."""
    return np.array(FREQUENCY_BANDS)[np.digitize(counts, [1, 10, 100, 1000])]


def predict_tags(
    labels: Ints, gold: Ints, tag_names: Sequence[str], category_names: Sequence[str] | None = None
) -> Ints:
    """Return each token's tag, or -1: by name if categories are named like tags, else by many-to-one."""
    if set(category_names or ()) & set(tag_names):
        return metrics.map_tags_by_name(labels, category_names or (), tag_names)
    return metrics.map_tags_by_majority(labels, gold)


def compute_group_scores(
    labels: Ints,
    groups: Array,
    gold: Ints,
    tag_names: Sequence[str],
    category_names: Sequence[str] | None = None,
) -> list[tuple[object, str, float]]:
    """Return (group, metric, value) for each distinct value of `groups`, which has an entry per token.

    The many-to-one map is fitted on all tokens: fitting it within a small group would inflate the score.
    """
    predictions = {"many_to_one": metrics.map_tags_by_majority(labels, gold)}
    if set(category_names or ()) & set(tag_names):
        predictions["accuracy"] = predict_tags(labels, gold, tag_names, category_names)
    rows = []
    for group in sorted(set(groups.tolist())):
        in_group = np.flatnonzero(groups == group)
        values = {
            "tokens": float(len(in_group)),
            "scored_tokens": float(np.count_nonzero(gold[in_group] >= 0)),
            "coverage": float(np.mean(labels[in_group] >= 0)),
            "v_measure": metrics.compute_v_measure(
                metrics.build_contingency(labels[in_group], gold[in_group])
            ),
            **{
                name: metrics.compute_accuracy(tags[in_group], gold[in_group])
                for name, tags in predictions.items()
            },
        }
        rows += [(group, metric, value) for metric, value in values.items() if not isnan(value)]
    return rows


def compute_word_type_scores(
    labels: Ints,
    words: Ints,
    gold: Ints,
    tag_names: Sequence[str],
    category_names: Sequence[str] | None = None,
) -> list[Score]:
    """Return `compute_label_scores` over word types, each with its most frequent category and tag."""
    distinct = np.unique(words)
    return metrics.compute_label_scores(
        compute_mode_by_word(labels, words),
        distinct,
        compute_mode_by_word(gold, words),
        tag_names,
        category_names,
    )


def compute_mode_by_word(values: Ints, words: Ints) -> Ints:
    """Return each distinct word's most frequent non-negative value, or -1 if it has none.

    A tie goes to the value that was used first, so that a model's own numbering does not matter.
    """
    distinct, mask = np.unique(words), values >= 0
    numbers = metrics.renumber_labels(values[mask])
    value_by_number = np.empty(int(numbers.max(initial=-1)) + 1, np.int64)
    value_by_number[numbers] = values[mask]
    labelled_words, modes = metrics.compute_group_mode(words[mask], numbers)
    result = np.full(len(distinct), -1)
    result[np.searchsorted(distinct, labelled_words)] = value_by_number[modes]
    return result
