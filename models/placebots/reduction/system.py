"""A program's rows in one matrix, and its parts that share no row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.program import Program
from placebots.values.certificate import Row


@dataclass(frozen=True)
class System:
    """Some or all of a program: maximise `gains · v` with `matrix · (v, sums) ≤ limits`.

    The rows come in the program's order: blocks, the goal's rows, then side constraints.
    """

    program: Program
    columns: Array  # each variable's number in the program
    rows: Array  # each row's number in the program
    matrix: Matrix
    limits: Array
    blocks: Matrix
    block_row: Array  # the row that limits each block, or -1

    @property
    def variables(self) -> int:
        return len(self.columns)

    @property
    def sums(self) -> int:
        """How many columns of the matrix stand for the robots in a block: all blocks, or none."""
        return int(self.matrix.shape[1]) - self.variables

    @cached_property
    def cells(self) -> int:
        """The first so many variables are robots."""
        return int(np.searchsorted(self.columns, self.program.cells))

    @cached_property
    def gains(self) -> Array:
        gains: Array = self.program.gains[self.columns]
        return gains

    @property
    def mean_gain(self) -> float:
        """The mean size of the gains that are not 0, as a unit for tolerances and temperatures."""
        gains = self.gains.astype(float)
        return float(np.abs(gains[gains != 0]).mean()) if gains.any() else 1.0

    @cached_property
    def pinned(self) -> Array:
        pinned: Array = self.program.pinned[self.columns]
        return pinned

    @cached_property
    def is_goal_row(self) -> Array:
        first = sum(len(rows.limits) for rows in self.program.hit_rows)
        count = sum(len(rows.limits) for rows in self.program.goal_rows)
        return (first <= self.rows) & (self.rows < first + count)

    @property
    def impossible_row(self) -> Row | None:
        """One that asks for robots, and has no open cell."""
        impossible = (np.diff(self.matrix.indptr) == 0) & (self.limits < 0)
        return self.name(int(impossible.argmax())) if impossible.any() else None

    def name(self, row: int) -> Any:
        number = int(self.rows[row])
        for family in self.program.families:
            if number < len(family.limits):
                break
            number -= len(family.limits)
        return self.program.name(family, number)

    def sum_equations(self) -> Matrix:
        """For each block, its robots less its sum, which is 0."""
        return sparse.hstack([self.blocks, -sparse.eye_array(self.sums)], format="csr")

    def spelled_out(self, matrix: Matrix) -> Matrix:
        """Rows over the variables alone."""
        if not self.sums:
            return matrix
        return (matrix[:, : self.variables] + matrix[:, self.variables :] @ self.blocks).tocsr()

    def charge(self, multipliers: Array) -> Array:
        """Each variable's coefficient in the sum of the rows, each times its multiplier."""
        total: Array = multipliers @ self.matrix
        if self.sums:
            total = total[: self.variables] + total[self.variables :] @ self.blocks
        return total

    def completed(self, robots: Array) -> Array | None:
        """The values of all variables for these robots, or None if they break a row."""
        point = np.zeros(self.variables, np.int64)
        point[: self.cells] = robots
        sums = self.blocks @ point
        if self.variables > self.cells:
            slack = -self.matrix @ (np.concatenate([point, sums]) if self.sums else point)
            own = self.matrix[:, self.cells : self.variables].tocoo()
            point[self.cells + own.col] = slack[own.row] >= own.data
        values = np.concatenate([point, sums]) if self.sums else point
        if (self.matrix @ values > self.limits).any() or (point < self.pinned).any():
            return None
        return point

    def value(self, point: Array) -> int:
        return int(self.gains[point > 0].sum())


