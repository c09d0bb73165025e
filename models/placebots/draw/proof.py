"""The panel that shows what a proof rests on. A higher price gives a bolder mark."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from placebots.draw import BLUE, GREEN, ORANGE, PINK, RED, Key, entry, maps
from placebots.draw.strokes import Stroke, is_jump, strokes
from placebots.reduction import naming
from placebots.reduction.arrays import Array
from placebots.reduction.grounds import Fact, Grounds
from placebots.reduction.problem import Block, Problem
from placebots.values.board import Cell
from placebots.values.errors import counted
from placebots.verifier.lasers import landings

DIRECTION_COLOURS = (BLUE, ORANGE, GREEN, PINK)
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
OVERHANG = 0.36  # of a block beyond the centres of its end cells

# The kinds of fact that have a place on the map, by the word for them.
DRAWN = {
    "block": ("block",),
    "clique": ("clique",),
    "cell": ("guard", "watched"),
    "clue": ("clue-min", "clue-max"),
}
# The same for local lemmas, with the colour of their rooms.
ROOMS = {
    "rectangle": (("rectangle",), GREEN),
    "line": (("line",), GREEN),
    "tile": (("tile",), ORANGE),
    "other lemma": (("own", "local"), PINK),
}


def contents(grounds: Grounds) -> list[str]:
    """What the panel would show, such as `3 blocks`. Of a tree's many cases, only rooms."""
    counts = {word: len(grounds.of_kind(*kinds)) for word, (kinds, _) in ROOMS.items()}
    if not grounds.splits:
        counts |= {word: len(grounds.of_kind(*kinds)) for word, kinds in DRAWN.items()}
    return [counted(count, word) for word, count in counts.items() if count]


def facts(axes: Axes, problem: Problem, grounds: Grounds) -> Key:
    label = "block in the cover" if grounds.is_cover else "block with a multiplier"
    rooms = _rooms(axes, grounds)
    if grounds.splits:
        return rooms
    return [
        *rooms,
        *_priced_blocks(axes, problem, grounds.of_kind(*DRAWN["block"]), label),
        *_cliques(axes, problem, grounds.of_kind(*DRAWN["clique"])),
        *_cells(axes, problem, grounds.of_kind(*DRAWN["cell"])),
        *_clues(axes, problem, grounds.of_kind(*DRAWN["clue"])),
    ]


def all_blocks(axes: Axes, problem: Problem, grounds: Grounds) -> Key:
    """Every block as a thin line and, on a small map, with its name."""
    board = problem.board
    if maps.side(board) > maps.DETAILED:
        return []
    width = maps.cell_width(axes)
    _lines(axes, problem, problem.blocks, [min(1.2, width / 16)] * len(problem.blocks), alpha=1)
    if maps.side(board) <= maps.LABELLED:
        priced = grounds.block_prices
        for number, name in enumerate(naming.labels(problem)):
            _name(axes, problem, problem.blocks[number], name, is_bold=number in priced)
    return [entry("block", color=BLUE, linewidth=1)]


def _name(axes: Axes, problem: Problem, block: Block, name: str, is_bold: bool) -> None:
    down, right = np.sign(problem.rules.directions[block.direction])
    row, col = block[0]
    edge = _colours(problem)[block.direction]
    axes.text(
        col - 0.3 * right,
        row - 0.3 * down,
        name,
        size=min(9, maps.cell_width(axes) / 4.2),
        weight="bold" if is_bold else "normal",
        ha="center",
        va="center",
        bbox={"boxstyle": "round,pad=0.12", "fc": "white", "ec": edge, "lw": 0.6},
        zorder=6,
    )


def _colours(problem: Problem) -> dict[str, str]:
    return dict(zip(problem.rules.directions, cycle(DIRECTION_COLOURS)))


def _boldness(priced: Sequence[Fact]) -> Array:
    """From a quarter, for a price near 0, to 1 for the highest."""
    highest = max(fact.price for fact in priced)
    return np.array([0.25 + 0.75 * float(fact.price / highest) for fact in priced])


def _priced_blocks(axes: Axes, problem: Problem, priced: Sequence[Fact], label: str) -> Key:
    if not priced:
        return []
    board = problem.board
    share = 0.6 if maps.side(board) > maps.DETAILED else 0.3
    if any(map(is_jump, problem.rules.directions.values())):
        share /= 2.5  # such bars cross cells that are not theirs
    widths = share * maps.cell_width(axes) * _boldness(priced)
    blocks = [problem.blocks[fact.number] for fact in priced]
    _lines(axes, problem, blocks, widths.tolist(), alpha=0.75)
    return [entry(label, color=BLUE, linewidth=7, alpha=0.75)]


