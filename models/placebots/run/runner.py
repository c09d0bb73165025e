"""Run one method on one problem under its limits, as far as the verdict."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from placebots.api.result import Interrupted, Result
from placebots.certify import first_proof, prove
from placebots.certify.request import Request
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES, Leaf, Lemmas, Part
from placebots.model.claim import Claim, Progress, Proof, Standing, Status
from placebots.model.tables import exact
from placebots.model.workload import is_large, workload
from placebots.problem import Problem, Shape, fresh
from placebots.process import Crashed, Overdue
from placebots.run.attempt import attempt
from placebots.run.methods import Method, resolve
from placebots.run.settings import Clock, Options
from placebots.verifier import Verdict, decide

if TYPE_CHECKING:
    from placebots.process import Worker

SLOW_TO_CHECK = 10_000  # open cells
LONG = 5.0  # seconds
FALLBACK_SHARE = 0.2  # of the time, to check the certificates on the way
CHORE_SHARE = 0.002  # of the time, to check the placements for a checkpoint

Watcher = Callable[[Progress], object]


def best_of(problem: Problem, verdicts: Sequence[Verdict]) -> Verdict:
    """The verifier's word on the best placement with the best bound. In a tie the first counts."""
    sense = problem.goal.sense

    def worth(verdict: Verdict) -> Fraction | float:
        return -math.inf if verdict.value is None else sense * verdict.value

    def room(verdict: Verdict) -> Fraction | float:
        if verdict.certificate is None:
            return math.inf
        return -math.inf if verdict.bound is None else sense * verdict.bound

    placed, bounded = max(verdicts, key=worth), min(verdicts, key=room)
    if placed is bounded and placed.certificate is not None:
        return placed
    claim = Claim(Status.UNKNOWN, placed.placement)
    return decide(problem.board, problem.rules, claim, lambda _: Proof(), earlier=bounded)


class Pace:
    """When a chore is due again, if it is to take no more than its share of the time."""

    def __init__(self, share: float = CHORE_SHARE) -> None:
        self._share = share
        self._due = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def spent_since(self, began: float) -> None:
        self._due = began + (time.monotonic() - began) / self._share


@dataclass
class Follower:
    problem: Problem
    watcher: Watcher | None = None
    keeper: Callable[[Claim, Verdict], object] | None = None  # of a checkpoint
    verdict: Verdict | None = None  # the verifier's best, whose bound serves if no other does
    certificates: Pace = field(default_factory=lambda: Pace(FALLBACK_SHARE))
    latest: Standing | None = None  # with the latest certificate, even if that came earlier
    _checked: object = None  # the certificate that the verifier saw last
    _placements: Pace = field(default_factory=Pace)

    def follow(self, standing: Standing, clock: Clock, claim: Claim | None = None) -> None:
        """`claim` is the method's, if the search is the method."""
        if standing.proof.certificate is None and self.latest is not None:
            proof = replace(standing.proof, certificate=self.latest.proof.certificate)
            standing = replace(standing, proof=proof)
        self.latest = standing
        if self.watcher is not None:
            value = None if standing.value is None else exact(standing.value)
            bound = None if standing.bound is None else exact(standing.bound)
            seconds = time.monotonic() - clock.began
            self.watcher(Progress(value, bound, seconds, standing.open_leaves, standing.proof_size))
        if standing.finished:
            return
        proof = self.unchecked()
        is_early = clock.limit is not None and self._is_early(proof)
        is_kept = self.keeper is not None and claim is not None
        # The last check of a long search may end too late, and then the latest of these serves.
        is_long = clock.began + LONG < time.monotonic() < (clock.deadline or 0)
        if is_early or ((is_kept or is_long) and proof.certificate and self.certificates.is_due):
            self._check(proof, clock, self.certificates)
        elif is_kept and self._placements.is_due:
            self._check(Proof(rival=proof.rival), clock, self._placements)
        if self.keeper and claim and self.verdict and self.verdict.placement is not None:
            self.keeper(claim, self.verdict)

    def unchecked(self) -> Proof:
        """The latest proof, without a certificate that `verdict` already rests on."""
        proof = Proof() if self.latest is None else self.latest.proof
        return replace(proof, certificate=None) if proof.certificate is self._checked else proof

    def _check(self, proof: Proof, clock: Clock, pace: Pace) -> None:
        began = time.monotonic()
        claim = Claim(Status.UNKNOWN, proof.rival)
        board, rules = self.problem.board, self.problem.rules
        verdict = decide(board, rules, claim, lambda _: proof, clock.stop_check)
        if verdict.status not in (Status.INVALID, Status.ERROR):  # the final check will say so
            self.verdict = best_of(self.problem, [verdict, *filter(None, [self.verdict])])
            self._checked = proof.certificate or self._checked
        pace.spent_since(began)

    def _is_early(self, proof: Proof) -> bool:
        """On a large board the last certificate may come too late, so the first are checked now.

        Those are the one with no prices, which is quick, and the first that has some.
        """
        if proof.certificate is None or self.problem.board.open_cells < SLOW_TO_CHECK:
            return False
        if self.verdict is None or self.verdict.certificate is None:
            return True
        return self.verdict.certificate == NO_PRICES and proof.certificate != NO_PRICES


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
        from placebots.process import Worker, borrow

        if not self._solver_has_threads:
            return self.enter_context(borrow())
        worker = Worker()  # HiGHS fixes its number of threads once for each process
        self.callback(worker.close)
        return worker

    def stream(
        self, task: Callable[..., Iterator[T]], *args: Any, kill: float | None
    ) -> Iterator[T]:
        """What `task(problem, *args)` yields in the worker, until it is killed at that time."""
        from placebots.process import Limits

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
        from placebots.run.warmup import compile_ahead, rehearse, stand_in, uncompiled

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
            from placebots.process import Limits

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
    from placebots.run.user_cuts import prove_with_rows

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


