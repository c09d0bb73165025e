"""Following a search from one standing to the next, for the user and against a sudden end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from placebots.reduction.problem import Problem
from placebots.solving.options import Clock
from placebots.values.certificate import NO_PRICES
from placebots.values.claim import Claim, Proof, Standing
from placebots.values.numbers import exact
from placebots.values.result import Progress
from placebots.values.status import Status
from placebots.verifier import Verdict, decide

SLOW_TO_CHECK = 10_000  # open cells

Watcher = Callable[[Progress], object]


@dataclass
class Follower:
    problem: Problem
    watcher: Watcher | None = None
    latest: Standing | None = None  # with the latest certificate, even if that came earlier
    verdict: Verdict | None = None  # the verifier's latest, whose bound serves if no other does
    _checked: object = None  # the certificate behind that verdict

    def follow(self, standing: Standing, clock: Clock) -> None:
        if standing.proof.certificate is None and self.latest is not None:
            proof = replace(standing.proof, certificate=self.latest.proof.certificate)
            standing = replace(standing, proof=proof)
        self.latest = standing
        if self.watcher is not None:
            value = None if standing.value is None else exact(standing.value)
            bound = None if standing.bound is None else exact(standing.bound)
            self.watcher(Progress(value, bound, time.monotonic() - clock.began))
        if clock.limit is not None and not standing.finished and self._is_early(standing.proof):
            self.check(Claim(Status.UNKNOWN, standing.proof.rival), clock.stop_check)

    def unchecked(self) -> Proof:
        """The latest proof, without a certificate that `verdict` already rests on."""
        proof = Proof() if self.latest is None else self.latest.proof
        return replace(proof, certificate=None) if proof.certificate is self._checked else proof

    def check(self, claim: Claim, deadline: float | None) -> Verdict:
        proof = self.unchecked()
        board, rules = self.problem.board, self.problem.rules
        self.verdict = decide(board, rules, claim, lambda _: proof, deadline, self.verdict)
        self._checked = proof.certificate or self._checked
        return self.verdict

    def _is_early(self, proof: Proof) -> bool:
        """On a large board the last certificate may come too late, so the first are checked now.

        Those are the one with no prices, which is quick, and the first that has some.
        """
        if proof.certificate is None or self.problem.board.open_cells < SLOW_TO_CHECK:
            return False
        if self.verdict is None:
            return True
        return self.verdict.certificate == NO_PRICES and proof.certificate != NO_PRICES
