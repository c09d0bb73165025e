"""The untrusted half of a run, which usually happens in a worker: a claim, then a proof.

Heavy libraries are imported where they are needed, and before any clock starts.
"""

import operator
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from placebots.algorithms.hopcroft_karp import hopcroft_karp
from placebots.algorithms.kuhn import kuhn
from placebots.algorithms.push_relabel import push_relabel
from placebots.compiled import expect
from placebots.prover import Proof
from placebots.prover.cover import find_cover
from placebots.reduction.problem import Problem, beyond_flow, beyond_matching, free_graph
from placebots.solvers import SolverError
from placebots.solving.catalog import Method
from placebots.solving.claim import Claim
from placebots.solving.options import Options
from placebots.solving.plugins import Plugin, UserCodeError, blamed, unpack
from placebots.values.board import Cells

MATCHERS = {"matching": push_relabel, "kuhn": kuhn, "hopcroft-karp": hopcroft_karp}


def attempt(
    problem: Problem, method: Method, options: Options, cutoff: float | None
) -> Iterator[Claim]:
    """Ever fuller claims, so that the last one still tells something after a kill."""
    expect(len(problem.board.cells))
    claim = Claim()
    try:
        if method.kind == "model":
            from placebots.solving.modelling import solve_model

            for claim in solve_model(problem, method, options, cutoff):
                yield claim
        elif method.plugin:
            yield _place(problem, method.plugin, options.seed)
        else:
            yield _maxflow(problem) if method.kind == "maxflow" else _matching(problem, method)
    except (SolverError, UserCodeError) as error:
        yield replace(claim, claimed="error", reason=str(error))


def _done(placement: object, began: float, built: float) -> Claim:
    seconds = {"build": built - began, "solve": time.perf_counter() - built}
    return Claim("optimal", placement, seconds=seconds)


def _matching(problem: Problem, method: Method) -> Claim:
    began = time.perf_counter()
    graph = free_graph(problem)
    built = time.perf_counter()
    robots = graph.placement(MATCHERS[method.name](graph))
    return _done(robots + Cells.of(problem.board.pins, robots.cols), began, built)


def _maxflow(problem: Problem) -> Claim:
    from placebots.algorithms.maxflow import best_flow
    from placebots.reduction.network import network

    began = time.perf_counter()
    net = network(problem)
    built = time.perf_counter()
    return _done(net.placement(best_flow(net)), began, built)


def _place(problem: Problem, plugin: Plugin, seed: int | None) -> Claim:
    place = unpack(plugin, seed)
    began = time.perf_counter()
    with blamed(plugin):
        cells = plain_cells(place(problem))
    return _done(cells, began, began)


def plain_cells(cells: Any) -> object:
    """Any iterable of pairs, NumPy's too, as lists. The rest is left for the verifier to refuse."""
    cells = list(cells) if isinstance(cells, Iterator) else cells
    try:
        return [[operator.index(n) for n in cell] for cell in cells]
    except TypeError:
        return repr(cells)


def certify(problem: Problem, placement: Cells | None, deadline: float) -> Iterator[Proof]:
    """The kind of certificate follows from the rules alone."""
    if not beyond_matching(problem.rules):
        yield find_cover(problem, placement)
    elif not beyond_flow(problem.rules):
        from placebots.prover.prices import find_prices

        yield find_prices(problem)
    else:
        from placebots.prover.tree import find_tree

        yield find_tree(problem, placement, deadline)
