"""CRSLL's snapshot subgraphs as a batch, and label propagation on them."""

import numpy as np

from .._core import Cascades, SubgraphArrays
from ..kernels import Csr, Segments, aggregate


class Subgraphs:
    """Each cascade's accounts and their neighbours in its history, with the links among them."""

    def __init__(self, cascades: Cascades) -> None:
        arrays = SubgraphArrays(cascades)
        #: `x` holds H1 to H7 for each account, and `owners` the account of each post.
        self.x, self.owners = arrays.x, arrays.owners
        self.segments, self.graph = Segments(arrays.ptr, True), Csr(arrays.link_ptr, arrays.links, None, True)


def lpsi(cascades: Cascades, alpha: float = 0.5, rounds: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """LPSI (Wang et al. 2017): participants start at +1 and the rest at -1, and the labels spread.

    Gives each post its account's final label, and whether that is above all of its neighbours'.
    """
    subgraphs = Subgraphs(cascades)
    graph, start = subgraphs.graph, subgraphs.x[:, 4:5] - subgraphs.x[:, 5:6]
    labels = start
    for _ in range(rounds):
        labels = alpha * aggregate(labels, graph, "symmetric") + (1 - alpha) * start
    labels, rows = labels[:, 0].round(5), np.repeat(np.arange(graph.count), np.diff(graph.ptr))
    beaten = np.bincount(rows, labels[graph.indices] >= labels[rows], graph.count) > 0
    return labels[subgraphs.owners], ~beaten[subgraphs.owners]
