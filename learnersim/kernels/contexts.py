"""Context windows, context counts and their reduction by SVD."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import svds

from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch

_PSEUDO_COUNT = 10
_DENSE_SVD_SIDE = 600  # up to this many rows or columns, a full decomposition is the quicker one


def gather_neighbors(utterances: UtteranceBatch, values: Ints, offsets: Sequence[int], outside: int) -> Ints:
    """Return [token, offset] `values` at each of `offsets`, or `outside` beyond the utterance."""
    tokens = np.arange(len(values))
    first = np.repeat(utterances.offsets[:-1], utterances.lengths)
    stop = np.repeat(utterances.offsets[1:], utterances.lengths)
    neighbors = np.empty((len(values), len(offsets)), np.int32)
    for column, offset in enumerate(offsets):
        positions = tokens + offset
        neighbors[:, column] = np.where(
            (positions >= first) & (positions < stop), values.take(positions, mode="clip"), outside
        )
    return neighbors


def count_contexts(rows: Ints, contexts: Ints, height: int, width: int) -> sparse.csr_array:
    """Count (row, context) pairs. Column `j` of `contexts` fills block `j` of `width` columns.

    A context outside `range(width)` is not counted.
    """
    item, block = np.nonzero((contexts >= 0) & (contexts < width))
    cells = rows[item], block * width + contexts[item, block]
    return sparse.csr_array((np.ones(len(item)), cells), shape=(height, contexts.shape[1] * width))


def count_word_contexts(
    utterances: UtteranceBatch, offsets: Sequence[int], top: int | None = None, boundaries: bool = True
) -> sparse.csr_array:
    """Count contexts per word: a block of columns per offset, over the `top` most frequent words.

    With `boundaries`, each block has a last column for positions beyond the utterance.
    """
    size = len(utterances.vocabulary)
    top = size if top is None else min(top, size)
    contexts = gather_neighbors(
        utterances,
        np.where(utterances.token_indices < top, utterances.token_indices, -1),
        offsets,
        outside=top,
    )
    return count_contexts(utterances.token_indices, contexts, size, top + boundaries)


def count_scaled_contexts(utterances: UtteranceBatch, top: int | None = None) -> sparse.csr_array:
    """Count left and right neighbours, scaled for an SVD as by Stratos, Collins & Hsu (2016)."""
    counts = count_word_contexts(utterances, (-1, 1), top)
    rows, columns = (
        sparse.diags_array((n + _PSEUDO_COUNT) ** -0.25) for n in (utterances.counts, counts.sum(0))
    )
    return rows @ counts.sqrt() @ columns


def compute_singular_vectors(matrix: Any, dimensions: int) -> tuple[Floats, Floats, Floats]:
    """Return the leading U, s and Vt of sparse `matrix`; fewer than `dimensions` at a lower rank."""
    if min(matrix.shape) > max(_DENSE_SVD_SIDE, 3 * dimensions):
        start = np.random.default_rng(0).uniform(size=min(matrix.shape))
        left, values, right = svds(matrix, dimensions, v0=start)
    elif matrix.shape[0] < matrix.shape[1]:
        right, values, left = compute_singular_vectors(matrix.T, dimensions)
        return left.T, values, right.T
    else:
        squares, basis = np.linalg.eigh((matrix.T @ matrix).toarray())
        values, right = np.sqrt(squares.clip(0)), basis.T
        top = np.argsort(-values, kind="stable")[:dimensions]
        values, right = values[top], right[top]
        left = matrix @ right.T / np.where(values > 0, values, 1)
    order = np.argsort(-values, kind="stable")
    order = order[values[order] > 1e-6 * values.max(initial=0)]
    return left[:, order], values[order], right[order]


def normalize_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1; a row with a norm below 1e-12 becomes zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 1e-12)


def embed_rows(matrix: Any, dimensions: int) -> Floats:
    """Return a unit vector per row, from the leading left singular vectors; zeros for an empty row."""
    return normalize_rows(compute_singular_vectors(matrix, dimensions)[0])
