"""Panels that show the map: with robots and beams, or with blocks and cover."""

from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from placebots.draw import BLUE, ORANGE, RED
from placebots.formats.answers import plain
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.values.board import GRASS, PIN, WALL, Board, Cell
from placebots.verifier.lasers import landings, opposite

SHADES = {"open": "white", "grass": "#cfe3c1", "wall": "#7d7d7d"}
INCHES = 4.0  # of a panel's longer side
# The longest side of a map that still gets labels, fine detail, or any marks at all.
LABELLED, DETAILED, MARKED = 12, 30, 150


def side(board: Board) -> int:
    return max(board.rows, board.cols, 4)


def _points(board: Board) -> float:
    """The width of a cell."""
    return 0.9 * 72 * INCHES / side(board)


def ground(axes: Axes, board: Board) -> None:
    grid = np.frombuffer(board.cells, np.uint8).reshape(board.rows, board.cols)
    sample = grid[:: -(-board.rows // 1000), :: -(-board.cols // 1000)]
    axes.imshow(
        (sample == GRASS) + 2 * (sample == WALL),
        cmap=ListedColormap(list(SHADES.values())),
        vmin=0,
        vmax=2,
        interpolation="none",
        extent=(-0.5, board.cols - 0.5, board.rows - 0.5, -0.5),
    )
    axes.set_autoscale_on(False)
    for axis, length in ((axes.xaxis, board.cols), (axes.yaxis, board.rows)):
        bins = max(1, (LABELLED if side(board) <= LABELLED else 6) * length // side(board))
        axis.set_major_locator(MaxNLocator(bins, integer=True, min_n_ticks=1))
    axes.tick_params(length=0, labelsize=8, colors="#555555")
    if side(board) <= DETAILED:
        axes.hlines(np.arange(board.rows) + 0.5, -0.5, board.cols, "#bbbbbb", lw=0.5)
        axes.vlines(np.arange(board.cols) + 0.5, -0.5, board.rows, "#bbbbbb", lw=0.5)
        rows, cols = np.nonzero(grid == GRASS)
        for shift in (-0.27, 0.27):  # tufts, so that grass is more than a colour
            size = (0.3 * _points(board)) ** 2
            axes.scatter(cols + shift, rows - shift, size, "#5b8a47", marker="1", linewidths=0.8)


def beams(problem: Problem, placement: Sequence[Cell]) -> list[list[Cell]]:
    """Each laser of each robot: the robot's own cell, then the cells that the laser lands on."""
    return [
        [robot, *landings(problem.board, problem.rules, robot, way)]
        for robot in placement
        for step in problem.rules.directions.values()
        for way in (step, opposite(step))
    ]


def robots(axes: Axes, problem: Problem, placement: Sequence[Cell], lasers: bool) -> None:
    board, cell = problem.board, _points(problem.board)
    if lasers and side(board) <= DETAILED:
        lines = [(b[0][::-1], b[-1][::-1]) for b in beams(problem, placement) if len(b) > 1]
        width = min(2.5, cell / 10)
        axes.add_collection(LineCollection(lines, colors=RED, lw=width, capstyle="round"))
    if lasers and problem.rules.weights is not None and side(board) <= LABELLED:
        plate = {"fc": "white", "lw": 0, "pad": 0.5}
        for row, col in problem.cells:
            weight = plain(problem.rules.weights[row][col])
            size = min(9, cell / 3.5, 1.4 * cell / len(weight))
            axes.text(col - 0.46, row - 0.45, weight, size=size, va="top", zorder=4, bbox=plate)
    shown = placement[:: -(-len(placement) // 50_000) or 1]
    for marker, pinned in (("o", False), ("s", True)):
        spots = [(c, r) for r, c in shown if (board.cells[r * board.cols + c] == PIN) == pinned]
        width = cell * (0.8 if side(board) > DETAILED else 0.42 if lasers else 0.2)
        axes.scatter(
            [col for col, _ in spots],
            [row for _, row in spots],
            s=max(width, 0.5) ** 2,
            c="black",
            marker=marker,
            edgecolors="white",
            linewidths=min(1, cell / 20),
            zorder=5,
            rasterized=side(board) > MARKED,
        )


def blocks(axes: Axes, problem: Problem, prices: Collection[int]) -> None:
    """Every block as a thin line, and those that the certificate uses as bars."""
    board, cell = problem.board, _points(problem.board)
    names = naming.labels(problem)
    lines, widths, colours = [], [], []
    for number, block in enumerate(problem.blocks):
        chosen = number in prices
        if not chosen and side(board) > DETAILED:
            continue
        step = np.array(problem.rules.directions[block.direction][::-1])
        # Windows of one line overlap, so they are set side by side.
        aside = (number % 3 - 1) * 0.12 * step[::-1] * (1, -1) * bool(problem.rules.reach)
        begin, end = block[0][::-1] - 0.36 * step + aside, block[-1][::-1] + 0.36 * step + aside
        colour = BLUE if block.direction in ("row", "diagonal") else ORANGE
        lines.append(np.array([begin, end]))
        widths.append(
            cell * (0.6 if side(board) > DETAILED else 0.3) if chosen else min(1.2, cell / 16)
        )
        colours.append((colour, 0.75 if chosen else 1))
        if side(board) <= LABELLED and (problem.rules.piece != "queen" and not problem.rules.reach):
            axes.text(
                block[0][1] - 0.3 * step[0],
                block[0][0] - 0.3 * step[1],
                names[number],
                size=min(9, cell / 4.2),
                weight="bold" if chosen else "normal",
                ha="center",
                va="center",
                bbox={"boxstyle": "round,pad=0.12", "fc": "white", "ec": colour, "lw": 0.6},
                zorder=6,
            )
    drawn = LineCollection(lines, linewidths=widths, colors=colours, capstyle="butt")
    drawn.set_rasterized(side(board) > MARKED)
    axes.add_collection(drawn)
