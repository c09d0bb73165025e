"""The trusted base: all that `optimal` and `infeasible` rest on.

It checks placements and certificates against the raw map. It shares no code with the reduction,
the methods or the prover, believes no number that it is handed, and computes in integers.

Read it in this order: lasers, placement, constraints, facts, lemmas, bounds, verdict.
"""

from placebots.verifier.bounds import proved_bound
from placebots.verifier.counting import check_count
from placebots.verifier.placement import check_pins, placement_value
from placebots.verifier.reading import read_cells, read_certificate
from placebots.verifier.refusals import OutOfTime, Rejected, check_understood
from placebots.verifier.stored import recheck
from placebots.verifier.verdict import NOTHING, Verdict, best_of, judge, verify

__all__ = [
    "NOTHING",
    "OutOfTime",
    "Rejected",
    "Verdict",
    "best_of",
    "check_count",
    "check_pins",
    "check_understood",
    "judge",
    "placement_value",
    "proved_bound",
    "read_cells",
    "read_certificate",
    "recheck",
    "verify",
]
