"""The layouts of judges' input and of Moving AI maps, and the bare map."""

import re
from collections.abc import Callable
from itertools import pairwise

from placebots.errors import InputError
from placebots.grids.dialects import Dialect
from placebots.grids.reader import Reader
from placebots.io.files import numbers
from placebots.model.board import GRASS, OPEN, Board, check_size


def read_cases(reader: Reader) -> list[Board]:
    reader.skip_title()
    if is_bare(reader):
        return [_bare(reader)]
    boards = LAYOUTS[reader.dialect.layout](reader)
    if reader.lines:
        raise _surplus(reader, boards)
    return boards


def is_bare(reader: Reader) -> bool:
    """Is the first line a row, and not a header?"""
    found = numbers(reader.lines[0])
    # Where the symbols are digits, only a row too long for a header is surely a row.
    return found is None or (len(found) > 2 and reader.is_row(reader.lines[0]))


def _bare(reader: Reader) -> Board:
    for above, below in pairwise(reader.lines):
        if below.number > above.number + 1:
            reader.doubt(
                above.number + 1,
                "a blank line was passed over, and the rows around it are read as one map. "
                f"To give several cases, {SEVERAL_CASES[reader.dialect.layout]}",
            )
            break
    return reader.bare_grid(len(reader.lines))


def _single(reader: Reader) -> list[Board]:
    rows, cols = reader.header(2, "the size as 'rows cols'")
    return [reader.grid(rows, cols)]


def _counted(reader: Reader) -> list[Board]:
    if len(numbers(reader.lines[0]) or ()) != 1:
        return _single(reader)
    (count,) = reader.header(1, "the number of cases")
    if count < 1:
        raise InputError(f"the number of cases must be at least 1, not {count}")
    boards: list[Board] = []
    while len(boards) < count:
        if not reader.lines:
            raise InputError(f"too few cases: the file ends after {len(boards)} of {count}")
        _refuse_another_row(reader, boards)
        rows, cols = reader.header(2, f"the size of case {len(boards) + 1} as 'rows cols'")
        boards.append(reader.grid(rows, cols))
    return boards


def _squares(reader: Reader) -> list[Board]:
    boards: list[Board] = []
    while reader.lines:
        _refuse_another_row(reader, boards)
        (side,) = reader.header(1, f"the side of case {len(boards) + 1}")
        boards.append(reader.grid(side, side))
    return boards


def _squares_until_zero(reader: Reader) -> list[Board]:
    boards: list[Board] = []
    while True:
        _refuse_another_row(reader, boards)
        (side,) = reader.header(1, f"the side of case {len(boards) + 1} or the closing 0")
        if side == 0 and boards:
            return boards
        boards.append(reader.grid(side, side))


def _points(reader: Reader) -> list[Board]:
    side, count = reader.header(2, "the side and the number of points")
    check_size(side, side)
    if count < 0:
        raise InputError(f"the number of points must be at least 0, not {count}")
    points = []
    for number in range(1, count + 1):
        row, col = reader.header(2, f"point {number} of {count} as 'row col'")
        if not (1 <= row <= side and 1 <= col <= side):
            raise InputError(f"the point {row} {col} is outside 1 to {side}")
        points.append((row - 1, col - 1))
    if reader.lines:
        raise InputError(f"too many points: {reader.take('a point').quoted()} follows all {count}")
    cells = bytearray([GRASS]) * (side * side)
    for row, col in points:
        cells[row * side + col] = OPEN
    return [Board(side, side, bytes(cells))]


def _refuse_another_row(reader: Reader, boards: list[Board]) -> None:
    """A row where the next case's header belongs means that the last header was wrong."""
    if boards and reader.lines and not numbers(reader.lines[0]) and reader.is_row(reader.lines[0]):
        raise _surplus(reader, boards)


def _surplus(reader: Reader, boards: list[Board]) -> InputError:
    line = reader.take("a line")
    if reader.is_row(line):
        return InputError(f"too many rows: case {len(boards)} has {boards[-1].rows} already")
    what = "too many cases" if numbers(line) else "unexpected text"
    return InputError(f"{what}: {line.quoted()} follows the last case, case {len(boards)}")


LAYOUTS: dict[str, Callable[[Reader], list[Board]]] = {
    "counted": _counted,
    "single": _single,
    "squares": _squares,
    "squares-0": _squares_until_zero,
    "points": _points,
}
SEVERAL_CASES = {
    "counted": "put their number on the first line, and 'rows cols' above each",
    "single": "put each in a file of its own",
    "squares": "put each one's side on a line above it",
    "squares-0": "put each one's side on a line above it, and 0 on the last line",
    "points": "put each in a file of its own",
}


FIRST_LINE = re.compile(r'[\s,;"]*type[ \t,;"]+octile\b', re.IGNORECASE)

# Ground and swamp can be walked on. Water cannot, but it hides nothing. Trees do.
MOVING_AI = Dialect(
    "Moving AI",
    open=".",
    grass="W",
    wall="@",
    layout="single",
    aliases=(("G", "o"), ("S", "o"), ("O", "#"), ("T", "#")),
)


def read_map(reader: Reader) -> list[Board]:
    reader.take("'type octile'")
    size = _header(reader)
    board = reader.grid(size["height"], size["width"])
    if reader.lines:
        line = reader.take("a line")
        if reader.is_row(line):
            raise InputError(f"too many rows: the header says height {board.rows}")
        raise InputError(f"unexpected text: {line.quoted()} follows the map")
    return [board]


def _header(reader: Reader) -> dict[str, int]:
    """The height and the width, which come in either order before the line `map`."""
    size: dict[str, int] = {}
    while missing := [key for key in ("height", "width") if key not in size]:
        expected = f"'{missing[0]}' and a number"
        line = reader.take(expected)
        found = re.fullmatch(r'([a-z]+)[\s,;"]+([0-9]{1,100})', line.trimmed().lower())
        if not found or found[1] not in missing:
            raise InputError(f"expected {expected}, found {line.quoted()}")
        size[found[1]] = int(found[2])
    line = reader.take("the line 'map'")
    if line.trimmed().lower() != "map":
        raise InputError(f"expected the line 'map', found {line.quoted()}")
    return size
