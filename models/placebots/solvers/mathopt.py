"""HiGHS, SCIP, CP-SAT and GLOP, through OR-Tools' MathOpt."""

import math
import time
from datetime import timedelta

import ortools
import pulp
from ortools.math_opt import model_pb2
from ortools.math_opt.python import mathopt

from placebots.solvers import Outcome, Settings, SolverError

TYPES = {
    "highs": mathopt.SolverType.HIGHS,
    "scip": mathopt.SolverType.GSCIP,
    "cpsat": mathopt.SolverType.CP_SAT,
    "glop": mathopt.SolverType.GLOP,
}
# What the profile `bare` can turn off; MathOpt refuses a setting that a solver lacks.
SWITCHES = {
    "highs": ("presolve", "heuristics"),
    "scip": ("presolve", "cuts", "heuristics"),
    "cpsat": ("presolve", "cuts"),
    "glop": ("presolve",),
}
CLAIMS = {
    "OPTIMAL": "optimal",
    "FEASIBLE": "feasible",
    "NO_SOLUTION_FOUND": "unknown",
    "INFEASIBLE": "infeasible",
    "INFEASIBLE_OR_UNBOUNDED": "infeasible",
}


def version(_: str) -> str:
    return f"in OR-Tools {ortools.__version__}"


def run(name: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    began = time.monotonic()
    variables = lp.variables()
    model = mathopt.Model.from_model_proto(_proto(lp, variables, integral=name != "glop"))
    parameters = _parameters(name, settings)
    if settings.seconds is not None:
        left = settings.seconds - (time.monotonic() - began)
        parameters.time_limit = timedelta(seconds=max(left, 0.001))
    try:
        result = mathopt.solve(model, TYPES[name], params=parameters)
    except Exception as error:  # MathOpt hides the solver's own error behind an AttributeError
        raise SolverError(f"{name} failed: {error.__context__ or error}") from None
    end = result.termination
    if end.reason.name not in CLAIMS:
        raise SolverError(f"{name} ended with {end.reason.name} {end.detail}".strip())
    values = None
    if result.has_primal_feasible_solution():
        values = {variables[v.id].name: value for v, value in result.variable_values().items()}
    bound = end.objective_bounds.dual_bound
    return Outcome(
        CLAIMS[end.reason.name],
        values,
        bound if math.isfinite(bound) else None,
        None if name in ("glop", "cpsat") else result.solve_stats.node_count,
        timed_out=end.limit is not None,
    )


def _parameters(name: str, settings: Settings) -> mathopt.SolveParameters:
    parameters = mathopt.SolveParameters(random_seed=settings.seed)
    if name != "glop":
        parameters.relative_gap_tolerance = 0  # the default allows a lost robot from 10,000 up
    if name == "highs":  # refuses the common `threads`
        parameters.highs.int_options["threads"] = settings.threads
    elif name != "glop":
        parameters.threads = settings.threads
    if name == "cpsat":
        parameters.cp_sat.linearization_level = 2  # on one worker it otherwise leaves out the LP
        parameters.cp_sat.catch_sigint_signal = False
    for switch in SWITCHES[name] if settings.profile == "bare" else ():
        setattr(parameters, switch, mathopt.Emphasis.OFF)
    return parameters


def _proto(
    lp: pulp.LpProblem, variables: list[pulp.LpVariable], integral: bool
) -> model_pb2.ModelProto:
    """The model in bulk, which is many times faster than adding it term by term."""

    def ends(bounds: list[float | None], missing: float) -> list[float]:
        return [missing if bound is None else bound for bound in bounds]

    number = {variable.name: at for at, variable in enumerate(variables)}
    proto, rows = model_pb2.ModelProto(), lp.constraints()
    for table, items in ((proto.variables, variables), (proto.linear_constraints, rows)):
        table.ids.extend(range(len(items)))
        table.lower_bounds.extend(ends([item.getLb() for item in items], -math.inf))
        table.upper_bounds.extend(ends([item.getUb() for item in items], math.inf))
    proto.variables.integers.extend(integral and v.cat == pulp.LpInteger for v in variables)
    costs = sorted((number[v.name], a) for v, a in lp.objective.items() if a)
    proto.objective.linear_coefficients.ids.extend(at for at, _ in costs)
    proto.objective.linear_coefficients.values.extend(a for _, a in costs)
    matrix = proto.linear_constraint_matrix
    for row, constraint in enumerate(rows):
        terms = sorted((number[v.name], a) for v, a in constraint.items() if a)
        matrix.row_ids.extend([row] * len(terms))
        matrix.column_ids.extend(at for at, _ in terms)
        matrix.coefficients.extend(a for _, a in terms)
    return proto
