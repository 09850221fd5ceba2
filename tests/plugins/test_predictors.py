"""Plugins that predict or order words, and the conformance checks for them."""

import random
from collections import Counter
from itertools import pairwise, permutations
from math import inf, log2, nan

import numpy as np
import pytest

import learnersim as ls
from learnersim.cli.main import main
from learnersim.evaluate import conformance
from learnersim.plugins.adapter import PluginLearner
from learnersim.plugins.factory import create_plugin_spec

UTTERANCES = ["the dog is here"] * 200
WORDS = ["the", "dog", "is", "here"]


class BigramScorer:
    def __init__(self):
        self.words, self.pairs = Counter(), Counter()

    def count_words(self, utterance):
        self.words.update([*utterance, "#"])
        self.pairs.update(pairwise(["#", *utterance, "#"]))

    def compute_surprisal(self, utterance, vocabulary_size):
        pairs = pairwise(["#", *utterance, "#"])
        return [-log2((self.pairs[a, b] + 1 / vocabulary_size) / (self.words[a] + 1)) for a, b in pairs]


class OnlineBigram(BigramScorer):
    hear = BigramScorer.count_words

    def state(self):
        return {"words": dict(self.words), "pairs": dict(self.pairs)}

    def restore(self, state):
        self.words, self.pairs = Counter(state["words"]), Counter(state["pairs"])


class BatchBigram(BigramScorer):
    def fit(self, utterances):
        for utterance in utterances:
            self.count_words(utterance)


class IdentityOrder:
    def hear(self, utterance): ...

    def order_words(self, words):
        return words


@pytest.mark.parametrize("plugin", [OnlineBigram, BatchBigram])
def test_surprisal_gives_the_other_queries(plugin):
    model = ls.model(plugin).fit(UTTERANCES)
    assert model.capabilities == create_plugin_spec(plugin).capabilities == {"predict", "order"}
    assert model.compute_surprisal("dax", 4) == pytest.approx([log2(4 * 201), 2])
    assert model.predict_next_words("the", 1).to_numpy().tolist() == [["dog", pytest.approx(200 / 201)]]
    assert model.order_words(sorted(WORDS)) == model.generate_utterance() == WORDS


def test_queries_follow_hear_and_restore():
    learner = ls.model(OnlineBigram)
    learner.hear("dax")
    restored = ls.model(OnlineBigram).restore(learner.state())
    assert restored.predict_next_words("")["word"].tolist() == ["dax", "</s>"]


def test_a_vocabulary_attribute_limits_the_words():
    class SmallVocabulary(OnlineBigram):
        vocabulary = ("dog", "</s>")

    table = ls.model(SmallVocabulary).fit(UTTERANCES).predict_next_words("the")
    assert table["word"].tolist() == ["dog", "</s>"]
    SmallVocabulary.vocabulary = 5
    with pytest.raises(ls.LearnersimError, match="collection of words"):
        ls.model(SmallVocabulary).generate_utterance()


def test_surprisal_receives_only_the_words():
    received = []

    class RecordingPredictor(IdentityOrder):
        def compute_surprisal(self, utterance):
            received.append(utterance)
            return np.ones(len(utterance) + 1)

    ls.model(RecordingPredictor).compute_surprisal(ls.Utterance(("is", "it"), "?", "question", 20.0))
    assert received == [ls.Utterance(("is", "it"))]


def test_bags_arrive_in_canonical_order():
    learner = ls.model(IdentityOrder)
    assert len({tuple(learner.order_words(bag)) for bag in permutations(WORDS)}) == 1
    with pytest.raises(ls.LearnersimError, match="cannot predict"):
        learner.generate_utterance()


@pytest.mark.parametrize(
    "result", [None, 1.0, [1, 1], [[1, 1, 1]], "111", [1, "a", 1], [1, nan, 1], [1, 1, inf], [-1, 1, 1]]
)
def test_invalid_surprisal_raises(result):
    class InvalidSurprisal(IdentityOrder):
        def compute_surprisal(self, utterance):
            return result

    with pytest.raises(ls.LearnersimError, match="InvalidSurprisal.compute_surprisal returned .* 'a b'"):
        ls.model(InvalidSurprisal).compute_surprisal("a b")


