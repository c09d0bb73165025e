"""A file of weights: which of its lines are the table of which case."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from placebots.formats.sheet import NUMBER, Mask, Table, read_table
from placebots.formats.text import BLANK, Line, StrPath, Text, load, numbers
from placebots.values.board import Board
from placebots.values.errors import InputError, counted
from placebots.values.rules import Rules, checked_rules
from placebots.values.weights import open_mask

LETTER = r"[^\W\d_]"
NO_VALUE = re.compile(r"\b(nan|na|inf|none|null)\b", re.IGNORECASE)  # as programs write it

# One way to understand the file: for each board, the lines of its table.
Reading = list[list[Line]]


def rules_for(
    boards: Sequence[Board] | None, rules: Rules, weights: StrPath | None = None
) -> list[Rules]:
    """Give each board its rules, with its own table from a file that has one for each board.

    Parameters
    ----------
    boards
        The maps. With None, the file is one bare table of any shape, as `audit` takes it.
    rules
        What the boards have in common.
    weights
        The file of the cells' weights.

    Examples
    --------
    >>> _ = pathlib.Path("weights.csv").write_text("2,5")
    >>> board = placebots.Board.parse("oo")
    >>> (rules,) = placebots.rules_for([board], placebots.Rules(), weights="weights.csv")
    >>> placebots.solve(board, rules=rules).value
    5
    """
    if boards is None:
        return [_rules_without_map(rules, weights)]
    if weights is None:
        return [rules] * len(boards)
    text = load(weights)
    tables = zip(boards, parse_weights(text, boards), strict=True)
    try:
        return [checked_rules(replace(rules, weights=table), board) for board, table in tables]
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None


def _rules_without_map(rules: Rules, path: StrPath | None) -> Rules:
    """With the weights from a file that is one bare table, of any shape, if there is a file."""
    if path is None:
        return rules
    text = load(path)
    lines = list(text.lines())
    if not lines:
        raise text.error(None, "there are no weights")
    last = lines[-1].text.strip(BLANK)
    delimiter = next((each for each in ";\t " if each in last and ", " not in last), ",")
    cols = len([entry for entry in last.split(delimiter) if entry])
    (table,) = parse_weights(text, [Board(len(lines), cols, b"o" * (len(lines) * cols))])
    return replace(rules, weights=table)


def parse_weights(text: Text, boards: Sequence[Board]) -> list[Table]:
    """A table for each board. Entries off its open cells are not read, and may be anything."""
    masks = [open_mask(board) for board in boards]
    reading = _only_reading(_without_index(text), boards, masks)
    return [read_table(text, lines, mask) for lines, mask in zip(reading, masks, strict=True)]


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


def _only_reading(text: Text, boards: Sequence[Board], masks: list[Mask]) -> Reading:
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
        raise text.error(None, f"{counted(len(filled), 'row')} of weights, but {shape}")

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
                    "this row may be a heading or the first row of weights; "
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
