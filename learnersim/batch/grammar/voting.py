"""Majority voting over sampled trees."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from zlib import crc32

import numpy as np

from learnersim.batch.grammar.inside import END, PARENT, START, TAG, compute_inside, sample_trees
from learnersim.batch.grammar.rules import Rules
from learnersim.batch.grammar.segments import Chunk
from learnersim.core.arrays import Ints
from learnersim.core.catalog.grammar import PcfgParams

Phrase = tuple[int, int, int]  # start, end, category
NO_CATEGORY = -1


def _iterate_samples(chunk: Chunk, rules: Rules, params: PcfgParams, voter: int) -> Iterator[Ints]:
    """Yield sampled trees. Each segment is seeded by its words, so other input does not affect it."""
    segments = chunk.segments
    seeds = np.array(
        [crc32(segments.token_indices[a:b].tobytes()) for a, b in pairwise(segments.offsets.tolist())],
        np.int64,
    )
    inside = compute_inside(chunk.chart, rules, params.depth, chunk.bias)
    for sample in range(voter * params.samples, (voter + 1) * params.samples):
        yield sample_trees(chunk.chart, inside, np.arange(len(segments)), seeds + (sample << 32))


def vote_on_tags(chunk: Chunk, rules: Rules, params: PcfgParams) -> Ints:
    """Return each token's most frequently sampled category."""
    tokens = np.arange(len(chunk.segments.token_indices))
    votes = np.zeros((len(tokens), params.categories), np.int32)
    for trees in _iterate_samples(chunk, rules, params, 0):
        votes[tokens, trees[TAG]] += 1
    return np.asarray(votes.argmax(1))


def vote_on_phrases(chunk: Chunk, voters: Sequence[Rules], params: PcfgParams) -> list[list[Phrase]]:
    """Return, per segment, the spans in more than half of the sampled trees; these cannot cross.

    A span takes its most frequent category in the first voter's trees. Terminators are left out.
    """
    segments = chunk.segments
    utterance_indices = np.repeat(np.arange(len(segments)), segments.lengths)
    bases, limits = (
        segments.offsets[utterance_indices],
        (segments.lengths - (segments.terminators > 0))[utterance_indices],
    )

    def iterate_spans(voter: int) -> Iterator[tuple[Ints, Ints, Ints]]:
        for trees in _iterate_samples(chunk, voters[voter], params, voter):
            ends = np.minimum(trees[END], limits)
            phrases = ends - trees[START] > 1
            yield (bases + trees[START])[phrases], ends[phrases], trees[PARENT][phrases]

    votes = np.zeros((len(utterance_indices), segments.lengths.max() + 1), np.int32)
    for voter in range(len(voters)):
        for firsts, ends, _ in iterate_spans(voter):
            votes[firsts, ends] += 1  # a span that occurs with and without its terminator counts once
    is_majority = 2 * votes > len(voters) * params.samples
    rows = np.cumsum(is_majority).reshape(is_majority.shape) - 1
    labels = np.zeros((np.count_nonzero(is_majority), params.categories), np.int32)
    for firsts, ends, categories in iterate_spans(0):
        selected = is_majority[firsts, ends]
        labels[rows[firsts, ends][selected], categories[selected]] += 1
    firsts, ends = np.nonzero(is_majority)
    categories = np.where(labels.any(1), labels.argmax(1), NO_CATEGORY)
    segment_phrases: list[list[Phrase]] = [[] for _ in range(len(segments))]
    for segment, start, end, category in np.c_[
        utterance_indices[firsts], firsts - bases[firsts], ends, categories
    ].tolist():
        segment_phrases[segment].append((start, end, category))
    return segment_phrases
