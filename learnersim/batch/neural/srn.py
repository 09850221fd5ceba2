"""Elman's simple recurrent network, and the tree of its mean hidden states."""

from typing import Any

import jax
import numpy as np
import optax
from scipy.spatial.distance import cdist

from learnersim.batch.neural.training import (
    Trainer,
    Weights,
    create_zeros,
    draw_normal_weights,
    round_up_size,
)
from learnersim.batch.trees import build_linkage, cut_linkage
from learnersim.core.catalog.neural import SRNParams
from learnersim.core.model import WordClassModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.bigrams import list_adjacent_pairs

STREAM_COUNT = 64  # contiguous corpus segments that are processed in parallel


def update_hidden_state(weights: Weights, hidden: Any, words: Any) -> Any:
    return jax.nn.sigmoid(weights["input"][words] + hidden @ weights["recurrent"] + weights["hidden_bias"])


def compute_loss(weights: Weights, hidden: Any, words: Any, next_words: Any) -> tuple[Any, Any]:
    """Return the cross entropy of `next_words`, and the new state. No gradient flows into `hidden`."""
    hidden = update_hidden_state(weights, hidden, words)
    scores = hidden @ weights["output"] + weights["output_bias"]
    return optax.softmax_cross_entropy_with_integer_labels(scores, next_words).mean(), hidden


class SRN(WordClassModel[SRNParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, rng = self.params, np.random.default_rng(self.params.seed)
        self.leaves = list(utterances.vocabulary[: params.words])
        word_count = len(self.leaves)
        units = np.append(np.arange(len(utterances.vocabulary)).clip(max=word_count), word_count + 1).astype(
            np.int32
        )
        steps = -(-(len(utterances.token_indices) + len(utterances)) // STREAM_COUNT)
        words, next_words = (
            np.resize(units[side], (STREAM_COUNT, steps)).T.copy() for side in list_adjacent_pairs(utterances)
        )

        size = round_up_size(word_count + 2)
        weights = {
            "input": draw_normal_weights(rng, size, params.dimensions, scale=0.01),
            "recurrent": draw_normal_weights(rng, params.dimensions, params.dimensions),
            "output": draw_normal_weights(rng, params.dimensions, size),
            "hidden_bias": create_zeros(params.dimensions),
            "output_bias": np.log(np.bincount(next_words.ravel(), minlength=size) + 1e-6, dtype=np.float32),
        }
        trainer, hidden = (
            Trainer(compute_loss, weights, params.learning_rate),
            create_zeros(STREAM_COUNT, params.dimensions),
        )
        for _ in range(params.iterations):
            for step in range(steps):
                hidden = trainer.train_batch(hidden, words[step], next_words[step])

        sums, update_state = np.zeros((size, params.dimensions)), jax.jit(update_hidden_state)
        for column in words:
            hidden = update_state(trainer.weights, hidden, column)
            np.add.at(sums, column, np.asarray(hidden, float))
        means = sums[:word_count] / np.bincount(words.ravel())[:word_count, None]
        self.linkage = build_linkage(cdist(means, means), "ward")
        self.classes = cut_linkage(self.linkage, params.categories, len(utterances.vocabulary))
