"""Read tables of weights, demands and sites, as typed or as a spreadsheet saves them.

The lines are assigned to the cases and split into fields, the padding around each table is cut
off, and the fields on open cells are checked to be numbers. An ambiguous file is refused.
"""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from placebots.errors import InputError
from placebots.grids.dialects import BLANK
from placebots.grids.reader import Line, Text, numbers, split_fields
from placebots.io.files import StrPath, load, name_of
from placebots.io.maps import is_image
from placebots.model.board import Board
from placebots.model.frame import length_in_cells
from placebots.model.rules import Rules, checked_rules
from placebots.model.tables import as_table, open_mask
from placebots.text import counted

KEYWORDS = {"sites": "walls", "demand": "grid"}  # which stand in place of a file
LETTER = r"[^\W\d_]"
NO_VALUE = re.compile(r"\b(nan|na|inf|none|null)\b", re.IGNORECASE)  # as programs write it
NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+−]?[0-9]{1,6})?"
GROUPING = " '\u2019\u00a0\u202f"  # besides points and commas

# These search all of a table's different entries at once, with one to a line.
NOT_PLAIN = re.compile(rf"^(?!{NUMBER}$).*", re.MULTILINE)
MAYBE_THOUSANDS = re.compile(r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$", re.MULTILINE)  # or 1.2
GROUPED = re.compile(
    rf"[-+−]?[1-9][0-9]{{0,2}}([.,{GROUPING}])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:(?!\1)[.,][0-9]+)?"
)

Fields = list[str]
Table = list[list[str]]  # numbers as Python writes them
# For each board row, whether each cell is open. Only there is a weight read.
Mask = list[bytes]
Split = list[list[Line]]  # for each board, the lines of its table


def rules_for(
    boards: Sequence[Board] | None,
    rules: Rules,
    weights: StrPath | None = None,
    demand: StrPath | None = None,
    sites: StrPath | None = None,
    reach: str | float | None = None,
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
        which light is 1 and dark is 0. A number in `rules.demand` holds where such a mask is 1.
        `sites` may be ``"walls"``, for the cells beside a wall, and on a board that was read
        with `floor`, `demand` may be ``"grid"``, for the points of its grid of sites.
    reach
        As on the command line, such as ``"4m"``. A sensor's needs its unit if the map has a scale.

    Examples
    --------
    >>> _ = pathlib.Path("weights.csv").write_text("2,5")
    >>> board = placebots.Board.parse("oo")
    >>> (rules,) = placebots.rules_for([board], placebots.Rules(), weights="weights.csv")
    >>> placebots.solve(board, rules=rules).value
    5
    """
    each = [rules] * (1 if boards is None else len(boards))
    if reach is not None:
        maps: Sequence[Board | None] = [None] if boards is None else boards
        each = [replace(rules, reach=_in_cells(reach, rules, board)) for board in maps]
    for rule, path in {"weights": weights, "demand": demand, "sites": sites}.items():
        if path is None:
            continue
        tables = _tables_in(path, rule, boards)
        try:
            for number, table in enumerate(tables):
                if rule == "demand" and isinstance(rules.demand, int):
                    times = bytes([rules.demand])
                    table = [row.replace(b"\1", times) for row in as_table("a mask", table, 1)]
                each[number] = replace(each[number], **{rule: table})
                if boards is not None:
                    each[number] = checked_rules(each[number], boards[number])
        except InputError as error:
            raise InputError(f"{name_of(path)}: {error}") from None
    return each


def _in_cells(reach: str | float, rules: Rules, board: Board | None) -> float:
    frame = board.frame if board else None
    if not rules.is_sensor and str(reach).endswith(("m", "px")):
        raise InputError("a reach with a unit needs --piece sensor")
    # With `--cell`, a bare number could count either pixels or squares.
    is_unclear = bool(board and frame and (frame.scale or (frame.spacing and board.reading.cell)))
    needs_unit = is_unclear and rules.is_sensor and not (board and board.reading.legacy)
    cells = length_in_cells("reach", reach, frame, needs_unit)
    return int(cells) if cells.is_integer() else cells


def _tables_in(path: StrPath, rule: str, boards: Sequence[Board] | None) -> Sequence[Any]:
    if KEYWORDS.get(rule) == path or (rule != "weights" and is_image(path)):
        from placebots.io.arrays import beside_walls, grid_points
        from placebots.io.images import read_mask

        if boards is None:
            raise InputError(f"{name_of(path)}: this fits one map only; give a table")
        if path == KEYWORDS["demand"]:
            return list(map(grid_points, boards))
        if path == KEYWORDS["sites"]:
            if boards[0].edges is not None:
                raise InputError("a graph has no walls; give its sites as a table")
            return list(map(beside_walls, boards))
        return [read_mask(path, board, case) for case, board in enumerate(boards, 1)]
    text, noun = load(path), rule.removesuffix("s")
    if boards and boards[0].is_abstract and len(boards) == 1:
        listing = _without_index(replace(text, content=re.sub(r"(?m)^[nv] ", "", text.content)))
        if (width := _board_like(listing, noun).cols) < min(3, boards[0].cols):
            return [_by_vertex(listing, boards[0], width, noun)]
    if not (boards and boards[0].reading.floor and (side := boards[0].reading.cell)):
        return _parse_tables(text, [_board_like(text, noun)] if boards is None else boards, noun)
    import numpy as np

    from placebots.io.arrays import block_reduce

    # On a floor of pixels, the table has an entry for each square of `--cell`.
    closed = (np.logical_or(*board.to_arrays()) for board in boards)
    squares = [Board.from_array(block_reduce(np.minimum, each, side)) for each in closed]
    return [
        [
            [table[row // side][col // side] for col in range(board.cols)]
            for row in range(board.rows)
        ]
        for board, table in zip(boards, _parse_tables(text, squares, noun), strict=True)
    ]


def _by_vertex(text: Text, board: Board, width: int, noun: str) -> Table:
    """A line for each vertex of a graph: its entry, alone or after its number."""
    size = board.cols
    (table,) = _parse_tables(text, [Board(size, width, b"o" * size * width)], noun)
    in_order = sorted(table, key=lambda row: float(row[0]))
    is_numbered = [float(row[0]) for row in in_order] in ([*range(1, size + 1)], [*range(size)])
    if width == 2 and not is_numbered:
        raise InputError(f"{text.name}: the first column must number the vertices 1 to {size}")
    if width == 1 and is_numbered and re.match(r'(?i)"?(vertex|node|id)\b(?! )', text.content):
        raise InputError(f"{text.name}: the vertices are listed, but their {noun}s are missing")
    return [[row[-1] for row in (in_order if width == 2 else table)]]


def _board_like(text: Text, noun: str) -> Board:
    """An open board in the shape of a bare table."""
    lines = list(text.lines())
    if not lines:
        raise text.error(None, f"there are no {noun}s")
    last = lines[-1].text.strip(BLANK)
    delimiter = next((each for each in ";\t " if each in last and ", " not in last), ",")
    cols = len([entry for entry in last.split(delimiter) if entry])
    return Board(len(lines), cols, b"o" * (len(lines) * cols))


def _parse_tables(text: Text, boards: Sequence[Board], noun: str) -> list[Table]:
    """A table for each board. Entries off its open cells are not read, and may be anything."""
    masks = [open_mask(board) for board in boards]
    split = _unambiguous_split(_without_index(text), boards, masks, noun)
    tables = zip(split, masks, strict=True)
    return [_read_table(text, lines, mask, noun) for lines, mask in tables]


def _without_index(text: Text) -> Text:
    """Drop the labels that pandas writes: rows and columns from 0, and an empty corner."""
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


def _unambiguous_split(text: Text, boards: Sequence[Board], masks: list[Mask], noun: str) -> Split:
    """Assign the lines to the boards, and refuse if another assignment gives other weights.

    A spreadsheet saves a row without weights as bare separators, and so too a spacer row.
    """
    filled = list(text.lines())
    all_lines = enumerate(text.content.splitlines(), 1)
    with_empty = [Line(number, line) for number, line in all_lines if line.strip(" ")]
    split = _split(filled, boards) or _split(with_empty, boards)
    if split is None:
        needed = sum(board.rows for board in boards)
        shape = f"the map has {needed}" if len(boards) == 1 else f"the cases have {needed} in all"
        raise text.error(None, f"{counted(len(filled), 'row')} of {noun}s, but {shape}")

    filled_lines = set(filled)
    has_open_cell = [any(row) for row in chain(*masks)]

    def lines_read(some: Split) -> list[Line]:
        return [line for line, read in zip(chain(*some), has_open_cell, strict=True) if read]

    def is_alternative(lines: list[Line]) -> bool:
        other = _split(lines, boards)
        if other is None or lines_read(other) == lines_read(split):
            return False
        return filled_lines.issuperset(lines_read(other))

    if filled and _may_be_heading(filled[0], boards[0].cols):
        for above, line in pairwise(with_empty):
            is_first_empty = above in filled_lines and line not in filled_lines
            if is_first_empty and is_alternative(sorted([*filled[1:], line])):
                raise text.error(
                    filled[0],
                    f"this row may be a heading or the first row of {noun}s; "
                    f"delete it, or delete the empty row on line {line.number}",
                )
    if is_alternative(with_empty):
        raise text.error(
            next(line for line in with_empty if line not in filled_lines),
            "this empty row may be a spacer or a row of the table; delete it, or write 0 in it",
        )
    return split


def _split(lines: list[Line], boards: Sequence[Board]) -> Split | None:
    """A table for each board if there are enough lines, and else one table for all."""
    if tables := _tables(lines, boards):
        return tables
    one_shape = len({(board.rows, board.cols) for board in boards}) == 1
    if one_shape and (shared := _tables(lines, boards[:1])):
        return shared * len(boards)
    return None


def _tables(lines: list[Line], boards: Sequence[Board]) -> Split | None:
    """Each board's lines, if the extra ones are headings or the headers that maps may have."""
    rest = deque(lines)
    needed = sum(board.rows for board in boards)
    if len(rest) > needed and _is_words(rest[0]):
        rest.popleft()
        while len(rest) > needed and _is_detail(rest[0], boards[0].cols):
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


def _is_detail(line: Line, cols: int) -> bool:
    """Is it a further line of an export's details, or the columns' names, and surely no row?"""
    fields = re.findall(r'[^\s,;"]+', line.text)
    if not any(re.fullmatch(NUMBER, field) for field in fields):
        return len(set(fields)) == len(fields)  # unlike a row of walls
    # In a table of two columns, `Rows,2` is as wide as a row. A label never stands for a wall.
    return _is_words(line) and (len(fields) != cols or cols <= 2)


def _may_be_heading(line: Line, cols: int) -> bool:
    return _is_words(line) or numbers(line) in (list(range(cols)), list(range(1, cols + 1)))


def _read_table(text: Text, lines: list[Line], is_open: Mask, noun: str) -> Table:
    """The numbers on open cells, and 0 elsewhere. `noun` names an entry in messages."""
    rows = _open_entries(text, lines, is_open, noun)

    def refusal(entry: str, cause: str) -> InputError:
        line, row = next(pair for pair in zip(lines, rows, strict=True) if entry in pair[1])
        return text.error(line, f"the {noun} in column {row.index(entry) + 1} is {cause}")

    spellings = "\n".join(dict.fromkeys(chain(*rows)))
    ungrouped = {}
    # The decimal marks that are shown by entries which can be read in one way only.
    unambiguous = NOT_PLAIN.sub("", MAYBE_THOUSANDS.sub("", spellings))
    marks = {mark for mark in ".," if mark in unambiguous}
    for entry in NOT_PLAIN.findall(spellings):
        if not (found := GROUPED.fullmatch(entry)):
            raise refusal(entry, f"{entry[:20]!r}, not a plain number" if entry else "empty")
        ungrouped[entry] = entry.replace(found[1], "")
        marks |= {".": {","}, ",": {"."}}.get(found[1], set(entry) & set(".,"))
    # Spreadsheets separate by semicolons where decimals take a comma, and thousands a point.
    if not marks and "," not in spellings and not any(";" in line.text for line in lines):
        marks = {"."}
    for entry in MAYBE_THOUSANDS.findall(spellings):
        whole = entry.replace(entry[-4], "")
        if len(marks) != 1:
            advice = f"write {entry}0 or {whole}"
            raise refusal(entry, f"{entry!r}, which may be a decimal or thousands; {advice}")
        if entry[-4] not in marks:
            ungrouped[entry] = whole
    if not ungrouped and "," not in spellings and "−" not in spellings:
        return rows
    plain = str.maketrans(",−", ".-")
    return [[ungrouped.get(entry, entry).translate(plain) for entry in row] for row in rows]


def _fields(text: Text, line: Line, cols: int) -> Fields:
    delimiter = _delimiter(line.text, cols)
    if delimiter is None:
        words = line.text.split()
        return [word.strip('"') for word in words] if '"' in line.text else words
    try:
        return split_fields(line.text, delimiter)
    except InputError as error:
        raise text.error(line, str(error)) from None


def _delimiter(row: str, cols: int) -> str | None:
    """What separates the row's fields; None for white space."""
    if ";" in row:
        return ";"
    if "\t" in row.strip():
        return "\t"
    if "," not in row and "\t" not in row:
        return None
    words = row.split()
    commas_separate = any("," in (word[0], word[-1]) for word in words)
    if cols > 1 and len(words) == cols and not commas_separate:  # as in `1,5 2,5`
        return None
    if "," in row and not row.startswith("\t"):
        return ","
    return "\t"


def _open_entries(text: Text, lines: list[Line], is_open: Mask, noun: str) -> list[Fields]:
    """Rows exactly as wide as the map, with 0 in place of whatever stands off its open cells."""
    cols = len(is_open[0])
    rows = [_fields(text, line, cols) for line in lines]
    margins = [0] if all(len(fields) == cols for fields in rows) else _margins(rows, cols)
    if not margins:  # each row has its own padding
        rows = [_trimmed(fields) if len(fields) > cols else fields for fields in rows]
        for line, fields in zip(lines, rows, strict=True):
            if len(fields) != cols:
                found = counted(len(fields), noun)
                raise text.error(line, f"the row has {found} where the map has {cols} columns")
    tables = [
        [_masked(fields[margin:], used) for fields, used in zip(rows, is_open, strict=True)]
        for margin in margins or [0]
    ]
    complete = [table for table in tables if all(map(all, table))] or tables[:1]
    if any(table != complete[0] for table in complete):
        raise text.error(
            lines[0],
            f"the first column may be {noun}s, a margin or the rows' numbers; "
            "delete the columns beside the table, or write 0 in its empty ones",
        )
    return complete[0]


def _masked(fields: Fields, is_open: bytes) -> Fields:
    return [field if used else "0" for field, used in zip(fields, is_open, strict=False)]


def _margins(rows: list[Fields], cols: int) -> list[int]:
    """How many columns may stand left of the table: empty ones, or one that numbers the rows."""
    filled = {at for fields in rows for at, field in enumerate(fields) if field} or {0}
    spare = min(map(len, rows)) - cols
    margins = list(range(max(0, max(filled) + 1 - cols), min(min(filled), spare) + 1))
    counting = [str(number) for number in range(len(rows) + 1)]
    first = [fields[0] for fields in rows]
    is_numbered = first == counting[:-1] or (first == counting[1:] and len(rows) > 1)
    return [0, 1] if margins == [0] and spare and is_numbered else margins


def _trimmed(fields: Fields) -> Fields:
    """Without the empty fields at either end."""
    filled = [at for at, field in enumerate(fields) if field]
    return fields[filled[0] : filled[-1] + 1] if filled else [""]
