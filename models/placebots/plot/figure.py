"""Whole pictures: of a board, a result, an explanation and a curve of budgets."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, isqrt, sqrt
from textwrap import fill, shorten
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from placebots.errors import InputError
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.model.board import Board, Cell, Cells
from placebots.model.claim import Solved
from placebots.model.rules import PLAIN
from placebots.plot import BLUE, ORANGE, Legend, graphs, maps, proof, render, style
from placebots.plot.plan import Plan, is_plan
from placebots.problem import Problem, Shape
from placebots.problem.summary import (
    ProofSummary,
    gap_in_words,
    in_its_words,
    placement_in_words,
    robot_word,
    rules_in_words,
)
from placebots.text import counted
from placebots.verifier.placement import watched_cells

MAX_REASON = 160  # characters in a title
MAX_INCHES = 10.0
MIN_SLOT = 3.0  # inches for a panel, however narrow, so that its title fits
MAX_VIEWS = 24  # sensors that each get a small picture
VIEW_INCHES = 1.9  # about the side of one
GAP = 0.7  # inches between two panels
MAX_LABELLED = 16  # points of a curve
# Rough widths in inches, by which text is broken into lines.
TITLE_LETTER = 0.085
LEGEND_LETTER = 0.06
LEGEND_SYMBOL = 0.4
POINT_LABEL = 0.65


class _Panel(NamedTuple):
    title: str
    size: tuple[float, float]  # in inches
    draw: Callable[[Axes], Legend]
    plan: Plan | None = None

    @property
    def foot(self) -> int:
        """Lines of text between the axes and the legend. A plan has a scale bar there."""
        return 3 if self.plan is None else 4


@style
def plot(result: Solved, axes: Axes | None, beams: bool) -> Axes:
    """On the caller's axes, or else on a new pyplot figure."""
    panel = _result_panel(result, beams, MAX_INCHES)
    if axes is None:
        from matplotlib import pyplot

        width, height = panel.size
        _, axes = pyplot.subplots(figsize=(max(width, 4) + 1, height + 1.5), layout="constrained")
    if not isinstance(axes, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(axes).__name__}")
    legend = panel.draw(axes)
    inches = max(axes.bbox.width / axes.figure.dpi, MIN_SLOT / 2)
    _title(axes, panel.title, inches)
    _legend(axes, legend, inches, panel.foot)
    return axes


@style
def save_result(result: Solved, path: StrPath, beams: bool) -> None:
    """With `beams`, each of a few sensors also gets a small picture of what it sees."""
    kind = suffix(path, PICTURES)
    page = _side_by_side([panel := _result_panel(result, beams, MAX_INCHES)])
    if beams and (plan := panel.plan) and plan.has_views and not plan.problem.has_lines:
        _add_views(page, plan)
    save(path, render(page, kind, dpi=150 if maps.side(result.board) <= 500 else 200))


@style
def thumbnail(board: Board, result: Solved | None = None) -> bytes:
    """A small PNG for a notebook."""
    if result is None:
        draw = partial(_placement_panel, problem=Problem(board, PLAIN), placement=None)
        panel = _Panel("", _board_size(board), draw)
    else:
        panel = _result_panel(result, True, 1.5 * maps.INCHES if is_plan(result) else maps.INCHES)
    return render(_side_by_side([panel]), ".png", dpi=80)


@style
def explanation(
    problem: Problem, result: Solved, summary: ProofSummary, kind: str, beams: bool
) -> bytes:
    """The placement; what its proof rests on, if that can be drawn; and a flow problem's graph."""
    proof_title = _proof_title(problem, summary)
    map_size = _board_size(problem.board, 0.6 * MAX_INCHES)
    panels = []
    if result.placement is None and proof_title:
        proof_title = f"{_headline(result)}\n{proof_title}"
    else:
        panels.append(_result_panel(result, beams, 0.6 * MAX_INCHES))
    if proof_title:
        draw = partial(_proof_panel, problem=problem, result=result, summary=summary)
        panels.append(_Panel(proof_title, map_size, draw))
    if Shape.FLOW in problem.structure and result.placement:
        size = maps.INCHES, max(map_size[1], 0.75 * maps.INCHES)
        draw = partial(proof.graph, problem=problem, placement=result.placement, summary=summary)
        panels.append(_Panel("The graph, with robots as edges", size, draw))
    return render(_side_by_side(panels), kind)


@style
def counterexample(
    problem: Problem, placement: Sequence[Cell], marked: Sequence[Cell], title: str, kind: str
) -> bytes:
    """A placement with the cells at fault highlighted."""
    draw = partial(_placement_panel, problem=problem, placement=placement, marked=marked)
    size = _board_size(problem.board)
    return render(_side_by_side([_Panel(title, size, draw)]), kind)


