"""A token's category, from its word's belief and its two contexts. Each word is scored once per call."""

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.model import UNCATEGORISED
from learnersim.jit import compile_without_allocation
from learnersim.kernels.category_beliefs import BeliefSettings, compute_prior
from learnersim.kernels.seed_counts import UPDATE_COUNT, SeedCounts, add_context_weights
from learnersim.memory.bigram_table import BigramTable
from learnersim.memory.hash_index import MISSING, find_slot


@compile_without_allocation
def score_vocabulary(
    counts: SeedCounts,
    memory: BigramTable,
    fixed_seeds: Ints,
    settings: BeliefSettings,
    word_ids: Ints,
    log_priors: Floats,
    context_weights: Floats,
    contexts: Floats,
) -> None:
    """Fill in each word's `log_priors[word, category]`, and the `context_weights[word]` of its neighbors.

    `contexts[side, word, category]` is a word's evidence as a neighbor; its last word is the boundary.
    `context_weights` and `contexts` must be zero.
    """
    for word in range(len(word_ids) + 1):
        slot = find_slot(memory.word_index, word_ids[word]) if word < len(word_ids) else 0
        if slot != MISSING:
            for side in range(2):
                add_context_weights(counts, memory.payload, slot, side, 1.0, contexts[side, word])
        if word == len(word_ids):
            return
        scores, fixed_category = log_priors[word], find_slot(fixed_seeds, word_ids[word])
        has_belief = slot != MISSING and memory.payload[slot, UPDATE_COUNT] > 0
        for category in range(len(scores)):
            scores[category] = -np.inf
        if fixed_category != MISSING:
            scores[fixed_category] = 0
        elif compute_prior(counts, memory, settings, word_ids[word], slot, has_belief, scores):
            context_weights[word] = settings.context * (1 if has_belief else 2)
        else:
            scores[-1] = 0


@compile_without_allocation
def score_tokens(
    log_priors: Floats,
    context_weights: Floats,
    contexts: Floats,
    words: Ints,
    offsets: Ints,
    labels: Ints,
    log_scores: Floats,
) -> None:
    """Fill `labels` and `log_scores[token, category]`, which may instead be a buffer of one row."""
    boundary, category_count = log_priors.shape
    for utterance in range(len(offsets) - 1):
        start, stop = offsets[utterance], offsets[utterance + 1]
        for position in range(start, stop):
            word, row = words[position], min(position, len(log_scores) - 1)
            left = words[position - 1] if position > start else boundary
            right = words[position + 1] if position + 1 < stop else boundary
            best, best_score = 0, -np.inf
            for category in range(category_count):
                score = log_priors[word, category] + context_weights[word] * contexts[0, left, category]
                score += context_weights[word] * contexts[1, right, category]
                log_scores[row, category] = score
                if score > best_score:
                    best, best_score = category, score
            labels[position] = best if best < category_count - 1 else UNCATEGORISED
