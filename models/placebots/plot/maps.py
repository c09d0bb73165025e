"""The map, and the layers that show its rules and a placement. A cell's centre is (col, row)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import pairwise
from math import ceil, hypot, sqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from placebots.arrays import Array
from placebots.io.arrays import as_grid
from placebots.model.board import GRASS, WALL, Board, Cell, Cells
from placebots.model.claim import Solved
from placebots.model.rules import Region, Step
from placebots.plot import GREEN, ORANGE, PINK, RED, SKY, Legend, entry
from placebots.problem import Problem
from placebots.problem.sites import as_mask
from placebots.problem.summary import brief, robot_word
from placebots.verifier.lasers import landings, opposite
from placebots.verifier.placement import watched_cells

Point = tuple[float, float]  # x, y
Stroke = tuple[Point, Point]


SHADES = {
    "open": "white",
    "grass": "#b4d3a2",
    "wall": "#707070",
    "watched": "#ffde85",
    "need not be watched": "#c8c8c8a0",
}
SITE = "#00441b"
SLASH = (2, 0, -45)  # as a marker: a polygon of two corners, turned
REGION = "#6a3d9a"
HIGHLIGHT: dict[str, Any] = {"fc": (ORANGE, 0.45), "ec": RED}
INCHES = 4.0  # of a small map's longer side

# The longest side of a map that still gets each of these.
LABELLED = 12  # weights and names
DETAILED = 30  # grid lines, tufts of grass, and crosses on unwatched cells
BEAMED = 64  # beams
MARKED = 150  # clues, and blocks as vectors rather than pixels
SAMPLED = 2000  # every cell

FINEST = 0.45  # points of the narrowest cell that is still sure of a pixel
NAMED_BY_CELL = re.compile(r"([^\W_]\w*?)[_(]+([0-9]+)[,_]+([0-9]+)\)?")  # white_2_3, white_(2,_3)
OWN_LOOKS = (("D", "white"), ("^", SKY), ("P", PINK), ("v", GREEN))
MAX_ROBOTS = 100_000
MAX_VECTORS = 5000  # more marks are drawn as pixels


def is_jump(step: Step) -> bool:
    """It passes over cells without landing on them."""
    return max(map(abs, step)) > 1


def strokes(path: Sequence[Cell], step: Step, overhang: float = 0) -> list[Stroke]:
    """Each cell of the path is one step on from the one before. Both ends get the overhang."""
    down, right = step

    def point(cell: Cell, steps: float) -> Point:
        return cell[1] + steps * right, cell[0] + steps * down

    extra = overhang / hypot(down, right)
    found = []
    begin = point(path[0], -extra)
    for cell, following in pairwise(path):
        if point(cell, 1) != point(following, 0):  # out at one edge, and in at the other
            found.append((begin, point(cell, 1)))
            begin = point(following, -1)
    return [*found, (begin, point(path[-1], extra))]


def side(board: Board) -> int:
    return max(board.rows, board.cols, 4)


def cell_width(axes: Axes) -> float:
    """In points, so that marks suit axes of any size."""
    view = axes.viewLim
    pixels = min(axes.bbox.width / abs(view.width), axes.bbox.height / abs(view.height))
    return float(pixels * 72 / axes.figure.dpi)


def marks(axes: Axes, cells: Sequence[Cell] | Array, width: float | Array, **look: Any) -> None:
    """A marker on each cell, so many points wide."""
    rows, cols = np.reshape(cells, (-1, 2)).T
    axes.scatter(cols, rows, np.square(width), rasterized=len(rows) > MAX_VECTORS, **look)


def background(axes: Axes, board: Board) -> Legend:
    """Open cells, grass, walls and clues."""
    grid = as_grid(board)
    paint(
        axes, (grid == GRASS) + 2 * (grid == WALL).view(np.uint8), [SHADES["grass"], SHADES["wall"]]
    )
    axes.set_autoscale_on(False)
    _number_the_sides(axes, board)
    width = cell_width(axes)
    if side(board) <= DETAILED:
        axes.hlines(np.arange(board.rows) + 0.5, -0.5, board.cols, "#bbbbbb", lw=0.5)
        axes.vlines(np.arange(board.cols) + 0.5, -0.5, board.rows, "#bbbbbb", lw=0.5)
        for shift in ([-0.27, 0.27], [0.27, -0.27]):  # tufts, so that grass is more than a colour
            tufts = np.argwhere(grid == GRASS) + shift
            marks(axes, tufts, 0.3 * width, c="#4a7a37", marker="1", linewidths=0.8)
    if side(board) <= MARKED:
        font = {"color": "white", "size": 0.55 * width, "weight": "bold"}
        for (row, col), number in board.clues:
            axes.text(col, row, str(number), font, ha="center", va="center_baseline", zorder=6)
    if board.edges is not None and len(board.edges) <= min(MAX_VECTORS, 5 * board.open_cells):
        _edges(axes, board, board.edges, color="#999999", lw=min(1, width / 12))
    present = {"open": board.open_cells, "grass": GRASS in board.cells, "wall": WALL in board.cells}
    return [shade(name) for name in present if present[name]]


def _edges(axes: Axes, board: Board, edges: Sequence[tuple[int, int]], **look: Any) -> None:
    rows, cols = np.divmod(np.reshape(edges, (-1, 2)), board.cols)
    axes.add_collection(LineCollection(list(np.stack([cols, rows], axis=2)), **look))


def shade(name: str) -> Patch:
    return Patch(facecolor=SHADES[name], edgecolor="#888888", label=name)


def paint(axes: Axes, shades: Array, colours: list[str], corner: Cell = (0, 0)) -> None:
    """Shade 1 is the first of the colours, and 0 leaves a cell as it is."""
    top, left = np.subtract(corner, 0.5)
    every = ceil(max(shades.shape) / SAMPLED)
    image = axes.imshow(
        shades[::every, ::every].astype(np.uint8),
        cmap=ListedColormap([(1, 1, 1, 0), *colours]),
        vmin=0,
        vmax=len(colours),
        extent=(left, left + shades.shape[1], top + shades.shape[0], top),
    )
    is_blended = cell_width(axes) * every < FINEST  # or thin walls would vanish
    image.set_interpolation("hanning" if is_blended else "none")
    image.set_interpolation_stage("rgba" if is_blended else "data")


def _number_the_sides(axes: Axes, board: Board) -> None:
    most_ticks = LABELLED if side(board) <= LABELLED else 8
    for axis, length in ((axes.xaxis, board.cols), (axes.yaxis, board.rows)):
        ticks = max(2, most_ticks * length // side(board))
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.tick_params(length=0, labelsize=8, colors="#555555")


def highlight(axes: Axes, cells: Iterable[Cell]) -> None:
    squares = [Rectangle((col - 0.5, row - 0.5), 1, 1) for row, col in cells]
    axes.add_collection(PatchCollection(squares, lw=1.2, zorder=3, **HIGHLIGHT))


def rules(axes: Axes, problem: Problem) -> Legend:
    """Joined edges, regions, sites, demands and weights."""
    legend = _regions(axes, problem) + _sites_and_demands(axes, problem)
    if problem.rules.weights is not None and side(problem.board) <= LABELLED:
        _weights(axes, problem)
    if problem.rules.wrap:
        dashed: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 1.4}
        axes.spines[:].set(capstyle="butt", **dashed)
        legend.append(entry("edges are joined", color="black", **dashed))
    return legend


def _weights(axes: Axes, problem: Problem) -> None:
    width = cell_width(axes)
    plate = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    for (row, col), weight in problem.weights.items():
        text = brief(weight)
        size = min(9, width / 3.5, 1.4 * width / len(text))
        axes.text(col - 0.46, row - 0.45, text, size=size, va="top", zorder=4, bbox=plate)


def _regions(axes: Axes, problem: Problem) -> Legend:
    """Each region's outline, with its limits at its first cell."""
    drawn = [region for region in problem.rules.regions or () if region.cells]
    if not drawn:
        return []
    width = cell_width(axes)
    outlines = [stroke for region in drawn for stroke in outline(region.cells)]
    look: dict[str, Any] = {"color": REGION, "linewidth": np.clip(width / 12, 1, 2.5)}
    axes.add_collection(
        LineCollection(outlines, capstyle="projecting", zorder=3, clip_on=False, **look)
    )
    limits_at = defaultdict(list)
    for region in drawn:
        limits_at[min(region.cells)].append(_limits(region))
    font = {"color": REGION, "size": np.clip(width / 4, 6, 9), "ha": "right", "va": "top"}
    plate = {"facecolor": "white", "edgecolor": REGION, "linewidth": 0.5, "pad": 1}
    for (row, col), limits in limits_at.items():
        axes.text(col + 0.4, row - 0.4, ", ".join(limits), font, bbox=plate, zorder=7)
    return [entry("region, with its limits", **look)]


