"""A tree over words against the words' gold categories."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations
from math import nan

from learnersim.core.arrays import Ints


def compute_dendrogram_purity(parents: Ints, labels: Sequence[Hashable]) -> float:
    """Return the mean, over word pairs with equal labels, of the label's fraction in their smallest subtree.

    The words are the first nodes, and the root's parent is negative.
    """
    paths = []
    members: dict[int, Counter[Hashable]] = defaultdict(Counter)
    for word, label in enumerate(labels):
        path = [word]
        while parents[path[-1]] >= 0:
            path.append(int(parents[path[-1]]))
            members[path[-1]][label] += 1
        paths.append(path)
    purities = []
    for first, second in combinations(range(len(labels)), 2):
        if labels[first] == labels[second]:
            common = members[next(node for node in paths[first] if node in paths[second])]
            purities.append(common[labels[first]] / common.total())
    return sum(purities) / len(purities) if purities else nan
