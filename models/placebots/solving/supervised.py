"""One run under its clock. Here alone it is decided where a claim or a proof is made."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from placebots.prover import first_proof, prove
from placebots.prover.request import Request
from placebots.reduction.problem import Problem, fresh
from placebots.reduction.structure import Shape
from placebots.solving.attempt import attempt
from placebots.solving.catalog import Method, resolve
from placebots.solving.following import Follower
from placebots.solving.options import Clock, Options
from placebots.values.board import Cells
from placebots.values.certificate import Leaf, Lemmas, Part
from placebots.values.claim import Claim, Proof, Standing
from placebots.values.status import Status
from placebots.values.workload import is_large, workload
from placebots.verifier import Verdict
from placebots.worker.endings import Crashed, Overdue

if TYPE_CHECKING:
    from placebots.worker.owner import Worker

SECONDS_PER_PRICE = 1e-4  # several times what it takes to write, send and check a proof
TIME_TO_STOP = 2.0

T = TypeVar("T")


class Supervisor(ExitStack):
    """Use it in a `with`, which gives its worker back. It starts one only if the run needs it."""

    def __init__(
        self, problem: Problem, options: Options, follower: Follower | None = None
    ) -> None:
        super().__init__()
        self.problem = problem
        self.options = options
        self.follower = follower or Follower(problem)
        self.clock = Clock(options.time_limit)
        self.killed = False
        self._method: Method | None = None  # that made the latest claim
        self.interrupted = False
        self._cells = max(options.workload, len(problem.board.cells))
        self._solver_has_threads = options.threads > 1
        self._is_long = options.keeps or options.start is not None
        self._is_unlimited = options.time_limit is None and not options.isolated

    def __enter__(self) -> "Supervisor":
        self.enter_context(workload(self._cells))
        return self

    @cached_property
    def worker(self) -> "Worker":
        from placebots.worker.owner import Worker, borrow

        if not self._solver_has_threads:
            return self.enter_context(borrow())
        worker = Worker()  # HiGHS fixes its number of threads once for each process
        self.callback(worker.close)
        return worker

    def stream(
        self, task: Callable[..., Iterator[T]], *args: Any, kill: float | None
    ) -> Iterator[T]:
        """What `task(problem, *args)` yields in the worker, until it is killed at that time."""
        from placebots.worker.owner import Limits

        limits = Limits(kill, self.options.memory_limit, self.options.isolated, self._winds_down)
        call = self._cells, task, fresh(self.problem), *args
        try:
            yield from self.worker.stream(_within, *call, limits=limits)
        finally:
            self.killed = not self.worker.alive

    def _runs_here(self, method: Method) -> bool:
        algorithm = method.algorithm
        return self._is_unlimited and algorithm is not None and not algorithm.needs_worker

    def load(self, method: Method) -> None:
        """Compile what is not compiled yet. For a timed run, also load all that it needs."""
        self._solver_has_threads &= method.algorithm is None
        searches = Shape.FLOW not in self.problem.structure
        if not (searches or is_large() or self.options.timed):
            return
        from placebots.solving.loading import compile_ahead, rehearse, stand_in, uncompiled

        if parts := uncompiled(searches):
            self._before_the_clock(method, compile_ahead, parts)
        own = rehearse(resolve("matching"), frozenset(Shape), False)  # our verifier and first_proof
        if self.options.timed:
            searches &= method.searches or self.options.isolated
            list(own)
            shapes = self.problem.structure.shapes
            self._before_the_clock(method, rehearse, stand_in(method), shapes, searches)
        elif is_large() and not self._is_unlimited:  # after a kill, no time is left for this
            loading = Thread(target=copy_context().run, args=[list, own])
            loading.start()
            self.callback(loading.join)

    def _before_the_clock(
        self, method: Method, task: Callable[..., Iterator[None]], *args: Any
    ) -> None:
        if self._runs_here(method):
            list(task(*args))
        else:
            from placebots.worker.owner import Limits

            list(self.worker.stream(_within, self._cells, task, *args, limits=Limits()))
        self.clock = Clock(self.options.time_limit)

    def claim(self, method: Method, seconds: float | None = None) -> Claim:
        """`seconds` gives a solver only a part of the time limit."""
        options = replace(self.options, time_limit=seconds) if seconds else self.options
        self._method = method
        if self._runs_here(method):
            (claim,) = attempt(self.problem, method, options, self.clock)
            return claim
        claim = Claim()
        began = time.monotonic()
        try:
            kill = self.clock.kill_method
            for claim in self.stream(attempt, method, options, self.clock, kill=kill):
                if claim.standing is not None:
                    self._follow(claim, claim.standing)
            return claim
        except Overdue:
            limit = self.options.time_limit
            reason = (
                "interrupted" if self.interrupted else f"stopped at the time limit of {limit:g} s"
            )
            claim = replace(claim, timed_out=True, reason=reason)
        except Crashed as error:
            claim = replace(claim, claimed=Status.ERROR, reason=str(error))
        except KeyboardInterrupt:
            if claim.standing is None and self.follower.verdict is None:  # there is nothing to show
                raise
            self.interrupted = True
        spent = time.monotonic() - began - claim.seconds.get("build", 0)
        return replace(claim, seconds={**claim.seconds, "solve": spent})

    def _follow(self, claim: Claim, standing: Standing) -> None:
        if self._is_long and not self.interrupted:
            size = standing.proof_size or (0 if self.clock.slack else _size_of(self.options.start))
            self.clock = replace(self.clock, slack=max(self.clock.slack, SECONDS_PER_PRICE * size))
            self.worker.deadline = self.clock.kill_method
        try:
            self.follower.follow(standing, self.clock, claim)
        except KeyboardInterrupt:
            if not self._winds_down():
                raise

    def _winds_down(self) -> bool:
        """On the first Ctrl-C, a long search gets the time to write out its tree."""
        latest = self.follower.latest
        if self.interrupted or not self._is_long or latest is None or not latest.proof_size:
            return False
        self.interrupted = True
        self.worker.terminate()
        self.worker.deadline = time.monotonic() + TIME_TO_STOP + self.clock.slack
        return True

    def proof(self, claim: Claim, placement: Cells | None) -> Proof:
        """A proof about the claim's placement, which is legal, or about its lack of one."""
        if claim.standing is not None or self.interrupted:
            return self.follower.unchecked()
        if self.options.isolated:  # a study compares solvers, so a slow one keeps its proof's time
            self.clock = Clock(self.options.time_limit)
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
        reason = "not proved: the search for a certificate ran out of time"
        task = self._method, self.options, request
        try:
            for standing in self.stream(_prove, *task, kill=kill):
                self.follower.follow(standing, self.clock)
        except Overdue:
            pass
        except Crashed as error:
            reason = f"not proved: the search for a certificate failed: {error}"
        except KeyboardInterrupt:
            self.interrupted = True
        return replace(self.follower.unchecked(), reason=reason)


def _prove(
    problem: Problem, method: Method | None, options: Options, request: Request
) -> Iterator[Standing]:
    """A search is offered the rows of a user's formulation."""
    is_offered = method is not None and method.is_model and method.plugin is not None
    if method is None or not is_offered or Shape.FLOW in problem.structure:
        return prove(problem, request)
    from placebots.solving.offering import prove_with_rows

    return prove_with_rows(problem, method, options, request)


def _size_of(start: Verdict | None) -> int:
    """The number of prices in the leaves of its certificate's trees."""
    if start is None or not isinstance(proof := start.certificate, Lemmas):
        return 0
    trees = [proof.nodes, *(each.nodes for each in proof.lemmas if isinstance(each, Part))]
    return sum(len(node.prices) for tree in trees for node in tree if isinstance(node, Leaf))


def _within(cells: int, task: Callable[..., Iterator[T]], *args: Any) -> Iterator[T]:
    with workload(cells):
        yield from task(*args)
