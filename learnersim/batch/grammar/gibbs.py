"""The Gibbs sampler: rules given counts, then trees given rules."""

from collections.abc import Sequence

import numpy as np

from learnersim.batch.grammar.inside import (
    END,
    LEFT,
    PARENT,
    RIGHT,
    TAG,
    compute_inside,
    compute_log_probabilities,
    sample_trees,
)
from learnersim.batch.grammar.rules import Rules, create_zero_counts, draw_rules
from learnersim.batch.grammar.segments import Chunk
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.grammar import PcfgParams


def _add_counts(table: Floats, cells: Ints) -> None:
    table += np.bincount(cells, minlength=table.size).reshape(table.shape)


def _get_segment_weights(chunk: Chunk, params: PcfgParams) -> Ints:
    return chunk.repeats if params.repeats else np.ones_like(chunk.repeats)


def run_gibbs_iteration(
    chunks: Sequence[Chunk], counts: Rules, params: PcfgParams, rng: np.random.Generator
) -> Rules:
    """Draw a grammar given `counts`, sample a tree per segment, and return the trees' rule counts."""
    rules, size = draw_rules(counts, params.prior, rng), params.categories
    counts = create_zero_counts(size, len(counts.words))
    for chunk in chunks:
        training_data = np.repeat(np.arange(len(chunk.segments)), _get_segment_weights(chunk, params))
        inside = compute_inside(chunk.chart, rules, params.depth, chunk.bias)
        trees = sample_trees(
            chunk.chart, inside, training_data, rng.integers(1 << 62, size=len(training_data))
        )
        splits = trees[END] > 0
        _add_counts(counts.root, trees[PARENT][~splits])
        _add_counts(counts.pairs, ((trees[PARENT] * size + trees[LEFT]) * size + trees[RIGHT])[splits])
        _add_counts(
            counts.words,
            chunk.segments.token_indices[chunk.segments.find_token_positions(training_data)] * size
            + trees[TAG],
        )
    return counts


def compute_log_likelihood(chunks: Sequence[Chunk], rules: Rules, params: PcfgParams) -> float:
    """Return the log likelihood of `chunks` under the bounded grammar, without the edge cue."""
    total = 0.0
    for chunk in chunks:
        inside = compute_inside(chunk.chart, rules, params.depth, np.zeros_like(chunk.bias))
        total += float(compute_log_probabilities(chunk.chart, inside) @ _get_segment_weights(chunk, params))
    return total
