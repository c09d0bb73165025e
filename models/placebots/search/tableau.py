"""The dual simplex method on a dense tableau, for small LPs.

A pivot takes a few microseconds here, and a call to HiGHS some hundreds before its first. Every
variable has a range, so the start is dual feasible and there is no first phase.
"""

import math
from typing import NamedTuple

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.duality import Box, Multipliers, root_box
from placebots.search.effort import Effort
from placebots.search.kernels import vector_jit
from placebots.search.pool import Pool
from placebots.search.relaxation import End, first_rows
from placebots.search.system import System
from placebots.verifier.jit import cached_jit

MAX_ENTRIES = 150_000
MAX_GAIN = 10_000  # larger ones need a solver with more care for rounding errors
PERTURBATION = 1e-7  # of the mean gain: equal gains would make the method stall
FEASIBLE, PIVOT, DUAL = 1e-7, 1e-7, 1e-10  # tolerances
FRESH_PIVOTS = 20_000  # after so many, the tableau is made anew, to shed its rounding errors
PROBE_PIVOTS = 12


class _Table(NamedTuple):
    """Each basic variable is `table · the others`, and the last row gives the objective.

    The variables are the system's, then the sums, then the left side of each row.
    """

    table: Array
    basic: Array
    other: Array
    lower: Array
    upper: Array
    value: Array
    norms: Array  # of the rows, squared


def fits(system: System) -> bool:
    rows = min(len(system.limits), 2 * system.sums or math.inf)  # the others will be dropped
    entries = (rows + system.sums) * system.variables
    return 0 < entries <= MAX_ENTRIES and np.abs(system.gains).max() <= MAX_GAIN


class Tableau:
    scale = 1.0
    probes: tuple[int, float] = 6, math.inf

    def __init__(self, pool: Pool, effort: Effort) -> None:
        self.pool = pool
        self._effort = effort
        system = pool.system
        self.box = root_box(system)
        self.objective = math.inf
        self.rows = first_rows(pool)
        noise = np.random.default_rng(0).uniform(1, 2, system.variables)
        self._gains = system.gains + PERTURBATION * system.mean_gain * noise
        self._sums = system.blocks[: system.sums].toarray().astype(float)
        self._stuck = 0  # the row that showed the LP to be infeasible
        self.start_afresh()

    def start_afresh(self) -> None:
        variables, columns = len(self._gains), len(self.box.lower)
        self._pivots = 0
        self._state = _Table(
            np.vstack([self._sums, self._gains]),
            np.arange(variables, columns),
            np.arange(variables),
            self.box.lower.astype(float),
            self.box.upper.astype(float),
            np.zeros(columns),
            np.zeros(columns - variables),
        )
        rows, self.rows = self.rows, self.rows[:0]
        self.add_rows(rows)

    def add_rows(self, rows: Array) -> None:
        table, basic, other, lower, upper, _, _ = self._state
        matrix = self.pool.matrix[rows]
        sizes = self.pool.sizes[rows]
        columns = len(self.box.lower)
        in_others = np.zeros((len(lower), len(other)))
        in_others[basic] = table[:-1]
        in_others[other, np.arange(len(other))] = 1
        self._state = _Table(
            np.vstack([table[:-1], matrix @ in_others[:columns] / sizes[:, None], table[-1]]),
            np.concatenate([basic, len(lower) + np.arange(len(rows))]),
            other,
            np.concatenate([lower, np.full(len(rows), -math.inf)]),
            np.concatenate([upper, self.pool.limits[rows] / sizes]),
            np.zeros(len(lower) + len(rows)),
            np.zeros(len(basic) + len(rows)),
        )
        self.rows = np.concatenate([self.rows, rows])

    def drop_rows(self, is_dropped: Array) -> None:
        table, basic, other, lower, upper, value, norms = self._state
        self.rows = self.rows[~is_dropped]
        is_kept = np.concatenate([np.ones(len(self.box.lower), bool), ~is_dropped])
        if not is_kept[other].all():
            self.start_afresh()
            return
        number = np.cumsum(is_kept) - 1
        stays = is_kept[basic]
        self._state = _Table(
            table[np.append(stays, True)],
            number[basic[stays]],
            number[other],
            lower[is_kept],
            upper[is_kept],
            value[is_kept],
            norms[stays],
        )

    def loose_rows(self) -> Array:
        is_basic = np.zeros(len(self._state.value), bool)
        is_basic[self._state.basic] = True
        return is_basic[len(self.box.lower) :]

    def move_to(self, box: Box) -> None:
        self.box = box
        self._state.lower[: len(box.lower)] = box.lower
        self._state.upper[: len(box.upper)] = box.upper

    def solve(self, cutoff: float) -> End:
        if self._pivots > FRESH_PIVOTS:
            self.start_afresh()
        state = self._state
        end, self.objective, pivots, self._stuck = _solve(state, cutoff, 20 * len(state.value))
        self._count(pivots)
        self._pivots += pivots
        return End.FAILED if end == End.STOPPED else End(end)

    def _count(self, pivots: int) -> None:
        self._effort.work += 1e-4 + pivots * (1.5e-6 + 4e-10 * self._state.table.size)

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        objectives = np.zeros((2, len(columns)))
        self._count(_probe(self._state, columns, values, cutoff, objectives))
        return objectives

    def solution(self) -> tuple[Array, Multipliers]:
        point = self._state.value[: len(self.box.lower)].copy()
        return point, self._multipliers(self._by_variable(-1))

    def ray(self) -> Multipliers:
        stuck = self._state.basic[self._stuck]
        ray = self._by_variable(self._stuck)
        ray[stuck] = -1
        if self._state.value[stuck] > self._state.upper[stuck]:
            ray = -ray
        return self._multipliers(ray / np.abs(ray).max())

    def _by_variable(self, row: int) -> Array:
        entries = np.zeros(len(self._state.value))
        entries[self._state.other] = self._state.table[row]
        return entries

    def _multipliers(self, duals: Array) -> Multipliers:
        columns = len(self.box.lower)
        on_sums = duals[len(self._gains) : columns]
        return Multipliers(self.rows, duals[columns:] / self.pool.sizes[self.rows], on_sums)


