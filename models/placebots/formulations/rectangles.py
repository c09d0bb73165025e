"""Cutting planes for rooks and bishops that must watch every cell.

Say that each block of a set A crosses each of a set B in a cell that must be watched. If one block
of A is empty, all of B hold a robot. So all of A do, or all of B, and

    Σ over cells c of  max([c in A] / |A|, [c in B] / |B|) · x(c)  ≥  1.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
import pulp

from placebots.arrays import Array
from placebots.model.board import Cell
from placebots.problem import Block, Problem

MIN_VIOLATION = 0.005


@dataclass(frozen=True)
class Room:
    """Blocks of two directions that all cross."""

    across: Sequence[Block]
    down: Sequence[Block]
    crossings: Sequence[Sequence[Cell]]


def separate_rectangles(
    lp: pulp.LpProblem,
    x: Mapping[Cell, pulp.LpVariable],
    point: Mapping[Cell, float],
    problem: Problem,
) -> None:
    """In each room, add the inequality that the point violates most."""
    if not problem.goal.watches_every_cell:
        return
    load = {block: sum(point[cell] for cell in block) for block in problem.lines}
    rooms = (_most_violated(room, point, load) for room in _rooms(problem))
    for across, down in dict.fromkeys(filter(None, rooms)):
        # Times |A|·|B|. The smaller side comes last, since its coefficient is the larger.
        larger, smaller = sorted([across, down], key=len, reverse=True)
        terms = {x[cell]: len(smaller) for block in larger for cell in block}
        terms |= {x[cell]: len(larger) for block in smaller for cell in block}
        name = f"rectangle_{len(across)}x{len(down)}_{lp.numConstraints()}"
        lp += pulp.LpAffineExpression(terms) >= len(across) * len(down), name


@lru_cache(maxsize=1)
def _rooms(problem: Problem) -> list[Room]:
    """For every two blocks of a direction: all that cross both, and all that cross all of those."""
    blocks = problem.lines
    numbers = defaultdict(list)
    for number, block in enumerate(blocks):
        for cell in block:
            numbers[cell].append(number)
    crossing: dict[int, dict[int, Cell]] = defaultdict(dict)
    for cell in filter(problem.demands.get, problem.cells):
        one, other = numbers[cell]
        crossing[one][other] = crossing[other][one] = cell

    # Of the blocks with the same crossings, one stands for all.
    neighbours = {block: frozenset(crossed) for block, crossed in crossing.items()}
    sides: set[frozenset[int]] = set()
    for crossed in set(neighbours.values()):
        kinds = {neighbours[block] for block in crossed}
        sides.update(one & other for one, other in combinations_with_replacement(kinds, 2))
    rooms = set()
    for side in sides:
        opposite = frozenset.intersection(*(neighbours[block] for block in side))
        if min(len(side), len(opposite)) > 1:
            rooms.add(tuple(sorted([tuple(sorted(side)), tuple(sorted(opposite))])))
    return [
        Room(
            [blocks[one] for one in across],
            [blocks[other] for other in down],
            [[crossing[one][other] for other in down] for one in across],
        )
        for across, down in sorted(rooms)
    ]


def _most_violated(
    room: Room, point: Mapping[Cell, float], load: Mapping[Block, float]
) -> tuple[tuple[Block, ...], tuple[Block, ...]] | None:
    """Try the a lightest blocks of one side with the b lightest of the other, for all a and b."""
    across_loads = np.array([load[block] for block in room.across])
    down_loads = np.array([load[block] for block in room.down])
    if max(across_loads.min(), down_loads.min()) > 1 - MIN_VIOLATION:
        return None
    across, down = across_loads.argsort(kind="stable"), down_loads.argsort(kind="stable")
    shared = np.array([[point[cell] for cell in row] for row in room.crossings])[across][:, down]
    a = np.arange(1, len(across) + 1)[:, None]
    b = np.arange(1, len(down) + 1)
    totals: Array = across_loads[across].cumsum()[:, None] / a + down_loads[down].cumsum() / b
    totals -= shared.cumsum(0).cumsum(1) / np.maximum(a, b)
    if totals.min() > 1 - MIN_VIOLATION:
        return None
    last_across, last_down = np.unravel_index(totals.argmin(), totals.shape)
    return (
        tuple(room.across[at] for at in sorted(across[: last_across + 1])),
        tuple(room.down[at] for at in sorted(down[: last_down + 1])),
    )
