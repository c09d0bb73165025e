"""A dual simplex method for small LPs, with steepest-edge pricing and an explicit inverse.

The variables are the structural columns (*cells*), then the sums, then each row's activity. All but
the cells are linear *forms* in earlier variables. A basis has as many nonbasic forms (*tight*) as
basic cells (*loose*), and only the square matrix of those is inverted.

It warm-starts at almost no cost, where a call to HiGHS has a large fixed one. Every column is
boxed, so the start is dual feasible and there is no phase 1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Sparse, sparse_rows
from placebots.jit import compiled, subroutine
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.lp import initial_rows
from placebots.mip.lp.safe_bounds import Domain, Duals, LpStatus, root_domain
from placebots.mip.parameters import LP
from placebots.mip.system import System

FEASIBILITY_TOL = PIVOT_TOL = 1e-7
DUAL_TOL = 1e-10
ZERO_TOL = 1e-11
DRIFT_TOL = 1e-8
FREE = -1

LOWER, UPPER, VALUE, COST, WEIGHT, IS_BASIC = range(6)


class Forms(NamedTuple):
    cells: int
    of: Sparse  # for each variable, those that it is a form in
    into: Sparse  # and those that are forms in it


class Basis(NamedTuple):
    """`inverse[t, c]` is how the cell `loose[c]` moves with the form `tight[t]`."""

    table: Array  # a row for each of LOWER to IS_BASIC, with an entry for each variable
    tight: Array
    loose: Array
    inverse: Array
    is_changed: Array  # each row of that, since `spare` was last made equal to it
    spare: Array
    effect: Array  # of each variable that is not basic, on the last one that was to leave


class Result(NamedTuple):
    end: int
    objective: float
    infeasible_variable: int  # the variable that cannot reach its bounds, if there is one
    pivots: int
    products: int


@compiled
def solve(forms: Forms, basis: Basis, costs: Array, cutoff: float, max_pivots: int) -> Result:
    """Move each nonbasic variable to its better bound, and pivot from there."""
    lower, upper, value, cost, _, is_basic = _columns(basis)
    for cell in range(forms.cells):
        if not is_basic[cell]:
            value[cell] = upper[cell] if cost[cell] > 0 else lower[cell]
    value[forms.cells :] = 0
    _spread(forms.into, value, np.int64(0), len(forms.into.start) - 1)
    width = _width(basis.loose)
    moves = np.zeros(width)
    for place, form in enumerate(basis.tight):
        if form != FREE:
            end = upper[form] if cost[form] > 0 or lower[form] == -math.inf else lower[form]
            if abs(end - value[form]) > ZERO_TOL:
                _add(moves, end - value[form], basis.inverse[place])
    change = np.empty(len(value))
    _expand_move(forms, basis.loose, moves, change)
    _add(value, 1.0, change)
    objective = 0.0
    for cell in range(forms.cells):
        objective += costs[cell] * value[cell]
    result: Result = _iterate(forms, basis, objective, cutoff, max_pivots)
    return result


@compiled
def probe(
    forms: Forms,
    basis: Basis,
    columns: Array,
    objective: float,
    cutoff: float,
    max_pivots: int,
    reached: Array,
) -> tuple[int, int]:
    """Strong branching on each column. Returns the numbers of pivots and of multiplications."""
    pivots = products = 0
    _copy_changed(basis.inverse, basis.spare, basis.is_changed, len(basis.loose))
    for place, column in enumerate(columns):
        for side in range(2):
            table, tight, loose = basis.table.copy(), basis.tight.copy(), basis.loose.copy()
            table[LOWER if side else UPPER, column] = math.floor(table[VALUE, column]) + side
            trial = Basis(
                table, tight, loose, basis.inverse, basis.is_changed, basis.spare, basis.effect
            )
            result = _iterate(forms, trial, objective, cutoff, max_pivots)
            is_empty = result.end == LpStatus.INFEASIBLE.value
            reached[side, place] = -math.inf if is_empty else result.objective
            pivots += result.pivots + 1
            products += result.products
            _copy_changed(basis.spare, basis.inverse, basis.is_changed, len(loose))
    return pivots, products


@subroutine
def _iterate(
    forms: Forms, basis: Basis, objective: float, cutoff: float, max_pivots: int
) -> Result:
    lower, upper, value, cost, weight, is_basic = _columns(basis)
    effect, tight = basis.effect, basis.tight
    edge, turn = np.empty(len(value)), np.empty(len(value))
    candidates = np.empty(len(value), np.int64)
    products = 0
    for pivots in range(max_pivots):
        if objective < cutoff:
            return Result(LpStatus.BELOW_CUTOFF.value, objective, FREE, pivots, products)
        leaving = _choose_leaving(basis, turn)
        if leaving == FREE:
            return Result(LpStatus.OPTIMAL.value, objective, FREE, pivots, products)
        if tight[-1] != FREE or basis.loose[-1] != FREE:  # the inverse needs more room
            return Result(LpStatus.STOPPED.value, objective, FREE, pivots, products)
        target = lower[leaving] if value[leaving] < lower[leaving] else upper[leaving]
        row = _pivot_row(forms, basis, leaving, turn, candidates)
        entering = _ratio_test(basis, 1.0 if value[leaving] < target else -1.0, candidates)
        if entering == FREE:
            return Result(LpStatus.INFEASIBLE.value, objective, leaving, pivots, products)
        products += _update_inverse(forms, basis, leaving, entering, row, edge, turn)

        pivot = effect[entering]
        step = (target - value[leaving]) / pivot
        objective += cost[entering] * step
        dual = cost[entering] / pivot
        own_weight = (row**2).sum() + (leaving >= forms.cells)
        _add(value, step, edge)
        _add(cost, -dual, effect)
        _update_weights(weight, edge, turn, pivot, own_weight)
        value[leaving], cost[leaving], is_basic[leaving] = target, dual, 0
        weight[entering], cost[entering], is_basic[entering] = own_weight / pivot**2, 0, 1
        for form in tight[: len(row)]:
            if form != FREE and form != leaving and abs(edge[form]) > DRIFT_TOL * (1 + abs(pivot)):
                return Result(LpStatus.FAILED.value, objective, FREE, pivots, products)
    return Result(LpStatus.STOPPED.value, objective, FREE, max_pivots, products)


@subroutine
def _choose_leaving(basis: Basis, scores: Array) -> int:
    lower, upper, value, _, weight, is_basic = _columns(basis)
    for at in range(len(value)):
        missing = max(lower[at] - value[at], value[at] - upper[at]) * is_basic[at]
        scores[at] = missing * missing / weight[at] if missing > FEASIBILITY_TOL else 0.0
    leaving, steepest = FREE, 0.0
    for at in range(len(value)):
        if scores[at] > steepest:
            leaving, steepest = at, scores[at]
    return leaving


@subroutine
def _pivot_row(forms: Forms, basis: Basis, variable: int, scratch: Array, places: Array) -> Array:
    """How a basic variable moves with each tight form. It fills in `basis.effect` too."""
    tight, effect, inverse = basis.tight, basis.effect, basis.inverse
    scratch[:] = 0
    scratch[variable] = 1
    _spread(forms.of, scratch, variable, forms.cells - 1)
    count = 0
    for place, cell in enumerate(basis.loose):
        if cell != FREE and scratch[cell] != 0:
            places[count] = place
            effect[count] = scratch[cell]
            count += 1
    row = np.zeros(_width(tight))
    for place in range(len(row)):
        total = 0.0
        for at in range(count):
            total += effect[at] * inverse[place, np.uint32(places[at])]
        row[place] = total if abs(total) > ZERO_TOL else 0.0
    effect[:] = 0
    effect[variable] = 1
    for place in range(len(row)):
        effect[tight[place]] -= row[place]
    _spread(forms.of, effect, len(effect) - 1, forms.cells - 1)
    is_basic = basis.table[IS_BASIC]
    for at in range(len(effect)):
        effect[at] *= 1 - is_basic[at]
    for place, form in enumerate(tight[: len(row)]):
        if form != FREE:
            effect[form] = row[place]
    return row


@subroutine
def _ratio_test(basis: Basis, direction: float, candidates: Array) -> int:
    """Harris's ratio test: of the nearly minimal ratios, the one with the largest pivot."""
    lower, upper, value, cost, _, _ = _columns(basis)
    effect = basis.effect
    count = 0
    for at in range(len(effect)):
        push = effect[at] * direction
        can_rise = (push > PIVOT_TOL) & (value[at] < upper[at] - 1e-4)
        can_fall = (push < -PIVOT_TOL) & (value[at] > lower[at] + 1e-4)
        candidates[count] = at
        count += can_rise | can_fall
    least = math.inf
    for at in candidates[:count]:
        ratio = max(-cost[at] * direction / effect[at], 0.0)
        least = min(least, ratio + DUAL_TOL / abs(effect[at]))
    chosen, largest = FREE, 0.0
    for at in candidates[:count]:
        if -cost[at] * direction / effect[at] <= least and abs(effect[at]) > largest:
            chosen, largest = at, abs(effect[at])
    return chosen


