from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.prediction import END_MARKER

WORDS = list("abcdefgh")
CORPORA = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), max_size=30)
SEQUENCES = st.lists(st.sampled_from([*WORDS, "unheard"]), max_size=4)


@pytest.fixture(scope="module")
def learner():
    return ls.model("hmm", categories=12).fit(ls.synthetic(6_000))


@given(
    CORPORA,
    SEQUENCES,
    st.sampled_from(["hmm", "exchange"]),
    st.sampled_from(["both", "pairs", "categories"]),
    st.sampled_from([20, None]),
    st.sampled_from([0, 1, 7]),
)
def test_probabilities_sum_to_one_in_any_context(corpus, prefix, name, prediction, budget, unknown_count):
    model = ls.model(name, categories=3, budget=budget, prediction=prediction).fit(corpus)
    stored = sorted(model.list_stored_words())
    prefix = [word for word in prefix if unknown_count or word in stored]
    size = len(stored) + 1 + unknown_count
    words = stored + [f"new{index}" for index in range(unknown_count)]
    bits = [model.compute_surprisal([*prefix, word], size)[-2] for word in words]
    assert np.exp2(-np.array([*bits, model.compute_surprisal(prefix, size)[-1]])).sum() == pytest.approx(1)


def test_an_untrained_learner_is_uniform():
    assert ls.model("hmm").compute_surprisal("a b c", 1024) == pytest.approx([10] * 4)


def test_surprisal_uses_neither_later_words_nor_the_terminator(learner):
    expected = learner.compute_surprisal("do you want the ball?")
    assert np.array_equal(learner.compute_surprisal("do you want the ball."), expected)
    assert np.array_equal(learner.compute_surprisal("do you")[:2], expected[:2])


def test_a_corpus_gives_its_utterances_in_turn(learner):
    corpus = ls.synthetic(200, seed=1)
    expected = np.concatenate([learner.compute_surprisal(utterance) for utterance in corpus])
    assert np.array_equal(learner.compute_surprisal(corpus), expected)


def test_next_words_agree_with_surprisal(learner):
    for word, probability in learner.predict_next_words("you want", 5).itertuples(index=False):
        words = ["you", "want"] + [word] * (word != END_MARKER)
        assert 2 ** -learner.compute_surprisal(words)[2] == pytest.approx(probability, rel=1e-3)


@given(
    st.lists(st.sampled_from(["you", "the", "ball", "want", "dax", "wug"]), max_size=4).flatmap(
        st.permutations
    )
)
def test_the_order_is_the_most_probable_whatever_order_is_given(learner, words):
    actual = learner.order_words(words)
    assert sorted(actual) == sorted(words) and actual == learner.order_words(sorted(words))
    best = min(learner.compute_surprisal(list(order)).sum() for order in permutations(words))
    assert learner.compute_surprisal(actual).sum() == pytest.approx(best)


def test_a_long_bag_is_ordered_and_the_limit_is_stated():
    words = [f"w{index}" for index in range(12)]
    model = ls.model("exchange").fit([words] * 5)
    assert model.order_words(words[::-1]) == words
    with pytest.raises(ls.LearnersimError, match="at most 40"):
        model.order_words(words * 4)


def test_generation_is_seeded_and_follows_the_distribution():
    model = ls.model("exchange").fit(["a b"] * 300 + ["c d"] * 100)
    samples = [" ".join(model.generate_utterance(seed)) for seed in range(200)]
    assert samples[7] == " ".join(model.generate_utterance(7))
    assert 130 < samples.count("a b") < 170 and samples.count("a b") + samples.count("c d") > 190
    assert ls.model("hmm").generate_utterance() == []


def test_categories_generalise_to_an_unheard_pair():
    corpus = [f"see {d} n{i}" for d in ("a", "the") for i in range(8)] + [f"we v{i} it" for i in range(8)]
    corpus = corpus * 5 + ["see a dog"] * 5
    gains = {}
    for prediction in ("both", "pairs"):
        model = ls.model("exchange", categories=7, prediction=prediction, size_prior=0).fit(corpus)
        gains[prediction] = model.compute_surprisal("we dog")[1] - model.compute_surprisal("see the dog")[2]
    assert gains["both"] > gains["pairs"] + 1


def test_a_model_that_cannot_predict_says_so():
    with pytest.raises(ls.LearnersimError, match="frames cannot predict"):
        ls.model("frames").compute_surprisal("a b")
    with pytest.raises(ls.LearnersimError, match="vocabulary_size=2"):
        ls.model("hmm").fit(["a b"]).compute_surprisal("a", 2)


def test_hmm_uses_the_state_two_words_back():
    templates = ["is x s{}", "are x p{}", "one s{} goes now", "two p{} go", "he is", "so they are too"]
    model = ls.model("batch-hmm", categories=14, size_prior=0, endings=0)
    model.fit([template.format(index) for index in range(30) for template in templates])
    assert model.compute_surprisal("is x s1")[2] < model.compute_surprisal("is x p1")[2] - 0.3
    assert model.compute_surprisal("are x p1")[2] < model.compute_surprisal("are x s1")[2] - 0.3
