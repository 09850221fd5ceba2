"""Next-word distributions, word order and generation, all derived from a model's surprisal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import permutations

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id

DEFAULT_VOCABULARY_SIZE = 50_000
END_MARKER = "</s>"
MAX_EXACT_WORDS = 7
MAX_BAG_WORDS = 40
MAX_GENERATED_WORDS = 30
BEAM_WIDTH = 200
_CHUNK_TOKENS = 1 << 20

#: Returns the bits of each word and then of the end, for each utterance in turn.
SurprisalFunction = Callable[[UtteranceBatch], Floats]


def count_unknown_words(vocabulary_size: int, stored_count: int) -> int:
    """Return the number of word types that share a model's probability of an unknown word."""
    if vocabulary_size < stored_count + 1:
        raise LearnersimError(
            f"vocabulary_size={vocabulary_size} is too small: the model holds {stored_count:,} words, "
            "and the end marker counts too."
        )
    return vocabulary_size - stored_count - 1


def _score_rows(score: SurprisalFunction, vocabulary: Sequence[str], rows: Ints) -> Floats:
    """Return the bits [row, position] of equally long word sequences. The last position is the end."""
    count, length = rows.shape
    zeros, offsets = np.zeros(count, np.int8), np.arange(count + 1) * length
    tokens = rows.astype(np.int32).ravel()
    batch = UtteranceBatch(tuple(vocabulary), tokens, offsets, zeros, zeros, np.full(count, np.nan))
    return score(batch).reshape(count, length + 1)


def score_empty_utterance(score: SurprisalFunction) -> Floats:
    return _score_rows(score, (), np.zeros((1, 0), np.int32))[0]


def compute_next_probabilities(
    score: SurprisalFunction, vocabulary: Sequence[str], prefix: Sequence[str]
) -> Floats:
    """Return the probability after `prefix` of each word of `vocabulary`, and last that of the end."""
    forms = list(dict.fromkeys([*vocabulary, *prefix]))
    start = np.array([[forms.index(word) for word in prefix]], np.int32)
    rows = np.column_stack([start.repeat(len(vocabulary), axis=0), np.arange(len(vocabulary))])
    end = _score_rows(score, forms, start)[0, -1]
    return np.exp2(-np.append(_score_rows(score, forms, rows)[:, -2], end))


def sample_words(score: SurprisalFunction, vocabulary: Sequence[str], seed: int) -> list[str]:
    """Sample a non-empty utterance of stored words."""
    rng, vocabulary = np.random.default_rng(seed), sorted(vocabulary)
    words: list[str] = []
    while vocabulary and len(words) < MAX_GENERATED_WORDS:
        probabilities = compute_next_probabilities(score, vocabulary, words)[: None if words else -1]
        index = rng.choice(len(probabilities), p=probabilities / probabilities.sum())
        if index == len(vocabulary):
            break
        words.append(vocabulary[index])
    return words


@cache
def _list_permutations(length: int) -> Ints:
    return np.array(list(permutations(range(length))))


def _search_exhaustively(score: SurprisalFunction, vocabulary: Sequence[str], bags: Ints) -> Ints:
    candidates = bags[:, _list_permutations(bags.shape[1])]
    bits = _score_rows(score, vocabulary, candidates.reshape(-1, bags.shape[1])).sum(axis=1)
    # Rounding makes a tie independent of the order of summation.
    return candidates[np.arange(len(bags)), bits.reshape(len(bags), -1).round(9).argmin(axis=1)]


def _search_beam(score: SurprisalFunction, vocabulary: Sequence[str], bag: Ints) -> Ints:
    beam, positions = np.zeros((1, 0), np.int64), np.arange(len(bag))
    for length in range(1, len(bag) + 1):
        parents, additions = np.nonzero((beam[:, :, None] != positions).all(axis=1))
        beam = np.column_stack([beam[parents], additions])
        beam = beam[np.unique(bag[beam], axis=0, return_index=True)[1]]
        bits = _score_rows(score, vocabulary, bag[beam])[:, : length + (length == len(bag))]
        beam = beam[np.argsort(bits.sum(axis=1).round(9), kind="stable")[:BEAM_WIDTH]]
    return bag[beam[0]]


def sort_bag(words: Sequence[str]) -> list[str]:
    """Return the words in an order that depends on neither the order given nor the alphabet."""
    if len(words) > MAX_BAG_WORDS:
        raise LearnersimError(f"order_words takes at most {MAX_BAG_WORDS} words, not {len(words):,}.")
    return sorted(words, key=compute_word_id)


def order_by_surprisal(score: SurprisalFunction, bags: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return each bag's most probable order: exact up to MAX_EXACT_WORDS, and by beam search above."""
    vocabulary = sorted({word for bag in bags for word in bag}, key=compute_word_id)
    index = {word: i for i, word in enumerate(vocabulary)}
    by_length = defaultdict(list)
    for position, bag in enumerate(bags):
        by_length[len(bag)].append(position)
    results = list(map(list, bags))
    for length, positions in by_length.items():
        if length < 2:
            continue
        rows = np.array([[index[word] for word in bags[position]] for position in positions])
        if length > MAX_EXACT_WORDS:
            orders = np.array([_search_beam(score, vocabulary, row) for row in rows])
        else:
            chunk_count = len(rows) * _list_permutations(length).size // _CHUNK_TOKENS + 1
            chunks = np.array_split(rows, chunk_count)
            orders = np.concatenate([_search_exhaustively(score, vocabulary, chunk) for chunk in chunks])
        for position, order in zip(positions, orders.tolist(), strict=True):
            results[position] = [vocabulary[word] for word in order]
    return results
