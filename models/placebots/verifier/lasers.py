"""Walking the raw map."""

from placebots.board import GRASS, WALL, Board, Cell, Cells
from placebots.compiled import Buffer, kernel, view
from placebots.rules import Rules

STRAIGHT = {"row": (0, 1), "column": (1, 0)}
SLANTED = {"diagonal": (1, 1), "antidiagonal": (1, -1)}
STEPS = {"rook": STRAIGHT, "bishop": SLANTED, "queen": STRAIGHT | SLANTED}


class Rejected(Exception):
    """A placement or a certificate is false or malformed."""


def brief(data: object) -> str:
    text = repr(data)
    return text if len(text) <= 60 else f"{text[:57]}..."


def read_cell(board: Board, cell: object) -> Cell:
    match cell:
        case [row, col] if type(row) is int and type(col) is int:
            if 0 <= row < board.rows and 0 <= col < board.cols:
                return row, col
            raise Rejected(f"cell {brief((row, col))} is outside the map")
    raise Rejected(f"{brief(cell)} is not a cell, which is a pair of whole numbers")


def read_cells(board: Board, cells: object) -> Cells:
    """Untrusted data as cells that all lie on the map."""
    if isinstance(cells, Cells):
        if cells.cols != board.cols or not _within(view(cells.packed), len(board.cells)):
            raise Rejected("a cell is outside the map")
        return cells
    if not isinstance(cells, list | tuple):
        raise Rejected(f"{brief(cells)} is not a list of cells")
    return Cells.of((read_cell(board, cell) for cell in cells), board.cols)


def reach(board: Board, rules: Rules) -> int:
    return rules.reach or board.rows + board.cols


def light(board: Board, sources: Cells, step: Cell, length: int, lit: Buffer) -> None:
    """Mark each source, and up to `length` cells that its laser crosses going by `step`."""
    cells = view(board.cells, "B")
    _light(cells, board.rows, board.cols, view(sources.packed), *step, length, lit)


def light_all_ways(board: Board, rules: Rules, sources: Cells, lit: Buffer) -> None:
    for down, right in STEPS[rules.piece].values():
        light(board, sources, (down, right), reach(board, rules), lit)
        light(board, sources, (-down, -right), reach(board, rules), lit)


def first_dark(board: Board, lit: Buffer) -> Cell | None:
    """An open cell that is not marked."""
    at = _first_dark(view(board.cells, "B"), lit)
    return None if at < 0 else divmod(at, board.cols)


@kernel
def _within(indexes: Buffer, size: int) -> bool:
    outside = 0
    for at in indexes:
        outside += at < 0 or at >= size
    return outside == 0


@kernel
def _light(
    cells: Buffer,
    rows: int,
    cols: int,
    sources: Buffer,
    down: int,
    right: int,
    length: int,
    lit: Buffer,
) -> None:
    for source in sources:
        row, col = source // cols, source % cols
        for _ in range(length + 1):
            if not (0 <= row < rows and 0 <= col < cols) or cells[row * cols + col] == WALL:
                break
            lit[row * cols + col] = 1
            row += down
            col += right


@kernel
def _first_dark(cells: Buffer, lit: Buffer) -> int:
    for at in range(len(cells)):
        # `&` and not `and`: one branch, never taken, in place of three that follow the map.
        if (lit[at] == 0) & (cells[at] != WALL) & (cells[at] != GRASS):
            return at
    return -1