def outline(cells: Iterable[Cell]) -> Iterator[Stroke]:
    inside = set(cells)
    for row, col in sorted(inside):
        for way in (-1, 1):
            if (row + way, col) not in inside:
                yield (col - 0.5, row + way / 2), (col + 0.5, row + way / 2)
            if (row, col + way) not in inside:
                yield (col + way / 2, row - 0.5), (col + way / 2, row + 0.5)


def _limits(region: Region) -> str:
    if region.max is None:
        return f"≥{region.min or 0}"
    if region.min is None:
        return f"≤{region.max}"
    return f"={region.min}" if region.min == region.max else f"{region.min}–{region.max}"


def _sites_and_demands(axes: Axes, problem: Problem) -> Legend:
    """The sites or the other open cells, whichever are fewer; and the cells of no demand."""
    board, width = problem.board, cell_width(axes)
    is_open, is_site = as_mask(None, board), as_mask(problem.rules.sites, board)
    sites, barred = np.argwhere(is_site), np.argwhere(is_open & ~is_site)
    legend = []
    if len(barred) > len(sites):
        dot = np.clip(spacing(axes, board, sites) / 8, 0.8, max(2, 0.2 * width))
        marks(axes, sites, dot, c=SITE, linewidths=0, zorder=3)
        legend.append(entry("site", color=SITE, marker=".", linewidth=0))
    elif len(barred):
        marks(axes, barred, 0.6 * width, c=SITE, marker=SLASH, lw=min(0.6, width / 10), zorder=3)
        legend.append(entry("no site", color=SITE, marker=SLASH, linewidth=0))
    return legend + _shaded(
        axes, is_open & ~as_mask(problem.rules.demand, board), "need not be watched"
    )


