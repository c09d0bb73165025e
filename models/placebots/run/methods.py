"""The table of methods, and how a user's words name one."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from placebots.errors import InputError, unknown
from placebots.formulations import FORMULATIONS
from placebots.graph.matching import hopcroft_karp, kuhn, push_relabel
from placebots.grids.dialects import DIALECTS
from placebots.io.files import PICTURES
from placebots.model.board import MAX_CELLS
from placebots.model.claim import Claim
from placebots.problem import Shape
from placebots.run.engines import by_flow, by_matching
from placebots.run.plugins import Plugin, from_callable, from_file, is_file
from placebots.solvers import LP_SOLVER, SOLVERS

MethodSpec = str | Callable[..., Any] | tuple[Callable[..., Any], str]

SEARCH = "branch-and-cut"
# Wherever each cell becomes a Python object: certificates other than covers, and `place`.
MAX_OBJECT_CELLS = 4_000_000


@dataclass(frozen=True)
class Algorithm:
    """One of our own methods that is no integer program."""

    about: str
    # Given the problem, the method, the options and the clock.
    claims: Callable[..., Iterator[Claim]] = field(compare=False)
    needs: Shape | None = None
    max_cells: int = MAX_CELLS
    needs_worker: bool = True  # False if Ctrl-C can stop it, and it loads no solver
    library: str = "placebots"


def _matching(about: str, match: Callable[..., Any]) -> Algorithm:
    return Algorithm(about, partial(by_matching, match), Shape.MATCHING, needs_worker=False)


def _by_search(*run: Any) -> Iterator[Claim]:
    from placebots.run.search import by_search

    return by_search(*run)


ALGORITHMS = {
    "matching": _matching("our fastest: push-relabel from a greedy start", push_relabel),
    "kuhn": _matching("one augmenting path at a time", kuhn),
    "hopcroft-karp": _matching("all shortest augmenting paths at a time", hopcroft_karp),
    "maxflow": Algorithm(
        "OR-Tools' max-flow, or its min-cost flow for weights",
        by_flow,
        Shape.FLOW,
        max_cells=25_000_000,
        library="OR-Tools",
    ),
    SEARCH: Algorithm(
        "our prover, with local search for placements", _by_search, max_cells=MAX_OBJECT_CELLS
    ),
}


@dataclass(frozen=True)
class Method:
    """An algorithm of ours, a model on a solver, or else a user's `place`."""

    name: str
    algorithm: Algorithm | None = None
    formulation: str | None = None
    solver: str | None = None
    plugin: Plugin | None = None
    params: tuple[tuple[str, str], ...] = ()  # the solver's own, which it has accepted
    log: bool = False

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
        return replace(self, solver=LP_SOLVER, params=(), log=False)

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
    if solver not in (*SOLVERS, SEARCH):
        from placebots.run.inventory import solvers

        if solver not in (known := [*solvers(), SEARCH]):
            raise InputError(
                f"no solver is named {solver!r}; the installed ones are {', '.join(known)}"
            )
    return solver
