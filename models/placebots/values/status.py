"""The words for how a run ended."""

from enum import StrEnum


class Status(StrEnum):
    """A method may claim any of these but `INVALID`. Only the verifier's word is final."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    FEASIBLE = "feasible"
    UNKNOWN = "unknown"
    INVALID = "invalid"
    ERROR = "error"


PROVED_STATUSES = frozenset({Status.OPTIMAL, Status.INFEASIBLE})
