import random
from collections import OrderedDict
from functools import cache
from itertools import pairwise

import pytest

import learnersim as ls
from learnersim.core.registry import list_model_specs
from learnersim.evaluate import conformance
from learnersim.plugins.adapter import PluginLearner
from learnersim.plugins.factory import create_plugin_spec

LEARNERS = [name for name, spec in list_model_specs().items() if spec.kind == "online"]


@cache
def get_check_context(name):
    return conformance.CheckContext(list_model_specs()[name], {})


@pytest.mark.parametrize(
    "check", [check for check in conformance.CHECKS if check is not conformance.check_worker_process]
)
@pytest.mark.parametrize("name", LEARNERS)
def test_every_registered_learner_conforms(name, check):
    result = conformance.run_check(check, get_check_context(name))
    skip_reasons = ("it declares no cues", "it does not predict words", "it does not order words")
    assert result.status == "passed" or result.detail in skip_reasons, result.detail


class ValidLearner:
    """A word's category is the word that it last came after."""

    def __init__(self, budget):
        self.budget, self.previous_words = budget, OrderedDict()

    def hear(self, utterance):
        for before, word in pairwise(["#", *utterance]):
            self.previous_words[word] = before
        self.resize(self.budget)

    def categorize(self, utterance):
        return [self.previous_words.get(word) for word in utterance]

    def traces(self):
        return len(self.previous_words)

    def resize(self, budget):
        self.budget = budget
        while len(self.previous_words) > budget:
            self.previous_words.popitem(last=False)

    def state(self):
        return {"after": list(self.previous_words.items())}

    def restore(self, state):
        self.previous_words = OrderedDict(state["after"])


class UnseededRandom(ValidLearner):
    def hear(self, utterance):
        super().hear([word for word in utterance if random.random() < 0.5])


class SharedState(ValidLearner):
    previous_words = OrderedDict()

    def __init__(self, budget):
        self.budget = budget


class LearnsFromTheTest(ValidLearner):
    def categorize(self, utterance):
        categories = super().categorize(utterance)
        self.hear(utterance)
        return categories


class RejectsUnseenWords(ValidLearner):
    def categorize(self, utterance):
        return [self.previous_words[word] for word in utterance]


class NeedsTwoWords(ValidLearner):
    def hear(self, utterance):
        super().hear([utterance[0], utterance[1]])


class ExceedsBudget(ValidLearner):
    def traces(self):
        return 3 * len(self.previous_words)


class UnboundedHistory(ValidLearner):
    history = ()

    def hear(self, utterance):
        self.history += (len(utterance),)
        super().hear(utterance)


class IncompleteState(ValidLearner):
    def state(self):
        return {"after": list(self.previous_words.items())[::2]}


class IgnoresResize(ValidLearner):
    def resize(self, budget):
        super().resize(self.budget)


class UsesStringHash(ValidLearner):
    def categorize(self, utterance):
        return [hash(word) % 7 for word in utterance]


def test_valid_learner_passes_every_check():
    assert [result.status for result in ls.check(ValidLearner, budget=100)] == ["passed"] * 12 + [
        "skipped"
    ] * 5


@pytest.mark.parametrize(
    ("learner", "check", "cause"),
    [
        (UnseededRandom, conformance.check_same_seed, "same seed"),
        (SharedState, conformance.check_no_lookahead, "another learner"),
        (LearnsFromTheTest, conformance.check_read_only_scoring, "categorised before"),
        (RejectsUnseenWords, conformance.check_unseen_words, "KeyError"),
        (NeedsTwoWords, conformance.check_edge_cases, "IndexError"),
        (ExceedsBudget, conformance.check_trace_limit, "over its budget"),
        (UnboundedHistory, conformance.check_bounded_memory, "grew"),
        (IncompleteState, conformance.check_restore, "restored"),
        (IgnoresResize, conformance.check_resize, "over its budget"),
        (UsesStringHash, conformance.check_worker_process, "hash"),
    ],
)
def test_invalid_class_fails_its_check(learner, check, cause):
    result = conformance.run_check(
        check, conformance.CheckContext(create_plugin_spec(learner), {"budget": 100})
    )
    assert result.status == "failed" and cause in result.detail


class LooksAhead(PluginLearner):
    def _update_state(self, utterances):
        rare = {
            form for form, count in zip(utterances.vocabulary, utterances.counts, strict=True) if count == 1
        }
        super()._update_state(utterance for utterance in utterances if rare.isdisjoint(utterance))


class ReadsGold(PluginLearner):
    def fit(self, corpus):
        super().fit(corpus)
        if hasattr(corpus, "gold"):
            self.inner.previous_words.update(
                zip((w for u in corpus for w in u), corpus.gold().codes, strict=True)
            )
            self.inner.resize(self.budget)
        return self


class ChangedByLabelling(PluginLearner):
    labelled = 0

    def _compute_labels(self, utterances):
        self.labelled += 1
        return super()._compute_labels(utterances)

    def _compute_diagnostics(self):
        return super()._compute_diagnostics() | {"labelled": self.labelled}


@pytest.mark.parametrize(
    ("adapter", "check", "cause"),
    [
        (LooksAhead, conformance.check_block_equivalence, "block"),
        (LooksAhead, conformance.check_no_lookahead, "later speech"),
        (ReadsGold, conformance.check_no_gold_access, "gold"),
        (ChangedByLabelling, conformance.check_read_only_scoring, "after scoring"),
    ],
)
def test_invalid_adapter_fails_its_check(adapter, check, cause):
    spec = create_plugin_spec(ValidLearner)
    context = conformance.CheckContext(spec, {})
    context.create_learner = lambda: adapter(spec.validate_params(budget=100), "faulty", spec.create_instance)
    result = conformance.run_check(check, context)
    assert result.status == "failed" and cause in result.detail


class QueryTimeCues(ValidLearner):
    category_names = ("noun",)

    def __init__(self, budget, seed_words, cue):
        super().__init__(budget)
        self.seed_words, self.cues = seed_words, [cue]

    def know(self, seed_words):
        self.seed_words = seed_words

    def categorize(self, utterance):
        return [self.seed_words.get(word, utterance.sentence_type) for word in utterance]


class TrainingTimeCues(QueryTimeCues):
    def hear(self, utterance):
        if utterance.sentence_type != "question" and "ball" in self.seed_words:
            super().hear(utterance)

    categorize = ValidLearner.categorize


@pytest.mark.parametrize("cue", ["seed_words", "sentence_types"])
@pytest.mark.parametrize(("learner", "expected"), [(QueryTimeCues, "failed"), (TrainingTimeCues, "passed")])
def test_declared_cue_must_affect_training(learner, expected, cue):
    context = conformance.CheckContext(
        create_plugin_spec(learner), {"cue": cue, "seed_words": {"ball": "noun"}}
    )
    result = conformance.run_check(conformance.check_cues, context)
    assert result.status == expected and (expected == "passed" or f"without {cue}" in result.detail)


class MinimalLearner:
    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return list(map(len, utterance))


@pytest.mark.parametrize(
    "check",
    [
        conformance.check_trace_limit,
        conformance.check_bounded_memory,
        conformance.check_restore,
        conformance.check_resize,
    ],
)
def test_checks_of_optional_methods_are_skipped(check):
    assert (
        conformance.run_check(check, conformance.CheckContext(create_plugin_spec(MinimalLearner), {})).status
        == "skipped"
    )


def test_batch_model_is_rejected():
    with pytest.raises(ls.LearnersimError, match="not an online learner"):
        ls.check("chance")
