from collections import Counter
from math import exp, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.core.words import compute_word_id
from learnersim.evaluate.seed_set import compute_seed_set_precision
from learnersim.kernels import word_graph
from learnersim.kernels.seed_counts import BELIEF, MEMBERSHIP, UPDATE_COUNT
from learnersim.memory.eviction import RULES

WORDS = ["a", "the", "dogs", "frogs", "hugs", "singing", "ring", "is", "his", "go"]
CORPORA = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6), min_size=8, max_size=40)
NOUNS = ["baby", "book", "car", "ball", "chair", "milk", "dog", "cup", "sock", "bird"]
VERBS = ["eat", "play", "push", "find", "wash", "kick"]
SEED_WORDS = {"dog": "thing", "push": "deed"}
SMALL_PARAMS = {"seed_words": {"dogs": "noun", "go": "verb"}, "classes": 3, "neighbours": 2, "graph_words": 2}


@pytest.fixture(scope="module")
def toy_corpus():
    rng = np.random.default_rng(0)
    templates = ["{d} {n} is here", "{p} can {v} {d} {n}", "{p} will {v} it", "here is {d} {n}"]
    fillers = {"d": ["the", "a"], "p": ["you", "we"], "n": NOUNS, "v": VERBS}
    return [
        rng.choice(templates).format(**{slot: rng.choice(words) for slot, words in fillers.items()})
        for _ in range(2000)
    ]


def create_learner(**params):
    return ls.model("bootstrap", seed_words=SEED_WORDS, classes=8, neighbours=4, **params)


def assert_states_equal(actual, expected):
    assert actual.keys() == expected.keys()
    for key in expected:
        np.testing.assert_array_equal(actual[key], expected[key], err_msg=key)


def compute_reference_probabilities(learner, utterance):
    """Compute `predict_proba` with dicts, from the saved pairs, classes, beliefs and seed set alone."""
    state, constants = learner.state(), learner._classifier.state.settings
    forms = {compute_word_id(word): word for word in WORDS}
    words = [forms.get(word_id, "#") for word_id in state["word_id"].tolist()]
    payload, classes, counts = (
        dict(zip(words, state[f"word_{field}"].tolist(), strict=True))
        for field in ("payload", "category", "count")
    )
    pairs = [(words[first], words[second]) for first, second in state["pair_word"]]
    seed_set = {word: int(row[MEMBERSHIP]) - 1 for word, row in payload.items() if row[MEMBERSHIP]}
    sizes, categories = Counter(seed_set.values()), range(3)

    def compute_context_ratio(neighbor, side, category):
        def get_group(word):
            return "#" if word == "#" else seed_set.get(word)

        observed = [(pair[side], seed_set[pair[1 - side]]) for pair in pairs if pair[1 - side] in seed_set]
        marginal = probability = (sum(c == category for _, c in observed) + 0.5) / (len(observed) + 1.5)
        for get_key in (get_group, str):
            matches = [c for word, c in observed if get_key(word) == get_key(neighbor)]
            probability = (matches.count(category) + 3 * probability) / (len(matches) + 3)
        return probability / marginal + 0.02

    def compute_score(word, neighbors, category):
        marginal = sizes[category] / len(seed_set)
        in_class = [c for other, c in seed_set.items() if classes.get(word) in (None, classes[other])]
        prior = (in_class.count(category) + marginal) / (len(in_class) + 1)
        if word in payload and payload[word][UPDATE_COUNT]:
            weight = (1 - constants.class_weight) * counts[word] / (counts[word] + constants.class_count)
            score = log((1 - weight) * prior + weight * payload[word][BELIEF + category] + constants.floor)
            score, context = (
                score + constants.member_bonus * (seed_set.get(word) == category),
                constants.context,
            )
        else:
            rhyme_count = sum(other[-2:] == word[-2:] and c == category for other, c in seed_set.items())
            score = log(prior + constants.floor) + constants.endings * log(1 + rhyme_count / (3 * marginal))
            context = 2 * constants.context
        for side, neighbor in enumerate(neighbors):
            score += (
                context * log(compute_context_ratio(neighbor, side, category)) if neighbor in payload else 0
            )
        return exp(score)

    rows, padded = [], ["#", *utterance, "#"]
    for index, word in enumerate(utterance):
        if word in learner.seed_words:
            rows.append([float(name == learner.seed_words[word]) for name in learner.category_names])
        elif sizes[0] or sizes[1]:
            scores = [
                compute_score(word, padded[index : index + 3 : 2], c) if sizes[c] else 0 for c in categories
            ]
            rows.append([score / sum(scores) for score in scores[:2]])
        else:
            rows.append([0, 0])
    return rows


