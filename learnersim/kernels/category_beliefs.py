"""Each word's belief over categories: how it is updated.

A word in the graph learns from its node's activation, and a rarer word from its class, ending and contexts.
A word with a confident belief joins the seed set.
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.model import UNCATEGORISED
from learnersim.core.words import ENDING_CODES
from learnersim.jit import as_bool, as_int64, compile_subroutine
from learnersim.kernels import word_graph
from learnersim.kernels.exchange import ClassPairs
from learnersim.kernels.seed_counts import (
    BELIEF,
    MEMBERSHIP,
    SMOOTHING,
    TOTAL_ROW,
    UPDATE_COUNT,
    SeedCounts,
    add_context_weights,
    get_seed_category,
    set_seed_category,
)
from learnersim.kernels.word_graph import FIXED_COUNT, MEAN_COUNT, SCALE, GraphSettings, WordGraph
from learnersim.memory.bigram_table import BigramTable
from learnersim.memory.hash_index import MISSING, find_slot

MIN_NODE_COUNT = 3  # occurrences before a word can enter the graph


class BeliefSettings(NamedTuple):
    left_weight: float
    context: float
    endings: float
    confidence: float
    recency: float  # the n-th update of a belief weighs about n ** (recency - 1)
    frequency_weight: float
    profile_power: float = 0.45  # flattens the distributions of neighboring classes
    class_smoothing: float = 0.3  # pseudo-counts of its class's neighbors in a word's profile
    min_seed_count: float = 5.0  # occurrences before a word can join the seed set
    retention: float = 0.5  # a seed word leaves when its category's belief is below this fraction of the best
    class_count: float = 1.5  # in a label, a word's class weighs as much as this many occurrences
    class_weight: float = 0.15  # and has this weight however frequent the word is
    floor: float = 0.01  # added to each probability, so that context can overrule it
    member_bonus: float = 0.3  # added to the log probability of a word's category in the seed set
    rare_context: float = 0.8  # each of a rare word's n pairs on a side weighs this over n ** pair_exponent
    pair_exponent: float = 0.6


class BeliefState(NamedTuple):
    counts: SeedCounts
    graph: WordGraph
    fixed_seeds: Ints  # a hash index from word id to category
    settings: BeliefSettings
    graph_settings: GraphSettings
    profile: Floats  # a buffer
    target: Floats  # a buffer: the distribution that a belief moves toward


@compile_subroutine
def _apply_softmax(scores: Floats) -> None:
    highest, total = -np.inf, 0.0
    for score in scores:
        highest = max(highest, score)
    for category in range(len(scores)):
        scores[category] = exp(scores[category] - highest)
        total += scores[category]
    for category in range(len(scores)):
        scores[category] /= total


@compile_subroutine
def compute_prior(
    counts: SeedCounts,
    memory: BigramTable,
    settings: BeliefSettings,
    word_id: int,
    slot: int,
    use_belief: bool,
    scores: Floats,
) -> bool:
    """Fill `scores` with a word's log prior, and return False if no named category has a seed word.

    The prior is the seed set's distribution in the word's class, combined with the word's belief if
    `use_belief`, else with its ending. `slot` may be MISSING.
    """
    sizes, endings = counts.by_class[TOTAL_ROW], counts.by_ending[word_id % ENDING_CODES]
    in_class = counts.by_class[TOTAL_ROW if slot == MISSING else memory.words[slot]["category"]]
    size_total, class_total = 0, 1
    for category in range(len(scores)):
        size_total += sizes[category]
        class_total += in_class[category]
    if size_total == sizes[-1]:
        return False
    for category in range(len(scores)):
        if not sizes[category]:
            scores[category] = -np.inf
            continue
        marginal = sizes[category] / size_total
        probability = (in_class[category] + marginal) / class_total
        if use_belief:
            count = memory.words[slot]["count"]
            weight = (1 - settings.class_weight) * count / (count + settings.class_count)
            probability += weight * (memory.payload[slot, BELIEF + category] - probability)
            scores[category] = log(probability + settings.floor)
            scores[category] += settings.member_bonus * (category == get_seed_category(memory.payload, slot))
        else:
            scores[category] = log(probability + settings.floor)
            if endings[category]:
                scores[category] += settings.endings * log(1 + endings[category] / (SMOOTHING * marginal))
    return True


@compile_subroutine
def _move_belief(settings: BeliefSettings, payload: Floats, target: Floats, count: int, stride: int) -> int:
    """Move the belief in a word's `payload` toward `target`, and return its category in the seed set."""
    payload[UPDATE_COUNT] += stride
    rate, best = min(1.0, stride * settings.recency / (payload[UPDATE_COUNT] + settings.recency - 1)), 0
    belief = payload[BELIEF:]
    for category in range(len(target)):
        value = belief[category] + rate * (target[category] - belief[category])
        belief[category] = value if value > 1e-20 else 0
        if belief[category] > belief[best]:
            best = category
    current = int(payload[MEMBERSHIP]) - 1
    if current != UNCATEGORISED and belief[current] >= settings.retention * belief[best]:
        return current
    return best if belief[best] > settings.confidence and count >= settings.min_seed_count else UNCATEGORISED


