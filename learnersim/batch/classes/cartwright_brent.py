"""Cartwright and Brent's groups and templates, merged to minimise description length."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from math import log2

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.catalog.classes import CartwrightBrentParams
from learnersim.core.errors import LearnersimError
from learnersim.core.model import UNCATEGORISED, BatchModel
from learnersim.core.utterance_batch import UtteranceBatch

MAX_TEMPLATE_LENGTH = 30  # words in a template; the search is cubic in its length
RETRY_GROWTH = 1.1
MAX_GROUPS = 1_000_000
GAP = "\0"
Group = str  # one character, so that a template is a string, which is quick to hash and to rewrite


@lru_cache(maxsize=1 << 16)
def _compute_choice_bits(*counts: int) -> float:
    """Return the total code length, in bits, of outcomes that occur with `counts`."""
    total = sum(counts)
    return sum(count * log2(total / count) for count in counts)


class Grammar:
    """Groups of words and templates of groups. A frame is a template with one group's slots left as gaps."""

    def __init__(self) -> None:
        self.members: dict[Group, Counter[int]] = {}
        self.sizes: dict[Group, int] = {}
        self.templates: dict[str, int] = {}
        self.groups_by_word: defaultdict[int, set[Group]] = defaultdict(set)
        self._slot_count = 0  # of all templates, and one for the end of each
        self._templates_by_group: defaultdict[Group, set[str]] = defaultdict(set)
        self._frames: defaultdict[Group, set[str]] = defaultdict(set)
        self._fillers: defaultdict[str, set[Group]] = defaultdict(set)
        self._retry_at: dict[tuple[Group, Group], float] = {}
        self._free_groups: list[Group] = []
        self._allocated_count = 0

    def learn_utterance(self, words: list[int]) -> None:
        template = self.add_template(words)
        while best := min(
            self._iterate_improving_merges(self._list_candidates(template, words)), default=None
        ):
            retained, removed = self.merge_groups(*best[1:])
            template = template.replace(removed, retained)

    def add_template(self, words: list[int]) -> str:
        """Create a group for each of `words`, and return their template."""
        if self._allocated_count > MAX_GROUPS:
            raise LearnersimError(
                f"cartwright-brent exceeded the limit of {MAX_GROUPS:,} groups. Use a smaller corpus."
            )
        template = ""
        for word in words:
            self._allocated_count += not self._free_groups
            group = self._free_groups.pop() if self._free_groups else chr(self._allocated_count)
            self.members[group], self.sizes[group] = Counter([word]), 1
            self.groups_by_word[word].add(group)
            template += group
        self._count_template(template, 1)
        return template

    def compute_merge_cost(self, a: Group, b: Group) -> float:
        """Return the change in description length, in bits, if groups `a` and `b` merge."""
        slots, choice_bits = self._slot_count, _compute_choice_bits(self.sizes[a], self.sizes[b])
        for duplicates in self._iterate_duplicate_templates(a, b):
            slots -= (len(duplicates) - 1) * (len(duplicates[0]) + 1)
            choice_bits -= _compute_choice_bits(*map(self.templates.__getitem__, duplicates))
        shared = self.members[a].keys() & self.members[b].keys()
        choice_bits -= sum(
            _compute_choice_bits(self.members[a][word], self.members[b][word]) for word in shared
        )
        groups, list_bits = len(self.members), (len(shared) + 1) * log2(len(self.groups_by_word) + 1)
        return choice_bits - list_bits + slots * log2(groups) - self._slot_count * log2(groups + 1)

    def merge_groups(self, a: Group, b: Group) -> tuple[Group, Group]:
        """Merge groups `a` and `b`, and return (retained, removed)."""
        retained, removed = (a, b) if self.sizes[a] >= self.sizes[b] else (b, a)
        for template in list(self._templates_by_group[removed]):
            self._count_template(template.replace(removed, retained), self._remove_template(template))
        for word in self.members[removed]:
            self.groups_by_word[word].remove(removed)
            self.groups_by_word[word].add(retained)
        self.members[retained].update(self.members.pop(removed))
        if self.sizes[removed] == 1:  # a larger group's name may still be in `_retry_at`
            self._free_groups.append(removed)
        self.sizes[retained] += self.sizes.pop(removed)
        return retained, removed

    def _list_candidates(self, template: str, words: list[int]) -> set[tuple[Group, Group]]:
        return {
            (min(group, other), max(group, other))
            for group, word in zip(template, words, strict=True)
            for other in self.groups_by_word[word] | self._fillers[template.replace(group, GAP)]
            if other != group
        }

    def _iterate_improving_merges(
        self, pairs: set[tuple[Group, Group]]
    ) -> Iterator[tuple[float, Group, Group]]:
        for a, b in pairs:
            sizes = self.sizes[a], self.sizes[b]
            if sizes[0] * sizes[1] >= self._retry_at.get((a, b), 0):
                if (change := round(self.compute_merge_cost(a, b), 6)) < 0:
                    yield change, a, b
                elif min(sizes) > 1:
                    self._retry_at[a, b] = RETRY_GROWTH * sizes[0] * sizes[1]

    def _iterate_duplicate_templates(self, a: Group, b: Group) -> Iterator[list[str]]:
        """Yield each set of templates that merging `a` and `b` would make identical."""
        mixed = defaultdict(list)
        for template in self._templates_by_group[a] & self._templates_by_group[b]:
            mixed[template.replace(a, GAP).replace(b, GAP)].append(template)
        for frame in self._frames[a] & self._frames[b] | mixed.keys():
            duplicates = mixed.get(frame, [])
            for group in (a, b):
                if frame in self._frames[group]:
                    duplicates.append(frame.replace(GAP, group))
            if len(duplicates) > 1:
                yield duplicates

    def _count_template(self, template: str, count: int) -> None:
        if template not in self.templates:
            self._slot_count += len(template) + 1
            for group in set(template):
                frame = template.replace(group, GAP)
                self._templates_by_group[group].add(template)
                self._frames[group].add(frame)
                self._fillers[frame].add(group)
        self.templates[template] = self.templates.get(template, 0) + count

    def _remove_template(self, template: str) -> int:
        self._slot_count -= len(template) + 1
        for group in set(template):
            frame = template.replace(group, GAP)
            self._templates_by_group[group].remove(template)
            self._frames[group].remove(frame)
            self._fillers[frame].remove(group)
            if not self._fillers[frame]:
                del self._fillers[frame]
        return self.templates.pop(template)


