"""Read headers and grids from numbered lines of text, as typed or as a spreadsheet saves them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from placebots.errors import InputError
from placebots.grids.dialects import BLANK, CELL_NAMES, Dialect
from placebots.text import counted

MAX_CELLS = 100_000_000
MAX_TITLE_LINES = 20
CLUE = re.compile(rb"[0-4]")

T = TypeVar("T")


class PlainGrid(NamedTuple):
    """A parsed map: the arguments of `Board`."""

    rows: int
    cols: int
    cells: bytes
    clues: tuple[tuple[tuple[int, int], int], ...] = ()
    edges: tuple[tuple[int, int], ...] | None = None


def grid_with_clues(rows: int, cols: int, symbols: bytes) -> PlainGrid:
    """Build a grid from a board's symbols, in which a digit is a numbered wall."""
    clues = tuple((divmod(clue.start(), cols), int(clue[0])) for clue in CLUE.finditer(symbols))
    return PlainGrid(rows, cols, CLUE.sub(b"#", symbols), clues)


def check_size(rows: int, cols: int) -> None:
    if rows < 1 or cols < 1:
        raise InputError(f"a map needs at least one row and one column, not {rows}×{cols}")
    if rows * cols > MAX_CELLS:
        raise InputError(
            f"a {rows}×{cols} map has {rows * cols:,} cells; the limit is {MAX_CELLS:,}"
        )


class Line(NamedTuple):
    number: int
    text: str

    def quoted(self) -> str:
        text = self.text.strip()
        return repr(text if len(text) <= 40 else f"{text[:37]}...")

    def trimmed(self) -> str:
        """The text without the white space and the empty spreadsheet cells around it."""
        return self.text.strip().strip(BLANK)


@dataclass(frozen=True)
class Text:
    """A file's content, and its name for messages."""

    name: str
    content: str

    def lines(self, blank: str = BLANK) -> Iterator[Line]:
        """The lines that hold more than white space and the characters of `blank`."""
        for number, line in enumerate(self.content.splitlines(), 1):
            if line.strip().strip(blank):
                yield Line(number, line)

    def error(self, line: Line | None, cause: str) -> InputError:
        """An error that names the file and the line. None stands for the last line."""
        number = line.number if line else max(1, len(self.content.rstrip().splitlines()))
        return InputError(f"{self.name}, line {number}: {cause}")


def numbers(line: Line) -> list[int] | None:
    """The whole numbers on a line that holds nothing else, however they are separated."""
    if not re.fullmatch(r'[-+0-9\s,;"]+', line.text):
        return None
    words = re.findall(r'[^\s,;"]+', line.text)
    if not words or not all(re.fullmatch(r"[-+]?[0-9]{1,100}", word) for word in words):
        return None
    return [int(word) for word in words]


def split_fields(line: str, delimiter: str) -> list[str]:
    """The fields of one line of CSV, without the white space around them."""
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"unreadable quoted cell: {error}") from None
    return [field.strip() for field in fields]


def read_row(line: str, dialect: Dialect) -> tuple[bytes, int]:
    """The cells as `str(board)` shows them, and how many empty spreadsheet cells precede them."""
    cells = line.translate(dialect.decoding).encode("ascii", "replace")
    if not cells.translate(None, b"o*#R"):  # nearly every row
        return cells, 0
    inside = line.strip()
    delimiter = next((mark for mark in dialect.separators if mark != " " and mark in inside), None)
    if '"' in line and '"' not in dialect.meaning:
        fields = split_fields(line, delimiter or " ")
    else:
        fields = [field.strip() for field in line.split(delimiter)] if delimiter else [inside]
    filled = [at for at, field in enumerate(fields) if field] or [0]
    fields = fields[filled[0] : filled[-1] + 1]
    if "" in fields:
        raise InputError(f"cell {fields.index('') + 1} of the row is empty")
    return _decoded(" ".join(fields).split(), dialect), filled[0]


