"""The panels of an explanation: the bipartite graph, and what a proof rests on."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.patches import Patch

from placebots.arrays import Array
from placebots.model.board import Board, Cell
from placebots.plot import BLUE, GREEN, ORANGE, PINK, RED, Legend, entry, maps
from placebots.plot.maps import Stroke, is_jump, strokes
from placebots.problem import Block, Problem
from placebots.problem.summary import Fact, ProofSummary, block_names, blocks_at, brief
from placebots.text import counted
from placebots.verifier.lasers import landings

# The most nodes on one side that still get each of these.
LABELLED = 26  # names
MAX_NODES = 60  # nodes and lines; beyond that only an adjacency matrix is legible

GREY = "#aaaaaa"
DIRECTION_COLOURS = (BLUE, ORANGE, GREEN, PINK)
DARKEST = 20  # lemmas on one cell
OVERHANG = 0.36  # of a block beyond the centres of its end cells

# The kinds of fact that have a place on the map, by the word for them.
DRAWN = {
    "block": ("block",),
    "clique": ("clique",),
    "cell": ("guard", "watched"),
    "clue": ("clue-min", "clue-max"),
}
# The same for local lemmas, with the colour of their cells.
LOCAL_LEMMAS = {
    "rectangle": (("rectangle",), GREEN),
    "line": (("line",), GREEN),
    "tile": (("tile",), ORANGE),
    "other lemma": (("own", "local"), PINK),
}


def graph(axes: Axes, problem: Problem, placement: Sequence[Cell], summary: ProofSummary) -> Legend:
    """The bipartite graph of the blocks, with the placement as a matching."""
    ends = blocks_at(problem)
    edges = np.array(list(ends.values()), int).reshape(-1, 2)
    matched = np.array([ends[cell] for cell in placement], int).reshape(-1, 2)
    counts = problem.graph.lefts, problem.graph.rights
    sides = [f"{direction} blocks" for direction in problem.rules.directions]
    if (most := max(counts)) > MAX_NODES:
        for pairs, colour, size in ((edges, GREY, 1.5), (matched, "black", 2.5)):
            maps.marks(axes, np.add(pairs, (1, 1 - counts[0])), size**0.5, c=colour, linewidths=0)
        axes.set(xlabel=sides[1], ylabel=sides[0], ylim=(counts[0] + 1, 0))
    else:
        spots = np.array([(x, (at + 0.5) / counts[x]) for x in (0, 1) for at in range(counts[x])])
        axes.add_collection(LineCollection(list(spots[edges]), colors=GREY, lw=min(1, 20 / most)))
        axes.add_collection(
            LineCollection(list(spots[matched]), colors="k", lw=min(2.6, 50 / most))
        )
        duals = summary.block_duals
        for number, name in enumerate(block_names(problem)):
            if number in duals and not summary.is_cover:
                name += f": {brief(duals[number])}"
            _node(axes, spots[number], name, number in duals, most)
        axes.set(xlim=(-0.3, 1.3), ylim=(1, 0), yticks=[], frame_on=False)
        axes.set_xticks([0, 1], sides)
    axes.tick_params(length=0, labelsize=9)
    look: dict[str, Any] = {"marker": ".", "linestyle": ""} if most > MAX_NODES else {}
    return [
        entry("open cell as an edge", color=GREY, linewidth=1, **look),
        entry("robot as an edge", color="black", linewidth=2.6, **look),
    ]


def _node(axes: Axes, spot: Array, name: str, has_dual: bool, most: int) -> None:
    x, y = spot
    is_left = x == 0
    colour = BLUE if is_left else ORANGE
    marker, face = ("s", colour) if has_dual else ("o", "white")
    axes.plot(x, y, marker, markersize=min(11, 170 / most), mec=colour, mfc=face)
    if most <= LABELLED:
        axes.text(
            x - 0.07 if is_left else x + 0.07,
            y,
            name,
            ha="right" if is_left else "left",
            va="center",
            size=min(10, 190 / most),
            weight="bold" if has_dual else "normal",
        )


def contents(summary: ProofSummary) -> list[str]:
    """What the panel would show, such as `3 blocks`. For a tree, only its local lemmas."""
    counts = {word: len(summary.of_kind(*kinds)) for word, (kinds, _) in LOCAL_LEMMAS.items()}
    if not summary.splits:
        counts |= {word: len(summary.of_kind(*kinds)) for word, kinds in DRAWN.items()}
    return [counted(count, word) for word, count in counts.items() if count]


def facts(axes: Axes, problem: Problem, summary: ProofSummary) -> Legend:
    """The rows that the proof cites, on the map. A larger dual is drawn bolder."""
    legend = _local_lemmas(axes, problem.board, summary)
    if summary.splits:
        return legend
    blocks, cliques, cells, clues = (summary.of_kind(*kinds) for kinds in DRAWN.values())
    label = "block in the cover" if summary.is_cover else "block with a multiplier"
    legend += _cited_blocks(axes, problem, blocks, label) + _cliques(axes, problem, cliques)
    label = "cell to watch, with a multiplier"
    legend += _cells(axes, cells, label, _boldness(cells) / 2, marker="D", c=BLUE, ec="w", lw=0.3)
    return legend + _cells(axes, clues, "clue with a multiplier", 0.8, marker="o", c="k", ec=ORANGE)


def all_blocks(axes: Axes, problem: Problem, summary: ProofSummary) -> Legend:
    """Every block as a thin line and, on a small map, with its name."""
    board = problem.board
    if maps.side(board) > maps.DETAILED:
        return []
    width = maps.cell_width(axes)
    _lines(axes, problem, problem.blocks, [min(1.2, width / 16)] * len(problem.blocks), alpha=1)
    if maps.side(board) <= maps.LABELLED:
        cited = summary.block_duals
        for number, name in enumerate(block_names(problem)):
            _name(axes, problem, problem.blocks[number], name, is_bold=number in cited)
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


def _boldness(cited: Sequence[Fact]) -> Array:
    """From a quarter, for a dual near 0, to 1 for the highest."""
    highest = max((fact.dual for fact in cited), default=1)
    return np.array([0.25 + 0.75 * float(fact.dual / highest) for fact in cited])


def _cited_blocks(axes: Axes, problem: Problem, cited: Sequence[Fact], label: str) -> Legend:
    if not cited:
        return []
    board = problem.board
    share = 0.6 if maps.side(board) > maps.DETAILED else 0.3
    if any(map(is_jump, problem.rules.directions.values())):
        share /= 2.5  # such bars cross cells that are not theirs
    widths = share * maps.cell_width(axes) * _boldness(cited)
    blocks = [problem.blocks[fact.number] for fact in cited]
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


def _local_lemmas(axes: Axes, board: Board, summary: ProofSummary) -> Legend:
    """Each is a faint patch with an outline, so a cell in many is darker."""
    legend: Legend = []
    for word, (kinds, colour) in LOCAL_LEMMAS.items():
        rooms = [fact.cells for fact in summary.of_kind(*kinds) if fact.cells]
        if not rooms:
            continue
        held = np.zeros((board.rows, board.cols), int)
        np.add.at(held, tuple(np.concatenate(rooms).T), 1)
        tints = [to_hex((colour, 0.75 - 0.6 * 0.8**times), True) for times in range(DARKEST)]
        maps.paint(axes, held.clip(max=DARKEST), tints)
        edges = sorted({edge for room in rooms for edge in maps.outline(room)})
        axes.add_collection(
            LineCollection(edges, colors=colour, lw=min(1.2, maps.cell_width(axes) / 8))
        )
        legend.append(Patch(label=word, facecolor=(colour, 0.3), edgecolor=colour))
    return legend


def _cliques(axes: Axes, problem: Problem, cited: Sequence[Fact]) -> Legend:
    """A polygon for each, with a dot on each of its cells."""
    if not cited:
        return []
    width = maps.cell_width(axes)
    shapes = [
        (polygon, boldness)
        for fact, boldness in zip(cited, _boldness(cited), strict=True)
        for polygon in _polygons(problem, fact.cells)
    ]
    look: dict[str, Any] = {"facecolor": (RED, 0.22), "edgecolor": (RED, 0.9)}
    outlines = [boldness * min(2.5, width / 10) for _, boldness in shapes]
    polygons = [polygon for polygon, _ in shapes]
    axes.add_collection(PolyCollection(polygons, linewidths=outlines, joinstyle="round", **look))
    corners = sorted({cell for fact in cited for cell in fact.cells})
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


def _cells(
    axes: Axes, cited: Sequence[Fact], label: str, share: Array | float, **look: Any
) -> Legend:
    """A marker on the cell of each, which takes a `share` of it."""
    if not cited:
        return []
    width = max(6, maps.cell_width(axes))
    maps.marks(axes, [fact.cells[0] for fact in cited], share * width, zorder=4, **look)
    return [entry(label, marker=look["marker"], mfc=look["c"], mec=look["ec"], ms=8, linewidth=0)]
