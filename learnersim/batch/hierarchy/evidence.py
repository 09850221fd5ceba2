"""The binary features and relations that a hierarchy explains, from a corpus or from annotation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from learnersim.batch.hierarchy.likelihood import MISSING
from learnersim.core.arrays import Ints
from learnersim.core.catalog.grammar import MAX_WORDS, HierarchyParams
from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import normalize_word
from learnersim.corpus import read_corpus

DEPENDENCY_RELATIONS = 5
_MAX_BYTES = 2 << 30
_VALUES = {"": 1, "1": 1, "0": 0, "?": MISSING}
Observations = dict[str, dict[tuple[str, ...], int]]  # per feature or relation: its values for words or pairs


@dataclass(frozen=True)
class Evidence:
    """Values are 1, 0, or -1 for unknown."""

    words: tuple[str, ...]
    feature_names: tuple[str, ...]
    features: Ints  # [word, feature]
    relation_names: tuple[str, ...]
    relations: Ints  # [first, second, relation]


def read_observations(path: Path, kind: str, columns: Sequence[str]) -> Observations:
    observations: Observations = defaultdict(dict)
    for line, (name, *words, value) in read_table(path, [kind, *columns], ["value"]):
        if not name or not all(words):
            raise InputError(path, f"empty cell; expected values for {', '.join([kind, *columns])}", line)
        if value not in _VALUES:
            raise InputError(path, f"invalid value {value!r}; expected 1, 0 or ? (unknown)", line)
        if observations[name].setdefault(tuple(map(normalize_word, words)), _VALUES[value]) != _VALUES[value]:
            raise InputError(path, f"value {value!r} conflicts with an earlier row for {name!r}", line)
    if not observations:
        raise InputError(path, f"the table lists no {kind}s")
    return observations


def _select_associated_pairs(pairs: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
    """Return the pairs whose count is at least the count expected under independence."""
    counts = Counter(pairs)
    firsts, seconds, total = Counter[str](), Counter[str](), counts.total()
    for (first, second), count in counts.items():
        firsts[first] += count
        seconds[second] += count
    return {pair: 1 for pair, count in counts.items() if count * total >= firsts[pair[0]] * seconds[pair[1]]}


def _find_adjacent_pairs(utterances: UtteranceBatch) -> dict[tuple[str, ...], int]:
    """Return the associated pairs of adjacent words; "" is the utterance boundary."""
    stream = np.array([*utterances.vocabulary, ""], object)[
        np.insert(utterances.token_indices, utterances.offsets, -1)
    ].tolist()
    return _select_associated_pairs(zip(stream, stream[1:], strict=False))


def _extract_context_features(adjacent: Iterable[tuple[str, ...]], neighbours: Sequence[str]) -> Observations:
    after = {word: f"after {word}" if word else "opens an utterance" for word in neighbours}
    before = {word: f"before {word}" if word else "ends an utterance" for word in neighbours}
    observations: Observations = {name: {} for name in (*after.values(), *before.values())}
    for first, second in adjacent:
        if first in after:
            observations[after[first]][second,] = 1
        if second in before:
            observations[before[second]][first,] = 1
    return observations


def _extract_suffix_features(forms: Sequence[str], count: int) -> Observations:
    """Return features for the `count` suffixes of up to three letters with the most known stems."""
    vocabulary = set(forms)
    stems = defaultdict(list)
    for form in forms:
        for size in range(1, min(3, len(form) - 3) + 1):
            if form[:-size] in vocabulary:
                stems[form[-size:]].append(form[:-size])
    observations: Observations = {}
    for suffix in sorted(stems, key=lambda suffix: -len(stems[suffix]))[:count]:
        observations[f"takes -{suffix}"] = {(stem,): 1 for stem in stems[suffix]}
        observations[f"ends in -{suffix}"] = {(form,): 1 for form in forms if form.endswith(suffix)}
    return observations


def _read_dependencies(path: Path, utterances: UtteranceBatch, words: Sequence[str]) -> Observations:
    """Return the most frequent (dependent, head) relations among `words`, counting only `utterances`."""
    corpus = read_corpus(path, speakers="all")
    if corpus.heads is None or corpus.relations is None:
        raise InputError(path, "the corpus has no dependencies; expected a %gra tier or CoNLL-U")
    unmatched = Counter(utterance.words for utterance in utterances)
    heads, labels = corpus.heads.tolist(), corpus.relations.tolist()
    pairs = defaultdict(list)
    for utterance, first in zip(corpus, corpus.utterances.offsets.tolist(), strict=False):
        if unmatched[utterance.words]:
            unmatched[utterance.words] -= 1
            for token, word in enumerate(utterance.words, first):
                if heads[token] > 0 and labels[token]:
                    pairs[labels[token].partition(":")[0]].append((word, utterance.words[heads[token] - 1]))
    if 2 * unmatched.total() > len(utterances):
        raise InputError(
            path, f"dependencies lacks {unmatched.total():,} of the {len(utterances):,} training utterances"
        )
    selected = set(words)
    observations = {
        name: {p: 1 for p in _select_associated_pairs(relation_pairs) if selected.issuperset(p)}
        for name, relation_pairs in pairs.items()
    }
    return {
        name: observations[name]
        for name in sorted(observations, key=lambda n: -len(observations[n]))[:DEPENDENCY_RELATIONS]
    }


def _tabulate_observations(
    observations: Observations, index: Mapping[str, int], sides: int
) -> tuple[tuple[str, ...], Ints]:
    """Return the names and values of `observations`, except those that are true of no word in `index`."""
    rows = {
        name: [(key, value) for key, value in values.items() if all(word in index for word in key)]
        for name, values in observations.items()
    }
    names = tuple(name for name in rows if any(value == 1 for _, value in rows[name]))
    if 48 * (2 * len(index)) ** sides * len(names) > _MAX_BYTES:
        raise LearnersimError(
            f"{len(names):,} features or relations of {len(index)} words need more than 2 GB."
        )
    table = np.zeros((*[len(index)] * sides, len(names)), np.int8)
    for column, name in enumerate(names):
        for key, value in rows[name]:
            table[(*map(index.__getitem__, key), column)] = value
    return names, table


def collect_evidence(utterances: UtteranceBatch, params: HierarchyParams) -> Evidence:
    relations = (
        read_observations(params.relations, "relation", ["first", "second"]) if params.relations else {}
    )
    requested_words = params.vocabulary or [
        word for values in relations.values() for pair in values for word in pair
    ]
    words = tuple(dict.fromkeys(requested_words)) or utterances.vocabulary[: params.words]
    if len(words) > MAX_WORDS:
        raise LearnersimError(f"A hierarchy holds at most {MAX_WORDS} words, and {len(words):,} were listed.")
    index = {word: i for i, word in enumerate(words)}
    if not relations and index.keys().isdisjoint(utterances.vocabulary):
        raise LearnersimError("No word of the hierarchy's vocabulary occurs in the corpus.")
    adjacent = _find_adjacent_pairs(utterances)
    if params.dependencies:
        relations = _read_dependencies(params.dependencies, utterances, words) | relations
    elif not relations:
        relations = {"precedes": adjacent}
    neighbours = [word for word in ("", *utterances.vocabulary) if word not in index][: params.contexts]
    features = _extract_suffix_features(utterances.vocabulary, params.suffixes) | _extract_context_features(
        adjacent, neighbours
    )
    if params.features:
        table_features = read_observations(params.features, "feature", ["word"])
        if not _tabulate_observations(table_features, index, 1)[0]:
            raise InputError(params.features, "the table gives no feature to any word of the hierarchy")
        features |= table_features
    return Evidence(
        words, *_tabulate_observations(features, index, 1), *_tabulate_observations(relations, index, 2)
    )
