"""A judge's output: writing it, and reading what others wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from placebots.formats.dialects import Dialect
from placebots.formats.reader import Reader
from placebots.formats.text import BLANK, Text
from placebots.formats.writing import draw
from placebots.values.board import Board, Cell
from placebots.values.errors import InputError
from placebots.values.numbers import Number
from placebots.values.result import Result
from placebots.values.status import Status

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


def plain(value: Number | None) -> str:
    """A value in full, never with an exponent."""
    return "-" if value is None else f"{Decimal(value):f}"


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
