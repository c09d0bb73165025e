"""What every model shares: the variables, the objective, pins, the goal and side constraints."""

import inspect
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import pulp

from placebots.formulations import MAX_NONZEROS, Stopped, library
from placebots.formulations.library import Variables, Watched
from placebots.formulations.misuse import NOT_LINEAR, Unequal
from placebots.model.board import Cell
from placebots.model.constraints import Constraints
from placebots.problem import Problem, Shape, without_conflicts, without_constraints

# `formulate(lp, x, problem)`, with a fourth parameter `watched` if it writes the goal's rows, and
# with an attribute `separate(lp, x, point, problem)` if it adds cutting planes.
Formulate = Callable[..., object]
Guard = Callable[[], AbstractContextManager[None]]  # around a user's code, to name its line
TOLERANCE = 1e-6
MAX_COUNTED_ROWS = 200_000


class Lp(pulp.LpProblem):  # type: ignore[misc]
    """Remembers `lp += ...` with no relation, which PuLP takes for a new objective."""

    was_given_no_relation = False
    counts_rows = False  # and raises `Stopped` past the limits on rows and nonzeros
    own_variables: Mapping[str, pulp.LpVariable] = {}  # of the constraints
    _rows = _nonzeros = 0

    def addConstraint(self, constraint: pulp.LpConstraint, name: str | None = None) -> None:
        super().addConstraint(constraint, name)
        if self.counts_rows:
            self._rows += 1
            self._nonzeros += len(constraint)
            if self._rows >= MAX_COUNTED_ROWS or self._nonzeros >= MAX_NONZEROS:
                limit = f"{MAX_COUNTED_ROWS:,} rows or {MAX_NONZEROS:,} nonzeros"
                raise Stopped(f"too many rows; the limit is {limit}")

    def variablesDict(self) -> dict[str, pulp.LpVariable]:
        """With those of the constraints, even if they stand in no row."""
        return {**super().variablesDict(), **self.own_variables}

    def __iadd__(self, other: Any) -> Any:
        added = other[0] if isinstance(other, tuple) else other
        if isinstance(added, (pulp.LpAffineExpression, pulp.LpVariable)):
            self.was_given_no_relation = True
        if isinstance(added, Unequal):
            raise TypeError(NOT_LINEAR)
        if added is False:  # what Python makes of `sum([]) >= 1`
            never = pulp.LpAffineExpression() >= 1
            other = (never, other[1]) if isinstance(other, tuple) else never
        return super().__iadd__(other)


@dataclass(frozen=True)
class Model:
    """A built formulation. `x` has the robot of each open cell."""

    lp: Lp
    x: Variables
    problem: Problem  # as the formulation sees it
    separate: Callable[..., object] | None
    guard: Guard
    own_variables: Mapping[str, pulp.LpVariable]  # by their names in the constraints

    @property
    def size(self) -> dict[str, int]:
        rows = self.lp.constraints()
        return {
            "variables": self.lp.numVariables(),
            "constraints": len(rows),
            "nonzeros": sum(len(row) - list(row.values()).count(0) for row in rows),
        }

    @property
    def named_rows(self) -> dict[str, pulp.LpConstraint]:
        """A row that was given no name is called by its place in the model."""
        rows = enumerate(self.lp.constraints(), 1)
        return {row.name or f"unnamed_{number}": row for number, row in rows}

    def point(self, values: Mapping[str, float | None]) -> dict[Cell, float]:
        """Each cell's value, from a solver's values by name."""
        return {cell: values.get(variable.name) or 0.0 for cell, variable in self.x.items()}

    def cut_off(self, values: Mapping[str, float | None]) -> bool:
        """One round of the formulation's `separate`. True if a new row cuts these values off."""
        if self.separate is None:
            return False
        for variable in self.lp.variables():
            variable.varValue = values.get(variable.name) or 0.0
        before = self.lp.numConstraints()
        with self.guard(), _only_adding(self.lp):
            self.separate(self.lp, dict(self.x), self.point(values), self.problem)
        added = self.lp.constraints()[before:]
        # A row with a new variable has no value yet.
        return any(row.value() is None or not row.valid(TOLERANCE) for row in added)

    def shuffled(self, seed: int) -> "Model":
        """In another order. PuLP orders variables by name, so they are renamed."""
        variables = list(self.lp.variables())
        rows = list(self.lp.constraints())
        shuffle = random.Random(seed).shuffle
        shuffle(variables)
        shuffle(rows)
        return replace(self, lp=renamed(self.lp, variables, rows, lambda at, _: f"n{at:08}"))


def builtin(name: str) -> Formulate:
    formulate: Formulate = getattr(library, name.replace("-", "_"))
    return formulate


def build(problem: Problem, formulate: Formulate, guard: Guard = nullcontext) -> Model:
    """The variables, objective and rows that all models share, then the formulation's rows."""
    goal = problem.goal
    lp = Lp("placebots")
    x, counted = add_objective(lp, problem)
    for row, col in problem.board.pins:
        lp += x[row, col] == 1, f"pin_{row}_{col}"
    if problem.rules.sites is not None:
        for row, col in sorted(x.keys() - problem.sites):
            lp += x[row, col] == 0, f"no_site_{row}_{col}"

    writes_goal = "watched" in inspect.signature(formulate).parameters
    if Shape.FLOW not in problem.structure:
        variables = [*map(x.get, problem.sites), *counted.values()]
        _add_program_rows(lp, variables, problem, writes_goal)
    if problem.rules.stated is not None:
        _add_constraints(lp, problem.rules.stated, [*x.values(), *counted.values()])
    # A formulation keeps apart whatever conflicts, so where robots may hit, nothing conflicts.
    seen = problem if goal.forbids_hits else without_conflicts(problem)
    watched = {"watched": wanted_watchers(problem, counted)} if writes_goal else {}
    with guard(), _only_adding(lp):
        formulate(lp, dict(x), seen, **watched)
    return Model(lp, x, seen, getattr(formulate, "separate", None), guard, lp.own_variables)