def _shaded(axes: Axes, mask: Array, name: str) -> Legend:
    if not mask.any():
        return []
    paint(axes, mask, [SHADES[name]])
    return [shade(name)]


def amount(board: Board, cells: int) -> str:
    """A number of cells, or on a floor their area."""
    return board.frame.area(cells) if board.frame and board.frame.spacing else f"{cells:,}"


def unmet(axes: Axes, board: Board, cells: Sequence[Cell]) -> Legend:
    """The cells whose demand cannot be met, large enough to be found on any map."""
    if not cells:
        return []
    width = max(5, 0.8 * cell_width(axes))
    apart = np.array(cells) // ceil(
        0.8 * width / cell_width(axes)
    )  # so that crosses do not pile up
    shown = np.array(cells)[np.unique(apart, axis=0, return_index=True)[1]]
    marks(axes, shown, width, c=RED, marker="X", ec="white", lw=width / 16, zorder=8)
    label = f"too few sites see it ({amount(board, len(cells))})"
    return [entry(label, color=RED, marker="X", ms=8, linewidth=0)]


def watched(axes: Axes, problem: Problem, placement: Sequence[Cell]) -> Legend:
    """Shade the open cells that a robot holds or hits, and cross out the others."""
    board, width = problem.board, cell_width(axes)
    cells = watched_cells(board, problem.rules, Cells.of(placement, board.cols))
    is_watched = np.zeros((board.rows, board.cols), bool)
    is_watched.flat[np.asarray(cells.indexes)] = True
    legend = _shaded(axes, is_watched, "watched")
    unwatched = np.argwhere(as_mask(problem.rules.demand, board) & ~is_watched)
    if len(unwatched) and side(board) <= DETAILED:
        marks(axes, unwatched, 0.28 * width, c="#555555", marker="x", lw=min(1.2, width / 14))
        legend.append(entry("not watched", color="#555555", marker="x", linewidth=0))
    elif len(unwatched):
        legend.append(Patch(facecolor=SHADES["open"], edgecolor="#888888", label="not watched"))
    return legend


