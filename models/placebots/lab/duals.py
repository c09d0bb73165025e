"""Solve the LP for `relax`, in a worker: its point, its duals and the violated cliques."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pulp

from placebots.errors import InputError
from placebots.formulations import too_large
from placebots.formulations.model import Model, build
from placebots.lab.inequality import Window
from placebots.model.board import Cell
from placebots.model.claim import Status
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.run.methods import Method
from placebots.run.models import formulation_of, lp_value, separated, solved, tidy
from placebots.run.plugins import blamed
from placebots.solvers import LP_SOLVER, Outcome, SolverError

TOLERANCE = 1e-6
NOISE = 1e-9  # of a multiplier, as a share of the bound


def figures(
    problem: Problem,
    method: Method,
    settings: Settings,
    deadline: float | None,
    missing: bool,
    window: Window | None,
) -> Iterator[dict[str, Any]]:
    """The fields of a `Relaxation`, the cheapest first."""

    def solve(model: Model) -> Outcome:
        return solved(model, LP_SOLVER, settings, deadline)

    try:
        formulate = formulation_of(method)
        with blamed(method.plugin):
            model = build(problem, formulate)
        separation = separated(model, method.plugin, solve)
    except SolverError as error:
        raise InputError(str(error)) from None
    if model.separate is not None:
        yield separation.figures
    outcome = separation.last
    if lp_value(outcome) is None or outcome.values is None:
        if outcome.claimed == Status.INFEASIBLE:
            yield {"reason": "the LP has no solution"}
        else:
            yield {"reason": "a limit stopped the LP", "timed_out": True}
        return

    point = {cell: tidy(value) for cell, value in model.point(outcome.values).items()}
    multipliers = _multipliers(model, outcome)
    robots = {variable.name for variable in model.x.values()}
    others = {
        name: tidy(value or 0) for name, value in outcome.values.items() if name not in robots
    }
    yield {"lp_bound": outcome.bound, "x": point, "others": others, "multipliers": multipliers}
    if missing:
        from placebots.lab.missing import find_missing

        yield find_missing(problem, outcome.values, window) | {"sought_missing": True}
    # A multiplier on x ≤ 1 explains less than one on a row that implies it.
    if len(multipliers) > model.lp.numConstraints() and _drop_implied_bounds(model.lp):
        again = solve(model)
        if lp_value(again) is not None:
            yield {"multipliers": _multipliers(model, again)}
    if too_large(problem, "cliques"):
        yield {"reason": "the map is too large to search for violated cliques"}
    else:
        yield {"violated": _violated(model.problem, point)}


def _multipliers(model: Model, outcome: Outcome) -> dict[str, float]:
    """The rows' duals, and the reduced costs at nonzero bounds: a complete dual solution."""
    rows = model.named_rows
    duals = outcome.multipliers or [0.0] * len(rows)
    multipliers = {name: tidy(dual) for name, dual in zip(rows, duals, strict=True)}
    reduced = {variable: model.lp.objective.get(variable, 0) for variable in model.lp.variables()}
    for row, dual in zip(rows.values(), duals, strict=True):
        if dual:
            for variable, coefficient in row.items():
                reduced[variable] -= dual * coefficient
    for variable, cost in reduced.items():
        is_at_upper = cost * model.problem.goal.sense > 0
        bound = variable.upBound if is_at_upper else variable.lowBound
        if bound and abs(cost) > NOISE * abs(outcome.bound or 1):
            multipliers[f"{'upper' if is_at_upper else 'lower'}_{variable.name}"] = tidy(cost)
    return multipliers


def _drop_implied_bounds(lp: pulp.LpProblem) -> bool:
    """Drop each upper bound that a packing row implies. Returns whether there was one."""
    dropped = False
    for row in lp.constraints():
        is_packing = all(a > 0 and variable.lowBound == 0 for variable, a in row.items())
        if row.sense == pulp.LpConstraintGE or not is_packing:
            continue
        for variable, coefficient in row.items():
            if variable.upBound is not None and -row.constant <= coefficient * variable.upBound:
                variable.upBound = None
                dropped = True
    return dropped


def _violated(problem: Problem, point: Mapping[Cell, float]) -> list[tuple[Sequence[Cell], float]]:
    """The violated clique rows, or the violated block rows if a block holds several robots."""
    capacity = problem.rules.per_block
    groups = problem.cliques if capacity == 1 else problem.blocks
    totals = [(tuple(cells), tidy(sum(point[cell] for cell in cells))) for cells in groups]
    violated = [(cells, total) for cells, total in totals if total > capacity + TOLERANCE]
    return sorted(violated, key=lambda pair: -pair[1])
