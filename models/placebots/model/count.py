"""How many optimal placements a problem has."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from placebots.model.board import Board, Cell, Cells
from placebots.model.certificate import Certificate
from placebots.model.claim import SCHEMA
from placebots.model.rules import Rules
from placebots.model.tables import Number, to_json


@dataclass(frozen=True, kw_only=True)
class Count:
    """Optimal placements, each checked by the verifier.

    Attributes
    ----------
    value
        The proved optimum. None if no placement is legal, or the optimum is not proved.
    count
        How many placements are listed. Unless `proved`, there may be more.
    proved
        A certificate shows that there is no other optimal placement.
    reason
        Why the list is not proved complete.
    unique
        For a puzzle: whether it has exactly one legal placement of any value. None for other
        boards, and where that is not decided.
    board, rules
        The problem.

    Examples
    --------
    >>> found = placebots.count(placebots.Board.parse("oo\\noo"))
    >>> found.value, found.count, found.distinct, found.proved
    (2, 2, 1, True)
    >>> sorted(found.placements)
    [((0, 0), (1, 1)), ((0, 1), (1, 0))]
    """

    board: Board = field(repr=False)
    rules: Rules = field(repr=False)
    value: Number | None = None
    count: int = 0
    proved: bool = False
    reason: str | None = None
    unique: bool | None = field(default=None, repr=False)
    _placements: tuple[Cells, ...] = field(default=(), repr=False)
    _representatives: tuple[Cells, ...] = field(default=(), repr=False, compare=False)
    _witnesses: tuple[Cells, ...] = field(default=(), repr=False, compare=False)
    _certificate: Certificate | None = field(default=None, repr=False, compare=False)

    @property
    def distinct(self) -> int:
        """The count up to those rotations and reflections that keep the map and its rules."""
        return len(self._representatives)

    @cached_property
    def representatives(self) -> tuple[tuple[Cell, ...], ...]:
        """One placement for each of the `distinct` ones."""
        return tuple(tuple(sorted(placement)) for placement in self._representatives)

    @cached_property
    def placements(self) -> tuple[tuple[Cell, ...], ...]:
        """Each is its robots as (row, col), sorted. The certificate numbers them in this order."""
        return tuple(tuple(sorted(placement)) for placement in self._placements)

    @cached_property
    def assignments(self) -> tuple[dict[str, int], ...]:
        """For each placement, one set of values for the variables of the constraints."""
        return tuple(dict(placement.assignment) for placement in self._placements)

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The proof that every other placement is worse or illegal, as plain JSON data."""
        return None if self._certificate is None else self._certificate.to_json()

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        """The stored form, which `placebots.check` reads."""
        return {
            "schema": SCHEMA,
            "case": case,
            "board": self.board.sha256,
            "reading": self.board.reading.to_dict(),
            "rules": self.rules.to_dict(),
            "value": to_json(self.value),
            "count": self.count,
            "distinct": self.distinct,
            "proved": self.proved,
            "unique": self.unique,
            "reason": self.reason,
            "placements": [placement.to_json() for placement in self._placements],
            "witnesses": [placement.to_json() for placement in self._witnesses],
            "certificate": self.certificate,
        } | self._stored_assignments()

    def _stored_assignments(self) -> dict[str, Any]:
        if self.rules.constraints is None:
            return {}
        witnesses = [dict(each.assignment) for each in self._witnesses]
        return {"assignments": list(self.assignments), "witness_assignments": witnesses}
