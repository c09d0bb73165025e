"""Run a user's `constrain`, and keep what it wrote as exact data."""

import inspect
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import pulp

from placebots.errors import InputError
from placebots.formulations.exact import meant
from placebots.formulations.model import Formulate, Lp, add_objective, check_linear, wanted_watchers
from placebots.model.constraints import OBJECTIVE_DIGITS, Constraint, Constraints, Objective
from placebots.problem import Problem

OURS = ("pulp.", "placebots.")  # modules, whose lines name no row


def _users_line() -> int:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(OURS):
        frame = frame.f_back
    return frame.f_lineno


class _ConstrainedLp(Lp):
    """Names a row by the line that adds it, and takes one objective."""

    counts_rows = True

    def __init__(self) -> None:
        super().__init__("placebots")
        self.lines: Counter[int] = Counter()
        self.declared: list[pulp.LpVariable] = []

    def add_variable(self, *arguments: Any, **options: Any) -> pulp.LpVariable:
        self.declared.append(super().add_variable(*arguments, **options))
        return self.declared[-1]

    def addConstraint(self, constraint: pulp.LpConstraint, name: str | None = None) -> None:
        self.lines[line := _users_line()] += 1
        super().addConstraint(
            constraint, name or constraint.name or f"line{line}_{self.lines[line]}"
        )

    def __iadd__(self, other: Any) -> Any:
        added = other[0] if isinstance(other, tuple) else other
        is_sum = isinstance(added, pulp.LpAffineExpression | pulp.LpVariable | int | float)
        if not is_sum or isinstance(added, bool):
            return super().__iadd__(other)
        if self.was_given_no_relation:
            raise ValueError("this is a second objective; a row needs <=, == or >=")
        self.was_given_no_relation = True
        self.setObjective(pulp.LpAffineExpression(added))
        return self


@contextmanager
def _losing_no_row(lp: _ConstrainedLp) -> Iterator[None]:
    """Refuse a row over `lp`'s variables that never reaches it: we would prove another problem."""
    made: list[tuple[pulp.LpConstraint, int]] = []
    usual = pulp.LpConstraint.__init__

    def recording(row: pulp.LpConstraint, *arguments: Any, **options: Any) -> None:
        usual(row, *arguments, **options)
        made.append((row, _users_line()))

    pulp.LpConstraint.__init__ = recording
    try:
        yield
    finally:
        pulp.LpConstraint.__init__ = usual
    added, variables = set(map(id, lp.constraints())), {*lp.declared, *lp.variables()}
    for row, line in made:
        if id(row) not in added and not variables.isdisjoint(row.keys()):
            raise InputError(
                f"the row of line {line} is never added; write `lp += ...`, with the lp that "
                "constrain is given"
            )


def written_by(constrain: Formulate, problem: Problem) -> Constraints:
    """The rows are sorted, so that their digest does not depend on the order of a set."""
    lp = _ConstrainedLp()
    x, counted = add_objective(lp, problem)
    given = {*x.values(), *counted.values()}
    usual = lp.sense, dict(lp.objective), 0
    takes_watched = "watched" in inspect.signature(constrain).parameters
    watched = {"watched": wanted_watchers(problem, counted)} if takes_watched else {}
    with _losing_no_row(lp):
        returned = constrain(lp, dict(x), problem, **watched)
        if returned is not None and returned is not lp:
            raise InputError("what constrain returns or yields would be lost; add rows to its lp")
    check_linear(lp)

    rows = [_row(row, row.name or f"unnamed_{at}") for at, row in enumerate(lp.constraints(), 1)]
    for variable in given:
        if (bounds := _bounds(variable)) != (0, 1):
            rows.append(Constraint(f"bounds_of_{variable.name}", {variable.name: 1}, *bounds))
    used = {variable.name: variable for variable in lp.variables()}
    own = {each.name: each for each in lp.declared if each.cat == pulp.LpInteger} | used
    variables = {name: _bounds(own[name]) for name in sorted(own) if own[name] not in given}
    rows.sort(key=lambda row: json.dumps(row[1:]))
    if lp.sense not in (pulp.LpMinimize, pulp.LpMaximize):
        raise InputError("lp.sense must be pulp.LpMinimize or pulp.LpMaximize")
    is_usual = (lp.sense, dict(lp.objective), lp.objective.constant) == usual
    return Constraints(variables, tuple(rows), None if is_usual else _objective(lp))


def _bounds(variable: pulp.LpVariable) -> tuple[int, int]:
    low, high = variable.lowBound, variable.upBound
    if variable.cat == pulp.LpInteger and None not in (low, high) and math.isfinite(high - low):
        return math.ceil(low), math.floor(high)
    fault = "lacks a bound" if variable.cat == pulp.LpInteger else "is continuous"
    raise InputError(
        f"the variable {variable.name} {fault}, and constraints take only bounded integers. "
        'Declare it with cat="Binary", or as in lp.add_variable(name, 0, 10, cat="Integer")'
    )


def _in_integers(numbers: Mapping[str, Any]) -> tuple[dict[str, int], int]:
    """Without zeros, in the order of their names, and the factor that makes them whole."""
    scale = math.lcm(*{each.denominator for each in numbers.values()})
    return {name: int(numbers[name] * scale) for name in sorted(numbers) if numbers[name]}, scale


def _row(row: pulp.LpConstraint, name: str) -> Constraint:
    terms, scale = _in_integers({variable.name: meant(a) for variable, a in row.items()})
    limit = -meant(row.constant) * scale
    least = None if row.sense == pulp.LpConstraintLE else math.ceil(limit)
    most = None if row.sense == pulp.LpConstraintGE else math.floor(limit)
    return Constraint(name, terms, least, most)


def _objective(lp: Lp) -> Objective:
    def decimal(number: float) -> Fraction:
        """Values are decimals, as weights are."""
        simple = Fraction(meant(number))
        return Fraction(str(float(number))) if 10**OBJECTIVE_DIGITS % simple.denominator else simple

    numbers = {variable.name: decimal(a) for variable, a in lp.objective.items()}
    terms, scale = _in_integers(numbers | {"": decimal(lp.objective.constant)})
    constant = terms.pop("", 0)
    return Objective(lp.sense == pulp.LpMinimize, terms, constant, scale)