@subroutine
def _update_inverse(
    forms: Forms, basis: Basis, leaving: int, entering: int, row: Array, edge: Array, turn: Array
) -> int:
    """Update the inverse, and return how many products that took.

    `edge` becomes how each variable moved with the entering one, and `turn` the product of each
    one's row of the old inverse with the leaving one's.
    """
    tight, loose, inverse = basis.tight, basis.loose, basis.inverse
    pivot = basis.effect[entering]
    if entering < forms.cells:
        place = _place_of(loose, np.int64(FREE))
        loose[place] = entering
        moves = np.zeros(_width(loose))
        edge[:] = 0
        edge[entering] = moves[place] = 1
        _spread(forms.into, edge, entering, len(forms.into.start) - 1)
        for place, form in enumerate(tight[: len(row)]):
            if form != FREE and edge[form] != 0:
                _add(moves, -edge[form], inverse[place])
    else:
        moves = inverse[_place_of(tight, entering), : _width(loose)].copy()
    turns = np.zeros(len(moves))
    products = 0
    for place in range(len(row)):
        if row[place] != 0:
            _turn_and_update(inverse[place], row[place], -row[place] / pivot, moves, turns)
            basis.is_changed[place] = True
            products += len(moves)
    _expand_move(forms, loose, moves, edge)
    _expand_move(forms, loose, turns, turn)
    if entering >= forms.cells:
        place = _place_of(tight, entering)
        tight[place] = FREE
        inverse[place, : len(moves)] = 0
    if leaving >= forms.cells:
        place = _place_of(tight, np.int64(FREE))
        tight[place] = leaving
        basis.is_changed[place] = True
        _add(inverse[place, : len(moves)], 1 / pivot, moves)
    else:
        column = _place_of(loose, leaving)
        loose[column] = FREE
        inverse[: len(row), column] = 0
    return products


