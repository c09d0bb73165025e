"""What a tree asks of an LP solver, and HiGHS as one, kept warm from node to node."""

import math
from enum import IntEnum
from typing import Protocol

import highspy
import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.lp.safe_bounds import Domain, Multipliers, root_domain
from placebots.mip.system import System

# Gains are scaled down only until the median and the largest are this small, which leaves the
# least of them as far above HiGHS's tolerances as can be.
MEDIAN_COST, LARGEST_COST = 1e3, 1e10
OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
}
MANY_ROWS, ROWS_PER_SUM = 1500, 2.2
PREFERENCE = 2e-6  # added to a gain; just above HiGHS's tolerance
NO_FALL = 1e-3  # of the objective, to speak of
PROBE_PIVOTS = 100
PIVOTS_AT_ONCE = 4000


class End(IntEnum):
    OPTIMAL = 0
    BELOW_CUTOFF = 1
    INFEASIBLE = 2
    STOPPED = 3  # by time or pivots; the multipliers still give a bound
    FAILED = 4


class HoldsRows(Protocol):
    """An LP with some of a pool's rows."""

    pool: CutPool
    rows: Array

    def add_rows(self, rows: Array) -> None: ...

    def drop_rows(self, is_dropped: Array) -> None: ...

    def loose_rows(self) -> Array:
        """Which rows could go with no change to the solution or to the basis."""


class Relaxation(HoldsRows, Protocol):
    """Where blocks have sums, a block's row is the upper end of its sum's range."""

    box: Domain
    scale: float  # a gain of this size is 1 to the solver
    objective: float
    probes: tuple[int, int]  # how many columns to probe at a time, and how often each in all

    def move_to(self, box: Domain) -> None: ...

    def solve(self, cutoff: float) -> End:
        """It stops as soon as the objective is below `cutoff`, and else now and then."""

    def solution(self) -> tuple[Array, Multipliers]: ...

    def ray(self) -> Multipliers:
        """After an infeasible end, the multipliers that show it."""

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        """The objectives after a few pivots with each column below its value, and above."""

    def start_afresh(self) -> None: ...


def has_many_rows(system: System) -> bool:
    """So many, for its sums, that most are idle at any point. An LP then drops those too."""
    rows = len(system.rhs)
    return rows > MANY_ROWS or (system.sums > 0 and rows > ROWS_PER_SUM * system.sums)


def first_rows(pool: CutPool) -> Array:
    own = np.arange(pool.own_rows)
    return np.setdiff1d(own, pool.system.block_row) if pool.system.sums else own


def sum_equations(system: System) -> Matrix:
    """For each block, its robots less its sum, which is 0."""
    return sparse.hstack([system.blocks, -sparse.eye_array(system.sums)], format="csr")


_ENDS = {
    highspy.HighsModelStatus.kOptimal: End.OPTIMAL,
    highspy.HighsModelStatus.kObjectiveBound: End.BELOW_CUTOFF,
    highspy.HighsModelStatus.kInfeasible: End.INFEASIBLE,
    highspy.HighsModelStatus.kTimeLimit: End.STOPPED,
    highspy.HighsModelStatus.kIterationLimit: End.STOPPED,
}


