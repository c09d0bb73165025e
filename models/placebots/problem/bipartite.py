"""The blocks of two crossing directions as a bipartite graph, in int32 arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

from placebots.jit import Buffer, filled, kernel, view, zeros
from placebots.model.board import GRASS, PIN, WALL, Board, Cells
from placebots.model.rules import Step
from placebots.model.workload import workload
from placebots.problem.sight import find_runs

# The pairs of steps that `_label` sweeps in one pass, and its `slant` for each.
SLANTS = {((0, 1), (1, 0)): 0, ((1, 1), (1, -1)): 1}


@dataclass(frozen=True)
class Graph:
    """Left nodes are the blocks of the first direction, right nodes those of the second.

    Left node u has the edges `start[u]` up to `start[u + 1]`. Edge e is the open cell `cell[e]`,
    and joins `source[e]` to `target[e]`. Right node v begins at the cell `head[v]`.
    """

    board: Board
    directions: tuple[str, ...]
    start: Buffer
    source: Buffer
    target: Buffer
    cell: Buffer
    head: Buffer

    @property
    def lefts(self) -> int:
        return len(self.start) - 1

    @property
    def rights(self) -> int:
        return len(self.head)

    def placement(self, owner: Buffer) -> Cells:
        """The cells of a matching that gives each right node its left node, or -1."""
        robots = zeros(self.lefts + 1)
        count = _matched_cells(self.source, self.target, self.cell, owner, robots)
        return Cells(robots[:count].tobytes(), self.board.cols)


def bipartite(board: Board, directions: Mapping[str, Step], wrap: bool = False) -> Graph:
    """The graph of two directions. Reach plays no part."""
    first, second = directions.values()
    with workload(len(board.cells)):
        if wrap or (first, second) not in SLANTS:
            arrays = _joined_runs(board, first, second, wrap)
        else:
            arrays = _swept(board, SLANTS[first, second])
    return Graph(board, tuple(directions), *arrays)


def _swept(board: Board, slant: int) -> tuple[Buffer, ...]:
    cells = view(board.cells, "B")
    room = _count_open(cells) + 2  # pages that the labelling never writes are never allocated
    buffers = [zeros(room) for _ in range(5)]
    crossing = filled(board.rows + board.cols, -1)
    lefts, rights, edges = _label(cells, board.rows, board.cols, slant, crossing, *buffers)
    start, source, target, cell, head = buffers
    return start[: lefts + 1], source[:edges], target[:edges], cell[:edges], head[:rights]


def _joined_runs(board: Board, first: Step, second: Step, wrap: bool) -> tuple[Buffer, ...]:
    lefts = find_runs(board, first, wrap)
    rights = find_runs(board, second, wrap)
    source = zeros(len(lefts.cell))
    target = zeros(len(lefts.cell))
    head = zeros(len(rights.ring))
    right_at = zeros(len(board.cells))
    _join(lefts.start, lefts.cell, rights.start, rights.cell, right_at, source, target, head)
    return lefts.start, source, target, lefts.cell, head


def without_settled_cells(graph: Graph) -> Board:
    """The board with grass on every cell that shares a block with a pinned robot."""
    board = graph.board
    symbols = zeros(len(board.cells), "B")
    memoryview(symbols)[:] = board.cells
    pinned_left = zeros(graph.lefts, "B")
    pinned_right = zeros(graph.rights, "B")
    _settle(graph.source, graph.target, graph.cell, pinned_left, pinned_right, symbols)
    return Board(board.rows, board.cols, symbols.tobytes())


@kernel
def _count_open(cells: Buffer) -> int:
    count = 0
    for at in range(len(cells)):
        count += (cells[at] != WALL) & (cells[at] != GRASS)
    return count


@kernel
def _label(
    cells: Buffer,
    rows: int,
    cols: int,
    slant: int,
    crossing: Buffer,
    start: Buffer,
    source: Buffer,
    target: Buffer,
    cell: Buffer,
    head: Buffer,
) -> tuple[int, int, int]:
    """Sweep the lines of the first direction; `crossing` has each crossing line's open block.

    Both loops write their next free slots every time, and move on from them only when they must.
    That spares the branches, which a random map makes unpredictable.
    """
    lefts = rights = edges = 0
    stride = 1 + slant * cols
    for line in range(slant * (1 - cols), rows):
        row = max(line, 0)
        col = row - line
        origin = row * cols + col
        key = col + slant * row
        # List the open cells: for now, their step along the line and the walls before them.
        first = edges
        walls = 0
        for step in range(min(rows - row, cols - col) if slant else cols):
            symbol = cells[origin + step * stride]
            wall = symbol == WALL
            crossing[key + (step << slant)] |= -int(wall)
            cell[edges] = step
            target[edges] = walls
            walls += wall
            edges += (not wall) & (symbol != GRASS)
        walls = -1
        for edge in range(first, edges):
            step = cell[edge]
            start[lefts] = edge
            lefts += target[edge] != walls
            walls = target[edge]
            source[edge] = lefts - 1
            right = crossing[key + (step << slant)]
            begins = right < 0
            right += begins * (rights + 1)
            cell[edge] = head[rights] = origin + step * stride
            target[edge] = crossing[key + (step << slant)] = right
            rights += begins
    start[lefts] = edges
    return lefts, rights, edges


@kernel
def _join(
    left_start: Buffer,
    left_cell: Buffer,
    right_start: Buffer,
    right_cell: Buffer,
    right_at: Buffer,
    source: Buffer,
    target: Buffer,
    head: Buffer,
) -> None:
    for right in range(len(head)):
        head[right] = right_cell[right_start[right]]
        for place in range(right_start[right], right_start[right + 1]):
            right_at[right_cell[place]] = right
    for left in range(len(left_start) - 1):
        for edge in range(left_start[left], left_start[left + 1]):
            source[edge] = left
            target[edge] = right_at[left_cell[edge]]


@kernel
def _settle(
    source: Buffer,
    target: Buffer,
    cell: Buffer,
    pinned_left: Buffer,
    pinned_right: Buffer,
    symbols: Buffer,
) -> None:
    for edge in range(len(cell)):
        if symbols[cell[edge]] == PIN:
            pinned_left[source[edge]] = pinned_right[target[edge]] = 1
    for edge in range(len(cell)):
        if pinned_left[source[edge]] or pinned_right[target[edge]]:
            symbols[cell[edge]] = GRASS


@kernel
def _matched_cells(
    source: Buffer, target: Buffer, cell: Buffer, owner: Buffer, robots: Buffer
) -> int:
    """On a wrapped board two blocks may cross twice; then the first crossing takes the robot."""
    count = 0
    served = -1
    for edge in range(len(cell)):
        left = source[edge]
        takes = (owner[target[edge]] == left) & (left != served)
        robots[count] = cell[edge]
        count += takes
        served = left if takes else served
    return count