@subroutine
def _turn_and_update(row: Array, share: float, factor: float, moves: Array, turns: Array) -> None:
    for at in range(len(moves)):
        turns[at] += share * row[at]
        row[at] += factor * moves[at]


@subroutine
def _update_weights(weight: Array, edge: Array, turn: Array, pivot: float, own: float) -> None:
    """Forrest and Goldfarb's update of the squared norms of the rows of the basis's inverse."""
    for at in range(len(weight)):
        ratio = edge[at] * (1 / pivot)
        weight[at] = max(weight[at] + ratio * (ratio * own - 2 * turn[at]), 1e-4)


@compiled
def initialize_weights(forms: Forms, basis: Basis, first: int) -> None:
    """Set the steepest-edge weights of the new basic variables from `first` on."""
    weight = basis.table[WEIGHT]
    scratch, places = np.empty(len(weight)), np.empty(len(weight), np.int64)
    for variable in range(first, len(weight)):
        weight[variable] = 1 + (_pivot_row(forms, basis, variable, scratch, places) ** 2).sum()


@subroutine
def _expand_move(forms: Forms, loose: Array, moves: Array, change: Array) -> None:
    """How all variables move if the loose cells move so."""
    change[:] = 0
    for place in range(len(moves)):
        if abs(moves[place]) > ZERO_TOL and loose[place] != FREE:
            change[loose[place]] = moves[place]
    _spread(forms.into, change, np.int64(0), len(forms.into.start) - 1)


