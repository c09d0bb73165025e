"""PDHG, for the duals of an LP that is too large for the simplex method.

This is the primal-dual hybrid gradient method, with diagonal steps and Halpern's restarts. Any
nonnegative duals prove a bound, so it may be stopped at any time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, Sparse, sparse_rows
from placebots.jit import subroutine, vectorized
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.lp import sum_equations
from placebots.mip.lp.safe_bounds import NO_DUALS, Duals, root_domain
from placebots.mip.parameters import PDHG
from placebots.mip.system import System

ITERATIONS = 40  # between two evaluations of the bound


class _Side(NamedTuple):
    """The primal or the dual iterate."""

    matrix: Sparse  # for each of its entries, the coefficients of the other side's
    constants: Array  # costs, or right-hand sides
    lower: Array
    upper: Array
    step: Array
    now: Array
    anchor: Array
    latest: Array


class Pdhg:
    """`bound` is what `best` proves, in floating point. The sums' equations come before `rows`."""

    def __init__(self, pool: CutPool, limits: Limits) -> None:
        self.pool = pool
        self._limits = limits
        system = pool.system
        self._scale = system.objective_scale
        self._costs = system.objective.astype(float) / self._scale
        self._below_every_point = self._costs.clip(max=0).sum() - 1
        self._weight = 1.0  # how much longer the dual steps are than the primal ones
        self.rows = np.arange(pool.model_rows)
        self.bound = math.inf
        self.best = NO_DUALS
        self.point = root_domain(system).lower.astype(float)
        self._duals = np.zeros(system.sums + len(self.rows))
        if system.variables > system.cells:
            self._start_from_weights()
        self._is_built = False
        self.iterations = 0
        self._iterations = self._since_restart = self._iterations_to_improve = 0

    def _start_from_weights(self) -> None:
        """Where watched cells count, each one's weight is a good first dual for its row."""
        system = self.pool.system
        limited = system.matrix[:, system.cells : system.variables]
        values = (limited > 0) @ self._costs[system.cells :] / limited.sum(axis=1).clip(1)
        self._keep_if_better(values.clip(0))
        values = self.best.values / self._scale
        on_sums = (values @ system.matrix)[system.variables :]
        self._duals = np.concatenate([on_sums, values * self.pool.sizes])

    def add_rows(self, rows: Array) -> None:
        self.rows = np.concatenate([self.rows, rows])
        self._duals = np.concatenate([self._duals, np.zeros(len(rows))])
        self._is_built = False

    def drop_rows(self, is_dropped: Array) -> None:
        self.rows = self.rows[~is_dropped]
        self._duals = np.delete(self._duals, self.pool.system.sums + np.flatnonzero(is_dropped))
        self._is_built = False

    def basic_rows(self) -> Array:
        return self._duals[self.pool.system.sums :] <= 0

    @property
    def duals(self) -> Duals:
        values = self._duals[self.pool.system.sums :] / self.pool.sizes[self.rows]
        return Duals(self.rows, values * self._scale)

    def _build(self) -> None:
        system, sizes = self.pool.system, self.pool.sizes[self.rows]
        matrix = sparse.diags_array(1 / sizes) @ self.pool.matrix[self.rows]
        matrix = _through_sums(matrix, self.rows, system)
        on_columns, on_own_rows = system.once(_magnitudes)
        on_rows = np.append(on_own_rows, 1)[self.rows.clip(max=self.pool.model_rows)]
        if system.sums:
            matrix = sparse.vstack([sum_equations(system), matrix], format="csr")
            on_rows = np.concatenate([np.ones(system.sums), on_rows])
        lower, upper = (side.astype(float) for side in root_domain(system)[:2])
        upper[system.variables :] = math.inf  # so that the blocks' own rows get duals
        self._primal = _Side(
            sparse_rows(matrix.T.tocsr(), np.float32),
            np.concatenate([self._costs, np.zeros(system.sums)]),
            lower,
            upper,
            on_columns / (on_rows @ abs(matrix)).clip(1e-3),
            *(self.point.copy() for _ in range(3)),
        )
        self._dual = _Side(
            sparse_rows(matrix, np.float32),
            np.concatenate([np.zeros(system.sums), self.pool.rhs[self.rows] / sizes]),
            np.repeat([-math.inf, 0], [system.sums, len(sizes)]),
            np.full(len(self._duals), math.inf),
            on_rows / (abs(matrix) @ on_columns).clip(1e-3),
            *(self._duals.copy() for _ in range(3)),
        )
        self.point, self._duals = self._primal.latest, self._dual.latest
        self._work = 2e-9 * matrix.nnz + 6e-9 * sum(matrix.shape)
        self._limits.work += 60 * self._work
        self._is_built = True
        self._iterations = self._since_restart = self._iterations_to_improve = 0
        self._last_improvement = math.inf  # the bound after that many iterations

    @property
    def is_infeasible(self) -> bool:
        """The bound is below any objective value, so the duals are a Farkas ray."""
        return bool(self.bound < self._below_every_point * self._scale)

    @property
    def has_converged(self) -> bool:
        """The second half of the iterations has hardly improved the bound."""
        is_flat = self._iterations > 2 * self._iterations_to_improve + PDHG.min_iterations
        return self.is_infeasible or (self._is_built and is_flat)

    def advance(self) -> None:
        if not self._is_built:
            self._build()
        _iterate(self._primal, self._dual, self._weight, self._since_restart)
        self._limits.work += (ITERATIONS + 10) * self._work + 3e-4
        self.iterations += ITERATIONS
        self._iterations += ITERATIONS
        self._since_restart += ITERATIONS
        self._keep_if_better(self.duals.values / self._scale)
        if self.bound < self._last_improvement - PDHG.min_improvement * self._scale:
            self._last_improvement = self.bound
            self._iterations_to_improve = self._iterations
        if self._since_restart >= PDHG.restart_share * self._iterations:
            self._restart()

    def _restart(self) -> None:
        sides = self._primal, self._dual
        primal, dual = (
            math.sqrt(((side.latest - side.anchor) ** 2 / side.step).sum()) for side in sides
        )
        if primal > 1e-9 and dual > 1e-9:
            self._weight = math.sqrt(self._weight * dual / primal)
        for side in sides:
            side.now[:] = side.anchor[:] = side.latest
        self._since_restart = 0

    def _keep_if_better(self, values: Array) -> None:
        """Keep these duals if they improve the bound. Scaling them often does."""
        pool, system, objective = self.pool, self.pool.system, self._costs
        # A row that holds every robot, such as a budget, would move too slowly on its own.
        for place in np.flatnonzero(np.isin(self.rows, system.budget_rows)):
            values[place] = 0
            reduced = (objective - pool.combine(self.rows, values))[: system.cells]
            rank = system.cells - 1 - system.rhs[self.rows[place]]
            values[place] = max(np.partition(reduced, rank)[rank], 0)
        combine = pool.combine(self.rows, values)
        dual_objective = values @ pool.rhs[self.rows]

        def bound(factor: float) -> float:
            reduced = objective - factor * combine
            return float(
                factor * dual_objective
                + reduced.clip(0).sum()
                + reduced[system.pinned].clip(max=0).sum()
            )

        factor = 1.0
        least = bound(factor)
        for step in PDHG.scalings:
            # If the LP is infeasible, the bound falls without end.
            while least >= self._below_every_point:
                if (tried := bound(factor * step)) >= least - 1e-6:
                    break
                factor *= step
                least = tried
        if (found := least * self._scale) < self.bound:
            self.bound = found
            self.best = Duals(self.rows, values * factor * self._scale)


