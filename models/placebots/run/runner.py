"""Run one method on one problem, as far as the verdict. The time limit is enforced here.

A method streams claims, usually from a worker process. It is asked to stop at the deadline, and is
killed soon after. Certificates are verified on the way, so that a time-out keeps a bound.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from placebots.certify import first_proof, prove
from placebots.errors import Crashed, Overdue
from placebots.limits import (
    BYTES_PER_TERM,
    DEFAULT_ENDING,
    DEFAULT_SECONDS,
    END_CHECK,
    KILL_METHOD,
    KILL_PROOF,
    KILL_UNLIMITED,
    Limits,
    Pace,
    now,
)
from placebots.model.board import Board
from placebots.model.certificate import NO_PRICES, Decisions, Leaf, Lemmas
from placebots.model.claim import Claim, Progress, Status
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.model.workload import is_large, workload
from placebots.problem import Problem, Shape, fresh
from placebots.run.attempt import attempt, certify
from placebots.run.methods import Method
from placebots.verifier import NOTHING, Verdict, best_of, judge, verify
from placebots.verifier.verdict import UNCHECKED

if TYPE_CHECKING:
    from placebots.process import Worker

TIME_TO_STOP = 2.0  # for a search that is interrupted, to write out its tree
SECONDS_PER_TERM = 1e-4  # several times what it takes to write, send and check a proof

LATE = 0.75  # of its time, after which a search may stop to write its certificate


SLOW_TO_CHECK = 10_000  # open cells
LONG = 5.0  # seconds, after which certificates are verified on the way
# Shares of the time: for those checks, and for a checkpoint's certificates and placements.
FALLBACK_SHARE, CERTIFICATE_SHARE, PLACEMENT_SHARE = 0.2, 0.02, 0.002
SPARE_SHARE = 0.3  # of a core that the search does not use

T = TypeVar("T")


@dataclass
class Best:
    """The best verified placement and bound of one problem, whoever found them."""

    board: Board
    rules: Rules
    verdict: Verdict = NOTHING
    searched: bool = False  # a run has had its whole time to search for a certificate
    _certificate: object = field(default=None, repr=False)  # the last that was verified

    def add(self, verdict: Verdict) -> None:
        """Of a failed verdict, only the placement that refuted it counts."""
        if verdict.better is not None:
            self.verdict = best_of(self.rules, verdict.better, verdict, self.verdict)
        elif not verdict.failed and verdict is not NOTHING:
            is_first = self.verdict is NOTHING
            self.verdict = verdict if is_first else best_of(self.rules, verdict, self.verdict)

    def add_run(self, verdict: Verdict, claimed: str) -> None:
        """A search ends as soon as it refutes a claim, and a run with no answer has none."""
        self.add(verdict)
        has_answer = verdict.value is not None or claimed == Status.INFEASIBLE
        self.searched |= has_answer and not verdict.failed

    def check(self, claim: Claim, deadline: float) -> Verdict:
        """Verify what is new in a claim. Returns the best verdict, or else the failed one."""
        if claim.placement is not None and claim.placement == self.verdict.placement:
            claim = replace(claim, claimed=Status.UNKNOWN, placement=None)
        if claim.certificate is not None and claim.certificate is self._certificate:
            claim = replace(claim, certificate=None)
        verdict = verify(self.board, self.rules, claim, deadline)
        if verdict.failed:
            return verdict
        self.add(verdict)
        if verdict.certificate is not None:
            self._certificate = claim.certificate
        elif claim.certificate is not None and not self.verdict.proved:  # the check ran out of time
            return replace(self.verdict, reason=verdict.reason)
        return self.verdict


class Run(ExitStack):
    """Use it in a `with`, which gives its worker back. It starts one only if the run needs it.

    `start` is a warm start. `on_update` gets each claim of a search, and the best verdict so far.
    """

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        start: Verdict = NOTHING,
        on_update: Callable[[Claim, Verdict], object] = lambda *_: None,
    ) -> None:
        super().__init__()
        self.problem = problem
        self.settings = settings
        self.start = start
        self.on_update = on_update
        self.limits = Limits.of(settings.time_limit)
        self.best = Best(problem.board, problem.rules, start)
        self.latest = Claim()  # of our prover, with its latest certificate
        self.killed = False
        self._cells = max(settings.workload, len(problem.board.cells))
        self._solver_has_threads = settings.threads > 1
        self._is_unlimited = settings.time_limit is None and not settings.isolated
        self._keeps_tree = settings.resumable or start is not NOTHING
        self._is_cold = False  # the search is not compiled, and may be interpreted
        self._crash: str | None = None
        self._slack = 0.0  # to write and check a tree that must not be lost

    def __enter__(self) -> "Run":
        self.enter_context(workload(self._cells))
        return self

    def after(self, grace: float) -> float:
        """So many seconds past the deadline."""
        return self.limits.deadline + grace + self._slack

    @cached_property
    def worker(self) -> "Worker":
        from placebots.process import Worker, borrow

        if not self._solver_has_threads:
            return self.enter_context(borrow())
        worker = Worker()  # HiGHS fixes its number of threads once for each process
        self.callback(worker.close)
        return worker

    def stream(
        self, task: Callable[..., Iterator[T]], *args: Any, kill: float, searches: bool = True
    ) -> Iterator[T]:
        """What `task(problem, *args)` yields in the worker, until it is killed at that time.

        Until the search is compiled, a task that `searches` first tries with interpreted kernels.
        """
        if self._is_cold and searches:
            from placebots.run import warmup

            began = now()
            if not warmup.is_compiled("search"):
                warmup.start_compiler()
                with suppress(Overdue, Crashed):
                    until = began + warmup.INTERPRETED_SECONDS
                    yield from list(self._stream(warmup.interpreted, task, *args, kill=until))
                    return
                del self.worker
                self._compile_search()
            kill += (waited := now() - began)
            for limits in {id(each): each for each in (self.limits, *args)}.values():
                if isinstance(limits, Limits):
                    limits.postpone(waited)
        yield from self._stream(task, *args, kill=kill)

    def _stream(self, task: Callable[..., Iterator[T]], *args: Any, kill: float) -> Iterator[T]:
        try:
            yield from self.worker.stream(
                partial(_within, self._cells, task, fresh(self.problem), *args),
                deadline=kill,
                memory=self.settings.memory_limit,
                isolated=self.settings.isolated,
                goes_on=self._winds_down,
            )
        finally:
            self.killed = not self.worker.alive

    def kill_time(self, search: Limits) -> float:
        """For a search for a certificate, which always has a time limit."""
        return min(self.after(KILL_PROOF), search.deadline + KILL_UNLIMITED + self._slack)

    def load(self, method: Method) -> None:
        """Compile what is not compiled yet. For a timed run, also load all that it needs."""
        self._solver_has_threads &= method.algorithm is None
        if Shape.FLOW in self.problem.structure and not (is_large() or self.settings.timed):
            return
        from placebots.run.warmup import is_compiled, loaded, may_interpret

        if Shape.FLOW not in self.problem.structure and not is_compiled("search"):
            self._is_cold = may_interpret(self.settings, self.start)
            if not self._is_cold:
                self._compile_search()
                self.limits = Limits.of(self.settings.time_limit)
        execute = partial(self._before_the_clock, method)
        self.enter_context(loaded(self.problem, method, self.settings, execute))

    def _compile_search(self) -> None:
        from placebots.run.warmup import precompile

        self.on_update(Claim(progress=Progress(None, None, 0.0, compiling=True)), NOTHING)
        precompile(lambda task: list(self.worker.stream(task)))
        self.on_update(Claim(progress=Progress(None, None, 0.0)), NOTHING)

    def _before_the_clock(
        self, method: Method, task: Callable[..., Iterator[None]], *args: Any
    ) -> None:
        if self._runs_here(method):
            list(task(*args))
        else:
            list(self.worker.stream(_within, self._cells, task, *args))
        self.limits = Limits.of(self.settings.time_limit)

    def _runs_here(self, method: Method) -> bool:
        """Ctrl-C can stop a matching, which loads no solver."""
        return self._is_unlimited and bool(method.algorithm and method.algorithm.match)

    def claim(self, method: Method, settings: Settings | None = None) -> Claim:
        """Run the method, with other `settings` if given, and return its last claim."""
        task = method, settings or self.settings, self.limits, self.start
        if self._runs_here(method):
            (claim,) = attempt(self.problem, *task)
            return claim
        claim = Claim()
        began = now()
        try:
            kill = self.after(KILL_METHOD)
            for claim in self.stream(attempt, *task, kill=kill, searches=method.searches):
                if claim.has_proof:
                    self._update(claim)
            return claim
        except Overdue:
            reason = "interrupted"
            if not self.limits.interrupted:
                reason = f"stopped at the time limit of {self.settings.time_limit:g} s"
            claim = replace(claim, timed_out=True, reason=reason)
        except Crashed as error:
            # A study does a crashed run again. Anyone else wants what the search had found.
            if claim.has_proof and not self.settings.isolated:
                self._crash = f"the search ended early: {error}"
                claim = replace(claim, timed_out=False)
            else:
                claim = replace(claim, claimed=Status.ERROR, reason=str(error))
        except KeyboardInterrupt:
            if not claim.has_proof and self.start is NOTHING:  # there is nothing to show
                raise
            self.limits.interrupted = True
        spent = now() - began - claim.seconds.get("build", 0)
        return replace(claim, seconds={**claim.seconds, "solve": spent})

    def decide(self, method: Method, claim: Claim, known: Best | None = None) -> Verdict:
        """Verify a claim, with a certificate of its own, from `known`, or from a new search.

        `known` is what other runs have found on this problem. It learns from this one.
        """
        if claim.has_proof:  # a method that proves its own answer is judged on its own proof
            verdict = self._last_check(replace(claim, certificate=self.latest.certificate))
        else:
            verdict = verify(self.problem.board, self.problem.rules, claim, self._check_deadline)
            if not verdict.failed and verdict is not UNCHECKED:
                other = self._certified(method, claim, verdict, known)
                verdict = judge(self.problem.rules, claim, verdict, other)
                if verdict.reason is None and not verdict.proved:
                    verdict = replace(verdict, reason=other.reason)
                if not verdict.failed and self.start is not NOTHING:
                    verdict = best_of(self.problem.rules, verdict, self.start)
        if known is not None:
            known.add_run(verdict, claim.claimed)
        if self._ending and not (verdict.proved or verdict.failed or verdict.better):
            return replace(verdict, reason=f"{verdict.reason}; {self._ending}")
        return verdict

    @property
    def _ending(self) -> str | None:
        """What ended the search, if the user did not ask for it."""
        has_limit = self.settings.time_limit is not None or "nodes" in self.settings.params
        is_late = self.latest.has_proof and self.limits.elapsed > LATE * DEFAULT_SECONDS
        is_default = is_late and not (has_limit or self.limits.interrupted)
        return self._crash or (DEFAULT_ENDING if is_default else None)

    def _certified(self, method: Method, claim: Claim, own: Verdict, known: Best | None) -> Verdict:
        """The best that is known or can be found, to judge a legal placement or its lack by."""
        self.best.add(own)
        if known is not None:
            # A better placement prunes more, so a search that did not finish may do so now.
            is_new = best_of(known.rules, known.verdict, own).value != known.verdict.value
            self.best.add(known.verdict)
            if known.verdict.proved or (known.searched and self.settings.isolated and not is_new):
                return _with_reason(self.best.verdict, "this board's search did not finish")
        if self.settings.isolated:  # a study compares solvers, so a slow one keeps its proof's time
            self.limits = Limits.of(self.settings.time_limit)
        reason = "the search for a certificate ran out of time"
        try:
            self._search_for_proof(method, claim, own)
        except Overdue:
            pass
        except Crashed as error:
            reason = f"the search for a certificate failed: {error}"
        except KeyboardInterrupt:
            self.limits.interrupted = True
        verdict = self._last_check(self.latest)
        return _with_reason(verdict, self.latest.reason or reason)

    def _search_for_proof(self, method: Method, claim: Claim, own: Verdict) -> None:
        problem = self.problem
        if self.limits.interrupted:
            return
        if self._is_unlimited and Shape.MATCHING in problem.structure:
            (self.latest,) = prove(problem, self.settings, self.limits, own)
        elif self.killed or (own.value is None and claim.claimed != Status.INFEASIBLE):
            self.latest = first_proof(problem)
        else:
            limits = self.limits.for_search()
            limits.stop_if_improved = claim.is_final and not claim.tolerance
            # Covers and prices take polynomial time, and need no default limit.
            is_flow = Shape.FLOW in problem.structure
            kill = self.after(KILL_PROOF) if is_flow else self.kill_time(limits)
            for update in self.stream(certify, method, self.settings, limits, own, kill=kill):
                self._update(update)

    @property
    def _check_deadline(self) -> float:
        return math.inf if self.settings.isolated else self.after(END_CHECK)

    def _last_check(self, claim: Claim) -> Verdict:
        deadline = self._check_deadline
        try:
            return self.best.check(claim, deadline)
        except KeyboardInterrupt:  # a first one must not lose the search
            if self.limits.interrupted:
                raise
            self.limits.interrupted = True
            return self.best.check(claim, deadline)

    def _update(self, claim: Claim) -> None:
        """Take a claim of our prover: report it, and verify it if that is due."""
        if claim.certificate is None:
            claim = replace(claim, certificate=self.latest.certificate)
        self.latest = claim
        if self._keeps_tree and not self.limits.interrupted:
            size = self._proof_size or (0 if self._slack else _size_of(self.start))
            self._slack = max(self._slack, SECONDS_PER_TERM * size)
            self.worker.deadline = self.after(KILL_METHOD)
        try:
            self.on_update(claim, self.best.verdict)
            if not claim.is_final and self._verify_if_due(claim) and self.settings.resumable:
                self.on_update(claim, self.best.verdict)
        except KeyboardInterrupt:
            if not self._winds_down():
                raise

    def _verify_if_due(self, claim: Claim) -> bool:
        """The last check of a search may end too late, and then the latest of these serves."""
        certificates, placements = self._paces
        is_long = self.limits.elapsed > LONG and 0 < self.limits.seconds_left < math.inf
        is_wanted = (self.settings.resumable or is_long) and certificates.is_due
        if claim.certificate is not None and (is_wanted or self._is_early(claim)):
            pace = certificates
        elif self.settings.resumable and placements.is_due:
            pace, claim = placements, replace(claim, certificate=None)
        else:
            return False
        with pace.timed():
            self.best.check(claim, self.after(END_CHECK))
        return True

    @cached_property
    def _paces(self) -> tuple[Pace, Pace]:
        share = spare(self.settings, CERTIFICATE_SHARE) if self._keeps_tree else FALLBACK_SHARE
        return Pace(share), Pace(PLACEMENT_SHARE)

    def _is_early(self, claim: Claim) -> bool:
        """On a large board under a time limit, the first two certificates are verified at once.

        Those are the trivial one, which is quick, and the first that has multipliers.
        """
        if self.settings.time_limit is None or self.problem.board.open_cells < SLOW_TO_CHECK:
            return False
        checked = self.best.verdict.certificate
        return checked is None or (checked == NO_PRICES and claim.certificate != NO_PRICES)

    @property
    def _proof_size(self) -> int:
        return (self.latest.progress and self.latest.progress.proof_size) or 0

    def _winds_down(self) -> bool:
        """On the first Ctrl-C, a search whose tree is kept gets the time to write it out."""
        if self.limits.interrupted or not self._keeps_tree or not self._proof_size:
            return False
        self.limits.interrupted = True
        self.worker.terminate()
        self.worker.deadline = now() + TIME_TO_STOP + self._slack
        return True


def spare(settings: Settings, share: float) -> float:
    """A share of all cores' time, as one of this process's. It is larger if a core is idle."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    return SPARE_SHARE if cores > settings.threads else min(share * cores, SPARE_SHARE)


def _with_reason(verdict: Verdict, why: str) -> Verdict:
    if verdict.proved or (verdict.reason and (verdict.failed or verdict.value is not None)):
        return verdict
    return replace(verdict, reason=f"not proved: {why}")


def _size_of(start: Verdict) -> int:
    """The terms in the leaves of its certificate's trees."""
    if not isinstance(proof := start.certificate, Lemmas):
        return 0
    decided = sum(len(node.steps) for node in proof.all_nodes if isinstance(node, Decisions))
    priced = sum(len(node.prices) for node in proof.all_nodes if isinstance(node, Leaf))
    return priced + decided // BYTES_PER_TERM


def _within(cells: int, task: Callable[..., Iterator[T]], *args: Any) -> Iterator[T]:
    with workload(cells):
        yield from task(*args)
