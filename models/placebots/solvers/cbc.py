"""CBC: the program that ships with PuLP, or the one that PLACEBOTS_CBC names."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pulp

from placebots.solvers import Outcome, Settings, SolverError, other

# PuLP's `presolve=False` leaves CBC's preprocessing on, and that hides a weak formulation.
PROFILES = {
    "default": [],
    "bare": ["presolve off", "preprocess off", "cuts off", "heur off"],
    "tuned": ["preprocess off", "cuts off", "heur off", "primalS"],
}


def program() -> str:
    wanted = os.environ.get("PLACEBOTS_CBC") or pulp.apis.coin_api.pulp_cbc_path
    if (found := shutil.which(wanted)) is None:
        raise SolverError(f"CBC is missing: {wanted} is no program (PLACEBOTS_CBC sets its path)")
    return os.path.abspath(found)


def version(_: str) -> str:
    return other.program_version([program(), "-quit"]) or "unknown version"


def run(_: str, lp: pulp.LpProblem, settings: Settings) -> Outcome:
    # To CBC a seed of 0 means the time of day. Options act in order, so `primalS` comes last.
    options = [f"randomSeed {settings.seed + 1}", f"randomCbcSeed {settings.seed + 1}", "ratio 0"]
    if settings.seconds is not None:
        options += ["timeMode elapsed", f"sec {settings.seconds}"]
    log = Path("cbc.log")
    solver = pulp.COIN_CMD(
        path=program(),
        msg=False,
        logPath=log.name,
        threads=settings.threads if settings.threads > 1 else None,
        options=options + PROFILES[settings.profile],
    )
    with other.private_folder():
        try:
            outcome = other.solve(lp, solver, settings)
        except OSError as error:
            raise SolverError(f"CBC cannot be run: {error}") from None
        except (pulp.PulpSolverError, ValueError, IndexError) as error:
            crashed = isinstance(error, pulp.PulpSolverError)
            what = "crashed or wrote no solution" if crashed else "wrote an unreadable solution"
            last = log.read_text(errors="replace").strip().rpartition("\n")[2][-200:]
            raise SolverError(f"CBC {what}" + (f"; it said {last!r}" if last else "")) from None
        text = log.read_text(errors="replace")

    def figure(label: str) -> float | None:
        found = re.search(rf"^{label}:\s+(-?\d+(\.\d+)?)\s*$", text, re.MULTILINE)
        return float(found[1]) if found else None

    nodes = figure("Enumerated nodes")
    bound = figure("Objective value" if outcome.claimed == "optimal" else "Lower bound")
    return replace(outcome, bound=bound, nodes=None if nodes is None else int(nodes))
