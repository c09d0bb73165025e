"""The panel that shows the bipartite graph with its matching."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from placebots.draw import BLUE, ORANGE, Key, entry
from placebots.formats.captions import brief
from placebots.reduction import naming
from placebots.reduction.arrays import Array
from placebots.reduction.grounds import Grounds
from placebots.reduction.problem import Problem
from placebots.values.board import Cell

# The most nodes on one side that still get each of these.
LABELLED = 26  # names
DRAWN = 60  # nodes and lines; beyond that a thicket would show nothing, but a matrix does

GREY = "#aaaaaa"


def graph(axes: Axes, problem: Problem, placement: Sequence[Cell], grounds: Grounds) -> Key:
    ends = naming.ends(problem)
    edges = np.array(list(ends.values()), int).reshape(-1, 2)
    matched = np.array([ends[cell] for cell in placement], int).reshape(-1, 2)
    if _longer_side(problem) > DRAWN:
        return _matrix(axes, problem, edges, matched)
    return _nodes_and_lines(axes, problem, edges, matched, grounds)


def _longer_side(problem: Problem) -> int:
    return max(problem.graph.lefts, problem.graph.rights)


def _side_names(problem: Problem) -> list[str]:
    return [f"{direction} blocks" for direction in problem.rules.directions]


def _matrix(axes: Axes, problem: Problem, edges: Array, matched: Array) -> Key:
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
    axes: Axes, problem: Problem, edges: Array, matched: Array, grounds: Grounds
) -> Key:
    most = _longer_side(problem)
    counts = problem.graph.lefts, problem.graph.rights
    spots = np.array([(x, (at + 0.5) / counts[x]) for x in (0, 1) for at in range(counts[x])])
    axes.add_collection(LineCollection(list(spots[edges]), colors=GREY, lw=min(1, 20 / most)))
    axes.add_collection(LineCollection(list(spots[matched]), colors="k", lw=min(2.6, 50 / most)))
    prices = grounds.block_prices
    for number, name in enumerate(naming.labels(problem)):
        if number in prices and not grounds.is_cover:
            name += f": {brief(prices[number])}"
        _node(axes, spots[number], name, number in prices, most)
    axes.set(xlim=(-0.3, 1.3), ylim=(1, 0), yticks=[], frame_on=False)
    axes.set_xticks([0, 1], _side_names(problem), size=9)
    axes.tick_params(length=0)
    return [
        entry("open cell as an edge", color=GREY, linewidth=1),
        entry("robot as an edge", color="black", linewidth=2.6),
    ]


def _node(axes: Axes, spot: Array, name: str, is_priced: bool, most: int) -> None:
    x, y = spot
    is_left = x == 0
    colour = BLUE if is_left else ORANGE
    marker, face = ("s", colour) if is_priced else ("o", "white")
    axes.plot(x, y, marker, markersize=min(11, 170 / most), mec=colour, mfc=face)
    if most <= LABELLED:
        axes.text(
            x - 0.07 if is_left else x + 0.07,
            y,
            name,
            ha="right" if is_left else "left",
            va="center",
            size=min(10, 190 / most),
            weight="bold" if is_priced else "normal",
        )
