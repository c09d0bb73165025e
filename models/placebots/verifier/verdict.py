"""The verdict on a claim. Only this module says `optimal` or `infeasible`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from placebots.model.board import Board, Cells
from placebots.model.certificate import Certificate
from placebots.model.claim import Claim, Proof, Status
from placebots.model.count import Count
from placebots.model.rules import Rules
from placebots.model.tables import exact
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_cells, read_certificate
from placebots.verifier.refusals import OutOfTime, Rejected


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str | None = None
    placement: Cells | None = None
    value: Fraction | None = None
    bound: Fraction | None = None
    certificate: Certificate | None = None
    better: Cells | None = None
    count: Count | None = None  # if the verdict is on a list of placements


def decide(
    board: Board,
    rules: Rules,
    claim: Claim,
    prove: Callable[[Cells | None], Proof],
    deadline: float | None = None,
    earlier: Verdict | None = None,
) -> Verdict:
    """Check the placement, ask `prove` for a proof about it, and check that.

    `earlier` is a verdict from here on the same problem. Its bound serves if no other is proved.
    """
    unproved = _verdict_on_placement(board, rules, claim)
    if unproved.status in (Status.INVALID, Status.ERROR):
        return unproved
    proof = prove(unproved.placement)
    try:
        verdict = verdict_with_proof(board, rules, claim, unproved, proof, deadline)
    except Rejected as error:
        reason = f"the verifier rejects our proof: {error}"
        return replace(unproved, status=Status.ERROR, reason=reason)
    if verdict.status == Status.INVALID or verdict.certificate is not None:
        return verdict
    if earlier is None or earlier.certificate is None:
        return verdict
    return _with_bound(verdict, earlier.bound, earlier.certificate)


def _verdict_on_placement(board: Board, rules: Rules, claim: Claim) -> Verdict:
    if claim.claimed == Status.ERROR:
        return Verdict(Status.ERROR, claim.reason)
    if claim.placement is None and claim.claimed == Status.INFEASIBLE:
        return Verdict(Status.UNKNOWN)
    if claim.placement is None and claim.claimed == Status.UNKNOWN:
        nothing = "no placement within the time limit" if claim.timed_out else "no placement"
        return Verdict(Status.UNKNOWN, claim.reason or nothing)
    robots = None
    try:
        if claim.placement is None:
            raise Rejected(claim.reason or "it gave no placement")
        robots = read_cells(board, claim.placement)
        value = placement_value(board, rules, robots)
    except Rejected as error:
        if claim.timed_out:  # solvers hand over whatever point they were stopped at
            return Verdict(Status.UNKNOWN, f"stopped at a point that is illegal: {error}")
        return Verdict(Status.INVALID, str(error), robots)
    return Verdict(Status.FEASIBLE, placement=robots, value=value)


def verdict_with_proof(
    board: Board,
    rules: Rules,
    claim: Claim,
    unproved: Verdict,
    proof: Proof,
    deadline: float | None,
) -> Verdict:
    """What a proof makes of a legal placement, or of the lack of one."""
    if proof.certificate is None:
        verdict = replace(unproved, reason=unproved.reason or proof.reason)
    else:
        try:
            certificate = read_certificate(board, proof.certificate, deadline)
            bound = proved_bound(board, rules, certificate, deadline)
        except OutOfTime:
            reason = "not proved: the time limit ended the check of the certificate"
            verdict = replace(unproved, reason=reason)
        else:
            _check_consistent(rules, unproved.value, bound)
            verdict = _with_bound(unproved, bound, certificate)
    if proof.rival is None or verdict.status == Status.OPTIMAL:
        return verdict
    return _with_rival(board, rules, claim, verdict, proof.rival)


def _check_consistent(rules: Rules, value: Fraction | None, bound: Fraction | None) -> None:
    """This fails only if placement.py and facts.py disagree about what a rule means."""
    if value is not None and (bound is None or sense(rules) * (value - bound) > 0):
        raise Rejected("a legal placement beats the proved bound, which is a fault in the verifier")


def _with_bound(unproved: Verdict, bound: Fraction | None, certificate: Certificate) -> Verdict:
    if bound is None:
        return Verdict(Status.INFEASIBLE, certificate=certificate)
    if unproved.value == bound:
        return Verdict(Status.OPTIMAL, None, unproved.placement, bound, bound, certificate)
    reason = unproved.reason or f"not proved: the certificate goes no further than {exact(bound)}"
    return replace(unproved, reason=reason, bound=bound, certificate=certificate)


def _with_rival(
    board: Board, rules: Rules, claim: Claim, verdict: Verdict, rival: Cells
) -> Verdict:
    """Another legal placement may refute the claim."""
    rival_value = placement_value(board, rules, rival)
    if verdict.value is None:
        if claim.claimed != Status.INFEASIBLE:
            return verdict
        reason = f"it claimed that no placement exists, but one has {exact(rival_value)}"
        return replace(verdict, status=Status.INVALID, reason=reason, better=rival)
    lead = sense(rules) * (rival_value - verdict.value)
    if lead <= 0:
        return verdict
    reason = f"a better placement has {exact(rival_value)}"
    if claim.claimed == Status.OPTIMAL and lead > claim.tolerance:
        reason = f"{exact(verdict.value)} is not optimal: {reason}"
        return replace(verdict, status=Status.INVALID, reason=reason, better=rival)
    return replace(verdict, reason=reason, better=rival)