def _lines(
    axes: Axes, problem: Problem, blocks: Sequence[Block], widths: Sequence[float], alpha: float
) -> None:
    colour_of = _colours(problem)
    pieces = [
        (stroke, width, colour_of[block.direction])
        for block, width in zip(blocks, widths, strict=True)
        for stroke in _along(problem, block)
    ]
    lines, thicknesses, colours = zip(*pieces, strict=True)
    drawn = LineCollection(lines, linewidths=thicknesses, colors=colours, alpha=alpha)
    drawn.set(capstyle="butt", rasterized=maps.side(problem.board) > maps.MARKED)
    axes.add_collection(drawn)


def _along(problem: Problem, block: Block) -> list[Stroke]:
    step = problem.rules.directions[block.direction]
    laser = landings(problem.board, problem.rules, block[0], step)
    path = [block[0]]
    while path[-1] != block[-1]:
        path.append(next(laser))
    return strokes(path, step, OVERHANG / 3 if is_jump(step) else OVERHANG)


def _rooms(axes: Axes, grounds: Grounds) -> Key:
    """Each is a faint patch with an outline, so a cell in many is darker."""
    key: Key = []
    for word, (kinds, colour) in ROOMS.items():
        rooms = [fact.cells for fact in grounds.of_kind(*kinds) if fact.cells]
        if not rooms:
            continue
        held = Counter(chain.from_iterable(rooms))
        squares = np.array(list(held))[:, None, ::-1] + SQUARE
        shades = [(colour, 0.75 - 0.6 * 0.8 ** (times - 1)) for times in held.values()]
        look: dict[str, Any] = {"rasterized": len(held) > maps.MARKED**2, "linewidths": 0}
        axes.add_collection(PolyCollection(squares, facecolors=shades, antialiased=False, **look))
        edges = sorted({tuple(edge) for room in rooms for edge in maps.outline(room)})
        look["linewidths"] = min(1.2, maps.cell_width(axes) / 8)
        axes.add_collection(LineCollection(edges, colors=colour, **look))
        key.append(Patch(label=word, facecolor=(colour, 0.3), edgecolor=colour))
    return key


def _cliques(axes: Axes, problem: Problem, priced: Sequence[Fact]) -> Key:
    """A polygon for each, with a dot on each of its cells."""
    if not priced:
        return []
    width = maps.cell_width(axes)
    shapes = [
        (polygon, boldness)
        for fact, boldness in zip(priced, _boldness(priced), strict=True)
        for polygon in _polygons(problem, fact.cells)
    ]
    look: dict[str, Any] = {"facecolor": (RED, 0.22), "edgecolor": (RED, 0.9)}
    outlines = [boldness * min(2.5, width / 10) for _, boldness in shapes]
    polygons = [polygon for polygon, _ in shapes]
    axes.add_collection(PolyCollection(polygons, linewidths=outlines, joinstyle="round", **look))
    corners = sorted({cell for fact in priced for cell in fact.cells})
    maps.marks(axes, corners, 0.16 * width, c=RED, linewidths=0, zorder=3)
    return [Patch(label="clique", **look)]


def _polygons(problem: Problem, cells: Sequence[Cell]) -> list[Array]:
    """The cells in order round their centre. Across a joined edge, there is a copy on each side."""
    board = problem.board
    size = np.array([board.cols, board.rows])
    points = np.array(cells)[:, ::-1]
    if problem.rules.wrap:  # take each cell's nearest image to the first
        points = points[0] + (points - points[0] + size // 2) % size - size // 2
    offsets = points - points.mean(axis=0)
    points = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    if not problem.rules.wrap:
        return [points]
    return [points + size * shift for shift in product((-1, 0, 1), repeat=2)]


def _cells(axes: Axes, problem: Problem, priced: Sequence[Fact]) -> Key:
    if not priced:
        return []
    largest = max(3, 0.5 * maps.cell_width(axes))
    cells = [fact.cells[0] for fact in priced]
    widths = largest * _boldness(priced)
    maps.marks(axes, cells, widths, c=BLUE, marker="D", ec="white", linewidths=0.3, zorder=4)
    return [entry("cell to watch, with a multiplier", color=BLUE, marker="D", linewidth=0)]


def _clues(axes: Axes, problem: Problem, priced: Sequence[Fact]) -> Key:
    if not priced:
        return []
    width = maps.cell_width(axes)
    cells = [fact.cells[0] for fact in priced]
    maps.marks(axes, cells, 0.8 * width, c="black", ec=ORANGE, linewidths=width / 14, zorder=4)
    return [
        entry("clue with a multiplier", marker="o", mfc="black", mec=ORANGE, ms=10, linewidth=0)
    ]
