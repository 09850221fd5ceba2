"""The utterances that are held out from a child's input, and their gold tags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from learnersim.config.schema import HeldOutConfig
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch, concatenate_batches
from learnersim.corpus import Corpus, Gold
from learnersim.simulation.checkpoints import Checkpoints
from learnersim.simulation.random_streams import create_rng
from learnersim.storage.hashing import compute_fingerprint

DEFAULT_SCHEMES = ("twelve", "seven")
NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class TestSet:
    """Held-out utterances with their gold tags, in each scheme that the run may score on."""

    utterances: UtteranceBatch
    golds: dict[str, Gold]
    scheme: str | None  # None: each model's category names select the scheme

    @property
    def tagged(self) -> bool:
        return bool(self.golds)

    @property
    def gold_names(self) -> set[str]:
        return {name for gold in self.golds.values() for name in gold.names}

    def gold(self, tags: str) -> Gold:
        """Return the gold tags in a scheme, as `Corpus.gold` does."""
        return self.golds[tags]


@dataclass(frozen=True, eq=False)
class HeldOutSample:
    """The stored form of a test set, with the amount of input at each checkpoint."""

    fingerprint: str  # of the held-out utterances and the input
    vocabulary: list[str]
    token_indices: Ints  # per token: an index into vocabulary
    lengths: Ints  # per utterance
    sentence_types: Ints  # per utterance: an index into SENTENCE_TYPES
    first_occurrences: (
        Ints  # per utterance: the index of the first identical utterance in the input, or NEVER
    )
    gold: dict[str, Ints]  # per tag scheme and token: an index into gold_names, or -1 if unscored
    gold_names: dict[str, list[str]]
    utterance_counts: Ints  # per checkpoint: the utterance count
    token_counts: Ints  # per checkpoint: the token count
    ages: Floats  # per checkpoint, in months
    word_counts: Ints  # per checkpoint and form: its count so far
    input_vocabulary: list[str] | None = None  # the vocabulary of the input; None in format 1
    input_counts: Ints | None = None  # per element of input_vocabulary


def select_held_out(corpora: Sequence[Corpus], config: HeldOutConfig) -> list[Array]:
    """Return a mask per corpus that selects the same fraction of each recording, at random."""
    sizes = [len(corpus) for corpus in corpora]
    total = sum(sizes)
    count = min(max(1, round(total * config.share)), config.utterances, total - 1)
    corpus_indices = np.repeat(np.arange(len(sizes)), sizes)
    recordings = np.concatenate([corpus.recordings for corpus in corpora])
    order = np.lexsort((create_rng(config.seed, "held out").random(total), recordings, corpus_indices))
    mask = np.zeros(total, bool)
    mask[order[(2 * np.arange(count) + 1) * total // (2 * count)]] = True
    return np.split(mask, np.cumsum(sizes)[:-1])


def build_test_set(corpora: Sequence[Corpus], scheme: str | None) -> TestSet:
    golds = {name: _concatenate_gold(corpora, name) for name in ([scheme] if scheme else DEFAULT_SCHEMES)}
    utterances = concatenate_batches([corpus.utterances for corpus in corpora])
    return TestSet(utterances, golds if any(corpus.tagged for corpus in corpora) else {}, scheme)


def select_scheme(tags: str | None, corpus: Corpus) -> str | None:
    """Return `tags`, or "raw" for a corpus whose tags no built-in map covers, or else None."""
    return tags or (None if corpus.default_scheme in DEFAULT_SCHEMES else corpus.default_scheme)


def get_scheme_name(scheme: str) -> str:
    """Return a built-in scheme's name, or the file name of a tag map."""
    return Path(scheme).name


def build_sample(training_data: UtteranceBatch, test_set: TestSet, checkpoints: Checkpoints) -> HeldOutSample:
    held_out = test_set.utterances
    token_counts = training_data.offsets[checkpoints.utterance_counts]
    tokens = training_data.encode({form: index for index, form in enumerate(held_out.vocabulary)})
    segment_counts = [
        np.bincount(segment + 1, minlength=len(held_out.vocabulary) + 1)[1:]
        for segment in np.split(tokens, token_counts[:-1])
    ]
    golds = {get_scheme_name(scheme): gold for scheme, gold in test_set.golds.items()}
    return HeldOutSample(
        fingerprint=compute_fingerprint(*list_batch_arrays(training_data), *list_batch_arrays(held_out)),
        vocabulary=list(held_out.vocabulary),
        token_indices=held_out.token_indices,
        lengths=held_out.lengths,
        sentence_types=held_out.sentence_types,
        first_occurrences=_find_first_occurrences(held_out, tokens, training_data.offsets),
        gold={scheme: gold.codes for scheme, gold in golds.items()},
        gold_names={scheme: list(gold.names) for scheme, gold in golds.items()},
        utterance_counts=checkpoints.utterance_counts,
        token_counts=token_counts,
        ages=checkpoints.ages,
        word_counts=np.cumsum(segment_counts, axis=0),
        input_vocabulary=list(training_data.vocabulary),
        input_counts=training_data.counts,
    )


def list_batch_arrays(utterances: UtteranceBatch) -> list[Array | str]:
    """Return a batch's content for hashing. Reruns compare the hash with that of earlier versions."""
    return [
        "\n".join(utterances.vocabulary),
        utterances.token_indices,
        utterances.offsets,
        utterances.terminators,
        utterances.sentence_types,
        utterances.ages,
    ]


def _concatenate_gold(corpora: Sequence[Corpus], scheme: str) -> Gold:
    codes_by_name: dict[str, int] = {}
    codes = []
    for corpus in corpora:
        gold = corpus.gold(scheme)
        new_codes = [codes_by_name.setdefault(name, len(codes_by_name)) for name in gold.names]
        codes.append(np.array([*new_codes, -1], np.int32)[gold.codes])
    return Gold(np.concatenate(codes), tuple(codes_by_name))


def _find_first_occurrences(held_out: UtteranceBatch, tokens: Ints, offsets: Ints) -> Ints:
    """Return each held-out utterance's first index in the input, whose `tokens` use its vocabulary."""

    def iterate_keys(tokens: Ints, offsets: Ints) -> Iterator[bytes]:
        buffer = tokens.tobytes()
        return (buffer[start:stop] for start, stop in pairwise((offsets * tokens.itemsize).tolist()))

    held_out_keys = list(iterate_keys(held_out.token_indices, held_out.offsets))
    first_indices = dict.fromkeys(held_out_keys, NEVER)
    for index, key in enumerate(iterate_keys(tokens, offsets)):
        if first_indices.get(key) == NEVER:
            first_indices[key] = index
    return np.array([first_indices[key] for key in held_out_keys])
