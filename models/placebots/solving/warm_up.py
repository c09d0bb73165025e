"""Before a timed run: load and compile all that it needs, by doing one on a small board."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from placebots import solvers
from placebots.compiled import WORTH_COMPILING, expect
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


def _stand_in(method: Method) -> Method:
    """The method without a user's code."""
    if method.plugin is None:
        return method
    return resolve(f"blocks:{method.solver}" if method.is_model else "matching")


def _in_worker(method: Method, shapes: frozenset[Shape]) -> Iterator[None]:
    if method.solver is not None and solvers.lookup(method.solver).external:
        solvers.load(method.solver)
        method = replace(method, solver=solvers.LP_SOLVER)
    yield rehearse(method, shapes)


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
