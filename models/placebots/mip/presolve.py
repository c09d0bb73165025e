"""Structure that is used before any search: independent components, and bipartite conflicts."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from placebots.arrays import Array, whole_numbers
from placebots.mip.cutpool import CutPool, Subproblem, subproblem_of
from placebots.mip.lp.safe_bounds import Duals
from placebots.mip.system import System


class Components:
    """Labels the variables and rows by connected component. No cut spans two components."""

    def __init__(self, pool: CutPool, splits: bool) -> None:
        self.pool = pool
        system = pool.system
        columns = system.matrix.shape[1]
        self.count, self._of_column = 1, np.zeros(columns, np.int32)
        if splits:
            blocks = system.blocks[: system.sums].tocoo()
            entries = system.matrix.tocoo()
            one = np.concatenate([blocks.col, entries.col])
            other = np.concatenate([blocks.row + system.variables, entries.row + columns])
            nodes = columns + len(system.rhs)
            graph = sparse.coo_array((np.ones(len(one), np.int8), (one, other)), (nodes, nodes))
            self.count, labels = csgraph.connected_components(graph, directed=False)
            self._of_column = labels[:columns]
        self.of_variable = self._of_column[: system.variables]
        self.sizes = np.bincount(self.of_variable, minlength=self.count)
        self._variables = _members(self.of_variable, self.count)
        self._sums = _members(self._of_column[system.variables :], self.count)
        self._rows = _members(self.of_rows(np.arange(pool.model_rows)), self.count)

    def of_rows(self, rows: Array) -> Array:
        """The label of each row. An empty row gets any."""
        matrix = self.pool.matrix
        if not matrix.nnz:
            return np.zeros(len(rows), np.int32)
        labels: Array = self._of_column[matrix.indices[matrix.indptr[rows].clip(0, matrix.nnz - 1)]]
        return labels

    def variables(self, label: int) -> Array:
        return _labelled(self._variables, label)

    def subproblem(self, label: int) -> Subproblem:
        columns, sums = self.variables(label), _labelled(self._sums, label)
        rows = _labelled(self._rows, label)
        objective = whole_numbers(self.pool.system.objective[columns].tolist())  # int64 if it fits
        return subproblem_of(self.pool, rows, columns, objective, sums)


def _labelled(members: tuple[Array, Array], label: int) -> Array:
    order, first = members
    return order[first[label] : first[label + 1]]


def _members(labels: Array, count: int) -> tuple[Array, Array]:
    """The indexes sorted by label, and where each label begins."""
    order = np.argsort(labels, kind="stable")
    return order, np.searchsorted(labels[order], np.arange(count + 1))


MAX_TOTAL = 2**40  # of the objective, so that a double holds each flow exactly


def bipartition(system: System) -> Array | None:
    """A side for each variable, if all rows are edges of a bipartite graph, as for knights."""
    matrix, count = system.matrix, system.variables
    only_pairs = (np.diff(matrix.indptr) == 2).all() and (matrix.data == 1).all()
    if system.sums or not only_pairs or (system.rhs != 1).any():
        return None
    if np.abs(system.objective).sum() >= MAX_TOTAL:
        return None
    one, other = matrix.indices.reshape(-1, 2).T
    if (system.pinned[one] & system.pinned[other]).any():  # no cut can prove infeasibility
        return None
    # Join each cell to its neighbours' twins. An odd cycle then joins a cell to its own twin.
    ends = np.concatenate([one, other]), np.concatenate([other, one]) + count
    twins = sparse.coo_array((np.ones(matrix.nnz, np.int8), ends), (2 * count, 2 * count))
    _, labels = csgraph.connected_components(twins, directed=False)
    if (labels[:count] == labels[count:]).any():
        return None
    sides: Array = labels[:count] < labels[count:]
    return sides


def solve_by_min_cut(system: System, on_first_side: Array) -> tuple[Array, Duals]:
    """An optimal solution from a minimum cut. The flow on each edge is the dual of its row."""
    from ortools.graph.python import max_flow

    objective = system.objective.clip(0)
    unlimited = int(objective.sum()) + 1
    objective = np.where(system.pinned, unlimited, objective)
    cells = np.arange(system.variables)
    source, sink = system.variables, system.variables + 1
    one, other = system.matrix.indices.reshape(-1, 2).T
    tails = np.where(on_first_side[one], one, other)
    solver = max_flow.SimpleMaxFlow()
    conflicts = solver.add_arcs_with_capacity(
        tails, one + other - tails, np.full(len(one), unlimited)
    )
    solver.add_arcs_with_capacity(
        np.where(on_first_side, source, cells), np.where(on_first_side, cells, sink), objective
    )
    solver.add_arc_with_capacity(source, sink, 0)  # so that both exist
    if solver.solve(source, sink) != solver.OPTIMAL:
        raise RuntimeError("OR-Tools' flow solver failed")
    is_reached = np.isin(cells, solver.get_source_side_min_cut())
    robots = (is_reached == on_first_side) & (objective > 0)
    return robots, Duals(np.arange(len(one)), solver.flows(conflicts).astype(float))