def beams(axes: Axes, problem: Problem, placement: Sequence[Cell]) -> Legend:
    """A line for each laser. One that jumps is dotted, with a ring wherever it lands."""
    board, rules = problem.board, problem.rules
    if side(board) > BEAMED or rules.is_sensor:
        return []
    if board.edges is not None:
        robots = Cells.of(placement, board.cols).indexes
        edges = [(robot, other) for robot in robots for other in board.neighbours[robot]]
        thickness = min(2, 0.4 * cell_width(axes) * (1 + len(robots)) / (1 + len(edges)))
        _edges(axes, board, edges, color=RED, lw=thickness)
        return [entry("edge at a robot", color=RED, linewidth=2)] if edges else []
    lines: list[Stroke] = []
    jumps: list[Stroke] = []
    landed: set[Cell] = set()
    steps = [way for step in rules.directions.values() for way in (step, opposite(step))]
    for robot in placement:
        for step in steps:
            path = list(landings(board, rules, robot, step))
            if path and is_jump(step):
                jumps += strokes([robot, *path], step)
                landed.update(path)
            elif path:
                lines += strokes([robot, *path], step)
    width = cell_width(axes)
    thickness = min(2.5, 0.4 * width / len(steps))  # many beams must leave the board in view
    legend = []
    if lines:
        axes.add_collection(LineCollection(lines, colors=RED, lw=thickness, capstyle="round"))
        legend.append(entry("beam", color=RED, linewidth=2))
    if jumps:
        axes.add_collection(LineCollection(jumps, colors=RED, lw=0.6 * thickness, ls=":"))
        rings: dict[str, Any] = {"facecolors": "white", "edgecolors": RED, "zorder": 3}
        marks(axes, sorted(landed), 0.18 * width, linewidths=0.7 * thickness, **rings)
        legend.append(entry("jump", color=RED, linestyle=":", marker="o", markerfacecolor="white"))
    return legend


def robots(
    axes: Axes, problem: Problem, placement: Sequence[Cell], lasers: bool, share: float = 0.45
) -> Legend:
    """Discs, or squares if pinned, that take up a `share` of their cell on a small map."""
    board = problem.board
    legend = beams(axes, problem, placement) if lasers else []
    every = ceil(len(placement) / MAX_ROBOTS) or 1
    width = share * cell_width(axes)
    if side(board) > DETAILED:  # as far beyond their cells as leaves room between them
        width = max(0.7 * cell_width(axes), min(7, 0.45 * spacing(axes, board, placement)))
    word = robot_word(board, problem.rules) + (f" (1 in {every} shown)" if every > 1 else "")
    face, edge = ("#fffdf0", "black") if board.clues else ("black", "white")
    pins = set(board.pins)
    free = [cell for cell in placement[::every] if cell not in pins]
    pinned = [cell for cell in placement[::every] if cell in pins]
    for label, marker, cells in ((word, "o", free), (f"pinned {word}", "s", pinned)):
        if cells:
            rim = min(1.5, width / 9)
            marks(axes, cells, width, c=face, marker=marker, ec=edge, linewidths=rim, zorder=5)
            legend.append(entry(label, marker=marker, mfc=face, mec=edge, ms=8, linewidth=0))
    return legend


def layers(result: Solved) -> list[tuple[str, list[Cell]]]:
    """The families of a user's binaries with one for each site, and the cells where they are 1."""
    if result.rules.stated is None or not result.assignment:
        return []
    families: dict[str, dict[Cell, int]] = defaultdict(dict)
    for name, bounds in result.rules.stated.variables.items():
        if bounds == (0, 1) and (found := NAMED_BY_CELL.fullmatch(name)):
            families[found[1]][int(found[2]), int(found[3])] = result.assignment[name]
    sites = set(Problem(result.board, result.rules).sites)
    whole = {name: each for name, each in families.items() if sites <= each.keys()}
    return [(name, [cell for cell in sorted(sites) if each[cell]]) for name, each in whole.items()]


def own_marks(
    axes: Axes, families: Sequence[tuple[str, Sequence[Cell]]], placement: Sequence[Cell]
) -> Legend:
    """As large as robots, and smaller on a cell that is marked already."""
    legend, marked = [], Counter(placement)
    for (name, cells), (marker, face) in zip(families, OWN_LOOKS, strict=False):
        for below in {marked[cell] for cell in cells}:
            width = 0.45 * 0.5**below * cell_width(axes)
            alike = [cell for cell in cells if marked[cell] == below]
            marks(axes, alike, width, c=face, marker=marker, ec="black", lw=width / 15, zorder=6)
        marked.update(cells)
        legend.append(entry(name, marker=marker, mfc=face, mec="black", ms=7, linewidth=0))
    return legend


def spacing(axes: Axes, board: Board, placement: Sized) -> float:
    """The usual distance between robots, in points."""
    return cell_width(axes) * sqrt(board.open_cells / max(len(placement), 1))
