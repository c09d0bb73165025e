"""Write an online judge's input and output, and parse its output."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from placebots.errors import InputError
from placebots.grids.dialects import BLANK, CLUED, DEFAULT, Dialect, dialect_for
from placebots.grids.reader import Reader, Text
from placebots.model.board import GRASS, OPEN, PIN, WALL, Board, Cell, pace_text, repaint
from placebots.model.claim import Solved, Status
from placebots.model.tables import Number
from placebots.text import plain

INFEASIBLE = Status.INFEASIBLE.value
UNPROVED = "unproved"
VALUE = r"[-+]?[0-9]{1,99}(\.[0-9]{1,99})?"
STRICT_VALUE = r"0|-?[1-9][0-9]{0,29}"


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
        encoding = str.maketrans({cell: symbol for symbol, cell in self._dialect.meaning.items()})
        text = str(repaint(board, robots, PIN)).translate(encoding)
        if gap := self._dialect.gap:
            return "\n".join(gap.join(row) for row in text.split("\n"))
        return text

    def input(self, boards: Sequence[Board]) -> str:
        """A file of these maps. One that the format cannot spell raises `InputError`."""
        dialect = self._dialect
        if len(boards) > 1 and dialect.layout in ("single", "points"):
            raise InputError(f"{dialect.name} holds one case, not {len(boards)}")
        lines = [str(len(boards))] if dialect.layout == "counted" else []
        for board in boards:
            _check_writable(board, dialect)
            if dialect.layout == "points":
                points = [divmod(at, board.cols) for at, c in enumerate(board.cells) if c == OPEN]
                lines += [f"{board.rows} {len(points)}", *_one_based(points)]
            else:
                size = str(board.rows) if dialect.is_square else f"{board.rows} {board.cols}"
                lines += [size, self.drawing(board)]
        if dialect.layout == "squares-0":
            lines.append("0")
        return "\n".join(lines) + "\n"

    def output(self, result: Solved, case: int = 1, *, show: bool = False) -> str:
        """The judge's output, with `unproved` for an unproved value. `show` adds the drawing."""
        dialect = self._dialect
        lines = [dialect.heading.format(case)] if dialect.heading else []
        if result.status == Status.OPTIMAL:
            lines.append(plain(result.value))
            if dialect.lists_robots:
                lines += _one_based(result.placement or ())
        else:
            lines.append(INFEASIBLE if result.status == Status.INFEASIBLE else UNPROVED)
        # Test `show` first: unpacking millions of robots takes longer than placing them.
        if (show or dialect.draws_robots) and result.placement is not None:
            lines.append(self.drawing(result.board, result.placement))
        return "\n".join(lines)


def _one_based(cells: Iterable[Cell]) -> list[str]:
    return [f"{row + 1} {col + 1}" for row, col in cells]


def _check_writable(board: Board, dialect: Dialect) -> None:
    if board.edges is not None:
        raise InputError(f"{dialect.name} holds maps, not graphs")
    if dialect.is_square and board.rows != board.cols:
        raise InputError(f"{dialect.name} holds square maps, not {board.rows}×{board.cols}")
    if board.clues and not dialect.has_clues:
        raise InputError(f"{dialect.name} has no clues, and this map needs them")
    if dialect.grass is None and GRASS in board.cells:
        raise InputError(f"{dialect.name} has no grass, and this map needs it")
    if dialect.wall is None and WALL in board.cells:
        raise InputError(f"{dialect.name} has no walls, and this map needs them")


def respelled(board: Board, dialect: Dialect) -> Board:
    """The board with walls for grass, or grass for walls, where the dialect lacks one."""
    cells = board.cells
    if dialect.grass is None:
        cells = cells.replace(b"*", b"#")
    if dialect.wall is None:
        cells = cells.replace(b"#", b"*")
    return Board(board.rows, board.cols, cells, board.clues)


def stored(board: Board) -> str:
    """The text of any board, which `read` takes back with no format named."""
    if board.edges is not None:
        return pace_text(board)
    first_line = CLUED.name if board.clues else "1"
    return f"{first_line}\n{board.rows} {board.cols}\n{board}\n"


@dataclass(frozen=True)
class StatedAnswer:
    r"""What a judge's output says about one case, as `read_expected` gives it.

    Attributes
    ----------
    value
        The stated optimum. None if the output says `infeasible`.
    robots
        The placement, if the format lists or draws one.

    Examples
    --------
    >>> _ = pathlib.Path("expected.txt").write_text("Case :1\n2\n")
    >>> [stated] = placebots.read_expected("expected.txt", [placebots.Board.parse("o#o")])
    >>> stated.value == 2
    True
    """

    value: Number | None
    robots: tuple[Cell, ...] | None = None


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
            take(re.escape(heading) if strict else _heading_pattern(heading), repr(heading))
        stated = take(
            STRICT_VALUE if strict else f"{VALUE}|{INFEASIBLE}", f"the answer to case {case}"
        )
        value = stated_value(stated)
        robots = None
        if value is not None and dialect.lists_robots:  # such a format holds one case
            robots = read_robots(reader, len(reader.lines))
        elif value is not None and has_drawings:
            robots = Board(*reader.grid(board.rows, board.cols)).pins
        answers.append(StatedAnswer(value, robots))
    if reader.lines:
        raise InputError(f"{reader.take('a line').quoted()} follows the answer to the last case")
    return answers


def _heading_pattern(heading: str) -> str:
    """A pattern for the heading, however its words are spaced."""
    words = heading.replace(":", " : ").split()
    return r"[\s,;]*".join(map(re.escape, words))


def stated_value(stated: str) -> Number | None:
    if stated.lower() == INFEASIBLE:
        return None
    value = Decimal(stated)
    return int(value) if value == int(value) else value


def read_robots(reader: Reader, count: int) -> tuple[Cell, ...]:
    """Take `count` lines of `row col`, which are numbered from 1."""
    listed = [reader.header(2, "a robot as 'row col'") for _ in range(count)]
    return tuple((row - 1, col - 1) for row, col in listed)
