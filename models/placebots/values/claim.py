"""What a method and a prover say, before the verifier has checked it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from placebots.values.board import Cells
from placebots.values.certificate import Certificate, Json
from placebots.values.own_rows import OwnRows
from placebots.values.status import Status


@dataclass(frozen=True)
class Proof:
    """A certificate for the best bound found, and the best placement met on the way."""

    certificate: Certificate | Json | None = None
    rival: Cells | None = None
    reason: str | None = None  # why there is no certificate


@dataclass(frozen=True)
class Standing:
    """How far a prover has come. Its proof lacks a certificate if an earlier one is as good."""

    proof: Proof
    value: Fraction | None = None  # these figures only show progress
    bound: Fraction | None = None
    finished: bool = False
    nodes: int | None = None  # of its trees, beyond their roots
    open_leaves: int | None = None
    proof_size: int | None = None  # about how many terms its certificate has
    # For each family of cuts and each heuristic: its calls, successes and seconds.
    statistics: Mapping[str, tuple[int, int, float]] = field(default_factory=dict)
    own_rows: OwnRows | None = None


@dataclass(frozen=True)
class Claim:
    claimed: Status = Status.UNKNOWN
    placement: object = None
    reason: str | None = None  # why there is no placement
    timed_out: bool = False
    seconds: Mapping[str, float] = field(default_factory=dict)
    model: Mapping[str, Any] = field(default_factory=dict)  # some of result.MODEL_FIELDS
    # A method that was given rounded weights may miss the optimum by this much, and not be wrong.
    tolerance: Fraction = Fraction(0)
    standing: Standing | None = None  # from a method that proves its own answer
