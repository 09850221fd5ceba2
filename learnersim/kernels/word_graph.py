"""A nearest-neighbor graph of the most frequent words, over which seed words' activation propagates.

Nodes are dense: the last one moves into the index of a removed one. The last category is that of function
words, and has no name.
"""

from math import exp, sqrt
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.model import UNCATEGORISED
from learnersim.core.words import ENDING_CODES
from learnersim.jit import compile_subroutine
from learnersim.memory.hash_index import create_hash_index, insert_key, remove_key

# `radius` is the similarity of the node's farthest nearest neighbor. `label` is its category in the seed set.
NODE = np.dtype(
    [("id", "i8"), ("count", "i8"), ("radius", "f4"), ("label", "i4"), ("is_fixed", "i4"), ("degree", "i4")]
)
# Indices of `counters`. LOWEST_COUNT is a lower bound on the count of any replaceable node.
NODE_COUNT, CURSOR, PROFILE_COUNT, FUNCTION_COUNT, LOWEST_COUNT, FIXED_COUNT = range(6)
# Rows of `category_weights`: the source at each learned and each given seed word, the factor that normalizes
# activation, the mean count of the seed words, and the total count of the given ones.
LEARNED, FIXED, SCALE, MEAN_COUNT, OCCURRENCES = range(5)
CANDIDATES_PER_NEIGHBOR = 2.5
BISECTION_STEPS = 6
PROFILE_LENGTH = 127  # a stored profile's components fit in int8, and the dot product of two in int16
MIN_LEARNED_COUNT = 10  # fewer learned seed words share the source as if they were this many
CENTER_WINDOW = 500  # the mean profile is a moving average over this many profiles


class GraphSettings(NamedTuple):
    neighbor_count: int
    reach: float
    balance: float
    normalization: float
    function_words: int
    ending_bonus: float  # added to the cosine of two words with the same ending
    learned_weight: float  # the total source of a category's learned seed words, relative to its given ones
    function_weight: float  # the total activation of function words, where a named category has about 1
    function_exponent: float = 10.0  # how fast the function-word source falls with a word's count
    sharpness: float = 1.8  # how fast a link weakens as similarity falls
    fixed_reach: float = 0.7  # a given seed word passes on this fraction of what another node would
    reverse_weight: float = 0.9  # of a link to a node that has this one among its nearest
    half_source_count: float = 10.0  # the count of given seed words at which a source has half strength


class WordGraph(NamedTuple):
    nodes: Array
    profiles: Ints  # [node, feature]: centered, of PROFILE_LENGTH; column-major, so dot products vectorize
    links: Ints  # [node, link]: the first `degree` are in use
    link_weights: Floats
    activation: Floats  # [node, category]
    category_weights: Floats  # [row, category]
    center: Floats
    counters: Ints
    node_index: Ints  # from word id to node
    dot_products: Ints  # a buffer
    similarities: Floats  # a buffer


NODE_ARRAYS = WordGraph._fields[:5]
STORED_ARRAYS = WordGraph._fields[:8]


def create_word_graph(
    capacity: int, feature_count: int, category_count: int, neighbor_count: int
) -> WordGraph:
    link_shape = capacity, round(CANDIDATES_PER_NEIGHBOR * neighbor_count)
    return WordGraph(
        np.zeros(capacity, NODE),
        np.zeros((capacity, feature_count), np.int8, order="F"),
        np.zeros(link_shape, np.int32),
        np.zeros(link_shape, np.float32),
        np.zeros((capacity, category_count), np.float32),
        np.zeros((OCCURRENCES + 1, category_count)),
        np.zeros(feature_count, np.float32),
        np.zeros(FIXED_COUNT + 1, np.int64),
        create_hash_index(capacity),
        np.zeros(capacity, np.int16),
        np.zeros(capacity, np.float32),
    )


@compile_subroutine
def remove_node(graph: WordGraph, node: int) -> None:
    """Remove a node, and set the weight of each link to it to 0."""
    nodes, links, weights = graph.nodes, graph.links, graph.link_weights
    remove_key(graph.node_index, nodes[node]["id"])
    graph.counters[NODE_COUNT] -= 1
    graph.counters[LOWEST_COUNT] = 0
    last = graph.counters[NODE_COUNT]
    if node != last:
        insert_key(graph.node_index, nodes[last]["id"], node)
        nodes[node] = nodes[last]
        for feature in range(graph.profiles.shape[1]):
            graph.profiles[node, feature] = graph.profiles[last, feature]
        for category in range(graph.activation.shape[1]):
            graph.activation[node, category] = graph.activation[last, category]
        for link in range(links.shape[1]):
            links[node, link], weights[node, link] = links[last, link], weights[last, link]
    flat_links, flat_weights = links.reshape(links.size), weights.reshape(links.size)
    removed, moved = np.int32(node), np.int32(last)
    for link in range(last * links.shape[1]):  # one flat loop without branches, so that it vectorizes
        neighbor = flat_links[link]
        flat_weights[link] *= np.float32(neighbor != removed)
        flat_links[link] = 0 if neighbor == removed else removed if neighbor == moved else neighbor


