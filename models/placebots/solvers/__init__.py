"""Runs a PuLP model that minimises. A solver knows no board; a new one is a module and a row."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import TYPE_CHECKING, Protocol, cast

from placebots.errors import InputError
from placebots.model.claim import Status
from placebots.model.settings import Settings

if TYPE_CHECKING:
    from pulp import LpProblem


@dataclass(frozen=True)
class Solver:
    """What a solver can do. Other code reads these fields, and never tests a solver's name."""

    name: str
    adapter: str  # the module of this package that runs it
    relaxes: bool = False  # it solves only the LP relaxation
    external: bool = False  # a separate program, which starts cold every time and may hang
    always_tuned: bool = False  # `tuned` suits every model, not only one whose LP is integral


SOLVERS = {
    solver.name: solver
    for solver in (
        Solver("cbc", "cbc", external=True),
        Solver("highs", "mathopt"),
        Solver("scip", "mathopt"),
        Solver("cpsat", "mathopt", always_tuned=True),
        Solver("glop", "mathopt", relaxes=True),
    )
}
LP_SOLVER = "glop"

BOOLEANS = {"true": True, "false": False}
QUERY_SECONDS = 2  # for a program to print its version or its options


class SolverError(Exception):
    """A solver is missing, has failed, or cannot take the model. The message is for the user."""


@dataclass(frozen=True)
class Outcome:
    """The solver's own report, which nobody has checked."""

    claimed: Status
    values: Mapping[str, float | None] | None = None  # by variable name
    bound: float | None = None
    nodes: int | None = None  # beyond the root
    timed_out: bool = False
    multipliers: Sequence[float] | None = None  # one for each row, from a solver that relaxes


class Adapter(Protocol):
    """What each adapter module defines."""

    def run(self, name: str, lp: "LpProblem", settings: Settings) -> Outcome:
        """Solve the model, or raise SolverError."""

    def check_params(self, name: str, params: Mapping[str, str]) -> None:
        """Raise InputError for a name or a value that the solver would refuse or ignore."""

    def version(self, name: str) -> str:
        """Raise SolverError if the solver is not installed."""


def lookup(name: str) -> Solver:
    """The solver's row. A name outside the table is taken to be one of PuLP's."""
    if name in SOLVERS:
        return SOLVERS[name]
    return Solver(name, "other", external=name.endswith("_CMD"))


def load(name: str) -> Adapter:
    """The solver's adapter. Call it ahead of a clock, since it imports the solver's libraries."""
    return cast("Adapter", import_module(f"placebots.solvers.{lookup(name).adapter}"))


def run(name: str, lp: "LpProblem", settings: Settings) -> Outcome:
    return load(name).run(name, lp, settings)


def unknown_param(solver: str, name: str, known: Iterable[str] = ()) -> InputError:
    message = f"{solver} has no parameter {name!r}"
    if close := get_close_matches(name, list(known), n=1):
        message += f"; did you mean {close[0]}?"
    return InputError(message)


def bad_value(solver: str, name: str, value: str, detail: str = "") -> InputError:
    message = f"{solver} refuses {value!r} as the value of {name}"
    if detail:
        message += f": {' '.join(detail.split())}"
    return InputError(message)


def boolean(value: str) -> bool:
    if value.lower() not in BOOLEANS:
        raise ValueError("it takes true or false")
    return BOOLEANS[value.lower()]


def ask(command: list[str]) -> str:
    """What a program prints when it is given no model, or nothing if it does not answer."""
    try:
        ran = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=QUERY_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return ran.stdout.decode(errors="replace")


def version_in(text: str) -> str | None:
    found = re.search(r"\d+(\.\d+)+", text)
    return found[0] if found else None


def call(command: list[str], folder: Path, echo: bool) -> tuple[int, str]:
    """A program's exit status and log. `echo` also streams the log to standard error."""
    try:
        if echo:
            code, log = _echoing(command, folder)
        else:
            ran = subprocess.run(command, cwd=folder, stdout=PIPE, stderr=STDOUT)
            code, log = ran.returncode, ran.stdout
    except OSError as error:
        raise SolverError(f"{command[0]} cannot be run: {error.strerror}") from None
    return code, log.decode(errors="replace")


def _echoing(command: list[str], folder: Path) -> tuple[int, bytes]:
    """Through a terminal, since a C program holds back what it writes to a pipe."""
    ours, theirs = os.openpty()
    log = bytearray()
    with open(ours, "rb", buffering=0) as terminal:
        with open(theirs, "wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := terminal.read(4096).replace(b"\r", b""):
                log += chunk
                sys.stderr.buffer.write(chunk)
                sys.stderr.flush()
    return process.wait(), bytes(log)
