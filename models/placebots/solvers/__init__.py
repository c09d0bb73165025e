"""Runs a PuLP model that minimises. A solver knows no board; a new one is a file and a row."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

# Each module has `run(name, lp, settings)` and `version(name)`.
SOLVERS = {
    "cbc": "cbc",
    "highs": "mathopt",
    "scip": "mathopt",
    "cpsat": "mathopt",
    "glop": "mathopt",
}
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


def adapter(name: str) -> ModuleType:
    """Any other name is one of PuLP's."""
    return import_module(f"placebots.solvers.{SOLVERS.get(name, 'other')}")


def program_version(command: list[str]) -> str | None:
    import subprocess

    with suppress(OSError, subprocess.TimeoutExpired):
        ran = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=2)
        if found := re.search(rb"\d+(\.\d+)+", ran.stdout):
            return found[0].decode()
    return None


def run(name: str, lp: Any, settings: Settings) -> Outcome:
    outcome: Outcome = adapter(name).run(name, lp, settings)
    return outcome
