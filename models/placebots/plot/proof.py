"""The panels of an explanation: the bipartite graph, and what a proof rests on."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from placebots.arrays import Array
from placebots.model.board import Cell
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
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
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
    if _longer_side(problem) > MAX_NODES:
        return _matrix(axes, problem, edges, matched)
    return _nodes_and_lines(axes, problem, edges, matched, summary)


def _longer_side(problem: Problem) -> int:
    return max(problem.graph.lefts, problem.graph.rights)


def _side_names(problem: Problem) -> list[str]:
    return [f"{direction} blocks" for direction in problem.rules.directions]


def _matrix(axes: Axes, problem: Problem, edges: Array, matched: Array) -> Legend:
    for pairs, colour, size in ((edges, GREY, 1.5), (matched, "black", 2.5)):
        lefts = pairs[:, 0] + 1
        rights = pairs[:, 1] + 1 - problem.graph.lefts
        axes.scatter(rights, lefts, size, colour, linewidths=0, rasterized=len(edges) > 5000)
    left_name, right_name = _side_names(problem)
    axes.set(xlabel=right_name, ylabel=left_name)
    axes.tick_params(labelsize=8, colors="#555555")
    axes.invert_yaxis()
    return [
        entry("open cell as an edge", color=GREY, marker=".", linewidth=0),
        entry("robot as an edge", color="black", marker=".", linewidth=0),
    ]


def _nodes_and_lines(
    axes: Axes, problem: Problem, edges: Array, matched: Array, summary: ProofSummary
) -> Legend:
    most = _longer_side(problem)
    counts = problem.graph.lefts, problem.graph.rights
    spots = np.array([(x, (at + 0.5) / counts[x]) for x in (0, 1) for at in range(counts[x])])
    axes.add_collection(LineCollection(list(spots[edges]), colors=GREY, lw=min(1, 20 / most)))
    axes.add_collection(LineCollection(list(spots[matched]), colors="k", lw=min(2.6, 50 / most)))
    duals = summary.block_duals
    for number, name in enumerate(block_names(problem)):
        if number in duals and not summary.is_cover:
            name += f": {brief(duals[number])}"
        _node(axes, spots[number], name, number in duals, most)
    axes.set(xlim=(-0.3, 1.3), ylim=(1, 0), yticks=[], frame_on=False)
    axes.set_xticks([0, 1], _side_names(problem), size=9)
    axes.tick_params(length=0)
    return [
        entry("open cell as an edge", color=GREY, linewidth=1),
        entry("robot as an edge", color="black", linewidth=2.6),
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
    label = "block in the cover" if summary.is_cover else "block with a multiplier"
    local = _local_lemmas(axes, summary)
    if summary.splits:
        return local
    return [
        *local,
        *_cited_blocks(axes, problem, summary.of_kind(*DRAWN["block"]), label),
        *_cliques(axes, problem, summary.of_kind(*DRAWN["clique"])),
        *_cells(axes, problem, summary.of_kind(*DRAWN["cell"])),
        *_clues(axes, problem, summary.of_kind(*DRAWN["clue"])),
    ]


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
    highest = max(fact.dual for fact in cited)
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


def _local_lemmas(axes: Axes, summary: ProofSummary) -> Legend:
    """Each is a faint patch with an outline, so a cell in many is darker."""
    legend: Legend = []
    for word, (kinds, colour) in LOCAL_LEMMAS.items():
        rooms = [fact.cells for fact in summary.of_kind(*kinds) if fact.cells]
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


def _cells(axes: Axes, problem: Problem, cited: Sequence[Fact]) -> Legend:
    if not cited:
        return []
    largest = max(3, 0.5 * maps.cell_width(axes))
    cells = [fact.cells[0] for fact in cited]
    widths = largest * _boldness(cited)
    maps.marks(axes, cells, widths, c=BLUE, marker="D", ec="white", linewidths=0.3, zorder=4)
    return [entry("cell to watch, with a multiplier", color=BLUE, marker="D", linewidth=0)]


def _clues(axes: Axes, problem: Problem, cited: Sequence[Fact]) -> Legend:
    if not cited:
        return []
    width = maps.cell_width(axes)
    cells = [fact.cells[0] for fact in cited]
    maps.marks(axes, cells, 0.8 * width, c="black", ec=ORANGE, linewidths=width / 14, zorder=4)
    return [
        entry("clue with a multiplier", marker="o", mfc="black", mec=ORANGE, ms=10, linewidth=0)
    ]
