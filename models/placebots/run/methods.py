"""The table of methods, and how a user's words name one."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from placebots.errors import InputError, unknown
from placebots.formulations import FORMULATIONS
from placebots.graph.matching import hopcroft_karp, kuhn, push_relabel
from placebots.grids.dialects import DIALECTS
from placebots.grids.reader import MAX_CELLS
from placebots.io.files import PICTURES
from placebots.problem import Shape
from placebots.run.plugins import Plugin, from_callable, from_file, is_file
from placebots.solvers import LP_SOLVER, SOLVERS, SolverError, load
from placebots.version import __version__

MethodSpec = str | Callable[..., Any] | tuple[Callable[..., Any], str]

SEARCH = "branch-and-cut"
# Wherever each cell becomes a Python object: certificates other than covers, and `place`.
MAX_OBJECT_CELLS = 4_000_000


@dataclass(frozen=True)
class Algorithm:
    """One of our own methods that is no integer program."""

    about: str
    needs: Shape | None = None
    match: Callable[..., Any] | None = None  # for a matching algorithm
    max_cells: int = MAX_CELLS
    library: str = "placebots"


ALGORITHMS = {
    "matching": Algorithm(
        "our fastest: push-relabel from a greedy start", Shape.MATCHING, push_relabel
    ),
    "kuhn": Algorithm("one augmenting path at a time", Shape.MATCHING, kuhn),
    "hopcroft-karp": Algorithm(
        "all shortest augmenting paths at a time", Shape.MATCHING, hopcroft_karp
    ),
    "maxflow": Algorithm(
        "OR-Tools' max-flow, or its min-cost flow for weights",
        Shape.FLOW,
        max_cells=25_000_000,
        library="OR-Tools",
    ),
    SEARCH: Algorithm("our prover, with local search for placements", max_cells=MAX_OBJECT_CELLS),
}


@dataclass(frozen=True)
class Method:
    """An algorithm of ours, a model on a solver, or else a user's `place`."""

    name: str
    algorithm: Algorithm | None = None
    formulation: str | None = None
    solver: str | None = None
    plugin: Plugin | None = None

    @property
    def is_model(self) -> bool:
        return self.solver is not None

    @property
    def searches(self) -> bool:
        return self.engine == SEARCH

    @property
    def engine(self) -> str | None:
        """What takes its parameters and writes its log: a solver, or our own search."""
        return SEARCH if self.algorithm == ALGORITHMS[SEARCH] else self.solver

    @property
    def is_standard_model(self) -> bool:
        return self.formulation is not None and FORMULATIONS[self.formulation].is_standard

    @property
    def relaxed(self) -> "Method":
        """The same model on the solver of LPs."""
        return replace(self, solver=LP_SOLVER)

    @property
    def sized_like(self) -> str:
        """The formulation of ours that a model is taken to be as large as."""
        if self.plugin is not None:
            return "compact" if "watched" in self.plugin.parameters else "blocks"
        return str(self.formulation)


def choices(kind: str) -> dict[str, str]:
    """List the names that an argument takes. Unlike `methods`, it loads no solver.

    Parameters
    ----------
    kind
        `algorithm`, `formulation`, `format`, or `picture` for the endings of pictures' names.

    Returns
    -------
    dict[str, str]
        Each name, with a few words on it if it is an algorithm or a formulation.

    Examples
    --------
    >>> placebots.choices("formulation")["blocks"]
    'one constraint per block'
    """
    tables = {
        "algorithm": {name: each.about for name, each in ALGORITHMS.items()},
        "formulation": {name: each.about for name, each in FORMULATIONS.items()},
        "format": dict.fromkeys(DIALECTS, ""),
        "picture": dict.fromkeys(PICTURES, ""),
    }
    if kind not in tables:
        raise unknown("kind", kind, tables)
    return tables[kind]


def resolve(spec: MethodSpec) -> Method:
    match spec:
        case str():
            return _named(spec)
        case (function, str(solver)) if callable(function):
            plugin = from_callable(function)
            return Method(f"{plugin.function}:{solver}", solver=_installed(solver), plugin=plugin)
        case _ if callable(spec):
            if _takes(spec, 1):
                plugin = from_callable(spec)
                return Method(plugin.function, plugin=plugin)
            if _takes(spec, 3) or _takes(spec, 4):
                return resolve((spec, "cbc"))
    raise InputError(
        "a method is a name, place(problem), formulate(lp, x, problem) or (formulate, solver), "
        f"not {spec!r}"
    )


def resolve_all(specs: Iterable[MethodSpec] | None) -> list[Method]:
    """A method that is named twice runs once."""
    if isinstance(specs, str) or callable(specs):
        specs = [specs]
    return list(dict.fromkeys(map(resolve, specs or ())))


def resolve_formulation(formulation: str | Callable[..., Any]) -> Method:
    """A formulation that is named with no solver, on the solver of LPs."""
    if callable(formulation):
        method = resolve((formulation, LP_SOLVER))
    elif isinstance(formulation, str) and (formulation in FORMULATIONS or is_file(formulation)):
        method = resolve(f"{formulation}:{LP_SOLVER}")
    else:
        raise unknown("formulation", formulation, [*FORMULATIONS, "FILE.py"])
    return replace(method, name=method.name.removesuffix(f":{LP_SOLVER}"))


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def _named(name: str) -> Method:
    if name in ALGORITHMS:
        return Method(name, ALGORITHMS[name])
    if is_file(name):
        return Method(name, plugin=from_file(name, "place"))
    model, _, solver = name.rpartition(":")
    if model in FORMULATIONS:
        return Method(name, formulation=model, solver=_installed(solver))
    if is_file(model):
        return Method(name, solver=_installed(solver), plugin=from_file(model, "formulate"))
    raise InputError(
        f"unknown method {name!r}; choose from {', '.join(ALGORITHMS)}, FILE.py, FILE.py:SOLVER "
        f"or FORMULATION:SOLVER, such as blocks:cbc. The formulations are {', '.join(FORMULATIONS)}"
    )


@cache
def _installed(solver: str) -> str:
    if solver not in (*SOLVERS, SEARCH) and solver not in (known := [*solvers(), SEARCH]):
        raise InputError(
            f"no solver is named {solver!r}; the installed ones are {', '.join(known)}"
        )
    return solver


def solvers() -> dict[str, str]:
    """Each solver's version, or `unavailable` and why. Only a worker loads their libraries."""
    from placebots.process import in_worker

    return dict(in_worker(_look))


def _look() -> Iterator[tuple[str, str]]:
    from placebots.solvers.other import installed

    for name in [*SOLVERS, *installed()]:
        try:
            yield name, load(name).version(name)
        except SolverError as error:
            yield name, f"unavailable: {error}"


def methods() -> dict[str, str]:
    """List every method that can be named.

    Returns
    -------
    dict[str, str]
        Each method's name, and the version of what does its work, or `unavailable` and why.

    Examples
    --------
    >>> "blocks:cbc" in placebots.methods()
    True
    """
    from importlib import metadata

    versions = {"placebots": __version__, "OR-Tools": metadata.version("ortools")}
    table = {name: f"{each.library} {versions[each.library]}" for name, each in ALGORITHMS.items()}
    for solver, version in (solvers() | {SEARCH: table[SEARCH]}).items():
        table |= {f"{formulation}:{solver}": version for formulation in FORMULATIONS}
    return table
