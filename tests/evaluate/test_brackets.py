from math import isnan

import numpy as np
import pytest

from learnersim import LearnersimError
from learnersim.corpus.trees import parse_tree
from learnersim.evaluate.brackets import beside_baselines, compute_bracket_scores
from learnersim.evaluate.dendrograms import compute_dendrogram_purity


def parse_trees(*texts):
    return [parse_tree(text)[0] for text in texts]


GOLD = parse_trees(
    "(ROOT (S (NP (D the) (N dog)) (VP (V has) (NP (D a) (A big) (N ball)))))", "(ROOT (NP (N it)))"
)


def test_scores_match_a_count_by_hand():
    predicted = parse_trees(
        "(1 (2 (0 the) (0 dog)) (1 (3 (0 has) (0 a)) (2 (0 big) (0 ball))))", "(1 (0 it))"
    )
    table = beside_baselines(predicted, GOLD).set_index("model")[["precision", "recall", "f1", "np_recall"]]
    assert table.loc["pcfg"].tolist() == pytest.approx([3 / 5, 3 / 4, 6 / 9, 1 / 2])
    assert table.loc["right-branching"].tolist() == pytest.approx([3 / 5, 3 / 4, 6 / 9, 1 / 2])
    assert table.loc["left-branching"].tolist() == pytest.approx([2 / 5, 2 / 4, 4 / 9, 1 / 2])


def test_label_is_mapped_to_np_on_the_other_half():
    gold = parse_trees("(S (V see) (NP (D the) (N dog)))") * 2
    first, second = (f"(1 (0 see) ({label} (0 the) (0 dog)))" for label in "23")
    assert compute_bracket_scores(parse_trees(first, first), gold)["np_identification"] == 1
    scores = compute_bracket_scores(parse_trees(first, second), gold)
    assert (scores["np_recall"], scores["np_identification"]) == (1, 0)


def test_utterances_without_a_gold_tree_are_excluded():
    assert compute_bracket_scores(GOLD[:1] * 2, [GOLD[0], None])["precision"] == 1
    assert isnan(compute_bracket_scores(GOLD, [None, GOLD[1]])["f1"])


def test_trees_of_other_utterances_are_rejected():
    for other in (GOLD[:1], GOLD[::-1]):
        with pytest.raises(LearnersimError):
            compute_bracket_scores(other, GOLD)


def test_dendrogram_purity_matches_a_count_by_hand():
    parents = np.array([4, 4, 5, 6, 5, 6, -1])  # (((0, 1), 2), 3)
    assert compute_dendrogram_purity(parents, "aaab") == 1
    assert compute_dendrogram_purity(parents, "abab") == pytest.approx((2 / 3 + 2 / 4) / 2)
