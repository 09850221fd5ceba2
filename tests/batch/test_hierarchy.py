from collections import Counter
from itertools import product
from math import exp, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import beta

import learnersim as ls
from analysis import xbar
from learnersim.batch.hierarchy.annotated import AnnotatedHierarchy
from learnersim.batch.hierarchy.evidence import Evidence, collect_evidence
from learnersim.batch.hierarchy.likelihood import Scorer
from learnersim.batch.hierarchy.search import build_agglomerative_tree, run_chain
from learnersim.core.catalog.grammar import HierarchyParams


def create_empty_evidence(words):
    return np.zeros((words, 0), np.int8), np.zeros((words, words, 0), np.int8)


def sample_tree(words, rng):
    data = create_empty_evidence(words)
    return list(run_chain(Scorer(*data, 0.5), build_agglomerative_tree(*data), np.ones(20), rng))[-1][1]


def create_hierarchy(features, relations, parents, stops):
    names = [tuple(map(str, range(size))) for size in (len(features), features.shape[1], relations.shape[2])]
    return AnnotatedHierarchy(Evidence(*names[:2], features, names[2], relations), parents, stops, 0.5, 0.0)


def enumerate_partitions(tree, first, second):
    """Every way to divide a block, with its prior probability."""
    stop = tree.stops[first] * tree.stops[second]
    yield stop, [(first, second)]
    options = [
        [(c, second) for c in tree.children.get(first, [])],
        [(first, c) for c in tree.children.get(second, [])],
    ]
    options = [option for option in options if option]
    for option in options:
        for parts in product(*(list(enumerate_partitions(tree, *block)) for block in option)):
            yield (
                (1 - stop) / len(options) * prod(p for p, _ in parts),
                [b for _, blocks in parts for b in blocks],
            )


def compute_marginal_likelihood(tree, values, blocks):
    cells = [values[np.ix_(tree.leaves[first], tree.leaves[second])] for first, second in blocks]
    return prod(beta((c == 1).sum() + 0.5, (c == 0).sum() + 0.5) / beta(0.5, 0.5) for c in cells)


@given(st.integers(2, 4), st.integers(0, 10_000))
def test_the_recursion_matches_enumeration(words, seed):
    rng = np.random.default_rng(seed)
    features, relations = rng.integers(-1, 2, (words, 1)), rng.integers(-1, 2, (words, words, 1))
    tree = create_hierarchy(features, relations, *sample_tree(words, rng))
    annotations, total = tree.annotations(), 1.0
    for kind, values, second in (("feature", features, 0), ("relation", relations[:, :, 0], tree.root)):
        options = list(enumerate_partitions(tree, tree.root, second))
        assert sum(p for p, _ in options) == pytest.approx(1)
        joint = [
            (p * compute_marginal_likelihood(tree, values, blocks), set(blocks)) for p, blocks in options
        ]
        total *= sum(p for p, _ in joint)
        rows = annotations[annotations["kind"] == kind]
        selected = set(zip(rows["first"], rows["second"].fillna(0), strict=True))
        assert max(p for p, blocks in joint if blocks == selected) == pytest.approx(max(p for p, _ in joint))
        assert (rows["ones"].sum(), rows["cells"].sum()) == ((values == 1).sum(), (values >= 0).sum())
    assert exp(Scorer(features, relations, 0.5).propose_tree(tree.parents, tree.stops)) == pytest.approx(
        total
    )


def test_incremental_scores_match_full_recomputation():
    rng = np.random.default_rng(0)
    data = rng.integers(-1, 2, (9, 3)), rng.integers(-1, 2, (9, 9, 2))
    states = list(run_chain(Scorer(*data, 0.5), build_agglomerative_tree(*data), np.ones(600), rng))
    assert 50 < len({score for score, _ in states}) < 550
    for score, tree in states:
        assert score == pytest.approx(Scorer(*data, 0.5).propose_tree(*tree))


def test_without_data_the_chain_visits_all_trees_equally():
    data = create_empty_evidence(4)
    states = run_chain(
        Scorer(*data, 0.5), build_agglomerative_tree(*data), np.ones(15_000), np.random.default_rng(0)
    )
    trees = (create_hierarchy(*data, *tree) for _, tree in states)
    visits = Counter(frozenset(frozenset(tree.leaves[node]) for node in tree.children) for tree in trees)
    assert len(visits) == 26
    fractions = [sum(n for tree, n in visits.items() if len(tree) == nodes) / 15_000 for nodes in (1, 2, 3)]
    assert fractions == pytest.approx([1 / 26, 10 / 26, 15 / 26], abs=0.02)


@pytest.fixture(scope="module")
def xbar_model(tmp_path_factory):
    settings = xbar.create_params(tmp_path_factory.mktemp("xbar"))
    return ls.model("hierarchy", iterations=400, **settings).fit(["the boy hit a wug"])


def test_the_forty_words_fall_into_classes_and_verb_subclasses(xbar_model):
    assert len(xbar_model.tree.evidence.words) == 40
    assert xbar.count_recovered_classes(xbar_model.tree, xbar.CLASSES) == 6
    assert xbar.count_recovered_classes(xbar_model.tree, xbar.VERB_SUBCLASSES) == 3
    positive_blocks = xbar_model.tree.annotations().query("name == 'complement' and rate > 0.9")
    levels = {
        (frozenset(a.split()), frozenset(b.split()))
        for a, b in positive_blocks[["first_words", "second_words"]].values
    }
    assert (frozenset(xbar.CLASSES["verb"]), frozenset(xbar.REFLECTIVE)) in levels


