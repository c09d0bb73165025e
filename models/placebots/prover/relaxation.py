"""A system's LP relaxation on HiGHS, kept warm from one node of a search to the next."""

import math
import time
from enum import Enum, auto

import highspy
import numpy as np

from placebots.prover.duality import Box, Multipliers, root_box
from placebots.prover.pool import Pool
from placebots.reduction.arrays import Array, Matrix

# Gains are scaled down only until the median and the largest are this small, which leaves the
# least of them as far above HiGHS's tolerances as can be.
MEDIAN_COST, LARGEST_COST = 1e3, 1e10
NOISE = 1e-9
UNLIMITED = 2**31 - 1
OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
}


class End(Enum):
    OPTIMAL = auto()
    BELOW_CUTOFF = auto()
    INFEASIBLE = auto()
    STOPPED = auto()  # by time or iterations; the multipliers still give a bound
    FAILED = auto()


_ENDS = {
    highspy.HighsModelStatus.kOptimal: End.OPTIMAL,
    highspy.HighsModelStatus.kObjectiveBound: End.BELOW_CUTOFF,
    highspy.HighsModelStatus.kInfeasible: End.INFEASIBLE,
    highspy.HighsModelStatus.kTimeLimit: End.STOPPED,
    highspy.HighsModelStatus.kIterationLimit: End.STOPPED,
}


class Relaxation:
    """HiGHS holds the equation of each block's sum, and then the pool's rows in `rows`.

    Where blocks have sums, a block's row is the upper end of its sum's range.
    """

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        system = pool.system
        self.sums = system.sums
        self.box = root_box(system)
        gains = np.concatenate([system.gains.astype(float), np.zeros(self.sums)])
        sizes = np.abs(gains[gains != 0]) if gains.any() else np.ones(1)
        self.scale = max(1.0, np.median(sizes) / MEDIAN_COST, sizes.max() / LARGEST_COST)
        self._costs = -gains / self.scale
        self._highs = highspy.Highs()
        for option, value in OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.addVars(len(gains), self.box.lower, self.box.upper)
        self.shift_gains(np.zeros(len(gains)))
        own = np.arange(pool.own_rows)
        if self.sums:
            self._add(system.sum_equations(), np.zeros(self.sums), np.zeros(self.sums))
            own = np.setdiff1d(own, system.block_row)
        self.rows = np.zeros(0, np.int64)
        self.add_rows(own)
        self.iterations = 0

    def _add(self, matrix: Matrix, lower: Array, upper: Array) -> None:
        parts = matrix.indptr[:-1], matrix.indices, matrix.data.astype(float)
        self._highs.addRows(len(lower), lower, upper, matrix.nnz, *parts)

    def add_rows(self, rows: Array) -> None:
        limits = self.pool.limits[rows].astype(float)
        self._add(self.pool.matrix[rows], np.full(len(rows), -math.inf), limits)
        self.rows = np.concatenate([self.rows, rows])

    def drop_rows(self, is_dropped: Array) -> None:
        places = np.flatnonzero(is_dropped) + self.sums
        self._highs.deleteRows(len(places), places)
        self.rows = self.rows[~is_dropped]

    def shift_gains(self, shifts: Array) -> None:
        """Solve for the true gains plus these."""
        costs = self._costs - shifts / self.scale
        self._highs.changeColsCost(len(costs), np.arange(len(costs)), costs)

    def move_to(self, box: Box) -> None:
        changed = np.flatnonzero((box.lower != self.box.lower) | (box.upper != self.box.upper))
        self._highs.changeColsBounds(len(changed), changed, box.lower[changed], box.upper[changed])
        self.box = box

    def solve(self, deadline: float, cutoff: float = -math.inf, pivots: int = UNLIMITED) -> End:
        """It stops as soon as the objective is known to be below `cutoff`."""
        highs = self._highs
        seconds = max(deadline - time.monotonic(), 0.001)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.setOptionValue("objective_bound", -cutoff / self.scale)
        highs.setOptionValue("simplex_iteration_limit", pivots)
        highs.run()
        self.iterations += highs.getInfoValue("simplex_iteration_count")[1]
        return _ENDS.get(highs.getModelStatus(), End.FAILED)

    def probe(self, column: int, lower: int, upper: int, cutoff: float, pivots: int) -> float:
        """The objective after a few pivots with one range changed."""
        self._highs.changeColBounds(column, lower, upper)
        end = self.solve(math.inf, cutoff, pivots)
        objective = -math.inf if end == End.INFEASIBLE else self.objective
        self._highs.changeColBounds(column, self.box.lower[column], self.box.upper[column])
        return objective

    def start_afresh(self) -> None:
        self._highs.clearSolver()

    @property
    def objective(self) -> float:
        return -float(self._highs.getObjectiveValue()) * self.scale

    def solution(self) -> tuple[Array, Multipliers]:
        solution = self._highs.getSolution()
        duals = np.array(solution.row_dual) * -self.scale
        multipliers = self._multipliers(duals)._replace(noise=NOISE * self.scale)
        return np.array(solution.col_value), multipliers

    def ray(self) -> Multipliers:
        """After an infeasible end, the multipliers that show it."""
        ray = np.array(self._highs.getDualRay()[2])
        return self._multipliers(-ray / (np.abs(ray).max(initial=0) or 1))

    def _multipliers(self, duals: Array) -> Multipliers:
        if len(duals) != self.sums + len(self.rows) or not np.isfinite(duals).all():
            duals = np.zeros(self.sums + len(self.rows))
        for_sums = duals[: self.sums] if self.sums else None
        return Multipliers(self.rows, duals[self.sums :], for_sums)
