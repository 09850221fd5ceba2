"""The hidden Markov models and taggers, on a language whose categories are planted."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import digamma
from sklearn.metrics import v_measure_score

import learnersim as ls
from learnersim.batch.hmm.anchor_hmm import fit_transitions
from learnersim.batch.hmm.base import count_emissions, count_transitions
from learnersim.batch.hmm.prototypes import choose_prototypes
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.forward_backward import Trellis
from tests.batch.planted import CATEGORIES, WORDS, generate_tagged_utterances

UTTERANCES, GOLD = generate_tagged_utterances(600)
SEED_WORDS = {words[0]: category for category, words in WORDS.items()}
RANDOM = {"start": "random", "sentence_types": "none", "iterations": 150}


def fit_model(name, **params):
    return ls.model(name, **{"categories": len(CATEGORIES)} | params).fit(UTTERANCES)


def score_model(model):
    return v_measure_score(GOLD, model.label(UTTERANCES))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("batch-hmm", {"inference": "vb"}),
        ("batch-hmm", {"inference": "em", "order": 3, "decoding": "viterbi"}),
        ("batch-hmm", {"inference": "vb", "sentence_types": "emissions"}),
        ("anchor-hmm", {}),
        ("anchor-hmm", {"spelling": False}),
        ("prototypes", {"seed_words": SEED_WORDS}),
        ("prototypes", {"source": "brown", "categories": 5}),  # the ambiguous word takes a Brown class
    ],
)
def test_recovers_planted_categories(name, params):
    model = fit_model(name, **params)
    assert score_model(model) > 0.85
    assert model.categorize("the dax eats a ball") == model.categorize("the dog eats a ball")
    assert (pickle.loads(pickle.dumps(model)).label(UTTERANCES) == model.label(UTTERANCES)).all()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *(("batch-hmm", RANDOM | {"inference": option}) for option in ("em", "vb", "gibbs", "blocked-gibbs")),
        (
            "batch-hmm",
            RANDOM | {"inference": "gibbs", "order": 3, "annealing": True, "infer_priors": "shared"},
        ),
        ("feature-hmm", {"iterations": 60}),
    ],
)
def test_random_starts_recover_planted_categories(name, params):
    """An untrained model scores at most 0.25, and a local optimum that merges two categories about 0.8."""
    scores = [score_model(fit_model(name, seed=seed, **params)) for seed in range(4)]
    assert min(scores) > 0.7 and np.mean(scores) > 0.8


def test_an_ambiguous_word_follows_its_context():
    model = fit_model("batch-hmm", inference="em", iterations=30)
    assert model.categorize("the baby walks a dog")[2] == model.categorize("the baby eats a dog")[2]
    assert model.categorize("the walks eats a dog")[1] == model.categorize("the baby eats a dog")[1]


def test_em_never_lowers_the_likelihood():
    steps = fit_model(
        "batch-hmm", inference="em", start="random", sentence_types="both", iterations=30
    ).log_likelihoods
    assert len(steps) == 30
    assert all(later > earlier - 1e-6 for earlier, later in pairwise(steps))
    assert steps[-1] > steps[0] + 1000


def test_a_variational_step_follows_johnson():
    before, after = (fit_model("batch-hmm", **RANDOM | {"iterations": n}, emission_prior=0.3) for n in (2, 3))
    transition_counts, emission_counts, _ = Trellis.from_utterances(UTTERANCES).compute_expected_counts(
        before.transitions, before.emissions
    )
    size = len(UTTERANCES.vocabulary)
    expected = np.exp(digamma(emission_counts[0] + 0.3)) / np.exp(
        digamma(emission_counts[0].sum(0) + size * 0.3)
    )
    np.testing.assert_allclose(after.emissions[0], expected)
    expected = np.exp(digamma(transition_counts[0, 0] + 0.1)) / np.exp(
        digamma(transition_counts[0, 0].sum() + 5 * 0.1)
    )
    np.testing.assert_allclose(after.transitions[0, 0], expected)


@pytest.mark.parametrize("order", [2, 3])
def test_separate_models_per_type_share_their_category_numbers(order, monkeypatch):
    texts = [" ".join(utterance) for utterance in UTTERANCES]
    statements, questions = ([words + end for words in texts] for end in ".?")
    params = {"categories": 4, "start": "random", "sentence_types": "both", "order": order, "iterations": 50}
    matched = ls.model("batch-hmm", **params).fit(statements + questions)
    monkeypatch.setattr(type(matched), "_match_states", lambda *_: None)
    unmatched = ls.model("batch-hmm", **params).fit(statements + questions)
    assert v_measure_score(matched.label(questions), unmatched.label(questions)) == pytest.approx(1)
    agreements = [
        np.mean(model.label(statements) == model.label(questions)) for model in (matched, unmatched)
    ]
    assert agreements[0] > agreements[1] + 0.2
    assert len(set(matched.categorize("the big dog eats a ball!"))) > 2  # an unseen sentence type


def test_ngrams_include_boundaries_and_skip_unlabelled_tokens():
    utterances, labels = UtteranceBatch.from_utterances(["a b a.", "b"]), np.array([0, 1, -1, 1])
    assert np.argwhere(count_transitions(utterances, labels, 2, 3)[0]).tolist() == [
        [2, 0, 1],
        [2, 1, 2],
        [2, 2, 0],
        [2, 2, 1],
    ]
    assert count_emissions(utterances, labels, 2)[0].tolist() == [[1, 0], [0, 2]]


@pytest.mark.parametrize(
    ("name", "params"),
    [("feature-hmm", {}), ("prototypes", {"seed_words": SEED_WORDS}), ("prototypes", {"source": "brown"})],
)
def test_gradient_equals_finite_differences(name, params):
    model, rng = fit_model(name, iterations=2, **params), np.random.default_rng(0)
    gradient = model.compute_loss(model.weights)[1]
    for _ in range(5):
        step = 1e-6 * rng.normal(size=len(gradient))
        difference = (
            model.compute_loss(model.weights + step)[0] - model.compute_loss(model.weights - step)[0]
        ) / 2
        assert difference == pytest.approx(gradient @ step, rel=1e-4)


def test_the_random_field_sums_to_one_over_the_strings_of_a_length():
    strings = [[a, b, c] for a in "xy" for b in "xy" for c in "xy"]
    model = ls.model("prototypes", seed_words={"x": "one", "z": "other"}, iterations=2).fit(strings[1:])
    all_strings = UtteranceBatch.from_utterances(strings)
    trellis = Trellis(all_strings.encode(model.index), all_strings.offsets, all_strings.sentence_types)
    masses = np.exp(trellis.compute_log_likelihoods(model.transitions, model.emissions))
    expected = -np.log(masses[1:] / masses.sum()).sum() + model.params.penalty * model.weights @ model.weights
    assert model.compute_loss(model.weights)[0] == pytest.approx(expected)


def test_prototypes_keep_their_named_categories():
    model = fit_model("prototypes", seed_words=SEED_WORDS | {"unheard": "verb"})
    assert model.named and not ls.model("prototypes", source="brown").named
    assert model.categorize("the dog unheard the the") == [
        "determiner",
        "noun",
        "verb",
        "determiner",
        "determiner",
    ]
    with pytest.raises(LearnersimError, match="none of the seed words"):
        model.fit(["nothing known"])


def test_a_prototype_is_frequent_in_its_class():
    vectors = np.array([[1.0, 0], [1, 0], [1, 0], [0, 1], [0, 1]])
    assert choose_prototypes(np.array([0, 0, 0, 1, 1]), np.array([100, 95, 50, 9, 1]), vectors) == [0, 1, 3]


def test_each_category_has_an_anchor_that_only_it_emits():
    model = fit_model("anchor-hmm")
    assert all(set(model.anchors) & set(words) for words in WORDS.values())
    for state, anchor in enumerate(model.anchors):
        assert np.flatnonzero(model.emissions[0, model.index[anchor]]).tolist() == [state]


def test_anchor_transitions_are_relative_frequencies_when_no_word_is_ambiguous():
    classes = np.arange(len(UTTERANCES.vocabulary)) % 3
    counts = count_transitions(UTTERANCES, classes[UTTERANCES.token_indices], 3, 2)[0]
    actual = fit_transitions(UTTERANCES, np.eye(3)[classes], 2)
    np.testing.assert_allclose(actual, counts / counts.sum(1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("batch-hmm", {"inference": "vb"}),
        ("batch-hmm", {"inference": "em", "sentence_types": "both"}),
        ("batch-hmm", {"inference": "gibbs", "order": 3, "annealing": True, "categories": 5}),
        ("batch-hmm", {"inference": "blocked-gibbs", "infer_priors": "per-category", "emission_prior": 1e-9}),
        ("feature-hmm", {"iterations": 3}),
        ("anchor-hmm", {}),
        ("prototypes", {"source": "brown", "iterations": 3}),
    ],
)
@settings(max_examples=8)
@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), min_size=1, max_size=4))
def test_tiny_input_gives_a_repeatable_label_for_every_word(name, params, utterances):
    test = [*utterances, ["new"], ["a", "new"] * 1000]
    first, second = (ls.model(name, **params).fit(utterances).label(test) for _ in range(2))
    assert first.min() >= 0
    assert (first == second).all()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"annealing": True}, "needs inference=gibbs"),
        ({"infer_priors": "shared"}, "needs a Gibbs sampler"),
        ({"order": 3, "categories": 500}, "at most 100"),
        ({"inference": "vb", "categories": 1000, "sentence_types": "both"}, "limit is"),
    ],
)
def test_invalid_parameters_raise(params, message):
    with pytest.raises(LearnersimError, match=message):
        ls.model("batch-hmm", **params).fit([[f"w{i}" for i in range(13_000)]])


@pytest.mark.parametrize(("name", "minimum"), [("batch-hmm", 0.58), ("anchor-hmm", 0.50)])
def test_quality_on_eve(data, name, minimum):
    corpus = ls.read(data / "mintz" / "eve.zip")
    gold, labels = corpus.gold().codes, ls.model(name).fit(corpus).label(corpus)
    assert v_measure_score(gold[gold >= 0], labels[gold >= 0]) > minimum
