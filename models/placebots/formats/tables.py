"""Rows as aligned text, CSV and LaTeX. The first row is the heading."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

NUMERIC = re.compile(r"-?[0-9][-+0-9.,e]*( ?(%|m?s))?|-|")


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def numeric_columns(rows: Sequence[Sequence[str]]) -> list[bool]:
    return [all(map(NUMERIC.fullmatch, column[1:])) for column in zip(*rows, strict=True)]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [">" if numeric else "<" for numeric in numeric_columns(rows)]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(template.format(*row).rstrip() for row in rows)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(entry: object) -> object:
        return f"'{entry}" if isinstance(entry, str) and re.match(r"\s*[-+=@]", entry) else entry

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()
