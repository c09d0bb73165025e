"""What every model shares: the variables, the objective, pins, the goal and side constraints."""

import random
from collections.abc import Callable
from itertools import pairwise

import pulp

from placebots.formulations import FORMULATIONS, library
from placebots.formulations.library import Variables
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape

Formulate = Callable[[pulp.LpProblem, Variables, Problem], object]


def builtin(name: str) -> Formulate:
    formulate: Formulate = getattr(library, FORMULATIONS[name].function)
    return formulate


def build(problem: Problem, formulate: Formulate) -> tuple[pulp.LpProblem, Variables]:
    goal = problem.goal
    lp = pulp.LpProblem("placebots", pulp.LpMinimize if goal.minimises else pulp.LpMaximize)
    x = _binaries(lp, "x", problem)
    counted = _binaries(lp, "watched", problem) if goal.counts_watched_cells else x
    objective = {counted[cell]: float(weight) for cell, weight in problem.weights.items()}
    lp += pulp.LpAffineExpression(objective), "value"
    for row, col in problem.board.pins:
        lp += x[row, col] == 1, f"pin_{row}_{col}"
    if Shape.FLOW not in problem.structure:
        _add_program_rows(lp, [*x.values(), *counted.values()], problem)
    sense = lp.sense
    if goal.forbids_hits:  # that is all that a formulation says
        formulate(lp, dict(x), problem)
    if lp.sense != sense or dict(lp.objective) != objective:  # bounds and gaps would mean nothing
        raise ValueError("it changed the objective, as `lp += ...` does with no <=, == or >=")
    lp.checkDuplicateVars()  # solvers know variables by name, and would merge them
    return lp, x


def _binaries(lp: pulp.LpProblem, name: str, problem: Problem) -> Variables:
    return {(r, c): lp.add_variable(f"{name}_{r}_{c}", cat=pulp.LpBinary) for r, c in problem.cells}


def _add_program_rows(
    lp: pulp.LpProblem, variables: list[pulp.LpVariable], problem: Problem
) -> None:
    """The goal's rows and the side constraints. A row with no positive term is written as ≥."""
    from placebots.reduction.program import Program

    program = Program(problem)
    for rows in [*program.goal_rows, *program.side_rows]:
        matrix = program.spelled_out(rows)
        sign = -1 if (matrix.data < 0).all() else 1
        columns, coefficients = matrix.indices.tolist(), (sign * matrix.data).tolist()
        for number, (begin, end) in enumerate(pairwise(matrix.indptr.tolist())):
            terms = [(variables[columns[at]], coefficients[at]) for at in range(begin, end)]
            total = pulp.LpAffineExpression(terms)
            limit = sign * int(rows.limits[number])
            lp += total <= limit if sign > 0 else total >= limit, program.label(rows, number)


def shuffled(lp: pulp.LpProblem, seed: int) -> pulp.LpProblem:
    """The same model in another order. PuLP orders variables by name, so they are renamed."""
    shuffle = random.Random(seed).shuffle
    variables, constraints = list(lp.variables()), list(lp.constraints())
    shuffle(variables)
    shuffle(constraints)
    return renamed(lp, variables, constraints, lambda number, _: f"n{number:08}")


def renamed(
    lp: pulp.LpProblem,
    variables: list[pulp.LpVariable],
    constraints: list[pulp.LpConstraint],
    name: Callable[[int, str], str],
) -> pulp.LpProblem:
    """A model of these parts in this order, each named by its number and its old name."""
    for number, variable in enumerate(variables):
        variable.name = name(number, variable.name)
    other = pulp.LpProblem("placebots", lp.sense)
    other += lp.objective, "value"
    for number, constraint in enumerate(constraints, len(variables)):
        other += constraint, name(number, constraint.name or "")
    return other


def size(lp: pulp.LpProblem) -> dict[str, int]:
    rows = lp.constraints()
    return {
        "variables": lp.numVariables(),
        "constraints": len(rows),
        "nonzeros": sum(len(row) - list(row.values()).count(0) for row in rows),
    }
