"""A point of an LP on the map with what it violates, and an audit's counterexample."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle

from placebots.model.board import Board, Cell
from placebots.plot import ORANGE, RED, SKY, maps, render, style
from placebots.problem import Problem

MAX_CLIQUES = 4  # each has a small panel of its own, since cliques overlap
MAX_LABELLED_SIDE = 12
MAX_VECTOR_DISCS = 5000
RADIUS = 0.46  # of a whole robot's disc, in cells
CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 5}

Clique = tuple[Sequence[Cell], float]  # its cells, and the robots on them


@style
def figure(
    board: Board, point: Mapping[Cell, float], violated: Sequence[Clique], title: str, kind: str
) -> bytes:
    """The point, and beside it a few of the cliques that it violates."""
    drawn = _most_different(violated)
    columns = (len(drawn) + 1) // 2
    height = maps.INCHES * max(0.4, board.rows / max(board.rows, board.cols))
    page = Figure((maps.INCHES * (1 + columns / 2) + 0.3, height + 0.9), layout="constrained")
    grid = page.add_gridspec(2, 2 + columns)
    main = page.add_subplot(grid[:, :2])
    maps.background(main, board)
    _discs(main, point)
    if maps.side(board) <= MAX_LABELLED_SIDE:
        _labels(main, maps.side(board), point)
    main.set_title(title, size=11)
    for number, (cells, total) in enumerate(drawn):
        panel = page.add_subplot(grid[number % 2, 2 + number // 2])
        _clique(panel, board, point, cells)
        panel.set_title(f"{total:.3g} robots", size=10)

    legend = [
        Patch(fc="black", label="a whole robot"),
        Patch(fc=SKY, label="part of one, by area"),
    ]
    if drawn:
        label = f"a violated clique ({len(drawn)} of {len(violated):,})"
        legend.append(Patch(fc=(ORANGE, 0.45), ec=RED, label=label))
    page.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return render(page, kind)


@style
def inequality(
    board: Board,
    point: Mapping[Cell, float],
    panels: Mapping[str, Mapping[Cell, int]],
    title: str,
    kind: str,
) -> bytes:
    """The point, and beside it a panel of coefficients for each kind of variable."""
    cells = [cell for coefficients in panels.values() for cell in coefficients]
    page = Figure((0.8 * maps.INCHES * (1 + len(panels)), 0.9 * maps.INCHES), layout="compressed")
    main, *others = page.subplots(1, 1 + len(panels), squeeze=False)[0]
    for axes in (main, *others):
        maps.background(axes, board)
        if cells and maps.side(board) > MAX_LABELLED_SIDE:
            _zoom(axes, board, cells)
    left, right = main.get_xlim()
    bottom, top = main.get_ylim()
    side = max(right - left, bottom - top, 4)
    near = {(r, c): x for (r, c), x in point.items() if left < c < right and top < r < bottom}
    _discs(main, near)
    if side <= MAX_LABELLED_SIDE:
        _labels(main, side, near)
    main.set_title("The LP's point", size=10)
    for axes, (heading, coefficients) in zip(others, panels.items(), strict=True):
        _highlight(axes, list(coefficients))
        for (row, col), each in coefficients.items():
            axes.text(col, row, str(each), size=min(14, 110 / side), **CENTRED)
        axes.set_title(heading, size=10)
    page.suptitle(title, size=11)
    return render(page, kind)


@style
def counterexample(
    problem: Problem, placement: Sequence[Cell], marked: Sequence[Cell], title: str, kind: str
) -> bytes:
    """A placement with the cells at fault highlighted."""
    page = Figure((maps.INCHES, maps.INCHES))
    axes = page.add_axes((0.05, 0.05, 0.9, 0.9))
    maps.background(axes, problem.board)
    if problem.goal.needs_watchers:
        maps.watched(axes, problem, placement)
    _highlight(axes, marked)
    maps.regions(axes, problem)
    maps.wrapping(axes, problem)
    maps.robots(axes, problem, placement, lasers=True)
    axes.set_title(title, size=11)
    return render(page, kind, dpi=100)


def _most_different(violated: Sequence[Clique]) -> list[Clique]:
    """The fullest clique of each shape first, so that the panels are not all board rows."""
    shapes = set()
    new, repeated = [], []
    for clique in violated:
        rows, cols = zip(*clique[0], strict=True)
        shape = len(rows), *sorted([len(set(rows)), len(set(cols))])
        if shape in shapes:
            repeated.append(clique)
        else:
            new.append(clique)
        shapes.add(shape)
    return [*new, *repeated][:MAX_CLIQUES]


def _discs(axes: Axes, point: Mapping[Cell, float]) -> None:
    held = {cell: value for cell, value in point.items() if value > 0}
    discs = PatchCollection(
        [Circle((col, row), RADIUS * value**0.5) for (row, col), value in held.items()],
        facecolors=["black" if value >= 1 else SKY for value in held.values()],
        linewidths=0,
        zorder=4,
    )
    discs.set_rasterized(len(held) > MAX_VECTOR_DISCS)
    axes.add_collection(discs)


def _labels(axes: Axes, side: float, point: Mapping[Cell, float]) -> None:
    size = min(11, 66 / side)
    for (row, col), value in point.items():
        if 0 < value < 1:
            text = f"{value:.2f}".strip("0")
            axes.text(col, row, text, size=size, **CENTRED)


def _clique(axes: Axes, board: Board, point: Mapping[Cell, float], cells: Sequence[Cell]) -> None:
    maps.background(axes, board)
    _highlight(axes, cells)
    _discs(axes, {cell: point[cell] for cell in cells})
    if maps.side(board) <= MAX_LABELLED_SIDE:
        axes.set(xticks=[], yticks=[])
    else:
        _zoom(axes, board, cells)


def _highlight(axes: Axes, cells: Sequence[Cell]) -> None:
    squares = [Rectangle((col - 0.5, row - 0.5), 1, 1) for row, col in cells]
    axes.add_collection(PatchCollection(squares, fc=(ORANGE, 0.45), ec=RED, lw=1.2, zorder=3))


def _zoom(axes: Axes, board: Board, cells: Sequence[Cell]) -> None:
    """Show only the surroundings of these cells."""
    rows, cols = zip(*cells, strict=True)
    half = max(max(rows) - min(rows), max(cols) - min(cols)) / 2 + 1.5
    row, col = (min(rows) + max(rows)) / 2, (min(cols) + max(cols)) / 2
    axes.set_xticks([min(cols), max(cols)])
    axes.set_yticks([min(rows), max(rows)])
    axes.set_xlim(max(col - half, -0.5), min(col + half, board.cols - 0.5))
    axes.set_ylim(min(row + half, board.rows - 0.5), max(row - half, -0.5))