def _through_sums(matrix: Matrix, rows: Array, system: System) -> Matrix:
    """A block's row needs only one term, where the block has a sum."""
    _, places, blocks = np.intersect1d(rows, system.block_row[: system.sums], return_indices=True)
    is_other = np.ones(len(rows))
    is_other[places] = 0
    sums = np.ones(len(places)), (places, system.variables + blocks)
    return sparse.diags_array(is_other) @ matrix + sparse.csr_array(sums, matrix.shape)


def _magnitudes(system: System) -> tuple[Array, Array]:
    """Estimates of each column's value and each row's dual, to precondition the steps.

    A long block shares one robot among its cells, and one dual among the rows that hold its sum.
    The root of its length is a mean between that and a vertex, where one cell has it all.
    """
    blocks = system.blocks
    lengths = np.diff(blocks.indptr)
    on_cells = ((lengths @ blocks).clip(1) / blocks.sum(axis=0).clip(1)) ** -0.5
    through = abs(system.matrix[:, system.variables :]).sign()
    on_rows = ((through @ through.sum(axis=0)).clip(1) / through.sum(axis=1).clip(1)) ** -0.5
    return np.concatenate([on_cells, np.ones(system.sums)]), on_rows


@vectorized
def _iterate(primal: _Side, dual: _Side, weight: float, done: int) -> None:
    """Step, reflect, and pull towards the anchor by a share that shrinks."""
    for iteration in range(done, done + ITERATIONS):
        pull = 1 / (iteration + 2)
        _reflect(primal, dual.now, 1 / weight)
        _reflect(dual, primal.now, -weight)
        for side in (primal, dual):
            for at in range(len(side.now)):
                side.now[at] += pull * (side.anchor[at] - side.now[at])


@subroutine
def _reflect(side: _Side, other: Array, length: float) -> None:
    start, column, value = side.matrix
    for at in range(len(side.now)):
        slope = side.constants[at]
        for entry in range(start[at], start[at + 1]):
            slope -= value[entry] * other[column[entry]]
        moved = side.now[at] + length * side.step[at] * slope
        side.latest[at] = min(max(moved, side.lower[at]), side.upper[at])
        side.now[at] = 2 * side.latest[at] - side.now[at]
