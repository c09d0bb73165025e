"""Our own matchings and flows as methods. Each gives ever fuller claims."""

import time
from collections.abc import Callable, Iterator

from placebots.jit import Buffer
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES
from placebots.model.claim import Claim, Proof, Standing, Status
from placebots.model.workload import LARGE
from placebots.problem import Problem
from placebots.problem.bipartite import Graph
from placebots.run.settings import Options


def by_matching(match: Callable[[Graph], Buffer], problem: Problem, *_: object) -> Iterator[Claim]:
    began = time.perf_counter()
    graph = problem.free_graph
    built = time.perf_counter()
    robots = graph.placement(match(graph))
    yield _optimal(robots + Cells.of(problem.board.pins, robots.cols), began, built)


def by_flow(problem: Problem, _: object, options: Options, __: object) -> Iterator[Claim]:
    from placebots.graph.maxflow import best_flow, greedy_flow, network

    began = time.perf_counter()
    net = network(problem)
    built = time.perf_counter()
    may_be_killed = options.time_limit is not None and not options.isolated
    if may_be_killed and len(problem.board.cells) >= LARGE:
        # OR-Tools cannot be asked for what it has so far, so a rough answer goes ahead.
        robots = net.placement(greedy_flow(net))
        yield Claim(Status.FEASIBLE, robots, standing=Standing(Proof(NO_PRICES, robots)))
    yield _optimal(net.placement(best_flow(net)), began, built)


def _optimal(placement: Cells, began: float, built: float) -> Claim:
    seconds = {"build": built - began, "solve": time.perf_counter() - built}
    return Claim(Status.OPTIMAL, placement, seconds=seconds)
