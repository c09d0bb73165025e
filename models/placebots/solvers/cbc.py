"""CBC: the program that ships with PuLP, or the one that PLACEBOTS_CBC names.

It is called directly: on the block model, PuLP's own exchange of files takes as long as CBC does.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pulp

from placebots.solvers import Outcome, Settings, SolverError, program_version
from placebots.worker import ending

# With `presolve off` alone CBC still preprocesses, and that hides a weak formulation.
PROFILES = {
    "default": "",
    "bare": "-presolve off -preprocess off -cuts off -heur off",
    "tuned": "-preprocess off -cuts off -heur off",
}
# How a solution file begins. After a stop with no integer solution it holds fractions.
CLAIMS = {
    "Optimal": "optimal",
    "Infeasible|Integer infeasible": "infeasible",
    "Stopped .*no integer solution": "unknown",
    "Stopped": "feasible",
}
SENSES = {pulp.LpConstraintLE: "L", pulp.LpConstraintEQ: "E", pulp.LpConstraintGE: "G"}


def program() -> str:
    wanted = os.environ.get("PLACEBOTS_CBC") or pulp.apis.coin_api.pulp_cbc_path
    if (found := shutil.which(wanted)) is None:
        raise SolverError(f"CBC is missing: {wanted} is no program (PLACEBOTS_CBC sets its path)")
    return os.path.abspath(found)


def version(_: str) -> str:
    return program_version([program(), "-quit"]) or "unknown version"


def run(_: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    began, variables = time.monotonic(), lp.variables()
    # To CBC a seed of 0 means the time of day.
    options = f"-randomSeed {settings.seed + 1} -randomCbcSeed {settings.seed + 1} -ratio 0"
    options += f" -threads {settings.threads}" * (settings.threads > 1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mps").write_text("".join(_mps(lp, variables)))
        if settings.seconds is not None:
            left = max(settings.seconds - (time.monotonic() - began), 0.01)
            options += f" -timeMode elapsed -sec {left}"
        options += f" {PROFILES[settings.profile]} -solve -printingOptions all -solution model.sol"
        log, solution = _call([program(), "model.mps", *options.split()], Path(folder))
    head, *lines = solution.splitlines() or [""]
    try:
        claimed = next(claim for begins, claim in CLAIMS.items() if re.match(begins, head))
        entries = (line.lstrip(" *").split() for line in lines if "X" in line)
        values = {variables[int(e[1][1:])].name: float(e[2]) for e in entries}
    except (StopIteration, ValueError, IndexError):
        raise SolverError(f"CBC wrote no usable solution: it begins {head[:80]!r}") from None

    def figure(label: str) -> float | None:
        found = re.search(rf"^{label}:\s+(-?\d+(\.\d+)?)\s*$", log, re.MULTILINE)
        return float(found[1]) if found else None

    # Preprocessing that is cut short by the time limit says that the model is infeasible.
    late = settings.seconds is not None and time.monotonic() - began >= settings.seconds
    claimed = "unknown" if late and claimed == "infeasible" else claimed
    nodes = figure("Enumerated nodes")
    return Outcome(
        claimed,
        values if claimed in ("optimal", "feasible") else None,
        figure("Objective value" if claimed == "optimal" else "Lower bound"),
        None if nodes is None else int(nodes),
        timed_out=settings.seconds is not None and claimed in ("feasible", "unknown"),
    )


def _call(command: list[str], folder: Path) -> tuple[str, str]:
    """CBC's log and its solution."""
    with open(folder / "log", "wb") as file:
        try:
            code = subprocess.call(command, cwd=folder, stdout=file, stderr=file)
        except OSError as error:
            raise SolverError(f"CBC cannot be run: {error}") from None
    log = (folder / "log").read_text(errors="replace")
    if code or not (folder / "model.sol").exists():
        what = f"crashed: it {ending(code)}" if code else "wrote no solution"
        last = log.strip().rpartition("\n")[2][-200:]
        raise SolverError(f"CBC {what}" + (f"; it said {last!r}" if last else ""))
    return log, (folder / "model.sol").read_text(errors="replace")


def _mps(lp: pulp.LpProblem, variables: list[pulp.LpVariable]) -> Iterator[str]:
    """Rows are C0000000 and on, columns X0000000 and on."""
    rows = {f"C{at:07}": row for at, row in enumerate(lp.constraints())}
    columns = {v.name: [f"  OBJ       {lp.objective.get(v, 0):.15g}\n"] for v in variables}
    yield "NAME          MODEL\nROWS\n N  OBJ\n"
    for name, row in rows.items():
        yield f" {SENSES[row.sense]}  {name}\n"
        for variable, coefficient in row.items():
            columns[variable.name].append(f"  {name}  {float(coefficient):.15g}\n")
    named = [(f"X{at:07}", variable) for at, variable in enumerate(variables)]
    yield "COLUMNS\n"
    for whole, group in groupby(named, lambda pair: pair[1].cat == pulp.LpInteger):
        yield "    MARK      'MARKER'                 'INTORG'\n" * whole
        yield from (f"    {name}".join(["", *columns[v.name]]) for name, v in group)
        yield "    MARK      'MARKER'                 'INTEND'\n" * whole
    yield "RHS\n"
    for name, row in rows.items():
        yield f"    RHS       {name}  {-float(row.constant):.15g}\n"
    yield "BOUNDS\n"
    for name, variable in named:
        low, high = variable.lowBound, variable.upBound
        if low != 0:
            yield f" LO BND       {name}  {-1e30 if low is None else low:.15g}\n"
        yield f" UP BND       {name}  {1e30 if high is None else high:.15g}\n"
    yield "ENDATA\n"
