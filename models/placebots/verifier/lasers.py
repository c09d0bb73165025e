"""Walking the raw map."""

from placebots.compiled import Buffer, kernel, view, zeros
from placebots.values.board import GRASS, WALL, Board, Cell, Cells
from placebots.values.rules import Rules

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
    dark = zeros(len(lit), "B")
    _darken(view(board.cells, "B"), lit, dark)
    at = dark.tobytes().find(1)
    return None if at < 0 else divmod(at, board.cols)


@kernel
def _within(indexes: Buffer, size: int) -> bool:
    inside = True
    for number in range(len(indexes)):
        inside &= (indexes[number] >= 0) & (indexes[number] < size)
    return inside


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
    for at in sources:
        row, col = divmod(at, cols)
        steps = min(length, rows - 1 - row if down > 0 else row if down else length)
        steps = min(steps, cols - 1 - col if right > 0 else col if right else steps)
        for _ in range(steps + 1):
            if cells[at] == WALL:
                break
            lit[at] = 1
            at += down * cols + right


@kernel
def _darken(cells: Buffer, lit: Buffer, dark: Buffer) -> None:
    for at in range(len(cells)):
        dark[at] = (lit[at] == 0) & (cells[at] != WALL) & (cells[at] != GRASS)