@settings(deadline=None)
@given(CORPORA, st.sampled_from([20, 40, None]), st.sampled_from([0, 1]))
def test_probabilities_match_a_plain_python_recount(utterances, budget, function_words):
    learner = ls.model("semantic", budget=budget, function_words=function_words, **SMALL_PARAMS).fit(
        utterances
    )
    utterance = [*utterances[0], "bugs", *utterances[-1]]
    expected = compute_reference_probabilities(learner, utterance)
    np.testing.assert_allclose(learner.predict_proba(utterance), expected, atol=1e-5)


@settings(deadline=None)
@given(CORPORA, st.sampled_from(RULES), st.sampled_from([20, None]))
def test_restoring_before_each_utterance_equals_hearing_one_block(utterances, rule, budget):
    params = SMALL_PARAMS | {"budget": budget, "forgetting": rule, "function_words": 1}
    learner = ls.model("semantic", **params)
    for utterance in utterances:
        learner = learner.clone().hear_all([utterance])
    state = learner.state()
    assert_states_equal(state, ls.model("semantic", **params).fit(utterances).state())
    assert set(state["graph_node_id"]) <= set(state["word_id"])


def test_links_and_activation_match_a_direct_solution():
    rng, node_count = np.random.default_rng(0), 30
    graph = word_graph.create_word_graph(node_count, 6, 3, 4)
    constants = word_graph.GraphSettings(4, 0.8, 1.0, 0.0, 0, 0.0, 0.0, 1.0, half_source_count=0.0)
    for node in range(node_count):
        word_graph.admit_word(graph, node + 2, 9, node < 2)
        graph.nodes["label"][node] = node if node < 2 else -1
        word_graph.link_node(graph, constants, node, rng.random(6, np.float32))
    similarities = (graph.profiles.astype(int) @ graph.profiles[-1])[:-1]
    assert graph.links[-1, :4].tolist() == np.argsort(-similarities, stable=True)[:4].tolist()

    def list_linked_ids():
        nodes = graph.nodes[: graph.counters[word_graph.NODE_COUNT]]
        return {
            node["id"]: set(graph.nodes["id"][links[weights > 0]])
            for node, links, weights in zip(nodes, graph.links, graph.link_weights, strict=False)
        }

    expected_ids = {word_id: ids - {7} for word_id, ids in list_linked_ids().items() if word_id != 7}
    word_graph.remove_node(graph, 5)
    assert list_linked_ids() == expected_ids
    for _ in range(100 * node_count):
        word_graph.advance_propagation(graph, constants)
    weights = np.zeros((node_count - 1, node_count - 1))
    for node, degree in enumerate(graph.nodes["degree"][:-1]):
        np.add.at(weights[node], graph.links[node, :degree], graph.link_weights[node, :degree])
    weights[:2] *= constants.fixed_reach
    expected = np.linalg.solve(np.eye(len(weights)) - 0.8 * weights, np.eye(len(weights), 2))
    np.testing.assert_allclose(graph.activation[:-1, :2], expected, atol=1e-5)


def test_hearing_a_word_moves_its_belief_toward_its_activation(toy_corpus):
    learner = create_learner(recency=3).fit(toy_corpus[:30])
    before = learner.state()
    slot, node = (before[key].tolist().index(compute_word_id("is")) for key in ("word_id", "graph_node_id"))
    assert before["word_count"][slot] + 1 < before["word_due"][slot], "the word must not be relinked"
    row, squares = before["word_payload"][slot], before["graph_activation"][node] ** 2
    rate, belief = 3 / (row[UPDATE_COUNT] + 3), row[BELIEF : BELIEF + 3]
    actual = learner.hear_all(["is"]).state()["word_payload"][slot, BELIEF : BELIEF + 3]
    np.testing.assert_allclose(actual, belief + rate * (squares / squares.sum() - belief), atol=1e-5)
    assert not np.allclose(actual, belief)


def test_a_stable_belief_is_updated_once_per_stride(toy_corpus):
    learner = create_learner().fit(toy_corpus)
    slot = learner.state()["word_id"].tolist().index(compute_word_id("is"))
    update_counts = [learner.hear_all(["is"]).state()["word_payload"][slot, UPDATE_COUNT] for _ in range(9)]
    assert sorted(np.diff(update_counts)) == [0] * 7 + [8]


