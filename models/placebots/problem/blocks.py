"""Blocks along each direction, and maximal cliques of the conflict graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from placebots.jit import Buffer, kernel, view, zeros
from placebots.model.board import GRASS, WALL, Board, Cell
from placebots.model.rules import Step
from placebots.model.workload import workload


@dataclass(frozen=True)
class Runs:
    """Run r has the cells `cell[start[r]:start[r + 1]]`, each as `row * cols + col`.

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


def blocks_of(runs: Runs, reach: int | None) -> Iterator[list[int]]:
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
    """By Bron and Kerbosch's search with a pivot."""
    seen_by = {cell: set(others) for cell, others in conflicts.items()}
    found = []
    # A clique so far, the cells that may still join it, and those whose cliques are all found.
    stack: list[tuple[list[Cell], set[Cell], set[Cell]]] = []
    for cell, others in seen_by.items():
        later = {other for other in others if other > cell}
        stack.append(([cell], later, others - later))
        while stack:
            clique, joining, done = stack.pop()
            if not joining:
                if not done and len(clique) > 1:
                    found.append(tuple(sorted(clique)))
                continue
            pivot = _pivot(seen_by, joining, done)
            for member in joining - seen_by[pivot]:
                stack.append(([*clique, member], joining & seen_by[member], done & seen_by[member]))
                joining.remove(member)
                done.add(member)
    return tuple(sorted(found))


def _pivot(seen_by: Mapping[Cell, set[Cell]], joining: set[Cell], done: set[Cell]) -> Cell:
    """A cell that sees many of `joining`. On a long line the first one tried sees them all."""
    best = next(iter(joining))
    most = -1
    for cell in [*done, *joining]:
        count = len(joining & seen_by[cell])
        if count > most:
            best = cell
            most = count
        if most >= len(joining) - 1:
            break
    return best


def covering_cliques(seen_by: Mapping[int, set[int]]) -> list[list[int]]:
    """Each cell, and each two that see each other, lie in one of these. A cell sees itself."""
    unjoined = {cell: set(seen) for cell, seen in seen_by.items()}
    found = []
    for cell, partners in unjoined.items():
        while partners:
            clique = [cell]
            joining = seen_by[cell] - {cell}
            for member in [*sorted(partners, reverse=True), *sorted(joining)]:
                if member in joining:
                    clique.append(member)
                    joining &= seen_by[member]
                    joining.remove(member)
            for member in clique:
                unjoined[member].difference_update(clique)
            found.append(sorted(clique))
    return found
