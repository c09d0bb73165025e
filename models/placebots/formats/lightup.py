"""Light Up (Akari) puzzles: grids, game ids of Simon Tatham's collection, and puzz.link URLs."""

import re
from string import ascii_lowercase
from urllib.parse import unquote

from placebots.formats.reader import Reader, board_with_clues
from placebots.formats.text import Line, numbers
from placebots.values.board import Board, check_size
from placebots.values.errors import InputError, counted

# Both kinds give the width first. An id may have settings of the game after its size.
TATHAM_SIZE = r"(?:\S*lightup\S*#)?([0-9]{1,99})x([0-9]{1,99})(?:[a-z][a-z0-9]*)?"
TATHAM_ID = re.compile(TATHAM_SIZE + r":(\S*)")
TATHAM_SEED = re.compile(TATHAM_SIZE + r"#\S+")
PUZZ_LINK = re.compile(r"\S*\?(?:akari|lightup)(?:_edit|_play)?/([0-9]{1,99})/([0-9]{1,99})/(\S*)")

# What each character of a body stands for, in the symbols of `str(board)`.
TATHAM_CODES = {
    "B": "#",
    **{clue: clue for clue in "01234"},
    **{letter: "o" * run for run, letter in enumerate(ascii_lowercase, 1)},
}
PUZZ_LINK_CODES = {
    ".": "#",
    **{clue: clue for clue in "01234"},
    **{code: clue + "o" for code, clue in zip("56789", "01234", strict=True)},
    **{code: clue + "oo" for code, clue in zip("abcde", "01234", strict=True)},
    **{letter: "o" * run for run, letter in enumerate("ghijklmnopqrstuvwxyz", 1)},
}


def read_puzzles(reader: Reader) -> list[Board]:
    if not _is_link(reader, reader.lines[0]):
        reader.skip_title()
    puzzles = []
    while reader.lines:
        if _is_link(reader, reader.lines[0]):
            puzzles.append(_from_link(reader.take("a puzzle")))
        elif _has_size_line(reader):
            puzzles.append(_sized_grid(reader))
        else:
            puzzles += _bare_grids(reader)
    return puzzles


def _is_link(reader: Reader, line: Line) -> bool:
    """Is the line meant as an id or a URL, whether or not it is a sound one?"""
    text = line.trimmed()
    return bool(re.match(r"[0-9]+x[0-9]|\S*[/?]\S*$", text)) and not reader.is_row(line)


def _from_link(line: Line) -> Board:
    text = unquote(line.trimmed())
    if found := TATHAM_ID.fullmatch(text):
        return _decoded(int(found[2]), int(found[1]), found[3], TATHAM_CODES)
    if found := PUZZ_LINK.fullmatch(text):
        return _decoded(int(found[2]), int(found[1]), found[3].rstrip("/"), PUZZ_LINK_CODES)
    if TATHAM_SEED.fullmatch(text):
        raise InputError("this id holds a random seed and no puzzle; copy the game id, with a ':'")
    raise InputError(f"{line.quoted()} is no game id or puzz.link URL of a Light Up puzzle")


def _decoded(rows: int, cols: int, body: str, codes: dict[str, str]) -> Board:
    check_size(rows, cols)
    if strange := body.translate(dict.fromkeys(map(ord, codes))):
        raise InputError(f"unknown character {strange[0]!r} in the puzzle's description")
    length = sum(body.count(code) * len(cells) for code, cells in codes.items())
    # A last code that joins a clue with the white cells after it may run past the end.
    last = codes[body[-1]] if body else ""
    overrun = len(last) - 1 if last[:1].isdigit() else 0
    if not 0 <= length - rows * cols <= overrun:
        raise InputError(
            f"the puzzle's description has {counted(length, 'cell')}, "
            f"but its size asks for {rows * cols:,}"
        )
    symbols = body.translate(str.maketrans(codes))[: rows * cols]
    return board_with_clues(rows, cols, symbols.encode())


def _has_size_line(reader: Reader) -> bool:
    """Two numbers could also be a first row. But two clues side by side there are 0 or 1."""
    size = numbers(reader.lines[0])
    if size is None or len(size) != 2:
        return False
    if size == [1, 1]:
        return len(reader.lines) > 1 and len(reader.lines[1].trimmed()) == 1
    return max(size) > 1


def _row_follows(reader: Reader) -> bool:
    """Is there another line, and one that is no link and no size?"""
    if not reader.lines:
        return False
    return not _is_link(reader, reader.lines[0]) and not _has_size_line(reader)


def _sized_grid(reader: Reader) -> Board:
    rows, cols = reader.header(2, "the size as 'rows cols'")
    board = reader.grid(rows, cols)
    if _row_follows(reader):
        line = reader.take("a line")
        if reader.is_row(line):
            raise InputError(f"too many rows: the size line says {rows}")
        raise InputError(f"unexpected text: {line.quoted()} follows a puzzle")
    return board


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
    return reader.bare_grid(rows)