@pytest.mark.parametrize("name", ["semantic", "batch-semantic"])
def test_nouns_and_verbs_are_labelled_and_function_words_are_not(toy_corpus, name):
    model = ls.model(name, classes=8, neighbours=4, function_words=9).fit(toy_corpus)
    assert model.categorize("you can wash the sock") == [None, None, "verb", None, "noun"]
    assert model.categorize("we will dax a wug") == [None, None, "verb", None, "noun"]


def test_confident_words_join_the_seed_set_and_teach_new_contexts(toy_corpus):
    corpus = toy_corpus + ["my cup", "my sock", "please kick", "please wash"] * 3
    learner = create_learner().fit(corpus)
    assert learner.get_seed_set().items() >= {"cup": "thing", "kick": "deed", **SEED_WORDS}.items()
    assert learner.get_diagnostics()["seed_set_size"] == len(learner.get_seed_set())
    without_joining = create_learner(confidence=1).fit(corpus)
    assert without_joining.get_seed_set() == SEED_WORDS

    def compute_contrast(model):
        return (
            model.predict_proba("my dax")["thing"]["dax"] - model.predict_proba("please dax")["thing"]["dax"]
        )

    assert compute_contrast(learner) > 0.1 > abs(compute_contrast(without_joining))


def test_late_seed_words_leave_a_history(toy_corpus):
    early, late = create_learner().fit(toy_corpus), create_learner()
    late.know({})
    assert late.hear_all(toy_corpus).categorize("we can kick the cup") == [None] * 5
    late.know(SEED_WORDS)
    assert late.categorize("we can kick the cup")[2::2] == ["deed", "thing"]
    assert late.get_seed_set() == SEED_WORDS != early.get_seed_set()
    assert late.hear_all(toy_corpus).get_seed_set()["cup"] == "thing"


def test_wrong_seed_words_leave_a_history_that_further_speech_corrects(toy_corpus):
    learner = create_learner()
    learner.know({"dog": "deed", "push": "thing"})
    learner.hear_all(toy_corpus[:300])
    learner.know(SEED_WORDS)
    assert learner.categorize("the dog the cup")[1::2] == ["thing", "deed"]
    assert learner.hear_all(toy_corpus).categorize("the cup")[1] == "thing"


def test_explanation_lists_the_contexts_that_support_each_category(toy_corpus):
    table = create_learner().fit(toy_corpus).explain_category("cup")
    weights = table.set_index(["category", "context"])["weight"]
    assert table["category"].iloc[0] == "thing"
    assert set(table["context"]) == {"the _", "a _", "_ is", "_ #"}
    assert weights["thing", "the _"] > 0 > weights["deed", "the _"]


def test_a_format_1_state_keeps_every_trace_and_gains_beliefs(toy_corpus):
    state = ls.model("exchange", categories=8).fit(toy_corpus).state()  # format 1 stored these arrays alone
    state["seed_words"] = np.array(list(SEED_WORDS.items()))
    learner = create_learner().restore(state)
    migrated = learner.state()
    assert_states_equal({key: migrated[key] for key in state}, state)
    assert learner.get_seed_set().items() >= {"cup": "thing", "kick": "deed"}.items()


def test_seed_set_precision_counts_scored_words_by_their_most_frequent_tag():
    utterances = as_utterance_batch(["walk walk walk dog run um the"])
    seed_set = {"walk": "noun", "dog": "noun", "run": "verb", "um": "noun", "cat": "noun", "the": "other"}
    gold = np.array([0, 1, 1, 0, 1, -1, 0])
    assert compute_seed_set_precision(seed_set, utterances, gold, ["noun", "verb"]) == pytest.approx(2 / 3)
    assert compute_seed_set_precision({}, utterances, gold, ["noun", "verb"]) is None


@pytest.mark.filterwarnings("ignore:.*seed words never occur")
def test_a_run_logs_the_seed_set():
    run = ls.simulate(ls.synthetic(3_000), learners=["bootstrap"], twins=False, baselines=[], checkpoints=2)
    last = run.trajectory.query("checkpoint == 1").set_index("metric")["value"]
    assert last["seed_set_size"] > 86
    assert 0.5 < last["seed_set_precision"] <= 1


@pytest.mark.parametrize("params", [{}, {"classes": 5}, {"seed": 1}, {"count_exponent": 0.2}])
def test_a_twin_does_not_depend_on_an_earlier_fit_of_the_same_batch(toy_corpus, params):
    batch, params = as_utterance_batch(toy_corpus), {"classes": 8, "seed_words": SEED_WORDS} | params
    ls.model("batch-semantic", classes=8).fit(batch)
    actual, expected = (
        ls.model("batch-bootstrap", **params).fit(corpus)._learner.state() for corpus in (batch, toy_corpus)
    )
    np.testing.assert_equal(actual, expected)
