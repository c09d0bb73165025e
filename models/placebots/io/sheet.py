"""One table of numbers, as typed or as a spreadsheet saves it.

The lines are split into fields, the padding around the table is cut off, and the fields on open
cells are checked to be numbers. Where a step could go two ways, the table is refused.
"""

import csv
import re

from placebots.io.files import Line, Text
from placebots.text import counted

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+−]?[0-9]{1,6})?"
THOUSANDS = r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # such as 1,200, which may also be 1.2

# These search all of a row's different entries at once, with one to a line.
NOT_A_NUMBER = re.compile(rf"^(?!{NUMBER}$).*", re.MULTILINE)
MAYBE_THOUSANDS = re.compile(rf"^{THOUSANDS}$", re.MULTILINE)

Fields = list[str]
Table = list[list[str]]  # numbers as Python writes them
# For each board row, whether each cell is open. Only there is a weight read.
Mask = list[bytes]


def read_table(text: Text, lines: list[Line], is_open: Mask, noun: str) -> Table:
    """The numbers on open cells, and 0 elsewhere. Messages call each a `noun`."""
    rows = [_fields(text, line, len(is_open[0])) for line in lines]
    rows = _without_padding(text, lines, rows, is_open, noun)
    rows = [_open_entries(*pair) for pair in zip(rows, is_open, strict=True)]
    spellings = ["\n".join(dict.fromkeys(row)) for row in rows]
    doubtful = _doubtful_marks(spellings, lines)
    for line, row, spelled in zip(lines, rows, spellings, strict=True):
        if fault := _first_fault(spelled, doubtful):
            entry, cause = fault
            raise text.error(line, f"the {noun} in column {row.index(entry) + 1} {cause}")
        if "," in spelled or "−" in spelled:
            row[:] = [entry.replace(",", ".").replace("−", "-") for entry in row]
    return rows


def _fields(text: Text, line: Line, cols: int) -> Fields:
    delimiter = _delimiter(line.text, cols)
    if delimiter is None:
        words = line.text.split()
        return [word.strip('"') for word in words] if '"' in line.text else words
    try:
        fields = next(csv.reader([line.text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise text.error(line, f"unreadable quoted cell: {error}") from None
    return list(map(str.strip, fields))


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


def _without_padding(
    text: Text, lines: list[Line], rows: list[Fields], is_open: Mask, noun: str
) -> list[Fields]:
    """Rows exactly as wide as the map."""
    cols = len(is_open[0])
    if all(len(fields) == cols for fields in rows):
        return rows
    margins = _possible_margins(rows, is_open)
    if len(margins) > 1:
        raise text.error(lines[0], "an empty column may be a margin or the map's; write 0 in it")
    if margins == [0] and _may_be_numbered(rows, is_open):
        raise text.error(
            lines[0],
            f"the first column may be {noun}s or the rows' numbers; "
            "delete it, or delete the empty column at the end",
        )
    if margins:
        return [fields[margins[0] : margins[0] + cols] for fields in rows]
    rows = [_trimmed(fields) if len(fields) > cols else fields for fields in rows]
    for line, fields in zip(lines, rows, strict=True):
        if len(fields) != cols:
            found = counted(len(fields), noun)
            raise text.error(line, f"the row has {found} where the map has {cols} columns")
    return rows


def _possible_margins(rows: list[Fields], is_open: Mask) -> list[int]:
    """How many empty columns may stand left of the table, going by every row at once."""
    cols = len(is_open[0])
    filled = {at for fields in rows for at, field in enumerate(fields) if field} or {0}
    least = max(0, max(filled) + 1 - cols)
    most = min(min(filled), min(map(len, rows)) - cols)
    fitting = range(least, most + 1)
    complete = [margin for margin in fitting if _fills_open_cells(rows, is_open, margin)]
    if complete and any(map(any, is_open)):
        return complete
    return list(fitting[:1])  # no weight is read, or a missing one will be named


def _fills_open_cells(rows: list[Fields], is_open: Mask, margin: int) -> bool:
    for fields, needed in zip(rows, is_open, strict=True):
        shifted = fields[margin : margin + len(needed)]
        if len(shifted) < len(needed):
            return False
        if any(need and not field for field, need in zip(shifted, needed, strict=True)):
            return False
    return True


def _may_be_numbered(rows: list[Fields], is_open: Mask) -> bool:
    """Does the first column count the rows, with a whole table to its right?"""
    first_column = [fields[0] for fields in rows]
    counting = [str(number) for number in range(len(rows) + 1)]
    from_zero = first_column == counting[:-1]
    from_one = first_column == counting[1:] and len(rows) > 1
    return (from_zero or from_one) and _fills_open_cells(rows, is_open, margin=1)


def _trimmed(fields: Fields) -> Fields:
    """Without the empty fields at either end."""
    filled = [at for at, field in enumerate(fields) if field]
    return fields[filled[0] : filled[-1] + 1] if filled else [""]


def _open_entries(fields: Fields, is_open: bytes) -> Fields:
    """The row with 0 in place of whatever stands off the open cells."""
    return [field if used else "0" for field, used in zip(fields, is_open, strict=True)]


def _doubtful_marks(spellings: list[str], lines: list[Line]) -> set[str]:
    """The marks that may group thousands in this table."""
    doubtful = set()
    if any("," in row for row in spellings):
        doubtful.add(".")
        if not _is_surely_decimal(",", spellings):
            doubtful.add(",")
    # Spreadsheets separate by semicolons where decimals take a comma, and thousands a point.
    elif any(";" in line.text for line in lines) and not _is_surely_decimal(".", spellings):
        doubtful.add(".")
    return doubtful


def _is_surely_decimal(mark: str, spellings: list[str]) -> bool:
    """One use of the mark that cannot group thousands settles it."""
    return any(mark in MAYBE_THOUSANDS.sub("", row) for row in spellings)


def _first_fault(spellings: str, doubtful: set[str]) -> tuple[str, str] | None:
    """An entry of the row that cannot be read, and why."""
    if found := NOT_A_NUMBER.search(spellings):
        entry = found[0]
        return entry, f"is {entry[:20]!r}, not a plain number" if entry else "is empty"
    if not doubtful:
        return None
    for entry in MAYBE_THOUSANDS.findall(spellings):
        if (mark := entry[-4]) in doubtful:
            advice = f"write {entry}0 or {entry.replace(mark, '')}"
            return entry, f"is {entry!r}, which may be a decimal or thousands; {advice}"
    return None
