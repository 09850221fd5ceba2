"""Tran et al.'s hidden Markov model, whose tables come from networks."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from learnersim.batch.hmm.base import HiddenMarkovModel, check_size
from learnersim.batch.letters import ALPHABET_SIZE, build_alphabet, encode_letters
from learnersim.batch.neural.training import MAX_LETTERS, Trainer, Weights, draw_normal_weights, round_up_size
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.neural import NeuralHMMParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.contexts import count_scaled_contexts, embed_rows
from learnersim.kernels.forward_backward import Trellis

LETTER_DIMENSIONS = 16
FILTER_WIDTH = 4  # letters under a filter
BATCH_COUNT = 8
QUERY_DIMENSIONS = 8  # the length of the vector that the transition layer reads
CONTEXT_WORDS = 500
INITIAL_SCALE = 3  # for start=contexts: makes the states distinct from the first iteration
MIN_LOG_PROBABILITY = -100  # keeps every utterance's probability positive


@jax.jit
def compute_log_tables(weights: Weights, letters: Any, word_mask: Any) -> tuple[Any, Any]:
    """Return log transitions [from, to] and log emissions [word, state]. `word_mask` excludes padding."""
    vectors = weights["words"]
    if "filters" in weights:
        letter_vectors = weights["letters"][jnp.pad(letters, ((0, 0), (1, FILTER_WIDTH - 2)))]
        windows = jnp.concatenate(
            [letter_vectors[:, shift : shift + MAX_LETTERS] for shift in range(FILTER_WIDTH)], axis=2
        )
        vectors += jnp.tanh((windows @ weights["filters"]).max(axis=1))
    scores = vectors @ jax.nn.relu(weights["states"]) / jnp.sqrt(vectors.shape[1]) + weights["word_bias"]
    emissions = jax.nn.log_softmax(jnp.where(word_mask[:, None], scores, -1e9), axis=0)
    return jax.nn.log_softmax(weights["moves"] @ weights["query"]), emissions


def compute_loss(
    weights: Weights, letters: Any, word_mask: Any, transition_counts: Any, emission_counts: Any
) -> tuple[Any, None]:
    """Return the negative expected log probability, whose gradient is that of the negative likelihood."""
    transitions, emissions = compute_log_tables(weights, letters, word_mask)
    return -(
        (transition_counts * transitions).sum() + (emission_counts * emissions).sum()
    ) / emission_counts.sum(), None


class NeuralHMM(HiddenMarkovModel[NeuralHMMParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, rng = self.params, np.random.default_rng(self.params.seed)
        size = round_up_size(len(utterances.vocabulary))
        check_size(self.name, (size, params.categories), (size, MAX_LETTERS, params.dimensions))
        letters = encode_letters(
            [*utterances.vocabulary, *[""] * (size - len(utterances.vocabulary))],
            build_alphabet(utterances.vocabulary),
            MAX_LETTERS,
        )
        inputs = letters, np.arange(size) < len(utterances.vocabulary)
        trainer = Trainer(compute_loss, self._initialize_weights(utterances, size, rng), params.learning_rate)
        batches = []
        for rows in np.array_split(rng.permutation(len(utterances)), min(BATCH_COUNT, len(utterances))):
            offsets = np.append(0, np.cumsum(utterances.lengths[rows]))
            batches.append(
                Trellis(
                    utterances.token_indices[utterances.find_token_positions(rows)],
                    offsets,
                    np.zeros_like(rows),
                )
            )
        for _ in range(params.iterations):
            for batch in batches:
                counts = batch.compute_expected_counts(*_compute_tables(trainer.weights, *inputs))
                trainer.train_batch(*inputs, counts.transitions[0], counts.emissions[0])
        self.transitions, emissions = _compute_tables(trainer.weights, *inputs)
        self.emissions = emissions[:, : len(utterances.vocabulary)]

    def _initialize_weights(self, utterances: UtteranceBatch, size: int, rng: np.random.Generator) -> Weights:
        params, padding = self.params, size - len(utterances.vocabulary)
        weights = {
            "words": draw_normal_weights(rng, size, params.dimensions, scale=1),
            "word_bias": np.log(np.pad(utterances.counts, (0, padding)).clip(1), dtype=np.float32)[:, None],
            "states": draw_normal_weights(rng, params.dimensions, params.categories, scale=1),
            "moves": draw_normal_weights(
                rng, params.categories + 1, params.categories + 1, QUERY_DIMENSIONS, scale=0.1
            ),
            "query": draw_normal_weights(rng, QUERY_DIMENSIONS, scale=1),
        }
        if params.start == "contexts":
            vectors = embed_rows(count_scaled_contexts(utterances, CONTEXT_WORDS), params.dimensions)
            weights["words"][: len(vectors), : vectors.shape[1]] = (
                vectors * INITIAL_SCALE * vectors.shape[1] ** 0.5
            )
            weights["states"] *= INITIAL_SCALE
        if params.spelling:
            weights["letters"] = draw_normal_weights(rng, ALPHABET_SIZE, LETTER_DIMENSIONS, scale=1)
            weights["filters"] = draw_normal_weights(rng, FILTER_WIDTH * LETTER_DIMENSIONS, params.dimensions)
        return weights


def _compute_tables(weights: Weights, letters: Ints, word_mask: Any) -> list[Floats]:
    logs = compute_log_tables(weights, letters, word_mask)
    return [np.exp(np.asarray(table, float).clip(MIN_LOG_PROBABILITY))[None] for table in logs]
