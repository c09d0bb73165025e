"""A dual simplex method for LPs that are not large, with steepest edges and an explicit inverse.

The variables are the system's *cells*, then the sums, then the left side of each row. All but the
cells are *forms* in earlier variables. A basis has as many tight forms as loose cells, and only
the square matrix of those is inverted. Any other cell is at an end of its range.

It goes on from the last basis at once, where a call to HiGHS has a large fixed cost. Every variable
has a range, so the start is dual feasible and there is no first phase.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.kernels import Sparse, inner_jit, sparse_rows
from placebots.mip.lp import End, first_rows
from placebots.mip.lp.safe_bounds import Domain, Multipliers, root_domain
from placebots.mip.system import System
from placebots.verifier.jit import cached_jit

FEASIBLE, PIVOT, DUAL, ZERO, DRIFT = 1e-7, 1e-7, 1e-10, 1e-11, 1e-8  # tolerances
FREE = -1

LOWER, UPPER, VALUE, COST, WEIGHT, IS_BASIC = range(6)


class Forms(NamedTuple):
    cells: int
    of: Sparse  # for each variable, those that it is a form in
    into: Sparse  # and those that are forms in it


class Basis(NamedTuple):
    """`inverse[t, c]` is how the cell `loose[c]` moves with the form `tight[t]`."""

    figures: Array  # a row for each of LOWER to IS_BASIC, with an entry for each variable
    tight: Array
    loose: Array
    inverse: Array
    is_changed: Array  # each row of that, since `spare` was last made equal to it
    spare: Array
    effect: Array  # of each variable that is not basic, on the last one that was to leave


class Outcome(NamedTuple):
    end: int
    objective: float
    stuck: int  # the variable that cannot reach its range, if there is one
    pivots: int
    products: int


@cached_jit
def solve(forms: Forms, basis: Basis, gains: Array, cutoff: float, most: int) -> Outcome:
    """Move each variable that is not basic to its better end, and pivot from there."""
    lower, upper, value, cost, _, is_basic = _figures(basis)
    for cell in range(forms.cells):
        if not is_basic[cell]:
            value[cell] = upper[cell] if cost[cell] > 0 else lower[cell]
    _evaluate(forms, value)
    width = _width(basis.loose)
    moves = np.zeros(width)
    for place, form in enumerate(basis.tight):
        if form != FREE:
            end = upper[form] if cost[form] > 0 or lower[form] == -math.inf else lower[form]
            if abs(end - value[form]) > ZERO:
                _add(moves, end - value[form], basis.inverse[place])
    change = np.empty(len(value))
    _spell_out(forms, basis.loose, moves, change)
    _add(value, 1.0, change)
    objective = 0.0
    for cell in range(forms.cells):
        objective += gains[cell] * value[cell]
    outcome: Outcome = _iterate(forms, basis, objective, cutoff, most)
    return outcome


@cached_jit
def probe(
    forms: Forms,
    basis: Basis,
    columns: Array,
    objective: float,
    cutoff: float,
    most: int,
    reached: Array,
) -> tuple[int, int]:
    """A few pivots on each side of each column's value. Returns the pivots and the products."""
    pivots = products = 0
    _copy_changed(basis.inverse, basis.spare, basis.is_changed, len(basis.loose))
    for place, column in enumerate(columns):
        for side in range(2):
            figures, tight, loose = basis.figures.copy(), basis.tight.copy(), basis.loose.copy()
            figures[LOWER if side else UPPER, column] = math.floor(figures[VALUE, column]) + side
            trial = Basis(
                figures, tight, loose, basis.inverse, basis.is_changed, basis.spare, basis.effect
            )
            outcome = _iterate(forms, trial, objective, cutoff, most)
            is_empty = outcome.end == End.INFEASIBLE.value
            reached[side, place] = -math.inf if is_empty else outcome.objective
            pivots += outcome.pivots + 1
            products += outcome.products
            _copy_changed(basis.spare, basis.inverse, basis.is_changed, len(loose))
    return pivots, products


