"""The targets that score a learner on the order of the words in the child's own utterances.

- Up to 2,000 of each child's utterances of 2 to 20 words are scored, evenly spread. She needs at least 20.
- An utterance is scored **before the learner hears its recording**, since adults repeat what a child says.
  So the first recording is not scored. Without ages or later recordings, all are scored at the end of the
  input, with a note.
- The candidates are all the orders of its words or, above four words, of four adjacent words. The learner's
  probabilities are normalised over the candidates, and mixed with 5% of chance to limit the effect of a
  slip.
- That probability is averaged over the learner's seeds before the logarithm is taken, with a jackknife
  correction for their number. Under a small budget, what a learner retains depends on its seed, so **fewer
  than 8 seeds favour larger budgets**.

Use `word-order-accuracy` to compare learners that have no probabilities, such as `cbl`. It is not a
likelihood, and tends to rise with the budget whatever produced the utterances.

Both targets measure how well a learner predicts the child's order. A child's errors that no budget would
produce do not lower the fitted budget, so it is not an estimate of her memory unless the learner is a good
model of her.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from math import factorial
from typing import Any

import numpy as np
import pandas as pd

from learnersim.calibration.target import BLOCK_COUNT, Target, create_probe, decode_items, encode_items
from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.model import Model
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.probes.ordering import DEFAULT_MAX_LENGTH, compute_order_chance, rebuild_utterances
from learnersim.evaluate.surprisal import compute_utterance_bits, count_vocabulary
from learnersim.experiment.notes import Note
from learnersim.experiment.task import ModelResult, Task
from learnersim.simulation.clock import Timeline
from learnersim.simulation.dataset import Dataset
from learnersim.simulation.held_out import list_batch_arrays
from learnersim.storage.hashing import compute_fingerprint

WINDOW_WORDS = 4
MIN_UTTERANCES, MAX_UTTERANCES = 2 * BLOCK_COUNT, 2_000  # per child
#: The probability of a random order, which bounds the effect of one slip or transcription error.
LAPSE_RATE = 0.05
_MAX_BITS = 1e6  # replaces the infinite surprisal of an impossible utterance
# Sorted so that the first n! rows permute only the first n positions. Row 0 is the identity.
_PERMUTATIONS = np.array(sorted(permutations(range(WINDOW_WORDS)), key=lambda row: row[::-1], reverse=True))
_FACTORIALS = np.array([factorial(count) for count in range(WINDOW_WORDS + 1)])


def build_candidate_orders(utterances: UtteranceBatch) -> tuple[UtteranceBatch, Ints]:
    """Return each utterance's permutations within one window, the original first, and their counts.

    A window's position does not depend on the words, so every candidate has the same set of candidates.
    """
    widths = np.minimum(utterances.lengths, WINDOW_WORDS)
    starts = np.arange(len(utterances)) % (utterances.lengths - widths + 1)
    counts = _FACTORIALS[widths]
    sources = np.repeat(np.arange(len(utterances)), counts)
    ranks = np.arange(len(sources)) - np.repeat(np.cumsum(counts) - counts, counts)
    candidates = utterances[sources]
    owners = np.repeat(np.arange(len(candidates)), candidates.lengths)
    positions = np.arange(len(owners))
    columns = positions - candidates.offsets[owners] - starts[sources][owners]
    in_window = (columns >= 0) & (columns < WINDOW_WORDS)
    positions[in_window] += _PERMUTATIONS[ranks[owners][in_window], columns[in_window]] - columns[in_window]
    return replace(candidates, token_indices=candidates.token_indices[positions]), counts


def compute_order_gains(model: Model[Any], utterances: UtteranceBatch) -> Floats:
    """Return each utterance's probability among its candidate orders, divided by chance, minus 1."""
    candidates, counts = build_candidate_orders(utterances)
    firsts = np.cumsum(counts) - counts
    bits = np.minimum(compute_utterance_bits(model, candidates, count_vocabulary(model)), _MAX_BITS)
    weights = np.exp2(np.repeat(np.minimum.reduceat(bits, firsts), counts) - bits)
    return weights[firsts] * counts / np.add.reduceat(weights, firsts) - 1


def compute_accuracy_gains(model: Model[Any], utterances: UtteranceBatch) -> Floats:
    """Return whether the model rebuilds each utterance from its words, minus chance."""
    targets = [utterance.words for utterance in utterances]
    return np.subtract(rebuild_utterances(model, targets), list(map(compute_order_chance, targets)))


@dataclass(frozen=True)
class _OrderProbe:
    compute_gains: Callable[[Model[Any], UtteranceBatch], Floats]
    utterances: UtteranceBatch
    final_indices: Ints | None  # the utterances to score at the end; None selects those of the probe's age
    identity: str

    def __call__(self, context: EvaluationContext) -> str:
        indices = self.final_indices
        if indices is None:
            indices = np.flatnonzero(self.utterances.ages == context.age_months)
        return encode_items(indices, self.compute_gains(context.model, self.utterances[indices]))


