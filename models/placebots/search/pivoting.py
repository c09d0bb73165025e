"""The pivots of the dual simplex method, with steepest edges and an explicit inverse.

The variables are the system's *cells*, then the sums, then the left side of each row. All but the
cells are *forms* in earlier variables. A basis has as many tight forms as loose cells, and only
the square matrix of those is inverted. Any other cell is at an end of its range.
"""

import math
from typing import NamedTuple

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.kernels import Sparse, inner_jit
from placebots.search.relaxation import End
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
