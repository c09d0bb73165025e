"""Light Up (Akari) puzzles: grids, saved games, and which of these or a link comes next."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import islice

from placebots.formats.puzzle_links import read_link, read_tatham_save
from placebots.formats.reader import Reader
from placebots.formats.text import Line, numbers
from placebots.values.board import OPEN, Board, check_size, repaint
from placebots.values.errors import InputError

# What the symbols of saved games stand for, in those of `str(board)`. Each has a mark for a lamp,
# and one for a cell that the player keeps empty.
PZPR_SYMBOLS = {"-": "#", "#": "R", "+": "o"}
KANPEN_SYMBOLS = {"5": "#", "+": "R", "*": "o"}
PZPR_HEADER = re.compile(r"pzprv3(\.[0-9]+)?(/|$)", re.IGNORECASE)


def read_puzzles(reader: Reader) -> list[Board]:
    if not _is_link(reader, reader.lines[0]) and _saved_game_reader(reader) is None:
        reader.skip_title()
    puzzles = []
    while reader.lines:
        if read_game := _saved_game_reader(reader):
            puzzles.append(_saved_game(reader, read_game))
        elif _is_link(reader, reader.lines[0]):
            puzzles.append(read_link(reader))
        elif _has_size_line(reader):
            puzzles.append(_sized_grid(reader))
        else:
            puzzles += _bare_grids(reader)
    return puzzles


def read_grid(reader: Reader, rows: int, cols: int) -> Board:
    with _dashes_settled(reader, rows):
        return reader.grid(rows, cols)


@contextmanager
def _spelled(reader: Reader, symbols: dict[str, str]) -> Iterator[None]:
    dialect = reader.dialect
    reader.dialect = replace(dialect, aliases=(*dialect.aliases, *symbols.items()))
    try:
        yield
    finally:
        reader.dialect = dialect


def _dashes_settled(reader: Reader, rows: int) -> AbstractContextManager[None]:
    """A dash is white, unless the next rows have dots for that and nothing else for black."""
    check_size(rows, 1)
    grid = "".join(line.text for line in islice(reader.lines, rows))
    if "." not in grid or "-" not in grid:
        return _spelled(reader, {})
    first = reader.lines[0].number
    if re.search("[xX#5]", grid):
        reader.doubt(first, "both '.' and '-' are read as white, as black has another mark")
        return _spelled(reader, {})
    if grid.count("-") > grid.count("."):
        reader.doubt(first, "'-' is read as black and '.' as white; if not, write 'x' for black")
    return _spelled(reader, {"-": "#"})


def _saved_game_reader(reader: Reader) -> Callable[[Reader], Board] | None:
    """What reads the saved game that begins here, if one does."""
    first, *others = islice(reader.lines, 3)
    if first.trimmed().startswith("SAVEFILE:"):
        return read_tatham_save
    if PZPR_HEADER.match(first.trimmed()):
        return _pzpr_file
    # Two numbers on a line each could also be rows, but then the third row would be as wide.
    sizes = [numbers(line) for line in (first, *others[:1])]
    if len(others) == 2 and all(size and len(size) == 1 for size in sizes):
        widths = {len(line.trimmed()) for line in (first, *others)}
        return _kanpen_file if len(widths) > 1 else None
    return None


def _saved_game(reader: Reader, read_game: Callable[[Reader], Board]) -> Board:
    """A player's lamps are an answer, and no part of the puzzle."""
    first = reader.lines[0].number
    played = read_game(reader)
    if reader.dialect.is_answer or not played.pins:
        return played
    reader.doubt(first, "the player's lamps are left out; `check FILE FILE` tests them")
    return repaint(played, played.pins, OPEN)


def _size_on_two_lines(reader: Reader) -> tuple[int, int]:
    (rows,) = reader.header(1, "the number of rows")
    (cols,) = reader.header(1, "the number of columns")
    return rows, cols


def _kanpen_file(reader: Reader) -> Board:
    rows, cols = _size_on_two_lines(reader)
    with _spelled(reader, KANPEN_SYMBOLS):
        board = read_grid(reader, rows, cols)
        _check_end(reader, rows)
    return board


def _pzpr_file(reader: Reader) -> Board:
    header = reader.take("pzprv3")
    _, *joined = filter(None, header.trimmed().split("/"))  # the lines may be joined by slashes
    reader.lines.extendleft(Line(header.number, text) for text in reversed(joined))
    kind = reader.take("the kind of puzzle")
    if kind.trimmed().lower() not in ("lightup", "akari"):
        raise InputError(f"this file holds no Light Up puzzle, but {kind.quoted()}")
    rows, cols = _size_on_two_lines(reader)
    with _spelled(reader, PZPR_SYMBOLS):
        board = reader.grid(rows, cols)
        if _row_follows(reader) and reader.is_row(reader.lines[0]):
            reader.grid(rows, cols)  # the clues that the player has ticked off
    if reader.lines and reader.lines[0].text.startswith(("info:", "history:")):
        while reader.lines and not PZPR_HEADER.match(reader.lines[0].trimmed()):
            reader.take("the author's name, or the player's moves")
    return board


def _is_link(reader: Reader, line: Line) -> bool:
    """Is the line meant as an id or a URL, whether or not it is a sound one?"""
    text = line.trimmed()
    return bool(re.match(r"[0-9]+x[0-9]|\S*[/?]\S*$", text)) and not reader.is_row(line)


def _has_size_line(reader: Reader) -> bool:
    """Two numbers could also be a first row. But two clues side by side there are 0 or 1."""
    size = numbers(reader.lines[0])
    if size is None or len(size) != 2:
        return False
    if size == [1, 1]:
        return len(reader.lines) > 1 and len(reader.lines[1].trimmed()) == 1
    return max(size) > 1


def _row_follows(reader: Reader) -> bool:
    """Is there another line, and one that is no link, no size and no saved game?"""
    if not reader.lines or _saved_game_reader(reader):
        return False
    return not _is_link(reader, reader.lines[0]) and not _has_size_line(reader)


def _sized_grid(reader: Reader) -> Board:
    rows, cols = reader.header(2, "the size as 'rows cols'")
    board = read_grid(reader, rows, cols)
    _check_end(reader, rows)
    return board


def _check_end(reader: Reader, rows: int) -> None:
    if _row_follows(reader):
        line = reader.take("a line")
        if reader.is_row(line):
            raise InputError(f"too many rows: the size line says {rows}")
        raise InputError(f"unexpected text: {line.quoted()} follows a puzzle")


def _bare_grids(reader: Reader) -> list[Board]:
    """Grids with no size line, and blank lines between them."""
    grids = [_bare_grid(reader)]
    while _row_follows(reader):
        line = reader.lines[0]
        above = grids[-1]
        grid = _bare_grid(reader)
        both_square = above.rows == above.cols and grid.rows == grid.cols
        if above.cols == grid.cols and not both_square:
            reader.doubt(
                line.number,
                "a new puzzle is taken to begin here. If the rows above belong to it, "
                "delete the blank line; if not, put 'rows cols' above each puzzle",
            )
        grids.append(grid)
    return grids


def _bare_grid(reader: Reader) -> Board:
    """The rows that follow at even spacing, since a file may have a blank line after each."""
    first = reader.lines[0].number
    spacing = reader.lines[1].number - first if len(reader.lines) > 1 else 1
    rows = 0
    for line in reader.lines:
        if line.number != first + rows * spacing or _is_link(reader, line):
            break
        rows += 1
    with _dashes_settled(reader, rows):
        return reader.bare_grid(rows)
