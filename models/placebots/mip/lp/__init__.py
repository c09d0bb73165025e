"""The interface of an LP solver, and HiGHS behind it, warm-started from node to node."""

import math
from typing import Protocol

import highspy
import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.lp.safe_bounds import Domain, Duals, LpStatus, root_domain
from placebots.mip.parameters import LP
from placebots.mip.system import System

OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
}
MIN_DEGRADATION = 1e-3  # a smaller fall of the objective counts as none


class RowHolder(Protocol):
    """An LP with some of a pool's rows."""

    pool: CutPool
    rows: Array

    def add_rows(self, rows: Array) -> None: ...

    def drop_rows(self, is_dropped: Array) -> None: ...

    def basic_rows(self) -> Array:
        """Which rows are basic, and so can go with no change to the solution."""


class Relaxation(RowHolder, Protocol):
    """A node's LP. Where blocks have sums, a block's row is the upper bound of its sum."""

    domain: Domain
    scale: float  # a cost of this size is 1 to the solver
    objective: float
    probes: tuple[int, int]  # how many columns to probe at a time, and how often each in all

    def move_to(self, domain: Domain) -> None: ...

    def solve(self, cutoff: float) -> LpStatus:
        """It stops once the objective is below `cutoff`, and after a limited number of pivots."""

    def solution(self) -> tuple[Array, Duals]: ...

    def ray(self) -> Duals:
        """The Farkas ray of an infeasible LP."""

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        """Strong branching: the objectives of each column's two children, after a few pivots."""

    def reset_basis(self) -> None: ...


def has_many_rows(system: System) -> bool:
    """Most rows are slack at any point, so the LP lets the model's rows age out too."""
    rows = len(system.rhs)
    return rows > LP.many_rows or (system.sums > 0 and rows > LP.many_rows_per_sum * system.sums)


def initial_rows(pool: CutPool) -> Array:
    own = np.arange(pool.model_rows)
    return np.setdiff1d(own, pool.system.block_row) if pool.system.sums else own


def sum_equations(system: System) -> Matrix:
    """For each block, its robots less its sum, which is 0."""
    return sparse.hstack([system.blocks, -sparse.eye_array(system.sums)], format="csr")


_STATUSES = {
    highspy.HighsModelStatus.kOptimal: LpStatus.OPTIMAL,
    highspy.HighsModelStatus.kObjectiveBound: LpStatus.BELOW_CUTOFF,
    highspy.HighsModelStatus.kInfeasible: LpStatus.INFEASIBLE,
    highspy.HighsModelStatus.kTimeLimit: LpStatus.STOPPED,
    highspy.HighsModelStatus.kIterationLimit: LpStatus.STOPPED,
}