@inner_jit
def _iterate(forms: Forms, basis: Basis, objective: float, cutoff: float, most: int) -> Outcome:
    lower, upper, value, cost, weight, is_basic = _figures(basis)
    effect, tight = basis.effect, basis.tight
    edge, turn = np.empty(len(value)), np.empty(len(value))
    candidates = np.empty(len(value), np.int64)
    products = 0
    for pivots in range(most):
        if objective < cutoff:
            return Outcome(End.BELOW_CUTOFF.value, objective, FREE, pivots, products)
        leaving = _leaving(basis, turn)
        if leaving == FREE:
            return Outcome(End.OPTIMAL.value, objective, FREE, pivots, products)
        if tight[-1] != FREE or basis.loose[-1] != FREE:  # the inverse needs more room
            return Outcome(End.STOPPED.value, objective, FREE, pivots, products)
        target = lower[leaving] if value[leaving] < lower[leaving] else upper[leaving]
        row = _row_of(forms, basis, leaving, turn, candidates)
        entering = _entering(basis, 1.0 if value[leaving] < target else -1.0, candidates)
        if entering == FREE:
            return Outcome(End.INFEASIBLE.value, objective, leaving, pivots, products)
        products += _exchange(forms, basis, leaving, entering, row, edge, turn)

        pivot = effect[entering]
        step = (target - value[leaving]) / pivot
        objective += cost[entering] * step
        price = cost[entering] / pivot
        own_weight = (row**2).sum() + (leaving >= forms.cells)
        _add(value, step, edge)
        _add(cost, -price, effect)
        _reweigh(weight, edge, turn, pivot, own_weight)
        value[leaving], cost[leaving], is_basic[leaving] = target, price, 0
        weight[entering], cost[entering], is_basic[entering] = own_weight / pivot**2, 0, 1
        for form in tight[: len(row)]:
            if form != FREE and form != leaving and abs(edge[form]) > DRIFT * (1 + abs(pivot)):
                return Outcome(End.FAILED.value, objective, FREE, pivots, products)
    return Outcome(End.STOPPED.value, objective, FREE, most, products)


@inner_jit
def _leaving(basis: Basis, scores: Array) -> int:
    lower, upper, value, _, weight, is_basic = _figures(basis)
    for at in range(len(value)):
        missing = max(lower[at] - value[at], value[at] - upper[at]) * is_basic[at]
        scores[at] = missing * missing / weight[at] if missing > FEASIBLE else 0.0
    leaving, steepest = FREE, 0.0
    for at in range(len(value)):
        if scores[at] > steepest:
            leaving, steepest = at, scores[at]
    return leaving


@inner_jit
def _row_of(forms: Forms, basis: Basis, variable: int, scratch: Array, places: Array) -> Array:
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
        row[place] = total if abs(total) > ZERO else 0.0
    effect[:] = 0
    effect[variable] = 1
    for place in range(len(row)):
        effect[tight[place]] -= row[place]
    _spread(forms.of, effect, len(effect) - 1, forms.cells - 1)
    is_basic = basis.figures[IS_BASIC]
    for at in range(len(effect)):
        effect[at] *= 1 - is_basic[at]
    for place, form in enumerate(tight[: len(row)]):
        if form != FREE:
            effect[form] = row[place]
    return row


@inner_jit
def _entering(basis: Basis, direction: float, candidates: Array) -> int:
    """Harris's ratio test: of the variables that cost nearly the least, the one of most effect."""
    lower, upper, value, cost, _, _ = _figures(basis)
    effect = basis.effect
    count = 0
    for at in range(len(effect)):
        push = effect[at] * direction
        can_rise = (push > PIVOT) & (value[at] < upper[at] - 1e-4)
        can_fall = (push < -PIVOT) & (value[at] > lower[at] + 1e-4)
        candidates[count] = at
        count += can_rise | can_fall
    least = math.inf
    for at in candidates[:count]:
        ratio = max(-cost[at] * direction / effect[at], 0.0)
        least = min(least, ratio + DUAL / abs(effect[at]))
    chosen, largest = FREE, 0.0
    for at in candidates[:count]:
        if -cost[at] * direction / effect[at] <= least and abs(effect[at]) > largest:
            chosen, largest = at, abs(effect[at])
    return chosen


@inner_jit
def _exchange(
    forms: Forms, basis: Basis, leaving: int, entering: int, row: Array, edge: Array, turn: Array
) -> int:
    """Update the inverse, and return how many products that took.

    `edge` becomes how each variable moved with the entering one, and `turn` the product of each
    one's row of the old inverse with the leaving one's.
    """
    tight, loose, inverse = basis.tight, basis.loose, basis.inverse
    pivot = basis.effect[entering]
    if entering < forms.cells:
        place = _place_of(loose, FREE)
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
    _spell_out(forms, loose, moves, edge)
    _spell_out(forms, loose, turns, turn)
    if entering >= forms.cells:
        place = _place_of(tight, entering)
        tight[place] = FREE
        inverse[place, : len(moves)] = 0
    if leaving >= forms.cells:
        place = _place_of(tight, FREE)
        tight[place] = leaving
        basis.is_changed[place] = True
        _add(inverse[place, : len(moves)], 1 / pivot, moves)
    else:
        column = _place_of(loose, leaving)
        loose[column] = FREE
        inverse[: len(row), column] = 0
    return products


@inner_jit
def _turn_and_update(row: Array, share: float, factor: float, moves: Array, turns: Array) -> None:
    for at in range(len(moves)):
        turns[at] += share * row[at]
        row[at] += factor * moves[at]


@inner_jit
def _reweigh(weight: Array, edge: Array, turn: Array, pivot: float, own: float) -> None:
    """Forrest and Goldfarb's update of the squared norms of the rows of the basis's inverse."""
    for at in range(len(weight)):
        ratio = edge[at] * (1 / pivot)
        weight[at] = max(weight[at] + ratio * (ratio * own - 2 * turn[at]), 1e-4)


