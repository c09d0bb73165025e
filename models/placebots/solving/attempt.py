"""Running one method to get its claim. This is untrusted, and usually happens in a worker.

Heavy libraries are imported where they are needed, and before any clock starts.
"""

import operator
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from placebots.algorithms.hopcroft_karp import hopcroft_karp
from placebots.algorithms.kuhn import kuhn
from placebots.algorithms.push_relabel import push_relabel
from placebots.compiled import WORTH_COMPILING, Buffer, expect
from placebots.prover import prove
from placebots.prover.request import Request
from placebots.reduction.bipartite import Graph
from placebots.reduction.problem import Problem
from placebots.solvers import SolverError
from placebots.solving.catalog import Method
from placebots.solving.options import Clock, Options
from placebots.solving.plugins import Plugin, UserCodeError, blamed, unpack
from placebots.values.answer import Answer
from placebots.values.board import Cells
from placebots.values.certificate import NO_PRICES
from placebots.values.claim import Claim, Proof, Standing
from placebots.values.status import Status


def attempt(problem: Problem, method: Method, options: Options, clock: Clock) -> Iterator[Claim]:
    """Ever fuller claims, so that the last one still tells something after a kill."""
    expect(len(problem.board.cells))
    claim = Claim()
    if method.params:
        claim = Claim(model={"params": dict(method.params)})
        yield claim
    try:
        for fuller in _claims(problem, method, options, clock):
            if claim.model:
                fuller = replace(fuller, model={**claim.model, **fuller.model})
            claim = fuller
            yield claim
    except (SolverError, UserCodeError) as error:
        yield replace(claim, claimed=Status.ERROR, reason=str(error))


def _claims(problem: Problem, method: Method, options: Options, clock: Clock) -> Iterator[Claim]:
    if method.algorithm is not None:
        yield from globals()[method.algorithm.function](problem, options, clock)
        return
    problem = Problem(
        problem.board, problem.rules, options.time_limit, options.seed, options.threads
    )
    if method.is_model:
        from placebots.solving.modelling import solve_model

        yield from solve_model(problem, method, options, clock.stop_solver)
    elif method.plugin is not None:
        yield _by_users_function(problem, method.plugin)


def _optimal(placement: object, began: float, built: float) -> Claim:
    seconds = {"build": built - began, "solve": time.perf_counter() - built}
    return Claim(Status.OPTIMAL, placement, seconds=seconds)


def _by_matching(problem: Problem, match: Callable[[Graph], Buffer]) -> Claim:
    began = time.perf_counter()
    graph = problem.free_graph
    built = time.perf_counter()
    robots = graph.placement(match(graph))
    return _optimal(robots + Cells.of(problem.board.pins, robots.cols), began, built)


def by_push_relabel(problem: Problem, *_: object) -> Iterator[Claim]:
    yield _by_matching(problem, push_relabel)


def by_kuhn(problem: Problem, *_: object) -> Iterator[Claim]:
    yield _by_matching(problem, kuhn)


def by_hopcroft_karp(problem: Problem, *_: object) -> Iterator[Claim]:
    yield _by_matching(problem, hopcroft_karp)


def by_flow(problem: Problem, options: Options, _: Clock) -> Iterator[Claim]:
    from placebots.algorithms.maxflow import best_flow, greedy_flow
    from placebots.reduction.network import network

    began = time.perf_counter()
    net = network(problem)
    built = time.perf_counter()
    may_be_killed = options.time_limit is not None and not options.isolated
    if may_be_killed and len(problem.board.cells) >= WORTH_COMPILING:
        # OR-Tools cannot be asked for what it has so far, so a rough answer goes ahead.
        robots = net.placement(greedy_flow(net))
        yield Claim(Status.FEASIBLE, robots, standing=Standing(Proof(NO_PRICES, robots)))
    yield _optimal(net.placement(best_flow(net)), began, built)


def by_prover(problem: Problem, options: Options, clock: Clock) -> Iterator[Claim]:
    """The prover's best placement, with its proof."""
    began = time.perf_counter()
    for standing in prove(problem, Request(deadline=clock.stop_search, seed=options.seed or 0)):
        placement = standing.proof.rival
        if placement is None:
            claimed = Status.INFEASIBLE if standing.finished else Status.UNKNOWN
        else:
            claimed = Status.OPTIMAL if standing.finished else Status.FEASIBLE
        yield Claim(
            claimed,
            placement,
            timed_out=not standing.finished,
            seconds={"build": 0.0, "solve": time.perf_counter() - began},
            model={"nodes": standing.nodes},
            standing=standing,
        )


def _by_users_function(problem: Problem, plugin: Plugin) -> Claim:
    place = unpack(plugin, problem.seed)
    began = time.perf_counter()
    with blamed(plugin):
        answer = place(problem)
        if not isinstance(answer, Answer):
            return _optimal(plain_cells(answer), began, began)
        cells = None if answer.cells is None else plain_cells(answer.cells)
    spent = time.perf_counter() - began
    claimed = Status(answer.claim)
    if claimed == Status.INFEASIBLE and not cells:
        cells = None
    if claimed == Status.FEASIBLE and cells is None:  # the default claim, with nothing found
        claimed = Status.UNKNOWN
    return Claim(
        claimed,
        cells,
        seconds={"build": 0.0, "solve": spent},
        model={"solver_bound": answer.bound, "nodes": answer.nodes},
    )


def plain_cells(cells: Any) -> object:
    """Any iterable of pairs, NumPy's too, as lists. The rest is left for the verifier to refuse."""
    cells = list(cells) if isinstance(cells, Iterator) else cells
    try:
        return [[operator.index(number) for number in cell] for cell in cells]
    except TypeError:
        return repr(cells)
