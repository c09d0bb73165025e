"""The solvers inside OR-Tools: what each profile sets, and how each takes a parameter by name."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from google.protobuf import json_format
from ortools.math_opt.python import mathopt
from ortools.math_opt.python.mathopt import SolveParameters

from placebots.solvers import Settings
from placebots.solvers.params import bad_value, truth, unknown_param
from placebots.values.errors import InputError

HIGHS_HEURISTICS = ("feasibility_jump", "rens", "rins", "root_reduced_cost")
# MathOpt has a table for each type of SCIP's parameters.
SCIP_TABLES: dict[str, Callable[[str], object]] = {
    "int_params": int,
    "long_params": int,
    "real_params": float,
    "bool_params": truth,
    "char_params": str,
    "string_params": str,
}
SCIP_UNKNOWN_NAME = "SCIP error code -12"


@dataclass(frozen=True)
class Backend:
    name: str
    kind: mathopt.SolverType
    own_settings: Callable[[Settings], Mapping[str, object]]  # ours, in the solver's names
    set_param: Callable[[SolveParameters, str, str], None]
    switches: tuple[str, ...]  # what `bare` turns off; MathOpt refuses one that a solver lacks
    variables: Literal["mixed", "integer", "continuous"] = "mixed"
    counts_nodes: bool = True

    def parameters(self, settings: Settings) -> SolveParameters:
        parameters = SolveParameters(random_seed=settings.seed)
        if settings.profile == "bare":
            for switch in self.switches:
                setattr(parameters, switch, mathopt.Emphasis.OFF)
        for name, value in {**self.own_settings(settings), **settings.params}.items():
            self.set_param(parameters, name, str(value))
        return parameters


@cache
def check_param(backend: Backend, name: str, value: str) -> None:
    """Raise InputError unless the solver takes it."""
    if name == "threads":  # HiGHS fixes the number once for each process
        raise InputError(f"set the threads of {backend.name} with --threads, not as a parameter")
    refusal = _refusal(backend.kind, backend.parameters(Settings(params={name: value})))
    if "option name was unknown" in refusal:
        raise unknown_param(backend.name, name, _highs_options())
    if refusal:
        raise bad_value(backend.name, name, value)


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


def _highs_settings(settings: Settings) -> dict[str, object]:
    # Its default gap of 1e-4 would allow a lost robot from 10,000 robots up.
    own: dict[str, object] = {"mip_rel_gap": 0, "threads": settings.threads}
    if settings.profile == "bare":  # these run whatever the effort is
        own |= {f"mip_heuristic_run_{heuristic}": "false" for heuristic in HIGHS_HEURISTICS}
    return own


def _set_highs(parameters: SolveParameters, name: str, value: str) -> None:
    parameters.highs.string_options[name] = value  # HiGHS reads an option of any type from text


def _highs_options() -> list[str]:
    import highspy

    return dir(highspy.HighsOptions)


def _scip_settings(settings: Settings) -> dict[str, object]:
    return {"parallel/maxnthreads": settings.threads}


def _set_scip(parameters: SolveParameters, name: str, value: str) -> None:
    table = _scip_table(name, value)
    getattr(parameters.gscip, table)[name] = SCIP_TABLES[table](value)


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


def _cpsat_settings(settings: Settings) -> dict[str, object]:
    # With its own handler for Ctrl-C, a later one would kill Python outright.
    own: dict[str, object] = {"num_workers": settings.threads, "catch_sigint_signal": "false"}
    if settings.profile != "default":
        own["linearization_level"] = 2  # otherwise one worker leaves our rows out of its LP
    return own


def _set_cpsat(parameters: SolveParameters, name: str, value: str) -> None:
    _set_field("cpsat", parameters.cp_sat, name, value)


def _set_glop(parameters: SolveParameters, name: str, value: str) -> None:
    _set_field("glop", parameters.glop, name, value)


def _set_field(solver: str, message: Any, name: str, value: str) -> None:
    """Google's solvers keep their parameters in a protocol buffer."""
    fields = message.DESCRIPTOR.fields_by_name
    if name not in fields:
        raise unknown_param(solver, name, fields)
    field = fields[name]
    try:
        typed: object = value
        if field.type == field.TYPE_BOOL:
            typed = truth(value)
        elif field.is_repeated:
            typed = value.split(",")
        json_format.ParseDict({name: typed}, message)
    except (ValueError, json_format.ParseError):
        choices = ", ".join(field.enum_type.values_by_name) if field.enum_type else ""
        raise bad_value(solver, name, value, choices and f"choose from {choices}") from None


BACKENDS = {
    "highs": Backend(
        "highs", mathopt.SolverType.HIGHS, _highs_settings, _set_highs, ("presolve", "heuristics")
    ),
    "scip": Backend(
        "scip",
        mathopt.SolverType.GSCIP,
        _scip_settings,
        _set_scip,
        ("presolve", "cuts", "heuristics"),
    ),
    "cpsat": Backend(
        "cpsat",
        mathopt.SolverType.CP_SAT,
        _cpsat_settings,
        _set_cpsat,
        ("presolve", "cuts"),
        variables="integer",
        counts_nodes=False,
    ),
    "glop": Backend(
        "glop",
        mathopt.SolverType.GLOP,
        lambda settings: {},
        _set_glop,
        ("presolve",),
        variables="continuous",
        counts_nodes=False,
    ),
}
