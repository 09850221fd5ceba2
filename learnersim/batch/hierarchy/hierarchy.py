"""Annotated hierarchies as a model of word categories."""

import numpy as np

from learnersim.batch.hierarchy.annotated import AnnotatedHierarchy
from learnersim.batch.hierarchy.evidence import Evidence, collect_evidence
from learnersim.batch.hierarchy.search import search_tree
from learnersim.core.catalog.grammar import HierarchyParams
from learnersim.core.model import UNCATEGORISED, WordClassModel
from learnersim.core.utterance_batch import UtteranceBatch


def fit_hierarchy(evidence: Evidence, params: HierarchyParams) -> AnnotatedHierarchy:
    steps = params.iterations * len(evidence.words)
    runs = (
        search_tree(evidence.features, evidence.relations, params.prior, steps, rng)
        for rng in np.random.default_rng(params.seed).spawn(params.restarts)
    )
    score, (parents, stops) = max(runs, key=lambda run: run[0])
    return AnnotatedHierarchy(evidence, parents, stops, params.prior, score)


class Hierarchy(WordClassModel[HierarchyParams]):
    tree: AnnotatedHierarchy

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        self.tree = fit_hierarchy(collect_evidence(utterances, self.params), self.params)
        classes = dict(zip(self.tree.evidence.words, self.tree.cut(self.params.categories), strict=True))
        self.classes = np.array(
            [classes.get(form, UNCATEGORISED) for form in utterances.vocabulary], np.int32
        )
