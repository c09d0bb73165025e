"""Runs a PuLP model that minimises. A solver knows no board; a new one is a file and a row."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Solver:
    """What a solver can do. Other code reads these fields, and never tests a solver's name."""

    name: str
    adapter: str  # the module here that has its `run` and `version`
    relaxes: bool = False  # it solves only the LP relaxation
    external: bool = False  # a separate program, which starts cold every time and may hang


SOLVERS = {
    solver.name: solver
    for solver in (
        Solver("cbc", "cbc", external=True),
        Solver("highs", "mathopt"),
        Solver("scip", "mathopt"),
        Solver("cpsat", "mathopt"),
        Solver("glop", "mathopt", relaxes=True),
    )
}
LP_SOLVER = "glop"
PROFILES = ("default", "bare", "tuned")


class SolverError(Exception):
    """A solver is missing or has failed. The message is for the user."""


@dataclass(frozen=True)
class Settings:
    seconds: float | None = None
    profile: str = "default"
    seed: int = 0
    threads: int = 1


@dataclass(frozen=True)
class Outcome:
    """The solver's own account: `claimed` is optimal, feasible, infeasible or unknown."""

    claimed: str
    values: Mapping[str, float | None] | None = None  # by variable name
    bound: float | None = None
    nodes: int | None = None
    timed_out: bool = False


def lookup(name: str) -> Solver:
    """The solver's row. A name outside the table is taken to be one of PuLP's."""
    if name in SOLVERS:
        return SOLVERS[name]
    return Solver(name, "other", external=name.endswith("_CMD"))


def load(name: str) -> ModuleType:
    """The solver's adapter. Call it ahead of a clock, since it imports the solver's libraries."""
    return import_module(f"placebots.solvers.{lookup(name).adapter}")


def program_version(command: list[str]) -> str | None:
    import subprocess

    with suppress(OSError, subprocess.TimeoutExpired):
        ran = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=2)
        if found := re.search(rb"\d+(\.\d+)+", ran.stdout):
            return found[0].decode()
    return None


def run(name: str, lp: Any, settings: Settings) -> Outcome:
    outcome: Outcome = load(name).run(name, lp, settings)
    return outcome
