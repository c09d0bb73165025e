"""Runs a PuLP model that minimises. A solver knows no board; a new one is a module and a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from placebots.values.status import Status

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
PROFILES = ("default", "bare", "tuned")


class SolverError(Exception):
    """A solver is missing, has failed, or cannot take the model. The message is for the user."""


@dataclass(frozen=True)
class Settings:
    """How to run a solver. `params` are in its own names, and override all the rest."""

    seconds: float | None = None
    profile: str = "default"
    seed: int = 0
    threads: int = 1
    params: Mapping[str, str] = field(default_factory=dict)
    log: bool = False  # stream the solver's log to standard error


@dataclass(frozen=True)
class Outcome:
    """The solver's own account, which nobody has checked."""

    claimed: Status
    values: Mapping[str, float | None] | None = None  # by variable name
    bound: float | None = None
    nodes: int | None = None  # beyond the root
    timed_out: bool = False
    multipliers: Sequence[float] | None = None  # one for each row, from a solver that relaxes


class Adapter(Protocol):
    """What each module of solvers defines."""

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
