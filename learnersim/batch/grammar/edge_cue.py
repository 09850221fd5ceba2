"""The cue that a phrase ends, or starts, with the same words as an utterance."""

from typing import NamedTuple

import numpy as np
from scipy.stats import entropy

from learnersim.batch.grammar.chart import Chart, Edge, find_edge_words
from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch

PSEUDOCOUNT = 2  # tokens added to each word, at the average rate


class EdgeCue(NamedTuple):
    edge: Edge
    log_weights: Floats  # per word: the penalty on a phrase that has this word at `edge`

    def compute_split_bias(self, chart: Chart) -> Floats:
        """Return a log weight per split, for the child whose `edge` is at the split. A word has none."""
        item_weights = self.log_weights[find_edge_words(chart, self.edge)].astype(np.float32)
        item_weights[: len(chart.words)] = 0
        return np.asarray(item_weights[chart.left if self.edge == "end" else chart.right])


def _count_edge_words(utterances: UtteranceBatch, edge: Edge) -> Ints:
    positions = utterances.offsets[:-1] if edge == "start" else utterances.offsets[1:] - 1
    return np.bincount(utterances.token_indices[positions], minlength=len(utterances.vocabulary))


def select_edge(utterances: UtteranceBatch) -> Edge:
    """Return the edge whose words have the higher entropy over distinct utterances; a tie returns "end".

    Function words are few and frequent, so the edge that they avoid has the more varied words.
    """
    distinct = utterances.deduplicate_utterances()[0]
    at_start, at_end = (entropy(_count_edge_words(distinct, edge)) for edge in ("start", "end"))
    return "start" if at_start > at_end else "end"


def compute_edge_weights(utterances: UtteranceBatch, edge: Edge) -> Floats:
    """Return the log ratio of each word's rate at `edge` to the average rate, capped at 0."""
    distinct = utterances.deduplicate_utterances()[0]
    average = len(distinct) / len(distinct.token_indices)
    rates = (_count_edge_words(distinct, edge) + PSEUDOCOUNT * average) / (distinct.counts + PSEUDOCOUNT)
    return np.asarray(np.minimum(np.log(rates / average), 0))
