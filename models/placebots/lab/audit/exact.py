"""Solve a small MIP in rational arithmetic, so that no fault rests on a solver's tolerances.

With the robots fixed, propagation decides the other variables of most models. Otherwise HiGHS
proposes a solution, which is checked exactly, or an exact branch and bound runs. Many boards give
the same matrix, so results are cached. The objective is always maximised.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import highspy
import pulp

from placebots.formulations.exact import meant
from placebots.formulations.model import Model

MAX_WORK = 200_000  # matrix entries that one exact solve may compute, in about a second
SECONDS = 1.0  # for one call of HiGHS

Exact = int | Fraction | float  # the only floats are the infinities
Point = tuple[Exact, ...]  # a value for each column


class Undecided(Exception):
    """A question about a model was not settled. The message says why."""


class Column(NamedTuple):
    low: Exact
    high: Exact
    is_integer: bool
    objective: Exact

    def best_bound(self) -> Exact:
        if self.objective:
            return self.high if self.objective > 0 else self.low
        return min(max(0, self.low), self.high)


class Row(NamedTuple):
    terms: tuple[tuple[int, Exact], ...]  # each a column and its coefficient
    low: Exact
    high: Exact


def objective_value(columns: Sequence[Column], point: Point) -> Exact:
    return sum(column.objective * value for column, value in zip(columns, point, strict=True))


def is_solution(columns: Sequence[Column], rows: Sequence[Row], point: Point) -> bool:
    return all(
        column.low <= value <= column.high and not (column.is_integer and value % 1)
        for column, value in zip(columns, point, strict=True)
    ) and all(row.low <= sum(a * point[at] for at, a in row.terms) <= row.high for row in rows)


def presolved(
    columns: Sequence[Column], rows: Sequence[Row]
) -> tuple[list[Column], list[Row]] | None:
    """Presolve: turn singleton rows into bounds, to a fixed point. None if that is infeasible."""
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
    if column.is_integer:
        low = low if math.isinf(low) else math.ceil(low)
        high = high if math.isinf(high) else math.floor(high)
    return Column(low, high, column.is_integer, column.objective)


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
    """An optimal solution by depth-first branch and bound, or None if there is none."""
    if any(column.low > column.high for column in columns):
        return None
    work = _Work()
    best = None
    nodes = [(list(columns), list(rows))]
    while nodes:
        work.spend(len(columns) + sum(len(row.terms) for row in nodes[-1][1]))
        node = presolved(*nodes.pop())
        if node is None or (point := _lp_solution(*node, work)) is None:
            continue
        if best is not None and objective_value(columns, point) <= objective_value(columns, best):
            continue
        at = next(
            (at for at, value in enumerate(point) if columns[at].is_integer and value % 1), None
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
    """The dual simplex method with Bland's rule. Each row's activity is one more variable."""
    values = [column.best_bound() for column in columns]
    if any(map(math.isinf, values)):
        raise Undecided("a variable of the objective has no bound")
    limits: list[Column | Row] = [*columns, *rows]
    is_free = [column.low < column.high for column in columns]
    objective = {at: Fraction(column.objective) for at, column in enumerate(columns)}
    basis = {}  # each basic variable, in terms of the others
    for row in rows:
        basis[len(values)] = {at: Fraction(a) for at, a in row.terms if is_free[at]}
        values.append(sum(a * values[at] for at, a in row.terms))
    while outside := [at for at in basis if not limits[at].low <= values[at] <= limits[at].high]:
        leaving = min(outside)
        target = min(max(values[leaving], limits[leaving].low), limits[leaving].high)
        must_rise = target > values[leaving]
        terms = basis.pop(leaving)
        candidates = [
            (abs(objective.get(at, 0) / a), at)
            for at, a in terms.items()
            if values[at] != (limits[at].high if (a > 0) == must_rise else limits[at].low)
        ]
        if not candidates:
            return None
        _, entering = min(candidates)
        pivot = terms.pop(entering)
        step = (target - values[leaving]) / pivot
        values[leaving] = target
        values[entering] += step
        solved = {at: -a / pivot for at, a in terms.items()} | {leaving: 1 / pivot}
        for at, others in basis.items():
            if entering in others:
                values[at] += others[entering] * step
                _substitute(others, entering, solved, work)
        _substitute(objective, entering, solved, work)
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


@dataclass(frozen=True)
class Matrix:
    """The first columns are the robots, in the order of the problem's cells."""

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    _known: dict[tuple[Point, bool], Point | None] = field(default_factory=dict, compare=False)

    def objective(self, point: Point | None) -> float:
        return -math.inf if point is None else float(objective_value(self.columns, point))

    def completed(self, robots: Point, *, proved: bool = False) -> Point | None:
        """The best solution with these values for the first columns, or None if there is none.

        A solution satisfies every row exactly. Its optimality, or infeasibility, may rest on HiGHS
        unless `proved` is set.
        """
        if (robots, proved) not in self._known:
            self._known[robots, proved] = self._completed(robots, proved)
        return self._known[robots, proved]

    @cached_property
    def lp_optimum(self) -> Point | None:
        relaxed = [column._replace(is_integer=False) for column in self.columns]
        try:
            return _by_highs(relaxed, self.rows)
        except Undecided as cause:
            return _exactly(relaxed, self.rows, cause)

    def proposal(self, objective: Sequence[float] | None = None) -> Point | None:
        """An unchecked solution from HiGHS, optionally with this objective on the robots."""
        columns = list(self.columns)
        if objective is not None:
            padded = [*objective, *[0.0] * (len(columns) - len(objective))]
            columns = [c._replace(objective=a) for c, a in zip(columns, padded, strict=True)]
        return _by_highs(columns, self.rows, any_solution=True)

    @cached_property
    def largest_m(self) -> float:
        """The largest ratio of an integer variable's coefficient to another in its row."""
        ratios = [1.0]
        for row in self.rows:
            sizes = [math.fabs(a) for at, a in row.terms if self.columns[at].is_integer]
            if sizes:
                ratios.append(max(sizes) / min(math.fabs(a) for _, a in row.terms))
        return max(ratios)

    def with_rows(self, numbers: Sequence[int]) -> "Matrix":
        return replace(self, rows=tuple(self.rows[number] for number in numbers), _known={})

    def _completed(self, robots: Point, proved: bool) -> Point | None:
        columns = list(self.columns)
        for at, value in enumerate(robots):
            low, high, is_integer, objective = columns[at]
            if not low <= value <= high:
                return None
            columns[at] = Column(value, value, is_integer, objective)
        rest = presolved(columns, self.rows)
        if rest is None:
            return None
        columns, rows = rest
        point = tuple(column.best_bound() for column in columns)
        if is_solution(columns, rows, point):
            return point
        if proved:
            return best_solution(columns, rows)
        try:
            return _checked(columns, rows, _by_highs(columns, rows))
        except Undecided as cause:
            return _exactly(columns, rows, cause)


