"""Boards as a judge's input, and as drawings."""

from collections.abc import Iterable, Sequence

from placebots.formats.dialects import CLUED, DEFAULT, DIALECTS, Dialect
from placebots.values.board import GRASS, OPEN, PIN, WALL, Board, Cell, repaint
from placebots.values.errors import InputError


def draw(board: Board, dialect: Dialect, robots: Iterable[Cell] = ()) -> str:
    """The bare map in the dialect's symbols, with `R` for each robot."""
    encoding = str.maketrans({cell: symbol for symbol, cell in dialect.meaning.items()})
    text = str(repaint(board, robots, PIN)).translate(encoding)
    if dialect.gap:
        return "\n".join(dialect.gap.join(row) for row in text.split("\n"))
    return text


def write(boards: Sequence[Board], dialect: Dialect) -> str:
    """The boards as that judge's input."""
    if len(boards) > 1 and dialect.layout in ("single", "points"):
        raise InputError(f"{dialect.name} holds one case, not {len(boards)}")
    lines = []
    if dialect.layout == "counted":
        lines.append(str(len(boards)))
    for board in boards:
        _check_spelling(board, dialect)
        lines += _case(board, dialect)
    if dialect.layout == "squares-0":
        lines.append("0")
    return "\n".join(lines) + "\n"


def stored(board: Board) -> str:
    """A file of any board, which `read` takes back with no format named."""
    if board.clues:
        return f"{CLUED.name}\n{write([board], CLUED)}"
    return write([board], DIALECTS[DEFAULT])


def _check_spelling(board: Board, dialect: Dialect) -> None:
    if dialect.is_square and board.rows != board.cols:
        raise InputError(f"{dialect.name} holds square maps, not {board.rows}×{board.cols}")
    if board.clues and not dialect.has_clues:
        raise InputError(f"{dialect.name} has no clues, and this map needs them")
    if dialect.grass is None and GRASS in board.cells:
        raise InputError(f"{dialect.name} has no grass, and this map needs it")
    if dialect.wall is None and WALL in board.cells:
        raise InputError(f"{dialect.name} has no walls, and this map needs them")


def _case(board: Board, dialect: Dialect) -> list[str]:
    if dialect.layout == "points":
        points = [divmod(at, board.cols) for at, cell in enumerate(board.cells) if cell == OPEN]
        return [f"{board.rows} {len(points)}", *(f"{row + 1} {col + 1}" for row, col in points)]
    size = str(board.rows) if dialect.is_square else f"{board.rows} {board.cols}"
    return [size, draw(board, dialect)]


def respelled(board: Board, dialect: Dialect) -> Board:
    """The board with walls for grass, or grass for walls, where the dialect lacks one."""
    cells = board.cells
    if dialect.grass is None:
        cells = cells.replace(b"*", b"#")
    if dialect.wall is None:
        cells = cells.replace(b"#", b"*")
    return Board(board.rows, board.cols, cells, board.clues)
