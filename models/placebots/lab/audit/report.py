"""What an audit found, and what it covered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from placebots.errors import InputError
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.lab.display import Described, Grid, Item, Paragraph, Picture, shown
from placebots.model.board import PIN, Board, Cell, repaint
from placebots.model.claim import SCHEMA, OwnRows
from placebots.model.rules import Rules
from placebots.problem import Problem
from placebots.text import counted

MAX_DRAWN = 10_000  # cells of a map in the text
RISKY_M = 1e5  # a big-M that solvers' integrality tolerances of 1e-5 to 1e-6 can defeat


@dataclass(frozen=True)
class Finding:
    """A placement on which the model and the verifier disagree.

    Attributes
    ----------
    fault
        `loose` or `tight`, as in `Audit`.
    board, rules, placement
        The map, the rules as they were fitted to it, and the robots.
    reason, row
        What is wrong, and the row of the model that is missing or to blame.
    optimum_lost
        For a tight model: whether it cuts off every optimal placement of this map. None if that
        was not decided.

    Examples
    --------
    >>> (finding,) = placebots.audit(lambda lp, x, problem: None).findings
    >>> finding.fault, finding.placement
    ('loose', ((0, 0), (0, 1)))
    """

    fault: Literal["loose", "tight"]
    board: Board
    rules: Rules
    placement: tuple[Cell, ...]
    reason: str
    optimum_lost: bool | None = None
    row: str | None = None
    cells: tuple[Cell, ...] = field(default=(), repr=False)  # of that row, to mark in a picture

    @property
    def map(self) -> list[str]:
        return str(self.board).splitlines()

    @property
    def is_grave(self) -> bool:
        """Whether it can make a solver's answer wrong."""
        return self.fault == "loose" or bool(self.optimum_lost)

    def is_worse_than(self, earlier: Sequence["Finding"]) -> bool:
        return not earlier or (self.is_grave and not earlier[-1].is_grave)

    def to_dict(self) -> dict[str, Any]:
        return {
            "fault": self.fault,
            "map": self.map,
            "rules": self.rules.to_dict(),
            "placement": [list(cell) for cell in self.placement],
            "reason": self.reason,
            "optimum_lost": self.optimum_lost,
            "row": self.row,
        }

    def _items(self) -> Iterator[Item]:
        yield _map(repaint(self.board, self.placement, PIN))
        if self.board.pins:
            yield f"The map pins the robot at {self.board.pins[0]}."
        if self.fault == "loose":
            yield f"The model allows this placement, but {self.reason}."
            if self.row:
                yield f"It lacks a row such as {self.row}"
        else:
            yield f"{self.reason.capitalize()}."
            yield f"To blame is {self.row}" if self.row else "To blame is a variable's bound."
            fate = {True: "is lost", False: "is kept", None: "may be lost"}[self.optimum_lost]
            yield f"The optimum of this map {fate}."


@dataclass(frozen=True)
class Difference:
    """A board on which two LP bounds differ. It is the `differs` of an `Audit`.

    Attributes
    ----------
    board, map
        The board, and its rows as strings.
    lp_bound, against_bound
        The bounds of the audited formulation and of the other. None if that LP has no solution.
    is_stronger
        The audited formulation has the better bound.

    Examples
    --------
    >>> differs = placebots.audit("blocks", against="pairwise", budget_seconds=0.5).differs
    >>> differs.lp_bound, differs.against_bound, differs.is_stronger
    (1.0, 1.5, True)
    """

    board: Board
    lp_bound: float | None
    against_bound: float | None
    is_stronger: bool

    @property
    def map(self) -> list[str]:
        return str(self.board).splitlines()

    def to_dict(self) -> dict[str, Any]:
        return {"map": self.map, "lp_bound": self.lp_bound, "against_bound": self.against_bound}