@pytest.mark.parametrize("result", [None, "ab", ["a"], ["a", "a"], ["a", 0], {"a", "b"}])
def test_invalid_order_raises(result):
    class InvalidOrder(IdentityOrder):
        def order_words(self, words):
            return result

    with pytest.raises(ls.LearnersimError, match="expected a list of the same words"):
        ls.model(InvalidOrder).order_words("a b")


def test_tag_refuses_a_model_without_categories(tmp_path, capsys):
    (tmp_path / "input.txt").write_text("the dog is here\n")
    with pytest.raises(SystemExit):
        main(["tag", str(tmp_path / "input.txt"), "--model", "ngram", "--out", str(tmp_path / "out.csv")])
    assert "ngram has no categories" in capsys.readouterr().err


@pytest.mark.parametrize(("plugin", "passed_count"), [(OnlineBigram, 13), (IdentityOrder, 10)])
def test_valid_plugin_passes_the_suite(plugin, passed_count):
    statuses = Counter(result.status for result in ls.check(plugin))
    assert (statuses["failed"], statuses["passed"]) == (0, passed_count)


class IgnoresVocabularySize(OnlineBigram):
    def compute_surprisal(self, utterance, vocabulary_size):
        return super().compute_surprisal(utterance, 50_000)


class FreeEnd(OnlineBigram):
    def compute_surprisal(self, utterance, vocabulary_size):
        return [*super().compute_surprisal(utterance, vocabulary_size)[:-1], 0.0]


class ReadsRightContext(OnlineBigram):
    def compute_surprisal(self, utterance, vocabulary_size):
        bits = super().compute_surprisal(utterance, vocabulary_size)
        return [*map(min, pairwise(bits)), bits[-1]]


class LearnsFromQueries(OnlineBigram):
    def compute_surprisal(self, utterance, vocabulary_size):
        bits = super().compute_surprisal(utterance, vocabulary_size)
        self.hear(utterance)
        return bits


class UnseededOrder(IdentityOrder):
    def order_words(self, words):
        return random.sample(words, len(words))


class HashOrder(IdentityOrder):
    def order_words(self, words):
        return sorted(words, key=hash)


class RejectsUnseenWords(OnlineBigram):
    def order_words(self, words):
        return sorted(words, key=dict(self.words).__getitem__)


@pytest.mark.parametrize(
    ("plugin", "check", "cause"),
    [
        (IgnoresVocabularySize, conformance.check_probability_sums, "sum to 0."),
        (FreeEnd, conformance.check_probability_sums, "sum to 2"),
        (ReadsRightContext, conformance.check_left_context, "values differ"),
        (LearnsFromQueries, conformance.check_read_only_queries, "queries before it"),
        (UnseededOrder, conformance.check_order_invariance, "different orders"),
        (UnseededOrder, conformance.check_same_seed, "word orders differ"),
        (HashOrder, conformance.check_worker_process, "word orders differ"),
        (RejectsUnseenWords, conformance.check_unseen_words, "KeyError"),
    ],
)
def test_invalid_plugin_fails_its_check(plugin, check, cause):
    result = conformance.run_check(check, conformance.CheckContext(create_plugin_spec(plugin), {}))
    assert result.status == "failed" and cause in result.detail


class KeepsGivenOrder(PluginLearner):
    def order_words(self, words):
        return list(words)


class ReadsTerminator(PluginLearner):
    def _compute_surprisals(self, utterances, vocabulary_size):
        return super()._compute_surprisals(utterances, vocabulary_size) + utterances.terminators[0]


class ChangedByGeneration(PluginLearner):
    def generate_utterance(self, seed=0):
        self.hear("the dax")
        return []


@pytest.mark.parametrize(
    ("adapter", "check", "cause"),
    [
        (KeepsGivenOrder, conformance.check_order_invariance, "different orders"),
        (ReadsTerminator, conformance.check_left_context, "terminator"),
        (ChangedByGeneration, conformance.check_read_only_queries, "after queries"),
    ],
)
def test_invalid_adapter_fails_its_check(adapter, check, cause):
    spec = create_plugin_spec(OnlineBigram)
    context = conformance.CheckContext(spec, {})
    context.create_learner = lambda: adapter(spec.validate_params(), "faulty", spec.create_instance)
    result = conformance.run_check(check, context)
    assert result.status == "failed" and cause in result.detail
