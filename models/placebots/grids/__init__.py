"""Text parsers that return plain grids. Here: judges' input, bare maps and Moving AI maps."""

import re
from itertools import pairwise

from placebots.errors import InputError, warn
from placebots.grids.dialects import CLUED, DIALECTS, MOVING_AI, Dialect
from placebots.grids.graphs import is_graph, parse_graph
from placebots.grids.lightup import read_puzzles
from placebots.grids.reader import PlainGrid, Reader, Text, check_size, numbers

MOVING_AI_HEADER = re.compile(r'[\s,;"]*type[ \t,;"]+octile\b', re.IGNORECASE)
# Trying every other dialect on a larger file would make its refusal slow.
SUGGEST_UP_TO = 1_000_000
SEVERAL_CASES = {
    "counted": "put their number on the first line, and 'rows cols' above each",
    "squares": "put each one's side on a line above it",
    "squares-0": "put each one's side on a line above it, and 0 on the last line",
}


def parse(text: Text, dialect: Dialect) -> list[PlainGrid]:
    """All the maps in a text. An error names the formats that would have read it."""
    if MOVING_AI_HEADER.match(text.content):
        return [Reader(text, MOVING_AI).run(_moving_ai)]
    if is_graph(text):
        return [parse_graph(text)]
    reader = Reader(text, CLUED if text.content.startswith(CLUED.name) else dialect)
    try:
        grids = reader.run(_read_all)
    except InputError as error:
        if options := [f"--format {name}" for name in DIALECTS if _fits(text, DIALECTS[name])]:
            raise InputError(f"{error}. The file would read as {' or '.join(options)}") from None
        raise
    for warning in reader.warnings:
        warn(warning)
    return grids


def _fits(text: Text, dialect: Dialect) -> bool:
    if len(text.content) > SUGGEST_UP_TO:
        return False
    try:
        # In a format of points, a bare map is only ever the drawing of an answer.
        return bool(_read_all(Reader(text, dialect), may_be_bare=dialect.layout != "points"))
    except InputError:
        return False


def _read_all(reader: Reader, may_be_bare: bool = True) -> list[PlainGrid]:
    if not reader.lines:
        raise InputError("there is no map: the file is empty")
    layout = reader.dialect.layout
    if layout == "puzzles":
        return read_puzzles(reader)
    reader.skip_title()
    first = numbers(reader.lines[0])
    # Where the symbols are digits, only a row too long for a header is surely a row.
    if may_be_bare and (first is None or (len(first) > 2 and reader.is_row(reader.lines[0]))):
        return [_bare(reader)]
    if layout == "points":
        return [_points(reader)]
    count = 1
    if layout == "counted" and len(first or ()) == 1:
        (count,) = reader.header(1, "the number of cases")
        if count < 1:
            raise InputError(f"the number of cases must be at least 1, not {count}")
    grids = _squares(reader) if reader.dialect.is_square else _cases(reader, count)
    if reader.lines:
        raise reader.surplus(grids[-1])
    return grids


def _bare(reader: Reader) -> PlainGrid:
    """Blank lines may stand between all its rows. Between only some, they may part two maps."""
    after_gaps = [
        below for above, below in pairwise(reader.lines) if below.number > above.number + 1
    ]
    if after_gaps:
        advice = SEVERAL_CASES.get(reader.dialect.layout, "put each in a file of its own")
        if len(after_gaps) < len(reader.lines) - 1:
            reader.last = after_gaps[0]
            raise InputError(
                "a blank line stands above this row. If the rows are one map, delete it. "
                f"To give several cases, {advice}"
            )
        reader.warn(after_gaps[0].number - 1, "a blank line between all rows is passed over")
    return reader.grid(len(reader.lines))


def _cases(reader: Reader, count: int) -> list[PlainGrid]:
    grids: list[PlainGrid] = []
    while len(grids) < count:
        if not reader.lines:
            raise InputError(f"too few cases: the file ends after {len(grids)} of {count}")
        rows, cols = _size(reader, grids, 2, "as 'rows cols'")
        grids.append(reader.grid(rows, cols))
    return grids


def _squares(reader: Reader) -> list[PlainGrid]:
    ends_in_zero = reader.dialect.layout == "squares-0"
    grids: list[PlainGrid] = []
    while reader.lines or ends_in_zero:
        (side,) = _size(reader, grids, 1, "or the closing 0" if ends_in_zero else "as one number")
        if side == 0 and grids and ends_in_zero:
            break
        grids.append(reader.grid(side, side))
    return grids


def _size(reader: Reader, grids: list[PlainGrid], count: int, form: str) -> list[int]:
    """The next case's header. A row in its place means that the last header was wrong."""
    if grids and reader.lines and not numbers(reader.lines[0]) and reader.is_row(reader.lines[0]):
        raise reader.surplus(grids[-1])
    return reader.header(count, f"the size of case {len(grids) + 1} {form}")


def _points(reader: Reader) -> PlainGrid:
    side, count = reader.header(2, "the side and the number of points")
    check_size(side, side)
    if count < 0:
        raise InputError(f"the number of points must be at least 0, not {count}")
    cells = bytearray(b"*") * (side * side)
    for number in range(1, count + 1):
        row, col = reader.header(2, f"point {number} of {count} as 'row col'")
        if not (1 <= row <= side and 1 <= col <= side):
            raise InputError(f"the point {row} {col} is outside 1 to {side}")
        cells[(row - 1) * side + col - 1] = ord("o")
    if reader.lines:
        raise InputError(f"too many points: {reader.take('a point').quoted()} follows all {count}")
    return PlainGrid(side, side, bytes(cells))


def _moving_ai(reader: Reader) -> PlainGrid:
    header = " ".join(reader.take("the header").trimmed().lower() for _ in range(4))
    size = dict(re.findall(r'\b(height|width)[\s,;"]+([0-9]{1,99}) ', header))
    if len(size) < 2 or not header.endswith(" map"):
        raise InputError("expected the lines 'type octile', 'height N', 'width N' and 'map'")
    grid = reader.grid(int(size["height"]), int(size["width"]))
    if reader.lines:
        raise reader.surplus(grid)
    return grid
