"""Alignment of words with their %mor and %gra items, for many utterances at once.

Each distinct token is interpreted once, in Python; the rest is array arithmetic.
"""

from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.utterance import TERMINATORS
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.ragged import compute_offsets
from learnersim.corpus.readers.chat import main_tier, mor_tier

_SEPARATOR = "\0"
_MIN_CONVENTION_COUNT = 3


class Tier(NamedTuple):
    """The tokens of one tier in a batch of utterances."""

    utterances: Ints  # per token: the index of its utterance
    type_indices: Ints  # per token: its index among the distinct tokens
    values: Ints  # a row per property, a column per token


class _TokenEncoder(dict[str, int]):
    """Indexes distinct tokens, and stores the integers that `parse_token` returns for each."""

    def __init__(self, parse_token: Callable[[str], Sequence[int]], default: Sequence[int]) -> None:
        super().__init__({_SEPARATOR: 0})
        self._parse_token, self._values = parse_token, array("i", default)
        self.types = [_SEPARATOR]

    def __missing__(self, token: str) -> int:
        self._values.extend(self._parse_token(token))
        self.types.append(token)
        self[token] = len(self)
        return self[token]

    def encode_lines(self, lines: Sequence[str]) -> Tier:
        tokens = f" {_SEPARATOR} ".join(lines).split()
        type_indices = np.fromiter(map(self.__getitem__, tokens), np.intp, len(tokens))
        positions = np.flatnonzero(type_indices)
        type_indices = type_indices[positions]
        values = np.frombuffer(self._values, np.intc).reshape(len(self), -1).take(type_indices, axis=0)
        return Tier(positions - np.arange(len(positions)), type_indices, values.T)


class Alignment(NamedTuple):
    columns: dict[str, Ints]  # for CorpusBuilder.extend_columns, but including empty utterances
    items: Ints  # per word: the type index of its first %mor item, or 0
    mor_mismatches: Ints  # utterances whose %mor does not align
    gra_mismatches: Ints


