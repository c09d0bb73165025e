"""A file of weights, demands or sites: which of its lines are the table of which case."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from placebots.errors import InputError
from placebots.io.files import BLANK, Line, StrPath, Text, load, name_of, numbers
from placebots.io.maps import is_image
from placebots.io.sheet import NUMBER, Mask, Table, read_table
from placebots.model.board import Board
from placebots.model.rules import Rules, checked_rules
from placebots.model.tables import open_mask
from placebots.text import counted

LETTER = r"[^\W\d_]"
NO_VALUE = re.compile(r"\b(nan|na|inf|none|null)\b", re.IGNORECASE)  # as programs write it

# One way to understand the file: for each board, the lines of its table.
Reading = list[list[Line]]


def rules_for(
    boards: Sequence[Board] | None,
    rules: Rules,
    weights: StrPath | None = None,
    demand: StrPath | None = None,
    sites: StrPath | None = None,
) -> list[Rules]:
    """Give each board its rules, with its own tables from files that have one for each board.

    Parameters
    ----------
    boards
        The maps. With None, a file is one bare table of any shape, as `audit` takes it.
    rules
        What the boards have in common.
    weights, demand, sites
        The files of these rules' tables. `demand` and `sites` may also be images of the map, in
        which light is 1 and dark is 0.

    Examples
    --------
    >>> _ = pathlib.Path("weights.csv").write_text("2,5")
    >>> board = placebots.Board.parse("oo")
    >>> (rules,) = placebots.rules_for([board], placebots.Rules(), weights="weights.csv")
    >>> placebots.solve(board, rules=rules).value
    5
    """
    each = [rules] * (1 if boards is None else len(boards))
    for rule, path in {"weights": weights, "demand": demand, "sites": sites}.items():
        if path is None:
            continue
        tables = _tables_in(path, rule, boards)
        try:
            for number, table in enumerate(tables):
                each[number] = replace(each[number], **{rule: table})
                if boards is not None:
                    each[number] = checked_rules(each[number], boards[number])
        except InputError as error:
            raise InputError(f"{name_of(path)}: {error}") from None
    return each


def _tables_in(path: StrPath, rule: str, boards: Sequence[Board] | None) -> Sequence[Any]:
    if rule != "weights" and is_image(path):
        from placebots.io.images import read_mask

        if boards is None:
            raise InputError(f"{name_of(path)}: an image fits one map only; give a table")
        return [read_mask(path, board, case) for case, board in enumerate(boards, 1)]
    text, noun = load(path), rule.removesuffix("s")
    return parse_tables(text, [_board_like(text, noun)] if boards is None else boards, noun)


def _board_like(text: Text, noun: str) -> Board:
    """An open board in the shape of a bare table."""
    lines = list(text.lines())
    if not lines:
        raise text.error(None, f"there are no {noun}s")
    last = lines[-1].text.strip(BLANK)
    delimiter = next((each for each in ";\t " if each in last and ", " not in last), ",")
    cols = len([entry for entry in last.split(delimiter) if entry])
    return Board(len(lines), cols, b"o" * (len(lines) * cols))


def parse_tables(text: Text, boards: Sequence[Board], noun: str) -> list[Table]:
    """A table for each board. Entries off its open cells are not read, and may be anything."""
    masks = [open_mask(board) for board in boards]
    reading = _only_reading(_without_index(text), boards, masks, noun)
    tables = zip(reading, masks, strict=True)
    return [read_table(text, lines, mask, noun) for lines, mask in tables]


def _without_index(text: Text) -> Text:
    """pandas numbers the columns and the rows from 0, and leaves the corner empty."""
    if not re.match(r"[,;\t]0\b", text.content):
        return text
    heading, *rows = text.content.rstrip("\r\n").splitlines()
    delimiter = heading[0]
    labels = heading.split(delimiter)[1:]
    if not rows or labels != [str(col) for col in range(len(labels))]:
        return text
    if not all(row.startswith(f"{number}{delimiter}") for number, row in enumerate(rows)):
        return text
    tables_rows = [row.partition(delimiter)[2] or '""' for row in rows]
    return Text(text.name, "\n".join(["", *tables_rows]))  # the lines keep their numbers


def _only_reading(text: Text, boards: Sequence[Board], masks: list[Mask], noun: str) -> Reading:
    """The reading that fits the boards, unless another fits too and gives other weights.

    A spreadsheet saves a row without weights as bare separators, and so too a spacer row.
    """
    filled = list(text.lines())
    all_lines = enumerate(text.content.splitlines(), 1)
    with_empty = [Line(number, line) for number, line in all_lines if line.strip(" ")]
    reading = _reading(filled, boards) or _reading(with_empty, boards)
    if reading is None:
        needed = sum(board.rows for board in boards)
        shape = f"the map has {needed}" if len(boards) == 1 else f"the cases have {needed} in all"
        raise text.error(None, f"{counted(len(filled), 'row')} of {noun}s, but {shape}")

    filled_lines = set(filled)
    has_open_cell = [any(row) for row in chain(*masks)]

    def lines_read(some: Reading) -> list[Line]:
        return [line for line, read in zip(chain(*some), has_open_cell, strict=True) if read]

    def is_rival(lines: list[Line]) -> bool:
        other = _reading(lines, boards)
        if other is None or lines_read(other) == lines_read(reading):
            return False
        return filled_lines.issuperset(lines_read(other))

    if filled and _may_be_heading(filled[0], boards[0].cols):
        for above, line in pairwise(with_empty):
            is_first_empty = above in filled_lines and line not in filled_lines
            if is_first_empty and is_rival(sorted([*filled[1:], line])):
                raise text.error(
                    filled[0],
                    f"this row may be a heading or the first row of {noun}s; "
                    f"delete it, or delete the empty row on line {line.number}",
                )
    if is_rival(with_empty):
        raise text.error(
            next(line for line in with_empty if line not in filled_lines),
            "this empty row may be a spacer or a row of the table; delete it, or write 0 in it",
        )
    return reading


def _reading(lines: list[Line], boards: Sequence[Board]) -> Reading | None:
    """A table for each board if the lines go round, and else one table for all."""
    if tables := _tables(lines, boards):
        return tables
    one_shape = len({(board.rows, board.cols) for board in boards}) == 1
    if one_shape and (shared := _tables(lines, boards[:1])):
        return shared * len(boards)
    return None


def _tables(lines: list[Line], boards: Sequence[Board]) -> Reading | None:
    """Each board's lines, if those to spare are headings or the headers that maps may have."""
    rest = deque(lines)
    needed = sum(board.rows for board in boards)
    if len(rest) > needed and _is_words(rest[0]):
        rest.popleft()
    if len(rest) == needed + 1 and numbers(rest[0]) == list(range(boards[0].cols)):
        rest.popleft()
    if len(rest) == needed + len(boards) + 1 and numbers(rest[0]) == [len(boards)]:
        rest.popleft()
    has_sizes = len(rest) == needed + len(boards)
    if len(rest) != needed and not has_sizes:
        return None
    tables = []
    for board in boards:
        if has_sizes and numbers(rest.popleft()) != [board.rows, board.cols]:
            return None
        tables.append([rest.popleft() for _ in range(board.rows)])
    return tables


def _is_words(line: Line) -> bool:
    """Is it a title, or the columns' names?"""
    text = NO_VALUE.sub("0", line.text)
    if re.search(LETTER * 2, text):
        return True
    has_number = any(re.fullmatch(NUMBER, word) for word in re.split(r'[\s,;"]+', text))
    return not has_number and re.search(LETTER, text) is not None


def _may_be_heading(line: Line, cols: int) -> bool:
    return _is_words(line) or numbers(line) in (list(range(cols)), list(range(1, cols + 1)))
