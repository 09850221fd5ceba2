"""Weight initialisation and optimisation for the neural models."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from learnersim.core.arrays import Floats

Weights = dict[str, Any]
MAX_GRADIENT_NORM = 5.0
MAX_LETTERS = 10  # read from the end of a word


def draw_normal_weights(rng: np.random.Generator, *shape: int, scale: float | None = None) -> Floats:
    """Return normal weights. The default `scale` preserves the variance of the layer's input."""
    return rng.normal(0, shape[0] ** -0.5 if scale is None else scale, shape).astype(np.float32)


def create_zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


def round_up_size(size: int) -> int:
    """Round `size` up to one of a few values, because JAX recompiles for each array shape."""
    unit = max(64, 2 ** size.bit_length() // 8)
    return -(-size // unit) * unit


def _create_optimizer(rate: float) -> Any:
    return optax.chain(optax.clip_by_global_norm(MAX_GRADIENT_NORM), optax.adam(rate))


@jax.jit
def _initialize_optimizer(weights: Weights) -> Any:
    return _create_optimizer(0).init(weights)


@partial(jax.jit, static_argnums=0, donate_argnums=(2, 3))
def _update_weights(loss: Callable[..., Any], rate: float, weights: Weights, state: Any, *batch: Any) -> Any:
    gradient, auxiliary = jax.grad(loss, has_aux=True)(weights, *batch)
    updates, state = _create_optimizer(rate).update(gradient, state)
    return optax.apply_updates(weights, updates), state, auxiliary


class Trainer:
    """Adam with gradient clipping. `loss(weights, *batch)` returns (loss, result of `train_batch`)."""

    def __init__(self, loss: Callable[..., Any], weights: Weights, rate: float) -> None:
        self.loss, self.weights, self.rate = loss, weights, rate
        self._optimizer_state = _initialize_optimizer(weights)

    def train_batch(self, *batch: Any) -> Any:
        self.weights, self._optimizer_state, auxiliary = _update_weights(
            self.loss, self.rate, self.weights, self._optimizer_state, *batch
        )
        return auxiliary

    def export_weights(self) -> Weights:
        return jax.tree.map(np.array, self.weights)
