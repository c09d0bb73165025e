"""What a method says about its run, before anyone has checked it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Claim:
    claimed: str = "unknown"  # or optimal, feasible, infeasible, error
    placement: object = None
    reason: str | None = None  # why there is no placement
    timed_out: bool = False
    seconds: Mapping[str, float] = field(default_factory=dict)
    model: Mapping[str, Any] = field(default_factory=dict)  # some of result.MODEL_FIELDS
