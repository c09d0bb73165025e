"""A judge's output: writing it, and reading what others wrote."""

import re
from collections import deque
from dataclasses import dataclass
from decimal import Decimal

from placebots.formats.dialects import Dialect
from placebots.formats.text import BLANK, Line, Text, numbers
from placebots.values.board import Cell
from placebots.values.numbers import Number
from placebots.values.result import Result
from placebots.values.status import Status

VALUE = r"[-+]?[0-9]{1,30}(\.[0-9]{1,30})?"


@dataclass(frozen=True)
class Answer:
    value: Number
    robots: tuple[Cell, ...] | None = None


def plain(value: Number | None) -> str:
    """A value in full, never with an exponent."""
    return "-" if value is None else f"{Decimal(value):f}"


def answer_text(case: int, result: Result, dialect: Dialect) -> str:
    """What the judge expects, with the word `unproved` in place of any other number."""
    lines = [dialect.heading.format(case)] if dialect.heading else []
    if result.status == Status.INFEASIBLE:
        return "\n".join([*lines, "infeasible"])
    if result.status != Status.OPTIMAL:
        return "\n".join([*lines, "unproved"])
    lines.append(plain(result.value))
    if dialect.lists_robots:
        lines += [f"{row + 1} {col + 1}" for row, col in result.placement or ()]
    return "\n".join(lines)


def parse_answers(text: Text, dialect: Dialect, cases: int, strict: bool = False) -> list[Answer]:
    """One answer per case. `strict` reads as a judge does, forgiving only spaces at line ends."""
    lines = deque(text.lines("" if strict else BLANK))
    answers: list[Answer] = []

    def take(pattern: str, what: str) -> str:
        if not lines:
            raise text.error(None, f"the output ends after {len(answers)} of {cases} answers")
        line = lines.popleft()
        found = line.text.rstrip() if strict else line.text.strip().strip(BLANK)
        if not re.fullmatch(pattern, found, 0 if strict else re.IGNORECASE):
            raise text.error(line, f"expected {what}, found {line.quoted()}")
        return found

    for case in range(1, cases + 1):
        if dialect.heading:
            heading = dialect.heading.format(case)
            loose = r"[\s,;]*".join(map(re.escape, heading.replace(":", " : ").split()))
            take(re.escape(heading) if strict else loose, repr(heading))
        pattern = r"0|-?[1-9][0-9]{0,29}" if strict else VALUE
        value = Decimal(take(pattern, f"the answer to case {case}"))
        robots = None
        if dialect.lists_robots:  # such a format holds one case, so every other line is a robot
            robots = tuple(read_robot(text, lines.popleft()) for _ in range(len(lines)))
        answers.append(Answer(int(value) if value == int(value) else value, robots))
    if lines:
        raise text.error(lines[0], f"{lines[0].quoted()} follows the answer to the last case")
    return answers


def read_robot(text: Text, line: Line) -> Cell:
    match numbers(line):
        case [row, col]:
            return row - 1, col - 1
    raise text.error(line, f"expected a robot as 'row col', found {line.quoted()}")
