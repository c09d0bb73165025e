"""Who sees whom: along lines, as pieces do, or by a table, as sensors do.

Both kinds give their blocks, and their sizes before any row is built. A new kind of sight needs
only a function `seen_from` for `TableSight`. A cell is `row * cols + col` here.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from placebots.jit import Buffer, kernel, view, zeros
from placebots.model.board import GRASS, WALL, Board, Cell
from placebots.model.rules import Rules, Step
from placebots.model.workload import workload

if TYPE_CHECKING:
    from placebots.arrays import Array

MAX_CROSSINGS = 32
MAX_RANKED = 100  # candidates for a clique
CLIQUE_SAMPLE = 16  # candidates by which the others are ranked
MAX_PAIRS_FOR_LINES = 300_000
OVERLAP_COST = 3  # cliques that share pairs are weak to branch on, and must save so much more
SAMPLE = 500  # cells from which a table's size is estimated
MOST_SAMPLED = 10**8  # cells that they may see together, if all see all


@dataclass(frozen=True)
class LineSight:
    """Robots see along the directions of their piece. A block is a stretch of one line."""

    board: Board
    rules: Rules

    @cached_property
    def runs(self) -> Mapping[str, "Runs"]:
        directions = self.rules.directions.items()
        return {name: find_runs(self.board, step, self.rules.wrap) for name, step in directions}

    def blocks(self) -> Mapping[str, Iterable[list[int]]]:
        """For each direction, an iterator over its blocks. Their cells are in order along them."""
        return {name: _blocks(runs, self.rules.laser_reach) for name, runs in self.runs.items()}

    def count_pairs(self) -> int:
        """An upper bound on the pairs that see each other; exact with no reach and no wrap."""
        reach = self.rules.laser_reach
        total = 0
        for runs in self.runs.values():
            lengths = Counter(end - begin for begin, end in pairwise(runs.start.tolist()))
            for length, count in lengths.items():
                ahead = min(reach or length, length - 1)
                if self.rules.wrap and reach is not None:
                    total += count * ahead * length
                else:
                    total += count * (ahead * length - ahead * (ahead + 1) // 2)
        return total

    def count_memberships(self) -> int:
        """An upper bound on the total size of the blocks."""
        once = self.board.open_cells * len(self.rules.directions)
        return once if self.rules.laser_reach is None else once + self.count_pairs()

    def crossings(self) -> list[Step] | None:
        """The offsets from a cell at which two of its blocks may cross, (0, 0) first.

        If they are few, a cell's watchers are its blocks' sums with a few corrections. Else None.
        """
        board, steps = self.board, self.rules.directions.values()
        if self.rules.laser_reach is not None:
            return None
        if not self.rules.wrap:
            slopes = {Fraction(right, down) if down else None for down, right in steps}
            return [(0, 0)] if len(slopes) == len(steps) else None
        laps: Counter[Step] = Counter()
        for down, right in steps:
            laps[0, 0] += 1
            row, col = down % board.rows, right % board.cols
            while row or col:
                laps[row, col] += 1
                row, col = (row + down) % board.rows, (col + right) % board.cols
        found = [offset for offset, count in laps.items() if count > 1]
        return found if len(found) <= MAX_CROSSINGS else None


@dataclass(frozen=True)
class TableSight:
    """Any symmetric relation, read one row at a time. Its blocks are an edge clique cover."""

    cells: "Sequence[int] | Array"
    seen_from: Callable[[int], "Array"]  # the cell itself and all that it sees, each once
    pairs: int | None = None  # that see each other, if that is known

    @cached_property
    def _cliques(self) -> list[list[int]]:
        return _clique_cover({int(at): set(self.seen_from(at).tolist()) for at in self.cells})

    def blocks(self) -> Mapping[str, Iterable[list[int]]]:
        """All in the one direction `sight`. This reads the whole table."""
        return {"sight": self._cliques}

    @cached_property
    def has_long_blocks(self) -> bool:
        """A graph's cliques are like lines: its rows are shorter through their sums."""
        if self.pairs is None or not len(self.cells) < self.pairs <= MAX_PAIRS_FOR_LINES:
            return False
        sizes = list(map(len, self._cliques))
        repeated = sum(size * (size - 1) // 2 for size in sizes) - self.pairs
        return (sum(sizes) + repeated) * (OVERLAP_COST if repeated else 1) < self.pairs

    def count_pairs(self) -> int:
        """An estimate from a seeded sample of cells; exact on a small map."""
        if self.pairs is not None:
            return self.pairs
        size = min(len(self.cells), SAMPLE, MOST_SAMPLED // max(1, len(self.cells)) + 10)
        sample = [self.cells[at] for at in random.Random(0).sample(range(len(self.cells)), size)]
        others = sum(len(self.seen_from(cell)) - 1 for cell in sample)
        return others * len(self.cells) // max(1, 2 * len(sample))

    def count_memberships(self) -> int:
        return len(self.cells) + 2 * self.count_pairs()

    def crossings(self) -> None:
        """Cliques overlap in no fixed pattern."""


def graph_sight(cells: Sequence[int], board: Board) -> TableSight:
    """A vertex sees its closed neighbourhood."""
    import numpy as np

    seen_from = cache(lambda at: np.array([at, *board.neighbours[at]]))
    return TableSight(cells, seen_from, len(board.edges or ()))


@dataclass(frozen=True)
class Runs:
    """Run r has the cells `cell[start[r]:start[r + 1]]`: a line from wall to wall.

    `distance` is each cell's number of steps from the head of its run. On a wrapped board a run
    that meets no wall is a ring, of `ring[r]` steps; for any other run that is 0.
    """

    start: Buffer
    cell: Buffer
    distance: Buffer
    ring: Buffer


def find_runs(board: Board, step: Step, wrap: bool) -> Runs:
    count = board.open_cells
    shape = board.rows, board.cols, *step, int(wrap)
    with workload(len(board.cells)):
        start = zeros(count + 1)
        cell = zeros(count)
        distance = zeros(count)
        ring = zeros(count)
        listed = zeros(len(board.cells), "B")
        runs = _trace(view(board.cells, "B"), shape, listed, start, cell, distance, ring)
    return Runs(start[: runs + 1], cell, distance, ring[:runs])


@kernel
def _trace(
    symbols: Buffer,
    shape: tuple[int, ...],
    listed: Buffer,
    start: Buffer,
    cell: Buffer,
    distance: Buffer,
    ring: Buffer,
) -> int:
    """From each open cell that is in no run yet, go back to the head of its run, then list it.

    The sweep is along rows or, for a slanted step, along diagonals, as in bipartite.py.
    """
    rows, cols, down, right, wrap = shape
    slant = int(down != 0 and right != 0)
    runs = count = 0
    for line in range(slant * (1 - cols), rows):
        top = max(line, 0)
        left = top - line
        for along in range(min(rows - top, cols - left) if slant else cols):
            row = top + slant * along
            col = left + along
            met = row * cols + col
            if symbols[met] == WALL or symbols[met] == GRASS or listed[met]:
                continue
            for way in (-1, 1):
                head = row * cols + col
                steps = 0
                while True:
                    at = row * cols + col
                    if way > 0 and symbols[at] != GRASS:
                        cell[count] = at
                        distance[count] = steps
                        listed[at] = 1
                        count += 1
                    steps += 1
                    next_row = row + way * down
                    next_col = col + way * right
                    if wrap:
                        next_row %= rows
                        next_col %= cols
                    if not (0 <= next_row < rows and 0 <= next_col < cols):
                        break
                    if symbols[next_row * cols + next_col] == WALL:
                        break
                    row, col = next_row, next_col
                    if row * cols + col == head:
                        ring[runs] = steps
                        break
            runs += 1
            start[runs] = count
    return runs


def _blocks(runs: Runs, reach: int | None) -> Iterator[list[int]]:
    """The largest parts of each run whose ends are within reach of each other."""
    cells = runs.cell.tolist()
    spans = pairwise(runs.start.tolist())
    if reach is None:
        for begin, end in spans:
            yield cells[begin:end]
        return
    distances = runs.distance.tolist()
    for (begin, end), ring in zip(spans, runs.ring.tolist(), strict=True):
        yield from _windows(cells[begin:end], distances[begin:end], ring, reach)


def _windows(run: list[int], distance: list[int], ring: int, reach: int) -> list[list[int]]:
    size = len(run)
    if ring:  # a window may go past the last cell, into a second lap
        run = run + run
        distance = distance + [steps + ring for steps in distance]
    ends = []
    end = 0
    for begin in range(size):
        while end < len(run) and distance[end] - distance[begin] <= reach:
            end += 1
        if end - begin >= size:
            return [run[begin : begin + size]]
        ends.append(end)
    # A window that ends where the one before it does lies inside that one.
    before = [ends[-1] - size, *ends]
    return [run[begin:end] for begin, end in enumerate(ends) if end > before[begin]]


def maximal_cliques(conflicts: Mapping[Cell, Sequence[Cell]]) -> tuple[tuple[Cell, ...], ...]:
    """Bron–Kerbosch with pivoting."""
    seen_by = {cell: set(others) for cell, others in conflicts.items()}
    found = []
    # A clique so far, the cells that may still join it, and those whose cliques are all found.
    stack: list[tuple[list[Cell], set[Cell], set[Cell]]] = []
    for cell, others in seen_by.items():
        later = {other for other in others if other > cell}
        stack.append(([cell], later, others - later))
        while stack:
            clique, candidates, done = stack.pop()
            if not candidates:
                if not done and len(clique) > 1:
                    found.append(tuple(sorted(clique)))
                continue
            pivot = _pivot(seen_by, candidates, done)
            for member in candidates - seen_by[pivot]:
                seen = seen_by[member]
                stack.append(([*clique, member], candidates & seen, done & seen))
                candidates.remove(member)
                done.add(member)
    return tuple(sorted(found))


def _pivot(seen_by: Mapping[Cell, set[Cell]], candidates: set[Cell], done: set[Cell]) -> Cell:
    """A cell that sees many of `candidates`. On a long line the first one tried sees them all."""
    best = next(iter(candidates))
    most = -1
    for cell in [*done, *candidates]:
        count = len(candidates & seen_by[cell])
        if count > most:
            best = cell
            most = count
        if most >= len(candidates) - 1:
            break
    return best


def _clique_cover(seen_by: Mapping[int, set[int]]) -> list[list[int]]:
    """Greedy cliques that cover every cell, and every pair that sees each other.

    A clique grows from an uncovered pair, first by the cells that see most of the other candidates.
    So it finds the lines of a graph that has some.
    """
    uncovered = {cell: set(seen) for cell, seen in seen_by.items()}
    found = []
    for cell, partners in uncovered.items():
        for partner in sorted(partners, reverse=True):
            if partner not in partners:
                continue
            clique = {cell, partner}
            candidates = (seen_by[cell] & seen_by[partner]) - clique
            ranked = [*(candidates & partners), *(candidates - partners)]
            if len(ranked) <= MAX_RANKED:
                ranked.sort(reverse=True)
                sample = set(ranked[:: 1 + len(ranked) // CLIQUE_SAMPLE])
                ranked.sort(key=lambda each: (-len(sample & seen_by[each]), each not in partners))
            for member in ranked:
                if member in candidates and not uncovered[member].isdisjoint(clique):
                    clique.add(member)
                    candidates &= seen_by[member]
            for member in clique:
                uncovered[member] -= clique
            found.append(sorted(clique))
    return found
