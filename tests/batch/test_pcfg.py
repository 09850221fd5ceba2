import pickle
from collections import Counter
from itertools import product
from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from analysis.parsing import mirror_tree
from learnersim.batch.grammar import pcfg, segments
from learnersim.batch.grammar.chart import build_chart
from learnersim.batch.grammar.edge_cue import EdgeCue
from learnersim.batch.grammar.inside import (
    END,
    PARENT,
    START,
    TAG,
    compute_inside,
    compute_log_probabilities,
    sample_trees,
)
from learnersim.batch.grammar.rules import compute_bound_probabilities, create_zero_counts, draw_rules
from learnersim.corpus.trees import parse_tree
from learnersim.evaluate.brackets import build_right_branching, compute_bracket_scores, extract_brackets

QUICK = {"categories": 6, "iterations": 3, "restarts": 2, "samples": 3}


def sample_rules(seed, categories=2, words=2):
    rules = draw_rules(create_zero_counts(categories, words), 1.0, np.random.default_rng(seed))
    return rules._replace(pairs=rules.pairs * 0.4, words=rules.words + 0.6 * rules.pairs.sum((1, 2)) / words)


def enumerate_shapes(start, end):
    if end - start == 1:
        yield start
    for cut in range(start + 1, end):
        yield from product(enumerate_shapes(start, cut), enumerate_shapes(cut, end))


def compute_embedding_depth(shape, is_right=False):
    """The most left-child phrases of right children on a path from the root."""
    if isinstance(shape, int):
        return -1
    return max(0, compute_embedding_depth(shape[0]) + is_right, compute_embedding_depth(shape[1], True))


def compute_shape_weights(shape, words, rules):
    if isinstance(shape, int):
        return rules.words[words[shape]]
    return (
        rules.pairs
        @ compute_shape_weights(shape[1], words, rules)
        @ compute_shape_weights(shape[0], words, rules)
    )


def create_chart(utterances, depth):
    return build_chart(np.concatenate(utterances), np.array(list(map(len, utterances))), depth)


def compute_unbiased_inside(chart, rules, depth):
    return compute_inside(chart, rules, depth, np.zeros(len(chart.left), np.float32))


@given(
    st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=8), min_size=1, max_size=3),
    st.integers(1, 3),
    st.integers(0, 99),
)
def test_inside_probabilities_match_enumeration(utterances, depth, seed):
    rules, chart = sample_rules(seed), create_chart(utterances, depth)
    root = rules.root / compute_bound_probabilities(rules, depth)
    expected = [
        sum(
            root @ compute_shape_weights(s, words, rules)
            for s in enumerate_shapes(0, len(words))
            if compute_embedding_depth(s) < depth
        )
        for words in utterances
    ]
    assert np.exp(
        compute_log_probabilities(chart, compute_unbiased_inside(chart, rules, depth))
    ) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_bounded_grammar_is_a_distribution(depth):
    rules = sample_rules(0, 3, 1)
    chart = create_chart([[0] * n for n in range(1, 60)], depth)
    assert compute_bound_probabilities(rules, depth).max() < 1 - 2e-5
    assert np.exp(
        compute_log_probabilities(chart, compute_unbiased_inside(chart, rules, depth))
    ).sum() == pytest.approx(1, abs=1e-5)


def enumerate_labelled_trees(shape, words, rules, parent):
    """Every labelling, as (start, end, probability, nodes)."""
    if isinstance(shape, int):
        yield shape, shape + 1, rules.words[words[shape], parent], {(shape, shape + 1, parent)}
        return
    for b, c in product(range(2), repeat=2):
        sides = (
            enumerate_labelled_trees(shape[0], words, rules, b),
            enumerate_labelled_trees(shape[1], words, rules, c),
        )
        for (start, cut, p, left), (_, end, q, right) in product(*sides):
            weight = 0.5 if cut - start > 1 else 1  # the bias below
            yield (
                start,
                end,
                weight * rules.pairs[parent, b, c] * p * q,
                left | right | {(start, end, parent)},
            )