class Highs:
    """It holds the equation of each block's sum, and then the pool's rows in `rows`."""

    probes = 4, 1

    def __init__(self, pool: CutPool, limits: Limits) -> None:
        self.pool = pool
        self._limits = limits
        system = pool.system
        self._sums = system.sums
        self.domain = root_domain(system)
        objective = np.concatenate([system.objective.astype(float), np.zeros(self._sums)])
        sizes = np.abs(objective[objective != 0]) if objective.any() else np.ones(1)
        self.scale = max(1.0, np.median(sizes) / LP.median_cost, sizes.max() / LP.largest_cost)
        self.objective = math.inf
        self._costs = -objective / self.scale
        self._preferred: Array | None = None
        self._other_optima: list[list[float]] = []
        self._highs = highspy.Highs()
        for option, value in OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.addVars(len(objective), self.domain.lower, self.domain.upper)
        self._set_costs(self._costs)
        if self._sums:
            self._add(sum_equations(system), np.zeros(self._sums), np.zeros(self._sums))
        self.rows = np.zeros(0, np.int64)
        self.add_rows(initial_rows(pool))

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

    def basic_rows(self) -> Array:
        basic = self._highs.getBasicVariables()[1]
        is_basic = np.zeros(self._sums + len(self.rows), bool)
        is_basic[-1 - basic[basic < 0]] = True
        return is_basic[self._sums :]

    def move_to(self, domain: Domain) -> None:
        changed = np.flatnonzero(
            (domain.lower != self.domain.lower) | (domain.upper != self.domain.upper)
        )
        self._highs.changeColsBounds(
            len(changed), changed, domain.lower[changed], domain.upper[changed]
        )
        self.domain = domain

    def solve(self, cutoff: float) -> LpStatus:
        end = self._run(cutoff, LP.highs_pivots_per_call)
        self.objective = self._objective()
        self._other_optima.clear()
        return end

    def _run(self, cutoff: float, pivots: int) -> LpStatus:
        highs = self._highs
        seconds = max(self._limits.seconds_left, 0.001)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.setOptionValue("objective_bound", -cutoff / self.scale)
        highs.setOptionValue("simplex_iteration_limit", pivots)
        highs.run()
        done = max(highs.getInfoValue("simplex_iteration_count")[1], 0)
        self._limits.work += 6e-5 * done + 3e-4 + 2e-7 * highs.getNumNz()
        return _STATUSES.get(highs.getModelStatus(), LpStatus.FAILED)

    def _objective(self) -> float:
        return -float(self._highs.getObjectiveValue()) * self.scale

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        """A probe with no degradation gives another optimum, which may answer later probes."""
        objectives = np.full((2, len(columns)), self.objective)
        for place, column in enumerate(columns.tolist()):
            lower, upper = self.domain.lower[column], self.domain.upper[column]
            at = math.floor(values[place])
            if any(abs(other[column] - at - 0.5) > 0.4999 for other in self._other_optima):
                continue
            for side, ends in enumerate([(lower, at), (at + 1, upper)]):
                self._highs.changeColBounds(column, *ends)
                end = self._run(cutoff, LP.highs_probe_pivots)
                reached = -math.inf if end == LpStatus.INFEASIBLE else self._objective()
                objectives[side, place] = reached
                if end == LpStatus.OPTIMAL and reached > self.objective - MIN_DEGRADATION:
                    self._other_optima.append(self._highs.getSolution().col_value)
            self._highs.changeColBounds(column, lower, upper)
        return objectives

    def reset_basis(self) -> None:
        self._highs.clearSolver()

    def prefer(self, point: Array) -> None:
        """Break ties in favour of this point, so that the LP is fractional only where that pays."""
        if point is not self._preferred:
            self._preferred = point
            self._costs[: len(point)] = -self.pool.system.objective.astype(float) / self.scale
            self._costs[: len(point)] -= LP.tie_break * (point > 0)
            self._set_costs(self._costs)

    def solution(self) -> tuple[Array, Duals]:
        solution = self._highs.getSolution()
        row_duals = np.array(solution.row_dual) * -self.scale
        on_sums = np.zeros(0)
        if self._sums:
            on_sums = np.array(solution.col_dual[-self._sums :]) * -self.scale
        return np.array(solution.col_value), self._duals_of(row_duals, on_sums)

    def ray(self) -> Duals:
        ray = -np.array(self._highs.getDualRay()[2])
        ray /= np.abs(ray).max(initial=0) or 1
        found = self._duals_of(ray, np.zeros(0))
        if not self._sums or len(ray) < self._sums:
            return found
        charged = (found.values @ self.pool.matrix[self.rows])[-self._sums :]
        return found._replace(on_sums=ray[: self._sums] - charged)

    def refine(self) -> tuple[Array, Duals] | None:
        """Iterative refinement of an optimum, for costs that have more digits than a double.

        Each round solves the LP again for the exact reduced costs, magnified and clipped. The duals
        are Python's integers, over `LP.refined_denominator`.
        """
        system, sums, highs = self.pool.system, self._sums, self._highs
        equations = [sum_equations(system).astype(np.int64)] if sums else []
        matrix = sparse.vstack([*equations, self.pool.matrix[self.rows]], format="coo")
        sizes = np.concatenate([np.ones(sums), self.pool.sizes[self.rows]])
        costs = np.append(system.objective, np.zeros(sums, int)).astype(object)
        costs *= LP.refined_denominator

        def charges(duals: Array) -> Array:
            total = np.zeros(len(costs), object)
            np.add.at(total, matrix.col, duals[matrix.row] * matrix.data.astype(object))
            return total

        scale, settled = self.scale * LP.refined_denominator, np.zeros(len(sizes), object)
        is_optimal, is_last = True, False
        while is_optimal:
            solution = highs.getSolution()
            found = np.array(solution.row_dual) * -scale / sizes
            found[sums:] = found[sums:].clip(0)
            duals = settled + np.array(list(map(round, found.tolist())), object)
            reduced = costs - charges(duals)
            if is_last:
                break
            most = math.ceil(scale * LP.refined_clip)
            movable = np.minimum(duals, most)
            movable[:sums] = 0
            settled, scale = duals - movable, most / LP.largest_cost * 10
            self._set_costs((reduced.clip(-most, most) + charges(movable)).astype(float) / -scale)
            is_optimal = self._run(-math.inf, LP.highs_pivots_per_call) == LpStatus.OPTIMAL
            is_last = scale <= LP.refined_denominator
        self._set_costs(self._costs)
        refined = Duals(self.rows, duals[sums:], reduced[system.variables :])
        return (np.array(solution.col_value), refined) if is_optimal else None

    def _duals_of(self, row_duals: Array, on_sums: Array) -> Duals:
        is_complete = len(row_duals) == self._sums + len(self.rows)
        if not (is_complete and np.isfinite(row_duals).all() and np.isfinite(on_sums).all()):
            return Duals(self.rows, np.zeros(len(self.rows)))
        return Duals(self.rows, row_duals[self._sums :] / self.pool.sizes[self.rows], on_sums)
