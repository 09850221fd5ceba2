"""Frequent frames: finding each token's two context words, and turning the top frames into categories."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.cluster.hierarchy import fcluster, linkage
lazy from scipy.sparse.csgraph import connected_components

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.frames import FrameOptions
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import look_up_values, normalize_counts

BOUNDARY = 0  # the word id of the utterance boundary
#: The offsets of the two context words from the target token.
CONTEXT_OFFSETS = {"frame": (-1, 1), "front": (-2, -1), "back": (1, 2)}
CONTEXT_PATTERNS = {"frame": "{} _ {}", "front": "{} {} _", "back": "_ {} {}"}
MAX_OFFSET = 2
_HASH_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)

type PairCounts = tuple[Ints, Ints, Floats]


def gather_neighbor_ids(utterances: UtteranceBatch, offsets: Sequence[int]) -> list[Ints]:
    """Return, per offset, the word id at that offset from each token; BOUNDARY outside its utterance."""
    ids, utterance_count = utterances.ids, len(utterances)
    padded = np.zeros(len(ids) + MAX_OFFSET * (utterance_count + 1), np.int64)
    if utterance_count == 1:  # slices cost less than index arrays
        padded[MAX_OFFSET:-MAX_OFFSET] = ids
        return [padded[MAX_OFFSET + offset : MAX_OFFSET + offset + len(ids)] for offset in offsets]
    positions = np.arange(len(ids)) + np.repeat(MAX_OFFSET * np.arange(utterance_count), utterances.lengths)
    padded[MAX_OFFSET:][positions] = ids
    return [padded[MAX_OFFSET + offset :].take(positions) for offset in offsets]


def format_word(word_id: int, forms_by_id: Mapping[int, str]) -> str:
    return "#" if word_id == BOUNDARY else forms_by_id[word_id]


def hash_pairs(first: Ints, second: Ints) -> Ints:
    """Return a 64-bit hash of each (first, second) pair."""
    return first * _HASH_MULTIPLIER + second


def sum_by_pair(first: Ints, second: Ints, counts: Floats) -> PairCounts:
    """Return the distinct (first, second) pairs, and the sum of `counts` for each."""
    _, first_indices, group = np.unique(hash_pairs(first, second), return_index=True, return_inverse=True)
    return first[first_indices], second[first_indices], np.bincount(group, counts).astype(float)


def zip_member_rows(categories: Ints, words: Ints, counts: Floats) -> list[tuple[int, int, float]]:
    return list(zip(categories.tolist(), words.tolist(), counts.tolist(), strict=True))


class FrameLinks(NamedTuple):
    """The counts of words inside frames. Repeated entries are summed."""

    first: Ints
    second: Ints
    words: Ints
    counts: Floats


class TopFrames:
    """The most frequent frames as categories, indexed by rank. Ties are broken alphabetically.

    `frames` holds each distinct frame's first word, second word, and count or activation.
    """

    def __init__(
        self, frames: PairCounts, links: FrameLinks, forms_by_id: Mapping[int, str], options: FrameOptions
    ) -> None:
        self._options = options
        # In recursion, the words that a first-pass category replaces, and its negative code for each.
        self._word_codes: tuple[Ints, Ints] | None = None
        self.names: list[str] = []
        if options.recursive:
            self._rank_frames(frames, forms_by_id, options.categories)
            categories, words, _ = _select_main_categories(*self.count_members(links))
            self._word_codes = words, -1 - categories
            forms_by_id = {**forms_by_id, **{-1 - c: f"[{name}]" for c, name in enumerate(self.names)}}
            frames = sum_by_pair(self._encode_words(frames[0]), self._encode_words(frames[1]), frames[2])
        self._rank_frames(frames, forms_by_id, options.merged_frames or options.categories)
        if len(self.names) > options.categories:
            self._merge_frames(links)
        if options.generalize:
            self._members = self.count_members(links)
            categories, words, counts = _select_main_categories(*self._members)
            self._word_categories = (
                words,
                np.where(counts >= options.min_word_count, categories, UNCATEGORISED),
            )

    def _encode_words(self, words: Ints) -> Ints:
        return words if self._word_codes is None else look_up_values(*self._word_codes, words, words)

    def _rank_frames(self, frames: PairCounts, forms_by_id: Mapping[int, str], frame_count: int) -> None:
        counts = frames[2]
        min_count = np.partition(counts, -frame_count)[-frame_count] if len(counts) > frame_count else -np.inf
        candidates = zip(*(column[counts >= min_count].tolist() for column in frames), strict=True)
        self._frame_count = frame_count
        # In order of rank; a value is the frame's sort key.
        self._ranking: dict[tuple[int, int], tuple[float, str, str]] = {}
        self._index_frames()
        self.update_counts(candidates, forms_by_id)

    def update_counts(self, frames: Iterable[tuple[int, int, float]], forms_by_id: Mapping[int, str]) -> None:
        """Apply the increased counts of `frames`. Valid without recursion, merging and generalisation."""
        ranking, previous_order = self._ranking, list(self._ranking)
        for first, second, count in frames:
            ranking[first, second] = -count, format_word(first, forms_by_id), format_word(second, forms_by_id)
        order = sorted(ranking, key=ranking.__getitem__)
        if order != previous_order:
            self._ranking = {frame: ranking[frame] for frame in order[: self._frame_count]}
            self._index_frames()
        #: A frame with a lower count is not among the top frames.
        self.min_count = -ranking[order[self._frame_count - 1]][0] if len(order) >= self._frame_count else 0.0

    def _index_frames(self) -> None:
        pattern = CONTEXT_PATTERNS[self._options.context]
        self.names = [pattern.format(first, second) for _, first, second in self._ranking.values()]
        keys = hash_pairs(*np.array(list(self._ranking), np.int64).reshape(-1, 2).T)
        order = keys.argsort()
        # The sentinel keeps every result of searchsorted in range.
        self._keys = np.concatenate((keys[order], (np.iinfo(np.int64).max,)))
        self._categories = np.concatenate((order, (UNCATEGORISED,))).astype(np.int32)

    def _merge_frames(self, links: FrameLinks) -> None:
        groups = _cluster_frames(*self.count_members(links), len(self.names), self._options.categories)
        _, first_ranks, groups = np.unique(groups, return_index=True, return_inverse=True)
        categories = first_ranks.argsort().argsort()[groups]
        categories[categories >= self._options.categories] = UNCATEGORISED
        self._categories[:-1] = categories[self._categories[:-1]]
        self.names = [self.names[rank] for rank in np.sort(first_ranks)[: self._options.categories]]

    def look_up_categories(self, first: Ints, second: Ints) -> Ints:
        """Return the category of each (first, second) frame, or UNCATEGORISED."""
        keys = hash_pairs(self._encode_words(first), self._encode_words(second))
        indices = self._keys.searchsorted(keys)
        indices[self._keys[indices] != keys] = -1
        return self._categories[indices]

    def count_members(self, links: FrameLinks) -> PairCounts:
        """Return the columns category, word id and count of the words inside the top frames."""
        categories = self.look_up_categories(links.first, links.second)
        mask = categories != UNCATEGORISED
        return sum_by_pair(categories[mask].astype(np.int64), links.words[mask], links.counts[mask])

    def _label_by_frame(self, utterances: UtteranceBatch) -> Ints:
        # Without the option `boundaries`, no top frame contains BOUNDARY.
        first, second = gather_neighbor_ids(utterances, CONTEXT_OFFSETS[self._options.context])
        return self.look_up_categories(first, second)

    def compute_labels(self, utterances: UtteranceBatch) -> Ints:
        labels = self._label_by_frame(utterances)
        if not self._options.generalize:
            return labels
        categories = look_up_values(*self._word_categories, utterances.form_ids, UNCATEGORISED)
        return np.where(labels == UNCATEGORISED, categories[utterances.token_indices], labels)

    def compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        """A top frame gives probability 1. A generalised word gets its relative frequency per category."""
        labels = self._label_by_frame(utterances)
        probabilities = (labels[:, None] == np.arange(len(self.names))).astype(float)
        ids = utterances.ids
        for token in np.flatnonzero(labels != self.compute_labels(utterances)):
            categories, words, counts = self._members
            mask = words == ids[token]
            probabilities[token, categories[mask]] = normalize_counts(counts[mask])
        return probabilities


def _select_main_categories(categories: Ints, words: Ints, counts: Floats) -> PairCounts:
    """Keep each word's row with the highest count; on a tie, the one with the lowest category."""
    order = np.lexsort((categories, -counts))
    rows = order[np.unique(words[order], return_index=True)[1]]
    return categories[rows], words[rows], counts[rows]


def _cluster_frames(ranks: Ints, words: Ints, counts: Floats, frame_count: int, cluster_count: int) -> Ints:
    """Return a group per frame: Ward's clusters, split where no chain of shared words connects them."""
    distinct_words, columns = np.unique(words, return_inverse=True)
    roots = np.sqrt(counts / np.bincount(ranks, counts)[ranks])
    vectors = sparse.csr_array((roots, (ranks, columns)), shape=(frame_count, len(distinct_words)))
    overlaps = (vectors @ vectors.T).toarray()
    # Hellinger distances. Rounding keeps ties independent of the order of summation.
    distances = np.sqrt((1 - overlaps[np.triu_indices(frame_count, 1)]).round(12).clip(0))
    clusters = fcluster(linkage(distances, "ward"), cluster_count, "maxclust")
    return connected_components((overlaps > 0) & (clusters[:, None] == clusters))[1]
