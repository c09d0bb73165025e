"""The table of methods: their names, where each applies, and which are picked by default."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from placebots.compiled import expect
from placebots.formulations import FORMULATIONS, too_large
from placebots.reduction.problem import Problem, beyond_flow, beyond_matching
from placebots.solvers import SOLVERS
from placebots.solving.plugins import Plugin, from_callable, from_file, is_file
from placebots.values.board import Board
from placebots.values.errors import InputError
from placebots.values.rules import Rules
from placebots.verifier import Rejected, check_pins

MethodSpec = str | Callable[..., Any] | tuple[Callable[..., Any], str]

GRAPH_METHODS = {
    "matching": "our fastest: push-relabel from a greedy start",
    "kuhn": "one augmenting path at a time",
    "hopcroft-karp": "all shortest augmenting paths at a time",
    "maxflow": "OR-Tools' max-flow, or its min-cost flow for weights",
}
MAX_FLOW_CELLS = 25_000_000
# Wherever each cell becomes a Python object: certificates other than covers, and `place`.
MAX_OBJECT_CELLS = 4_000_000


@dataclass(frozen=True)
class Method:
    name: str
    kind: Literal["matching", "maxflow", "model", "place"]
    formulation: str | None = None
    solver: str | None = None
    plugin: Plugin | None = None


def resolve(spec: MethodSpec) -> Method:
    match spec:
        case str():
            return _named(spec)
        case (function, str(solver)) if callable(function):
            plugin = from_callable(function)
            return Method(f"{plugin.function}:{solver}", "model", None, _solver(solver), plugin)
        case _ if callable(spec):
            if _takes(spec, 1):
                plugin = from_callable(spec)
                return Method(plugin.function, "place", plugin=plugin)
            if _takes(spec, 3):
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


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def _named(name: str) -> Method:
    if name in GRAPH_METHODS:
        return Method(name, "maxflow" if name == "maxflow" else "matching")
    if is_file(name):
        return Method(name, "place", plugin=from_file(name, "place"))
    model, _, solver = name.rpartition(":")
    if model in FORMULATIONS:
        return Method(name, "model", model, _solver(solver))
    if is_file(model):
        return Method(name, "model", None, _solver(solver), from_file(model, "formulate"))
    raise InputError(
        f"unknown method {name!r}; choose from {', '.join(GRAPH_METHODS)}, FILE.py, FILE.py:SOLVER "
        f"or FORMULATION:SOLVER, such as blocks:cbc. The formulations are {', '.join(FORMULATIONS)}"
    )


def _solver(name: str) -> str:
    if name not in SOLVERS:
        from placebots.solving.inventory import solvers

        if name not in (known := solvers()):
            raise InputError(
                f"no solver is named {name!r}; the installed ones are {', '.join(known)}"
            )
    return name


def misfit(method: Method, rules: Rules) -> str | None:
    """Why the method cannot honour the rules, if it cannot."""
    if method.formulation:
        return FORMULATIONS[method.formulation].refusal(rules)
    beyond = {"matching": beyond_matching, "maxflow": beyond_flow}.get(method.kind)
    return beyond(rules) if beyond else None


def oversize(method: Method, board: Board, rules: Rules) -> str | None:
    """Why the board is too large for the method, if it is."""
    if method.kind == "model":
        return too_large(Problem(board, rules), method.formulation)
    cells = len(board.cells)
    limit = {"matching": cells, "maxflow": MAX_FLOW_CELLS}.get(method.kind, MAX_OBJECT_CELLS)
    limit = MAX_OBJECT_CELLS if beyond_matching(rules) else limit
    if cells > limit:
        return f"the map has {cells:,} cells, and the limit is {limit:,}"
    return too_large(Problem(board, rules), None) if beyond_flow(rules) else None


def applicable(rules: Rules) -> list[Method]:
    """Our own methods that honour the rules, with the formulations on CBC."""
    names = [*(f"{formulation}:cbc" for formulation in FORMULATIONS), *GRAPH_METHODS]
    return [method for method in map(resolve, names) if not misfit(method, rules)]


def fastest(rules: Rules) -> Method:
    if beyond_flow(rules):
        return resolve("blocks:cpsat")
    return resolve("maxflow" if beyond_matching(rules) else "matching")


def independent(rules: Rules) -> list[Method]:
    """The integer program and the graph methods, or else two unrelated solvers."""
    others = ["blocks:cpsat"] if beyond_flow(rules) else ["maxflow", "matching"]
    return [m for m in map(resolve, ["blocks:cbc", *others]) if not misfit(m, rules)]


def admit(board: Board, rules: Rules, methods: Iterable[Method] = ()) -> None:
    """Refuse at once what cannot be run."""
    expect(len(board.cells))
    try:
        check_pins(board, rules)
    except Rejected as error:
        raise InputError(f"the pinned {error}") from None
    for method in methods:
        if reason := misfit(method, rules):
            problem = f"{method.name} does not apply under {rules}: {reason}"
        elif reason := oversize(method, board, rules):
            problem = f"{method.name} refuses this map: {reason}"
        else:
            continue
        others = [m.name for m in applicable(rules) if not oversize(m, board, rules)]
        raise InputError(problem + (f". These apply: {', '.join(others)}" if others else ""))
