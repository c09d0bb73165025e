"""A point of an LP on the map, with the inequalities that it violates."""

from collections.abc import Collection, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from placebots.model.board import Board, Cell
from placebots.plot import SKY, graphs, maps, render, style

MAX_CLIQUES = 4  # each has a small panel of its own, since cliques overlap
RADIUS = 0.46  # of a whole robot's disc, in cells

Clique = tuple[Sequence[Cell], float]  # its cells, and the robots on them


@style
def figure(
    board: Board,
    point: Mapping[Cell, float],
    violated: Sequence[Clique],
    coefficients: Mapping[str, Mapping[Cell, int]],
    title: str,
    kind: str,
) -> bytes:
    """The point, and beside it an inequality's coefficients by heading, or else a few cliques."""
    if board.is_abstract:
        page = Figure((1.6 * maps.INCHES, 1.7 * maps.INCHES), layout="constrained")
        kinds = {cell: "robot" if x >= 1 else "part of a robot" for cell, x in point.items() if x}
        ringed = [cell for terms in coefficients.values() for cell in terms]
        ringed = ringed or [cell for cells, _ in violated[:1] for cell in cells]
        axes = page.add_subplot(title=title)
        shown = graphs.draw(axes, board, kinds, ringed, "in a violated inequality")
        page.legend(handles=shown, loc="outside lower center", ncols=4, frameon=False, fontsize=9)
        return render(page, kind)
    cliques = [] if coefficients else _most_different(violated)
    lines = 2 if cliques else 1
    columns = len(coefficients) + (len(cliques) + 1) // 2
    height = maps.INCHES * max(0.4, board.rows / max(board.rows, board.cols))
    page = Figure((maps.INCHES * (1 + columns / lines) + 0.3, height + 0.9), layout="constrained")
    grid = page.add_gridspec(lines, lines + columns)
    window = [cell for terms in coefficients.values() for cell in terms]
    main = page.add_subplot(grid[:, :lines])
    _map(main, board, window)
    _discs(main, point)
    _labels(main, {cell: f"{x:.2f}".strip("0") for cell, x in point.items() if 0 < x < 1})
    legend = [Patch(fc="black", label="a whole robot"), Patch(fc=SKY, label="part of one, by area")]
    for number, (heading, terms) in enumerate(coefficients.items(), 1):
        axes = page.add_subplot(grid[number], title=heading)
        _map(axes, board, window)
        maps.highlight(axes, terms)
        _labels(axes, terms)
    for number, (cells, total) in enumerate(cliques):
        axes = page.add_subplot(grid[number % 2, 2 + number // 2], title=f"{total:.3g} robots")
        _map(axes, board, cells)
        if maps.side(board) <= maps.LABELLED:
            axes.set(xticks=[], yticks=[])
        maps.highlight(axes, cells)
        _discs(axes, {cell: point[cell] for cell in cells})
    if cliques:
        label = f"a violated clique ({len(cliques)} of {len(violated):,})"
        legend.append(Patch(label=label, **maps.HIGHLIGHT))
    page.suptitle(title)
    page.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return render(page, kind)


def _most_different(violated: Sequence[Clique]) -> list[Clique]:
    """The fullest clique of each shape first, so that the panels are not all board rows."""
    fullest: dict[tuple[int, ...], Clique] = {}
    for cells, total in violated:
        sides = sorted(len(set(line)) for line in zip(*cells, strict=True))
        fullest.setdefault((len(cells), *sides), (cells, total))
    return sorted(violated, key=lambda clique: clique not in fullest.values())[:MAX_CLIQUES]


def _map(axes: Axes, board: Board, cells: Collection[Cell]) -> None:
    """Of a larger map, only the surroundings of these cells."""
    maps.background(axes, board)
    if cells and maps.side(board) > maps.LABELLED:
        rows, cols = zip(*cells, strict=True)
        axes.set(xticks=[min(cols), max(cols)], yticks=[min(rows), max(rows)])
        axes.set_xlim(max(min(cols) - 1, 0) - 0.5, min(max(cols) + 2, board.cols) - 0.5)
        axes.set_ylim(min(max(rows) + 2, board.rows) - 0.5, max(min(rows) - 1, 0) - 0.5)


def _discs(axes: Axes, point: Mapping[Cell, float]) -> None:
    held = {cell: value for cell, value in point.items() if value > 0}
    discs = [Circle((col, row), RADIUS * value**0.5) for (row, col), value in held.items()]
    colours = ["black" if value >= 1 else SKY for value in held.values()]
    is_many = len(held) > maps.MAX_VECTORS
    axes.add_collection(PatchCollection(discs, fc=colours, lw=0, zorder=4, rasterized=is_many))


def _labels(axes: Axes, labels: Mapping[Cell, object]) -> None:
    """Those in view, unless they would be too small to read."""
    side = max(axes.viewLim.width, -axes.viewLim.height)
    for (row, col), label in labels.items():
        if side <= maps.LABELLED and axes.viewLim.contains(col, row):
            size = min(11, 80 / side)
            axes.text(col, row, str(label), size=size, ha="center", va="center_baseline", zorder=5)
