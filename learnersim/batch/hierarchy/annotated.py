"""A fitted hierarchy, with its flat cuts, annotations and Newick export."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from learnersim.batch.hierarchy.evidence import Evidence
from learnersim.batch.hierarchy.likelihood import CELLS, ONES, ROOT, SPLIT_FIRST, STOP, Scorer
from learnersim.core.arrays import Floats, Ints

_COLUMNS = ["kind", "name", "first", "second", "ones", "cells", "rate", "first_words", "second_words"]


@dataclass(frozen=True, eq=False, repr=False)
class AnnotatedHierarchy:
    """A tree over words. Nodes are indices; the first are the words of `evidence`, in order."""

    evidence: Evidence
    parents: Ints  # per node: -1 at the root, and -2 for an unused index
    stops: Floats  # per node: the prior probability that a partition stops there
    prior: float
    log_likelihood: float

    def __repr__(self) -> str:
        return f"<AnnotatedHierarchy: {len(self.evidence.words)} words in {len(self.children)} classes>"

    @property
    def root(self) -> int:
        return int(np.argmax(self.parents == ROOT))

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """The children of each inner node, with parents before their children."""
        mapping, stack = {}, [self.root]
        while stack:
            node = stack.pop()
            if children := np.flatnonzero(self.parents == node).tolist():
                mapping[node] = children
                stack += children
        return mapping

    @cached_property
    def leaves(self) -> dict[int, list[int]]:
        """The word indices under each node, in plotting order."""
        mapping = {word: [word] for word in range(len(self.evidence.words))}
        for node, children in reversed(self.children.items()):
            mapping[node] = [word for child in children for word in mapping[child]]
        return mapping

    def list_words_under(self, node: int) -> list[str]:
        return [self.evidence.words[word] for word in self.leaves[node]]

    def cut(self, categories: int) -> Ints:
        """Return flat categories. Subtrees are selected from the largest down.

        Parameters
        ----------
        categories : int
            The maximum number of categories.

        Returns
        -------
        numpy.ndarray
            For each word, the index of the smallest selected subtree that contains it.
        """
        classes = np.zeros(len(self.evidence.words), np.int64)
        for rank, node in enumerate(sorted(self.children, key=lambda node: -len(self.leaves[node]))):
            refined = classes.copy()
            refined[self.leaves[node]] = rank
            if len(np.unique(refined)) > categories:
                break
            classes = refined
        return np.unique(classes, return_inverse=True)[1].astype(np.int32)

    def newick(self) -> str:
        """Return the tree in Newick format, with quoted words and inner nodes named as in `annotations`."""
        texts = {i: "'" + word.replace("'", "''") + "'" for i, word in enumerate(self.evidence.words)}
        for node, children in reversed(self.children.items()):
            texts[node] = f"({','.join(map(texts.pop, children))})n{node}"
        return texts[self.root] + ";"

    def annotations(self) -> pd.DataFrame:
        """Return the level of the tree at which each feature and relation applies.

        Returns
        -------
        pandas.DataFrame
            A row per block of each best partition. `first` and `second` are nodes (a feature has no
            `second`), and `rate` is the block's posterior mean.
        """
        evidence = self.evidence
        scorer = Scorer(evidence.features, evidence.relations, self.prior, best_only=True)
        scorer.propose_tree(self.parents, self.stops)
        rows = []
        for table, names in zip(
            scorer.tables, (evidence.feature_names, evidence.relation_names), strict=True
        ):
            is_relation = table is scorer.tables[1]
            for column, name in enumerate(names):
                for first, second in self._iterate_blocks(
                    scorer, table, column, self.root if is_relation else 0
                ):
                    ones, cells = map(int, table[first, second, column, [ONES, CELLS]])
                    key = ("relation", name, first, second) if is_relation else ("feature", name, first, None)
                    words = (
                        " ".join(self.list_words_under(first)),
                        " ".join(self.list_words_under(second)) * is_relation,
                    )
                    rows.append((*key, ones, cells, (ones + self.prior) / (cells + 2 * self.prior), *words))
        return pd.DataFrame(rows, columns=_COLUMNS).astype({"second": "Int64"})

    def _iterate_blocks(
        self, scorer: Scorer, table: Floats, column: int, second: int
    ) -> Iterator[tuple[int, int]]:
        stack = [(self.root, second)]
        while stack:
            first, second = stack.pop()
            option = scorer.select_best_options(table, first, second)[column]
            if option == STOP:
                yield first, second
            elif option == SPLIT_FIRST:
                stack += [(child, second) for child in reversed(self.children[first])]
            else:
                stack += [(first, child) for child in reversed(self.children[second])]
