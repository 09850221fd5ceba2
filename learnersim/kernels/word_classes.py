"""A class per word, and the inference of an unknown word's class from its ending and neighbours."""

from dataclasses import dataclass
from math import log

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import as_int64, compile_without_allocation
from learnersim.kernels.arrays import look_up_values
from learnersim.kernels.class_prior import ClassPrior, add_log_prior, apply_softmax
from learnersim.kernels.exchange import ClassPairs

UNKNOWN = -1
SMOOTHING = 0.1
# Against one token's context, the prior counts for less than it does against a word's many pairs.
GUESS_PRIOR = 0.7


@dataclass(frozen=True, eq=False)
class WordClasses:
    """V words in K classes. Word V is the utterance boundary; its class is K."""

    ids: Ints
    classes: Ints  # V + 1
    table: ClassPairs
    prior: ClassPrior

    def find_words(self, ids: Ints) -> Ints:
        """Return the index of each id, or UNKNOWN."""
        return look_up_values(self.ids, np.arange(len(self.ids)), ids, UNKNOWN)

    def label(self, utterances: UtteranceBatch) -> Ints:
        words = self.find_words(utterances.form_ids)
        classes = np.where(words == UNKNOWN, UNKNOWN, self.classes[words])[utterances.token_indices]
        return infer_unknown_classes(self.table, self.prior, utterances, classes.astype(np.int32))[0]


@compile_without_allocation
def _infer_classes(
    table: ClassPairs, prior: ClassPrior, ids: Ints, offsets: Ints, labels: Ints, probabilities: Floats
) -> None:
    boundary = len(table.gains)
    for utterance in range(len(offsets) - 1):
        left, stop = boundary, offsets[utterance + 1]
        for token in range(offsets[utterance], stop):
            known_class, scores = labels[token], probabilities[min(token, len(probabilities) - 1)]
            if known_class == UNKNOWN:
                scores[:] = 0.0
                add_log_prior(prior, ids[token], scores)
                contexts = left, as_int64(labels[token + 1] if token + 1 < stop else boundary)
                for k in range(boundary):
                    scores[k] *= GUESS_PRIOR
                    for side in range(2):
                        if contexts[side] != UNKNOWN:
                            total = table.totals[side, k] + SMOOTHING * (boundary + 1)
                            scores[k] += log((table.counts[side, contexts[side], k] + SMOOTHING) / total)
                apply_softmax(prior, scores)
                labels[token] = 0
                for k in range(boundary):
                    labels[token] = k if scores[k] > scores[labels[token]] else labels[token]
            else:
                scores[known_class] = 1.0
            left = as_int64(known_class)


def infer_unknown_classes(
    table: ClassPairs, prior: ClassPrior, utterances: UtteranceBatch, labels: Ints, row_count: int = 1
) -> tuple[Ints, Floats]:
    """Replace each UNKNOWN in `labels` from the word's ending and its known neighbours.

    With `row_count` equal to the number of tokens, the second result is their class probabilities.
    """
    probabilities = np.zeros((row_count, len(table.gains)))
    if prior.members[-1, -1]:
        _infer_classes(table, prior, utterances.ids, utterances.offsets, labels, probabilities)
    return labels, probabilities