def run(
    problem: Problem,
    method: Method,
    options: Options,
    known: Proof | None = None,
    follower: Follower | None = None,
) -> Result:
    """`known` is a finished proof for this problem, which spares the search for another."""
    with Supervisor(problem, options, follower) as supervisor:
        supervisor.load(method)
        return result_of(supervisor, method.name, supervisor.claim(method), known)


def known_proof(problem: Problem, earlier: Sequence[Result]) -> Proof | None:
    """A search is dear, and one that is finished serves every later method."""
    if Shape.FLOW in problem.structure:
        return None
    proofs = (Proof(result._certificate, result._placement) for result in earlier if result.proved)
    return next(proofs, None)


def result_of(
    supervisor: Supervisor, name: str, claim: Claim, known: Proof | None = None
) -> Result:
    """Get a proof for the claim, and let the verifier decide."""

    def prove(placement: Cells | None) -> Proof:
        if known is not None and claim.standing is None:
            return known
        return supervisor.proof(claim, placement)

    def decided() -> Verdict:
        earlier = supervisor.follower.verdict
        return decide(problem.board, problem.rules, claim, prove, deadline, earlier)

    problem = supervisor.problem
    began = time.perf_counter()
    deadline = None if supervisor.options.isolated else supervisor.clock.stop_check
    try:
        verdict = decided()
    except KeyboardInterrupt:  # a first one during the last check must not lose the search
        if supervisor.interrupted or supervisor.follower.latest is None:
            raise
        supervisor.interrupted = True
        verdict = decided()
    start = supervisor.follower.verdict if supervisor.options.start else None
    if start is not None and verdict.status in (Status.FEASIBLE, Status.UNKNOWN):
        verdict = best_of(problem, [verdict, start])
    result = as_result(problem, name, claim, verdict, time.perf_counter() - began)
    if (latest := supervisor.follower.latest) is not None and latest.own_rows is not None:
        result = replace(result, own_rows=latest.own_rows)
    if supervisor.interrupted:
        raise Interrupted(result)
    return result


def as_result(problem: Problem, name: str, claim: Claim, verdict: Verdict, spent: float) -> Result:
    return Result(
        board=problem.board,
        rules=problem.rules,
        method=name,
        status=verdict.status,
        claimed=claim.claimed,
        value=None if verdict.value is None else exact(verdict.value),
        bound=None if verdict.bound is None else exact(verdict.bound),
        reason=verdict.reason,
        seconds={"build": 0.0, "solve": 0.0, **claim.seconds, "verify": spent},
        timed_out=claim.timed_out,
        _placement=verdict.placement,
        _better=verdict.better,
        _certificate=verdict.certificate,
        **claim.model,
    )
