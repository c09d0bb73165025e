"""Rectangles, for rows that ask for a robot in one of two blocks.

Say that there is such a row for each block of a set A with each of a set B. If one block of A is
empty, all of B hold a robot. So all of A do, or all of B, and with a = |A| ≤ b = |B|

    b · (robots in A) + a · (robots in B but not in A)  ≥  a · b.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, entries
from placebots.jit import compiled, subroutine
from placebots.mip.cutpool import Branch, Cuts, DualBound, ExplicitProof, Origin, Step, cuts_from
from placebots.mip.parameters import CUTS
from placebots.mip.separation import Query
from placebots.mip.system import System

HEAVY = 1.5  # a block with so many robots is left out


class _Crossings(NamedTuple):
    """For each block in turn, the blocks that it crosses, with the row and the cell they share."""

    start: Array
    length: Array  # of each block
    block: Array
    other: Array
    row: Array
    cell: Array  # -1 where no robot may stand


class _Grid(NamedTuple):
    """The blocks that might join a seed on its two sides, and how each two of them cross."""

    blocks: Array  # the first side's, then the second's
    first: int  # how many the first side has
    crossing: Array  # for each of the first side with each of the second; -1 for none
    is_in: Array


def rectangles(query: Query) -> Cuts | None:
    system, random = query.system, query.random
    if (crossings := system.once(_crossings)) is None:
        return None
    loads = query.point[system.variables :].astype(float)
    robots = np.append(query.point[: system.variables], 0.0)[crossings.cell]
    # A violated rectangle has a block on each side that holds less than one robot.
    lack = 1 - np.maximum(loads[crossings.block], loads[crossings.other])
    seeds = np.flatnonzero(
        (lack > CUTS.rectangle_min_violation) & (crossings.block < crossings.other)
    )
    crossed = np.diff(crossings.start)
    area = crossed[crossings.block[seeds]] * crossed[crossings.other[seeds]]
    chance = (lack + robots)[seeds] / area  # so that a hall does not crowd out the rooms
    seeds = seeds[np.argsort(random.exponential(size=len(seeds)) / chance)]
    until = query.limits.work + CUTS.rectangle_min_work
    until += CUTS.rectangle_work_per_crossing * len(crossings.row)
    times_held = np.zeros(len(system.rhs), np.int64)
    place = np.full(system.sums, -1)
    found = {}
    for seed in seeds[: int(CUTS.rectangle_seeds * system.sums)].tolist():
        if query.limits.work > until:
            break
        if times_held[crossings.row[seed]] < CUTS.rectangle_repeats:
            grid = _grid_around(crossings, loads, seed, place)
            _complete(grid, loads, random.uniform(0, 1))
            query.limits.work += 2e-5 + 1e-8 * grid.crossing.size + 3e-9 * len(grid.blocks) ** 2
            violation = 1 - _tighten(grid, loads, robots)
            times_held[crossings.row[seed]] += 1
            if violation > CUTS.rectangle_min_violation:
                inner = grid.crossing[grid.is_in[: grid.first]][:, grid.is_in[grid.first :]]
                times_held[crossings.row[inner]] += 1
                worth = CUTS.rectangle_terms_per_robot * violation * min(inner.shape)
                if _terms(crossings, inner) < CUTS.rectangle_free_terms + worth:
                    found[np.sort(grid.blocks[grid.is_in]).tobytes()] = inner
    query.limits.work += 1e-4 * len(found)
    return cuts_from([_cut(system, crossings, inner) for inner in found.values()], len(query.point))


def _crossings(system: System) -> _Crossings | None:
    """From the rows `cell − one sum − another ≤ −1`. A block with a pin needs no cut."""
    if not system.sums:
        return None
    direct, through = system.matrix[:, : system.variables], system.matrix[:, system.variables :]
    has_pin = system.blocks @ system.pinned.astype(np.int64)
    is_pair = (np.diff(through.indptr) == 2) & (through.sum(axis=1) == -2) & (system.rhs == -1)
    cells = np.diff(direct.indptr)
    is_pair &= (cells <= 1) & (direct.sum(axis=1) == cells)
    rows = np.flatnonzero(is_pair & (through @ has_pin == 0))
    if not len(rows):
        return None
    pairs = np.sort(through[rows].indices.reshape(-1, 2)).astype(np.int64)
    distinct = np.unique(pairs @ [system.sums, 1], return_index=True)[1]
    rows, (one, other) = rows[distinct], pairs[distinct].T
    cells = direct[rows] @ np.arange(1, system.variables + 1) - 1
    block, other = np.concatenate([one, other]), np.concatenate([other, one])
    order = np.argsort(block, kind="stable")
    start = np.searchsorted(block[order], np.arange(system.sums + 1))
    both_ways = block, other, np.tile(rows, 2), np.tile(cells, 2)
    return _Crossings(start, np.diff(system.blocks.indptr), *(each[order] for each in both_ways))


def _cut(system: System, crossings: _Crossings, inner: Array) -> tuple[Array, Array, int, Origin]:
    one, other = crossings.block[inner[:, 0]], crossings.other[inner[0]]
    if len(one) > len(other):
        one, other, inner = other, one, inner.T
    divisor = math.gcd(len(one), len(other))
    a, b = len(one) // divisor, len(other) // divisor
    cells = crossings.cell[inner]
    cells = cells[cells >= 0]
    columns = np.concatenate([cells, system.variables + one, system.variables + other])
    coefficients = np.repeat([a, -b, -a], [len(cells), len(one), len(other)])
    steps = partial(_steps, system, one, crossings.row[inner], a, b)
    origin = ExplicitProof("rectangles", steps, _terms(crossings, inner))
    return columns, coefficients, -len(one) * b, origin


def _terms(crossings: _Crossings, inner: Array) -> int:
    """Each block of A has a leaf that adds up the cells of B, and the form takes some more."""
    a, b = sorted([crossings.block[inner[:, 0]], crossings.other[inner[0]]], key=len)
    return (len(a) + 8) * int(crossings.length[b].sum())


def _steps(system: System, blocks: Array, rows: Array, a: int, b: int) -> list[Step]:
    """Each block of A in turn is empty, and then its rows prove the cut; or else none is."""
    rhs = -len(blocks) * b
    steps: list[Step] = []
    for depth, block in enumerate(blocks.tolist()):
        steps.append(Branch(entries(system.blocks, block), 0))
        steps.append(DualBound(rows[depth], np.full(rows.shape[1], a), [(depth, -rhs)], 1, rhs))
    nothing = np.zeros(0, np.int64)
    return [*steps, DualBound(nothing, nothing, [(at, b) for at in range(len(blocks))], 1, rhs)]


@compiled
def _grid_around(crossings: _Crossings, loads: Array, seed: int, place: Array) -> _Grid:
    """The seed's own two blocks come first on their sides. `place` is all -1, before and after."""
    start, other = crossings.start, crossings.other
    ends = crossings.block[seed], other[seed]
    blocks = np.empty(len(place), np.int64)
    count = first = 0
    for side in range(2):
        first = count
        blocks[count] = ends[side]
        count += 1
        for block in other[start[ends[1 - side]] : start[ends[1 - side] + 1]]:
            if block != ends[side] and loads[block] < HEAVY:
                blocks[count] = block
                count += 1
    for at in range(first, count):
        place[blocks[at]] = at - first
    crossing = np.full((first, count - first), -1)
    for at in range(first):
        for entry in range(start[blocks[at]], start[blocks[at] + 1]):
            if place[other[entry]] >= 0:
                crossing[at, place[other[entry]]] = entry
    for at in range(first, count):
        place[blocks[at]] = -1
    return _Grid(blocks[:count], first, crossing, np.ones(count, np.bool_))


