"""Detection of transcripts that occur twice. It uses only words, since releases differ in annotation.

Two transcripts are versions of each other if they share half of the shorter one's six-word sequences, and
at least ten. So a copy of a transcript of under 15 words is missed, and so is a sample of scattered
utterances.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse

from learnersim.core.arrays import Array, Ints
from learnersim.corpus.corpus import Corpus

SHINGLE_LENGTH = 6  # a shingle is this many consecutive words of a transcript, across utterance boundaries
MIN_SHARED_FRACTION = 0.5  # of the shingles of the shorter transcript
MIN_SHARED_SHINGLES = 10
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class TranscriptIndex:
    """The transcripts of a corpus, and which of them are versions of the same speech."""

    offsets: Ints  # transcript t is corpus[offsets[t]:offsets[t + 1]]
    token_counts: Ints
    overlaps: dict[int, dict[int, int]]  # transcript -> other version -> shared shingle count

    @property
    def starts(self) -> Ints:
        return self.offsets[:-1]

    def expand_to_utterances(self, values: Array) -> Array:
        """Repeat each transcript's value for each of its utterances."""
        return np.repeat(values, np.diff(self.offsets))

    def find_duplicates(self, is_candidate: Array, is_preferred: Array) -> dict[int, int]:
        """Map each redundant candidate to the version that supersedes it: preferred, or else longer."""
        order = np.lexsort((-self.token_counts, ~is_preferred))
        retained: set[int] = set()
        originals = {}
        for transcript in order[is_candidate[order]].tolist():
            shared = {other: n for other, n in self.overlaps.get(transcript, {}).items() if other in retained}
            if shared and sum(shared.values()) >= _compute_threshold(self.token_counts[transcript]):
                originals[transcript] = max(shared, key=shared.__getitem__)
            else:  # any retained version is only an excerpt of this one
                originals |= dict.fromkeys(shared, transcript)
                retained.difference_update(shared)
                retained.add(transcript)
        return originals


def build_transcript_index(corpus: Corpus) -> TranscriptIndex:
    is_start = np.diff(corpus.recordings) != 0
    if corpus.transcripts is not None:
        is_start |= corpus.transcripts[1:] != corpus.transcripts[:-1]
    offsets = np.flatnonzero(np.r_[True, is_start, True])
    token_offsets = corpus.utterances.offsets[offsets]
    token_counts = np.diff(token_offsets)
    shared = count_shared_shingles(np.split(corpus.utterances.token_indices, token_offsets[1:-1]))
    thresholds = _compute_threshold(np.minimum(token_counts[shared.row], token_counts[shared.col]))
    mask = (shared.row != shared.col) & (shared.data >= np.maximum(thresholds, MIN_SHARED_SHINGLES))
    overlaps: dict[int, dict[int, int]] = defaultdict(dict)
    for first, second, count in np.c_[shared.row, shared.col, shared.data][mask].tolist():
        overlaps[first][second] = count
    return TranscriptIndex(offsets, token_counts, dict(overlaps))


def count_shared_shingles(transcripts: list[Ints]) -> sparse.coo_array:
    """Return, for each pair of token arrays, the number of shingles that occur exactly once in both."""
    hashes = list(map(_hash_unique_shingles, transcripts))
    values, counts = np.unique(np.concatenate(hashes), return_counts=True)
    repeated = np.append(values[counts > 1], np.iinfo(np.uint64).max)
    columns = []
    for transcript_hashes in hashes:
        indices = np.searchsorted(repeated, transcript_hashes)
        columns.append(indices[repeated[indices] == transcript_hashes])
    row_offsets = np.cumsum([0, *map(len, columns)])
    incidence = sparse.csr_array(
        (np.ones(row_offsets[-1], np.int32), np.concatenate(columns), row_offsets),
        shape=(len(transcripts), len(repeated)),
    )
    return (incidence @ incidence.T).tocoo()


def _hash_unique_shingles(tokens: Ints) -> Array:
    """Omit a shingle that recurs in `tokens`, so that formulaic speech does not match by chance."""
    hashes = np.zeros(max(len(tokens) - SHINGLE_LENGTH + 1, 0), np.uint64)
    for shift in range(SHINGLE_LENGTH):
        hashes = (hashes + tokens[shift : shift + len(hashes)].astype(np.uint64)) * _HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    values, counts = np.unique(hashes, return_counts=True)
    return values[counts == 1]


def _compute_threshold(token_counts: Ints) -> Array:
    return MIN_SHARED_FRACTION * (token_counts - SHINGLE_LENGTH + 1)