def _checked(
    columns: Sequence[Column], rows: Sequence[Row], approximate: Point | None
) -> Point | None:
    if approximate is None:
        return None
    point = tuple(
        round(value) if column.is_integer else meant(round(value, 9))
        for column, value in zip(columns, approximate, strict=True)
    )
    if not is_solution(columns, rows, point):
        raise Undecided("the solution from HiGHS holds only within its tolerances")
    return point


def _exactly(columns: Sequence[Column], rows: Sequence[Row], cause: Undecided) -> Point | None:
    try:
        return best_solution(columns, rows)
    except Undecided as error:
        raise Undecided(f"{cause}, and {error}") from None


def matrix_of(model: Model) -> tuple[Matrix, list[pulp.LpVariable]]:
    """The model in exact numbers, and each column's variable."""
    place = {variable: at for at, variable in enumerate(model.x.values())}
    for variable in model.lp.objective:
        place.setdefault(variable, len(place))
    rows = []
    for row in model.lp.constraints():
        terms = [(place.setdefault(v, len(place)), meant(float(a))) for v, a in row.items() if a]
        rows.append(Row(tuple(terms), *_bounds(row)))
    sense = model.problem.goal.sense
    columns = []
    for variable in place:
        is_integer = variable.cat == pulp.LpInteger
        objective = meant(float(sense * model.lp.objective.get(variable, 0)))
        columns.append(Column(*_bounds(variable), is_integer, objective))
    return _shared(tuple(columns), tuple(rows)), list(place)


def _bounds(limited: Any) -> tuple[Exact, Exact]:
    low, high = limited.getLb(), limited.getUb()
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    return low if math.isinf(low) else meant(low), high if math.isinf(high) else meant(high)


@lru_cache(maxsize=2000)
def _shared(columns: tuple[Column, ...], rows: tuple[Row, ...]) -> Matrix:
    return Matrix(columns, rows)


@cache
def _highs() -> highspy.Highs:
    """Sets no thread count: HiGHS refuses one that differs from that of an earlier run."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0)
    highs.setOptionValue("mip_heuristic_run_feasibility_jump", False)  # 10 ms, however small
    return highs


def _by_highs(
    columns: Sequence[Column], rows: Sequence[Row], any_solution: bool = False
) -> Point | None:
    if not columns:
        return () if is_solution((), rows, ()) else None
    largest = max(math.fabs(column.objective) for column in columns) or 1
    is_mip = any(column.is_integer for column in columns)
    lp = highspy.HighsLp()
    lp.num_col_ = len(columns)
    lp.num_row_ = len(rows)
    lp.col_cost_ = [-column.objective / largest for column in columns]
    lp.col_lower_ = [float(column.low) for column in columns]
    lp.col_upper_ = [float(column.high) for column in columns]
    lp.row_lower_ = [float(row.low) for row in rows]
    lp.row_upper_ = [float(row.high) for row in rows]
    if is_mip:
        lp.integrality_ = [highspy.HighsVarType(int(column.is_integer)) for column in columns]
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = [0, *accumulate(len(row.terms) for row in rows)]
    lp.a_matrix_.index_ = [at for row in rows for at, _ in row.terms]
    lp.a_matrix_.value_ = [float(a) for row in rows for _, a in row.terms]
    highs = _highs()
    if highs.passModel(lp) != highspy.HighsStatus.kOk:
        raise Undecided("HiGHS refuses the model, whose numbers must lie between 1e-9 and 1e15")
    # Its clock starts again for a MIP, and runs on from earlier calls for an LP.
    highs.setOptionValue("time_limit", SECONDS if is_mip else highs.getRunTime() + SECONDS)
    highs.run()
    status = highs.getModelStatus()
    solution = highs.getSolution()
    if status == highspy.HighsModelStatus.kInfeasible:
        return None
    if status == highspy.HighsModelStatus.kOptimal or (any_solution and solution.value_valid):
        return tuple(solution.col_value)
    raise Undecided(f"HiGHS ended with '{highs.modelStatusToString(status)}'")
