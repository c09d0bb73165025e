"""The verdict on a claim. Only this module says `optimal` or `infeasible`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from placebots.model.board import Board, Cells
from placebots.model.certificate import Certificate
from placebots.model.claim import PROVED_STATUSES, Claim, Status
from placebots.model.count import Count
from placebots.model.rules import Rules
from placebots.model.tables import exact
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_cells, read_certificate
from placebots.verifier.refusals import OutOfTime, Rejected


@dataclass(frozen=True)
class Verdict:
    """What was checked: a legal placement with its value, and a certificate with its bound."""

    status: Status
    reason: str | None = None
    placement: Cells | None = None
    value: Fraction | None = None
    bound: Fraction | None = None  # None beside a certificate if no placement is legal
    certificate: Certificate | None = None
    better: "Verdict | None" = None  # on a legal placement that beats this one
    count: Count | None = None  # if the verdict is on a list of placements

    @property
    def proved(self) -> bool:
        return self.status in PROVED_STATUSES

    @property
    def failed(self) -> bool:
        return self.status in (Status.INVALID, Status.ERROR)


NOTHING = Verdict(Status.UNKNOWN)
UNCHECKED = Verdict(Status.UNKNOWN, "the time limit ended the check of the placement")


def verify(board: Board, rules: Rules, claim: Claim, deadline: float | None = None) -> Verdict:
    """Check the claim's placement and its certificate, as far as it has them."""
    try:
        verdict = _verdict_on_placement(board, rules, claim, deadline)
    except OutOfTime:
        return UNCHECKED
    if verdict.failed or claim.certificate is None:
        return verdict
    try:
        return with_certificate(board, rules, verdict, claim.certificate, deadline)
    except Rejected as error:
        return _our_fault(verdict, str(error))


def _verdict_on_placement(
    board: Board, rules: Rules, claim: Claim, deadline: float | None
) -> Verdict:
    if claim.claimed == Status.ERROR:
        return Verdict(Status.ERROR, claim.reason)
    if claim.placement is None and claim.claimed == Status.INFEASIBLE:
        return NOTHING
    if claim.placement is None and claim.claimed == Status.UNKNOWN:
        nothing = "no placement within the time limit" if claim.timed_out else "no placement"
        return Verdict(Status.UNKNOWN, claim.reason or nothing)
    robots = None
    try:
        if claim.placement is None:
            raise Rejected(claim.reason or "it gave no placement")
        robots = read_cells(board, claim.placement)
        value = placement_value(board, rules, robots, deadline)
    except Rejected as error:
        if claim.timed_out:  # solvers hand over whatever point they were stopped at
            return Verdict(Status.UNKNOWN, f"stopped at a point that is illegal: {error}")
        return Verdict(Status.INVALID, str(error), robots)
    return Verdict(Status.FEASIBLE, placement=robots, value=value)


def with_certificate(
    board: Board, rules: Rules, verdict: Verdict, data: object, deadline: float | None
) -> Verdict:
    """What a certificate makes of a legal placement, or of the lack of one. May raise Rejected."""
    try:
        certificate = read_certificate(board, data, deadline)
        bound = proved_bound(board, rules, certificate, deadline)
    except OutOfTime:
        reason = "not proved: the time limit ended the check of the certificate"
        return replace(verdict, reason=reason)
    return _with_bound(rules, verdict, bound, certificate)


def best_of(rules: Rules, *verdicts: Verdict) -> Verdict:
    """The best placement with the best bound, of verdicts on one problem. The first wins a tie."""
    placed = max(verdicts, key=lambda verdict: _primal(rules, verdict))
    return _with_best_bound(rules, placed, verdicts)


def judge(rules: Rules, claim: Claim, own: Verdict, other: Verdict) -> Verdict:
    """What becomes of `own`, the verdict on a claim, beside another on the same problem.

    The other's bound may prove the claim, and its placement may refute it.
    """
    if other.failed and not own.failed:
        return _our_fault(own, other.reason) if other.status == Status.INVALID else other
    verdict = own if own.failed else _with_best_bound(rules, own, (own, other))
    if verdict.failed or other.value is None or _primal(rules, other) <= _primal(rules, verdict):
        return verdict
    better = Verdict(Status.FEASIBLE, placement=other.placement, value=other.value)
    if verdict.value is None:
        if claim.claimed != Status.INFEASIBLE:
            return verdict
        reason = f"it claimed that no placement exists, but one has {exact(other.value)}"
        return replace(verdict, status=Status.INVALID, reason=reason, better=better)
    reason = f"a better placement has {exact(other.value)}"
    if claim.claimed == Status.OPTIMAL and abs(other.value - verdict.value) > claim.tolerance:
        reason = f"{exact(verdict.value)} is not optimal: {reason}"
        return replace(verdict, status=Status.INVALID, reason=reason, better=better)
    return replace(verdict, reason=reason, better=better)


def _primal(rules: Rules, verdict: Verdict) -> tuple[Fraction, ...]:
    """A key by which the better placement is the larger, and any is larger than none."""
    if verdict.value is None:
        return ()
    return (verdict.value if sense(rules) > 0 else -verdict.value,)


def _dual(rules: Rules, verdict: Verdict) -> tuple[Fraction, ...]:
    """A key by which the tighter of two certified bounds is the smaller."""
    if verdict.bound is None:
        return ()
    return (verdict.bound if sense(rules) > 0 else -verdict.bound,)


def _with_best_bound(rules: Rules, verdict: Verdict, among: Sequence[Verdict]) -> Verdict:
    certified = [each for each in among if each.certificate is not None]
    best = min(certified, key=lambda each: _dual(rules, each), default=verdict)
    if best is verdict or best.certificate is None:
        return verdict
    if verdict.certificate is not None and verdict.value is not None:
        verdict = replace(verdict, reason=None)  # which named its weaker bound
    return _with_bound(rules, verdict, best.bound, best.certificate)


def _with_bound(
    rules: Rules, verdict: Verdict, bound: Fraction | None, certificate: Certificate
) -> Verdict:
    value = verdict.value
    if value is not None and value == bound:
        return Verdict(Status.OPTIMAL, None, verdict.placement, value, bound, certificate)
    if value is not None and (bound is None or sense(rules) * (value - bound) > 0):
        # placement.py and facts.py disagree about what a rule means.
        fault = "a legal placement beats the proved bound, which is a fault in the verifier"
        return _our_fault(verdict, fault)
    if bound is None:
        return Verdict(Status.INFEASIBLE, certificate=certificate)
    reason = verdict.reason or f"not proved: the certificate goes no further than {exact(bound)}"
    return replace(verdict, reason=reason, bound=bound, certificate=certificate)


def _our_fault(verdict: Verdict, fault: str | None) -> Verdict:
    reason = f"the verifier rejects our proof: {fault}"
    return Verdict(Status.ERROR, reason, verdict.placement, verdict.value)
