"""The peers: other libraries' matching and max-flow, fed by vectorised NumPy block labelling.

Each takes the map as a uint8 array and returns the optimum alone, with no placement and no proof.
"""

import igraph
import numpy as np
from ortools.graph.python import max_flow
from scipy.sparse import csgraph, csr_array


def _labels(wall, is_open):
    """For each open cell in reading order of these arrays, its block, numbered without gaps."""
    breaks = wall.copy()
    breaks[:, 0] = True
    run = np.cumsum(breaks.ravel(), dtype=np.int32)[is_open.ravel()]
    begins = np.ones(len(run), bool)
    np.not_equal(run[1:], run[:-1], out=begins[1:])
    return np.cumsum(begins, dtype=np.int32) - 1


def edges(grid):
    """Each open cell's row block and column block, and how many there are of each."""
    wall, is_open = grid == ord("#"), grid == ord("o")
    left = _labels(wall, is_open)
    by_column = np.ascontiguousarray(is_open.T)
    labels = _labels(np.ascontiguousarray(wall.T), by_column)
    spread = np.empty(by_column.shape, np.int32)
    spread[by_column] = labels
    return left, spread.T[is_open], int(left[-1]) + 1, int(labels[-1]) + 1


def _arcs(grid):
    left, right, lefts, rights = edges(grid)
    source, sink = lefts + rights, lefts + rights + 1
    blocks = np.arange(source, dtype=np.int32)
    tails = np.concatenate([left, blocks[lefts:], np.full(lefts, source, np.int32)])
    heads = np.concatenate([right + lefts, np.full(rights, sink, np.int32), blocks[:lefts]])
    return tails, heads, source, sink


def _sorted_csr(tails, heads, shape, dtype):
    starts = np.searchsorted(tails, np.arange(shape[0] + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((np.ones(len(heads), dtype), heads, starts), shape=shape)


def ortools_flow(grid):
    tails, heads, source, sink = _arcs(grid)
    solver = max_flow.SimpleMaxFlow()
    solver.add_arcs_with_capacity(tails, heads, np.ones(len(tails), np.int64))
    solver.solve(source, sink)
    return solver.optimal_flow()


def scipy_matching(grid):
    left, right, lefts, rights = edges(grid)
    matrix = _sorted_csr(left, right, (lefts, rights), np.int8)
    return int((csgraph.maximum_bipartite_matching(matrix) >= 0).sum())


def scipy_flow(grid):
    tails, heads, source, sink = _arcs(grid)
    matrix = _sorted_csr(tails, heads, (sink + 1, sink + 1), np.int32)
    return int(csgraph.maximum_flow(matrix, source, sink).flow_value)


def igraph_matching(grid):
    left, right, lefts, rights = edges(grid)
    graph = igraph.Graph(lefts + rights, np.column_stack([left, right + lefts]))
    # The base class's call spares igraph's Python wrapper, which rechecks the matching slowly.
    mates = igraph.GraphBase._maximum_bipartite_matching(graph, [False] * lefts + [True] * rights)
    return int((np.array(mates[:lefts]) >= 0).sum())


PEERS = {
    "OR-Tools max-flow": ortools_flow,
    "SciPy matching": scipy_matching,
    "SciPy max-flow": scipy_flow,
    "igraph": igraph_matching,
}
