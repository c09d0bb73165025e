"""What a user's algorithm may say about its placement."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from typing import SupportsFloat

from placebots.values.board import Cell
from placebots.values.errors import InputError, unknown, whole
from placebots.values.status import Status

CLAIMS = (Status.OPTIMAL, Status.FEASIBLE, Status.INFEASIBLE, Status.UNKNOWN)


@dataclass(frozen=True)
class Answer:
    """What `place(problem)` returns when bare cells, which claim to be optimal, say too much.

    Parameters
    ----------
    cells
        The robots as `(row, col)`, pinned ones included; None if there is no placement.
    claim
        `feasible`, `optimal`, `infeasible` or `unknown`. A false claim makes the result `invalid`.
    bound
        The algorithm's own bound on the optimum. It is recorded as `solver_bound`, unproved.
    nodes
        How many nodes it searched.

    Raises
    ------
    InputError
        If a value is of the wrong kind.

    Examples
    --------
    >>> def first_cell(problem):
    ...     return placebots.Answer(problem.cells[:1])
    >>> result = placebots.solve(placebots.Board.parse("o#o"), first_cell)
    >>> result.status, result.value, result.bound
    ('feasible', 1, 2)
    """

    cells: Iterable[Cell] | None
    claim: str = "feasible"
    bound: SupportsFloat | None = None
    nodes: int | None = None

    def __post_init__(self) -> None:
        if self.claim not in CLAIMS:
            raise unknown("claim", self.claim, CLAIMS)
        if self.nodes is not None:
            object.__setattr__(self, "nodes", whole("nodes", self.nodes, 0, 2**63))
        if self.bound is not None:
            if not isinstance(self.bound, SupportsFloat):
                raise InputError(f"the bound must be a number, not {self.bound!r}")
            object.__setattr__(self, "bound", float(self.bound) if isfinite(self.bound) else None)
