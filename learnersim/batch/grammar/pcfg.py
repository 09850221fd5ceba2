"""The depth-bounded grammar learner."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from learnersim.batch.classes.exchange import compute_exchange_classes
from learnersim.batch.grammar.edge_cue import EdgeCue, compute_edge_weights, select_edge
from learnersim.batch.grammar.gibbs import compute_log_likelihood, run_gibbs_iteration
from learnersim.batch.grammar.rules import Rules, create_zero_counts, normalize_rules
from learnersim.batch.grammar.segments import Chunk, Segments
from learnersim.batch.grammar.voting import NO_CATEGORY, vote_on_phrases, vote_on_tags
from learnersim.core.arrays import Ints
from learnersim.core.catalog.grammar import PcfgParams
from learnersim.core.errors import LearnersimError
from learnersim.core.model import BatchModel
from learnersim.core.utterance import TERMINATORS
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.corpus.trees import Tree

MAX_SPLITS = 300_000_000  # about 3 GB of charts


class Pcfg(BatchModel[PcfgParams]):
    #: The voting grammars, by descending likelihood, over the vocabulary, terminators and an unseen word.
    grammars: list[Rules]
    #: One per restart, in descending order.
    log_likelihoods: list[float]
    #: `cue.edge` is the edge at which `ending_cue` applies.
    cue: EdgeCue

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params = self.params
        terminators = (len(TERMINATORS) - 1) * params.terminators
        edge = select_edge(utterances) if params.cue_edge == "auto" else params.cue_edge
        log_weights = params.ending_cue * compute_edge_weights(utterances, edge)
        self.cue = EdgeCue(edge, np.pad(log_weights, (0, terminators + 1)))
        segments = Segments(utterances, utterances.token_indices, len(utterances.vocabulary), params)
        if segments.split_counts.sum() > MAX_SPLITS:
            raise LearnersimError(
                f"{self.name} needs over 3 GB of charts with depth={params.depth}, "
                f"longest={params.longest}. "
                "Lower depth or longest, or use a smaller corpus."
            )
        chunks = list(self._iterate_chunks(segments))
        ranked: list[tuple[float, Rules]] = []
        scores = []
        with threadpool_limits(1):  # the matrix products are too small to share between threads
            for rng in np.random.default_rng(params.seed).spawn(params.restarts):
                counts = self._initialize_counts(utterances, len(utterances.vocabulary) + terminators, rng)
                for _ in range(params.iterations):
                    counts = run_gibbs_iteration(chunks, counts, params, rng)
                rules = self._compute_mean_rules(counts)
                scores.append(compute_log_likelihood(chunks, rules, params))
                ranked = sorted([*ranked, (scores[-1], rules)], key=lambda run: -run[0])[: params.voters]
        self.grammars = [rules for _, rules in ranked]
        self.log_likelihoods = sorted(scores, reverse=True)

    def _initialize_counts(self, utterances: UtteranceBatch, words: int, rng: np.random.Generator) -> Rules:
        size = self.params.categories
        counts = create_zero_counts(size, words)
        if self.params.start == "classes" and size > 1:
            lexical = 2 * size // 3
            training_data = utterances if self.params.repeats else utterances.deduplicate_utterances()[0]
            classes = compute_exchange_classes(utterances, lexical, int(rng.integers(1 << 31)))
            counts.words[np.arange(len(classes)), classes] = training_data.counts
            counts.words[len(classes) :, lexical - 1] = len(training_data) / len(TERMINATORS)
            counts.pairs[lexical:] = len(training_data.token_indices) / counts.pairs[lexical:].size
            counts.root[:] = len(training_data) / size
        return counts

    def _compute_mean_rules(self, counts: Rules) -> Rules:
        unseen = counts.words[counts.words.sum(1) == 1].sum(0)
        counts = counts._replace(words=np.vstack([counts.words, unseen]))
        return normalize_rules(Rules(*(table + self.params.prior for table in counts)))

    def _iterate_chunks(self, segments: Segments) -> Iterator[Chunk]:
        return (segments.build_chunk(first, end, self.cue) for first, end in segments.list_chunk_ranges())

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        segments = Segments(utterances, words, len(self.index), self.params)
        tags = np.concatenate(
            [vote_on_tags(c, self.grammars[0], self.params) for c in self._iterate_chunks(segments)]
        )
        shifts = segments.distinct.offsets[segments.distinct_indices] - segments.offsets[:-1]
        return np.asarray(tags[np.arange(len(words)) + np.repeat(shifts, np.diff(segments.offsets))])

    def parse(self, corpus: UtteranceSource) -> list[Tree]:
        """Return the tree of each utterance.

        Parameters
        ----------
        corpus : Corpus or iterable of utterances
            The utterances to parse.

        Returns
        -------
        list of Tree
            Each has the root ROOT. Labels are the most likely grammar's categories, or X for a phrase that
            only other grammars contain.

        Examples
        --------
        >>> import learnersim as ls
        >>> model = ls.model("pcfg", categories=3, restarts=1, iterations=1).fit(["the dog", "a cat"])
        >>> model.parse(["the cat"])[0].words
        ('the', 'cat')
        """
        utterances = as_utterance_batch(corpus)
        tags = list(map(str, self.label(utterances).tolist()))
        if not tags:
            return []
        segments = Segments(utterances, utterances.encode(self.index), len(self.index), self.params)
        phrases = [
            segment_phrases
            for c in self._iterate_chunks(segments)
            for segment_phrases in vote_on_phrases(c, self.grammars, self.params)
        ]
        spans = [[("ROOT", 0, length)] for length in utterances.lengths.tolist()]
        utterance_indices = np.searchsorted(utterances.offsets, segments.offsets[:-1], "right") - 1
        shifts = segments.offsets[:-1] - utterances.offsets[utterance_indices]
        for utterance_index, shift, segment_index in np.c_[
            utterance_indices, shifts, segments.distinct_indices
        ].tolist():
            for start, end, category in sorted(
                phrases[segment_index], key=lambda phrase: (phrase[0], -phrase[1])
            ):
                spans[utterance_index].append(
                    ("X" if category == NO_CATEGORY else str(category), shift + start, shift + end)
                )
        return [
            Tree(utterance.words, tuple(tags[first:end]), tuple(nodes))
            for utterance, (first, end), nodes in zip(
                utterances, pairwise(utterances.offsets.tolist()), spans, strict=True
            )
        ]