def test_a_cut_gives_flat_categories(xbar_model):
    for size in range(1, 15):
        coarse, fine = xbar_model.tree.cut(size), xbar_model.tree.cut(size + 1)
        assert len(set(coarse)) <= size and len(set(zip(coarse, fine, strict=True))) == len(set(fine))
    the, boy, hit, a, wug = xbar_model.categorize("the boy hit a wug")
    assert the == a and len({the, boy, hit}) == 3 and wug is None


def test_the_figure_shows_each_relation_in_the_order_of_the_tree(xbar_model):
    from learnersim.analysis.figures.hierarchy import plot_hierarchy

    matrices = [ax for ax in plot_hierarchy(xbar_model.tree).axes if ax.get_title("left")]
    assert tuple(ax.get_title("left") for ax in matrices) == xbar_model.tree.evidence.relation_names
    words = [label.get_text() for label in matrices[0].get_yticklabels()]
    cells = [path.vertices[:4].mean(0).round().astype(int) for path in matrices[0].collections[1].get_paths()]
    expected = xbar.build_relations().query("relation == 'specifier'")
    assert {(words[y], words[x]) for x, y in cells} == set(
        zip(expected["first"], expected["second"], strict=True)
    )
    with pytest.raises(ls.LearnersimError, match="adjunct"):
        plot_hierarchy(xbar_model.tree, ["adjunkt"])


def test_newick_quotes_words():
    evidence = Evidence(
        ("it's", "a,b", "(c)"), (), create_empty_evidence(3)[0], (), create_empty_evidence(3)[1]
    )
    tree = AnnotatedHierarchy(evidence, np.array([3, 4, 3, 4, -1]), np.ones(5), 0.5, 0.0)
    assert tree.newick() == "('a,b',('it''s','(c)')n3)n4;"


def list_words_with_feature(evidence, feature):
    return {
        evidence.words[i] for i in np.flatnonzero(evidence.features[:, evidence.feature_names.index(feature)])
    }


def test_speech_gives_adjacency_endings_and_contexts(tmp_path):
    (tmp_path / "speech.txt").write_text("the dog walks\nthe dogs walk\n")
    words = ["dog", "dogs", "walk", "walks"]
    evidence = collect_evidence(
        ls.read(tmp_path / "speech.txt").utterances, HierarchyParams(vocabulary=words)
    )
    assert np.argwhere(evidence.relations).tolist() == [[0, 3, 0], [1, 2, 0]]
    assert list_words_with_feature(evidence, "takes -s") == {"dog", "walk"}
    assert list_words_with_feature(evidence, "ends in -s") == {"dogs", "walks"}
    assert list_words_with_feature(evidence, "after the") == {"dog", "dogs"}
    assert list_words_with_feature(evidence, "ends an utterance") == {"walk", "walks"}


def test_dependencies_come_only_from_a_parameter_and_from_heard_speech(tmp_path):
    row = "{}\t{}\t_\tX\t_\t_\t{}\t{}\t_\t_\n".format
    sentences = [
        row(1, "dogs", 2, "nsubj") + row(2, "bark", 0, "root"),
        row(1, "bark", 0, "root") + row(2, "dogs", 1, "obj"),
    ]
    file = tmp_path / "speech.conllu"
    file.write_text("\n".join(sentences) + "\n")
    corpus = ls.read(file)
    assert collect_evidence(corpus.utterances, HierarchyParams()).relation_names == ("precedes",)
    evidence = collect_evidence(corpus[:1].utterances, HierarchyParams(dependencies=file))
    assert (evidence.words, evidence.relation_names) == (("bark", "dogs"), ("nsubj",))
    assert evidence.relations[:, :, 0].tolist() == [[0, 0], [1, 0]]
    with pytest.raises(ls.LearnersimError, match="lacks 1 of the 1"):
        ls.model("hierarchy", dependencies=file).fit(["other speech"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature,word,value\nalive,dog,yes\n", "line 2: invalid value 'yes'"),
        ("feature,word,value\nalive,dog,1\nalive,Dog,0\n", "line 3: value '0' conflicts"),
        ("feature,word\nalive,\n", "line 2: empty cell"),
        ("feature,word\nalive,cat\n", "no feature to any word"),
        ("word\ndog\n", "no column named 'feature'"),
    ],
)
def test_an_invalid_table_raises_with_its_line(tmp_path, text, message):
    (tmp_path / "features.csv").write_text(text)
    with pytest.raises(ls.LearnersimError, match=message):
        ls.model("hierarchy", features=tmp_path / "features.csv").fit(["the dog"])


def test_a_table_gives_features_with_unknown_values(tmp_path):
    (tmp_path / "features.csv").write_text("feature,word,value\nalive,Dog,1\nalive,it,?\n")
    model = ls.model("hierarchy", features=tmp_path / "features.csv", contexts=0, iterations=1).fit(
        ["dog it the"]
    )
    assert model.tree.evidence.features.tolist() == [[1], [-1], [0]]
