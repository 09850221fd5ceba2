"""Stratos's maximisation of mutual information between a word's label and its context."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from learnersim.batch.letters import ALPHABET_SIZE, PADDING, build_alphabet, encode_letters
from learnersim.batch.neural.training import (
    MAX_LETTERS,
    Trainer,
    Weights,
    create_zeros,
    draw_normal_weights,
    round_up_size,
)
from learnersim.core.arrays import Ints
from learnersim.core.catalog.neural import MIMParams
from learnersim.core.model import UNCATEGORISED, BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.contexts import gather_neighbors

LSTM_UNITS = 16  # in each direction
EMBEDDING_SCALE = 0.1


def _run_lstm(lstm: Weights, letters: Any, reverse: bool) -> Any:
    """Return the LSTM's final hidden state over `letters[word, position]`."""

    def update_state(state: Any, column: Any) -> Any:
        hidden, cell = state
        input_gate, forget_gate, output_gate, candidate = jnp.split(
            lstm["letters"][column] + hidden @ lstm["recurrent"], 4, axis=1
        )
        cell = jax.nn.sigmoid(forget_gate) * cell + jax.nn.sigmoid(input_gate) * jnp.tanh(candidate)
        next_state = jnp.stack([jax.nn.sigmoid(output_gate) * jnp.tanh(cell), cell])
        return jnp.where(column[:, None] == PADDING, state, next_state), None

    start = jnp.zeros((2, len(letters), LSTM_UNITS))
    return jax.lax.scan(update_state, start, letters.T, reverse=reverse)[0][0]


@jax.jit
def _compute_log_posteriors(weights: Weights, words: Any, contexts: Any, letters: Any) -> tuple[Any, Any]:
    """Return log q(label | word) and log p(label | context)."""
    parts = [weights["words"][words]]
    if "lstms" in weights:
        forward, backward = weights["lstms"]
        parts += [_run_lstm(forward, letters, False), _run_lstm(backward, letters, True)]
    context_vectors = weights["words"][contexts].reshape(len(words), -1)
    by_word = jnp.concatenate(parts, axis=1) @ weights["from_word"] + weights["biases"][0]
    by_context = context_vectors @ weights["from_context"] + weights["biases"][1]
    return jax.nn.log_softmax(by_word), jax.nn.log_softmax(by_context)


def compute_loss(weights: Weights, words: Any, contexts: Any, letters: Any) -> tuple[Any, None]:
    """Return the cross entropy of q and p, minus the entropy of the batch's mean q."""
    log_q, log_p = _compute_log_posteriors(weights, words, contexts, letters)
    q = jnp.exp(log_q)
    mean = q.mean(axis=0)
    return mean @ jnp.log(mean + 1e-12) - (q * log_p).sum(axis=1).mean(), None


class MIM(BatchModel[MIMParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, rng = self.params, np.random.default_rng(self.params.seed)
        self._letters = build_alphabet(utterances.vocabulary)
        trainer = Trainer(compute_loss, self._initialize_weights(rng), params.learning_rate)
        columns = self._encode_inputs(utterances, utterances.token_indices)
        for _ in range(params.iterations):
            for batch in self._split_batches(rng.permutation(len(utterances.token_indices))):
                trainer.train_batch(*(column[batch] for column in columns))
        self.weights = trainer.export_weights()

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        columns, weights = self._encode_inputs(utterances, words), jax.device_put(self.weights)
        by_word = self.params.label_by == "word"
        tokens = (
            np.unique(utterances.token_indices, return_index=True)[1] if by_word else np.arange(len(words))
        )
        posteriors = (
            _compute_log_posteriors(weights, *(column[batch] for column in columns))
            for batch in self._split_batches(tokens)
        )
        labels = np.concatenate([np.asarray(q if by_word else p).argmax(axis=1) for q, p in posteriors])
        if not by_word:
            return labels[: len(words)]
        return np.where((words >= 0) | self.params.spelling, labels[utterances.token_indices], UNCATEGORISED)

    def _split_batches(self, tokens: Ints) -> Ints:
        """Reshape `tokens` into rows of `batch_size`, padding the last row with the first tokens."""
        return np.resize(tokens, (-(-len(tokens) // self.params.batch_size), self.params.batch_size))

    def _encode_inputs(self, utterances: UtteranceBatch, words: Ints) -> tuple[Ints, Ints, Ints]:
        """Return each token's word, context and letters. An unseen word, -1, uses the last embedding."""
        offsets = [offset for offset in range(-self.params.window, self.params.window + 1) if offset]
        contexts = gather_neighbors(utterances, words, offsets, outside=len(self.index))
        return (
            words,
            contexts,
            encode_letters(utterances.vocabulary, self._letters, MAX_LETTERS)[utterances.token_indices],
        )

    def _initialize_weights(self, rng: np.random.Generator) -> Weights:
        params = self.params
        weights: Weights = {
            "words": draw_normal_weights(
                rng, round_up_size(len(self.index) + 2), params.dimensions, scale=EMBEDDING_SCALE
            ),
            "from_word": draw_normal_weights(
                rng, params.dimensions + 2 * LSTM_UNITS * params.spelling, params.categories
            ),
            "from_context": draw_normal_weights(
                rng, 2 * params.window * params.dimensions, params.categories
            ),
            "biases": create_zeros(2, params.categories),
        }
        weights["words"][-1] = 0
        if params.spelling:
            weights["lstms"] = [
                {
                    "letters": draw_normal_weights(rng, ALPHABET_SIZE, 4 * LSTM_UNITS, scale=EMBEDDING_SCALE),
                    "recurrent": draw_normal_weights(rng, LSTM_UNITS, 4 * LSTM_UNITS),
                }
                for _ in range(2)
            ]
        return weights
