"""Trees over words, in scipy's linkage format."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from learnersim.core.arrays import Floats, Ints
from learnersim.core.model import UNCATEGORISED


def build_linkage(distances: Floats, method: str = "average") -> Floats:
    """Return the linkage of the square matrix `distances`; it is empty for one word."""
    if len(distances) < 2:
        return np.empty((0, 4))
    return hierarchy.linkage(squareform(distances.clip(0), checks=False), method)


def cut_linkage(linkage: Floats, cluster_count: int, item_count: int) -> Ints:
    """Cut `linkage` into `cluster_count` clusters. Items beyond its leaves are UNCATEGORISED."""
    leaf_count = len(linkage) + 1
    cluster_roots = np.arange(2 * leaf_count - 1)
    for merge in reversed(
        range(leaf_count - cluster_count)
    ):  # fcluster gives too few clusters when heights tie
        cluster_roots[linkage[merge, :2].astype(int)] = cluster_roots[leaf_count + merge]
    labels = np.unique(cluster_roots[:leaf_count], return_inverse=True)[1]
    return np.pad(labels, (0, item_count - leaf_count), constant_values=UNCATEGORISED)