class Highs:
    """It holds the equation of each block's sum, and then the pool's rows in `rows`."""

    probes = 4, 1

    def __init__(self, pool: CutPool, limits: Limits) -> None:
        self.pool = pool
        self._effort = limits
        system = pool.system
        self._sums = system.sums
        self.box = root_domain(system)
        gains = np.concatenate([system.gains.astype(float), np.zeros(self._sums)])
        sizes = np.abs(gains[gains != 0]) if gains.any() else np.ones(1)
        self.scale = max(1.0, np.median(sizes) / MEDIAN_COST, sizes.max() / LARGEST_COST)
        self.objective = math.inf
        self._costs = -gains / self.scale
        self._preferred: Array | None = None
        self._other_optima: list[list[float]] = []
        self._highs = highspy.Highs()
        for option, value in OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.addVars(len(gains), self.box.lower, self.box.upper)
        self._set_costs(self._costs)
        if self._sums:
            self._add(sum_equations(system), np.zeros(self._sums), np.zeros(self._sums))
        self.rows = np.zeros(0, np.int64)
        self.add_rows(first_rows(pool))

    def _add(self, matrix: Matrix, lower: Array, upper: Array) -> None:
        parts = matrix.indptr[:-1], matrix.indices, matrix.data.astype(float)
        status = self._highs.addRows(len(lower), lower, upper, matrix.nnz, *parts)
        if status == highspy.HighsStatus.kError:
            raise RuntimeError("HiGHS refuses a row")

    def _set_costs(self, costs: Array) -> None:
        self._highs.changeColsCost(len(costs), np.arange(len(costs)), costs)

    def add_rows(self, rows: Array) -> None:
        matrix = self.pool.matrix[rows]
        sizes = self.pool.sizes[rows]
        matrix.data = matrix.data / np.repeat(sizes, np.diff(matrix.indptr))
        self._add(matrix, np.full(len(rows), -math.inf), self.pool.rhs[rows] / sizes)
        self.rows = np.concatenate([self.rows, rows])

    def drop_rows(self, is_dropped: Array) -> None:
        places = np.flatnonzero(is_dropped) + self._sums
        self._highs.deleteRows(len(places), places)
        self.rows = self.rows[~is_dropped]

    def loose_rows(self) -> Array:
        basic = self._highs.getBasicVariables()[1]
        is_basic = np.zeros(self._sums + len(self.rows), bool)
        is_basic[-1 - basic[basic < 0]] = True
        return is_basic[self._sums :]

    def move_to(self, box: Domain) -> None:
        changed = np.flatnonzero((box.lower != self.box.lower) | (box.upper != self.box.upper))
        self._highs.changeColsBounds(len(changed), changed, box.lower[changed], box.upper[changed])
        self.box = box

    def solve(self, cutoff: float) -> End:
        end = self._run(cutoff, PIVOTS_AT_ONCE)
        self.objective = self._objective()
        self._other_optima.clear()
        return end

    def _run(self, cutoff: float, pivots: int) -> End:
        highs = self._highs
        seconds = max(self._effort.seconds_left, 0.001)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.setOptionValue("objective_bound", -cutoff / self.scale)
        highs.setOptionValue("simplex_iteration_limit", pivots)
        highs.run()
        done = max(highs.getInfoValue("simplex_iteration_count")[1], 0)
        self._effort.work += 6e-5 * done + 3e-4 + 2e-7 * highs.getNumNz()
        return _ENDS.get(highs.getModelStatus(), End.FAILED)

    def _objective(self) -> float:
        return -float(self._highs.getObjectiveValue()) * self.scale

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        """A probe that loses nothing gives another optimum, which may answer later probes."""
        objectives = np.full((2, len(columns)), self.objective)
        for place, column in enumerate(columns.tolist()):
            lower, upper = self.box.lower[column], self.box.upper[column]
            at = math.floor(values[place])
            if any(abs(other[column] - at - 0.5) > 0.4999 for other in self._other_optima):
                continue
            for side, ends in enumerate([(lower, at), (at + 1, upper)]):
                self._highs.changeColBounds(column, *ends)
                end = self._run(cutoff, PROBE_PIVOTS)
                objectives[side, place] = -math.inf if end == End.INFEASIBLE else self._objective()
                if end == End.OPTIMAL and objectives[side, place] > self.objective - NO_FALL:
                    self._other_optima.append(self._highs.getSolution().col_value)
            self._highs.changeColBounds(column, lower, upper)
        return objectives

    def start_afresh(self) -> None:
        self._highs.clearSolver()

    def prefer(self, point: Array) -> None:
        """Break ties in favour of this point, so that the LP is fractional only where it gains."""
        if point is not self._preferred:
            self._preferred = point
            self._costs[: len(point)] = -self.pool.system.gains.astype(float) / self.scale
            self._costs[: len(point)] -= PREFERENCE * (point > 0)
            self._set_costs(self._costs)

    def solution(self) -> tuple[Array, Multipliers]:
        solution = self._highs.getSolution()
        duals = np.array(solution.row_dual) * -self.scale
        on_sums = np.zeros(0)
        if self._sums:
            on_sums = np.array(solution.col_dual[-self._sums :]) * -self.scale
        return np.array(solution.col_value), self._multipliers(duals, on_sums)

    def ray(self) -> Multipliers:
        ray = -np.array(self._highs.getDualRay()[2])
        ray /= np.abs(ray).max(initial=0) or 1
        found = self._multipliers(ray, np.zeros(0))
        if not self._sums or len(ray) < self._sums:
            return found
        charged = (found.values @ self.pool.matrix[self.rows])[-self._sums :]
        return found._replace(on_sums=ray[: self._sums] - charged)

    def strict_multipliers(self, point: Array) -> Multipliers | None:
        """With gains of more digits than a double, rounding errors can keep a whole point open.

        Multipliers that prove it best for slightly hostile gains have a margin that hides them.
        """
        hostile = np.where(point > 0, -1e-5, 1e-5)
        hostile[self.pool.system.variables :] = 0
        self._set_costs(self._costs - hostile)
        found = self.solution()[1] if self.solve(-math.inf) == End.OPTIMAL else None
        self._set_costs(self._costs)
        return found

    def _multipliers(self, duals: Array, on_sums: Array) -> Multipliers:
        is_whole = len(duals) == self._sums + len(self.rows)
        if not (is_whole and np.isfinite(duals).all() and np.isfinite(on_sums).all()):
            return Multipliers(self.rows, np.zeros(len(self.rows)))
        return Multipliers(self.rows, duals[self._sums :] / self.pool.sizes[self.rows], on_sums)
