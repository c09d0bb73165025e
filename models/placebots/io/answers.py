"""Judges' files: writing inputs and outputs, and reading what others wrote."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from placebots.api.result import Result
from placebots.errors import InputError
from placebots.grids.dialects import CLUED, DEFAULT, DIALECTS, Dialect, dialect_for
from placebots.grids.reader import Reader
from placebots.io.files import BLANK, Text
from placebots.model.board import GRASS, OPEN, PIN, WALL, Board, Cell, repaint
from placebots.model.claim import Status
from placebots.model.tables import Number
from placebots.text import plain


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


INFEASIBLE = Status.INFEASIBLE.value
UNPROVED = "unproved"
VALUE = r"[-+]?[0-9]{1,99}(\.[0-9]{1,99})?"
JUDGES_VALUE = r"0|-?[1-9][0-9]{0,29}"


@dataclass(frozen=True)
class StatedAnswer:
    """What a judge's output says about one case, as `read_expected` gives it.

    Attributes
    ----------
    value
        The stated optimum. None if the output says `infeasible`.
    robots
        The placement, if the format lists or draws one.
    """

    value: Number | None
    robots: tuple[Cell, ...] | None = None


def answer_text(case: int, result: Result, dialect: Dialect, show: bool = False) -> str:
    """What the judge expects, with a word in place of any number that is not the optimum.

    `show` adds the map with its robots, which some formats always have.
    """
    lines = []
    if dialect.heading:
        lines.append(dialect.heading.format(case))
    if result.status == Status.OPTIMAL:
        lines.append(plain(result.value))
        if dialect.lists_robots:
            lines += [f"{row + 1} {col + 1}" for row, col in result.placement or ()]
    else:
        lines.append(INFEASIBLE if result.status == Status.INFEASIBLE else UNPROVED)
    # In this order, since unpacking millions of robots takes longer than placing them.
    if (show or dialect.draws_robots) and result.placement is not None:
        lines.append(draw(result.board, dialect, result.placement))
    return "\n".join(lines)


def parse_answers(
    text: Text, dialect: Dialect, boards: Sequence[Board], strict: bool = False, first: int = 1
) -> list[StatedAnswer]:
    """One answer per board. `strict` reads as a judge does, forgiving only spaces at line ends."""
    reader = Reader(text, dialect, blank="" if strict else BLANK)
    return reader.run(lambda _: _answers(reader, boards, strict, first))


def _answers(
    reader: Reader, boards: Sequence[Board], strict: bool, first: int
) -> list[StatedAnswer]:
    dialect = reader.dialect
    has_drawings = dialect.draws_robots and len(reader.lines) > len(boards)
    answers: list[StatedAnswer] = []

    def take(pattern: str, what: str) -> str:
        if not reader.lines:
            raise InputError(f"the output ends after {len(answers)} of {len(boards)} answers")
        line = reader.take(what)
        found = line.text.rstrip() if strict else line.trimmed()
        if not re.fullmatch(pattern, found, re.NOFLAG if strict else re.IGNORECASE):
            raise InputError(f"expected {what}, found {line.quoted()}")
        return found

    for case, board in enumerate(boards, first):
        if dialect.heading:
            heading = dialect.heading.format(case)
            take(re.escape(heading) if strict else _loosely(heading), repr(heading))
        said = take(
            JUDGES_VALUE if strict else f"{VALUE}|{INFEASIBLE}", f"the answer to case {case}"
        )
        value = stated_value(said)
        robots = None
        if value is not None and dialect.lists_robots:  # such a format holds one case
            robots = read_robots(reader, len(reader.lines))
        elif value is not None and has_drawings:
            robots = reader.grid(board.rows, board.cols).pins
        answers.append(StatedAnswer(value, robots))
    if reader.lines:
        raise InputError(f"{reader.take('a line').quoted()} follows the answer to the last case")
    return answers


def _loosely(heading: str) -> str:
    """A pattern for the heading, however its words are spaced."""
    words = heading.replace(":", " : ").split()
    return r"[\s,;]*".join(map(re.escape, words))


def stated_value(said: str) -> Number | None:
    if said.lower() == INFEASIBLE:
        return None
    value = Decimal(said)
    return int(value) if value == int(value) else value


def read_robots(reader: Reader, count: int) -> tuple[Cell, ...]:
    """So many lines of `row col`, which count from 1."""
    listed = [reader.header(2, "a robot as 'row col'") for _ in range(count)]
    return tuple((row - 1, col - 1) for row, col in listed)


class Writer:
    """Writes maps and answers as text, in an online judge's format.

    Parameters
    ----------
    format, symbols
        As for `read`.

    Attributes
    ----------
    goal
        The goal that the format's puzzles have, or None for the default one.

    Examples
    --------
    >>> result = placebots.solve(placebots.Board.parse("o#o"))
    >>> print(placebots.Writer().output(result, show=True))
    Case :1
    2
    R#R
    """

    def __init__(self, format: str = DEFAULT, symbols: str | None = None) -> None:
        self._dialect = dialect_for(format, symbols)
        self.goal = self._dialect.goal

    def drawing(self, board: Board, robots: Iterable[Cell] = ()) -> str:
        """The bare map, with `R` for each robot."""
        return draw(board, self._dialect, robots)

    def input(self, boards: Sequence[Board]) -> str:
        """A file of these maps. One that the format cannot spell raises `InputError`."""
        return write(boards, self._dialect)

    def output(self, result: Result, case: int = 1, *, show: bool = False) -> str:
        """The judge's output, with `unproved` for an unproved value. `show` adds the drawing."""
        return answer_text(case, result, self._dialect, show)
