"""Following a search from one standing to the next, for the user and against a sudden end."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from placebots.reduction.problem import Problem
from placebots.solving.options import Clock
from placebots.values.certificate import NO_PRICES
from placebots.values.claim import Claim, Proof, Standing
from placebots.values.numbers import exact
from placebots.values.result import Progress
from placebots.values.status import Status
from placebots.verifier import Verdict, decide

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
