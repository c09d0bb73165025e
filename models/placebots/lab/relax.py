"""`relax`: a formulation's LP relaxation, with its bound, point, duals and violated rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from placebots.api.result import CUT_FIELDS
from placebots.errors import Crashed, InputError, Overdue
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.lab.display import Described, Paragraph, Picture, Table, shown
from placebots.lab.inequality import (
    MAX_GRID_SIDE,
    Missing,
    Window,
    checked_window,
    describe,
    panels,
    relation,
)
from placebots.limits import KILL_METHOD, LOADING, Limits
from placebots.model.board import Board, Cell
from placebots.model.claim import SCHEMA
from placebots.model.rules import GOALS, Rules, checked_rules
from placebots.model.settings import Params, Settings
from placebots.problem import Problem
from placebots.process import in_worker
from placebots.run.methods import resolve_formulation
from placebots.run.plan import admit, settings_for
from placebots.text import counted

MAX_LISTED = 12  # rows of a printed table


class Violated(NamedTuple):
    """Cells that all see each other, and the robots that the LP puts on them in all.

    Examples
    --------
    >>> placebots.relax(placebots.Board.parse("ooo"), "pairwise").violated[0]
    Violated(cells=((0, 0), (0, 1), (0, 2)), total=1.5)
    """

    cells: tuple[Cell, ...]
    total: float


@dataclass(frozen=True)
class Relaxation(Described):
    """The optimum of a model in which a cell may hold part of a robot. None of it is proved.

    It prints as tables, and shows as a picture in a notebook.

    Attributes
    ----------
    lp_bound
        The LP's optimal value; None if there is none, and then `reason` says why.
    x
        Each open cell's share of a robot.
    others
        The values of the model's other variables, by name.
    multipliers
        Each row's dual value, by name: how the bound changes with the row's right side. A
        variable's own bound appears as `upper_NAME` or `lower_NAME` where it is needed.
    violated
        The maximal cliques that hold more than one robot, the fullest first, each with its
        `cells` and `total`; None if the search for them was not finished.
    rounds, cuts, lp_bound_before
        What the formulation's `separate` did, if it has one.
    missing, window
        The `Missing` inequality, if one was asked for and found, and the corners of the part of
        the map in which it was sought: top, left, bottom and right.

    Examples
    --------
    >>> relaxation = placebots.relax(placebots.Board.parse("ooo"), "pairwise")
    >>> relaxation.violated
    (Violated(cells=((0, 0), (0, 1), (0, 2)), total=1.5),)
    """

    board: Board = field(repr=False)
    rules: Rules = field(repr=False)
    formulation: str
    lp_bound: float | None = None
    x: Mapping[Cell, float] = field(default_factory=dict, repr=False)
    multipliers: Mapping[str, float] = field(default_factory=dict, repr=False)
    violated: tuple[Violated, ...] | None = field(default=None, repr=False)
    rounds: int | None = None
    cuts: int | None = None
    lp_bound_before: float | None = None
    reason: str | None = None
    timed_out: bool = False
    others: Mapping[str, float] = field(default_factory=dict, repr=False)
    missing: Missing | None = field(default=None, repr=False)
    window: Window | None = field(default=None, repr=False)
    sought_missing: bool = field(default=False, repr=False)

    def to_dict(self, case: int = 1) -> dict[str, Any]:
        """Ready for JSON. Each entry of `x` is `[row, col, value]`."""
        violated = None
        if self.violated is not None:
            violated = [{"cells": list(map(list, c)), "total": t} for c, t in self.violated]
        return {
            "schema": SCHEMA,
            "case": case,
            "board": self.board.sha256,
            "rules": self.rules.to_dict(),
            "formulation": self.formulation,
            "lp_bound": self.lp_bound,
            "x": [[row, col, value] for (row, col), value in self.x.items()],
            "multipliers": dict(self.multipliers),
            "violated": violated,
            "others": dict(self.others),
            "missing": self.missing and self.missing.to_dict(),
            "window": self.window and list(self.window),
            **{name: getattr(self, name) for name in (*CUT_FIELDS, "reason", "timed_out")},
        }

    def save(self, path: StrPath) -> None:
        """Draw the point, with what it violates, to a `.png`, `.svg` or `.pdf` file."""
        save(path, self._picture(suffix(path, PICTURES)))

    def _picture(self, kind: str) -> bytes:
        from placebots.plot.fractional import figure

        title = f"{self.formulation}: LP bound {shown(self.lp_bound)}"
        if self.missing is not None:
            title += f". Missing: a sum {relation(self.missing)}"
        terms = panels(self.missing) if self.missing else {}
        return figure(self.board, self.x, self.violated or (), terms, title, kind)

    def _paragraphs(self) -> Iterator[Paragraph]:
        yield self._summary()
        yield [Picture(self._picture, "the LP's point on the map", self._grid())]
        # Fractional ones come first: they show where the model is weak.
        others = sorted((at % 1 == 0, name, at) for name, at in self.others.items() if at)
        rows = [[name, shown(value)] for _, name, value in others]
        yield _table(["variable", "value"], rows, "other variable", "not at 0", "first")
        duals = sorted(self.multipliers.items(), key=lambda pair: -abs(pair[1]))
        rows = [[name, shown(dual)] for name, dual in duals if dual]
        yield _table(["row", "multiplier"], rows, "row", "with a multiplier")
        rows = [[shown(total), _cells(cells)] for cells, total in self.violated or ()]
        yield _table(["robots", "cells"], rows, "clique", "with too many robots")
        if self.sought_missing:
            yield from describe(self.missing, self.window, self.board, self.x, self.others)

    def _summary(self) -> list[str]:
        subject = f"{self.formulation} on {self.board.rows}×{self.board.cols}, {self.rules}"
        if self.lp_bound is None:
            return [f"{subject}: {self.reason}"]
        lines = [f"{subject}: LP bound {shown(self.lp_bound)}"]
        if self.rounds is not None:
            lines.append(
                f"It was {shown(self.lp_bound_before)} before {counted(self.cuts or 0, 'cut')} "
                f"in {counted(self.rounds, 'round')}."
            )
        parts = sum(value not in (0, 1) for value in self.x.values())
        lines.append(f"Part of a robot stands on {parts:,} of {counted(len(self.x), 'open cell')}.")
        if self.violated == () and parts and GOALS[self.rules.goal].forbids_hits:
            lines.append("No clique is violated.")
        return lines if self.reason is None else [*lines, f"But {self.reason}."]

    def _grid(self) -> list[str]:
        if not self.x or max(self.board.rows, self.board.cols) > MAX_GRID_SIDE:
            return []
        lines = []
        for row, symbols in enumerate(str(self.board).splitlines()):
            entries = [_entry(self.x.get((row, col)), each) for col, each in enumerate(symbols)]
            lines.append(" ".join(f"{entry:>4}" for entry in entries))
        return lines


def _entry(value: float | None, symbol: str) -> str:
    if value is None:
        return symbol
    if value == 0:
        return "."
    return "1" if value == 1 else f"{value:.2f}"


def _table(
    heading: list[str], rows: list[list[str]], noun: str, rest: str, which: str = "largest"
) -> Paragraph:
    """The first rows, under a caption that counts all of them."""
    cut = f", the {MAX_LISTED} {which}" if len(rows) > MAX_LISTED else ""
    caption = f"{counted(len(rows), noun)} {rest}{cut}:"
    return [caption, Table([heading, *rows[:MAX_LISTED]])] if rows else []


def _cells(cells: tuple[Cell, ...]) -> str:
    words = [f"({row},{col})" for row, col in cells]
    return " ".join(words if len(words) <= 10 else [*words[:8], "...", words[-1]])


def relax(
    board: Board,
    formulation: str | Callable[..., Any] = "blocks",
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    params: Params | None = None,
    log: bool = False,
    missing: bool = False,
    window: Sequence[int] | None = None,
) -> Relaxation:
    """Solve a formulation's LP relaxation, with its cutting planes if it has any.

    Parameters
    ----------
    board
        The map.
    formulation
        A name, a file, or a function `formulate(lp, x, problem)`.
    rules, time_limit
        As for `solve`.
    params, log
        As for `solve`. The solver is GLOP.
    missing
        Also find a valid inequality that the point violates. On a map that is too large to list
        its placements, small windows are tried where the point is most fractional.
    window
        Look for it only here: the top row, left column, bottom row and right column.

    Returns
    -------
    Relaxation

    Raises
    ------
    InputError
        If the formulation fails or does not apply, or the map is too large for it.

    Examples
    --------
    >>> relaxation = placebots.relax(placebots.Board.parse("ooo"), "pairwise")
    >>> relaxation.lp_bound, relaxation.x[0, 0], relaxation.multipliers["pair_0_0_0_1"]
    (1.5, 0.5, 0.5)
    """
    settings = Settings(time_limit, params=params or {}, log=log)
    problem = Problem(board, checked_rules(rules, board), settings.time_limit)
    deadline = Limits.of(settings.time_limit).deadline
    method = resolve_formulation(formulation)
    admit(Problem(board, problem.rules), [method])
    settings = settings_for([method], settings)[method]
    corners = None if window is None else checked_window(window, board)
    seeks = missing or window is not None
    relaxation = Relaxation(board, problem.rules, method.name)
    try:
        task = problem, method, settings, time_limit and deadline + LOADING, seeks, corners
        for found in in_worker(_figures, *task, deadline=deadline + KILL_METHOD):
            relaxation = replace(relaxation, **found)
    except Overdue:
        stopped = "the LP" if relaxation.lp_bound is None else "the search for violated cliques"
        if relaxation.lp_bound is not None and seeks and not relaxation.sought_missing:
            stopped = "the search for a missing inequality"
        return replace(relaxation, reason=f"the time limit stopped {stopped}", timed_out=True)
    except Crashed as error:
        raise InputError(f"{method.name} built no model: {error}") from None
    return relaxation


def _figures(*task: Any) -> Iterator[dict[str, Any]]:
    """In a worker, which alone loads PuLP and the LP solver."""
    from placebots.lab.duals import figures

    for found in figures(*task):
        if "violated" in found:
            found["violated"] = tuple(Violated(*pair) for pair in found["violated"])
        yield found
