"""What the prover made of a formulation's rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from placebots.values.board import Cell

MAX_NAMED = 3  # rows in one line of text
MAX_REFUTATIONS = 3  # in the text
MAX_ROBOTS = 20  # that the text lists


class Refutation(NamedTuple):
    rows: tuple[str, ...]
    placement: tuple[Cell, ...]  # legal, and against each of the rows

    def __str__(self) -> str:
        names = ", ".join(self.rows[:MAX_NAMED])
        if len(self.rows) > MAX_NAMED:
            names += f" and {len(self.rows) - MAX_NAMED:,} more"
        robots = " ".join(f"({row},{col})" for row, col in self.placement[:MAX_ROBOTS])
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

    def __str__(self) -> str:
        used = f" ({self.used:,} used in the certificate)" if self.used else ""
        counts = f"{len(self.refuted):,} refuted, {self.undecided:,} undecided"
        details = [*map(str, self.refutations[:MAX_REFUTATIONS]), *self.notes]
        if self.failure is not None:
            details.append(f"The formulation failed, and gave no more rows: {self.failure}")
        return "\n  ".join([f"{self.proved:,} proved{used}, {counts}", *details])
