"""Trees against a treebank. Spans of one word don't count, the whole utterance does, and each span once.

Brackets are unlabelled and pooled over the corpus. Punctuation and traces are removed.

- Precision, recall, F1: Of the brackets, against the treebank's.
- NP recall: The fraction of the treebank's noun phrases that are bracketed, under any label.
- NP identification: The fraction bracketed under a label that stands for NP. A label stands for the most
  frequent gold label of its spans in the other half of the corpus, where "no constituent" counts as a
  label.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import nan

import pandas as pd

from learnersim.core.errors import LearnersimError
from learnersim.corpus.trees import Tree
from learnersim.evaluate.metrics import divide_or_nan

NOUN_PHRASE = "NP"
Span = tuple[int, int]
Brackets = dict[Span, str]  # each span's innermost label


def extract_brackets(tree: Tree) -> Brackets:
    return {(start, stop): label for label, start, stop in tree.spans if stop - start > 1}


def _extract_noun_phrases(tree: Tree) -> set[Span]:
    return {(start, stop) for label, start, stop in tree.spans if label == NOUN_PHRASE and stop - start > 1}


def _build_unlabelled_tree(words: Sequence[str], spans: Iterable[Span]) -> Tree:
    return Tree(tuple(words), ("X",) * len(words), tuple(("X", start, stop) for start, stop in spans))


def build_right_branching(words: Sequence[str]) -> Tree:
    return _build_unlabelled_tree(words, ((start, len(words)) for start in range(len(words) - 1)))


def build_left_branching(words: Sequence[str]) -> Tree:
    return _build_unlabelled_tree(words, ((0, stop) for stop in range(len(words), 1, -1)))


def _count_identified_noun_phrases(
    predicted: Sequence[Brackets], expected: Sequence[Brackets], nouns: Sequence[set[Span]]
) -> int:
    """Count the gold NPs that are predicted with a label that maps to NP.

    A label maps to the most frequent gold label of its spans in the other half of the corpus. Being no
    constituent at all counts as one more gold label.
    """
    outcomes: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for number, (spans, gold, targets) in enumerate(zip(predicted, expected, nouns, strict=True)):
        half = 2 * number // len(predicted)
        for span, label in spans.items():
            outcomes[half, label][NOUN_PHRASE if span in targets else gold.get(span, "")] += 1
    mapped = {key for key, counts in outcomes.items() if counts.most_common(1)[0][0] == NOUN_PHRASE}
    return sum(
        counts[NOUN_PHRASE] for (half, label), counts in outcomes.items() if (1 - half, label) in mapped
    )


def compute_bracket_scores(trees: Sequence[Tree], gold: Sequence[Tree | None]) -> dict[str, float]:
    """Unlabelled precision, recall and F1, NP recall and NP identification, pooled over the gold trees."""
    if len(trees) != len(gold):
        raise LearnersimError(f"There are {len(trees):,} trees for {len(gold):,} utterances.")
    pairs = [(tree, target) for tree, target in zip(trees, gold, strict=True) if target is not None]
    for tree, target in pairs:
        if tree.words != target.words:
            raise LearnersimError(f"The tree for {' '.join(target.words)!r} has other words.")
    predicted, expected = (
        [extract_brackets(tree) for tree, _ in pairs],
        [extract_brackets(target) for _, target in pairs],
    )
    noun_phrases = [_extract_noun_phrases(target) for _, target in pairs]
    correct = sum(len(a.keys() & b.keys()) for a, b in zip(predicted, expected, strict=True))
    recalled = sum(len(a.keys() & b) for a, b in zip(predicted, noun_phrases, strict=True))
    predicted_count, expected_count, noun_phrase_count = (
        sum(map(len, span_sets)) for span_sets in (predicted, expected, noun_phrases)
    )
    return {
        "precision": divide_or_nan(correct, predicted_count),
        "recall": divide_or_nan(correct, expected_count),
        "f1": divide_or_nan(2 * correct, predicted_count + expected_count),
        "np_recall": divide_or_nan(recalled, noun_phrase_count),
        "np_identification": divide_or_nan(
            _count_identified_noun_phrases(predicted, expected, noun_phrases), noun_phrase_count
        ),
    }


def beside_baselines(trees: Sequence[Tree], gold: Sequence[Tree | None], name: str = "pcfg") -> pd.DataFrame:
    """Score `trees` and the right- and left-branching baselines against a treebank.

    Parameters
    ----------
    trees, gold : sequence of Tree
        One per utterance. An utterance whose gold tree is None is not scored.
    name : str
        The `model` of the first row.

    Returns
    -------
    DataFrame
        A row per model, with the columns of `compute_bracket_scores`.

    Examples
    --------
    >>> tree = build_right_branching(["see", "the", "dog"])
    >>> beside_baselines([tree], [tree])["f1"].tolist()
    [1.0, 1.0, 0.5]
    """
    rows = [{"model": name, **compute_bracket_scores(trees, gold)}]
    for model, baseline in (
        ("right-branching", build_right_branching),
        ("left-branching", build_left_branching),
    ):
        scores = compute_bracket_scores([baseline(tree.words) for tree in trees], gold)
        rows.append({"model": model, **scores, "np_identification": nan})
    return pd.DataFrame(rows)
