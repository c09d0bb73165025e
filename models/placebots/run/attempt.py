"""Running one method to get its claim. This is untrusted, and usually happens in a worker.

Heavy libraries are imported where they are needed, and before any clock starts.
"""

import operator
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from placebots.model.claim import Claim, Status
from placebots.problem import Problem
from placebots.run.methods import Method
from placebots.run.plugins import Answer, Plugin, UserCodeError, blamed, unpack
from placebots.run.settings import Clock, Options
from placebots.solvers import SolverError


def attempt(problem: Problem, method: Method, options: Options, clock: Clock) -> Iterator[Claim]:
    """Ever fuller claims, so that the last one still tells something after a kill."""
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
        yield from method.algorithm.claims(problem, method, options, clock)
    elif method.searches:
        from placebots.run.user_cuts import by_search_with_rows

        yield from by_search_with_rows(problem, method, options, clock)
    elif method.is_model:
        from placebots.run.models import solve_model

        yield from solve_model(options.shown_with(problem), method, options, clock.stop_solver)
    elif method.plugin is not None:
        yield _by_users_function(options.shown_with(problem), method.plugin)


def _by_users_function(problem: Problem, plugin: Plugin) -> Claim:
    place = unpack(plugin, problem.seed)
    began = time.perf_counter()
    with blamed(plugin):
        answer = place(problem)
        if not isinstance(answer, Answer):
            robots = plain_cells(answer)
            spent = time.perf_counter() - began
            return Claim(Status.OPTIMAL, robots, seconds={"build": 0.0, "solve": spent})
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
