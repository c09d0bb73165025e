"""Parse maps with robots drawn on them, laid out as input or as `solve --show` prints them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from placebots.errors import InputError
from placebots.grids import lightup, parse
from placebots.grids.dialects import DEFAULT, DIALECTS, Dialect
from placebots.grids.reader import Reader, Text, numbers
from placebots.io.answers import (
    INFEASIBLE,
    UNPROVED,
    VALUE,
    StatedAnswer,
    parse_answers,
    read_robots,
    stated_value,
)
from placebots.model.board import Board


class Drawing(NamedTuple):
    r"""A map with robots drawn on it, as `read_answers` gives it and `check` takes it.

    Attributes
    ----------
    board
        The map, with the robots as its pins. None where the answer is that no placement is legal.
    stated
        The judge's output above the drawing, if there is any.

    Examples
    --------
    >>> _ = pathlib.Path("drawn.txt").write_text("oR\nR*\n")
    >>> board = placebots.Board.parse("oo\no*")
    >>> [(case, drawing)] = placebots.read_answers("drawn.txt", [board])
    >>> drawing.board.pins
    ((0, 1), (1, 0))
    """

    board: Board | None
    stated: StatedAnswer | None = None


def parse_drawing(content: str, board: Board, puzzle: bool = False) -> Drawing:
    """One drawing, in our own symbols or those of a puzzle, or the word `infeasible`."""
    if content.strip() == INFEASIBLE:
        return Drawing(None, StatedAnswer(None))
    if not board.clues and not puzzle:
        return Drawing(Board.parse(content))
    is_puzzle = re.search("[-.xX]", content) is not None
    dialect = DIALECTS["akari" if is_puzzle else DEFAULT]
    drawing, *others = parse_drawings(Text("the text", content), dialect, [board])
    if others:
        raise InputError(f"the text holds {len(others) + 1} maps, not one")
    return drawing


def parse_drawings(text: Text, dialect: Dialect, boards: Sequence[Board]) -> list[Drawing]:
    dialect = _for_drawings(dialect, boards)
    # The boards' sizes are known, so these need no header, even where the symbols are digits.
    for read in [_bare_drawing, _solve_output] if len(boards) == 1 else [_solve_output]:
        reader = Reader(text, dialect)
        with suppress(InputError):
            drawings = [read(reader, board) for board in boards]
            if not reader.lines:
                return drawings
    try:
        parse_answers(text, dialect, boards)
    except InputError:
        pass
    else:
        raise InputError(
            f"{text.name} is a judge's output; compare it by `verify FILE --expect OUT`"
        )
    return [Drawing(Board(*grid)) for grid in parse(text, dialect)]


def _for_drawings(dialect: Dialect, boards: Sequence[Board]) -> Dialect:
    if dialect.layout == "puzzles":  # published solutions draw a lamp as a ring
        aliases = (*dialect.aliases, ("o", "R"), ("O", "R"))
        return replace(dialect, aliases=aliases, is_answer=True)
    if any(board.clues for board in boards):
        return replace(dialect, has_clues=True)
    return dialect


def _bare_drawing(reader: Reader, board: Board) -> Drawing:
    read = lightup.read_grid if reader.dialect.layout == "puzzles" else Reader.grid
    return Drawing(Board(*read(reader, board.rows, board.cols)))


def _solve_output(reader: Reader, board: Board) -> Drawing:
    """One case as `solve --show` prints it."""
    dialect = reader.dialect
    if dialect.heading and numbers(reader.take("a heading")):
        raise InputError("a header, not a heading")
    stated = reader.take("the answer").trimmed().lower()
    if stated == INFEASIBLE:
        return Drawing(None, StatedAnswer(None))
    if not re.fullmatch(f"{VALUE}|{UNPROVED}", stated):
        raise InputError("not an answer")
    robots = None
    if dialect.lists_robots:  # such a format holds one case
        robots = read_robots(reader, len(reader.lines) - board.rows)
    drawn = _bare_drawing(reader, board).board
    # Above a square map, its side is the input's own header and states nothing.
    is_header = dialect.layout.startswith("squares") and stated == str(board.rows)
    if is_header or stated == UNPROVED:
        return Drawing(drawn)
    return Drawing(drawn, StatedAnswer(stated_value(stated), robots))
