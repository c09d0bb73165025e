"""A small model's best solution, in exact fractions.

A solver's tolerances let 1/M pass for a whole number, so no fault is reported on its word.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

MAX_WORK = 200_000  # entries that one question may compute, in about a second

Exact = int | Fraction | float  # the only floats are the infinities
Point = tuple[Exact, ...]  # a value for each column


class Undecided(Exception):
    """A question about a model was not settled. The message says why."""


class Column(NamedTuple):
    low: Exact
    high: Exact
    is_whole: bool
    gain: Exact  # to maximise

    def best_end(self) -> Exact:
        if self.gain:
            return self.high if self.gain > 0 else self.low
        return min(max(0, self.low), self.high)


class Row(NamedTuple):
    terms: tuple[tuple[int, Exact], ...]  # each a column and its coefficient
    low: Exact
    high: Exact


@lru_cache(maxsize=10_000)
def meant(number: float) -> Exact:
    """The fraction that a float stands for: 3/10 for `0.1 + 0.2`, and 1/3 for `1 / 3`."""
    if math.isinf(number):
        return number
    simple = Fraction(number).limit_denominator(10**6)
    if abs(simple - Fraction(number)) > 4 * math.ulp(number):
        simple = Fraction(str(number))
    return int(simple) if simple.denominator == 1 else simple


def gain_of(columns: Sequence[Column], point: Point) -> Exact:
    return sum(column.gain * value for column, value in zip(columns, point, strict=True))


def is_solution(columns: Sequence[Column], rows: Sequence[Row], point: Point) -> bool:
    return all(
        column.low <= value <= column.high and not (column.is_whole and value % 1)
        for column, value in zip(columns, point, strict=True)
    ) and all(row.low <= sum(a * point[at] for at, a in row.terms) <= row.high for row in rows)


def tightened(
    columns: Sequence[Column], rows: Sequence[Row]
) -> tuple[list[Column], list[Row]] | None:
    """Turn each row with one free column into its bounds. None if that leaves no solution."""
    columns = list(columns)
    fixed = {at: column.low for at, column in enumerate(columns) if column.low == column.high}
    while True:
        left = []
        for row in rows:
            free = [term for term in row.terms if term[0] not in fixed]
            if len(free) > 1:
                left.append(row)
                continue
            total = sum(a * fixed[at] for at, a in row.terms if at in fixed)
            if not free:
                if not row.low <= total <= row.high:
                    return None
                continue
            ((at, a),) = free
            ends = sorted([_divided(row.low - total, a), _divided(row.high - total, a)])
            columns[at] = column = narrowed(columns[at], *ends)
            if column.low > column.high:
                return None
            if column.low == column.high:
                fixed[at] = column.low
        if len(left) in (0, len(rows)):
            return columns, left
        rows = left


def narrowed(column: Column, low: Exact, high: Exact) -> Column:
    low, high = max(low, column.low), min(high, column.high)
    if column.is_whole:
        low = low if math.isinf(low) else math.ceil(low)
        high = high if math.isinf(high) else math.floor(high)
    return Column(low, high, column.is_whole, column.gain)


def _divided(value: Exact, by: Exact) -> Exact:
    return value * by if by in (1, -1) or math.isinf(value) else Fraction(value) / by


class _Work:
    def __init__(self) -> None:
        self.left = MAX_WORK

    def spend(self, entries: int) -> None:
        self.left -= entries
        if self.left < 0:
            raise Undecided("the model is too hard for the search in exact fractions")


def best_solution(columns: Sequence[Column], rows: Sequence[Row]) -> Point | None:
    """By branch and bound. None if there is no solution."""
    if any(column.low > column.high for column in columns):
        return None
    work = _Work()
    best = None
    nodes = [(list(columns), list(rows))]
    while nodes:
        work.spend(len(columns) + sum(len(row.terms) for row in nodes[-1][1]))
        node = tightened(*nodes.pop())
        if node is None or (point := _lp_solution(*node, work)) is None:
            continue
        if best is not None and gain_of(columns, point) <= gain_of(columns, best):
            continue
        at = next(
            (at for at, value in enumerate(point) if columns[at].is_whole and value % 1), None
        )
        if at is None:
            best = point
            continue
        bounds, left = node
        for ends in ((-math.inf, point[at]), (point[at], math.inf)):
            side = narrowed(bounds[at], *ends)
            if side.low <= side.high:
                nodes.append(([*bounds[:at], side, *bounds[at + 1 :]], left))
    return best


def _lp_solution(columns: Sequence[Column], rows: Sequence[Row], work: _Work) -> Point | None:
    """The dual simplex method with Bland's rule. Each row's sum is one more variable."""
    values = [column.best_end() for column in columns]
    if any(map(math.isinf, values)):
        raise Undecided("a variable of the objective has no bound")
    limits: list[Column | Row] = [*columns, *rows]
    is_free = [column.low < column.high for column in columns]
    gains = {at: Fraction(column.gain) for at, column in enumerate(columns)}
    basis = {}  # each basic variable, in terms of the others
    for row in rows:
        basis[len(values)] = {at: Fraction(a) for at, a in row.terms if is_free[at]}
        values.append(sum(a * values[at] for at, a in row.terms))
    while outside := [at for at in basis if not limits[at].low <= values[at] <= limits[at].high]:
        leaving = min(outside)
        target = min(max(values[leaving], limits[leaving].low), limits[leaving].high)
        must_rise = target > values[leaving]
        terms = basis.pop(leaving)
        helpful = [
            (abs(gains.get(at, 0) / a), at)
            for at, a in terms.items()
            if values[at] != (limits[at].high if (a > 0) == must_rise else limits[at].low)
        ]
        if not helpful:
            return None
        _, entering = min(helpful)
        pivot = terms.pop(entering)
        step = (target - values[leaving]) / pivot
        values[leaving] = target
        values[entering] += step
        solved = {at: -a / pivot for at, a in terms.items()} | {leaving: 1 / pivot}
        for at, others in basis.items():
            if entering in others:
                values[at] += others[entering] * step
                _substitute(others, entering, solved, work)
        _substitute(gains, entering, solved, work)
        basis[entering] = solved
    return tuple(values[: len(columns)])


def _substitute(
    terms: dict[int, Fraction], variable: int, solved: dict[int, Fraction], work: _Work
) -> None:
    work.spend(len(solved))
    if factor := terms.pop(variable, 0):
        for at, a in solved.items():
            terms[at] = terms.get(at, 0) + factor * a
            if not terms[at]:
                del terms[at]
