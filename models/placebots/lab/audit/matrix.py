"""A small model as plain numbers, to ask what it makes of one placement after another.

Many boards give the same numbers, so answers are remembered. Most models' other variables follow
from the robots; HiGHS is asked only where they do not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import highspy
import pulp

from placebots.formulations.model import Model

TOLERANCE = 1e-6
SECONDS = 1.0  # for one call of HiGHS

Point = tuple[float, ...]  # a value for each column


class Undecided(Exception):
    """HiGHS did not settle a question in time."""


class Column(NamedTuple):
    low: float
    high: float
    is_whole: bool
    gain: float  # to maximise


class Row(NamedTuple):
    terms: tuple[tuple[int, float], ...]  # each a column and its coefficient
    low: float
    high: float


@dataclass(frozen=True)
class Matrix:
    """The first columns are the robots, in the order of the problem's cells."""

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    _known: dict[Point | None, Point | None] = field(default_factory=dict, compare=False)

    def gain(self, point: Point) -> float:
        return sum(column.gain * value for column, value in zip(self.columns, point, strict=True))

    def completed(self, robots: Point) -> Point | None:
        """The best solution with these values for the robots, or None if there is none."""
        if robots not in self._known:
            self._known[robots] = self._completed(robots)
        return self._known[robots]

    def lp_optimum(self) -> Point | None:
        if None not in self._known:
            relaxed = [column._replace(is_whole=False) for column in self.columns]
            self._known[None] = _solved(relaxed, self.rows)
        return self._known[None]

    def optimum(self, gains: Sequence[float] | None = None) -> Point | None:
        """The best solution, or the best by these other gains for the robots."""
        columns = list(self.columns)
        if gains is not None:
            padded = [*gains, *[0.0] * (len(columns) - len(gains))]
            columns = [c._replace(gain=gain) for c, gain in zip(columns, padded, strict=True)]
        return _solved(columns, self.rows)

    def with_rows(self, numbers: Sequence[int]) -> "Matrix":
        return replace(self, rows=tuple(self.rows[number] for number in numbers), _known={})

    def _completed(self, robots: Point) -> Point | None:
        lows = [column.low for column in self.columns]
        highs = [column.high for column in self.columns]
        for at, value in enumerate(robots):
            if not lows[at] <= value <= highs[at]:
                return None
            lows[at] = highs[at] = value
        left = self._tighten(lows, highs)
        if left is None:
            return None
        if not left:
            return tuple(map(_best_end, self.columns, lows, highs))
        ends = zip(self.columns, lows, highs, strict=True)
        return _solved([column._replace(low=low, high=high) for column, low, high in ends], left)

    def _tighten(self, lows: list[float], highs: list[float]) -> list[Row] | None:
        """Turn each row with one free column into its bounds. Returns the other rows, or None."""
        rows = list(self.rows)
        while True:
            left = []
            for row in rows:
                free = [term for term in row.terms if lows[term[0]] != highs[term[0]]]
                if len(free) > 1:
                    left.append(row)
                    continue
                fixed = sum(a * lows[at] for at, a in row.terms if lows[at] == highs[at])
                if not free:
                    if not row.low - TOLERANCE <= fixed <= row.high + TOLERANCE:
                        return None
                    continue
                ((at, a),) = free
                low, high = sorted([(row.low - fixed) / a, (row.high - fixed) / a])
                low, high = max(low, lows[at]), min(high, highs[at])
                lows[at], highs[at] = _rounded(low, high, self.columns[at].is_whole)
                if lows[at] > highs[at]:
                    return None
            if len(left) in (0, len(rows)):
                return left
            rows = left


def _rounded(low: float, high: float, is_whole: bool) -> tuple[float, float]:
    if is_whole:
        low = math.ceil(low - TOLERANCE) if math.isfinite(low) else low
        high = math.floor(high + TOLERANCE) if math.isfinite(high) else high
    return (low, low) if abs(high - low) <= TOLERANCE else (low, high)


def _best_end(column: Column, low: float, high: float) -> float:
    if column.gain:
        return high if column.gain > 0 else low
    return min(max(0, low), high)


def matrix_of(model: Model) -> tuple[Matrix, list[pulp.LpVariable]]:
    """The numbers, and each column's variable."""
    place = {variable: at for at, variable in enumerate(model.x.values())}
    for variable in model.lp.objective:
        place.setdefault(variable, len(place))
    rows = []
    for row in model.lp.constraints():
        terms = [(place.setdefault(v, len(place)), float(a)) for v, a in row.items() if a]
        rows.append(Row(tuple(terms), *_ends(row)))
    sense = model.problem.goal.sense
    gains = dict(model.lp.objective)
    columns = []
    for variable in place:
        is_whole = variable.cat == pulp.LpInteger
        columns.append(Column(*_ends(variable), is_whole, sense * gains.get(variable, 0)))
    return _shared(tuple(columns), tuple(rows)), list(place)


def _ends(limited: Any) -> tuple[float, float]:
    low, high = limited.getLb(), limited.getUb()
    return -math.inf if low is None else low, math.inf if high is None else high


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


def _solved(columns: Sequence[Column], rows: Sequence[Row]) -> Point | None:
    if not columns:
        return () if all(row.low <= 0 <= row.high for row in rows) else None
    largest = max(abs(column.gain) for column in columns) or 1
    lp = highspy.HighsLp()
    lp.num_col_ = len(columns)
    lp.num_row_ = len(rows)
    lp.col_cost_ = [-column.gain / largest for column in columns]
    lp.col_lower_ = [column.low for column in columns]
    lp.col_upper_ = [column.high for column in columns]
    lp.row_lower_ = [row.low for row in rows]
    lp.row_upper_ = [row.high for row in rows]
    if any(column.is_whole for column in columns):
        lp.integrality_ = [highspy.HighsVarType(int(column.is_whole)) for column in columns]
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = [0, *accumulate(len(row.terms) for row in rows)]
    lp.a_matrix_.index_ = [at for row in rows for at, _ in row.terms]
    lp.a_matrix_.value_ = [a for row in rows for _, a in row.terms]
    highs = _highs()
    highs.passModel(lp)
    highs.setOptionValue("time_limit", highs.getRunTime() + SECONDS)  # its clock runs on
    highs.run()
    status = highs.getModelStatus().name
    if status in ("kInfeasible", "kUnboundedOrInfeasible"):
        return None
    if status != "kOptimal":
        raise Undecided
    return tuple(highs.getSolution().col_value)