@compile_subroutine
def admit_word(graph: WordGraph, word_id: int, count: int, is_fixed: bool) -> int:
    """Return a new node for a word, or -1. In a full graph it replaces the rarest word, if that is rarer.

    Given seed words replace any other word.
    """
    nodes = graph.nodes
    if graph.counters[NODE_COUNT] == len(nodes):
        if count <= graph.counters[LOWEST_COUNT] and not is_fixed:
            return -1
        rarest, lowest_count = -1, np.iinfo(np.int64).max if is_fixed else count
        for node in range(len(nodes)):
            if nodes[node]["count"] < lowest_count and not nodes[node]["is_fixed"]:
                rarest, lowest_count = node, nodes[node]["count"]
        if rarest < 0:
            graph.counters[LOWEST_COUNT] = count
            return -1
        remove_node(graph, rarest)
    node = graph.counters[NODE_COUNT]
    graph.counters[NODE_COUNT] += 1
    insert_key(graph.node_index, word_id, node)
    nodes[node]["id"], nodes[node]["count"], nodes[node]["is_fixed"] = word_id, count, is_fixed
    return node


@compile_subroutine
def _store_profile(graph: WordGraph, node: int, profile: Floats) -> None:
    graph.counters[PROFILE_COUNT] += 1
    rate, squares = np.float32(1 / min(graph.counters[PROFILE_COUNT] + 1, CENTER_WINDOW)), 1e-12
    for feature in range(len(profile)):
        graph.center[feature] += rate * (profile[feature] - graph.center[feature])
        profile[feature] -= graph.center[feature]
        squares += profile[feature] ** 2
    scale = np.float32(PROFILE_LENGTH / sqrt(squares))
    for feature in range(len(profile)):
        graph.profiles[node, feature] = np.rint(profile[feature] * scale)


@compile_subroutine
def _find_threshold(values: Floats, rank: int, low: float, high: float) -> float:
    """Return a lower bound on the `rank`-th highest value, by bisection; -inf if that is below `low`."""
    threshold = -np.inf
    for _ in range(BISECTION_STEPS):
        middle, count = (low + high) / 2, 0
        for index in range(len(values)):
            count += values[index] > np.float32(middle)
        if count >= rank:
            threshold = low = middle
        else:
            high = middle
    return threshold


@compile_subroutine
def link_node(graph: WordGraph, settings: GraphSettings, node: int, profile: Floats) -> None:
    """Store `profile`, and link the node to its nearest nodes and to those that have it among theirs."""
    _store_profile(graph, node, profile)
    nodes, similarities, node_count = graph.nodes, graph.similarities, graph.counters[NODE_COUNT]
    ending, bonus = nodes[node]["id"] & (ENDING_CODES - 1), np.float32(settings.ending_bonus)
    dot_products, cosine_scale = graph.dot_products, np.float32(1 / PROFILE_LENGTH**2)
    for other in range(node_count):
        dot_products[other] = 0
    for feature in range(0, len(profile), 2):  # two at a time halves the stores
        first, second = graph.profiles.T[feature], graph.profiles.T[feature + 1]
        first_value, second_value = np.int16(first[node]), np.int16(second[node])
        for other in range(node_count):
            dot_products[other] += first_value * first[other] + second_value * second[other]
    for other in range(node_count):
        has_same_ending = nodes[other]["id"] & (ENDING_CODES - 1) == ending
        similarities[other] = cosine_scale * dot_products[other] + bonus * has_same_ending

    links, weights, candidate_count = graph.links[node], graph.link_weights[node], 0
    threshold = np.float32(_find_threshold(similarities[:node_count], len(links) + 1, 0.0, 1.0))
    for other in range(node_count):  # an insertion sort of the most similar nodes
        similarity = similarities[other]
        if similarity <= threshold or other == node:
            continue
        if candidate_count < len(links) or similarity > weights[-1]:
            candidate_count = min(candidate_count + 1, len(links))
            rank = candidate_count - 1
            while rank > 0 and weights[rank - 1] < similarity:
                links[rank], weights[rank] = links[rank - 1], weights[rank - 1]
                rank -= 1
            links[rank], weights[rank] = other, similarity
    nodes[node]["radius"] = (
        weights[min(settings.neighbor_count, candidate_count) - 1] if candidate_count else 0
    )

    degree, total = 0, 0.0
    for rank in range(candidate_count):
        neighbor, similarity = nodes[links[rank]], weights[rank]
        directions = (rank < settings.neighbor_count) + settings.reverse_weight * (
            similarity >= neighbor["radius"]
        )
        if directions > 0:
            reliability = neighbor["count"] / (neighbor["count"] + 1)
            links[degree] = links[rank]
            weights[degree] = (
                directions * reliability * exp(settings.sharpness * (similarity - nodes[node]["radius"]))
            )
            total += weights[degree]
            degree += 1
    for link in range(degree):
        weights[link] /= total
    for link in range(degree, len(links)):  # so that a snapshot does not depend on a removed node
        links[link], weights[link] = 0, 0
    nodes[node]["degree"] = degree


