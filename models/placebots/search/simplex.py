"""Our own dual simplex method, for LPs that are not large.

It goes on from the last basis at once, where a call to HiGHS has a large fixed cost. Every variable
has a range, so the start is dual feasible and there is no first phase.
"""

import math

import numpy as np
from scipy import sparse

from placebots.reduction.arrays import Array
from placebots.search import pivoting
from placebots.search.duality import Box, Multipliers, root_box
from placebots.search.effort import Effort
from placebots.search.kernels import sparse_rows
from placebots.search.pivoting import COST, FREE, IS_BASIC, LOWER, UPPER, VALUE, Basis, Forms
from placebots.search.pool import Pool
from placebots.search.relaxation import End, first_rows
from placebots.search.system import System

MAX_BASIS = 1000  # tight forms; past it, HiGHS's sparse factors beat an explicit inverse
MAX_GAIN = 10_000  # larger ones need a solver with more care for rounding errors
PERTURBATION = 1e-7  # of the mean gain: equal gains would make the method stall
PROBE_PIVOTS, CELLS_FOR_PIVOT = 12, 20  # at the least, and in a larger LP
PIVOTS_AT_ONCE = 1000
STALLED = 30  # pivots for one LP, for each variable
ROOM = 32  # for more tight forms, at the least


def fits(system: System) -> bool:
    is_small = min(system.variables, system.sums + len(system.limits)) <= MAX_BASIS
    return is_small and system.variables > 0 and np.abs(system.gains).max() <= MAX_GAIN


class Simplex:
    scale = 1.0
    probes = 6, 4

    def __init__(self, pool: Pool, effort: Effort) -> None:
        self.pool = pool
        self._effort = effort
        system = pool.system
        self.box = root_box(system)
        self.objective = math.inf
        self.rows = first_rows(pool)
        noise = np.random.default_rng(0).uniform(1, 2, system.variables)
        self._gains = system.gains + PERTURBATION * system.mean_gain * noise
        self._stuck = FREE  # the variable that showed the LP to be infeasible
        self._pivots = 0  # for the present LP
        self.start_afresh()

    def start_afresh(self) -> None:
        cells, columns = len(self._gains), len(self.box.lower)
        figures = np.zeros((6, columns))
        figures[:2] = self.box[:2]
        figures[COST, :cells] = self._gains
        figures[pivoting.WEIGHT] = figures[IS_BASIC, cells:] = 1
        nothing = np.zeros(0, np.int64)
        self._basis = _with_room(figures, nothing, nothing, np.zeros((0, 0)))
        rows, self.rows = self.rows, nothing
        self.add_rows(rows)

    def add_rows(self, rows: Array) -> None:
        figures = np.ones((6, len(rows)))
        figures[LOWER], figures[COST] = -math.inf, 0
        figures[UPPER] = self.pool.limits[rows] / self.pool.sizes[rows]
        first = len(self.box.lower) + len(self.rows)
        self._hold(np.concatenate([self.rows, rows]), np.hstack([self._basis.figures, figures]))
        if (self._basis.tight != FREE).any():
            pivoting.weigh(self._linked(), self._basis, first)

    def drop_rows(self, is_dropped: Array) -> None:
        figures, tight = self._basis.figures, self._basis.tight
        is_kept = np.concatenate([np.ones(len(self.box.lower), bool), ~is_dropped])
        self._hold(self.rows[~is_dropped], figures.compress(is_kept, axis=1))
        if figures[IS_BASIC, ~is_kept].all():
            tight[tight != FREE] = np.cumsum(is_kept)[tight[tight != FREE]] - 1
        else:
            self.start_afresh()

    def _hold(self, rows: Array, figures: Array) -> None:
        self.rows = rows
        self._basis = self._basis._replace(figures=figures, effect=np.zeros(figures.shape[1]))
        self._forms: Forms | None = None

    def _linked(self) -> Forms:
        if self._forms is None:
            pool, system = self.pool, self.pool.system
            blocks, rows = system.blocks, pool.matrix[self.rows]
            in_sums = blocks.indptr[system.sums]
            factors = rows.data / np.repeat(pool.sizes[self.rows], np.diff(rows.indptr))
            starts = np.zeros(system.variables, int), blocks.indptr[: system.sums]
            parts = (
                np.concatenate([np.ones(in_sums), factors]),
                np.concatenate([blocks.indices[:in_sums], rows.indices]),
                np.concatenate([*starts, in_sums + rows.indptr]),
            )
            links = sparse.csr_array(parts, (len(parts[2]) - 1, rows.shape[1]))
            both = sparse_rows(links, float), sparse_rows(links.tocsc(), float)
            self._forms = Forms(system.variables, *both)
            self._effort.work += 2e-4
        return self._forms

    def loose_rows(self) -> Array:
        return self._basis.figures[IS_BASIC, len(self.box.lower) :] > 0

    def move_to(self, box: Box) -> None:
        self.box = box
        self._basis.figures[:2, : len(box.lower)] = box[:2]

    def solve(self, cutoff: float) -> End:
        basis = self._basis
        if basis.tight[-ROOM // 2] != FREE or basis.loose[-ROOM // 2] != FREE:
            self._basis = _with_room(basis.figures, basis.tight, basis.loose, basis.inverse)
        outcome = pivoting.solve(self._linked(), self._basis, self._gains, cutoff, PIVOTS_AT_ONCE)
        self.objective, self._stuck = outcome.objective, outcome.stuck
        self._count(outcome.pivots, outcome.products)
        self._pivots = self._pivots + outcome.pivots if outcome.end == End.STOPPED else 0
        if self._pivots > STALLED * len(basis.effect):
            self._pivots = 0
            return End.FAILED
        return End(outcome.end)

    def _count(self, pivots: int, products: int) -> None:
        each = 2e-6 + 8e-9 * len(self._basis.effect) + 2e-9 * len(self._linked().of.value)
        self._effort.work += 1e-4 + pivots * each + 3e-10 * products

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        reached = np.zeros((2, len(columns)))
        forms, basis = self._linked(), self._basis
        most = max(PROBE_PIVOTS, forms.cells // CELLS_FOR_PIVOT)
        self._count(*pivoting.probe(forms, basis, columns, self.objective, cutoff, most, reached))
        return reached

    def solution(self) -> tuple[Array, Multipliers]:
        figures = self._basis.figures
        return figures[VALUE, : len(self.box.lower)].copy(), self._multipliers(figures[COST])

    def ray(self) -> Multipliers:
        figures, ray = self._basis.figures, self._basis.effect.copy()
        ray[self._stuck] = -1
        if figures[VALUE, self._stuck] > figures[UPPER, self._stuck]:
            ray = -ray
        return self._multipliers(ray / np.abs(ray).max())

    def _multipliers(self, duals: Array) -> Multipliers:
        columns = len(self.box.lower)
        on_sums = duals[len(self._gains) : columns].copy()
        return Multipliers(self.rows, duals[columns:] / self.pool.sizes[self.rows], on_sums)


def _with_room(figures: Array, tight: Array, loose: Array, inverse: Array) -> Basis:
    more = ROOM + len(tight) // 4 // 8 * 8
    tight, loose = (np.append(each, np.full(more, FREE)) for each in (tight, loose))
    larger = np.zeros((len(tight), len(tight)))
    larger[: len(inverse), : len(inverse)] = inverse
    is_changed, effect = np.ones(len(tight), bool), np.zeros(figures.shape[1])
    return Basis(figures, tight, loose, larger, is_changed, np.zeros(larger.shape), effect)
