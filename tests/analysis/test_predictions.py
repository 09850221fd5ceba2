"""Tables from the stored predictions, against pandas and scipy on the exported tokens."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform

from learnersim import LearnersimError, analysis


@pytest.fixture(scope="module", name="tokens")
def build_token_table(run):
    table = run.predictions(-1, model="redington", child=run.series[0].child)
    table = table[table["gold"] != ""]
    mapped_tags = (
        table[table["category"] != ""]
        .groupby("category")["gold"]
        .agg(lambda tags: min(tags.mode(), key=run.series[0].gold_names.index))
    )
    return table.assign(is_correct=table["category"].map(mapped_tags) == table["gold"])


@pytest.mark.parametrize("by", ["utterance", "sentence_type", "frequency"])
def test_breakdown(run, tokens, by):
    groups = {
        "utterance": tokens["repeated"].map({True: "repeated", False: "novel"}),
        "sentence_type": tokens["sentence_type"],
        "frequency": pd.cut(tokens["heard"], [-1, 0, 9, 99, 999], labels=["0", "1-9", "10-99", "100-999"]),
    }
    table = analysis.breakdown_by_child(run, by)
    table = table[
        table["model"].eq("redington")
        & table["child"].eq(run.series[0].child)
        & table["metric"].eq("many_to_one")
    ]
    expected = tokens["is_correct"].groupby(groups[by], observed=True).mean().to_dict()
    assert len(expected) > 1
    assert dict(zip(table["group"], table["value"], strict=True)) == pytest.approx(expected)


def test_confusion(run, tokens):
    table = analysis.confusion(run, "redington")
    numbers = table["category"].str.extract(r"\((\d+)\)$")[0].fillna("")
    actual = dict(zip(zip(numbers, table["gold"], strict=True), table["count"], strict=True))
    assert actual == tokens.groupby(["category", "gold"]).size().to_dict()


def test_a_words_path_ends_in_its_final_category(run, tokens):
    word, category = tokens[tokens["category"] != ""][["word", "category"]].iloc[0]
    path = analysis.word_paths(run, "redington", [word])
    assert path["category"].iloc[-1].endswith(f"({category})")
    with pytest.raises(LearnersimError, match="not among the held-out words"):
        analysis.word_paths(run, "redington", ["zorble"])


def test_the_tree_joins_words_where_scipy_does(run):
    nodes, series = analysis.tree(run, "redington"), run.select(model="redington")[0]

    def collect_ancestors(node):
        return set() if node < 0 else {node} | collect_ancestors(nodes["parent"][node])

    heights = [nodes["height"][min(collect_ancestors(0) & collect_ancestors(leaf))] for leaf in range(20)]
    assert np.allclose(heights, squareform(cophenet(series.linkage))[0, :20])
    labels = [tick.get_text() for tick in analysis.plot_dendrogram(nodes, 20).axes[0].get_yticklabels()]
    assert sorted(labels) == sorted(series.leaves[:20])
