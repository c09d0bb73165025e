"""Run one method to get its claims. This is untrusted, and usually happens in a worker.

Heavy libraries are imported where they are needed, and before any clock starts.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from placebots.certify import prove
from placebots.jit import Buffer
from placebots.limits import Limits, now
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES
from placebots.model.claim import Claim, Status
from placebots.model.defaults import STOP_SIGNALS
from placebots.model.settings import Settings
from placebots.model.workload import LARGE
from placebots.problem import Problem, Shape
from placebots.problem.bipartite import Graph
from placebots.run.methods import Method
from placebots.run.plugins import Answer, Plugin, UserCodeError, blamed, for_user, unpack
from placebots.solvers import SolverError
from placebots.text import aligned, counted
from placebots.verifier import NOTHING, Verdict


def attempt(
    problem: Problem, method: Method, settings: Settings, limits: Limits, start: Verdict = NOTHING
) -> Iterator[Claim]:
    """Ever fuller claims, so that the last one still tells something after a kill."""
    claim = Claim()
    try:
        if method.searches:
            claims = _by_search(problem, method, settings, limits, start)
        elif method.is_model:
            from placebots.run.models import solve_model

            claims = solve_model(for_user(problem, settings), method, settings, limits)
        elif method.plugin is not None:
            claims = _by_users_function(for_user(problem, settings), method.plugin)
        elif method.algorithm is not None and method.algorithm.match is not None:
            claims = _by_matching(problem, method.algorithm.match)
        else:
            claims = _by_flow(problem, settings)
        for claim in claims:
            yield claim
    except (SolverError, UserCodeError) as error:
        yield replace(claim, claimed=Status.ERROR, reason=str(error))


def certify(
    problem: Problem, method: Method, settings: Settings, limits: Limits, start: Verdict
) -> Iterator[Claim]:
    """Search for a certificate of another method's answer, with a user's rows as user cuts."""
    if method.is_model and method.plugin is not None and Shape.FLOW not in problem.structure:
        from placebots.run.user_cuts import prove_with_rows

        return prove_with_rows(problem, method, settings, limits, start)
    return prove(problem, Settings(), limits, start)


def _by_matching(problem: Problem, match: Callable[[Graph], Buffer]) -> Iterator[Claim]:
    began = now()
    graph = problem.free_graph
    built = now()
    robots = graph.placement(match(graph))
    yield _optimal(robots + Cells.of(problem.board.pins, robots.cols), began, built)


def _by_flow(problem: Problem, settings: Settings) -> Iterator[Claim]:
    from placebots.graph.maxflow import best_flow, greedy_flow, network

    began = now()
    net = network(problem)
    built = now()
    may_be_killed = settings.time_limit is not None and not settings.isolated
    if may_be_killed and len(problem.board.cells) >= LARGE:
        # OR-Tools cannot be asked for what it has so far, so a rough answer goes ahead.
        yield Claim(Status.FEASIBLE, net.placement(greedy_flow(net)), NO_PRICES)
    yield _optimal(net.placement(best_flow(net)), began, built)


def _optimal(placement: Cells, began: float, built: float) -> Claim:
    return Claim(
        Status.OPTIMAL, placement, seconds={"build": built - began, "solve": now() - built}
    )


def _by_search(
    problem: Problem, method: Method, settings: Settings, limits: Limits, start: Verdict
) -> Iterator[Claim]:
    from placebots.certify.updates import read_parameters

    nodes = read_parameters(settings).nodes
    limits = limits.for_search(math.inf if nodes is None else nodes)
    if method.is_model:
        from placebots.run.user_cuts import prove_with_rows

        claims = prove_with_rows(problem, method, settings, limits, start)
    else:
        claims = prove(problem, settings, limits, start)
    began, ended = now(), math.inf
    # A study's run that is signalled must fail, so that it is done again.
    with limits.interrupted_by(() if settings.isolated else STOP_SIGNALS):
        for claim in claims:
            built = claim.seconds.get("build", 0.0)
            if claim.is_final and (built or not method.is_model):
                ended = min(ended, now())  # a look at unused rows may follow, and is not timed
            spent = min(ended, now()) - began
            if settings.log:
                _log(_line(claim, spent))
            seconds = {"build": built, "solve": spent - built}
            claim = replace(claim, timed_out=not claim.is_final, seconds=seconds)
            yield claim
    if settings.log and any(tally.calls for tally in limits.tallies.values()):
        _log(_statistics(limits))
    if not claim.is_final and nodes is not None and not limits.is_out_of_time:
        yield replace(claim, timed_out=False, reason=f"stopped at {counted(nodes, 'node')}")


def _line(claim: Claim, seconds: float) -> str:
    figures = {name: getattr(claim.progress, name, None) for name in ("value", "bound")}
    figures["nodes"] = claim.statistics.get("nodes")
    known = [f"{name} {float(each):.10g}" for name, each in figures.items() if each is not None]
    return f"{seconds:8.2f} s  {', '.join(known)}"


def _statistics(limits: Limits) -> str:
    rows = [
        [name, f"{tally.calls:,}", f"{tally.successes:,}", f"{tally.seconds:.2f}"]
        for name, tally in limits.tallies.items()
        if tally.calls
    ]
    return aligned([["name", "calls", "successes", "seconds"], *rows])


def _log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _by_users_function(problem: Problem, plugin: Plugin) -> Iterator[Claim]:
    place = unpack(plugin, problem.seed)
    began = now()
    with blamed(plugin):
        answer = place(problem)
        if isinstance(answer, Answer):
            cells = None if answer.cells is None else plain_cells(answer.cells)
        else:
            cells, answer = plain_cells(answer), Answer(None, Status.OPTIMAL)
    claimed = Status(answer.claim)
    if claimed == Status.INFEASIBLE and not cells:
        cells = None
    if claimed == Status.FEASIBLE and cells is None:  # the default claim, with nothing found
        claimed = Status.UNKNOWN
    statistics = {"solver_bound": answer.bound, "nodes": answer.nodes}
    yield Claim(claimed, cells, seconds={"solve": now() - began}, statistics=statistics)


def plain_cells(cells: Any) -> object:
    """Any iterable of pairs, NumPy's too, as lists. The rest is left for the verifier to refuse."""
    cells = list(cells) if isinstance(cells, Iterator) else cells
    try:
        return [[operator.index(number) for number in cell] for cell in cells]
    except TypeError:
        return repr(cells)
