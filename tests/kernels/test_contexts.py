from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.kernels.contexts import compute_singular_vectors, count_word_contexts, embed_rows

UTTERANCES = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=5), min_size=1, max_size=8)


@given(UTTERANCES, st.sampled_from([None, 1, 3, 9]), st.booleans())
def test_counts_equal_a_plain_count(utterances, top, boundaries):
    batch, offsets = as_utterance_batch(utterances), (-2, -1, 1, 3)
    columns = [*batch.vocabulary[:top], *["edge"] * boundaries]
    plain = Counter(
        (word, offset, words[i + offset] if 0 <= i + offset < len(words) else "edge")
        for words in utterances
        for i, word in enumerate(words)
        for offset in offsets
    )
    expected = [
        [plain[word, offset, other] for offset in offsets for other in columns] for word in batch.vocabulary
    ]
    assert count_word_contexts(batch, offsets, top, boundaries).toarray().tolist() == expected


@pytest.mark.parametrize("shape", [(30, 12), (12, 30), (610, 620)])
def test_singular_vectors_equal_numpys(shape):
    matrix = sparse.random_array(shape, density=0.3, rng=np.random.default_rng(0)).tocsr()
    left, values, right = compute_singular_vectors(matrix, 4)
    u, s, vt = np.linalg.svd(matrix.toarray(), full_matrices=False)
    assert np.allclose(values, s[:4])
    assert np.allclose(left * values @ right, u[:, :4] * s[:4] @ vt[:4])


def test_embedding_drops_empty_dimensions_and_keeps_empty_rows_at_zero():
    vectors = embed_rows(sparse.csr_array([[1.0, 2, 0], [2, 4, 0], [0, 0, 0]]), 5)
    assert np.allclose(abs(vectors), [[1], [1], [0]])
    assert embed_rows(sparse.csr_array((2, 3)), 5).shape == (2, 0)