@pytest.mark.parametrize("depth", [1, 2])
def test_sampled_trees_follow_the_posterior(depth):
    words, rules, count = [0, 1, 1, 0], sample_rules(3), 40_000
    root = rules.root / compute_bound_probabilities(rules, depth)
    weights = {
        frozenset(nodes): root[a] * p
        for shape, a in product(enumerate_shapes(0, 4), range(2))
        for _, _, p, nodes in enumerate_labelled_trees(shape, words, rules, a)
        if compute_embedding_depth(shape) < depth
    }
    chart = create_chart([words], depth)
    bias = np.where(chart.left < len(chart.words), 0, np.log(0.5)).astype(np.float32)
    trees = sample_trees(
        chart, compute_inside(chart, rules, depth, bias), np.zeros(count, np.int64), np.arange(count)
    )
    rows = trees.reshape(6, count, 4).transpose(1, 0, 2).tolist()
    sample_counts = Counter(
        frozenset([*zip(t[START], t[END], t[PARENT], strict=True)][1:])
        | {(i, i + 1, tag) for i, tag in enumerate(t[TAG])}
        for t in rows
    )
    assert sample_counts.keys() <= weights.keys()
    expected = np.array(list(weights.values())) * count / sum(weights.values())
    errors = (np.array([sample_counts[tree] for tree in weights]) - expected) ** 2 / expected
    assert errors[expected > 5].mean() < 1.25  # about 1 for a true sample


def test_a_long_utterance_does_not_underflow():
    rules = draw_rules(create_zero_counts(3, 5000), 0.01, np.random.default_rng(0))
    chart = create_chart([np.arange(200)], 1)
    assert -1e5 < compute_log_probabilities(chart, compute_unbiased_inside(chart, rules, 1))[0] < -1000


def test_a_known_grammar_is_recovered():
    rng = np.random.default_rng(0)
    classes = {"D": ["the", "a", "my"], "N": ["dog", "cat", "boy", "cow"], "V": ["sees", "has", "likes"]}

    def sample_word(tag):
        return f"({tag} {rng.choice(classes[tag])})"

    def noun_phrase():
        return f"(NP {sample_word('D')} {sample_word('N')})"

    def verb_phrase():
        return f"(VP {sample_word('V')} {noun_phrase()})"

    kinds = [noun_phrase, verb_phrase, lambda: f"(S {noun_phrase()} {verb_phrase()})"]
    gold = [parse_tree(kinds[i % 3]())[0] for i in range(600)]
    utterances = [tree.words for tree in gold]
    plain = {"depth": 1, "start": "random", "repeats": True, "ending_cue": 0, "voters": 1}
    model = ls.model("pcfg", categories=6, iterations=60, restarts=20, **plain).fit(utterances)
    trees = model.parse(utterances)
    assert compute_bracket_scores(trees, gold)["f1"] == 1
    tags = {pair for a, b in zip(trees, gold, strict=True) for pair in zip(a.tags, b.tags, strict=True)}
    assert len(tags) == len(dict(tags))  # no category mixes two word classes
    assert model.log_likelihoods[0] > model.log_likelihoods[-1]
    assert exp(model.log_likelihoods[0] / 600) == pytest.approx(1 / (3 * (12 * 36 * 432) ** (1 / 3)), rel=0.1)


@pytest.fixture(scope="module")
def sample_corpus():
    return ls.synthetic(words=1500)