def _split_utterances(utterances: UtteranceBatch, words: Ints) -> Iterator[list[int]]:
    tokens = words.tolist()
    for start, stop in pairwise(utterances.offsets.tolist()):
        for first in range(start, stop, MAX_TEMPLATE_LENGTH):
            yield tokens[first : min(first + MAX_TEMPLATE_LENGTH, stop)]


class CartwrightBrent(BatchModel[CartwrightBrentParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        grammar = Grammar()
        for words in _split_utterances(utterances, utterances.token_indices):
            grammar.learn_utterance(words)
        groups = sorted(grammar.members, key=lambda group: (-grammar.sizes[group], group))
        self._group_indices = {group: index for index, group in enumerate(groups)}
        self._templates, self._sizes = grammar.templates, grammar.sizes
        self._prefixes = {template[: n + 1] for template in self._templates for n in range(len(template))}
        self._word_groups: list[dict[Group, int]] = [{} for _ in utterances.vocabulary]
        for group in groups:
            for word, count in grammar.members[group].items():
                self._word_groups[word][group] = count

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return np.array(
            [
                label
                for segment in _split_utterances(utterances, words)
                for label in self._label_segment(segment)
            ]
        )

    def _label_segment(self, words: list[int]) -> list[int]:
        word_groups = [self._word_groups[word] if word >= 0 else {} for word in words]
        paths = {"": 1.0}
        for group_counts in word_groups:
            paths = {
                path + group: probability * count / self._sizes[group]
                for path, probability in paths.items()
                for group, count in group_counts.items()
                if path + group in self._prefixes
            }
        matches = {
            path: probability * self._templates[path]
            for path, probability in paths.items()
            if path in self._templates
        }
        if matches:
            return [self._group_indices[group] for group in max(matches, key=matches.__getitem__)]
        return [
            self._group_indices[max(group_counts, key=group_counts.__getitem__)]
            if group_counts
            else UNCATEGORISED
            for group_counts in word_groups
        ]
