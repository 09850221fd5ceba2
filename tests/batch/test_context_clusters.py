"""redington, schutze and clark, and the scores of the clustering models on real speech."""

from collections import Counter
from itertools import pairwise, product
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score

import learnersim as ls
from learnersim.batch.classes.clark import ExchangeSearch, LetterModels
from learnersim.batch.classes.clark_2000 import fit_mixture_weights, smooth_good_turing
from learnersim.batch.trees import build_linkage, cut_linkage
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.evaluate.metrics import build_contingency, compute_v_measure
from learnersim.kernels.contexts import count_word_contexts
from tests.batch.planted_classes import UTTERANCES, WORDS, generate_utterances, score_recovery

BATCH = generate_utterances()
# "wash" is a noun after a determiner and a verb after a pronoun.
AMBIGUOUS = [*BATCH, *["the wash", "my wash", "you wash", "we wash a cup"] * 12]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("redington", {}),
        ("schutze", {"variant": "type"}),
        ("schutze", {"variant": "token"}),
        ("schutze", {"variant": "generalised"}),
        ("clark", {"year": 2000, "min_count": 10}),
    ],
)
def test_model_recovers_planted_classes(name, params):
    assert score_recovery(ls.model(name, categories=4, **params).fit(BATCH), BATCH) > 0.99


@pytest.mark.parametrize(("name", "params"), [("schutze", {}), ("clark", {"year": 2000, "min_count": 10})])
def test_an_ambiguous_or_unseen_word_is_labelled_by_its_context(name, params):
    model = ls.model(name, categories=4, **params).fit(AMBIGUOUS)
    for word in ("wash", "dax"):
        assert model.categorize(f"the {word}")[1] == model.categorize("the dog")[1]
        assert model.categorize(f"we {word} a cup")[1] == model.categorize("we liked a cup")[1]
    assert model.categorize("the dog")[1] != model.categorize("we liked a cup")[1]


def test_natural_contexts_leave_out_boundaries_and_rare_neighbours():
    model = ls.model("schutze", categories=2, variant="natural").fit([*BATCH, "we liked the wug"])
    assert [label is not None for label in model.categorize("we liked the dog")] == [False, True, True, False]
    assert [label is not None for label in model.categorize("we liked the wug")] == [
        False,
        True,
        False,
        False,
    ]


def test_redingtons_tree_is_average_linkage_on_spearmans_correlation():
    model = ls.model("redington", words=12, context_words=9, categories=3).fit(BATCH)
    vectors = count_word_contexts(BATCH, (-2, -1, 1, 2), 9).toarray()[:12]
    expected = linkage(vectors, "average", lambda a, b: 1 - spearmanr(a, b).statistic)
    assert np.allclose(model.linkage[:, 2], expected[:, 2])
    assert adjusted_rand_score(model.classes[:12], fcluster(expected, 3, "maxclust")) == 1
    assert model.leaves == list(BATCH.vocabulary[:12]) and set(model.classes[12:]) == {-1}


@given(st.integers(1, 8), st.integers(1, 10))
def test_a_cut_gives_as_many_clusters_as_asked_even_when_heights_tie(leaves, clusters):
    assert len(set(cut_linkage(build_linkage(np.ones((leaves, leaves))), clusters, leaves))) == min(
        leaves, clusters
    )


@given(UTTERANCES, st.integers(0, 99))
def test_a_sweep_with_a_bonus_equals_a_full_recount(utterances, seed):
    batch, rng = as_utterance_batch(utterances), np.random.default_rng(seed)
    stream, size = np.insert(batch.token_indices, batch.offsets, -1), len(batch.vocabulary)
    classes, bonus = rng.integers(3, size=size), rng.normal(size=(size, 3))
    exchange = ExchangeSearch(batch, 3, classes.copy())
    exchange.sweep(bonus)

    def compute_objective(word, k):
        classes[word] = k
        labels = np.append(classes, 3)[stream].tolist()
        pairs, sizes = (sum(n * log(n) for n in Counter(c).values()) for c in (pairwise(labels), labels[1:]))
        return pairs - 2 * sizes + bonus[word, k]

    for word in range(size):
        classes[word] = np.argmax([compute_objective(word, k) for k in range(3)])
    assert exchange.classes.tolist() == classes.tolist()


def test_a_letter_model_is_a_distribution_over_words():
    forms = tuple("".join(letters) for n in range(1, 11) for letters in product("ab", repeat=n))
    models = LetterModels(forms, 2, 2, np.random.default_rng(0))
    models.fit_classes(np.array([len(form) > 2 for form in forms], int))
    assert 0.9 < np.exp(models.compute_log_probabilities()[:, 0]).sum() <= 1


def test_clark_recovers_planted_classes_and_spelling_decides_where_contexts_do_not():
    after_so = [f"so {word}" for word in (WORDS["noun"] + WORDS["verb"]) * 4 + ["mashed", "hen"]]
    with_spelling, without_spelling = (
        ls.model("clark", categories=5, letter_states=n).fit([*BATCH, *after_so]) for n in (5, 0)
    )
    assert score_recovery(with_spelling, BATCH) > 0.99 and score_recovery(without_spelling, BATCH) > 0.99
    assert with_spelling.categorize("mashed hen") == with_spelling.categorize("washed pen")
    assert without_spelling.categorize("mashed hen") != without_spelling.categorize("washed pen")


def test_good_turing_gives_unseen_contexts_the_mass_of_those_seen_once():
    smoothed = smooth_good_turing(np.array([[7.0, 1, 1, 0, 0], [1, 1, 1, 1, 1]]))
    assert np.allclose(smoothed, [[0.8 * 7 / 9, 0.8 / 9, 0.8 / 9, 0.1, 0.1], [0.2] * 5])


def test_a_mixture_recovers_the_generating_proportions():
    classes = np.array([[0.8, 0.1], [0.1, 0.1], [0.1, 0.8]])
    assert np.allclose(fit_mixture_weights(classes, 100 * classes @ [0.3, 0.7]), [0.3, 0.7], atol=1e-3)


@pytest.mark.parametrize("params", [{"year": 2001}, {"year": 2000, "categories": 201}])
def test_clark_rejects_invalid_parameters(params):
    with pytest.raises(ls.LearnersimError, match="2000"):
        ls.model("clark", **params)


@pytest.mark.parametrize(("name", "minimum"), [("brown", 0.585), ("clark", 0.6)])
def test_v_measure_on_eve(data, name, minimum):
    eve = ls.read(data / "mintz" / "eve.zip")
    assert (
        compute_v_measure(build_contingency(ls.model(name).fit(eve).label(eve), eve.gold().codes)) > minimum
    )
