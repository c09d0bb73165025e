"""The binary program that the solver is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from placebots.arrays import Array, Matrix

# A bound on the objective: an integer, or minus infinity if the system is infeasible.
Bound = int | float
NO_PLACEMENT = -math.inf

T = TypeVar("T")


@dataclass(frozen=True)
class System:
    """Maximise `objective · v` subject to `matrix · (v, sums) ≤ rhs`, `v ≥ pinned`, v binary.

    The first `cells` variables are the decisions: the robots. Each later one is *implied* by those
    before it, and is 1 where the rows that end with it allow that. `sums` are `blocks · v`, the
    linear forms worth branching on. The matrix has a column for every sum, or for none.
    """

    objective: Array  # int64, or Python's integers where those would overflow
    pinned: Array
    cells: int
    matrix: Matrix
    rhs: Array
    blocks: Matrix  # of 0s and 1s
    block_row: Array  # the row that limits each block, or -1

    def __getstate__(self) -> dict[str, Any]:
        """Cached data is not pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def variables(self) -> int:
        return len(self.objective)

    @property
    def sums(self) -> int:
        return int(self.matrix.shape[1]) - self.variables

    @cached_property
    def objective_scale(self) -> float:
        """The mean size of the nonzero objective coefficients: the unit of gaps and tolerances."""
        objective = self.objective.astype(float)
        return float(np.abs(objective[objective != 0]).mean()) if objective.any() else 1.0

    @property
    def impossible_row(self) -> int | None:
        """An empty row with a negative right-hand side, if there is one."""
        is_impossible = (np.diff(self.matrix.indptr) == 0) & (self.rhs < 0)
        return int(is_impossible.argmax()) if is_impossible.any() else None

    @cached_property
    def budget_rows(self) -> Array:
        """The cardinality constraints over all robots."""
        is_full = np.diff(self.matrix.indptr) == self.cells
        rows = np.flatnonzero(is_full & (self.rhs >= 0) & (self.rhs < self.cells))
        ones = (self.matrix[rows][:, : self.cells] == 1).sum(axis=1)
        return np.extract(ones == self.cells, rows)

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def once(self, derive: Callable[["System"], T]) -> T:
        """`derive(self)`, cached."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        derived: T = self._derived[derive]
        return derived

    def with_sums(self, point: Array) -> Array:
        """A value for each column of the matrix."""
        return np.concatenate([point, self.blocks @ point]) if self.sums else point

    def expand_sums(self, matrix: Matrix) -> Matrix:
        """The same rows over the variables alone."""
        if not self.sums:
            return matrix
        return (matrix[:, : self.variables] + matrix[:, self.variables :] @ self.blocks).tocsr()

    @cached_property
    def _forcing_rows(self) -> tuple[Array, Array, Array]:
        """The rows that can force an implied variable to 0, with it and its coefficient."""
        implied = self.matrix[:, self.cells : self.variables].sorted_indices()
        rows = np.flatnonzero(np.diff(implied.indptr))
        last = implied.indptr[rows + 1] - 1
        bars = implied.data[last] > 0
        return rows[bars], self.cells + implied.indices[last[bars]], implied.data[last[bars]]

    def complete(self, robots: Array) -> Array | None:
        """The full solution for these robots, or None if it is infeasible."""
        point = np.zeros(self.variables, np.int64)
        point[: self.cells] = robots
        slack = self.rhs - self.matrix @ self.with_sums(point)
        while self.variables > self.cells:  # one implied variable may imply another
            rows, variables, sizes = self._forcing_rows
            later = point.copy()
            later[self.cells :] = 1
            later[variables[sizes * (1 - point[variables]) > slack[rows]]] = 0
            if (later == point).all():
                break
            point = later
            slack = self.rhs - self.matrix @ self.with_sums(point)
        return None if (slack < 0).any() or (point < self.pinned).any() else point

    def value(self, point: Array) -> int:
        return int(self.objective[point > 0].sum())