@pytest.mark.parametrize("settings", [{}, {"terminators": True, "depth": 1, "longest": 5}])
def test_every_utterance_gets_a_tree_of_its_words(sample_corpus, settings):
    model = ls.model("pcfg", **QUICK, **settings).fit(sample_corpus)
    unusual = [["a(b)", ":-)x", "wug"], "blick!", "you want the ball " * 100 + "?"]
    utterances = [*sample_corpus, *unusual]
    trees = model.parse(utterances)
    assert [tree.words for tree in trees[: len(sample_corpus)]] == [
        utterance.words for utterance in sample_corpus
    ]
    assert [len(tree.words) for tree in trees[len(sample_corpus) :]] == [3, 1, 400]
    assert [parse_tree(str(tree))[0] for tree in trees] == trees
    assert [int(tag) for tree in trees for tag in tree.tags] == model.label(utterances).tolist()
    assert [model.parse([utterance])[0] for utterance in utterances[-8:]] == trees[-8:]
    assert pickle.loads(pickle.dumps(model)).parse(unusual) == trees[-3:]


def test_the_cue_edge_follows_the_word_order(sample_corpus):
    forward = [utterance.words for utterance in sample_corpus]
    mirrored = [words[::-1] for words in forward]
    models = [ls.model("pcfg", **QUICK).fit(utterances) for utterances in (forward, mirrored)]
    assert [model.cue.edge for model in models] == ["end", "start"]
    np.testing.assert_allclose(*(model.cue.log_weights for model in models))
    assert ls.model("pcfg", **QUICK, cue_edge="end").fit(mirrored).cue.edge == "end"


@pytest.mark.parametrize(("edge", "expected"), [("end", [0, -2]), ("start", [-2, 0])])
def test_the_cue_penalises_the_phrase_next_to_the_split(edge, expected):
    chart = create_chart([[0, 1, 2]], 2)
    root = chart.roots[0]
    bias = EdgeCue(edge, np.array([-1.0, -2, -3])).compute_split_bias(chart)
    assert bias[chart.first_split[root] : chart.first_split[root + 1]].tolist() == expected


def test_mirrored_trees_are_recovered_only_with_the_mirrored_cue(sample_corpus):
    gold = [mirror_tree(tree) for tree in sample_corpus.trees]
    utterances = [tree.words for tree in gold]
    models = (
        ls.model("pcfg", **QUICK | {"iterations": 20}, cue_edge=edge).fit(utterances)
        for edge in ("auto", "end")
    )
    selected, fixed = (compute_bracket_scores(model.parse(utterances), gold)["f1"] for model in models)
    assert selected > fixed + 0.1


def test_one_sample_is_a_binary_tree(sample_corpus):
    trees = (
        ls.model("pcfg", **QUICK | {"voters": 1, "samples": 1}, terminators=True)
        .fit(sample_corpus)
        .parse(sample_corpus)
    )
    assert all(len(extract_brackets(tree)) == len(tree.words) - 1 for tree in trees)


def test_chunks_give_the_same_trees(sample_corpus, monkeypatch):
    model = ls.model("pcfg", **QUICK, repeats=True).fit(sample_corpus)
    trees = model.parse(sample_corpus)
    monkeypatch.setattr(segments, "_CHUNK_BYTES", 100_000)
    assert (
        len(
            segments.Segments(
                sample_corpus.utterances, sample_corpus.utterances.token_indices, 0, model.params
            ).list_chunk_ranges()
        )
        > 3
    )
    assert ls.model("pcfg", **QUICK, repeats=True).fit(sample_corpus).parse(sample_corpus) == trees


def test_charts_past_the_limit_raise(sample_corpus, monkeypatch):
    monkeypatch.setattr(pcfg, "MAX_SPLITS", 100)
    with pytest.raises(ls.LearnersimError, match="Lower depth"):
        ls.model("pcfg").fit(sample_corpus)


def test_eve_is_parsed_above_the_published_score(data):
    eve = ls.read(data / "treebank" / "eve.trees")
    trees = ls.model("pcfg", restarts=3, iterations=30, samples=3).fit(eve).parse(eve)
    baseline = compute_bracket_scores([build_right_branching(tree.words) for tree in trees], eve.trees)
    scores = compute_bracket_scores(trees, eve.trees)
    assert baseline["f1"] == pytest.approx(0.766, abs=0.001)
    assert scores["f1"] > 0.684 and scores["np_recall"] > baseline["np_recall"]
