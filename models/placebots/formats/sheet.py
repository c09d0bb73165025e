"""One table of weights, as typed or as a spreadsheet saves it.

The lines are split into fields, the padding around the table is cut off, and the fields on open
cells are checked to be numbers. Where a step could go two ways, the table is refused.
"""

import csv
import re

from placebots.formats.text import Line, Text
from placebots.values.errors import InputError, counted

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+−]?[0-9]{1,6})?"
THOUSANDS = r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # such as 1,200, which may also be 1.2

# These search a whole row at once, with one entry to a line.
NOT_A_NUMBER = re.compile(rf"^(?!{NUMBER}$).*", re.MULTILINE)
MAYBE_THOUSANDS = re.compile(rf"^{THOUSANDS}$", re.MULTILINE)

Fields = list[str]
Table = list[list[str]]  # numbers as Python writes them
# For each board row, whether each cell is open. Only there is a weight read.
Mask = list[bytes]


def read_table(text: Text, lines: list[Line], is_open: Mask) -> Table:
    """The weights on open cells, and 0 elsewhere."""
    rows = [_fields(text, line, len(is_open[0])) for line in lines]
    rows = _without_padding(text, lines, rows, is_open)
    entries = [_open_entries(*pair) for pair in zip(rows, is_open, strict=True)]
    doubtful = _doubtful_marks(entries, lines)
    return [_numbers(text, line, row, doubtful) for line, row in zip(lines, entries, strict=True)]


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
    words = row.split()
    commas_separate = "," in row and any("," in (word[0], word[-1]) for word in words)
    if cols > 1 and len(words) == cols and not commas_separate:  # as in `1,5 2,5`
        return None
    if "," in row and not row.startswith("\t"):
        return ","
    return "\t" if "\t" in row else None


def _without_padding(
    text: Text, lines: list[Line], rows: list[Fields], is_open: Mask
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
            "the first column may be weights or the rows' numbers; "
            "delete it, or delete the empty column at the end",
        )
    if margins:
        return [fields[margins[0] : margins[0] + cols] for fields in rows]
    rows = [_trimmed(fields) if len(fields) > cols else fields for fields in rows]
    for line, fields in zip(lines, rows, strict=True):
        if len(fields) != cols:
            found = counted(len(fields), "weight")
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


def _open_entries(fields: Fields, is_open: bytes) -> str:
    """The row with one entry to a line, and 0 in place of whatever stands off the open cells."""
    return "\n".join([field if read else "0" for field, read in zip(fields, is_open, strict=True)])


def _doubtful_marks(entries: list[str], lines: list[Line]) -> set[str]:
    """The marks that may group thousands in this table."""
    doubtful = set()
    if any("," in row for row in entries):
        doubtful.add(".")
        if not _is_surely_decimal(",", entries):
            doubtful.add(",")
    # Spreadsheets separate by semicolons where decimals take a comma, and thousands a point.
    elif any(";" in line.text for line in lines) and not _is_surely_decimal(".", entries):
        doubtful.add(".")
    return doubtful


def _is_surely_decimal(mark: str, entries: list[str]) -> bool:
    """One use of the mark that cannot group thousands settles it."""
    return any(mark in MAYBE_THOUSANDS.sub("", row) for row in entries)


def _numbers(text: Text, line: Line, entries: str, doubtful: set[str]) -> Fields:
    def refusal(entry: re.Match[str], cause: str) -> InputError:
        column = entries.count("\n", 0, entry.start()) + 1
        return text.error(line, f"the weight in column {column} {cause}")

    if entry := NOT_A_NUMBER.search(entries):
        cause = f"is {entry[0][:20]!r}, not a plain number" if entry[0] else "is empty"
        raise refusal(entry, cause)
    if doubtful:
        for entry in MAYBE_THOUSANDS.finditer(entries):
            written = entry[0]
            if (mark := written[-4]) in doubtful:
                advice = f"write {written}0 or {written.replace(mark, '')}"
                raise refusal(
                    entry, f"is {written!r}, which may be a decimal or thousands; {advice}"
                )
    return entries.replace(",", ".").replace("−", "-").split("\n")
