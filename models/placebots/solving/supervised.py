"""One run under its clock. Here alone it is decided where a claim or a proof is made."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from placebots.compiled import WORTH_COMPILING, expect_one
from placebots.prover import first_proof, prove
from placebots.prover.request import Request
from placebots.reduction.problem import Problem, fresh
from placebots.reduction.structure import Shape
from placebots.solving.attempt import attempt
from placebots.solving.catalog import Method
from placebots.solving.options import Clock, Options
from placebots.values.board import Board, Cells
from placebots.values.certificate import NO_PRICES
from placebots.values.claim import Claim, Proof, Standing
from placebots.values.numbers import exact
from placebots.values.result import Progress
from placebots.values.rules import Rules
from placebots.values.status import Status
from placebots.verifier import Verdict, decide
from placebots.worker.endings import Crashed, Overdue

if TYPE_CHECKING:
    from placebots.worker.owner import Worker

SLOW_TO_CHECK = 10_000  # open cells

T = TypeVar("T")
Watcher = Callable[[Progress], object]


class Supervisor(ExitStack):
    """Use it in a `with`, which gives its worker back. It starts one only if the run needs it."""

    def __init__(self, problem: Problem, options: Options, watcher: Watcher | None = None) -> None:
        super().__init__()
        self.problem = problem
        self.options = options
        self.watcher = watcher
        self.clock = Clock(options.time_limit)
        self.killed = False
        self.interrupted = False
        self.early_verdict: Verdict | None = None
        self._checked_early: object = None

    @cached_property
    def worker(self) -> "Worker":
        from placebots.worker.owner import Worker, borrow

        if self.options.threads == 1:
            return self.enter_context(borrow())
        worker = Worker()  # HiGHS fixes its number of threads once for each process
        self.callback(worker.close)
        return worker

    def restart_clock(self) -> None:
        self.clock = Clock(self.options.time_limit)

    @property
    def _is_unlimited(self) -> bool:
        return self.options.time_limit is None and not self.options.isolated

    def runs_here(self, method: Method) -> bool:
        """Whether the method's claim is made in this process, and not in a worker."""
        algorithm = method.algorithm
        return self._is_unlimited and algorithm is not None and not algorithm.needs_worker

    def stream(
        self, task: Callable[..., Iterator[T]], *args: Any, kill: float | None
    ) -> Iterator[T]:
        """What `task(problem, *args)` yields in the worker, until it is killed at that time."""
        from placebots.worker.owner import Limits

        limits = Limits(kill, self.options.memory_limit, self.options.isolated)
        try:
            yield from self.worker.stream(task, fresh(self.problem), *args, limits=limits)
        finally:
            self.killed = not self.worker.alive

    def claim(self, method: Method, seconds: float | None = None) -> Claim:
        """`seconds` gives a solver only a part of the time limit."""
        options = replace(self.options, time_limit=seconds) if seconds else self.options
        if self.runs_here(method):
            (claim,) = attempt(self.problem, method, options, self.clock)
            return claim
        self._load_kernels_meanwhile()
        claim = Claim()
        began = time.monotonic()
        try:
            kill = self.clock.kill_method
            for fuller in self.stream(attempt, method, options, self.clock, kill=kill):
                if fuller.standing is not None:
                    fuller = replace(fuller, standing=self._noted(fuller.standing, claim.standing))
                claim = fuller
            return claim
        except Overdue:
            reason = f"stopped at the time limit of {self.options.time_limit:g} s"
            claim = replace(claim, timed_out=True, reason=reason)
        except Crashed as error:
            claim = replace(claim, claimed=Status.ERROR, reason=str(error))
        except KeyboardInterrupt:
            if claim.standing is None:  # there is nothing to show
                raise
            self.interrupted = True
        spent = time.monotonic() - began - claim.seconds.get("build", 0)
        return replace(claim, seconds={**claim.seconds, "solve": spent})

    def _load_kernels_meanwhile(self) -> None:
        """If the method is killed, there is no time left to load what `first_proof` needs."""
        cells = len(self.problem.board.cells)
        is_late_work = self.clock.limit is not None and not self.options.isolated
        if is_late_work and cells >= WORTH_COMPILING and Shape.MATCHING in self.problem.structure:
            expect_one(cells)
            loading = Thread(target=first_proof, args=[Problem(Board(2, 1, b"oo"), Rules())])
            loading.start()
            self.callback(loading.join)

    def proof(self, claim: Claim, placement: Cells | None) -> Proof:
        """A proof about the claim's placement, which is legal, or about its lack of one."""
        if claim.standing is not None:
            own = claim.standing.proof
            is_checked = self.early_verdict is not None and own.certificate is self._checked_early
            return replace(own, certificate=None) if is_checked else own
        if self.options.isolated:  # a study compares solvers, so a slow one keeps its proof's time
            self.restart_clock()
        problem = self.problem
        structure = problem.structure
        if self._is_unlimited and Shape.MATCHING in structure:
            return next(prove(problem, Request(placement))).proof
        says_nothing = placement is None and claim.claimed != Status.INFEASIBLE
        if says_nothing or self.killed:
            return first_proof(problem)
        # A search always has a budget; covers and prices take polynomial time.
        kill = self.clock.kill_proof if Shape.FLOW in structure else self.clock.kill_search
        is_refutable = claim.claimed in (Status.OPTIMAL, Status.INFEASIBLE) and not claim.tolerance
        request = Request(placement, self.clock.stop_search, stop_if_beaten=is_refutable)
        standing = Standing(Proof())
        reason = "not proved: the search for a certificate ran out of time"
        try:
            for later in self.stream(prove, request, kill=kill):
                standing = self._noted(later, standing)
        except Overdue:
            pass
        except Crashed as error:
            reason = f"not proved: the search for a certificate failed: {error}"
        except KeyboardInterrupt:
            self.interrupted = True
        return replace(standing.proof, reason=reason)

    def _check_early(self, standing: Standing) -> None:
        """On a large board the last certificate may come too late, so the first are checked now.

        Those are the one with no prices, which is quick, and the first that has some.
        """
        board, rules, proof = self.problem.board, self.problem.rules, standing.proof
        if self.clock.limit is None or board.open_cells < SLOW_TO_CHECK or standing.finished:
            return
        earlier = self.early_verdict
        if proof.certificate is None or (earlier and earlier.certificate != NO_PRICES):
            return
        if earlier is None or proof.certificate != NO_PRICES:
            claim = Claim(Status.UNKNOWN, proof.rival)
            deadline = self.clock.stop_check
            self.early_verdict = decide(board, rules, claim, lambda _: proof, deadline, earlier)
            self._checked_early = proof.certificate

    def _noted(self, standing: Standing, earlier: Standing | None) -> Standing:
        """Tell the watcher, and carry over a certificate that has not changed."""
        if self.watcher is not None:
            value = None if standing.value is None else exact(standing.value)
            bound = None if standing.bound is None else exact(standing.bound)
            self.watcher(Progress(value, bound, time.monotonic() - self.clock.began))
        self._check_early(standing)
        if standing.proof.certificate is not None or earlier is None:
            return standing
        proof = replace(standing.proof, certificate=earlier.proof.certificate)
        return replace(standing, proof=proof)