def whole_system(program: Program) -> System:
    families = program.families
    blocks = program.blocks
    matrix = _stacked([rows.direct for rows in families], program.variables)
    if any(rows.through is not None for rows in families):
        through = [
            _empty(len(rows.limits), blocks.shape[0]) if rows.through is None else rows.through
            for rows in families
        ]
        matrix = sparse.hstack([matrix, _stacked(through, blocks.shape[0])], format="csr")
    limits = np.concatenate([np.zeros(0, np.int64), *(rows.limits for rows in families)])
    block_row = np.full(blocks.shape[0], -1)
    if program.hit_rows:
        crowded = np.diff(blocks.indptr) > program.problem.rules.per_block
        block_row[crowded] = np.arange(crowded.sum())
    columns = np.arange(program.variables)
    return System(program, columns, np.arange(len(limits)), matrix, limits, blocks, block_row)


def _empty(rows: int, columns: int) -> Matrix:
    return sparse.csr_array((rows, columns), dtype=np.int64)


def _stacked(matrices: list[Matrix], columns: int) -> Matrix:
    return sparse.vstack([_empty(0, columns), *matrices], format="csr")


class Parts:
    """The whole system's variables, blocks and rows, each labelled by its part."""

    def __init__(self, system: System) -> None:
        self.system = system
        direct = system.matrix[:, : system.variables]
        if system.sums:
            firsts = sparse.csr_array(system.blocks[:, :], copy=True)
            firsts.data[:] = 0
            firsts.data[firsts.indptr[:-1]] = 1
            firsts.eliminate_zeros()
            direct = abs(direct) + abs(system.matrix[:, system.variables :]) @ firsts
        links = sparse.vstack([system.blocks, direct], format="coo")
        nodes = system.variables + links.shape[0]
        ends = links.col, links.row + system.variables
        graph = sparse.coo_array((np.ones(links.nnz, np.int8), ends), (nodes, nodes))
        self.count, labels = csgraph.connected_components(graph, directed=False)
        cuts = [system.variables, system.variables + system.blocks.shape[0]]
        groups = np.split(labels, cuts)
        self.of_variable, _, self.of_row = groups
        self.sizes = np.bincount(self.of_variable, minlength=self.count)
        self._members = [_Members(each, self.count) for each in groups]

    def part(self, label: int) -> System:
        whole = self.system
        if self.count == 1:
            return whole
        columns, blocks, rows = (members.of(label) for members in self._members)
        variable_place, block_place, row_place = (members.place for members in self._members)
        width = len(columns)
        matrix = whole.matrix[rows]
        is_sum = matrix.indices >= whole.variables
        indices = np.empty_like(matrix.indices)
        indices[~is_sum] = variable_place[matrix.indices[~is_sum]]
        indices[is_sum] = width + block_place[matrix.indices[is_sum] - whole.variables]
        shape = len(rows), width + (len(blocks) if whole.sums else 0)
        own = whole.blocks[blocks]
        block_row = whole.block_row[blocks]
        block_row[block_row >= 0] = row_place[block_row[block_row >= 0]]
        return System(
            whole.program,
            columns,
            rows,
            sparse.csr_array((matrix.data, indices, matrix.indptr), shape),
            whole.limits[rows],
            sparse.csr_array(
                (own.data, variable_place[own.indices], own.indptr), (len(blocks), width)
            ),
            block_row,
        )


class _Members:
    """Who has each label, in order, and each one's place among those."""

    def __init__(self, labels: Array, count: int) -> None:
        self._order = np.argsort(labels, kind="stable")
        self._start = np.searchsorted(labels[self._order], np.arange(count + 1))
        self.place = np.empty(len(labels), np.int32)
        self.place[self._order] = np.arange(len(labels)) - self._start[labels[self._order]]

    def of(self, label: int) -> Array:
        return self._order[self._start[label] : self._start[label + 1]]


def two_sides(system: System) -> Array | None:
    """A side for each variable, if every row forbids just one pair with a cell on either side."""
    matrix, count = system.matrix, system.variables
    only_pairs = (np.diff(matrix.indptr) == 2).all() and (matrix.data == 1).all()
    if system.sums or not only_pairs or (system.limits != 1).any():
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
