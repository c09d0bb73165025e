"""A graph whose cells have no places of their own, as nodes and links."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from placebots.arrays import Array
from placebots.model.board import Board, Cell
from placebots.plot import RED, SKY, Legend, entry, maps

PIVOTS = 50
MAX_STRESSED = 1000  # vertices; a larger graph keeps its first layout
STRESS_ROUNDS = 150
MAX_LABELLED = 80
MAX_EDGES = 50_000  # that are drawn
# The face and the marker of each kind of vertex.
LOOKS = {
    "vertex": ("white", "o"),
    "not watched": ("white", "o"),
    "watched": (maps.SHADES["watched"], "o"),
    "part of a robot": (SKY, "o"),
    "robot": ("black", "o"),
    "pinned robot": ("black", "s"),
}


def layout(board: Board) -> Array:
    """An x and y for each cell: pivot MDS of the distances, then stress majorisation."""
    size, random = board.cols, np.random.default_rng(0)
    one, other = np.array(board.edges, int).reshape(-1, 2).T
    graph = sparse.csr_array((np.ones(len(one)), (one, other)), (size, size))
    pivots = np.arange(size) if size <= MAX_STRESSED else random.choice(size, PIVOTS, False)
    apart = csgraph.shortest_path(graph, "D", directed=False, indices=pivots)
    apart = apart.clip(
        max=0.7 * apart[np.isfinite(apart)].max() + 2, where=np.isinf(apart), out=apart
    )
    squares = apart[:: -(-len(pivots) // PIVOTS)].T ** 2
    squares -= squares.mean(axis=0)
    axes, lengths, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    spots: Array = random.normal(0, 0.1, (size, 2))  # so that twins part
    spots[:, : len(lengths)] += (axes * np.sqrt(lengths * (size / len(lengths)) ** 0.5 / 2))[:, :2]
    if 1 < size <= MAX_STRESSED:
        weights = (apart > 0) / apart.clip(1) ** 2
        for _ in range(STRESS_ROUNDS):
            pull = weights * apart / cdist(spots, spots).clip(1e-6)
            moved = (weights - pull) @ spots + pull.sum(axis=1)[:, None] * spots
            spots = 0.2 * spots + 0.8 * moved / weights.sum(axis=1)[:, None]
    return spots


def draw(
    axes: Axes,
    board: Board,
    kinds: Mapping[Cell, str],
    ringed: Sequence[Cell] = (),
    ring: str = "",
) -> Legend:
    """Each vertex in the look of its kind. `ring` says why some are ringed."""
    spots = layout(board)
    edges = np.array(board.edges, int).reshape(-1, 2)
    edges = edges[:: 1 + len(edges) // MAX_EDGES]
    is_many = len(edges) > maps.MAX_VECTORS
    thickness = np.clip(15 / (1 + len(edges)) ** 0.5, 0.1, 1.2)
    axes.add_collection(
        LineCollection(spots[edges], color="#999999", lw=thickness, rasterized=is_many)
    )
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_aspect("equal", "datalim")
    width = np.clip(0.32 * axes.bbox.width * 72 / axes.figure.dpi / board.cols**0.5, 0.8, 20)
    legend = []
    for kind, (face, marker) in LOOKS.items():
        if cols := [col for row, col in board.vertices if kinds.get((row, col), "vertex") == kind]:
            look = {"c": face, "marker": marker, "ec": "black", "lw": width / 25, "zorder": 3}
            maps.marks(axes, spots[cols, ::-1], width, clip_on=False, **look)
            legend.append(entry(kind, marker=marker, mfc=face, mec="black", ms=8, linewidth=0))
    if ringed:
        places = spots[[col for _, col in ringed], ::-1]
        maps.marks(axes, places, 1.4 * width + 1, fc="none", ec=RED, zorder=4, clip_on=False)
        legend.append(entry(ring, marker="o", mfc="none", mec=RED, ms=10, linewidth=0))
    for cell, vertex in board.vertices.items() if board.cols <= MAX_LABELLED else ():
        colour = "white" if LOOKS[kinds.get(cell, "vertex")][0] == "black" else "black"
        font = {"color": colour, "size": width * min(0.55, 1.4 / max(1, len(str(vertex))))}
        x, y = spots[cell[1]]
        axes.text(x, y, str(vertex), font, ha="center", va="center_baseline", zorder=5)
    return legend