def _decoded(words: list[str], dialect: Dialect) -> bytes:
    """A row's symbols must be either all separated or not at all."""
    symbols = "".join(words)
    if 1 < len(words) < len(symbols):
        long = next(word for word in words if len(word) > 1)
        raise InputError(f"the row's cells are separated, but {long[:20]!r} is not one symbol")
    cells = symbols.translate(dialect.decoding).encode("ascii", "replace")
    if strange := cells.translate(None, b"o*#R01234" if dialect.has_clues else b"o*#R"):
        at = cells.index(strange[0])
        known = ", ".join(f"{sign!r} {CELL_NAMES[cell]}" for sign, cell in dialect.meaning.items())
        if dialect.has_clues:
            known += ", '0' to '4' a clue"
        raise InputError(f"unknown symbol {symbols[at]!r} in column {at + 1} (expected {known})")
    return cells


class Reader:
    """A queue of a text's non-blank lines, from which headers and grids are taken."""

    def __init__(self, text: Text, dialect: Dialect, blank: str | None = None) -> None:
        self.text = text
        self.dialect = dialect
        self.lines = deque(text.lines(dialect.blank if blank is None else blank))
        if self.lines and re.fullmatch("sep=.?", self.lines[0].trimmed()):  # a hint for Excel
            self.lines.popleft()
        self.last: Line | None = None
        self.warnings: list[str] = []  # deferred, as a trial parse may be discarded

    def run(self, read: Callable[["Reader"], T]) -> T:
        """Call `read`, and add the number of the last line taken to any error."""
        try:
            return read(self)
        except InputError as error:
            raise self.text.error(self.last, str(error)) from None

    def warn(self, line_number: int, message: str) -> None:
        self.warnings.append(f"{self.text.name}, line {line_number}: {message}")

    def take(self, what: str) -> Line:
        if not self.lines:
            raise InputError(f"the file ends where {what} should follow")
        self.last = self.lines.popleft()
        return self.last

    def header(self, count: int, what: str) -> list[int]:
        """The next line, which must be `count` whole numbers."""
        line = self.take(what)
        found = numbers(line)
        if found is None or len(found) != count:
            raise InputError(f"expected {what}, found {line.quoted()}")
        return found

    def is_row(self, line: Line, dialect: Dialect | None = None) -> bool:
        try:
            return bool(read_row(line.text, dialect or self.dialect)[0])
        except InputError:
            return False

    def skip_title(self) -> None:
        """The first lines are a title if they are no rows and stand above a header."""
        top = list(islice(self.lines, MAX_TITLE_LINES + 1))
        count = next((at for at, line in enumerate(top) if numbers(line) or self.is_row(line)), 0)
        for _ in range(count if count and numbers(top[count]) else 0):
            self.lines.popleft()

    def grid(self, rows: int, cols: int | None = None, dialect: Dialect | None = None) -> PlainGrid:
        """Take a map. Without `cols` it has no header, and is as wide as its first row."""
        check_size(rows, 1 if cols is None else cols)
        dialect = dialect or self.dialect
        found: list[bytes] = []
        margin = None
        while len(found) < rows:
            if not self.lines:
                raise InputError(f"too few rows: the file ends after {len(found)} of {rows}")
            line = self.take("a row")
            try:
                cells, indent = read_row(line.text, dialect)
            except InputError as error:
                size = numbers(line) or [0]
                if cols and not dialect.open.isdigit() and len(size) < 3 and min(size) > 0:
                    cause = f"too few rows: {line.quoted()} follows {len(found)} of {rows}"
                    raise InputError(cause) from None
                if cols is None and any(map(self.is_row, islice(self.lines, 5))):
                    raise InputError(f"{error}; if this line is a title, delete it") from None
                raise
            if cols is None:
                cols, margin = len(cells), indent
                check_size(rows, cols)
            if len(cells) != cols:
                other = "where the header says" if margin is None else "and the first has"
                width = counted(len(cells), "cell")
                raise InputError(f"ragged row: it has {width} {other} {cols}")
            if margin not in (None, indent):
                raise InputError("ragged row: it begins in another column than the rows above")
            found.append(cells)
        make = grid_with_clues if dialect.has_clues else PlainGrid
        return make(rows, len(found[0]), b"".join(found))

    def surplus(self, grid: PlainGrid, dialect: Dialect | None = None) -> InputError:
        """The error for the next line, which should not follow this map."""
        line = self.take("a line")
        if self.is_row(line, dialect):
            return InputError(f"too many rows: the map has its {grid.rows} already")
        what = "too many cases" if numbers(line) else "unexpected text"
        return InputError(f"{what}: {line.quoted()} follows the map")