@subroutine
def _spread(links: Sparse, amounts: Array, first: int, end: int) -> None:
    """Pass each variable's amount on along its links, in this order."""
    start, other, factor = links
    for variable in range(first, end, 1 if first < end else -1):
        at = np.uint32(variable)
        amount = amounts[at]
        if amount != 0:
            for entry in range(start[at], start[at + np.uint32(1)]):
                amounts[other[entry]] += amount * factor[entry]


@subroutine
def _columns(basis: Basis) -> tuple[Array, Array, Array, Array, Array, Array]:
    table = basis.table
    return table[0], table[1], table[2], table[3], table[4], table[5]


@subroutine
def _add(total: Array, factor: float, added: Array) -> None:
    for at in range(len(total)):
        total[at] += factor * added[at]


@subroutine
def _copy_changed(source: Array, target: Array, is_changed: Array, width: int) -> None:
    for place in range(len(is_changed)):
        if is_changed[place]:
            for at in range(width):
                target[place, at] = source[place, at]
            is_changed[place] = False


@subroutine
def _width(places: Array) -> int:
    width = len(places)
    while width and places[width - 1] == FREE:
        width -= 1
    return width


@subroutine
def _place_of(places: Array, variable: int) -> int:
    place = 0
    while places[place] != variable:
        place += 1
    return place


ROOM = 32  # for more tight forms, at the least


def fits(system: System) -> bool:
    is_small = min(system.variables, system.sums + len(system.rhs)) <= LP.max_basis
    return is_small and system.variables > 0 and np.abs(system.objective).max() <= LP.max_cost


