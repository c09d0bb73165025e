"""What a search is given: rows over variables of 0s and 1s, and the gains to maximise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from placebots.arrays import Array, Matrix

# A bound on the gain: a whole number, or minus infinity where no point is legal.
Bound = int | float
NO_PLACEMENT = -math.inf

T = TypeVar("T")


@dataclass(frozen=True)
class System:
    """Maximise `gains · v` with `matrix · (v, sums) ≤ rhs` and `v ≥ pinned`.

    The first `cells` variables are chosen freely: they are the robots. Each later one follows from
    those before it, and is 1 where the rows that end with it allow that. `sums` are `blocks · v`,
    the forms worth splitting on. The matrix has a column for every sum, or for none.
    """

    gains: Array  # int64, or Python's integers where those would overflow
    pinned: Array
    cells: int
    matrix: Matrix
    rhs: Array
    blocks: Matrix  # of 0s and 1s
    block_row: Array  # the row that limits each block, or -1

    def __getstate__(self) -> dict[str, Any]:
        """It travels without what was worked out from it."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def variables(self) -> int:
        return len(self.gains)

    @property
    def sums(self) -> int:
        return int(self.matrix.shape[1]) - self.variables

    @cached_property
    def mean_gain(self) -> float:
        """The mean size of the gains that are not 0, as a unit for tolerances and temperatures."""
        gains = self.gains.astype(float)
        return float(np.abs(gains[gains != 0]).mean()) if gains.any() else 1.0

    @property
    def impossible_row(self) -> int | None:
        """One that asks for robots, and has no variable."""
        is_impossible = (np.diff(self.matrix.indptr) == 0) & (self.rhs < 0)
        return int(is_impossible.argmax()) if is_impossible.any() else None

    @cached_property
    def budget_rows(self) -> Array:
        """The rows that allow only so many robots in all."""
        is_full = np.diff(self.matrix.indptr) == self.cells
        rows = np.flatnonzero(is_full & (self.rhs >= 0) & (self.rhs < self.cells))
        ones = (self.matrix[rows][:, : self.cells] == 1).sum(axis=1)
        return np.extract(ones == self.cells, rows)

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    def once(self, derive: Callable[["System"], T]) -> T:
        """`derive(self)`, which is worked out on the first call and then kept."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        derived: T = self._derived[derive]
        return derived

    def with_sums(self, point: Array) -> Array:
        """A value for each column of the matrix."""
        return np.concatenate([point, self.blocks @ point]) if self.sums else point

    def spelled_out(self, matrix: Matrix) -> Matrix:
        """Rows over the variables alone."""
        if not self.sums:
            return matrix
        return (matrix[:, : self.variables] + matrix[:, self.variables :] @ self.blocks).tocsr()

    @cached_property
    def _barring(self) -> tuple[Array, Array, Array]:
        """Each row whose last following variable is positive there, that variable, and its size."""
        following = self.matrix[:, self.cells : self.variables].sorted_indices()
        rows = np.flatnonzero(np.diff(following.indptr))
        last = following.indptr[rows + 1] - 1
        bars = following.data[last] > 0
        return rows[bars], self.cells + following.indices[last[bars]], following.data[last[bars]]

    def completed(self, robots: Array) -> Array | None:
        """The values of all variables for these robots, or None if they break a row."""
        point = np.zeros(self.variables, np.int64)
        point[: self.cells] = robots
        slack = self.rhs - self.matrix @ self.with_sums(point)
        while self.variables > self.cells:  # one variable may follow from another
            rows, variables, sizes = self._barring
            later = point.copy()
            later[self.cells :] = 1
            later[variables[sizes * (1 - point[variables]) > slack[rows]]] = 0
            if (later == point).all():
                break
            point = later
            slack = self.rhs - self.matrix @ self.with_sums(point)
        return None if (slack < 0).any() or (point < self.pinned).any() else point

    def value(self, point: Array) -> int:
        return int(self.gains[point > 0].sum())