@compile_subroutine
def _read_activation(graph: WordGraph, settings: BeliefSettings, node: int, target: Floats) -> bool:
    """Fill `target` with a node's squared, normalized activation; return False if it has none."""
    if graph.counters[FIXED_COUNT] == 0:
        return False
    total = 0.0
    for category in range(len(target)):
        target[category] = (graph.activation[node, category] * graph.category_weights[SCALE, category]) ** 2
    if settings.frequency_weight:  # a word is unlikely to be far more frequent than its category's seed words
        for category in range(len(target) - 1):
            ratio = graph.nodes[node]["count"] / graph.category_weights[MEAN_COUNT, category]
            target[category] /= 1 + (settings.frequency_weight * ratio) ** 4
    for category in range(len(target)):
        total += target[category]
    if total == 0:
        return False
    for category in range(len(target)):
        target[category] /= total
    return True


@compile_subroutine
def _read_contexts(
    counts: SeedCounts, memory: BigramTable, settings: BeliefSettings, slot: int, target: Floats
) -> bool:
    """Fill `target` with the posterior from a word's class, ending and pairs; return False without one."""
    word = memory.words[slot]
    if not compute_prior(counts, memory, settings, word["id"], slot, as_bool(False), target):
        return False
    for side in range(2):
        pair_count, link = 0, word["head"][1 - side]
        while link != MISSING:
            pair_count += 1
            link = memory.pairs[link]["next"][1 - side]
        weight, link = settings.rare_context / pair_count**settings.pair_exponent, word["head"][1 - side]
        while link != MISSING:
            add_context_weights(
                counts, memory.payload, as_int64(memory.pairs[link]["word"][side]), side, weight, target
            )
            link = memory.pairs[link]["next"][1 - side]
    _apply_softmax(target)
    return True


@compile_subroutine
def update_belief(state: BeliefState, memory: BigramTable, slot: int, stride: int, is_due: bool) -> None:
    """Update a word's belief for `stride` occurrences; outside the graph, only if `is_due`."""
    word, graph, target = memory.words[slot], state.graph, state.target
    node, category = find_slot(graph.node_index, word["id"]), find_slot(state.fixed_seeds, word["id"])
    if node != MISSING:
        graph.nodes[node]["count"] = word["count"]
    if category != MISSING:
        memory.payload[slot, UPDATE_COUNT] += stride
        for other in range(len(target)):
            memory.payload[slot, BELIEF + other] = other == category
    elif (
        _read_activation(graph, state.settings, node, target)
        if node != MISSING
        else is_due and _read_contexts(state.counts, memory, state.settings, slot, target)
    ):
        category = _move_belief(state.settings, memory.payload[slot], target, word["count"], stride)
    else:
        return
    if category != get_seed_category(memory.payload, slot):
        set_seed_category(state.counts, memory, slot, category)
        if node != MISSING:
            graph.nodes[node]["label"] = category


@compile_subroutine
def update_links(state: BeliefState, memory: BigramTable, classes: ClassPairs, slot: int) -> None:
    """Describe a word by the classes on its left and right, and link it in the graph if it qualifies."""
    word, graph, profile, settings = memory.words[slot], state.graph, state.profile, state.settings
    node, is_fixed = (
        find_slot(graph.node_index, word["id"]),
        find_slot(state.fixed_seeds, word["id"]) != MISSING,
    )
    if node == MISSING and (is_fixed or word["count"] >= MIN_NODE_COUNT):
        node = word_graph.admit_word(graph, word["id"], word["count"], is_fixed)
    if node == MISSING:
        return
    graph.nodes[node]["label"] = get_seed_category(memory.payload, slot)
    width, power = len(profile) // 2, np.float32(settings.profile_power)
    for side in range(2):
        half, total = profile[side * width : (side + 1) * width], settings.class_smoothing
        smoothing = settings.class_smoothing / max(1, classes.totals[side, word["category"]])
        for neighbor_class in range(width):
            half[neighbor_class] = smoothing * classes.counts[side, neighbor_class, word["category"]]
        link = word["head"][1 - side]
        while link != MISSING:
            pair = memory.pairs[link]
            half[memory.words[pair["word"][side]]["category"]] += pair["weight"]
            total += pair["weight"]
            link = pair["next"][1 - side]
        scale = (1.0 if side else settings.left_weight) / total**settings.profile_power
        for neighbor_class in range(width):
            half[neighbor_class] = scale * half[neighbor_class] ** power
    word_graph.link_node(graph, state.graph_settings, node, profile)
    word_graph.update_activation(graph, state.graph_settings, node)
