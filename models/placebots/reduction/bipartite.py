"""The blocks of two crossing directions as a bipartite graph, in int32 arrays."""

from dataclasses import dataclass

from placebots.compiled import Buffer, filled, kernel, view, zeros
from placebots.values.board import GRASS, WALL, Board, Cells

DIRECTIONS = {"rook": ("row", "column"), "bishop": ("diagonal", "antidiagonal")}


@dataclass(frozen=True)
class Graph:
    """Left nodes are the blocks of the first direction, right nodes those of the second.

    Left node u has the edges `start[u]` up to `start[u + 1]`. Edge e is the open cell `cell[e]`,
    and joins `source[e]` to `target[e]`. Right node v begins at the cell `head[v]`.
    """

    board: Board
    directions: tuple[str, str]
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


def bipartite(board: Board, piece: str) -> Graph:
    cells = view(board.cells, "B")
    room = _count_open(cells) + 2  # pages that the labelling never writes are never allocated
    start, source, target, cell, head = buffers = [zeros(room) for _ in range(5)]
    crossing = filled(board.rows + board.cols, -1)
    lefts, rights, edges = _label(
        cells, board.rows, board.cols, int(piece == "bishop"), crossing, *buffers
    )
    arrays = start[: lefts + 1], source[:edges], target[:edges], cell[:edges], head[:rights]
    return Graph(board, DIRECTIONS[piece], *arrays)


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
        origin, key = row * cols + col, col + slant * row
        # List the open cells: for now, their step along the line and the walls before them.
        first, walls = edges, 0
        for step in range(min(rows - row, cols - col) if slant else cols):
            symbol = cells[origin + step * stride]
            wall = symbol == WALL
            crossing[key + (step << slant)] |= -int(wall)
            cell[edges], target[edges] = step, walls
            walls += wall
            edges += (not wall) & (symbol != GRASS)
        walls = -1
        for edge in range(first, edges):
            step = cell[edge]
            start[lefts] = edge
            lefts += target[edge] != walls
            walls, source[edge] = target[edge], lefts - 1
            right = crossing[key + (step << slant)]
            begins = right < 0
            right += begins * (rights + 1)
            cell[edge] = head[rights] = origin + step * stride
            target[edge] = crossing[key + (step << slant)] = right
            rights += begins
    start[lefts] = edges
    return lefts, rights, edges


@kernel
def _matched_cells(
    source: Buffer, target: Buffer, cell: Buffer, owner: Buffer, robots: Buffer
) -> int:
    count = 0
    for edge in range(len(cell)):
        robots[count] = cell[edge]
        count += owner[target[edge]] == source[edge]
    return count
