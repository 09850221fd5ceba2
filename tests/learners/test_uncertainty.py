"""`predict_proba` and `explain_category` of every online learner that categorises."""

import numpy as np
import pytest
from hypothesis import given

import learnersim as ls
from learnersim.core.registry import list_model_specs
from learnersim.evaluate.conformance import check_cues
from learnersim.kernels.forward_backward import Trellis
from learnersim.learners.stepwise_hmm import VOCABULARY_SIZE
from tests.learners import test_delta_h, test_stepwise_hmm

CORPUS = ls.synthetic(3000, seed=2)
NAMES = [
    name
    for name, spec in list_model_specs().items()
    if spec.kind == "online" and "categorize" in ls.model(name).capabilities
]
SEEDS = {"ball": "N", "car": "N", "go": "V"}


@pytest.fixture(scope="module", params=NAMES)
def learner(request):
    # The default frames has no graded membership.
    params = {"generalize": True, "min_word_count": 1} if request.param == "frames" else {}
    return ls.model(request.param, budget=1500, **params).fit(CORPUS[:-40])


def get_evidence(learner, word):
    return learner.explain_category(word).to_numpy().tolist()


def test_probabilities_are_graded_and_agree_with_categorize(learner):
    state, graded_count = learner.state(), 0
    for utterance in [*CORPUS[-40:], "the dax is here", "dax", "dax wug fep"]:
        table, labels = learner.predict_proba(utterance), learner.categorize(utterance)
        values = table.to_numpy()
        assert np.all(values >= 0)
        assert np.all(values.sum(axis=1) <= 1 + 1e-9)
        for row, label in zip(values, labels, strict=True):
            if label is None:
                assert 1 - row.sum() >= row.max(initial=0)
            else:
                assert table.columns[row.argmax()] == label
        graded_count += np.sum((values > 0.01) & (values < 0.99))
    assert graded_count > 0
    np.testing.assert_equal(learner.state(), state)


def test_evidence_has_stored_contexts(learner):
    lexicon = learner.lexicon().query("count > 0 and word not in @learner.seed_words")
    contexts = set()
    for word in lexicon["word"].drop_duplicates()[:15]:
        table = learner.explain_category(word)
        probabilities = table.groupby("category", sort=False)["probability"].first()
        assert 0 < probabilities.sum() <= 1 + 1e-9
        assert probabilities.is_monotonic_decreasing
        assert probabilities.index[0] in set(lexicon.query("word == @word")["category"])
        contexts |= set(table["context"])
    assert any("_" in context for context in contexts)
    assert learner.explain_category("dax").empty


@pytest.mark.parametrize("name", NAMES)
def test_an_untrained_learner_has_no_evidence(name):
    learner = ls.model(name)
    assert learner.explain_category("dax").empty
    assert len(learner.predict_proba("dax wug")) == 2


@pytest.mark.parametrize("name", ["identity-frames", "seed-contexts", "stepwise-hmm"])
def test_declared_cues_change_what_is_learned(name):
    class Context:
        utterances, test = CORPUS[:-40], CORPUS[-40:]

        def create_learner(self):
            return ls.model(name)

    assert ls.model(name).cues
    check_cues(Context())


def test_frames_evidence_counts_the_word_in_each_frame():
    learner = ls.model("frames").fit(["you drink it"] * 3 + ["a drink of", "you see it"])
    assert get_evidence(learner, "drink") == [
        ["you _ it", 0.75, "you _ it", 3, 3],
        ["a _ of", 0.25, "a _ of", 1, 1],
    ]


@pytest.mark.parametrize(
    ("context", "template"), [("framing", "the {} fell"), ("left", "see the {}"), ("right", "{} fell down")]
)
def test_seed_contexts_gives_the_share_of_the_fillers(context, template):
    learner = ls.model("seed-contexts", seed_words=SEEDS, context=context)
    learner.fit([template.format(word) for word in ("ball", "car", "go", "dog")])
    assert learner.predict_proba(template.format("dax")).loc["dax"].to_dict() == {"N": 0.5, "V": 0.25}
    assert get_evidence(learner, "dog") == [["N", 1, template.format("_"), 1, 0.5]]
    assert get_evidence(learner, "go")[0][:3] == ["V", 1, "(seed word)"]


def test_identity_frames_gives_the_share_of_the_votes():
    learner = ls.model("identity-frames", seed_words=SEEDS)
    learner.fit(["the ball is", "to go now", "to dax now", *["the dax is"] * 3])
    assert learner.predict_proba("dax").loc["dax"].to_dict() == {"N": 0.75, "V": 0.25}
    evidence = learner.explain_category("dax")
    assert evidence.query("context == '(votes)'")["count"].tolist() == [3, 1]
    assert "to _ now" in set(evidence.query("category == 'V'")["context"])


@given(test_delta_h.utterance_lists)
def test_delta_h_probabilities_follow_the_criterion(utterances):
    tokens, classes = list(test_delta_h.iterate_features(utterances, "pairs")), []
    for index, token in enumerate(tokens):
        classes.append(
            test_delta_h.find_best_class(tokens[:index], classes, token, range(len(set(classes)) + 1))
        )
    actual = ls.model("delta-h", budget=None).fit(utterances).predict_proba(utterances[0]).to_numpy()
    for row, token in zip(actual, tokens, strict=False):
        candidates = [*np.flatnonzero(row), len(set(classes))]
        entropies = np.array(
            [test_delta_h.compute_criterion([*tokens, token], [*classes, c]) for c in candidates]
        )
        scores = np.exp(-(len(tokens) + 1) * (entropies - entropies.min()))
        assert row.any()
        np.testing.assert_allclose(row[row > 0], scores[:-1] / scores.sum(), rtol=1e-5)


@pytest.mark.parametrize(
    ("context", "expected"),
    [("pairs", {"see the _", "_ run #"}), ("words", {"see * _", "the _", "_ run", "_ * #"})],
)
def test_delta_h_evidence_decodes_the_contexts(context, expected):
    evidence = ls.model("delta-h", context=context).fit(["see the dog run"] * 2).explain_category("dog")
    assert set(zip(evidence["context"], evidence["count"], strict=True)) == {(text, 2) for text in expected}


def test_stepwise_hmm_probabilities_sum_to_the_expected_counts():
    utterances = test_stepwise_hmm.UTTERANCES
    learner = ls.model("stepwise-hmm", categories=4, budget=None).fit(utterances[:300])
    transitions, emissions = test_stepwise_hmm.get_dense_counts(learner)
    transitions = (transitions + 0.1) / (transitions + 0.1).sum(-1, keepdims=True)
    emissions = (emissions + 0.01) / (emissions.sum(1) + VOCABULARY_SIZE * 0.01)
    words = utterances.token_indices[: utterances.offsets[1]]
    trellis = Trellis(words, utterances.offsets[:2], utterances.sentence_types[:1])
    actual = np.zeros_like(emissions[0])
    np.add.at(actual, words, learner.predict_proba(next(iter(utterances))).to_numpy())
    np.testing.assert_allclose(
        actual, trellis.compute_expected_counts(transitions, emissions).emissions[0], atol=1e-6
    )