@style
def curve(results: Sequence[Solved], kind: str) -> bytes:
    """The share watched, by budget. An unproved result is hollow, with a line up to its bound."""
    page = Figure((max(6.4, POINT_LABEL * min(len(results), MAX_LABELLED)), 3.6))
    axes = page.add_subplot()
    placed = [each for each in results if each.share is not None]
    axes.plot(
        [each.rules.budget or 0 for each in placed], [each.share or 0 for each in placed], BLUE
    )
    for result in placed:
        budget, share = result.rules.budget or 0, result.share or 0
        face, label = (BLUE, "proved optimal") if result.proved else ("white", "not proved")
        axes.plot(budget, share, "o", color=BLUE, mfc=face, label=label, clip_on=False, zorder=3)
        if not result.proved and result.value and result.bound:
            most = min(1, share * float(result.bound) / float(result.value))
            axes.plot([budget] * 2, [share, most], "_-", c=ORANGE, markevery=[1], label="its bound")
        if len(placed) <= MAX_LABELLED:
            below = {"xytext": (4, -12), "textcoords": "offset points"}
            axes.annotate(f"{share:.1%}", (budget, share), size=8, **below)  # type: ignore[arg-type]
    board, rules = results[0].board, results[0].rules
    whole = "weight" if rules.weights else "floor" if board.reading.floor else "cells"
    axes.set(xlabel=f"{robot_word(board, rules)}s", ylabel=f"share of the {whole} that is watched")
    axes.set_ylim(0, 1.02)
    axes.xaxis.set_major_locator(MaxNLocator(MAX_LABELLED, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    if legend := dict(zip(labels, handles, strict=True)):
        axes.legend(legend.values(), legend.keys(), loc="lower right", frameon=False)
    return render(page, kind)


def _result_panel(result: Solved, beams: bool, most_inches: float) -> _Panel:
    if is_plan(result):
        plan = Plan(result)
        size = _size(plan.shape[0], plan.shape[1], most_inches)
        return _Panel(_headline(result), size, partial(plan.draw, beams=beams), plan)
    board, problem = result.board, Problem(result.board, result.rules)
    draw = partial(_placement_panel, problem=problem, placement=result.placement)
    return _Panel(
        _headline(result),
        _board_size(board, most_inches),
        partial(draw, beams=beams, unmet=result.unmet, layers=maps.layers(result)),
    )


def _add_views(page: Figure, plan: Plan) -> None:
    """Below the legend, a small copy of the plan for each sensor."""
    if not 1 < len(plan.robots) <= MAX_VIEWS:
        return
    page_width, page_height = page.get_size_inches()
    shape = plan.shape[0] / plan.shape[1]
    most_across = max(2, ceil(page_width * sqrt(shape) / VIEW_INCHES))
    across = ceil(len(plan.robots) / ceil(len(plan.robots) / most_across))
    width = min(1 / across, 1.5 * VIEW_INCHES / sqrt(shape) / page_width)
    height = width * shape * page_width / page_height
    top = page.get_tightbbox().y0 / page_height - 0.4 / page_height
    page.text(0.5, top, "All that each sensor sees", ha="center", va="bottom", size=10)
    for robot in range(len(plan.robots)):
        line, place = divmod(robot, across)
        left = 0.5 + (place - across / 2 + 0.02) * width
        axes = page.add_axes((left, top - (line + 1) * height, 0.96 * width, 0.96 * height))
        plan.draw_view(axes, robot)


def _placement_panel(
    axes: Axes,
    problem: Problem,
    placement: Sequence[Cell] | None,
    beams: bool = True,
    unmet: Sequence[Cell] = (),
    marked: Sequence[Cell] = (),
    layers: Sequence[tuple[str, Sequence[Cell]]] = (),
) -> Legend:
    if problem.board.is_abstract:
        ring = "too few sites see it" if unmet else "at fault"
        if layers:
            ring, marked = layers[0]
        return graphs.draw(axes, problem.board, _kinds(problem, placement), unmet or marked, ring)
    legend = maps.background(axes, problem.board)
    if placement is not None and problem.goal.needs_watchers:
        legend = [entry for entry in legend if entry.get_label() != "open"]  # now watched, or not
        legend += maps.watched(axes, problem, placement)
    maps.highlight(axes, marked)
    legend += maps.rules(axes, problem) + maps.unmet(axes, problem.board, unmet)
    legend += maps.robots(axes, problem, placement or problem.board.pins, beams)
    return legend + maps.own_marks(axes, layers, placement or ())


def _kinds(problem: Problem, placement: Sequence[Cell] | None) -> dict[Cell, str]:
    board, kinds = problem.board, {}
    if placement is not None and problem.goal.needs_watchers:
        watched = watched_cells(board, problem.rules, Cells.of(placement, board.cols))
        kinds = {cell: "not watched" for cell, demand in problem.demands.items() if demand}
        kinds |= dict.fromkeys(watched, "watched")
    return (
        kinds | dict.fromkeys(placement or (), "robot") | dict.fromkeys(board.pins, "pinned robot")
    )


def _proof_panel(axes: Axes, problem: Problem, result: Solved, summary: ProofSummary) -> Legend:
    board = problem.board
    if board.is_abstract:
        cited = sorted({cell for fact in summary.facts for cell in fact.cells})
        return graphs.draw(axes, board, _kinds(problem, result.placement), cited, "in the proof")
    legend = maps.background(axes, board) + maps.rules(axes, problem)
    if Shape.FLOW in problem.structure:
        legend += proof.all_blocks(axes, problem, summary)
    legend += proof.facts(axes, problem, summary)
    if maps.side(board) <= maps.DETAILED:
        robots = result.placement or board.pins
        legend += maps.robots(axes, problem, robots, lasers=False, share=0.22)
    return legend


def _headline(result: Solved) -> str:
    lines = [f"{placement_in_words(result)}: {result.status}"]
    if unproved := gap_in_words(result):
        lines.append(shorten(unproved, MAX_REASON))
    if result.rules != PLAIN:
        lines.append(rules_in_words(result.board, result.rules))
    return in_its_words(result.board, "\n".join(lines))


def _proof_title(problem: Problem, summary: ProofSummary) -> str | None:
    """None if the panel would be empty."""
    contents = proof.contents(summary)
    if not contents:
        return None
    if Shape.FLOW not in problem.structure:
        return in_its_words(problem.board, f"The proof uses {', '.join(contents)}")
    blocks = counted(len(problem.blocks), "block")
    if summary.is_cover:
        return f"{blocks} and a cover of {len(summary.facts):,}"
    return f"{blocks}, {len(summary.facts):,} with a multiplier"


def _board_size(board: Board, most_inches: float = maps.INCHES) -> tuple[float, float]:
    if board.is_abstract:
        side = 4 + 2 * isqrt(board.cols)
        return _size(side, side, most_inches)
    return _size(board.rows, board.cols, most_inches)


def _size(rows: int, cols: int, most_inches: float = maps.INCHES) -> tuple[float, float]:
    """A larger map gets a larger picture, up to a limit."""
    side = max(rows, cols, 4)
    cell = float(np.clip(side / 5, maps.INCHES, most_inches)) / side
    return cols * cell, rows * cell


def _side_by_side(panels: Sequence[_Panel]) -> Figure:
    """`render` makes room for the titles above them, and for their one legend below."""
    slots = [max(panel.size[0], MIN_SLOT) for panel in panels]
    page_width = sum(slots) + GAP * (len(panels) - 1)
    page_height = max(0.2, *(panel.size[1] for panel in panels))
    page = Figure((page_width, page_height))
    legend: Legend = []
    left = 0.0
    for letter, slot, panel in zip("abc", slots, panels, strict=False):
        width, height = panel.size
        x = (left + (slot - width) / 2) / page_width
        axes = page.add_axes(
            (x, 1 - height / page_height, width / page_width, height / page_height)
        )
        legend += panel.draw(axes)
        _title(axes, f"({letter}) {panel.title}" if len(panels) > 1 else panel.title, slot)
        left += slot + GAP
    whole = page.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[])
    _legend(whole, legend, page_width, max(panel.foot for panel in panels))
    return page


def _title(axes: Axes, text: str, inches: float) -> None:
    letters = int((inches + GAP / 2) / TITLE_LETTER)
    axes.set_title("\n".join(fill(line, letters) for line in text.splitlines()), size=11)


def _legend(axes: Axes, legend: Legend, inches: float, foot: float) -> None:
    """Below the axes, with each label once, in as few lines as fit."""
    entries = {str(entry.get_label()): entry for entry in legend}
    if not entries:
        return
    lines = ceil(sum(LEGEND_SYMBOL + LEGEND_LETTER * len(label) for label in entries) / inches)
    axes.legend(
        handles=list(entries.values()),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=foot,
        ncols=ceil(len(entries) / lines),
        frameon=False,
        fontsize=9,
        columnspacing=1.2,
        handlelength=1.5,
    )
