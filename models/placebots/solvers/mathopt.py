"""HiGHS, SCIP, CP-SAT and GLOP, through OR-Tools' MathOpt."""

import math
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

import ortools
import pulp
from ortools.math_opt import model_pb2
from ortools.math_opt.python import mathopt

from placebots.solvers import Outcome, Settings, SolverError
from placebots.solvers.backends import BACKENDS, Backend, check_param
from placebots.values.status import Status

CLAIMS = {
    "OPTIMAL": Status.OPTIMAL,
    "FEASIBLE": Status.FEASIBLE,
    "NO_SOLUTION_FOUND": Status.UNKNOWN,
    "INFEASIBLE": Status.INFEASIBLE,
    "INFEASIBLE_OR_UNBOUNDED": Status.INFEASIBLE,
}


def version(_: str) -> str:
    return f"in OR-Tools {ortools.__version__}"


def check_params(name: str, params: Mapping[str, str]) -> None:
    for param, value in params.items():
        check_param(BACKENDS[name], param, value)


def run(name: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    began = time.monotonic()
    backend = BACKENDS[name]
    variables = lp.variables()
    integers = _integers(backend, lp, variables)
    model = mathopt.Model.from_model_proto(_proto(lp, variables, integers))
    parameters = backend.parameters(settings)
    if settings.seconds is not None:
        left = settings.seconds - (time.monotonic() - began)
        parameters.time_limit = timedelta(seconds=max(left, 0.001))
    try:
        echo = _echo if settings.log else None
        result = mathopt.solve(model, backend.kind, params=parameters, msg_cb=echo)
    except Exception as error:  # MathOpt hides the solver's own error behind an AttributeError
        raise SolverError(f"{name} failed: {error.__context__ or error}") from None
    late = settings.seconds is not None and time.monotonic() - began >= settings.seconds
    return _outcome(backend, result, variables, settings, late)


def _echo(lines: Sequence[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _outcome(
    backend: Backend,
    result: mathopt.SolveResult,
    variables: list[pulp.LpVariable],
    settings: Settings,
    late: bool,
) -> Outcome:
    end = result.termination
    if end.reason.name not in CLAIMS:
        raise SolverError(f"{backend.name} ended with {end.reason.name} {end.detail}".strip())
    claimed = CLAIMS[end.reason.name]
    bound = end.objective_bounds.dual_bound
    has_gap = not math.isclose(bound, end.objective_bounds.primal_bound, abs_tol=1e-6)
    if claimed == Status.OPTIMAL and settings.params and has_gap:  # a parameter has allowed it
        claimed = Status.FEASIBLE

    values = multipliers = nodes = None
    if result.has_primal_feasible_solution():
        values = {variables[v.id].name: value for v, value in result.variable_values().items()}
    if result.has_dual_feasible_solution():
        by_row = {row.id: value for row, value in result.dual_values().items()}
        multipliers = [by_row[row] for row in range(len(by_row))]
    if backend.counts_nodes:
        nodes = max(result.solve_stats.node_count - 1, 0)
    return Outcome(
        claimed,
        values,
        bound=bound if math.isfinite(bound) else None,
        nodes=nodes,
        # Not every solver says which limit it has met, but only a parameter sets another.
        timed_out=end.limit is not None and (late or not settings.params),
        multipliers=multipliers,
    )


def _integers(backend: Backend, lp: pulp.LpProblem, variables: list[pulp.LpVariable]) -> set[str]:
    """The names of the variables that the solver is to keep whole."""
    if backend.variables == "continuous":
        return set()
    integers = {variable.name for variable in variables if variable.cat == pulp.LpInteger}
    if backend.variables == "integer" and len(integers) < len(variables):
        while implied := _implied_integers(lp, integers):
            integers |= implied
        for variable in variables:
            if variable.name not in integers:
                raise SolverError(
                    f"{backend.name} would round the continuous variable {variable.name}; "
                    "make it an integer, or use another solver"
                )
    return integers


def _implied_integers(lp: pulp.LpProblem, integers: set[str]) -> set[str]:
    """The other variables that an equation sets to a whole sum of integers."""
    implied = set()
    for row in lp.constraints():
        if row.sense != pulp.LpConstraintEQ:
            continue
        others = [(v.name, a) for v, a in row.items() if a and v.name not in integers]
        if len(others) == 1:
            ((name, divisor),) = others
            if all(number % divisor == 0 for number in (row.constant, *row.values())):
                implied.add(name)
    return implied


def _proto(
    lp: pulp.LpProblem, variables: list[pulp.LpVariable], integers: set[str]
) -> model_pb2.ModelProto:
    """The model in bulk, which is many times faster than adding it term by term."""
    column_of = {variable.name: column for column, variable in enumerate(variables)}

    def terms(expression: pulp.LpAffineExpression) -> list[tuple[int, float]]:
        return sorted((column_of[v.name], a) for v, a in expression.items() if a)

    proto = model_pb2.ModelProto()
    rows = lp.constraints()
    for table, items in ((proto.variables, variables), (proto.linear_constraints, rows)):
        table.ids.extend(range(len(items)))
        table.lower_bounds.extend(_filled((item.getLb() for item in items), -math.inf))
        table.upper_bounds.extend(_filled((item.getUb() for item in items), math.inf))
    proto.variables.integers.extend(variable.name in integers for variable in variables)

    costs = terms(lp.objective)
    proto.objective.linear_coefficients.ids.extend(column for column, _ in costs)
    proto.objective.linear_coefficients.values.extend(cost for _, cost in costs)
    matrix = proto.linear_constraint_matrix
    for number, row in enumerate(rows):
        entries = terms(row)
        matrix.row_ids.extend([number] * len(entries))
        matrix.column_ids.extend(column for column, _ in entries)
        matrix.coefficients.extend(coefficient for _, coefficient in entries)
    return proto


def _filled(bounds: Iterable[float | None], missing: float) -> list[float]:
    return [missing if bound is None else bound for bound in bounds]
