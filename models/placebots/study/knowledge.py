"""What the runs on one board have found, so that its proof is searched for once.

Nothing here is trusted: the verifier checks it again with every run.
"""

from dataclasses import dataclass, replace
from typing import Any

from placebots.reduction.problem import Problem
from placebots.study.records import Record
from placebots.values.board import Cells
from placebots.values.claim import Proof
from placebots.values.numbers import exact, to_json
from placebots.values.status import PROVED_STATUSES, Status
from placebots.verifier import placement_value


@dataclass(frozen=True)
class Knowledge:
    """The best placement and the tightest certificate so far, which need not meet."""

    placement: Cells | None = None
    value: float | None = None
    certificate: dict[str, Any] | None = None
    bound: float | None = None  # None beside a certificate if no placement is legal

    @property
    def proof(self) -> Proof:
        reason = "not proved: the search for this board's certificate did not finish"
        return Proof(self.certificate, self.placement, reason=reason)

    def is_beaten_by(self, value: float | None, problem: Problem) -> bool:
        if value is None:
            return False
        return self.value is None or problem.goal.sense * (value - self.value) > 0

    def is_tightened_by(self, result: Record, problem: Problem) -> bool:
        if result["certificate"] is None:
            return False
        if self.certificate is None or result["status"] in PROVED_STATUSES:
            return True
        if self.bound is None:
            return False
        return bool(problem.goal.sense * (result["bound"] - self.bound) < 0)


def learn(known: Knowledge | None, result: Record, problem: Problem) -> Knowledge | None:
    """Add a stored result. There is no knowledge until some run has had a whole search."""
    if known is None and not _had_a_whole_search(result):
        return None
    known = known or Knowledge()
    if known.is_tightened_by(result, problem):
        known = replace(known, certificate=result["certificate"], bound=result["bound"])

    if result["better"] is not None:
        placement = Cells.of(result["better"], problem.board.cols)
        value = better_value(result, problem)
    elif result["value"] is not None:
        placement = Cells.of(result["placement"], problem.board.cols)
        value = result["value"]
    else:
        return known
    if known.is_beaten_by(value, problem):
        known = replace(known, placement=placement, value=value)
    return known


def better_value(result: Record, problem: Problem) -> float | None:
    """The value of the placement with which the prover beat a run, if it did."""
    if result["better"] is None:
        return None
    better = Cells.of(result["better"], problem.board.cols)
    return to_json(exact(placement_value(problem.board, problem.rules, better)))


def _had_a_whole_search(result: Record) -> bool:
    """A search ends as soon as it refutes a claim, and a run with no answer has none."""
    if result["status"] == Status.UNKNOWN:
        return bool(result["claimed"] == Status.INFEASIBLE)
    return result["status"] not in (Status.INVALID, Status.ERROR)
