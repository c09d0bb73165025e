"""HiGHS, SCIP, CP-SAT and GLOP, through OR-Tools' MathOpt."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal

import ortools
import pulp
from google.protobuf import json_format
from ortools.math_opt import model_pb2
from ortools.math_opt.python import mathopt
from ortools.math_opt.python.mathopt import SolveParameters

from placebots.errors import InputError
from placebots.limits import Limits
from placebots.model.claim import Status
from placebots.model.settings import Settings
from placebots.solvers import Outcome, SolverError, bad_value, boolean, unknown_param

CLAIMS = {
    "OPTIMAL": Status.OPTIMAL,
    "FEASIBLE": Status.FEASIBLE,
    "NO_SOLUTION_FOUND": Status.UNKNOWN,
    "INFEASIBLE": Status.INFEASIBLE,
    "INFEASIBLE_OR_UNBOUNDED": Status.INFEASIBLE,
}
HIGHS_HEURISTICS = ("feasibility_jump", "rens", "rins", "root_reduced_cost")
# MathOpt has a table for each type of SCIP's parameters.
SCIP_TABLES: dict[str, Callable[[str], object]] = {
    "int_params": int,
    "long_params": int,
    "real_params": float,
    "bool_params": boolean,
    "char_params": str,
    "string_params": str,
}
SCIP_UNKNOWN_NAME = "SCIP error code -12"


@dataclass(frozen=True)
class Backend:
    """How one solver differs from the others behind MathOpt."""

    kind: mathopt.SolverType
    threads: str | None  # the parameter for their number
    switches: tuple[str, ...]  # what `bare` turns off; MathOpt refuses one that a solver lacks
    variables: Literal["mixed", "integer", "continuous"] = "mixed"
    counts_nodes: bool = True


BACKENDS = {
    "highs": Backend(mathopt.SolverType.HIGHS, "threads", ("presolve", "heuristics")),
    "scip": Backend(
        mathopt.SolverType.GSCIP, "parallel/maxnthreads", ("presolve", "cuts", "heuristics")
    ),
    "cpsat": Backend(
        mathopt.SolverType.CP_SAT, "num_workers", ("presolve", "cuts"), "integer", False
    ),
    "glop": Backend(mathopt.SolverType.GLOP, None, ("presolve",), "continuous", False),
}
# Our settings by solver and profile; None stands for every profile.
OWN_PARAMS: dict[tuple[str, str | None], dict[str, object]] = {
    ("highs", None): {"mip_rel_gap": 0},  # its default would allow a lost robot from 10,000 up
    ("highs", "bare"): {f"mip_heuristic_run_{name}": "false" for name in HIGHS_HEURISTICS},
    ("cpsat", None): {"catch_sigint_signal": "false"},  # or a later Ctrl-C kills Python outright
    ("cpsat", "bare"): {"linearization_level": 2},  # or one worker leaves our rows out of its LP
    ("cpsat", "tuned"): {"linearization_level": 2},
}


def version(_: str) -> str:
    return f"in OR-Tools {ortools.__version__}"


def check_params(name: str, params: Mapping[str, str]) -> None:
    for param, value in params.items():
        _check_param(name, param, value)


def run(name: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    limits = Limits.of(settings.time_limit)
    backend = BACKENDS[name]
    variables = lp.variables()
    model = mathopt.Model.from_model_proto(_proto(lp, variables, _integers(name, lp, variables)))
    parameters = _parameters(name, settings)
    if settings.time_limit is not None:
        parameters.time_limit = timedelta(seconds=max(limits.seconds_left, 0.001))
    try:
        echo = _echo if settings.log else None
        result = mathopt.solve(model, backend.kind, params=parameters, msg_cb=echo)
    except Exception as error:  # MathOpt hides the solver's own error behind an AttributeError
        raise SolverError(f"{name} failed: {error.__context__ or error}") from None
    late = limits.is_out_of_time

    end = result.termination
    if end.reason.name not in CLAIMS:
        raise SolverError(f"{name} ended with {end.reason.name} {end.detail}".strip())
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


def _echo(lines: Sequence[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _integers(solver: str, lp: pulp.LpProblem, variables: list[pulp.LpVariable]) -> set[str]:
    """The names of the variables that the solver is to keep integer."""
    if BACKENDS[solver].variables == "continuous":
        return set()
    integers = {variable.name for variable in variables if variable.cat == pulp.LpInteger}
    if BACKENDS[solver].variables == "integer" and len(integers) < len(variables):
        while implied := _implied_integers(lp, integers):
            integers |= implied
        for variable in variables:
            if variable.name not in integers:
                raise SolverError(
                    f"{solver} would round the continuous variable {variable.name}; "
                    "make it an integer, or use another solver"
                )
    return integers


def _implied_integers(lp: pulp.LpProblem, integers: set[str]) -> set[str]:
    """The other variables that an equation sets to an integer combination of integers."""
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


@cache
def _check_param(solver: str, name: str, value: str) -> None:
    if name == "threads":  # HiGHS fixes the number once for each process
        raise InputError(f"set the threads of {solver} with --threads, not as a parameter")
    refusal = _refusal(BACKENDS[solver].kind, _parameters(solver, Settings(params={name: value})))
    if "option name was unknown" in refusal:
        import highspy

        raise unknown_param(solver, name, dir(highspy.HighsOptions))
    if refusal:
        raise bad_value(solver, name, value)


def _refusal(kind: mathopt.SolverType, parameters: SolveParameters) -> str:
    """What the solver says against these parameters, if anything, when it has nothing to solve."""
    try:
        with _silence():
            result = mathopt.solve(mathopt.Model(), kind, params=parameters)
    except Exception as error:
        return str(error.__context__ or error)
    return "" if result.termination.reason.name != "OTHER_ERROR" else result.termination.detail


@contextmanager
def _silence() -> Iterator[None]:
    """SCIP prints a stack of errors for each parameter that it refuses."""
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as standard_error:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(standard_error.fileno(), 2)


def _parameters(solver: str, settings: Settings) -> SolveParameters:
    backend = BACKENDS[solver]
    parameters = SolveParameters(random_seed=settings.seed or 0)
    for switch in backend.switches if settings.profile == "bare" else ():
        setattr(parameters, switch, mathopt.Emphasis.OFF)
    own = OWN_PARAMS.get((solver, None), {}) | OWN_PARAMS.get((solver, settings.profile), {})
    if backend.threads:
        own[backend.threads] = settings.threads
    for name, given in {**own, **settings.params}.items():
        value = str(given)
        if solver == "highs":  # it reads an option of any type from text
            parameters.highs.string_options[name] = value
        elif solver == "scip":
            table = _scip_table(name, value)
            getattr(parameters.gscip, table)[name] = SCIP_TABLES[table](value)
        else:
            _set_field(solver, parameters, name, value)
    return parameters


@cache
def _scip_table(name: str, value: str) -> str:
    """Only SCIP knows a parameter's type, so it is offered each one that the value reads as."""
    for table, convert in SCIP_TABLES.items():
        trial = SolveParameters()
        try:
            getattr(trial.gscip, table)[name] = convert(value)
        except ValueError:
            continue
        refusal = _refusal(mathopt.SolverType.GSCIP, trial)
        if SCIP_UNKNOWN_NAME in refusal:
            raise unknown_param("scip", name)
        if not refusal:
            return table
    raise bad_value("scip", name, value)


def _set_field(solver: str, parameters: SolveParameters, name: str, value: str) -> None:
    """Google's solvers keep their parameters in a protocol buffer."""
    message: Any = parameters.cp_sat if solver == "cpsat" else parameters.glop
    fields = message.DESCRIPTOR.fields_by_name
    if name not in fields:
        raise unknown_param(solver, name, fields)
    field = fields[name]
    try:
        typed: object = value
        if field.type == field.TYPE_BOOL:
            typed = boolean(value)
        elif field.is_repeated:
            typed = value.split(",")
        json_format.ParseDict({name: typed}, message)
    except (ValueError, json_format.ParseError):
        choices = ", ".join(field.enum_type.values_by_name) if field.enum_type else ""
        raise bad_value(solver, name, value, choices and f"choose from {choices}") from None
