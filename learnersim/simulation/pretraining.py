"""The input of other, younger children, which an agent hears before its own child's.

Each agent first hears the other children's input in her language, each transcript once and in order of age,
up to but not including the age of her first recording. Speech without an age is never used. A note names
each child for whom there is no such input.

Her own speech is never used. A child in another corpus counts as her if the two share a transcript or a
name, as `Eve (Brown)` and `Eve` do. Two corpora of one child with neither in common need
`corpus.child_table`.

- Learners, batch models, baselines and the scrambled control get the same pretraining. The untrained
  control hears nothing. Her held-out sample is the same as without pretraining.
- **Words heard include the pretraining**: in the column `tokens`, `checkpoints.words`, `growth.words` and
  `sleep.words`. To count her own, subtract `manifest["children"][child]["pretraining_tokens"]`.
- The first checkpoint is the end of pretraining, and the others cover her own input, unless you list them.
- `attention` applies to all the input; `shuffle` and `changes` apply to her own.

`pretraining.paths` names the other children; by default it is the scenario's corpus, unfiltered by
`corpus.child` and `corpus.ages`. `pretraining.words` is the most words to take, and the latest are kept.
"""

import re

import numpy as np
lazy from scipy import sparse

from learnersim.core.arrays import Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus import Corpus
from learnersim.corpus.concatenation import concatenate_corpora
from learnersim.corpus.duplicates import build_transcript_index
from learnersim.corpus.pooling import sort_by_age

_NAME_QUALIFIER = re.compile(r" \(.*\)$")  # as in "Eve (Brown)"


class PretrainingPool:
    """The transcripts of `source`, each once and in order of age, for the children of `simulated`."""

    def __init__(self, source: Corpus, simulated: Corpus) -> None:
        corpus = source if source is simulated else concatenate_corpora([source, simulated])
        index = build_transcript_index(corpus)
        is_retained = (index.starts < len(source)) & ~np.isnan(corpus.utterances.ages[index.starts])
        is_retained[list(index.find_duplicates(is_retained, is_retained))] = False
        rows = sort_by_age(corpus, np.flatnonzero(index.expand_to_utterances(is_retained)), seed=0)
        names = corpus.child[index.starts].tolist()
        identities = _link_children(names, index.overlaps)
        self._identity_by_child = dict(zip(names, identities.tolist(), strict=True))
        self._identities = index.expand_to_utterances(identities)[rows]
        self._languages, self._main_language = corpus.languages[rows], source.language
        self._utterances = corpus.utterances[rows]

    def select_utterances(
        self, child: str, language: str, age_months: float, max_words: int | None
    ) -> UtteranceBatch:
        """Return the last `max_words` of the other children's input from strictly before `age_months`."""
        rows = np.flatnonzero(
            (self._utterances.ages < age_months)
            & (self._identities != self._identity_by_child[child])
            & np.isin(self._languages, ["", language or self._main_language])
        )
        if max_words is not None:
            rows = rows[np.cumsum(self._utterances.lengths[rows][::-1])[::-1] <= max_words]
        return self._utterances[rows]


def _link_children(names: list[str], overlaps: dict[int, dict[int, int]]) -> Ints:
    """Return an ID per transcript. Children who share a transcript or a name may be one, so they share it."""
    base_names = [_NAME_QUALIFIER.sub("", name).casefold() for name in names]
    unique_names, nodes = np.unique(base_names, return_inverse=True)
    graph = sparse.dok_array((len(unique_names), len(unique_names)), dtype=bool)
    for transcript, others in overlaps.items():
        graph[nodes[transcript], nodes[list(others)]] = True
    return sparse.csgraph.connected_components(graph, directed=False)[1][nodes]
