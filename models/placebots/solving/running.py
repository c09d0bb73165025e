"""A run: one admitted method on one problem, as far as its result."""

import time
from collections.abc import Sequence
from dataclasses import replace

from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.catalog import Method
from placebots.solving.following import Follower, best_of
from placebots.solving.options import Options
from placebots.solving.supervised import Supervisor
from placebots.values.board import Cells
from placebots.values.claim import Claim, Proof
from placebots.values.numbers import exact
from placebots.values.result import Interrupted, Result
from placebots.values.status import Status
from placebots.verifier import Verdict, decide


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
