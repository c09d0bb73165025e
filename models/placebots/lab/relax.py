"""`relax`: a formulation's LP relaxation, with its bound, point, duals and violated rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import pulp

from placebots.api.result import CUT_FIELDS
from placebots.errors import Crashed, InputError, Overdue
from placebots.formulations import too_large
from placebots.formulations.model import TOLERANCE, Model
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.lab.display import Described, Paragraph, Picture, Table, grid, shown
from placebots.lab.inequality import Missing, Window, checked_window, describe, panels, relation
from placebots.limits import KILL_METHOD, LOADING, Limits
from placebots.model.board import Board, Cell
from placebots.model.claim import SCHEMA, Status
from placebots.model.rules import GOALS, Rules
from placebots.model.settings import Params, Settings
from placebots.problem import Problem
from placebots.process import in_worker
from placebots.run.methods import Method, resolve_formulation
from placebots.run.models import builder, lp_value, separated, solved, tidy
from placebots.run.plan import admit, settings_for
from placebots.run.problems import problem_of
from placebots.solvers import LP_SOLVER, Outcome, SolverError
from placebots.text import counted

MAX_LISTED = 12  # rows of a printed table
NOISE = 1e-9  # of a multiplier, as a share of the bound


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
        shares = {cell: "1" if x == 1 else f"{x:.2f}" for cell, x in self.x.items() if x}
        lines = grid(self.board, shares) if self.x else []
        yield [Picture(self._picture, "the LP's point on the map", lines)]
        # Fractional ones come first: they show where the model is weak.
        others = sorted((at % 1 == 0, name, at) for name, at in self.others.items() if at)
        rows = [[name, shown(value)] for _, name, value in others]
        yield _table(["variable", "value"], rows, "other variable", "not at 0", "first")
        duals = sorted(self.multipliers.items(), key=lambda pair: -abs(pair[1]))
        rows = [[name, shown(dual)] for name, dual in duals if dual]
        yield _table(["row", "multiplier"], rows, "row", "with a multiplier")
        rows = [[shown(total), _cells(self.board, cells)] for cells, total in self.violated or ()]
        members = "vertices" if self.board.is_abstract else "cells"
        yield _table(["robots", members], rows, "clique", "with too many robots")
        if self.sought_missing:
            yield from describe(self.missing, self.window, self.board, self.x, self.others)

    def _summary(self) -> list[str]:
        subject = f"{self.formulation} on {self.board.size}, {self.rules}"
        if self.lp_bound is None:
            return [f"{subject}: {self.reason}"]
        lines = [f"{subject}: LP bound {shown(self.lp_bound)}"]
        if self.rounds is not None:
            lines.append(
                f"It was {shown(self.lp_bound_before)} before {counted(self.cuts or 0, 'cut')} "
                f"in {counted(self.rounds, 'round')}."
            )
        parts = sum(value not in (0, 1) for value in self.x.values())
        whole = self.board.size if self.board.is_abstract else counted(len(self.x), "open cell")
        lines.append(f"Part of a robot stands on {parts:,} of {whole}.")
        if self.violated == () and parts and GOALS[self.rules.goal].forbids_hits:
            lines.append("No clique is violated.")
        return lines if self.reason is None else [*lines, f"But {self.reason}."]


def _table(
    heading: list[str], rows: list[list[str]], noun: str, rest: str, which: str = "largest"
) -> Paragraph:
    """The first rows, under a caption that counts all of them."""
    cut = f", the {MAX_LISTED} {which}" if len(rows) > MAX_LISTED else ""
    caption = f"{counted(len(rows), noun)} {rest}{cut}:"
    return [caption, Table([heading, *rows[:MAX_LISTED]])] if rows else []


def _cells(board: Board, cells: tuple[Cell, ...]) -> str:
    words = list(map(board.label, cells))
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
    problem = replace(problem_of(board, rules, settings.time_limit), time_limit=settings.time_limit)
    board = problem.board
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
        stopped = "the LP" if relaxation.lp_bound is None else "the search for what it violates"
        return replace(relaxation, reason=f"the time limit stopped {stopped}", timed_out=True)
    except Crashed as error:
        raise InputError(f"{method.name} built no model: {error}") from None
    return relaxation


def _figures(
    problem: Problem,
    method: Method,
    settings: Settings,
    deadline: float | None,
    missing: bool,
    window: Window | None,
) -> Iterator[dict[str, Any]]:
    """In a worker: the fields of a `Relaxation`, the cheapest first."""
    solve = partial(solved, solver=LP_SOLVER, settings=settings, deadline=deadline)
    model = builder(method)(problem)
    try:
        outcome, cuts = separated(model, solve)
    except SolverError as error:
        raise InputError(str(error)) from None
    if model.separate is not None:
        yield cuts
    if outcome.claimed == Status.INFEASIBLE:
        yield {"reason": "the LP has no solution"}
        return
    if lp_value(outcome) is None or outcome.values is None:
        yield {"reason": "a limit stopped the LP", "timed_out": True}
        return

    others = {name: tidy(value or 0) for name, value in outcome.values.items()}
    point = {cell: others.pop(variable.name, 0.0) for cell, variable in model.x.items()}
    multipliers = _multipliers(model, outcome)
    yield {"lp_bound": outcome.bound, "x": point, "others": others, "multipliers": multipliers}
    if missing:
        from placebots.lab.missing import find_missing

        yield find_missing(problem, outcome.values, window) | {"sought_missing": True}
    # A multiplier on x ≤ 1 explains less than one on a row that implies it.
    if len(multipliers) > model.lp.numConstraints() and _drop_implied_bounds(model.lp):
        again = solve(model)
        if lp_value(again) is not None:
            yield {"multipliers": _multipliers(model, again)}
    if too_large(problem, "cliques"):
        yield {"reason": "the map is too large to search for violated cliques"}
    else:
        yield {"violated": _violated(model.problem, point)}


def _multipliers(model: Model, outcome: Outcome) -> dict[str, float]:
    """The rows' duals, and the reduced costs at nonzero bounds: a complete dual solution."""
    rows = model.named_rows
    duals = outcome.multipliers or [0.0] * len(rows)
    multipliers = {name: tidy(dual) for name, dual in zip(rows, duals, strict=True)}
    reduced = {variable: model.lp.objective.get(variable, 0) for variable in model.lp.variables()}
    for row, dual in zip(rows.values(), duals, strict=True):
        if dual:
            for variable, coefficient in row.items():
                reduced[variable] -= dual * coefficient
    for variable, cost in reduced.items():
        is_at_upper = cost * model.problem.goal.sense > 0
        bound = variable.upBound if is_at_upper else variable.lowBound
        if bound and abs(cost) > NOISE * abs(outcome.bound or 1):
            multipliers[f"{'upper' if is_at_upper else 'lower'}_{variable.name}"] = tidy(cost)
    return multipliers


def _drop_implied_bounds(lp: pulp.LpProblem) -> bool:
    """Drop each upper bound that a packing row implies. Returns whether there was one."""
    dropped = False
    for row in lp.constraints():
        is_packing = all(a > 0 and variable.lowBound == 0 for variable, a in row.items())
        if row.sense == pulp.LpConstraintGE or not is_packing:
            continue
        for variable, coefficient in row.items():
            if variable.upBound is not None and -row.constant <= coefficient * variable.upBound:
                variable.upBound = None
                dropped = True
    return dropped


def _violated(problem: Problem, point: Mapping[Cell, float]) -> tuple[Violated, ...]:
    """The violated clique rows, or the violated block rows if a block holds several robots."""
    capacity = problem.rules.per_block
    groups = problem.cliques if capacity == 1 else problem.blocks
    totals = [(tuple(cells), tidy(sum(point[cell] for cell in cells))) for cells in groups]
    violated = [Violated(cells, total) for cells, total in totals if total > capacity + TOLERANCE]
    return tuple(sorted(violated, key=lambda each: -each.total))
