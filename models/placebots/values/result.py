"""What a method's run comes to, once the verifier has spoken."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from placebots.values.board import Board, Cell, Cells
from placebots.values.rules import Number, Rules, to_json

SCHEMA = 1
MODEL_FIELDS = (
    "variables",
    "constraints",
    "nonzeros",
    "lp_bound",
    "lp_gap",
    "solver_bound",
    "nodes",
)

Status = Literal["optimal", "feasible", "unknown", "invalid", "error"]


def _pairs(cells: Cells | None) -> list[list[int]] | None:
    return None if cells is None else [list(cell) for cell in sorted(cells)]


@dataclass(frozen=True, kw_only=True)
class Result:
    """`status` is the verifier's word and `claimed` the method's. `bound` is proved, or None."""

    board: Board = field(repr=False)
    rules: Rules = field(repr=False)
    method: str
    status: Status
    claimed: str
    value: Number | None = None
    bound: Number | None = None
    reason: str | None = None
    seconds: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False)
    timed_out: bool = field(default=False, repr=False)
    variables: int | None = field(default=None, repr=False)
    constraints: int | None = field(default=None, repr=False)
    nonzeros: int | None = field(default=None, repr=False)
    lp_bound: float | None = field(default=None, repr=False)
    lp_gap: float | None = field(default=None, repr=False)
    solver_bound: float | None = field(default=None, repr=False)
    nodes: int | None = field(default=None, repr=False)
    # Packed, and unpacked by the properties below only if someone looks.
    _placement: Cells | None = field(default=None, repr=False)
    _better: Cells | None = field(default=None, repr=False)
    _certificate: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def placement(self) -> tuple[Cell, ...] | None:
        """The robots as (row, col), sorted; None if the method placed none."""
        return None if self._placement is None else tuple(sorted(self._placement))

    @cached_property
    def better(self) -> tuple[Cell, ...] | None:
        """A legal placement that beats this one, if one turned up."""
        return None if self._better is None else tuple(sorted(self._better))

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The proof of `bound`, as plain JSON data."""
        if self._certificate is None:
            return None
        return {
            key: _pairs(part) if isinstance(part, Cells) else part
            for key, part in self._certificate.items()
        }

    def to_dict(self, case: int = 1, *, model: bool = False) -> dict[str, Any]:
        """The stored form, which `placebots.check` reads. `model` adds compare's fields."""
        return {
            "schema": SCHEMA,
            "case": case,
            "board": self.board.sha256,
            "rules": self.rules.to_dict(),
            "method": self.method,
            "status": self.status,
            "claimed": self.claimed,
            "value": to_json(self.value),
            "bound": to_json(self.bound),
            "reason": self.reason,
            "timed_out": self.timed_out,
            "placement": _pairs(self._placement),
            "better": _pairs(self._better),
            "certificate": self.certificate,
            "seconds": {phase: round(time, 6) for phase, time in self.seconds.items()},
            **{name: getattr(self, name) for name in MODEL_FIELDS if model},
        }

    def _repr_png_(self) -> bytes:
        from placebots.draw.figure import thumbnail

        return thumbnail(self.board, self)


@dataclass(frozen=True)
class Agreement:
    """Several methods' results on one board."""

    results: tuple[Result, ...]

    @property
    def agree(self) -> bool:
        """Every method reached one value, and each is proved."""
        return all(r.status == "optimal" and r.value == self.value for r in self.results)

    def __bool__(self) -> bool:
        """So that `assert verify(board)` can fail."""
        return self.agree

    @property
    def value(self) -> Number | None:
        """The optimum, if any method's answer is proved."""
        return next((r.value for r in self.results if r.status == "optimal"), None)

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "case": case,
            "agree": self.agree,
            "value": to_json(self.value),
            "results": [result.to_dict(case) for result in self.results],
        }
