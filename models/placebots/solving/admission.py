"""Which methods can run on a problem, and which are picked by default."""

from collections.abc import Iterable

from placebots.formulations import FORMULATIONS, too_large
from placebots.reduction import sizes
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.catalog import ALGORITHMS, MAX_OBJECT_CELLS, Method, resolve
from placebots.values.errors import InputError
from placebots.verifier import Rejected, check_pins, check_understood

MAX_PROVER_NONZEROS = 20_000_000


def misfit(method: Method, problem: Problem) -> str | None:
    """Why the method cannot honour the rules, if it cannot."""
    if method.formulation is not None:
        return FORMULATIONS[method.formulation].misfit(problem)
    if method.algorithm is not None and method.algorithm.needs is not None:
        return problem.structure.obstacles.get(method.algorithm.needs)
    return None


def oversize(method: Method, problem: Problem) -> str | None:
    """Why the board is too large for the method or for the proof of its answer, if it is."""
    if method.is_model:
        return too_large(problem, method.sized_like)
    limit = MAX_OBJECT_CELLS
    if method.algorithm is not None and Shape.MATCHING in problem.structure:
        limit = method.algorithm.max_cells
    if (cells := len(problem.board.cells)) > limit:
        return f"the map has {cells:,} cells, and the limit is {limit:,}"
    is_lazy = problem.rules.is_sensor and method.name != "count"  # which lists every row
    if Shape.FLOW in problem.structure or is_lazy:
        return None
    nonzeros = sizes.count_memberships(problem) + sizes.count_nonzeros(problem, through_blocks=True)
    if nonzeros > MAX_PROVER_NONZEROS:
        return f"its rows have up to {nonzeros:,} nonzeros; the limit is {MAX_PROVER_NONZEROS:,}"
    return None


def applicable(problem: Problem) -> list[Method]:
    """Our own methods that honour the rules, with the formulations on CBC."""
    names = [*(f"{formulation}:cbc" for formulation in FORMULATIONS), *ALGORITHMS]
    return [method for method in map(resolve, names) if not misfit(method, problem)]


def default_method(problem: Problem) -> Method:
    """The fastest one that applies."""
    if Shape.MATCHING in problem.structure:
        return resolve("matching")
    return resolve("maxflow" if Shape.FLOW in problem.structure else "branch-and-cut")


def independent_methods(problem: Problem) -> list[Method]:
    """The integer program and the graph methods, or else two unrelated solvers."""
    others = ["maxflow", "matching"] if Shape.FLOW in problem.structure else ["blocks:cpsat"]
    methods = map(resolve, ["blocks:cbc", *others])
    return [method for method in methods if not misfit(method, problem)]


def admit(problem: Problem, methods: Iterable[Method] = ()) -> None:
    """Refuse at once what cannot be run."""
    try:
        check_understood(problem.rules)
    except Rejected as error:
        raise InputError(str(error)) from None
    try:
        check_pins(problem.board, problem.rules)
    except Rejected as error:
        raise InputError(f"the pinned {error}") from None
    for method in methods:
        if reason := misfit(method, problem):
            refusal = f"{method.name} does not apply under {problem.rules}: {reason}"
        elif reason := oversize(method, problem):
            refusal = f"{method.name} refuses this map: {reason}"
        else:
            continue
        if others := [each.name for each in applicable(problem) if not oversize(each, problem)]:
            refusal += f". These apply: {', '.join(others)}"
        raise InputError(refusal)
