"""Any installed PuLP solver, by its PuLP name."""

import contextlib
import inspect
import math
import tempfile
import time
from typing import Any

import pulp

from placebots.solvers import Outcome, Settings, SolverError, program_version

CLAIMS = {
    pulp.LpSolutionOptimal: "optimal",
    pulp.LpSolutionIntegerFeasible: "feasible",
    pulp.LpSolutionInfeasible: "infeasible",
}
# For the solvers whose PuLP class has no argument for these. Each takes a seed.
OPTIONS = {"GLPK_CMD": "--mipgap 0 --seed {}"}
BARE = {"GLPK_CMD": "--nopresol --nointopt"}


def run(name: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    kind = getattr(pulp, name)
    seconds = None if settings.seconds is None else math.ceil(settings.seconds)
    wanted: dict[str, object] = {"msg": False, "timeLimit": seconds, "gapRel": 0}
    wanted["threads"] = settings.threads
    if name in OPTIONS:
        bare = BARE[name] if settings.profile == "bare" else ""
        wanted["options"] = f"{OPTIONS[name].format(settings.seed)} {bare}".split()
    if not lp.constraints():  # GLPK reads no file that lacks one
        lp += lp.add_variable("nothing", 0, 1) <= 1
    accepted = inspect.signature(kind).parameters
    # PuLP splits its command at spaces, so a solver's files need short relative names.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return _solve(lp, kind(**{k: v for k, v in wanted.items() if k in accepted}), settings)


def version(name: str) -> str:
    if name not in pulp.listSolvers():
        raise SolverError(f"PuLP knows no solver {name!r}")
    solver = getattr(pulp, name)(msg=False)
    if not solver.available():
        raise SolverError(f"PuLP's solver {name} is not installed")
    own = program_version([solver.path, "--version"]) if name in OPTIONS else None
    return own or f"through PuLP {pulp.__version__}"


def installed() -> list[str]:
    """Without CBC's other names."""
    return [name for name in pulp.listSolvers(True) if name not in ("PULP_CBC_CMD", "COIN_CMD")]


def _solve(lp: pulp.LpProblem, solver: Any, settings: Settings) -> Outcome:
    solver.tmpDir = ""
    began = time.monotonic()
    lp.solve(solver)
    # `lp.status` says Optimal after a time limit, and for some solvers `sol_status` does too.
    late = settings.seconds is not None and time.monotonic() - began >= settings.seconds
    claimed = CLAIMS.get(lp.sol_status, "unknown")
    if lp.status == pulp.LpStatusInfeasible:
        claimed = "infeasible"
    if late:
        claimed = {"optimal": "feasible", "infeasible": "unknown"}.get(claimed, claimed)
    found = claimed in ("optimal", "feasible")
    values = {variable.name: variable.varValue for variable in lp.variables()} if found else None
    stopped = settings.seconds is not None and claimed in ("feasible", "unknown")
    return Outcome(claimed, values, timed_out=stopped)
