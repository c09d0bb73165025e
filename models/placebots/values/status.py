"""The words for how a run ended."""

from enum import StrEnum


class Status(StrEnum):
    """The words of `Result.status`. A method may claim any but `INVALID`; the verifier decides."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    FEASIBLE = "feasible"
    UNKNOWN = "unknown"
    INVALID = "invalid"
    ERROR = "error"


PROVED_STATUSES = frozenset({Status.OPTIMAL, Status.INFEASIBLE})
