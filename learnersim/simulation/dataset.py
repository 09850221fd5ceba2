"""One child's training data and held-out data, as a scenario defines them."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learnersim.config.scenario import InputConfig
from learnersim.config.schema import ChangeConfig, PoolConfig
from learnersim.core.arrays import Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.languages import Language
from learnersim.core.utterance_batch import UtteranceBatch, concatenate_batches
from learnersim.corpus import Corpus, Gold
from learnersim.corpus.tags import TAGSETS
from learnersim.evaluate.speech_samples import SpeechSamples
from learnersim.simulation.checkpoints import Checkpoints, build_checkpoints
from learnersim.simulation.clock import create_missing_ages_error
from learnersim.simulation.corpus_cache import CorpusCache
from learnersim.simulation.held_out import (
    HeldOutSample,
    TestSet,
    build_sample,
    build_test_set,
    get_scheme_name,
    list_batch_arrays,
    select_held_out,
    select_scheme,
)
from learnersim.simulation.random_streams import create_rng
from learnersim.storage.hashing import compute_fingerprint


@dataclass(frozen=True, eq=False)
class Dataset:
    training_data: UtteranceBatch
    test_set: TestSet
    checkpoints: Checkpoints
    sample: HeldOutSample
    language: str  # the code
    pack_source: Language  # the code, or the directory of the user's language pack
    tagset: str  # names from TAGSETS, joined by "+"; "" for an untagged corpus
    child_corpus: Corpus | None = None  # the child's own utterances, if a metric or a probe reads them
    pretraining_count: int = 0  # the utterances at the start of training_data that other children heard
    is_child_heard: bool = False  # whether training_data includes the child's own utterances
    training_set: TestSet | None = None  # training_data with its gold tags, for progressive validation

    @cached_property
    def samples(self) -> SpeechSamples:
        child = None if self.child_corpus is None else self.child_corpus.utterances
        return SpeechSamples(self.training_data, self.test_set.utterances, child, self.is_child_heard)

    def get_child_corpus_until(self, age_months: float) -> Corpus | None:
        """Return the child's own utterances up to an age; all of them if it is NaN."""
        if self.child_corpus is None:
            return None
        return self.child_corpus[~(self.child_corpus.utterances.ages > age_months)]

    @cached_property
    def gold_fingerprint(self) -> str:
        scheme = get_scheme_name(self.test_set.scheme or "")
        return compute_fingerprint(json.dumps([scheme, self.sample.gold_names]), *self.sample.gold.values())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every field, independent of where the files are."""
        parts = [self.sample.fingerprint, self.gold_fingerprint, self.language, self.tagset]
        parts += [str(self.pretraining_count)] * bool(self.pretraining_count)
        arrays = [self.checkpoints.utterance_counts, self.checkpoints.times]
        arrays += [gold.codes for gold in self.training_set.golds.values()] if self.training_set else []
        if not (corpus := self.child_corpus):
            return compute_fingerprint(*parts, *arrays)
        gold = corpus.gold(corpus.default_scheme)
        parts += ["child heard"] * self.is_child_heard
        return compute_fingerprint(*parts, *arrays, *list_batch_arrays(corpus.utterances), gold.codes)


class Period(NamedTuple):
    """The input between two of a scenario's `changes`."""

    corpus: Corpus
    age_offset_months: float


def build_dataset(
    child: str,
    config: InputConfig,
    seed: int,
    cache: CorpusCache,
    include_child_corpus: bool = False,
    include_training_gold: bool = False,
) -> Dataset:
    _validate_combination(config)
    periods = _build_periods(child, config, cache)
    corpus = periods[0].corpus
    masks = select_held_out([period.corpus for period in periods], config.held_out)
    training_parts, test_parts = [], []
    for period, mask in zip(periods, masks, strict=True):
        utterances = period.corpus.utterances[~mask]
        training_parts.append(replace(utterances, ages=utterances.ages + period.age_offset_months))
        if mask.any():
            test_parts.append(period.corpus[mask])
    training_data = concatenate_batches(training_parts)
    order = np.arange(len(training_data))
    if config.shuffle:
        order = create_rng(seed, "shuffle").permutation(len(training_data))
        training_data = replace(training_data[order], ages=training_data.ages)
    first_age = float(np.fmin.reduce(corpus.utterances.ages))
    if config.pretraining:
        pool = cache.load_pretraining_pool(config.corpus, config.pretraining)
        pretraining_data = pool.select_utterances(child, corpus.language, first_age, config.pretraining.words)
        training_data = concatenate_batches([pretraining_data, training_data])
    is_attended = create_rng(seed, "miss").random(len(training_data)) >= config.attention.miss
    training_data = training_data[is_attended] if config.attention.miss else training_data
    training_data = _apply_mishearing(training_data, config.attention.mishear, seed)
    pretraining_count = int(np.sum(training_data.ages < first_age)) if config.pretraining else 0
    if len(training_data) == pretraining_count:
        raise LearnersimError(f"attention.miss={config.attention.miss} leaves 0 utterances for {child}.")
    if getattr(config.checkpoints, "ages", None) and np.isnan(training_data.ages).all():
        raise create_missing_ages_error("checkpoints.ages", f"the speech to {child}")
    checkpoints = build_checkpoints(training_data, config.checkpoints, pretraining_count)
    test_set = build_test_set(test_parts, select_scheme(config.tags, corpus))
    training_set = None
    if include_training_gold:
        parts = [period.corpus[~mask] for period, mask in zip(periods, masks, strict=True)]
        training_set = _build_training_set(
            parts, order[is_attended[-len(order) :]], training_data, test_set.scheme
        )
    return Dataset(
        training_data,
        test_set,
        checkpoints,
        build_sample(training_data, test_set, checkpoints),
        corpus.language,
        corpus.get_pack_source(),
        "+".join((*TAGSETS, "unknown")[index] for index in np.unique(corpus.tagsets))
        if corpus.tagged
        else "",
        _load_child_corpus(child, config, cache) if include_child_corpus else None,
        pretraining_count,
        any(np.any(period.corpus.is_target) for period in periods),
        training_set,
    )