class WordOrderTarget(Target):
    """The log-likelihood of the child's order, relative to chance and marginal over the learner's seeds.

    Under a small budget, what a learner retains depends on its seed. The likelihood under one seed would
    therefore favour a larger budget than the one that produced the utterances.
    """

    name, label = "word-order", "Word order (bits over chance)"
    block_name, requires, replications = "blocks of utterances", ("predict",), 8
    max_length = 20
    compute_gains = staticmethod(compute_order_gains)

    def __init__(self) -> None:
        self._utterances: dict[str, UtteranceBatch] = {}
        self._undated_children: set[str] = set()

    def select_utterances(
        self, inputs: Mapping[str, UtteranceBatch], productions: Mapping[str, UtteranceBatch]
    ) -> list[Note]:
        """Choose the utterances to score for each child of `inputs`, and return notes on the choice."""
        notes, description = [], f"{MIN_UTTERANCES} utterances of 2 to {self.max_length} words"
        for child, heard in inputs.items():
            utterances = productions.get(child, heard[:0])
            indices = np.flatnonzero((utterances.lengths >= 2) & (utterances.lengths <= self.max_length))
            later_indices = indices[utterances.ages[indices] > np.fmin.reduce(heard.ages)]
            if len(indices) < MIN_UTTERANCES:
                notes.append(Note(f"Skipped {{children}}: the child has fewer than {description}.", child))
                continue
            if len(later_indices) >= MIN_UTTERANCES:
                indices = later_indices
            else:
                self._undated_children.add(child)
                template = (
                    "Too few utterances of {children} have an age after the first recording, so all are "
                    "scored at the end of the input. The learner may have heard them repeated."
                )
                notes.append(Note(template, child))
            count = min(len(indices), MAX_UTTERANCES)
            self._utterances[child] = utterances[indices[np.arange(count) * len(indices) // count]]
        if not self._utterances:
            raise LearnersimError(
                f"target={self.name!r} needs a child with at least {description} of her own. Name a "
                "corpus that includes the target child's speech, or pass productions."
            )
        return notes

    def has_child(self, child: str) -> bool:
        return child in self._utterances

    def bind_task(self, task: Task, child: str, dataset: Dataset) -> Task:
        """A probe at an age precedes the input of that age, so the learner has not heard the recording."""
        utterances, timeline = self._utterances[child], Timeline(dataset.training_data)
        identity = compute_fingerprint(self.name, *list_batch_arrays(utterances))
        is_final = (utterances.ages > timeline.end) | (child in self._undated_children)
        ages = np.unique(utterances.ages[~is_final]).tolist()
        probes = []
        if ages:
            probes.append(create_probe(_OrderProbe(self.compute_gains, utterances, None, identity), ages))
        if is_final.any():
            indices = np.flatnonzero(is_final)
            probes.append(create_probe(_OrderProbe(self.compute_gains, utterances, indices, identity)))
        return replace(task, probes=tuple(probes), has_only_probes=True)

    def compute_block_scores(self, child: str, results: Sequence[ModelResult]) -> pd.Series:
        indices = np.arange(len(self._utterances[child]))
        # An utterance has no result if `attention` removed all input before it; its gain is then 0.
        gains = np.array([decode_items(result).reindex(indices, fill_value=0) for result in results])
        return pd.Series(self.combine_seeds(gains)).groupby(indices * BLOCK_COUNT // len(indices)).mean()

    def combine_seeds(self, gains: Floats) -> Floats:
        """Return each utterance's score from gains[seed, utterance].

        The logarithm of a mean over few seeds is too low, most of all where the seeds disagree, as under a
        small budget. The jackknife removes the first-order term of that bias.
        """
        ratios, seed_count = 1 + (1 - LAPSE_RATE) * gains, len(gains)
        bits = np.log2(ratios.mean(axis=0))
        if seed_count == 1:
            return bits
        leave_one_out_bits = np.log2((ratios.sum(axis=0) - ratios) / (seed_count - 1))
        return seed_count * bits - (seed_count - 1) * leave_one_out_bits.mean(axis=0)


class OrderAccuracyTarget(WordOrderTarget):
    """The fraction of the child's utterances that are rebuilt exactly. It needs no probabilities."""

    name, label = "word-order-accuracy", "Word order (accuracy over chance)"
    requires, replications = ("order",), 1
    max_length = DEFAULT_MAX_LENGTH
    compute_gains = staticmethod(compute_accuracy_gains)

    def combine_seeds(self, gains: Floats) -> Floats:
        return gains.mean(axis=0)