@subroutine
def _opposite(grid: _Grid, at: int) -> tuple[int, Array]:
    """Where the other side begins, and how this block crosses each of its blocks."""
    if at < grid.first:
        return grid.first, grid.crossing[at, :]
    return 0, grid.crossing[:, at - grid.first]


@compiled
def _complete(grid: _Grid, loads: Array, weight_of_load: float) -> None:
    """Drop blocks until all the rest cross: those first that miss the most, and the heaviest."""
    blocks, first, crossing, is_in = grid
    missed = np.zeros(len(blocks))
    for one in range(first):
        for other in range(first, len(blocks)):
            missed[one] += crossing[one, other - first] < 0
            missed[other] += crossing[one, other - first] < 0
    sizes = np.array([first, len(blocks) - first])
    while True:
        worst, highest = -1, -1.0
        for at in range(len(blocks)):
            if is_in[at] and missed[at] > 0:
                score = missed[at] / sizes[int(at < first)] + weight_of_load * loads[blocks[at]]
                if score > highest:
                    worst, highest = at, score
        if worst < 0:
            return
        is_in[worst] = False
        sizes[int(worst >= first)] -= 1
        begin, crossed = _opposite(grid, np.int64(worst))
        for other in range(len(crossed)):
            missed[begin + other] -= crossed[other] < 0


@compiled
def _tighten(grid: _Grid, loads: Array, robots: Array) -> float:
    """Drop blocks greedily, keep the best rectangle met, and return its left side over a · b."""
    blocks, first, crossing, is_in = grid
    shared = np.zeros(len(blocks))  # of each block's robots, those on the other side too
    sizes, held = np.zeros(2), np.zeros(2)  # each side's blocks and robots
    in_both = 0.0
    for at in range(len(blocks)):
        sizes[int(at >= first)] += is_in[at]
        held[int(at >= first)] += is_in[at] * loads[blocks[at]]
        for other in range(first, len(blocks) if is_in[at] and at < first else 0):
            robot = is_in[other] * robots[crossing[at, other - first]]
            shared[at] += robot
            shared[other] += robot
            in_both += robot
    dropped = np.empty(len(blocks), np.int64)
    best_count, best_worth, best_side = 0, 0.0, 1.0
    for count in range(len(blocks)):
        side = held[0] / sizes[0] + held[1] / sizes[1] - in_both / max(sizes[0], sizes[1])
        worth = (1 - side) * min(sizes[0], sizes[1]) ** 0.5
        if worth > best_worth:
            best_count, best_worth, best_side = count, worth, side
        worst, least = -1, math.inf
        for at in range(len(blocks)):
            own = int(at >= first)
            if is_in[at] and sizes[own] > 1:
                a, b = sizes[own] - 1, sizes[1 - own]
                without = (held[own] - loads[blocks[at]]) / a + held[1 - own] / b
                without -= (in_both - shared[at]) / max(a, b)
                if without < least:
                    worst, least = at, without
        if worst < 0:
            is_in[dropped[best_count:count]] = True
            break
        is_in[worst] = False
        dropped[count] = worst
        in_both -= shared[worst]
        sizes[int(worst >= first)] -= 1
        held[int(worst >= first)] -= loads[blocks[worst]]
        begin, crossed = _opposite(grid, np.int64(worst))
        for other in range(len(crossed)):
            shared[begin + other] -= robots[crossed[other]]
    return best_side
