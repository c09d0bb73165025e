"""Boards as a judge's input, and as drawings."""

from collections.abc import Iterable, Sequence

from placebots.formats.dialects import Dialect
from placebots.values.board import OPEN, PIN, Board, Cell, repaint
from placebots.values.errors import InputError


def draw(board: Board, dialect: Dialect, robots: Iterable[Cell] = ()) -> str:
    """The bare map in the dialect's symbols, with `R` for each robot."""
    encoding = str.maketrans({cell: symbol for symbol, cell in dialect.meaning.items()})
    text = str(repaint(board, robots, PIN)).translate(encoding)
    return "\n".join(map(dialect.gap.join, text.split("\n"))) if dialect.gap else text


def write(boards: Sequence[Board], dialect: Dialect) -> str:
    """The boards as that judge's input."""
    layout = dialect.layout
    if len(boards) > 1 and layout in ("single", "points"):
        raise InputError(f"{dialect.name} holds one case, not {len(boards)}")
    lines = [str(len(boards))] if layout == "counted" else []
    for board in boards:
        if is_square(dialect) and board.rows != board.cols:
            raise InputError(f"{dialect.name} holds square maps, not {board.rows}×{board.cols}")
        for cell, symbol, name in ((b"*", dialect.grass, "grass"), (b"#", dialect.wall, "walls")):
            if symbol is None and cell in board.cells:
                raise InputError(f"{dialect.name} has no {name}, and this map needs them")
        if layout == "points":
            points = [divmod(at, board.cols) for at, s in enumerate(board.cells) if s == OPEN]
            lines += [f"{board.rows} {len(points)}", *(f"{r + 1} {c + 1}" for r, c in points)]
        else:
            size = f"{board.rows}" if is_square(dialect) else f"{board.rows} {board.cols}"
            lines += [size, draw(board, dialect)]
    return "\n".join(lines + ["0"] * (layout == "squares-0")) + "\n"


def is_square(dialect: Dialect) -> bool:
    return dialect.layout not in ("counted", "single")


def respelled(board: Board, dialect: Dialect) -> Board:
    """The board with walls for grass, or grass for walls, where the dialect lacks one."""
    cells = board.cells if dialect.grass else board.cells.replace(b"*", b"#")
    return Board(board.rows, board.cols, cells if dialect.wall else cells.replace(b"#", b"*"))
