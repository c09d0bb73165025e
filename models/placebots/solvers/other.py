"""Any installed PuLP solver, by its PuLP name."""

import contextlib
import inspect
import math
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import highspy
import pulp

from placebots.errors import InputError
from placebots.limits import Limits
from placebots.model.claim import Status
from placebots.model.settings import Settings
from placebots.solvers import (
    BOOLEANS,
    Outcome,
    SolverError,
    ask,
    bad_value,
    unknown_param,
    version_in,
)

Arguments = dict[str, Any]  # of the solver's class in PuLP

CLAIMS = {
    pulp.LpSolutionOptimal: Status.OPTIMAL,
    pulp.LpSolutionIntegerFeasible: Status.FEASIBLE,
    pulp.LpSolutionInfeasible: Status.INFEASIBLE,
}
# What is left of a claim made after the time limit: some solvers say Optimal even then.
LATE_CLAIMS = {Status.OPTIMAL: Status.FEASIBLE, Status.INFEASIBLE: Status.UNKNOWN}


def installed() -> list[str]:
    """Without CBC's other names."""
    return [name for name in pulp.listSolvers(True) if name not in ("PULP_CBC_CMD", "COIN_CMD")]


def version(name: str) -> str:
    if name not in pulp.listSolvers():
        raise SolverError(f"PuLP knows no solver {name!r}")
    solver = getattr(pulp, name)(msg=False)
    if not solver.available():
        raise SolverError(f"PuLP's solver {name} is not installed")
    if isinstance(solver, pulp.GLPK_CMD) and (own := version_in(ask([solver.path, "--version"]))):
        return own
    return f"through PuLP {pulp.__version__}"


def check_params(name: str, params: Mapping[str, str]) -> None:
    _arguments(name, Settings(params=params))


def run(name: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    limits = Limits.of(settings.time_limit)
    solver = getattr(pulp, name)(**_arguments(name, settings))
    if not lp.constraints():  # GLPK reads no file that lacks one
        lp += lp.add_variable("nothing", 0, 1) <= 1
    # PuLP splits its command at spaces, so a solver's files need short relative names.
    solver.tmpDir = ""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), _reset_highs():
        try:
            lp.solve(solver)
        except (pulp.PulpSolverError, KeyError) as error:  # or a status that PuLP does not know
            raise SolverError(f"{name} failed in PuLP: {error}") from None
    late = limits.is_out_of_time

    claimed = CLAIMS.get(lp.sol_status, Status.UNKNOWN)
    if lp.status == pulp.LpStatusInfeasible:
        claimed = Status.INFEASIBLE
    if lp.status == pulp.LpStatusNotSolved:  # a limit was met, though `sol_status` says infeasible
        claimed = Status.UNKNOWN
    if late:
        claimed = LATE_CLAIMS.get(claimed, claimed)
    if claimed == Status.OPTIMAL and any("gap" in param.lower() for param in settings.params):
        claimed = Status.FEASIBLE  # PuLP does not tell whether the gap was used
    values = None
    if claimed in (Status.OPTIMAL, Status.FEASIBLE):
        values = {variable.name: variable.varValue for variable in lp.variables()}
    stopped = settings.time_limit is not None and claimed in (Status.FEASIBLE, Status.UNKNOWN)
    return Outcome(claimed, values, timed_out=late or (stopped and not settings.params))


@contextlib.contextmanager
def _reset_highs() -> Iterator[None]:
    """HiGHS fixes its number of threads at the first run, and our own search uses it too."""
    highspy.Highs.resetGlobalScheduler(True)
    try:
        yield
    finally:
        highspy.Highs.resetGlobalScheduler(True)


def _arguments(name: str, settings: Settings) -> Arguments:
    wanted: Arguments = {"msg": settings.log, "gapRel": 0, "threads": settings.threads}
    if settings.time_limit is not None:
        wanted["timeLimit"] = math.ceil(settings.time_limit)
    accepted = inspect.signature(getattr(pulp, name)).parameters
    arguments = {key: value for key, value in wanted.items() if key in accepted}
    if name in OWN_ARGUMENTS:
        return arguments | OWN_ARGUMENTS[name](settings)
    if settings.params:
        raise InputError(f"{name} takes no parameters here, since a misspelt one would go unseen")
    return arguments


def _glpk_arguments(settings: Settings) -> Arguments:
    """A parameter is an option of glpsol; one that takes no value is given as `cuts=true`."""
    options = ["--mipgap", "0"]
    if settings.profile == "bare":
        options += ["--nopresol", "--nointopt"]
    for name, value in settings.params.items():
        options += _glpk_option(name, value)
    return {"options": options}


def _glpk_option(name: str, value: str) -> list[str]:
    glpsol = pulp.GLPK_CMD().path
    # It lists `--cuts` or `--tmlim nnn`. Those that take a file's name are no parameters.
    listed = re.findall(r"^   --(\w+)( nnn| tol| bound)?(?: {2}|$)", ask([glpsol, "--help"]), re.M)
    takes_value = {option: bool(placeholder) for option, placeholder in listed}
    if name not in takes_value:
        raise unknown_param("GLPK_CMD", name, takes_value)
    if not takes_value[name]:
        if value.lower() != "true":
            raise bad_value("GLPK_CMD", name, value, f"it is a switch, given as {name}=true")
        return [f"--{name}"]
    if ask([glpsol, f"--{name}", value, "--version"]).startswith(("Invalid", "No ")):
        raise bad_value("GLPK_CMD", name, value)
    return [f"--{name}", value]


def _highs_arguments(settings: Settings) -> Arguments:
    """PuLP would ignore an option that HiGHS refuses."""
    trial = highspy.Highs()
    trial.silent()
    for name, value in settings.params.items():
        if trial.getOptionType(name)[0] != highspy.HighsStatus.kOk:
            raise unknown_param("HiGHS", name, dir(highspy.HighsOptions))
        if trial.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise bad_value("HiGHS", name, value)
    return {"random_seed": settings.seed or 0, **settings.params}


def _gurobi_arguments(settings: Settings) -> Arguments:
    import gurobipy

    params = {name: _typed(value) for name, value in settings.params.items()}
    with gurobipy.Env(empty=True) as trial:
        trial.setParam("OutputFlag", 0)
        for name, value in params.items():
            try:
                trial.setParam(name, value)
            except (gurobipy.GurobiError, TypeError) as error:
                raise InputError(f"GUROBI refuses {name}={value}: {error}") from None
    return {"Seed": settings.seed or 0, "Threads": settings.threads, **params}


def _typed(value: str) -> object:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(value)
    return BOOLEANS.get(value.lower(), value)


OWN_ARGUMENTS: dict[str, Callable[[Settings], Arguments]] = {
    "GLPK_CMD": _glpk_arguments,
    "HiGHS": _highs_arguments,
    "GUROBI": _gurobi_arguments,
}
