"""Before a timed run: load and compile all that it needs, by doing one on a small board."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from placebots import solvers
from placebots.compiled import WORTH_COMPILING, expect, expect_soon
from placebots.prover import load_search, prove
from placebots.prover.request import Request
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.attempt import attempt
from placebots.solving.catalog import Method, resolve
from placebots.solving.options import Clock, Options
from placebots.solving.supervised import Supervisor
from placebots.values.board import Board, Cells
from placebots.values.claim import Claim, Proof
from placebots.values.rules import Rules
from placebots.values.status import Status
from placebots.verifier import decide
from placebots.worker.owner import Limits

SMALL = Board(2, 1, b"oo")  # a row block stays free, so every kernel runs


def warm_up(supervisor: Supervisor, method: Method) -> None:
    shapes = supervisor.problem.structure.shapes
    for _ in supervisor.worker.stream(_in_worker, _stand_in(method), shapes, limits=Limits()):
        pass
    rehearse(resolve("matching"), frozenset(Shape))  # for our own verifier


def load_ahead(supervisor: Supervisor, method: Method, cells: int) -> None:
    """A lighter `warm_up`, for runs that add up to so many cells. Small ones compile nothing."""
    method = _stand_in(method)
    if supervisor.runs_here(method):
        compiled = list(_load(method, cells))
    else:
        compiled = list(supervisor.worker.stream(_load, method, cells, limits=Limits()))
    if any(compiled):  # the clock's grace allows for loading libraries, but not for this
        list(_load(resolve("matching"), cells))  # nor should our own loading run beside a method
        supervisor.restart_clock()


def _load(method: Method, cells: int) -> Iterator[bool]:
    is_compiled = expect_soon(cells)
    if method.algorithm is not None and method.algorithm.needs is None:  # it searches
        load_search()
        is_compiled = True
    list(attempt(Problem(SMALL, Rules()), _loaded_here(method), Options(), Clock(None)))
    len(Problem(SMALL, Rules()).blocks)  # for a user's `place`
    yield is_compiled


def _stand_in(method: Method) -> Method:
    """The method without a user's code or settings."""
    if method.plugin is None:
        return replace(method, params=(), log=False)
    return resolve(f"blocks:{method.solver}" if method.is_model else "matching")


def _loaded_here(method: Method) -> Method:
    """A separate program has nothing to load, and may hang, so the solver of LPs stands in."""
    if method.solver is not None and solvers.lookup(method.solver).external:
        solvers.load(method.solver)
        return method.relaxed
    return method


def _in_worker(method: Method, shapes: frozenset[Shape]) -> Iterator[None]:
    yield rehearse(_loaded_here(method), shapes)


@cache
def rehearse(method: Method, shapes: frozenset[Shape]) -> None:
    expect(WORTH_COMPILING)
    if Shape.FLOW not in shapes:
        load_search()
    *_, claim = attempt(Problem(SMALL, Rules()), method, Options(), Clock(None))
    problem = Problem(SMALL, Rules() if Shape.MATCHING in shapes else Rules(per_block=2))

    def proof(placement: Cells | None) -> Proof:
        return next(prove(problem, Request(placement))).proof

    for each in (claim, Claim(Status.INFEASIBLE)):
        decide(problem.board, problem.rules, each, proof)
