"""Splitting of utterances into distinct segments of bounded length, and of those into bounded charts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from learnersim.batch.grammar.chart import Chart, build_chart
from learnersim.batch.grammar.edge_cue import EdgeCue
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.grammar import PcfgParams
from learnersim.core.utterance_batch import UtteranceBatch

_CHUNK_BYTES = 256 << 20


@dataclass(frozen=True)
class Chunk:
    """Distinct segments that share one chart."""

    segments: UtteranceBatch
    chart: Chart
    bias: Floats
    repeats: Ints  # per segment: its frequency


class Segments:
    """Utterances split into near-equal segments of at most `params.longest` words.

    `words` holds indices below `size`, or -1 for an unseen word. Terminators get indices from `size`.
    """

    def __init__(self, utterances: UtteranceBatch, words: Ints, size: int, params: PcfgParams) -> None:
        self.params = params
        parts = -(-utterances.lengths // params.longest)
        utterance_indices = np.repeat(np.arange(len(utterances)), parts)
        ranks = np.arange(1, len(utterance_indices) + 1) - np.repeat(np.cumsum(parts) - parts, parts)
        ends = (
            utterances.offsets[utterance_indices]
            + utterances.lengths[utterance_indices] * ranks // parts[utterance_indices]
        )
        self.offsets = np.append(0, ends)  # of the segments, among the tokens of `utterances`
        terminators = np.where(
            params.terminators & (ranks == parts[utterance_indices]),
            utterances.terminators[utterance_indices],
            0,
        )
        has_terminator = terminators > 0
        tokens = np.insert(
            words, ends[has_terminator], size - 1 + terminators[has_terminator].astype(np.int32)
        )
        offsets = np.append(0, ends + np.cumsum(has_terminator))
        segments = UtteranceBatch(
            (),
            tokens,
            offsets,
            terminators,
            utterances.sentence_types[utterance_indices],
            utterances.ages[utterance_indices],
        )
        self.distinct, self.distinct_indices = segments.deduplicate_utterances()

    @cached_property
    def split_counts(self) -> Floats:
        """An approximate upper bound on the number of chart splits of each distinct segment."""
        lengths = self.distinct.lengths.astype(float)
        return np.asarray(lengths**2 + (self.params.depth - 1) * lengths**3 / 3)

    def list_chunk_ranges(self) -> list[tuple[int, int]]:
        """Return ranges of distinct segments whose charts each take at most about `_CHUNK_BYTES`."""
        lengths, size, depth = self.distinct.lengths, self.params.categories, self.params.depth
        per_word = 4 * size**2
        per_token = 16 * lengths.max() + per_word * (
            self.distinct.token_indices.max() * per_word > _CHUNK_BYTES / 2
        )
        spans = lengths**2 * (depth - 0.5)
        chunks = (
            np.cumsum(lengths * per_token + spans * (4 * size + 40) + 50 * self.split_counts) // _CHUNK_BYTES
        )
        return list(pairwise([0, *(np.flatnonzero(np.diff(chunks)) + 1).tolist(), len(lengths)]))

    def build_chunk(self, first: int, end: int, cue: EdgeCue) -> Chunk:
        """Build the chart of the distinct segments `first:end`, with `cue` applied to its splits."""
        distinct, offsets = self.distinct, self.distinct.offsets[first : end + 1]
        columns = (
            distinct.terminators[first:end],
            distinct.sentence_types[first:end],
            distinct.ages[first:end],
        )
        segments = UtteranceBatch(
            (), distinct.token_indices[offsets[0] : offsets[-1]], offsets - offsets[0], *columns
        )
        chart = build_chart(segments.token_indices, segments.lengths, self.params.depth)
        return Chunk(
            segments, chart, cue.compute_split_bias(chart), np.bincount(self.distinct_indices)[first:end]
        )
