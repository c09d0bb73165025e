"""The panel that shows the bipartite graph with its matching."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from placebots.draw import BLUE, ORANGE
from placebots.formats.answers import plain
from placebots.reduction import naming
from placebots.reduction.problem import Problem
from placebots.values.board import Cell
from placebots.values.numbers import exact

# The most nodes on one side that are still labelled, or still drawn as nodes.
LABELLED, DRAWN = 26, 60


def as_matrix(problem: Problem) -> bool:
    """A thicket of lines would show nothing, but its adjacency matrix does."""
    shape = problem.graph
    return max(shape.lefts, shape.rights) > DRAWN


def graph(
    axes: Axes,
    problem: Problem,
    placement: Sequence[Cell],
    prices: Mapping[int, Fraction],
    priced: bool,
) -> None:
    shape, ends = problem.graph, naming.ends(problem.blocks)
    edges = np.array(list(ends.values()), int).reshape(-1, 2)
    matched = np.array([ends[cell] for cell in placement if cell in ends], int).reshape(-1, 2)
    first, second = (f"{name} blocks" for name in problem.rules.directions)
    most = max(shape.lefts, shape.rights, 1)
    if as_matrix(problem):
        for pairs, colour, size in ((edges, "#b5b5b5", 1.5), (matched, "black", 2.5)):
            lefts, rights = pairs[:, 0] + 1, pairs[:, 1] + 1 - shape.lefts
            axes.scatter(rights, lefts, size, colour, linewidths=0, rasterized=len(edges) > 5000)
        axes.set(xlabel=second, ylabel=first, box_aspect=1)
        axes.tick_params(labelsize=8, colors="#555555")
        axes.invert_yaxis()
        return
    heights = [(np.arange(count) + 0.5) / max(count, 1) for count in (shape.lefts, shape.rights)]
    spots = np.column_stack([np.repeat([0, 1], [shape.lefts, shape.rights]), np.concat(heights)])
    axes.add_collection(LineCollection(list(spots[edges]), colors="#aaaaaa", lw=min(1, 20 / most)))
    axes.add_collection(
        LineCollection(list(spots[matched]), colors="black", lw=min(2.6, 50 / most))
    )
    for number, (name, (x, y)) in enumerate(zip(naming.labels(problem), spots, strict=True)):
        colour, chosen = ORANGE if x else BLUE, number in prices
        marker, face = ("s", colour) if chosen else ("o", "white")
        axes.plot(x, y, marker, ms=min(11, 170 / most), mec=colour, mfc=face)
        if most <= LABELLED:
            name += f": {plain(exact(prices[number]))}" if chosen and priced else ""
            place = {"ha": "left" if x else "right", "va": "center", "size": min(10, 190 / most)}
            axes.text(x + (0.07 if x else -0.07), y, name, place, weight="bold" if chosen else None)
    axes.set(xlim=(-0.3, 1.3), ylim=(1, 0), yticks=[], box_aspect=1, frame_on=False)
    axes.set_xticks([0, 1], [first, second], size=9)
    axes.tick_params(length=0)
