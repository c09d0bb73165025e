"""What every model shares: the variables, the objective, pinned robots and guarding."""

import random
from collections.abc import Callable

import pulp

from placebots.formulations import FORMULATIONS, library
from placebots.formulations.library import Variables
from placebots.reduction.problem import Problem

Formulate = Callable[[pulp.LpProblem, Variables, Problem], object]


def builtin(name: str) -> Formulate:
    formulate: Formulate = getattr(library, FORMULATIONS[name].function)
    return formulate


def build(problem: Problem, formulate: Formulate) -> tuple[pulp.LpProblem, Variables]:
    guarding = problem.rules.goal == "guard"
    lp = pulp.LpProblem("placebots", pulp.LpMinimize if guarding else pulp.LpMaximize)
    x = {(r, c): lp.add_variable(f"x_{r}_{c}", cat=pulp.LpBinary) for r, c in problem.cells}
    objective = {x[cell]: float(weight) for cell, weight in problem.weights.items()}
    lp += pulp.LpAffineExpression(objective), "value"
    for row, col in problem.board.pins:
        lp += x[row, col] == 1, f"pin_{row}_{col}"
    for (row, col), seen in problem.conflicts.items() if guarding else ():
        # Each open cell holds a robot or is hit by one.
        lp += library.robots(x, [(row, col), *seen]) >= 1, f"guard_{row}_{col}"
    sense = lp.sense
    formulate(lp, dict(x), problem)
    if lp.sense != sense or dict(lp.objective) != objective:  # bounds and gaps would mean nothing
        raise ValueError("it changed the objective, as `lp += ...` does with no <=, == or >=")
    lp.checkDuplicateVars()  # solvers know variables by name, and would merge them
    return lp, x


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
