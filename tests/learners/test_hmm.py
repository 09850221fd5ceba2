import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import v_measure_score

import learnersim as ls
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.core.words import compute_word_id
from learnersim.kernels.class_prior import add_log_prior
from learnersim.learners.hmm_decoding import SMOOTHING, TYPE_BACK_OFF
from learnersim.learners.hmm_grouping import group_states
from learnersim.learners.hmm_state import POOLED

NOUNS = ["baby", "book", "car", "ball", "chair", "milk", "dog", "cup", "sock", "bird"]
VERBS = ["eat", "play", "push", "find", "wash", "kick"]
TYPE_USES = ["none", "transitions", "emissions", "both"]
CORPORA = st.lists(
    st.tuples(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=6), st.sampled_from(".?!")).map(
        lambda pair: [*pair[0], pair[1]]
    ),
    min_size=1,
    max_size=40,
)


@pytest.fixture(scope="module")
def ambiguous_corpus():
    """`duck` is both a noun and a verb."""
    rng = np.random.default_rng(0)
    templates = ["{d} {n} is here", "{p} can {v} {d} {n}", "{p} will {v} it", "here is {d} {n}"]
    fillers = {"d": ["the", "a"], "p": ["you", "we"], "n": [*NOUNS, "duck"], "v": [*VERBS, "duck", "duck"]}
    return [
        rng.choice(templates).format(**{slot: rng.choice(words) for slot, words in fillers.items()})
        for _ in range(3000)
    ]


def generate_typed_language(seed):
    """Statements are A B C and questions C B A, so only the sentence type separates A from C."""
    rng = np.random.default_rng(seed)
    forms = {c: ["".join(rng.choice(list("bdgklmnprstaeiou"), 6)) for _ in range(12)] for c in "ABC"}
    orders = [("ABC", "."), ("CBA", "?")] * 1000
    utterances = [[*(str(rng.choice(forms[c])) for c in order), mark] for order, mark in orders]
    return utterances, [c for order, _ in orders for c in order]


@pytest.mark.parametrize("name", ["hmm", "batch-hmm"])
def test_sentence_types_recover_a_word_order_that_depends_on_them(name):
    scores = {"none": [], "transitions": []}
    for seed in range(5):
        utterances, gold = generate_typed_language(seed)
        for use, values in scores.items():
            model = ls.model(name, categories=3, sentence_types=use, seed=seed).fit(utterances)
            values.append(v_measure_score(gold, model.label(utterances)))
    assert np.mean(scores["transitions"]) > 0.95 and np.mean(scores["none"]) < 0.8


@pytest.mark.parametrize("name", ["hmm", "batch-hmm"])
@pytest.mark.parametrize("word", ["duck", "dax"])
def test_context_decides_an_ambiguous_or_new_word(ambiguous_corpus, name, word):
    model = ls.model(name, categories=8).fit(ambiguous_corpus)
    noun, verb = model.categorize("the dog is here")[1], model.categorize("we will push it")[2]
    assert noun != verb
    assert model.categorize(f"the {word} is here")[1] == noun
    assert model.categorize(f"we will {word} it")[2] == verb


def test_ambiguity_changes_the_stored_pairs(ambiguous_corpus):
    def count_second_state_ends(ambiguity):
        state = ls.model("hmm", categories=8, ambiguity=ambiguity).fit(ambiguous_corpus).state()
        return (state["pair_category"] != state["word_category"][state["pair_word"]]).sum()

    assert count_second_state_ends(0) == 0 < count_second_state_ends(0.7)


@given(CORPORA, st.sampled_from(TYPE_USES), st.sampled_from([20, None]))
def test_the_cached_tables_equal_a_recount_of_the_stored_pairs(utterances, use, budget):
    learner = ls.model("hmm", categories=2, sentence_types=use, budget=budget).fit(utterances * 8)
    state, expected = learner.state(), np.zeros_like(learner._hmm.counts[:, 0])
    for (first, second), counts in zip(state["pair_category"], state["pair_by_type"], strict=True):
        for index, count in enumerate([counts.sum()] if use == "none" else counts):
            expected[[index, POOLED], first, second] += round(count**0.67)
    assert np.array_equal(learner._hmm.counts[:, 0], expected)
    assert np.array_equal(learner._hmm.totals[:, 1], expected.sum(axis=2))


def test_posteriors_equal_a_sum_over_every_state_sequence(ambiguous_corpus):
    learner = ls.model("hmm", categories=6).fit(ambiguous_corpus)
    hmm = learner._hmm
    pooled, typed = hmm.counts[POOLED, 0], hmm.counts[SENTENCE_TYPES.index("declarative"), 0]
    back_off = (pooled + SMOOTHING) / (pooled + SMOOTHING).sum(axis=1, keepdims=True)
    transitions = (typed + TYPE_BACK_OFF * back_off) / (typed.sum(axis=1, keepdims=True) + TYPE_BACK_OFF)
    transitions *= ((typed.sum(axis=1) + 1) / (pooled.sum(axis=1) + POOLED))[:, None]
    log_priors = np.zeros((3, len(hmm.categories)))
    for word, row in zip(["zib", "dax", "wug"], log_priors, strict=True):
        add_log_prior(hmm.exchange.prior, compute_word_id(word), row)
    log_priors[:, hmm.exchange.prior.members[-1, :-1] == 0] = -np.inf
    emissions, inner = softmax(log_priors, axis=1) / (pooled.sum(axis=0)[:-1] + 1), transitions[:-1, :-1]
    factors = (
        transitions[-1, :-1],
        emissions[0],
        inner,
        emissions[1],
        inner,
        emissions[2],
        transitions[:-1, -1],
    )
    joint = np.einsum("i,i,ij,j,jk,k,k->ijk", *factors)
    marginals = np.array([joint.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1))]) / joint.sum()
    expected = marginals @ (hmm.categories[:, None] == np.arange(6))
    assert learner.predict_proba("zib dax wug").to_numpy() == pytest.approx(expected)


def test_grouping_joins_states_with_the_same_contexts_and_keeps_their_numbers():
    counts = np.zeros((5, 5), np.int64)
    counts[4, :2], counts[:2, 2:4], counts[2:4, 4] = [90, 9], [[60, 30], [6, 3]], [66, 33]
    assert group_states(counts, np.array([1, 0, 0, 1]), 2).tolist() == [1, 1, 0, 0]


def test_a_full_table_parameter_selects_variational_inference():
    assert ls.model("batch-hmm").params.inference == "exchange"
    assert ls.model("batch-hmm", start="random").params.inference == "vb"
    with pytest.raises(ls.LearnersimError, match="order has no effect"):
        ls.model("batch-hmm", inference="exchange", order=3)