class Aligner:
    def __init__(self, builder: CorpusBuilder) -> None:
        vocabulary, tags, relations = builder.vocabulary, builder.tag_names, builder.relation_names

        def parse_word(token: str) -> tuple[int, ...]:
            word, item_count, terminator = main_tier.parse_token(token)
            word_index, proclitic_count = vocabulary[word] if word else -1, mor_tier.count_proclitics(word)
            return word_index, item_count, TERMINATORS.index(terminator), "@" in token, proclitic_count

        def parse_item(item: str) -> tuple[int, ...]:
            tag = mor_tier.get_part_of_speech(item)
            return -1 if tag is None else tags[tag], mor_tier.count_nodes(item), "~" in item

        def parse_link(link: str) -> tuple[int, ...]:
            node, head, relation = (*link.split("|"), "", "")[:3]
            head = "0" if head == node else head  # older %gra makes the root its own head
            return (int(head), relations[relation.lower()]) if head.isdecimal() and len(head) < 7 else (-1, 0)

        self._main = _TokenEncoder(parse_word, (-1, 0, 0, 0, 0))
        self._tag_names = tags
        self.mor = _TokenEncoder(parse_item, (-1, 0, 0))
        self._gra = _TokenEncoder(parse_link, (-1, 0))

    def align_tiers(
        self,
        main_lines: Sequence[str],
        mor_lines: Sequence[str],
        gra_lines: Sequence[str],
        has_proclitics: bool,
    ) -> Alignment:
        utterance_count = len(main_lines)
        main, mor = self._main.encode_lines(main_lines), self.mor.encode_lines(mor_lines)
        words, item_counts, terminator_codes, is_special, proclitic_counts = main.values
        item_tags = mor.values[0]
        spoken_items = np.flatnonzero(item_tags >= 0)
        actual_counts = np.bincount(mor.utterances[spoken_items], minlength=utterance_count)
        expected_counts = np.bincount(main.utterances, item_counts, utterance_count).astype(np.intp)
        # Some labs give no item to special forms such as ah@i. One such utterance may be a mistake.
        counts_without_special = np.bincount(
            main.utterances, item_counts * (1 - is_special), utterance_count
        ).astype(np.intp)
        omits_special = (
            (counts_without_special == actual_counts)
            & (expected_counts != actual_counts)
            & (actual_counts > 0)
        )
        if omits_special.sum() >= _MIN_CONVENTION_COUNT:
            item_counts = item_counts * (1 - is_special * omits_special[main.utterances])
            expected_counts = np.where(omits_special, counts_without_special, expected_counts)
        is_aligned = expected_counts == actual_counts

        terminators = np.zeros(utterance_count, np.intc)
        terminators[main.utterances[terminator_codes > 0]] = terminator_codes[terminator_codes > 0]
        word_indices = np.flatnonzero(words >= 0)
        utterances = main.utterances[word_indices]
        lengths = np.bincount(utterances, minlength=utterance_count)
        tagged_words = np.flatnonzero(is_aligned[utterances] & (item_counts[word_indices] > 0))
        items = spoken_items[
            compute_offsets(item_counts)[word_indices[tagged_words]]
            + (compute_offsets(actual_counts) - compute_offsets(expected_counts))[utterances[tagged_words]]
        ]

        word_tags = item_tags[items]
        if has_proclitics:
            counts = proclitic_counts[word_indices[tagged_words]]
            for i in np.flatnonzero(counts * mor.values[2][items]).tolist():
                tag = mor_tier.get_part_of_speech(self.mor.types[mor.type_indices[items[i]]], int(counts[i]))
                word_tags[i] = self._tag_names[tag or ""]

        def scatter_to_words(values: Ints, default: int) -> Ints:
            column = np.full(len(word_indices), default, np.intc)
            column[tagged_words] = values
            return column

        # Each spoken item belongs to one word, whose position in its utterance counts from 1.
        word_positions = np.full(len(item_tags), -1)
        positions = np.cumsum(words >= 0) - compute_offsets(lengths)[main.utterances]
        word_positions[spoken_items[is_aligned[mor.utterances[spoken_items]]]] = np.repeat(
            np.where(words >= 0, positions, -1), item_counts * is_aligned[main.utterances]
        )
        heads, relations, gra_mismatches = self._align_dependencies(
            mor, self._gra.encode_lines(gra_lines), word_positions, items, utterance_count
        )
        columns = {
            "terminators": terminators,
            "lengths": lengths,
            "words": words[word_indices],
            "tags": scatter_to_words(word_tags, 0),
            "heads": scatter_to_words(heads, -1),
            "relations": scatter_to_words(relations, 0),
        }
        has_mor = np.bincount(mor.utterances, minlength=utterance_count) > 0
        mor_mismatches = np.flatnonzero(~is_aligned & has_mor & (lengths > 0))
        return Alignment(
            columns,
            scatter_to_words(mor.type_indices[items], 0),
            mor_mismatches,
            np.flatnonzero(gra_mismatches & is_aligned & (actual_counts > 0)),
        )

    @staticmethod
    def _align_dependencies(
        mor: Tier, gra: Tier, word_positions: Ints, items: Ints, utterance_count: int
    ) -> tuple[Ints, Ints, Array]:
        """Return the head and relation of the word at each of `items`, and the misaligned mask."""
        nodes = mor.values[1]
        expected_counts = np.bincount(mor.utterances, nodes, utterance_count).astype(np.intp)
        actual_counts = np.bincount(gra.utterances, minlength=utterance_count)
        is_aligned = expected_counts == actual_counts
        is_usable = is_aligned[gra.utterances]
        utterances, (heads, relations) = gra.utterances[is_usable], gra.values[:, is_usable]
        node_positions = np.repeat(word_positions, nodes * is_aligned[mor.utterances])
        is_in_range = (heads > 0) & (heads <= actual_counts[utterances])
        offsets = compute_offsets(actual_counts * is_aligned)[utterances]
        head_positions = np.where(
            is_in_range, node_positions[(offsets + heads - 1) * is_in_range], np.where(heads == 0, 0, -1)
        )
        # A contraction takes the link that leaves it; of several, the root, or else the first.
        external_links = np.flatnonzero(
            (head_positions != node_positions) & (head_positions >= 0) & (node_positions > 0)
        )[::-1]
        external_links = np.concatenate([external_links, external_links[head_positions[external_links] == 0]])
        word_counts = np.zeros(utterance_count, np.intp)
        np.maximum.at(word_counts, mor.utterances, word_positions)
        word_offsets = compute_offsets(word_counts)
        links = np.full(word_counts.sum() + 1, len(heads))
        links[word_offsets[utterances[external_links]] + node_positions[external_links]] = external_links
        selected_links = links[word_offsets[mor.utterances[items]] + word_positions[items]]
        return (
            np.append(head_positions, -1)[selected_links],
            np.append(relations, 0)[selected_links],
            ~is_aligned & (actual_counts > 0),
        )
