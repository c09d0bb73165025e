"""Claims and proofs from a worker, under a hard deadline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from placebots import solvers
from placebots.compiled import WORTH_COMPILING, expect
from placebots.prover import Proof
from placebots.reduction.problem import Problem, beyond_flow, beyond_matching
from placebots.solving.attempt import attempt, certify
from placebots.solving.catalog import Method
from placebots.solving.claim import Claim
from placebots.solving.judge import judge
from placebots.solving.options import PROOF_BUDGET, Options
from placebots.values.board import Board, Cells
from placebots.values.rules import Rules
from placebots.worker import Crashed, Limits, Overdue, Worker, borrow

# Seconds past the time limit. A solver is told to stop by the first, which allows for loading it;
# it is killed at the second, and the search for a proof at the third.
STOP, KILL, KILL_PROOF = 0.6, 1.2, 1.5


class Supervisor:
    """One run: its worker and its clock."""

    def __init__(self, worker: Worker, board: Board, rules: Rules, options: Options) -> None:
        self.worker, self.board, self.rules, self.options = worker, board, rules, options
        self.began = time.monotonic()

    def _after(self, grace: float) -> float | None:
        limit = self.options.time_limit
        return None if limit is None else self.began + limit + grace

    def _limits(self, deadline: float | None) -> Limits:
        return Limits(deadline, self.options.memory_limit, self.options.isolated)

    def claim(self, method: Method, seconds: float | None = None) -> Claim:
        """`seconds` gives the solver only a part of the time limit."""
        options = replace(self.options, time_limit=seconds) if seconds else self.options
        task = Problem(self.board, self.rules), method, options, self._after(STOP)
        claim, began = Claim(), time.monotonic()
        try:
            for fuller in self.worker.stream(
                attempt, *task, limits=self._limits(self._after(KILL))
            ):
                claim = fuller
            return claim
        except Overdue:
            reason = f"stopped at the time limit of {self.options.time_limit:g} s"
            claim = replace(claim, timed_out=True, reason=reason)
        except Crashed as error:
            claim = replace(claim, claimed="error", reason=str(error))
        spent = time.monotonic() - began - claim.seconds.get("build", 0)
        return replace(claim, seconds={**claim.seconds, "solve": spent})

    def prove(self, placement: Cells | None) -> Proof | str:
        if self.options.isolated:  # a study compares solvers, so a slow one keeps its proof's time
            self.began = time.monotonic()
        soft = self._after(0) or time.monotonic() + PROOF_BUDGET
        # A search for a tree always has a budget; covers and prices are polynomial.
        hard = self._after(KILL_PROOF) or (soft + 10 if beyond_flow(self.rules) else None)
        task = Problem(self.board, self.rules), placement, soft
        try:
            (proof,) = self.worker.stream(_certify, *task, limits=self._limits(hard))
        except Overdue:
            return "not proved: the search for a certificate ran out of time"
        except Crashed as error:
            return f"not proved: the search for a certificate failed: {error}"
        return proof


def _certify(problem: Problem, placement: Cells | None, deadline: float) -> Iterator[Proof]:
    expect(len(problem.board.cells))
    return certify(problem, placement, deadline)


@contextmanager
def supervise(board: Board, rules: Rules, options: Options, method: Method) -> Iterator[Supervisor]:
    # HiGHS fixes its number of threads once for each process.
    with Worker() if options.threads > 1 else borrow() as worker:
        if options.isolated:
            bare = replace(method, formulation="blocks", plugin=None) if method.plugin else method
            kind = beyond_matching(rules) is not None, beyond_flow(rules) is not None
            for _ in worker.stream(_warm_up, bare, kind, limits=Limits()):
                pass
            _rehearse(Method("matching", "matching"), (False, False))  # our own verifier
        try:
            yield Supervisor(worker, board, rules, options)
        finally:
            if options.threads > 1:
                worker.close()


def _warm_up(method: Method, kind: tuple[bool, bool]) -> Iterator[None]:
    if method.kind == "place":
        method = Method("matching", "matching")
    if method.solver and solvers.lookup(method.solver).external:
        solvers.load(method.solver)
        method = replace(method, solver=solvers.LP_SOLVER)
    yield _rehearse(method, kind)


@cache
def _rehearse(method: Method, kind: tuple[bool, bool]) -> None:
    """Load and compile all that a run needs, by doing one on a small board."""
    expect(WORTH_COMPILING)
    board = Board(2, 1, b"oo")  # a row block stays free, so every kernel runs
    priced, tree = kind
    rules = Rules(goal="guard") if tree else Rules(per_block=1 + priced)
    *_, claim = attempt(Problem(board, Rules()), method, Options(), None)

    def prove(placement: Cells | None) -> Proof:
        return next(certify(Problem(board, rules), placement, time.monotonic() + 1))

    for each in (claim, Claim("infeasible")):
        judge(board, rules, method.name, each, prove)
