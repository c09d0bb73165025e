"""Maps with robots drawn on them: laid out as input is, or as `solve --show` prints them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from placebots.formats.answers import VALUE, Answer, parse_answers, read_robot
from placebots.formats.dialects import Dialect
from placebots.formats.maps import parse
from placebots.formats.reader import Reader
from placebots.formats.text import BLANK, Text, numbers
from placebots.values.board import Board
from placebots.values.errors import InputError


class Drawing(NamedTuple):
    board: Board
    stated: Answer | None = None  # the judge's output above it


def parse_drawings(text: Text, dialect: Dialect, boards: Sequence[Board]) -> list[Drawing]:
    with suppress(InputError):
        reader = Reader(text, dialect)
        if len(boards) == 1 and len(reader.lines) == boards[0].rows:
            return [Drawing(reader.grid(boards[0].rows, boards[0].cols))]
        drawings = [_shown(reader, board) for board in boards]
        if not reader.lines:
            return drawings
    try:
        return [Drawing(board) for board in parse(text, dialect)]
    except InputError as error:
        try:
            parse_answers(text, dialect, len(boards))
        except InputError:
            raise error from None
    raise InputError(f"{text.name} is a judge's output; compare it by `verify FILE --expect OUT`")


def _shown(reader: Reader, board: Board) -> Drawing:
    dialect = reader.dialect
    if dialect.heading and numbers(reader.take("a heading")):
        raise InputError("a header, not a heading")
    said = reader.take("the answer").text.strip().strip(BLANK)
    if not re.fullmatch(f"{VALUE}|unproved", said):
        raise InputError("not an answer")
    robots = None
    if dialect.lists_robots:  # such a format holds one case
        listed = range(len(reader.lines) - board.rows)
        robots = tuple(read_robot(reader.text, reader.take("a robot")) for _ in listed)
    # Above a square map, its side is the input's own header and states nothing.
    side = dialect.layout.startswith("squares") and said == str(board.rows)
    stated = None if side or said == "unproved" else Answer(Decimal(said), robots)
    return Drawing(reader.grid(board.rows, board.cols), stated)