@cached_jit
def _solve(state: _Table, cutoff: float, most: int) -> tuple[int, float, int, int]:
    table, basic, other, lower, upper, value, norms = state
    at = np.empty(len(other))
    for place, variable in enumerate(other):
        is_high = table[-1, place] > 0 or lower[variable] == -math.inf
        at[place] = value[variable] = upper[variable] if is_high else lower[variable]
    for row, variable in enumerate(basic):
        value[variable] = _dot(table[row], at)
        norms[row] = 1 + _dot(table[row], table[row])
    return _iterate(state, _dot(table[-1], at), cutoff, most)


@cached_jit
def _probe(state: _Table, columns: Array, values: Array, cutoff: float, objectives: Array) -> int:
    objective = 0.0
    for place, variable in enumerate(state.other):
        objective += state.table[-1, place] * state.value[variable]
    pivots = 0
    for place, column in enumerate(columns):
        for side in range(2):
            trial = _Table(
                state.table.copy(),
                state.basic.copy(),
                state.other.copy(),
                state.lower.copy(),
                state.upper.copy(),
                state.value.copy(),
                state.norms.copy(),
            )
            ends = trial.lower if side else trial.upper
            ends[column] = math.floor(values[place]) + side
            end, reached, done, _ = _iterate(trial, objective, cutoff, np.int64(PROBE_PIVOTS))
            objectives[side, place] = -math.inf if end == End.INFEASIBLE.value else reached
            pivots += done + 1
    return pivots


@cached_jit
def _iterate(
    state: _Table, objective: float, cutoff: float, most: int
) -> tuple[int, float, int, int]:
    """How it ended, the objective, the number of pivots, and the last row that was to leave."""
    table, basic, other, lower, upper, value, norms = state
    for pivots in range(most):
        if objective < cutoff:
            return End.BELOW_CUTOFF.value, objective, pivots, 0
        leaving, steepest, shift = -1, 0.0, 0.0
        for row, variable in enumerate(basic):
            missing = min(max(value[variable], lower[variable]), upper[variable]) - value[variable]
            if abs(missing) > FEASIBLE and missing * missing > steepest * norms[row]:
                leaving, steepest, shift = row, missing * missing / norms[row], missing
        if leaving < 0:
            return End.OPTIMAL.value, objective, pivots, 0
        entering = _entering(state, leaving, 1.0 if shift > 0 else -1.0)
        if entering < 0:
            return End.INFEASIBLE.value, objective, pivots, leaving
        step = shift / table[leaving, entering]
        objective += table[-1, entering] * step
        value[other[entering]] += step
        for row, variable in enumerate(basic):
            value[variable] += table[row, entering] * step
        left = basic[leaving]
        value[left] = lower[left] if shift > 0 else upper[left]
        _pivot(state, leaving, entering)
    return End.STOPPED.value, objective, most, 0


@cached_jit
def _entering(state: _Table, row: int, direction: float) -> int:
    """Harris's ratio test: of the variables that cost nearly the least, the one of most effect."""
    table, _, other, lower, upper, value, _ = state
    least = math.inf
    chosen, largest = -1, 0.0
    for is_second_pass in (False, True):
        for place, variable in enumerate(other):
            effect = table[row, place] * direction
            if effect > PIVOT and value[variable] < upper[variable]:
                cost = max(-table[-1, place], 0.0)
            elif effect < -PIVOT and value[variable] > lower[variable]:
                cost = max(table[-1, place], 0.0)
            else:
                continue
            if not is_second_pass:
                least = min(least, (cost + DUAL) / abs(effect))
            elif cost <= least * abs(effect) and abs(effect) > largest:
                chosen, largest = place, abs(effect)
    return chosen


@cached_jit
def _pivot(state: _Table, leaving: int, entering: int) -> None:
    table, basic, other, _, _, _, norms = state
    pivot_row = table[leaving]
    inverse = 1 / pivot_row[entering]
    for place in range(len(pivot_row)):
        pivot_row[place] *= -inverse
    pivot_row[entering] = inverse
    norms[leaving] = 1 + _dot(pivot_row, pivot_row)
    for row in range(len(table)):
        factor = table[row, entering]
        if row != leaving:
            table[row, entering] = 0
            if abs(factor) > 1e-12:
                norm = _add_multiple(table[row], factor, pivot_row)
                if row < len(norms):
                    norms[row] = 1 + norm
    basic[leaving], other[entering] = other[entering], basic[leaving]


@vector_jit
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for place in range(len(one)):
        total += one[place] * other[place]
    return total


@vector_jit
def _add_multiple(row: Array, factor: float, added: Array) -> float:
    """Returns the row's new norm, squared."""
    total = 0.0
    for place in range(len(row)):
        row[place] += factor * added[place]
        total += row[place] * row[place]
    return total