@cached_jit
def weigh(forms: Forms, basis: Basis, first: int) -> None:
    """Give the variables from `first` on, which are new and basic, their weights."""
    weight = basis.figures[WEIGHT]
    scratch, places = np.empty(len(weight)), np.empty(len(weight), np.int64)
    for variable in range(first, len(weight)):
        weight[variable] = 1 + (_row_of(forms, basis, variable, scratch, places) ** 2).sum()


@inner_jit
def _spell_out(forms: Forms, loose: Array, moves: Array, change: Array) -> None:
    """How all variables move if the loose cells move so."""
    change[:] = 0
    for place in range(len(moves)):
        if abs(moves[place]) > ZERO and loose[place] != FREE:
            change[loose[place]] = moves[place]
    _spread(forms.into, change, 0, len(forms.into.start) - 1)


@inner_jit
def _evaluate(forms: Forms, value: Array) -> None:
    value[forms.cells :] = 0
    _spread(forms.into, value, 0, len(forms.into.start) - 1)


@inner_jit
def _spread(links: Sparse, amounts: Array, first: int, end: int) -> None:
    """Pass each variable's amount on along its links, in this order."""
    start, other, factor = links
    for variable in range(first, end, 1 if first < end else -1):
        at = np.uint32(variable)
        amount = amounts[at]
        if amount != 0:
            for entry in range(start[at], start[at + np.uint32(1)]):
                amounts[other[entry]] += amount * factor[entry]


@inner_jit
def _figures(basis: Basis) -> tuple[Array, Array, Array, Array, Array, Array]:
    figures = basis.figures
    return figures[0], figures[1], figures[2], figures[3], figures[4], figures[5]


@inner_jit
def _add(total: Array, factor: float, added: Array) -> None:
    for at in range(len(total)):
        total[at] += factor * added[at]


@inner_jit
def _copy_changed(source: Array, target: Array, is_changed: Array, width: int) -> None:
    for place in range(len(is_changed)):
        if is_changed[place]:
            for at in range(width):
                target[place, at] = source[place, at]
            is_changed[place] = False


@inner_jit
def _width(places: Array) -> int:
    width = len(places)
    while width and places[width - 1] == FREE:
        width -= 1
    return width


@inner_jit
def _place_of(places: Array, variable: int) -> int:
    place = 0
    while places[place] != variable:
        place += 1
    return place


MAX_BASIS = 1000  # tight forms; past it, HiGHS's sparse factors beat an explicit inverse
MAX_GAIN = 10_000  # larger ones need a solver with more care for rounding errors
PERTURBATION = 1e-7  # of the mean gain: equal gains would make the method stall
PROBE_PIVOTS, CELLS_FOR_PIVOT = 12, 20  # at the least, and in a larger LP
PIVOTS_AT_ONCE = 1000
STALLED = 30  # pivots for one LP, for each variable
ROOM = 32  # for more tight forms, at the least


def fits(system: System) -> bool:
    is_small = min(system.variables, system.sums + len(system.rhs)) <= MAX_BASIS
    return is_small and system.variables > 0 and np.abs(system.gains).max() <= MAX_GAIN


class Simplex:
    scale = 1.0
    probes = 6, 4

    def __init__(self, pool: CutPool, limits: Limits) -> None:
        self.pool = pool
        self._effort = limits
        system = pool.system
        self.box = root_domain(system)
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
        figures[WEIGHT] = figures[IS_BASIC, cells:] = 1
        nothing = np.zeros(0, np.int64)
        self._basis = _with_room(figures, nothing, nothing, np.zeros((0, 0)))
        rows, self.rows = self.rows, nothing
        self.add_rows(rows)

    def add_rows(self, rows: Array) -> None:
        figures = np.ones((6, len(rows)))
        figures[LOWER], figures[COST] = -math.inf, 0
        figures[UPPER] = self.pool.rhs[rows] / self.pool.sizes[rows]
        first = len(self.box.lower) + len(self.rows)
        self._hold(np.concatenate([self.rows, rows]), np.hstack([self._basis.figures, figures]))
        if (self._basis.tight != FREE).any():
            weigh(self._linked(), self._basis, first)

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

    def move_to(self, box: Domain) -> None:
        self.box = box
        self._basis.figures[:2, : len(box.lower)] = box[:2]

    def solve(self, cutoff: float) -> End:
        basis = self._basis
        if basis.tight[-ROOM // 2] != FREE or basis.loose[-ROOM // 2] != FREE:
            self._basis = _with_room(basis.figures, basis.tight, basis.loose, basis.inverse)
        outcome = solve(self._linked(), self._basis, self._gains, cutoff, PIVOTS_AT_ONCE)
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
        self._count(*probe(forms, basis, columns, self.objective, cutoff, most, reached))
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
