"""The verdict on a claim. Only this module says `optimal`."""

import time
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from placebots.prover import Proof
from placebots.solving.claim import Claim
from placebots.values.board import Board, Cells
from placebots.values.result import Result
from placebots.values.rules import Rules, exact
from placebots.verifier import Rejected, placement_value, proved_bound, read_cells

# Given the placement, a proof or else why there is none.
Prove = Callable[[Cells | None], Proof | str]


def judge(board: Board, rules: Rules, method: str, claim: Claim, prove: Prove) -> Result:
    began = time.perf_counter()
    verdict = _verdict(board, rules, claim, prove)
    seconds = {"build": 0.0, "solve": 0.0, **claim.seconds, "verify": time.perf_counter() - began}
    return Result(
        board=board,
        rules=rules,
        method=method,
        claimed=claim.claimed,
        timed_out=claim.timed_out,
        seconds=seconds,
        **claim.model,
        **verdict,
    )


def _verdict(board: Board, rules: Rules, claim: Claim, prove: Prove) -> dict[str, Any]:
    if claim.claimed == "error":
        return {"status": "error", "reason": claim.reason}
    robots = value = None
    try:
        if claim.placement is not None:
            robots = read_cells(board, claim.placement)
            value = placement_value(board, rules, robots)
        elif claim.claimed in ("optimal", "feasible"):
            raise Rejected(claim.reason or "it gave no placement")
        elif claim.claimed != "infeasible":
            late = "no placement within the time limit" if claim.timed_out else "no placement"
            return {"status": "unknown", "reason": claim.reason or late}
    except Rejected as error:
        if claim.timed_out:  # solvers hand over whatever point they were stopped at
            return {"status": "unknown", "reason": f"stopped at a point that is illegal: {error}"}
        return {"status": "invalid", "reason": str(error), "_placement": robots}

    found = {"_placement": robots, "value": None if value is None else exact(value)}
    proof = prove(robots)
    if isinstance(proof, str):
        return found | {"status": "unknown" if value is None else "feasible", "reason": proof}
    try:
        return found | weigh(board, rules, claim.claimed, value, proof)
    except Rejected as error:
        return found | {"status": "error", "reason": f"the verifier rejects our proof: {error}"}


def weigh(
    board: Board, rules: Rules, claimed: str, value: Fraction | None, proof: Proof
) -> dict[str, Any]:
    """What a proof makes of a legal placement's value, or of a claim that there is none."""
    bound = proved_bound(board, rules, proof.certificate)
    proved: dict[str, Any] = {"bound": exact(bound), "_certificate": proof.certificate}
    if value == bound:
        return proved | {"status": "optimal"}
    if proof.rival is not None:
        rival = placement_value(board, rules, proof.rival)
        if value is None or (rival < value if rules.goal == "guard" else rival > value):
            proved["_better"] = proof.rival
            better = f"a better placement has {exact(rival)}"
            if value is None:
                reason = f"it claimed that no placement exists, but one has {exact(rival)}"
                return proved | {"status": "invalid", "reason": reason}
            if claimed == "optimal":
                reason = f"{exact(value)} is not optimal: {better}"
                return proved | {"status": "invalid", "reason": reason}
            return proved | {"status": "feasible", "reason": better}
    reason = f"not proved: the certificate goes no further than {exact(bound)}"
    return proved | {"status": "unknown" if value is None else "feasible", "reason": reason}
