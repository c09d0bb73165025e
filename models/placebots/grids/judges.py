"""Parse the input of online judges, maps without a header, and Moving AI maps."""

import re
from collections.abc import Callable
from itertools import pairwise

from placebots.errors import InputError
from placebots.grids.dialects import Dialect
from placebots.grids.reader import PlainGrid, Reader, check_size, numbers

MOVING_AI_HEADER = re.compile(r'[\s,;"]*type[ \t,;"]+octile\b', re.IGNORECASE)

# Ground and swamp are open. Water is grass, as it blocks no view. Trees are walls.
MOVING_AI = Dialect(
    "Moving AI",
    open=".",
    grass="W",
    wall="@",
    layout="single",
    aliases=(("G", "o"), ("S", "o"), ("O", "#"), ("T", "#")),
)


def read_cases(reader: Reader) -> list[PlainGrid]:
    """All the maps of a file in the layout of the reader's format."""
    reader.skip_title()
    if is_bare(reader):
        return [_bare(reader)]
    grids = LAYOUTS[reader.dialect.layout](reader)
    if reader.lines:
        raise _trailing_error(reader, grids)
    return grids


def is_bare(reader: Reader) -> bool:
    """Is the first line a row, and not a header?"""
    found = numbers(reader.lines[0])
    # Where the symbols are digits, only a row too long for a header is surely a row.
    return found is None or (len(found) > 2 and reader.is_row(reader.lines[0]))


def _bare(reader: Reader) -> PlainGrid:
    for above, below in pairwise(reader.lines):
        if below.number > above.number + 1:
            reader.warn(
                above.number + 1,
                "a blank line was passed over, and the rows around it are read as one map. "
                f"To give several cases, {SEVERAL_CASES[reader.dialect.layout]}",
            )
            break
    return reader.bare_grid(len(reader.lines))


def _single(reader: Reader) -> list[PlainGrid]:
    rows, cols = reader.header(2, "the size as 'rows cols'")
    return [reader.grid(rows, cols)]


def _counted(reader: Reader) -> list[PlainGrid]:
    if len(numbers(reader.lines[0]) or ()) != 1:
        return _single(reader)
    (count,) = reader.header(1, "the number of cases")
    if count < 1:
        raise InputError(f"the number of cases must be at least 1, not {count}")
    grids: list[PlainGrid] = []
    while len(grids) < count:
        if not reader.lines:
            raise InputError(f"too few cases: the file ends after {len(grids)} of {count}")
        _reject_extra_row(reader, grids)
        rows, cols = reader.header(2, f"the size of case {len(grids) + 1} as 'rows cols'")
        grids.append(reader.grid(rows, cols))
    return grids


def _squares(reader: Reader) -> list[PlainGrid]:
    grids: list[PlainGrid] = []
    while reader.lines:
        _reject_extra_row(reader, grids)
        (side,) = reader.header(1, f"the side of case {len(grids) + 1}")
        grids.append(reader.grid(side, side))
    return grids


def _squares_until_zero(reader: Reader) -> list[PlainGrid]:
    grids: list[PlainGrid] = []
    while True:
        _reject_extra_row(reader, grids)
        (side,) = reader.header(1, f"the side of case {len(grids) + 1} or the closing 0")
        if side == 0 and grids:
            return grids
        grids.append(reader.grid(side, side))


def _points(reader: Reader) -> list[PlainGrid]:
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
    cells = bytearray(b"*") * (side * side)
    for row, col in points:
        cells[row * side + col] = ord("o")
    return [PlainGrid(side, side, bytes(cells))]


def _reject_extra_row(reader: Reader, grids: list[PlainGrid]) -> None:
    """A row where the next case's header belongs means that the last header was wrong."""
    if grids and reader.lines and not numbers(reader.lines[0]) and reader.is_row(reader.lines[0]):
        raise _trailing_error(reader, grids)


def _trailing_error(reader: Reader, grids: list[PlainGrid]) -> InputError:
    line = reader.take("a line")
    if reader.is_row(line):
        return InputError(f"too many rows: case {len(grids)} has {grids[-1].rows} already")
    what = "too many cases" if numbers(line) else "unexpected text"
    return InputError(f"{what}: {line.quoted()} follows the last case, case {len(grids)}")


LAYOUTS: dict[str, Callable[[Reader], list[PlainGrid]]] = {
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


def read_moving_ai(reader: Reader) -> list[PlainGrid]:
    reader.take("'type octile'")
    size = _moving_ai_size(reader)
    grid = reader.grid(size["height"], size["width"])
    if reader.lines:
        line = reader.take("a line")
        if reader.is_row(line):
            raise InputError(f"too many rows: the header says height {grid.rows}")
        raise InputError(f"unexpected text: {line.quoted()} follows the map")
    return [grid]


def _moving_ai_size(reader: Reader) -> dict[str, int]:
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