def _validate_combination(config: InputConfig) -> None:
    """Refuse the settings under which an agent could hear a transcript twice."""
    if config.pool and config.pretraining:
        raise LearnersimError("pretraining cannot be combined with pool, which leaves no other child.")
    if config.pretraining and any(change.paths for change in config.changes):
        raise LearnersimError("pretraining cannot be combined with changes.paths.")
    if config.pool and config.pool.words_per_day and config.changes:
        raise LearnersimError("pool.words_per_day cannot be combined with changes.")


def _load_child_corpus(child: str, config: InputConfig, cache: CorpusCache) -> Corpus:
    """Return the child's own utterances, which may be none.

    With `pool.words_per_day`, an utterance gets the age at which the input of its recorded age starts.
    """
    input_corpus = cache.load_children(config.corpus, config.pool)[child]
    if (corpus := cache.load_child_speech(config.corpus, config.pool).get(child)) is None:
        return input_corpus[:0]
    if not (config.pool and config.pool.words_per_day):
        return corpus
    recorded_ages = cache.load_corpus(config.corpus, PoolConfig(seed=config.pool.seed)).utterances.ages
    indices = np.minimum(np.searchsorted(recorded_ages, corpus.utterances.ages), len(recorded_ages) - 1)
    return replace(corpus, utterances=replace(corpus.utterances, ages=input_corpus.utterances.ages[indices]))


def _build_training_set(
    parts: list[Corpus], rows: Ints, training_data: UtteranceBatch, scheme: str | None
) -> TestSet:
    """Attach the gold tags of `parts` to `training_data`, which ends with their utterances `rows`.

    Pretraining and misheard tokens are not scored.
    """
    original = build_test_set(parts, scheme)
    positions = original.utterances.find_token_positions(rows)
    pretraining_tokens = len(training_data.token_indices) - len(positions)
    is_intact = original.utterances.ids[positions] == training_data.ids[pretraining_tokens:]
    golds = {
        name: Gold(
            np.append(np.full(pretraining_tokens, -1), np.where(is_intact, gold.codes[positions], -1)),
            gold.names,
        )
        for name, gold in original.golds.items()
    }
    return TestSet(training_data, golds, scheme)


def _build_periods(child: str, config: InputConfig, cache: CorpusCache) -> list[Period]:
    source, periods = config.corpus, [Period(cache.load_children(config.corpus, config.pool)[child], 0.0)]
    for change in config.changes:
        current = periods.pop()
        token_offset = sum(len(period.corpus.utterances.token_indices) for period in periods)
        index, age = _find_change_index(current, token_offset, change, child)
        periods.append(Period(current.corpus[:index], age_offset := current.age_offset_months))
        source = source.model_copy(update={"speakers": change.speakers or source.speakers})
        if change.paths:
            # These options describe the first corpus only.
            options = dict.fromkeys(("child", "ages", "child_pattern", "child_table"))
            source = source.model_copy(update={"paths": change.paths, **options})
        children = cache.load_children(source, config.pool)
        corpus = children.get(child) if source.paths == config.corpus.paths else next(iter(children.values()))
        if change.paths and corpus:
            age_offset = age - np.nan_to_num(corpus.utterances.ages[0])
        elif np.isnan(age):
            raise create_missing_ages_error("A change of speakers", f"the speech to {child}")
        elif corpus:
            corpus = corpus[corpus.utterances.ages + age_offset >= age]
        if not corpus:
            raise LearnersimError(f"{_describe_change(change)} is followed by 0 utterances for {child}.")
        periods.append(Period(corpus, age_offset))
    return periods


def _find_change_index(
    period: Period, token_offset: int, change: ChangeConfig, child: str
) -> tuple[int, float]:
    """Return `(utterance_index, age_months)` at which `change` takes effect."""
    utterances = period.corpus.utterances
    ages = utterances.ages + period.age_offset_months
    if change.age is None:
        index = int(np.searchsorted(utterances.offsets[:-1] + token_offset, change.words or 0))
        age = ages[min(index, len(ages) - 1)]
    elif np.isnan(ages).all():
        raise create_missing_ages_error("A change at a set age", f"the speech to {child}")
    else:
        index, age = int(np.searchsorted(np.fmax.accumulate(np.nan_to_num(ages)), change.age)), change.age
    if index == 0:
        raise LearnersimError(
            f"{_describe_change(change)} leaves 0 preceding utterances for {child}; expected at least 1."
        )
    return index, float(age)


def _describe_change(change: ChangeConfig) -> str:
    return f"changes: age={change.age:g}" if change.words is None else f"changes: words={change.words}"


def _apply_mishearing(utterances: UtteranceBatch, probability: float, seed: int) -> UtteranceBatch:
    """Replace each misheard token by a random earlier token."""
    if not probability:
        return utterances
    tokens = utterances.token_indices.copy()
    positions = np.flatnonzero(create_rng(seed, "mishear").random(len(tokens)) < probability)
    sources = (create_rng(seed, "mishear as").random(len(positions)) * positions).astype(np.int64)
    tokens[positions] = tokens[sources]
    return UtteranceBatch.from_arrays(
        utterances.vocabulary,
        tokens,
        utterances.lengths,
        utterances.terminators,
        utterances.sentence_types,
        utterances.ages,
    )
