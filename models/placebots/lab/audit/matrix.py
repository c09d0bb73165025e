"""A small model as plain numbers, to ask what it makes of one placement after another.

Many boards give the same numbers, so answers are remembered. Most models' other variables follow
from the robots; HiGHS is asked only where they do not, and its solutions are checked.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any

import highspy
import pulp

from placebots.formulations.model import Model
from placebots.lab.audit import exact
from placebots.lab.audit.exact import Column, Point, Row, Undecided, meant

SECONDS = 1.0  # for one call of HiGHS


@dataclass(frozen=True)
class Matrix:
    """The first columns are the robots, in the order of the problem's cells."""

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    _known: dict[tuple[Point, bool], Point | None] = field(default_factory=dict, compare=False)

    def gain(self, point: Point | None) -> float:
        return -math.inf if point is None else float(exact.gain_of(self.columns, point))

    def completed(self, robots: Point, *, proved: bool = False) -> Point | None:
        """The best solution with these values for the first columns, or None if there is none.

        A solution satisfies every row exactly. That there is no better one, or none, may rest on
        the word of HiGHS unless it is to be `proved`.
        """
        if (robots, proved) not in self._known:
            self._known[robots, proved] = self._completed(robots, proved)
        return self._known[robots, proved]

    @cached_property
    def lp_optimum(self) -> Point | None:
        relaxed = [column._replace(is_whole=False) for column in self.columns]
        try:
            return _by_highs(relaxed, self.rows)
        except Undecided as cause:
            return _exactly(relaxed, self.rows, cause)

    def proposal(self, gains: Sequence[float] | None = None) -> Point | None:
        """A good solution, perhaps by these other gains for the robots. It is not checked."""
        columns = list(self.columns)
        if gains is not None:
            padded = [*gains, *[0.0] * (len(columns) - len(gains))]
            columns = [c._replace(gain=gain) for c, gain in zip(columns, padded, strict=True)]
        return _by_highs(columns, self.rows, any_solution=True)

    @cached_property
    def largest_m(self) -> float:
        """The largest ratio of a whole variable's coefficient to another in its row."""
        ratios = [1.0]
        for row in self.rows:
            sizes = [math.fabs(a) for at, a in row.terms if self.columns[at].is_whole]
            if sizes:
                ratios.append(max(sizes) / min(math.fabs(a) for _, a in row.terms))
        return max(ratios)

    def with_rows(self, numbers: Sequence[int]) -> "Matrix":
        return replace(self, rows=tuple(self.rows[number] for number in numbers), _known={})

    def _completed(self, robots: Point, proved: bool) -> Point | None:
        columns = list(self.columns)
        for at, value in enumerate(robots):
            low, high, is_whole, gain = columns[at]
            if not low <= value <= high:
                return None
            columns[at] = Column(value, value, is_whole, gain)
        rest = exact.tightened(columns, self.rows)
        if rest is None:
            return None
        columns, rows = rest
        point = tuple(column.best_end() for column in columns)
        if exact.is_solution(columns, rows, point):
            return point
        if proved:
            return exact.best_solution(columns, rows)
        try:
            return _checked(columns, rows, _by_highs(columns, rows))
        except Undecided as cause:
            return _exactly(columns, rows, cause)


def _checked(columns: Sequence[Column], rows: Sequence[Row], rough: Point | None) -> Point | None:
    if rough is None:
        return None
    point = tuple(
        round(value) if column.is_whole else meant(round(value, 9))
        for column, value in zip(columns, rough, strict=True)
    )
    if not exact.is_solution(columns, rows, point):
        raise Undecided("the solution from HiGHS holds only within its tolerances")
    return point


def _exactly(columns: Sequence[Column], rows: Sequence[Row], cause: Undecided) -> Point | None:
    try:
        return exact.best_solution(columns, rows)
    except Undecided as error:
        raise Undecided(f"{cause}, and {error}") from None


def matrix_of(model: Model) -> tuple[Matrix, list[pulp.LpVariable]]:
    """The numbers, and each column's variable."""
    place = {variable: at for at, variable in enumerate(model.x.values())}
    for variable in model.lp.objective:
        place.setdefault(variable, len(place))
    rows = []
    for row in model.lp.constraints():
        terms = [(place.setdefault(v, len(place)), meant(float(a))) for v, a in row.items() if a]
        rows.append(Row(tuple(terms), *_ends(row)))
    sense = model.problem.goal.sense
    gains = dict(model.lp.objective)
    columns = []
    for variable in place:
        is_whole = variable.cat == pulp.LpInteger
        gain = meant(float(sense * gains.get(variable, 0)))
        columns.append(Column(*_ends(variable), is_whole, gain))
    return _shared(tuple(columns), tuple(rows)), list(place)


def _ends(limited: Any) -> tuple[exact.Exact, exact.Exact]:
    low, high = limited.getLb(), limited.getUb()
    return -math.inf if low is None else meant(low), math.inf if high is None else meant(high)


@lru_cache(maxsize=2000)
def _shared(columns: tuple[Column, ...], rows: tuple[Row, ...]) -> Matrix:
    return Matrix(columns, rows)


@cache
def _highs() -> highspy.Highs:
    """It asks for no number of threads: HiGHS refuses one that differs from an earlier run's."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0)
    highs.setOptionValue("mip_heuristic_run_feasibility_jump", False)  # 10 ms, however small
    return highs


def _by_highs(
    columns: Sequence[Column], rows: Sequence[Row], any_solution: bool = False
) -> Point | None:
    if not columns:
        return () if exact.is_solution((), rows, ()) else None
    largest = max(math.fabs(column.gain) for column in columns) or 1
    is_mip = any(column.is_whole for column in columns)
    lp = highspy.HighsLp()
    lp.num_col_ = len(columns)
    lp.num_row_ = len(rows)
    lp.col_cost_ = [-column.gain / largest for column in columns]
    lp.col_lower_ = [float(column.low) for column in columns]
    lp.col_upper_ = [float(column.high) for column in columns]
    lp.row_lower_ = [float(row.low) for row in rows]
    lp.row_upper_ = [float(row.high) for row in rows]
    if is_mip:
        lp.integrality_ = [highspy.HighsVarType(int(column.is_whole)) for column in columns]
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
