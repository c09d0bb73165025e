"""A FORMULATION:SOLVER method: build the model, hand it over, and read the robots back."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

import pulp

from placebots import solvers
from placebots.formulations import model
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.catalog import Method
from placebots.solving.options import Options
from placebots.solving.plugins import blamed, unpack
from placebots.values.board import Cell, Cells
from placebots.values.claim import Claim
from placebots.values.status import Status

INTEGRAL = 1e-5
# Gains whose total is too long for a double are rounded, so that the largest is this.
EXACT_TOTAL, ROUNDED_LARGEST = 10**15, 10**9


def formulation_of(method: Method, seed: int | None = None) -> model.Formulate:
    return unpack(method.plugin, seed) if method.plugin else model.builtin(str(method.formulation))


def solve_model(
    problem: Problem, method: Method, options: Options, cutoff: float | None
) -> Iterator[Claim]:
    solver, formulate = str(method.solver), formulation_of(method, options.seed)
    solvers.load(solver)
    began = time.monotonic()
    with blamed(method.plugin):
        lp, x = model.build(problem, formulate)
        size = model.size(lp)
    factor, tolerance = _minimise_whole_numbers(lp, problem)
    if options.seed is not None:
        lp = model.shuffled(lp, options.seed)
    built = time.monotonic()
    claim = Claim(seconds={"build": built - began}, model=size)
    yield claim

    seconds = None
    if options.time_limit is not None and cutoff is not None:
        seconds = max(min(began + options.time_limit, cutoff) - built, 0.01)
    integral = method.formulation == "blocks" and Shape.FLOW in problem.structure
    profile = options.profile or (
        "tuned" if integral or solvers.lookup(solver).always_tuned else "default"
    )
    settings = solvers.Settings(seconds, profile, options.seed or 0, options.threads)
    outcome = solvers.run(solver, lp, settings)
    bound = None if outcome.bound is None else round(outcome.bound / factor, 9) + 0.0
    claim = Claim(
        Status(outcome.claimed),
        timed_out=outcome.timed_out,
        seconds={"build": built - began, "solve": time.monotonic() - built},
        model=size | {"solver_bound": bound, "nodes": outcome.nodes},
        tolerance=tolerance,
    )
    if outcome.values is None:
        yield claim
        return
    values = {cell: outcome.values.get(variable.name) or 0 for cell, variable in x.items()}
    if reason := _not_binary(values):
        relaxed = solvers.lookup(solver).relaxes
        reason = f"the relaxation's optimum is no placement: {reason}" if relaxed else reason
        yield replace(claim, claimed=Status.UNKNOWN if relaxed else claim.claimed, reason=reason)
    else:
        robots = (cell for cell, value in values.items() if value > 0.5)
        yield replace(claim, placement=Cells.of(robots, problem.board.cols))


def _minimise_whole_numbers(lp: pulp.LpProblem, problem: Problem) -> tuple[float, Fraction]:
    """Solvers' tolerances would swallow small weights.

    Returns what the objective was scaled by, and how much of the optimum its rounding may lose.
    """
    amounts, unit = problem.gains
    tolerance = Fraction(0)
    if sum(map(abs, amounts)) >= EXACT_TOTAL:
        unit *= Fraction(max(map(abs, amounts)), ROUNDED_LARGEST)
        tolerance = len(amounts) * abs(unit)
    factor = float(-1 / unit)
    terms = {variable: round(weight * factor) for variable, weight in lp.objective.items()}
    lp.sense = pulp.LpMinimize
    lp.objective = pulp.LpAffineExpression(terms)
    return factor, tolerance


def _not_binary(values: Mapping[Cell, float]) -> str | None:
    for cell, value in values.items():
        if not (abs(value) <= INTEGRAL or abs(value - 1) <= INTEGRAL):
            return f"cell {cell} holds {value:.4g} robots"
    return None
