"""The base of models whose two tables come from weighted features."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from learnersim.batch.hmm.base import HiddenMarkovModel, Tables, check_size
from learnersim.core.arrays import Floats
from learnersim.core.catalog.taggers import LogLinearParams
from learnersim.kernels.forward_backward import Trellis

INITIAL_WEIGHT_SD = 0.1


class LogLinearModel[P: LogLinearParams](HiddenMarkovModel[P]):
    """`weights` holds a weight per transition, then one per feature and state."""

    def _fit_weights(
        self, features: Any, states: int, order: int, initial_offset: Floats | None = None
    ) -> None:
        """Fit by L-BFGS. `features` is a sparse matrix with a row per word.

        `initial_offset` is added to the starting weights of the last features.
        """
        self._features, self._trellis = features, Trellis.from_utterances(self.utterances)
        self._shapes = (1, *[states + 1] * order), (features.shape[1], states)
        check_size(self.name, *[(*shape, 25) for shape in self._shapes])  # L-BFGS keeps about 25 copies
        size = sum(int(np.prod(shape)) for shape in self._shapes)
        self.weights = np.random.default_rng(self.params.seed).normal(0, INITIAL_WEIGHT_SD, size)
        if initial_offset is not None:
            self.weights[-initial_offset.size :] += initial_offset.ravel()
        if self.params.iterations:
            options = {"maxiter": self.params.iterations}
            with threadpool_limits(1):  # threads would round sums differently, and L-BFGS amplifies that
                self.weights = minimize(
                    self.compute_loss, self.weights, jac=True, method="L-BFGS-B", options=options
                ).x
        self.transitions, self.emissions = self._compute_tables(*self._compute_scores(self.weights))

    def _split_weights(self, weights: Floats) -> tuple[Floats, Floats]:
        transition_weights, emission_weights = np.split(weights, [np.prod(self._shapes[0])])
        return transition_weights.reshape(self._shapes[0]), emission_weights.reshape(self._shapes[1])

    def _compute_scores(self, weights: Floats) -> tuple[Floats, Floats]:
        transition_weights, emission_weights = self._split_weights(weights)
        return transition_weights, (self._features @ emission_weights)[None]

    def compute_loss(self, weights: Floats) -> tuple[float, Floats]:
        """Return the negative penalised log likelihood at `weights`, and its gradient."""
        tables = self._compute_tables(*self._compute_scores(weights))
        transition_counts, emission_counts, likelihood = self._trellis.compute_expected_counts(*tables)
        model_transitions, model_emissions, normalizer = self._compute_model_expectations(
            tables, transition_counts, emission_counts
        )
        gradients = (
            model_transitions - transition_counts,
            self._features.T @ (model_emissions - emission_counts)[0],
        )
        penalty = self.params.penalty
        gradient = np.concatenate([part.ravel() for part in gradients]) + 2 * penalty * weights
        return normalizer - likelihood + penalty * float(np.square(weights).sum()), gradient

    @abstractmethod
    def _compute_tables(self, transition_scores: Floats, word_scores: Floats) -> Tables: ...

    @abstractmethod
    def _compute_model_expectations(
        self, tables: Tables, transition_counts: Floats, emission_counts: Floats
    ) -> tuple[Floats, Floats, float]:
        """Return the model's expected transition and emission counts, and its log normaliser."""
