"""Score `pcfg` on Eve, mirrored Eve and Adam, and rebuild the tables of docs/results.md."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import learnersim as ls
from analysis.common import format_params, read_child, write_table
from analysis.replications.schuler import score_parses
from learnersim.corpus.trees import Tree
from learnersim.evaluate.brackets import beside_baselines

FIVE_RESTARTS = {"restarts": 5, "voters": 5}
ABLATIONS = [
    {},
    {"ending_cue": 0},
    {"start": "random"},
    {"repeats": True},
    {"voters": 1, "samples": 1},
    {"terminators": True},
]
COLUMN_LABELS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "np_recall": "NP recall",
    "np_identification": "NP identification",
}


def format_scores(scores: pd.DataFrame) -> pd.DataFrame:
    formatted = scores.map("{:.3f}".format, na_action="ignore")
    return formatted.rename(columns=COLUMN_LABELS).reset_index(names="")


def mirror_tree(tree: Tree) -> Tree:
    """Return `tree` with its words in reverse order."""
    length = len(tree.words)
    spans = [(label, length - stop, length - start) for label, start, stop in tree.spans]
    return Tree(tree.words[::-1], tree.tags[::-1], tuple(sorted(spans, key=lambda span: (span[1], -span[2]))))


def build_dependency_trees(corpus: ls.Corpus) -> list[Tree | None]:
    """Bracket each word with its descendants, where they are contiguous. An incomplete parse gives None."""
    trees: list[Tree | None] = []
    for utterance, start in zip(corpus, corpus.utterances.offsets.tolist(), strict=False):
        heads = corpus.heads[start : start + len(utterance)].tolist()
        subtrees: list[set[int]] = [set() for _ in heads]
        for word in range(len(heads)):
            node = word
            while node >= 0 and word not in subtrees[node]:
                subtrees[node].add(word)
                node = heads[node] - 1
        spans = [
            ("X", min(words), max(words) + 1) for words in subtrees if max(words) - min(words) < len(words)
        ]
        is_complete = min(heads) >= 0 and heads.count(0) == 1
        trees.append(Tree(utterance.words, ("X",) * len(heads), tuple(spans)) if is_complete else None)
    return trees


def score_with_baselines(
    utterances: object, gold_trees: Sequence[Tree | None], **params: object
) -> tuple[pd.DataFrame, str]:
    """Return the scores of `pcfg` and the branching baselines, and the edge at which its cue applied."""
    model = ls.model("pcfg", **params).fit(utterances)
    return beside_baselines(model.parse(utterances), gold_trees).set_index("model"), model.cue.edge


def build_default_table(data: Path) -> pd.DataFrame:
    eve = ls.read(data / "treebank" / "eve.trees")
    return format_scores(score_with_baselines(eve, eve.trees)[0])


def build_direction_table(data: Path) -> pd.DataFrame:
    eve, adam = ls.read(data / "treebank" / "eve.trees"), read_child(data, "adam")
    mirrored = [mirror_tree(tree) for tree in eve.trees]
    mirrored_words = [tree.words for tree in mirrored]
    rows = []
    for name, utterances, gold_trees, settings in (
        ("Eve", eve, eve.trees, [{}, {"ending_cue": 0}]),
        ("Mirrored Eve", mirrored_words, mirrored, [{}, {"cue_edge": "end"}, {"ending_cue": 0}]),
        ("Adam", adam, build_dependency_trees(adam), [{}]),
    ):
        for params in settings:
            scores, edge = score_with_baselines(utterances, gold_trees, **FIVE_RESTARTS, **params)
            edge = "none" if params.get("ending_cue") == 0 else edge
            rows.append([name, format_params(params), edge, *scores["f1"].map("{:.3f}".format)])
            print(*rows[-1], sep="\t", flush=True)
    columns = ["Input", "Setting", "Cue at", "`pcfg`", "Right-branching", "Left-branching"]
    return pd.DataFrame(rows, columns=columns)


def build_ablation_table(data: Path) -> pd.DataFrame:
    corpus = ls.read(data / "treebank" / "eve-original.zip")
    rows = {
        format_params(params): score_parses(corpus, **FIVE_RESTARTS | {"depth": 1} | params)
        for params in ABLATIONS
    }
    return format_scores(pd.DataFrame(rows).T)


TABLES = {"eve": build_default_table, "direction": build_direction_table, "ablations": build_ablation_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    parser.add_argument("tables", nargs="*", choices=list(TABLES), help="rebuild only these tables")
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        write_table("results.md", name, TABLES[name](arguments.data))


if __name__ == "__main__":
    main()