@compile_subroutine
def update_activation(graph: WordGraph, settings: GraphSettings, node: int) -> None:
    """Set a node's activation to `reach` times the mean of its neighbors', plus its own source."""
    activation, links, weights, row = graph.activation, graph.links, graph.link_weights, graph.nodes[node]
    reach = settings.reach * (settings.fixed_reach if row["is_fixed"] else 1.0)
    last_category = activation.shape[1] - 1
    for first in range(0, last_category + 1, 4):  # four independent sums per pass over the links
        categories = (
            np.uint32(first),
            np.uint32(min(first + 1, last_category)),
            np.uint32(min(first + 2, last_category)),
            np.uint32(min(first + 3, last_category)),
        )
        totals = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))
        for link in range(row["degree"]):
            weight, neighbor = weights[node, link], np.uint32(links[node, link])
            totals = (
                totals[0] + weight * activation[neighbor, categories[0]],
                totals[1] + weight * activation[neighbor, categories[1]],
                totals[2] + weight * activation[neighbor, categories[2]],
                totals[3] + weight * activation[neighbor, categories[3]],
            )
        for index in range(4):
            total = totals[index] * np.float32(reach)
            activation[node, categories[index]] = total if total > 1e-20 else 0  # subnormal numbers are slow
    if row["label"] != UNCATEGORISED:
        activation[node, row["label"]] += graph.category_weights[row["is_fixed"], row["label"]]
    if settings.function_words and not row["is_fixed"]:
        ratio = min(1.0, row["count"] / max(1, graph.counters[FUNCTION_COUNT]))
        activation[node, -1] += (
            ratio**settings.function_exponent * settings.function_weight / settings.function_words
        )


@compile_subroutine
def _find_count_at_rank(graph: WordGraph, rank: int) -> int:
    """Return the count of the `rank`-th most frequent node, by bisection; 0 if there are fewer."""
    low, high = 0, 0
    for node in range(graph.counters[NODE_COUNT]):
        high = max(high, graph.nodes[node]["count"])
    while low < high:
        middle, more_frequent = (low + high + 1) // 2, 0
        for node in range(graph.counters[NODE_COUNT]):
            more_frequent += graph.nodes[node]["count"] >= middle
        low, high = (middle, high) if more_frequent >= rank else (low, middle - 1)
    return low


@compile_subroutine
def update_category_weights(graph: WordGraph, settings: GraphSettings) -> None:
    """Divide each category's source among its seed words, and compute the scale of its activation."""
    weights, category_count = graph.category_weights, graph.activation.shape[1]
    for category in range(category_count):
        for row in range(len(weights)):
            weights[row, category] = 0
    for node in range(graph.counters[NODE_COUNT]):
        word = graph.nodes[node]
        if word["label"] != UNCATEGORISED:
            weights[word["is_fixed"], word["label"]] += 1
            weights[MEAN_COUNT, word["label"]] += word["count"]
            weights[OCCURRENCES, word["label"]] += word["count"] * word["is_fixed"]
        for category in range(category_count):
            weights[SCALE, category] += graph.activation[node, category]
    graph.counters[FIXED_COUNT] = 0
    for category in range(category_count):
        graph.counters[FIXED_COUNT] += int(weights[FIXED, category])
    mean_fixed_count = max(graph.counters[FIXED_COUNT] / max(category_count - 1, 1), 1)
    for category in range(category_count):
        fixed_count = weights[FIXED, category]
        weights[MEAN_COUNT, category] = (weights[MEAN_COUNT, category] + 1) / max(
            fixed_count + weights[LEARNED, category], 1
        )
        source = (max(fixed_count, 1) / mean_fixed_count) ** (1 - settings.balance)
        source *= (weights[OCCURRENCES, category] + 1) / (
            weights[OCCURRENCES, category] + 1 + settings.half_source_count
        )
        if category == category_count - 1:
            source = settings.function_weight
        weights[FIXED, category] = source / max(fixed_count, 1)
        weights[LEARNED, category] = (
            settings.learned_weight * source / max(weights[LEARNED, category], MIN_LEARNED_COUNT)
        )
        weights[SCALE, category] = (source / max(weights[SCALE, category], source)) ** settings.normalization
    if settings.function_words:
        graph.counters[FUNCTION_COUNT] = _find_count_at_rank(graph, settings.function_words)


@compile_subroutine
def advance_propagation(graph: WordGraph, settings: GraphSettings) -> None:
    """Update the next node in round-robin order, and after the last node the category weights."""
    if graph.counters[CURSOR] < graph.counters[NODE_COUNT]:
        update_activation(graph, settings, graph.counters[CURSOR])
        graph.counters[CURSOR] += 1
    else:
        update_category_weights(graph, settings)
        graph.counters[CURSOR] = 0
