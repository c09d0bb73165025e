"""A path of cells as straight strokes, which break where it crosses a joined edge."""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot

from placebots.values.board import Cell
from placebots.values.pieces import Step

Point = tuple[float, float]  # x, y
Stroke = tuple[Point, Point]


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