class Simplex:
    scale = 1.0
    probes = 6, 4

    def __init__(self, pool: CutPool, limits: Limits) -> None:
        self.pool = pool
        self._limits = limits
        system = pool.system
        self.domain = root_domain(system)
        self.objective = math.inf
        self.rows = initial_rows(pool)
        noise = np.random.default_rng(0).uniform(1, 2, system.variables)
        self._costs = system.objective + LP.perturbation * system.objective_scale * noise
        self._infeasible_variable = FREE  # the variable that showed the LP to be infeasible
        self._pivots = 0  # for the present LP
        self.reset_basis()

    def reset_basis(self) -> None:
        cells, columns = len(self._costs), len(self.domain.lower)
        table = np.zeros((6, columns))
        table[:2] = self.domain[:2]
        table[COST, :cells] = self._costs
        table[WEIGHT] = table[IS_BASIC, cells:] = 1
        nothing = np.zeros(0, np.int64)
        self._basis = _with_room(table, nothing, nothing, np.zeros((0, 0)))
        rows, self.rows = self.rows, nothing
        self.add_rows(rows)

    def add_rows(self, rows: Array) -> None:
        table = np.ones((6, len(rows)))
        table[LOWER], table[COST] = -math.inf, 0
        table[UPPER] = self.pool.rhs[rows] / self.pool.sizes[rows]
        first = len(self.domain.lower) + len(self.rows)
        self._hold(np.concatenate([self.rows, rows]), np.hstack([self._basis.table, table]))
        if (self._basis.tight != FREE).any():
            initialize_weights(self._linked(), self._basis, first)

    def drop_rows(self, is_dropped: Array) -> None:
        table, tight = self._basis.table, self._basis.tight
        is_kept = np.concatenate([np.ones(len(self.domain.lower), bool), ~is_dropped])
        self._hold(self.rows[~is_dropped], table.compress(is_kept, axis=1))
        if table[IS_BASIC, ~is_kept].all():
            tight[tight != FREE] = np.cumsum(is_kept)[tight[tight != FREE]] - 1
        else:
            self.reset_basis()

    def _hold(self, rows: Array, table: Array) -> None:
        self.rows = rows
        self._basis = self._basis._replace(table=table, effect=np.zeros(table.shape[1]))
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
            self._limits.work += 2e-4
        return self._forms

    def basic_rows(self) -> Array:
        return self._basis.table[IS_BASIC, len(self.domain.lower) :] > 0

    def move_to(self, domain: Domain) -> None:
        self.domain = domain
        self._basis.table[:2, : len(domain.lower)] = domain[:2]

    def solve(self, cutoff: float) -> LpStatus:
        basis = self._basis
        if basis.tight[-ROOM // 2] != FREE or basis.loose[-ROOM // 2] != FREE:
            self._basis = _with_room(basis.table, basis.tight, basis.loose, basis.inverse)
        result = solve(self._linked(), self._basis, self._costs, cutoff, LP.pivots_per_call)
        self.objective, self._infeasible_variable = result.objective, result.infeasible_variable
        self._count(result.pivots, result.products)
        self._pivots = self._pivots + result.pivots if result.end == LpStatus.STOPPED else 0
        if self._pivots > LP.stall_pivots * len(basis.effect):
            self._pivots = 0
            return LpStatus.FAILED
        return LpStatus(result.end)

    def _count(self, pivots: int, products: int) -> None:
        each = 2e-6 + 8e-9 * len(self._basis.effect) + 2e-9 * len(self._linked().of.value)
        self._limits.work += 1e-4 + pivots * each + 3e-10 * products

    def probe(self, columns: Array, values: Array, cutoff: float) -> Array:
        reached = np.zeros((2, len(columns)))
        forms, basis = self._linked(), self._basis
        max_pivots = max(LP.probe_pivots, forms.cells // LP.cells_per_probe_pivot)
        self._count(*probe(forms, basis, columns, self.objective, cutoff, max_pivots, reached))
        return reached

    def solution(self) -> tuple[Array, Duals]:
        table = self._basis.table
        return table[VALUE, : len(self.domain.lower)].copy(), self._duals_of(table[COST])

    def ray(self) -> Duals:
        table, ray = self._basis.table, self._basis.effect.copy()
        ray[self._infeasible_variable] = -1
        if table[VALUE, self._infeasible_variable] > table[UPPER, self._infeasible_variable]:
            ray = -ray
        return self._duals_of(ray / np.abs(ray).max())

    def _duals_of(self, row_duals: Array) -> Duals:
        columns = len(self.domain.lower)
        on_sums = row_duals[len(self._costs) : columns].copy()
        return Duals(self.rows, row_duals[columns:] / self.pool.sizes[self.rows], on_sums)


def _with_room(table: Array, tight: Array, loose: Array, inverse: Array) -> Basis:
    more = ROOM + len(tight) // 4 // 8 * 8
    tight, loose = (np.append(each, np.full(more, FREE)) for each in (tight, loose))
    larger = np.zeros((len(tight), len(tight)))
    larger[: len(inverse), : len(inverse)] = inverse
    is_changed, effect = np.ones(len(tight), bool), np.zeros(table.shape[1])
    return Basis(table, tight, loose, larger, is_changed, np.zeros(larger.shape), effect)
