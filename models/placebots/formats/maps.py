"""The one reader of maps, for every dialect."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from placebots.formats.dialects import DEFAULT, DIALECTS, Dialect, dialect_for
from placebots.formats.rows import decode_row, split_row
from placebots.formats.text import Line, StrPath, Text, load, numbers
from placebots.values.board import GRASS, OPEN, Board, check_size
from placebots.values.errors import InputError, counted

# Trying every other dialect on a larger file would make its refusal slow.
SUGGEST_UP_TO = 1_000_000


def read(path: StrPath, format: str = DEFAULT, symbols: str | None = None) -> list[Board]:
    """All the maps in a file; `-` is standard input."""
    dialect = dialect_for(format, symbols)
    return parse(load(path), dialect)


def parse_one(content: str, format: str, symbols: str | None) -> Board:
    if not isinstance(content, str):
        raise InputError(f"expected a map's text, not {type(content).__name__}; see placebots.read")
    boards = parse(Text("the text", content.removeprefix("\ufeff")), dialect_for(format, symbols))
    if len(boards) > 1:
        raise InputError(f"the text holds {len(boards)} maps; placebots.read returns several")
    return boards[0]


def parse(text: Text, dialect: Dialect) -> list[Board]:
    try:
        return Reader(text, dialect).boards()
    except InputError as error:
        others = [other for other in DIALECTS.values() if len(text.content) <= SUGGEST_UP_TO]
        if fitting := [f"--format {other.name}" for other in others if _fits(text, other)]:
            raise InputError(f"{error}. The file would read as {' or '.join(fitting)}") from None
        raise


def _fits(text: Text, dialect: Dialect) -> bool:
    with suppress(InputError):
        return bool(Reader(text, dialect, trial=True).boards())
    return False


class Reader:
    """Takes lines off the front of a text. Any error is put down to the line taken last."""

    def __init__(self, text: Text, dialect: Dialect, trial: bool = False) -> None:
        self.text, self.dialect, self.trial = text, dialect, trial
        self.lines = deque(text.lines(dialect.blank))
        self.last: Line | None = None

    def boards(self) -> list[Board]:
        try:
            if not self.lines:
                raise InputError("there is no map: the file is empty")
            self._skip_title()
            first = numbers(self.lines[0])
            # Where the symbols are digits, only a row too long for a header is surely a row.
            if first is None or (len(first) > 2 and self._is_row(self.lines[0])):
                return [self._bare()]
            boards = LAYOUTS[self.dialect.layout](self)
            if self.lines:
                raise self._surplus(boards)
            return boards
        except InputError as error:
            raise self.text.error(self.last, str(error)) from None

    def take(self, what: str) -> Line:
        if not self.lines:
            raise InputError(f"the file ends where {what} should follow")
        self.last = self.lines.popleft()
        return self.last

    def header(self, count: int, what: str, before: list[Board] | None = None) -> list[int]:
        if before and self.lines and not numbers(self.lines[0]) and self._is_row(self.lines[0]):
            raise self._surplus(before)
        line = self.take(what)
        if (found := numbers(line)) is None or len(found) != count:
            raise InputError(f"expected {what}, found {line.quoted()}")
        return found

    def grid(self, rows: int, cols: int) -> Board:
        check_size(rows, cols)
        cells = []
        for done in range(rows):
            if not self.lines:
                raise InputError(f"too few rows: the file ends after {done} of the map's {rows}")
            line = self.take("a row")
            try:
                cells.append(decode_row(split_row(line.text, self.dialect)[0], self.dialect))
            except InputError:
                if len(numbers(line) or ()) in (1, 2) and not self._has_digits():
                    raise InputError(
                        f"too few rows: {line.quoted()} follows {done} of the map's {rows}"
                    ) from None
                raise
            if len(cells[-1]) != cols:
                found = counted(len(cells[-1]), "cell")
                raise InputError(f"ragged row: it has {found} where the header says {cols}")
        return Board(rows, cols, b"".join(cells))

    def _bare(self) -> Board:
        cells: list[bytes] = []
        indents = set()
        while self.lines:
            symbols, indent = split_row(self.take("a row").text, self.dialect)
            check_size(len(cells) + 1, len(symbols))
            cells.append(decode_row(symbols, self.dialect))
            if len(cells[-1]) != len(cells[0]):
                found = counted(len(cells[-1]), "cell")
                raise InputError(f"ragged row: it has {found} and the first has {len(cells[0])}")
            indents.add(indent)
            if len(indents) > 1:
                raise InputError("ragged row: it begins in another column than the rows above")
        if self.trial and self.dialect.layout == "points":  # only ever a drawing of an answer
            raise InputError("not a list of points")
        return Board(len(cells), len(cells[0]), b"".join(cells))

    def _skip_title(self) -> None:
        first = self.lines[0]
        above_header = len(self.lines) > 1 and numbers(self.lines[1]) and not numbers(first)
        if above_header and not self._is_row(first):
            self.lines.popleft()

    def _has_digits(self) -> bool:
        return any(symbol.isdigit() for symbol in self.dialect.meaning)

    def _is_row(self, line: Line) -> bool:
        with suppress(InputError):
            return bool(decode_row(split_row(line.text, self.dialect)[0], self.dialect))
        return False

    def _surplus(self, boards: list[Board]) -> InputError:
        line = self.take("")
        if boards and self._is_row(line):
            return InputError(f"too many rows: case {len(boards)} has {boards[-1].rows} already")
        what = "too many cases" if numbers(line) else "unexpected text"
        return InputError(f"{what}: {line.quoted()} follows the last case, case {len(boards)}")


def _single(reader: Reader) -> list[Board]:
    return [reader.grid(*reader.header(2, "the size as 'rows cols'"))]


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
        what = f"the size of case {len(boards) + 1} as 'rows cols'"
        boards.append(reader.grid(*reader.header(2, what, boards)))
    return boards


def _squares(reader: Reader) -> list[Board]:
    ends_at_zero = reader.dialect.layout == "squares-0"
    boards: list[Board] = []
    while reader.lines or ends_at_zero:
        what = f"the side of case {len(boards) + 1}" + " or the closing 0" * ends_at_zero
        (side,) = reader.header(1, what, boards)
        if side == 0 and ends_at_zero and boards:
            break
        boards.append(reader.grid(side, side))
    return boards


def _points(reader: Reader) -> list[Board]:
    side, count = reader.header(2, "the side and the number of points")
    check_size(side, side)
    if count < 0:
        raise InputError(f"the number of points must be at least 0, not {count}")
    points = []
    for done in range(count):
        row, col = reader.header(2, f"point {done + 1} of {count} as 'row col'")
        if not (1 <= row <= side and 1 <= col <= side):
            raise InputError(f"the point {row} {col} is outside 1 to {side}")
        points.append((row - 1) * side + col - 1)
    if reader.lines:
        raise InputError(f"too many points: {reader.take('').quoted()} follows all {count}")
    cells = bytearray([GRASS]) * (side * side)
    for at in points:
        cells[at] = OPEN
    return [Board(side, side, bytes(cells))]


LAYOUTS: dict[str, Callable[[Reader], list[Board]]] = {
    "counted": _counted,
    "single": _single,
    "squares": _squares,
    "squares-0": _squares,
    "points": _points,
}