def add_objective(lp: Lp, problem: Problem) -> tuple[Variables, Variables]:
    """The goal's own objective. Returns the robots, and the variables that it counts."""
    x = counted = _binaries(lp, "x", problem.cells)
    if problem.goal.counts_watched_cells:
        counted = _binaries(lp, "watched", filter(problem.demands.get, problem.cells))
    weights = {variable: float(problem.weights[cell]) for cell, variable in counted.items()}
    lp.setObjective(pulp.LpAffineExpression(weights))
    lp.sense = pulp.LpMinimize if problem.goal.minimises else pulp.LpMaximize
    return x, counted


def _add_constraints(lp: Lp, constraints: Constraints, given: list[pulp.LpVariable]) -> None:
    """As they were written, with whole integers in place of their digits."""
    lp.own_variables = {
        name: lp.add_variable(name, *bounds, pulp.LpInteger)
        for name, bounds in constraints.variables.items()
    }
    named = {variable.name: variable for variable in given} | lp.own_variables

    def total(terms: Mapping[str, float]) -> pulp.LpAffineExpression:
        return pulp.LpAffineExpression({named[key]: a for key, a in terms.items() if key in named})

    for name, terms, least, most in constraints.rows:
        if least == most:
            lp += total(terms) == most, f"constraint_{name}"
            continue
        if least is not None:
            lp += total(terms) >= least, f"constraint_{name}"
        if most is not None:
            lp += total(terms) <= most, f"constraint_{name}{'' if least is None else '_max'}"
    if (aim := constraints.objective) is not None:
        # Each robot stays in it, since PuLP forgets a variable that stands nowhere.
        shares = dict.fromkeys(named, 0.0) | {k: a / aim.denominator for k, a in aim.terms.items()}
        lp.setObjective(total(shares) + aim.constant / aim.denominator)


def _binaries(lp: Lp, name: str, cells: Iterable[Cell]) -> Variables:
    return {(r, c): lp.add_variable(f"{name}_{r}_{c}", cat=pulp.LpBinary) for r, c in cells}


def wanted_watchers(problem: Problem, counted: Variables) -> Watched:
    if not problem.goal.needs_watchers:
        return {}
    wanted = dict(problem.demands)
    if problem.goal.counts_watched_cells:
        for cell, counts in counted.items():
            wanted[cell] = counts if wanted[cell] == 1 else wanted[cell] * counts
    return wanted


@contextmanager
def _only_adding(lp: Lp) -> Iterator[None]:
    """Around a formulation's code, which may add variables and linear rows, and nothing else."""
    sense = lp.sense
    objective = dict(lp.objective), lp.objective.constant
    yield
    if lp.sense != sense or (dict(lp.objective), lp.objective.constant) != objective:
        if lp.was_given_no_relation:
            raise ValueError("it changed the objective, as `lp += ...` does with no <=, == or >=")
        raise ValueError(
            "it changed the objective, which must stay, since the answer is proved against it; "
            "give weights, a goal or --constraints for another"
        )
    check_linear(lp)


def check_linear(lp: Lp) -> None:
    if lp.sos1 or lp.sos2:
        raise ValueError("it has an SOS set, which not every solver takes; write that as rows")
    lp.checkDuplicateVars()  # solvers know variables by name, and would merge them


def _add_program_rows(
    lp: Lp, variables: list[pulp.LpVariable], problem: Problem, without_goal: bool
) -> None:
    """The goal's rows and the side constraints. A row with no positive term is written as ≥."""
    from placebots.problem.rows import Program

    program = Program(without_constraints(problem))
    families = program.side_rows if without_goal else [*program.goal_rows, *program.side_rows]
    for rows in families:
        matrix = program.spelled_out(rows)
        sign = -1 if (matrix.data < 0).all() else 1
        columns = matrix.indices.tolist()
        coefficients = (sign * matrix.data).tolist()
        for number, (begin, end) in enumerate(pairwise(matrix.indptr.tolist())):
            terms = [(variables[columns[at]], coefficients[at]) for at in range(begin, end)]
            total = pulp.LpAffineExpression(terms)
            limit = sign * int(rows.rhs[number])
            lp += total <= limit if sign > 0 else total >= limit, program.label(rows, number)


def renamed(
    lp: Lp,
    variables: list[pulp.LpVariable],
    rows: list[pulp.LpConstraint],
    name: Callable[[int, str], str],
) -> Lp:
    """A model of these parts in this order, each named by its number and its old name."""
    for number, variable in enumerate(variables):
        variable.name = name(number, variable.name)
    other = Lp("placebots", lp.sense)
    other.setObjective(lp.objective)
    for number, row in enumerate(rows, len(variables)):
        other.addConstraint(row, name(number, row.name or ""))
    return other
