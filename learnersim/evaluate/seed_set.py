"""The agreement of a learner's seed set with the gold tags."""

from collections.abc import Mapping, Sequence

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.utterance_batch import UtteranceBatch


def compute_seed_set_precision(
    seed_set: Mapping[str, str], utterances: UtteranceBatch, gold: Ints, tag_names: Sequence[str]
) -> float | None:
    """Return the fraction of seed words whose category is their most frequent tag, or tied for it.

    A word counts only if its category is in `tag_names` and it has a scored token. If none does, return None.
    """
    codes = {name: code for code, name in enumerate(tag_names)}
    seed_tags = np.array([codes.get(seed_set.get(word, ""), -1) for word in utterances.vocabulary], int)
    shape = len(seed_tags), len(tag_names)
    cells = (utterances.token_indices.astype(np.int64) * len(tag_names) + gold)[gold >= 0]
    tag_counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    words = np.flatnonzero((seed_tags >= 0) & tag_counts.any(axis=1))
    if not len(words):
        return None
    return float(np.mean(tag_counts[words, seed_tags[words]] == tag_counts[words].max(axis=1)))
