"""What a method says, before the verifier has checked it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from placebots.model.board import Board, Cell
from placebots.model.certificate import Certificate, Json
from placebots.model.rules import Rules
from placebots.model.tables import Number


class Status(StrEnum):
    """The words of `Result.status`. A method may claim any but `INVALID`; the verifier decides.

    Examples
    --------
    >>> placebots.solve(placebots.Board.parse("o")).status == placebots.Status.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    FEASIBLE = "feasible"
    UNKNOWN = "unknown"
    INVALID = "invalid"
    ERROR = "error"


PROVED_STATUSES = frozenset({Status.OPTIMAL, Status.INFEASIBLE})


CHANGES = "Rows that are meant to change the problem go with --constraints"
MAX_NAMED = 3  # rows in one line of text
MAX_REFUTATIONS = 3  # in the text
MAX_ROBOTS = 20  # that the text lists


class Refutation(NamedTuple):
    rows: tuple[str, ...]
    placement: tuple[Cell, ...]  # legal, and against each of the rows

    def text(self, board: Board | None) -> str:
        names = ", ".join(self.rows[:MAX_NAMED])
        if len(self.rows) > MAX_NAMED:
            names += f" and {len(self.rows) - MAX_NAMED:,} more"
        robots = " ".join(map(board.label if board else str, self.placement[:MAX_ROBOTS]))
        if len(self.placement) > MAX_ROBOTS:
            robots += f" ... ({len(self.placement):,} robots; --json has them all)"
        verb = "is" if len(self.rows) == 1 else "are"
        return f"{names} {verb} refuted by the legal placement {robots or 'of no robot'}"


@dataclass(frozen=True)
class OwnRows:
    """What became of the rows that a formulation offered to the prover. An equality is two rows.

    Attributes
    ----------
    proved, used
        How many were proved to hold for every legal placement, and how many of those the
        certificate holds as lemmas.
    refuted
        The names of those that a legal placement violates.
    refutations
        Each such `placement`, with the names of the `rows` that it refutes.
    undecided
        How many were neither proved nor refuted.
    notes
        Why rows are undecided, and what a refuted row without a name says.
    failure
        Why the formulation's code was stopped, or None. The search went on without it.

    Examples
    --------
    >>> def formulate(lp, x, problem):
    ...     lp += x[0, 0] >= x[0, 1], "left_first"
    >>> result = placebots.solve(placebots.Board.parse("oo"), (formulate, "branch-and-cut"))
    >>> result.status, result.own_rows.refuted, result.own_rows.refutations[0].placement
    ('optimal', ('left_first',), ((0, 1),))
    """

    proved: int = 0
    undecided: int = 0
    used: int = 0
    refutations: tuple[Refutation, ...] = ()
    notes: tuple[str, ...] = ()
    failure: str | None = None

    @property
    def refuted(self) -> tuple[str, ...]:
        """The names of the rows that a legal placement violates."""
        return tuple(dict.fromkeys(name for each in self.refutations for name in each.rows))

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "proved": self.proved,
            "refuted": list(self.refuted),
            "undecided": self.undecided,
            "used": self.used,
            "refutations": [
                {"rows": list(rows), "placement": list(map(list, placement))}
                for rows, placement in self.refutations
            ],
            "notes": list(self.notes),
            "failure": self.failure,
        }

    def text(self, board: Board | None = None) -> str:
        """The counts and their details. With the board, a graph's robots are its vertices."""
        used = f" ({self.used:,} used in the certificate)" if self.used else ""
        counts = f"{len(self.refuted):,} refuted, {self.undecided:,} undecided"
        details = [*(each.text(board) for each in self.refutations[:MAX_REFUTATIONS]), *self.notes]
        if self.failure is not None:
            details.append(f"The formulation failed, and gave no more rows: {self.failure}")
        return "\n  ".join([f"{self.proved:,} proved{used}, {counts}", *details])

    __str__ = text


@dataclass(frozen=True)
class Progress:
    """Where a search stands. The verifier has not seen these figures yet.

    Attributes
    ----------
    value, bound
        The best value found, and the best bound; None until there is one.
    seconds
        Since the run began.
    open_leaves, proof_size
        How many leaves of the tree may still hold a better placement, and about how many terms
        the certificate has; None until there is a tree.

    Examples
    --------
    >>> placebots.Progress(value=45, bound=50, seconds=1.5).gap
    0.1
    """

    value: Number | None
    bound: Number | None
    seconds: float
    open_leaves: int | None = None
    proof_size: int | None = None
    compiling: bool = False  # the search waits for the compiler, as it may after an install

    @property
    def gap(self) -> float | None:
        """The distance between the two, as a share of the larger."""
        if self.value is None or self.bound is None:
            return None
        value, bound = float(self.value), float(self.bound)
        return abs(bound - value) / (max(abs(bound), abs(value)) or 1)


@dataclass(frozen=True)
class Claim:
    """A method's answer so far. A run is a stream of these, each fuller than the last."""

    claimed: Status = Status.UNKNOWN
    placement: object = None
    certificate: Certificate | Json | None = None  # a search sends one only if it is news
    reason: str | None = None  # why there is no placement, or no certificate
    timed_out: bool = False
    # A method that was given rounded weights may miss the optimum by this much, and not be wrong.
    tolerance: Fraction = Fraction(0)
    seconds: Mapping[str, float] = field(default_factory=dict)
    statistics: Mapping[str, Any] = field(default_factory=dict)  # by the names of `Result`'s fields
    progress: Progress | None = None  # from our search

    @property
    def has_proof(self) -> bool:
        """It comes from our own prover, so no further search for a certificate is needed."""
        return self.certificate is not None or self.progress is not None

    @property
    def is_final(self) -> bool:
        """It claims an optimum, or that there is none."""
        return self.claimed in PROVED_STATUSES


class Solved(Protocol):
    """What files, captions and pictures read of a `Result`."""

    @property
    def board(self) -> Board: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def status(self) -> str: ...
    @property
    def proved(self) -> bool: ...
    @property
    def reason(self) -> str | None: ...
    @property
    def value(self) -> Number | None: ...
    @property
    def bound(self) -> Number | None: ...
    @property
    def share(self) -> float | None: ...
    @property
    def placement(self) -> tuple[Cell, ...] | None: ...
    @property
    def assignment(self) -> Mapping[str, int] | None: ...
    @property
    def unmet(self) -> tuple[Cell, ...]: ...


SCHEMA = 2
"""The version of the stored forms, which each holds as `schema`."""