@dataclass(frozen=True)
class Audit(Described):
    """The outcome of `audit`. It prints as a report, and shows with a picture in a notebook.

    Attributes
    ----------
    formulation, rules
        What was audited.
    fault
        `loose` if the model allows an illegal placement or values one too highly, `tight` if it
        cuts off a legal one or values it too low, and None if neither was found.
    map, placement
        The smallest board found with that fault, as a list of strings, and the robots on it.
    findings
        That fault, with its `reason`, the `row` to blame and, if it is tight, `optimum_lost`. If
        that optimum is kept, a second finding is the first that is loose or loses the optimum.
    boards, placements, complete_to, largest
        How many were tried; the cells up to which every board was; the cells of the largest.
    differs
        The smallest board found on which the LP bound differs from that of `against`, with `map`,
        `lp_bound` and `against_bound`; or None.
    stronger, weaker
        On how many boards the LP bound is tighter than that of `against`, and on how many looser.
    stalled
        A model was still being built or solved when the time ran out.
    undecided, why_undecided
        On how many boards a question could not be settled, and the cause on the first of them.
    largest_m
        The largest ratio seen of a whole variable's coefficient to another one in its row.
    board, own_rows
        For an audit `on` one map: that map, and the `OwnRows` that say what became of each row. A
        refuted row makes the fault `tight`.

    Examples
    --------
    >>> def one_robot(lp, x, problem):
    ...     lp += sum(x.values()) <= 1, "lonely"
    >>> (finding,) = placebots.audit(one_robot).findings
    >>> finding.map, finding.row, finding.optimum_lost
    (['o#o'], 'lonely: x_0_0 + x_0_2 <= 1', True)
    """

    formulation: str
    rules: Rules = field(repr=False)
    against: str | None = None
    findings: tuple[Finding, ...] = ()
    boards: int = 0
    placements: int = 0
    complete_to: int = 0
    largest: int = 0
    differs: Difference | None = None
    stronger: int = 0
    weaker: int = 0
    stalled: bool = False
    undecided: int = 0
    why_undecided: str | None = None
    largest_m: float = 1.0
    board: Board | None = field(default=None, repr=False)
    own_rows: OwnRows | None = None

    @property
    def fault(self) -> str | None:
        return self.findings[0].fault if self.findings else None

    @property
    def map(self) -> list[str] | None:
        return self.findings[0].map if self.findings else None

    @property
    def placement(self) -> tuple[Cell, ...] | None:
        return self.findings[0].placement if self.findings else None

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. The first finding's fields stand at the top, and a second is `worse`."""
        first = dict.fromkeys(["fault", "map", "placement", "reason", "optimum_lost", "row"])
        counts = ("boards", "placements", "complete_to", "largest", "largest_m")
        doubts = ("stalled", "undecided", "why_undecided")
        return {
            "schema": SCHEMA,
            "formulation": self.formulation,
            "rules": self.rules.to_dict(),
            **(self.findings[0].to_dict() if self.findings else first),
            "worse": self.findings[1].to_dict() if len(self.findings) > 1 else None,
            **{name: getattr(self, name) for name in (*counts, *doubts)},
            **{name: getattr(self, name) for name in ("against", "stronger", "weaker")},
            "differs": self.differs and self.differs.to_dict(),
            "own_rows": self.own_rows and self.own_rows.to_dict(),
        }

    def save(self, path: StrPath) -> None:
        """Draw the fault's placement to a `.png`, `.svg` or `.pdf` file."""
        kind = suffix(path, PICTURES)
        if not self.findings:
            raise InputError("the audit found no fault, so there is nothing to draw")
        save(path, self._picture(kind))

    def _picture(self, kind: str) -> bytes:
        from placebots.plot.figure import counterexample

        first = self.findings[0]
        verb = "allows" if first.fault == "loose" else "cuts off"
        title = f"{first.fault.capitalize()}: {self.formulation} {verb} this"
        return counterexample(
            Problem(first.board, first.rules), first.placement, first.cells, title, kind
        )

    def _paragraphs(self) -> Iterator[Paragraph]:
        if self.board is not None:
            yield from self._on_one_map(self.board)
        else:
            yield from self._faults()
            if self.against is not None:
                yield self._comparison()
            yield self._coverage()
        if self.findings:
            yield [Picture(self._picture, "the placement at fault")]

    def _on_one_map(self, board: Board) -> Iterator[Paragraph]:
        rows = self.own_rows and self.own_rows.text(board)
        lines = [f"{self.formulation} on {board.size}, {self.rules}: {rows}"]
        if self.stalled:
            lines.append("The time ran out in the middle of a step: does the formulation hang?")
        yield lines
        for each in self.findings:
            grid = (
                [_map(repaint(board, each.placement, PIN))] if len(board.cells) <= MAX_DRAWN else []
            )
            yield [f"This legal placement violates {each.row}", *grid]
        yield ["That does not say whether the model lacks a row."]

    def _faults(self) -> list[Paragraph]:
        if self.undecided and not self.findings:
            return [[f"The audit of {self.formulation} under {self.rules} is undecided."]]
        if not self.boards:
            return [[f"The time ran out before {self.formulation} was tried on any board."]]
        if not self.findings:
            return [[f"No fault was found in {self.formulation} under {self.rules}."]]
        first, *worse = self.findings
        where = self._superlative(first.board)
        items = [
            f"{self.formulation} is {first.fault} under {self.rules}. {where}:",
            *first._items(),
        ]
        if not worse and not first.is_grave and not self.undecided:
            items.append("No map that was tried loses its optimum, or allows an illegal placement.")
        return [items, *([f"Worse, it is {f.fault} on this map:", *f._items()] for f in worse)]

    def _superlative(self, board: Board) -> str:
        is_smallest = len(board.cells) <= self.complete_to + 1
        return "The smallest such map" if is_smallest else "The smallest such map that was found"

    def _comparison(self) -> Paragraph:
        if self.differs is None:
            return [f"Its LP bound equals that of {self.against} on every board that was tried."]
        equal = self.boards - self.stronger - self.weaker
        bounds = [self.differs.lp_bound, self.differs.against_bound]
        ours, theirs = ("no solution" if bound is None else shown(bound) for bound in bounds)
        return [
            f"Its LP bound differs from that of {self.against}. "
            f"{self._superlative(self.differs.board)}:",
            _map(self.differs.board),
            f"There {self.formulation} has {ours}, and {self.against} has {theirs}.",
            f"{self.formulation} is stronger on {counted(self.stronger, 'board')}, "
            f"{self.against} on {self.weaker:,}, and they are equal on {equal:,}.",
        ]

    def _coverage(self) -> Paragraph:
        lines = [
            f"Tried {counted(self.placements, 'placement')} on {counted(self.boards, 'board')}"
        ]
        if self.complete_to:
            lines[0] += f": every board of up to {counted(self.complete_to, 'cell')}"
            if self.largest > self.complete_to:
                lines[0] += f", and some of up to {self.largest}"
        lines[0] += "."
        if self.undecided:
            boards = counted(self.undecided, "board")
            lines.append(f"A question was left open on {boards}: {self.why_undecided}.")
        if self.largest_m >= RISKY_M:
            lines.append(
                f"Warning: a row has an M of {self.largest_m:g}. A solver may take 1/M for 0, and "
                "so allow what the model forbids. Use the smallest M that is valid."
            )
        if self.stalled:
            lines.append("The time ran out in the middle of a board: does the formulation hang?")
        if not self.findings:
            lines.append("That says nothing of other boards or other rules.")
        return lines


def _map(board: Board) -> Grid:
    return Grid([f"    {line}" for line in str(board).splitlines()])
