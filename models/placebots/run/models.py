"""A FORMULATION:SOLVER method: build the model, hand it over, and read the robots back."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import pulp

from placebots import solvers
from placebots.formulations.model import Formulate, Model, build, builtin
from placebots.limits import LOADING, Limits, now
from placebots.model.board import Cells
from placebots.model.claim import Claim, Status
from placebots.model.settings import Settings
from placebots.problem import Problem, Shape
from placebots.run.methods import Method
from placebots.run.plugins import blamed, unpack
from placebots.solvers import Outcome

INTEGRAL = 1e-5
# Gains whose total is too long for a double are rounded, so that the largest is this.
EXACT_TOTAL = 10**15
ROUNDED_LARGEST = 10**9


def formulation_of(method: Method, seed: int | None = None) -> Formulate:
    return unpack(method.plugin, seed) if method.plugin else builtin(str(method.formulation))


def builder(method: Method, seed: int | None = None) -> Callable[[Problem], Model]:
    """Loads the formulation's code once, for any number of problems."""
    formulate = formulation_of(method, seed)
    return partial(build, formulate=formulate, guard=partial(blamed, method.plugin))


def solve_model(
    problem: Problem, method: Method, settings: Settings, limits: Limits
) -> Iterator[Claim]:
    """Ever fuller claims: after building, after any cutting planes, and after solving."""
    solver = str(method.solver)
    formulate = formulation_of(method, settings.seed)
    solvers.load(solver)
    if hasattr(formulate, "separate"):
        solvers.load(solvers.LP_SOLVER)

    began = now()
    model = build(problem, formulate, partial(blamed, method.plugin))
    figures: dict[str, float | None] = dict(model.size)
    if settings.seed is not None:
        model = model.shuffled(settings.seed)
    built = now()
    yield Claim(seconds={"build": built - began}, statistics=figures)

    deadline = None
    if settings.time_limit is not None:
        deadline = min(began + settings.time_limit, limits.deadline + LOADING)
    if model.separate is not None:
        # An integer solver keeps half of the time.
        is_lp = solvers.lookup(solver).relaxes
        stop = deadline if deadline is None or is_lp else (built + deadline) / 2
        figures |= separated(model, partial(solve_lp, deadline=stop))[1]
        yield Claim(seconds={"build": built - began}, statistics=figures)

    settings = _with_profile(problem, method, settings)
    outcome = solved(model, solver, settings, deadline)
    while _is_cut_off(model, outcome):  # `separate` may hold rows that are needed
        outcome = solved(model, solver, settings, deadline)
    claim = claim_of(model, solver, outcome)
    seconds = {"build": built - began, "solve": now() - built}
    yield replace(claim, seconds=seconds, statistics=figures | dict(claim.statistics))


def _with_profile(problem: Problem, method: Method, settings: Settings) -> Settings:
    """If none is given, the fastest: `tuned` for a model whose LP is integral."""
    is_integral = method.is_standard_model and Shape.FLOW in problem.structure
    is_tuned = is_integral or solvers.lookup(str(method.solver)).always_tuned
    return replace(settings, profile=settings.profile or ("tuned" if is_tuned else "default"))


def solved(model: Model, solver: str, settings: Settings, deadline: float | None) -> Outcome:
    """The solver's outcome, with its bound and multipliers in the terms of the problem."""
    if deadline is not None:
        settings = replace(settings, time_limit=max(deadline - now(), 0.01))
    lp = model.lp
    factor, _ = scale(model.problem)
    sense, objective = lp.sense, lp.objective
    lp.sense = pulp.LpMinimize
    lp.objective = pulp.LpAffineExpression({v: round(a * factor) for v, a in objective.items()})
    try:
        outcome = solvers.run(solver, lp, settings)
    finally:
        lp.sense, lp.objective = sense, objective
    if outcome.bound is not None:
        outcome = replace(outcome, bound=tidy(outcome.bound / factor + objective.constant))
    if outcome.multipliers is not None:
        outcome = replace(outcome, multipliers=[each / factor for each in outcome.multipliers])
    return outcome


def tidy(number: float) -> float:
    """Without a solver's noise, and without the sign of a zero."""
    return round(number, 9) + 0.0


def scale(problem: Problem) -> tuple[float, Fraction]:
    """Solvers minimise whole numbers, since their tolerances would swallow small weights.

    Returns the objective's factor, and how much of the optimum the rounding may lose.
    """
    amounts, unit = problem.gains
    if (objective := problem.encoding.objective) is not None:
        amounts = list(objective.values())
    if sum(map(abs, amounts)) < EXACT_TOTAL:
        return float(-1 / unit), Fraction(0)
    unit *= Fraction(max(map(abs, amounts)), ROUNDED_LARGEST)
    return float(-1 / unit), len(amounts) * abs(unit)


def solve_lp(model: Model, deadline: float | None = None) -> Outcome:
    return solved(model, solvers.LP_SOLVER, Settings(), deadline)


def lp_value(outcome: Outcome) -> float | None:
    return outcome.bound if outcome.claimed == Status.OPTIMAL else None


def separated(
    model: Model, relax: Callable[[Model], Outcome] = solve_lp
) -> tuple[Outcome, dict[str, float | None]]:
    """Solve the LP and call `separate` in turn, until it cuts nothing off or an LP is stopped.

    Returns the last LP's outcome, and the statistics of the cuts.
    """
    rows = model.lp.numConstraints()
    first = last = relax(model)
    rounds = 0
    while _is_cut_off(model, last):
        rounds += 1
        last = relax(model)
    cuts = model.lp.numConstraints() - rows
    return last, {"rounds": rounds, "cuts": cuts, "lp_bound_before": lp_value(first)}


def _is_cut_off(model: Model, outcome: Outcome) -> bool:
    is_solved = outcome.claimed == Status.OPTIMAL and not outcome.timed_out
    return is_solved and outcome.values is not None and model.cut_off(outcome.values)


def claim_of(model: Model, solver: str, outcome: Outcome) -> Claim:
    _, tolerance = scale(model.problem)
    claim = Claim(
        outcome.claimed,
        timed_out=outcome.timed_out,
        statistics={"solver_bound": outcome.bound, "nodes": outcome.nodes},
        tolerance=tolerance,
    )
    if outcome.values is None:
        return claim
    point = model.point(outcome.values)
    own = {  # a variable that stands in no row has no value
        name: each.lowBound if (value := outcome.values.get(each.name)) is None else value
        for name, each in model.own_variables.items()
    }
    fractions = [
        f"cell {cell} holds {x:.4g} robots"
        for cell, x in point.items()
        if not min(abs(x), abs(x - 1)) <= INTEGRAL
    ]
    fractions += [f"{k} is {x:.4g}" for k, x in own.items() if INTEGRAL < x % 1 < 1 - INTEGRAL]
    if not fractions:
        robots = (cell for cell, value in point.items() if value > 0.5)
        placement = Cells.of(robots, model.problem.board.cols)
        assignment = tuple((name, round(value)) for name, value in own.items())
        return replace(claim, placement=replace(placement, assignment=assignment))
    fraction = fractions[0]
    if solvers.lookup(solver).relaxes:
        reason = f"the relaxation's optimum is no placement: {fraction}"
        return replace(claim, claimed=Status.UNKNOWN, reason=reason)
    return replace(claim, reason=fraction)
