"""Where conflicts run only between two sides, as for knights, a minimum cut solves the problem.

The flow along each conflict is the price of its row.
"""

import numpy as np
from ortools.graph.python import max_flow
from scipy import sparse
from scipy.sparse import csgraph

from placebots.arrays import Array
from placebots.mip.lp.safe_bounds import Multipliers
from placebots.mip.system import System

MAX_TOTAL = 2**40  # of the gains, so that a double holds each flow exactly


def two_sides(system: System) -> Array | None:
    """A side for each variable, if every row forbids just one pair with a cell on either side."""
    matrix, count = system.matrix, system.variables
    only_pairs = (np.diff(matrix.indptr) == 2).all() and (matrix.data == 1).all()
    if system.sums or not only_pairs or (system.rhs != 1).any():
        return None
    if np.abs(system.gains).sum() >= MAX_TOTAL:
        return None
    one, other = matrix.indices.reshape(-1, 2).T
    if (system.pinned[one] & system.pinned[other]).any():  # no cut shows that nothing is legal
        return None
    # Join each cell to its neighbours' twins. An odd cycle then joins a cell to its own twin.
    ends = np.concatenate([one, other]), np.concatenate([other, one]) + count
    twins = sparse.coo_array((np.ones(matrix.nnz, np.int8), ends), (2 * count, 2 * count))
    _, labels = csgraph.connected_components(twins, directed=False)
    if (labels[:count] == labels[count:]).any():
        return None
    sides: Array = labels[:count] < labels[count:]
    return sides


def solve_by_cut(system: System, on_first_side: Array) -> tuple[Array, Multipliers]:
    """The best robots, and the multipliers that prove it."""
    gains = system.gains.clip(0)
    unlimited = int(gains.sum()) + 1
    gains = np.where(system.pinned, unlimited, gains)
    cells = np.arange(system.variables)
    source, sink = system.variables, system.variables + 1
    one, other = system.matrix.indices.reshape(-1, 2).T
    tails = np.where(on_first_side[one], one, other)
    solver = max_flow.SimpleMaxFlow()
    conflicts = solver.add_arcs_with_capacity(
        tails, one + other - tails, np.full(len(one), unlimited)
    )
    solver.add_arcs_with_capacity(
        np.where(on_first_side, source, cells), np.where(on_first_side, cells, sink), gains
    )
    solver.add_arc_with_capacity(source, sink, 0)  # so that both exist
    if solver.solve(source, sink) != solver.OPTIMAL:
        raise RuntimeError("OR-Tools' flow solver failed")
    is_reached = np.isin(cells, solver.get_source_side_min_cut())
    robots = (is_reached == on_first_side) & (gains > 0)
    return robots, Multipliers(np.arange(len(one)), solver.flows(conflicts).astype(float))
