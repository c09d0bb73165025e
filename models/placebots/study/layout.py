"""Tables of a report, and their formatting as text, CSV and LaTeX."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from placebots.study.comparison import Charged
from placebots.text import aligned, csv_text

MAX_TEXT = 300  # characters of a reason; the CSV file has the rest
DAGGER = "†"
CHARGED = f"{DAGGER} Not all measured: at least one run in this mean is charged the time limit."

HEADINGS = {"low": "95% from", "high": "to", "cuts": "cuts added"}
DECIMALS = {"nodes": 1, "p (Holm)": 3, "check (s)": 3, "longest check (s)": 3}
DECIMALS |= dict.fromkeys(["variables", "constraints", "nonzeros", "cuts"], 0)


def _decimals(key: str, values: list[float]) -> int:
    """All numbers of a column get the same decimals, so that they align."""
    if all(isinstance(value, Integral) for value in values):
        return 0
    if key in ("value", "bound"):  # these are never rounded
        return max(len(np.format_float_positional(value).partition(".")[2]) for value in values)
    if key.endswith("(%)"):
        return 1
    smallest = min((value for value in values if value > 0), default=1)
    two_digits = 1 - math.floor(math.log10(smallest))
    return DECIMALS.get(key, min(max(two_digits, 2), 6))


def _written(key: str, value: Any, decimals: int) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        line = " ".join(value.split())
        return line if len(line) <= MAX_TEXT else f"{line[:MAX_TEXT]}..."
    if key == "p (Holm)" and value < 0.001:
        return "<0.001"
    return (
        f"{DAGGER * isinstance(value, Charged)}{value:,.{decimals}f}"  # the decimals stay aligned
    )


class TextColumn(NamedTuple):
    heading: str
    is_numeric: bool
    entries: list[str]


@dataclass(frozen=True)
class TextTable:
    """A table with its values formatted, for the page, LaTeX or the terminal."""

    caption: str
    columns: list[TextColumn]
    notes: list[str]

    @property
    def names(self) -> int:
        """How many of the first columns name a row."""
        return 1 + any(
            each.heading in ("formulation", "family", "seed") for each in self.columns[1:2]
        )

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.entries for column in self.columns), strict=True))

    def __str__(self) -> str:
        headings = [column.heading for column in self.columns]
        return "\n".join([f"{self.caption}:", aligned([headings, *self.rows]), *self.notes])


@dataclass
class Table:
    """Columns by their headings in the CSV file. Readers see none that is blank."""

    columns: Mapping[str, Iterable[Any]]
    notes: Sequence[str] = ()
    csv_only: Collection[str] = ()
    methods: Mapping[str, str] = field(default_factory=dict)  # of columns that are read across
    dagger_note: str = CHARGED

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        rows = zip(*self.columns.values(), strict=True)
        known = ([None if pd.isna(value) else value for value in row] for row in rows)
        return [dict(zip(self.columns, row, strict=True)) for row in known]

    def formatted(self, caption: str = "", limit: int | None = None) -> TextTable:
        """The first `limit` rows, in the columns that a reader sees."""
        rows = self.rows[:limit]
        known = {key: [row[key] for row in rows if row[key] is not None] for key in self.columns}
        across = [value for key in self.methods for value in known[key]]
        columns = []
        for key, values in known.items():
            if values and key not in self.csv_only:
                is_numeric = not isinstance(values[0], str)
                decimals = is_numeric and _decimals(key, across if key in self.methods else values)
                entries = [_written(key, row[key], decimals) for row in rows]
                heading = self.methods.get(key) or HEADINGS.get(key, key)
                columns.append(TextColumn(heading, is_numeric, entries))
        notes = list(self.notes)
        if any(isinstance(value, Charged) for values in known.values() for value in values):
            notes.insert(0, self.dagger_note)
        if len(rows) < len(self.rows):
            notes.append(
                f"These are the first {limit:,} of {len(self.rows):,} rows; the CSV has all."
            )
        return TextTable(caption, columns, notes)


def csv(table: pd.DataFrame) -> str:
    entries = table.astype(object).where(table.notna(), None)
    return csv_text([table.columns, *entries.itertuples(index=False)])


# In LaTeX, widths are in digits of small type. A standard article's text is 74 wide.
PAGE_WIDTH = 74
GAP = 1.75
TYPE = r"\small\setlength{\tabcolsep}{4pt}"
WIDEST_NAME = 20
WIDEST_HEADING = 6
PAGE_LINES = 36

# The rules of booktabs if it is loaded, so that a document without it still compiles.
PREAMBLE = (
    "% Load the package booktabs for proper rules.\n"
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}%"
    "\n"
    r"\providecommand{\bottomrule}{\hline}%"
    "\n"
)
ESCAPES = str.maketrans(
    {mark: rf"\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after \\ these would be its arguments
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$"}
    | {"†": r"$^\dagger$"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def latex(tables: Iterable[TextTable]) -> str:
    """A booktabs tabular for each table, or several if it is too wide or too long for a page."""
    pieces = []
    for table in tables:
        wrapped = [_wrapped(column) for column in table.columns]
        names = list(range(table.names))
        widths = [GAP + max(_length(line) for each in own for line in each) for own in wrapped]
        room = PAGE_WIDTH + GAP - sum(widths[: table.names])
        for places in _pieces(widths, table.names, room):
            rows = list(zip(*(wrapped[place] for place in names + places), strict=True))
            sides = "".join("lr"[table.columns[place].is_numeric] for place in names + places)
            for taken in _pieces([max(map(len, row)) for row in rows], 1, PAGE_LINES):
                pieces.append(_tabular(table.caption, sides, [rows[row] for row in [0, *taken]]))
        if notes := " ".join(table.notes).translate(ESCAPES):
            pieces[-1] += rf"\par\smallskip\noindent{{\footnotesize\raggedright {notes}\par}}" "\n"
    return PREAMBLE + "\\par\\medskip\\noindent\n".join(pieces)


def wrap(text: str, width: int) -> list[str]:
    """Lines that end between words, or after a mark in a name. Only a very long word is cut."""
    lines = [""]
    for part in re.findall(rf"[^\s_:/]{{1,{WIDEST_NAME}}}[_:/]?\s*|.", text):
        if lines[-1] and len(lines[-1] + part.rstrip()) > width:
            lines.append("")
        lines[-1] += part
    return [line.rstrip() for line in lines]


def _length(text: str) -> float:
    """An upper estimate of the width in print."""
    wide, narrow = re.findall(r"[A-Z%&#@<>=+×†mw]", text), re.findall(r"[ .,:;()fijlrst-]", text)
    return len(text) + 0.7 * len(wide) - 0.2 * len(narrow)


def _wrapped(column: TextColumn) -> list[list[str]]:
    """The lines of the heading, and of each entry."""
    entries = [[each] if column.is_numeric else wrap(each, WIDEST_NAME) for each in column.entries]
    width = max(
        [
            WIDEST_HEADING,
            len(column.heading) // 4,
            *(len(line) for each in entries for line in each),
        ]
    )
    return [wrap(column.heading, min(width, WIDEST_NAME)), *entries]


def _pieces(sizes: Sequence[float], first: int, room: float) -> list[list[int]]:
    """The indices from `first` on, in consecutive groups whose sizes fit the room."""
    pieces: list[list[int]] = [[]]
    for place in range(first, len(sizes)):
        if pieces[-1] and sum(sizes[each] for each in [*pieces[-1], place]) > room:
            pieces.append([])
        pieces[-1].append(place)
    return pieces


def _tabular(caption: str, sides: str, rows: Sequence[Sequence[list[str]]]) -> str:
    title = _cell(wrap(caption, PAGE_WIDTH * 3 // 4), "l", "b")
    heading, *body = (
        " & ".join(map(partial(_cell, anchor="t" if place else "b"), row, sides)) + r" \\"
        for place, row in enumerate(rows)
    )
    begin = rf"{{{TYPE}\begin{{tabular}}{{@{{}}{sides}@{{}}}}"
    title = rf"\multicolumn{{{len(sides)}}}{{@{{}}l@{{}}}}{{\itshape {title}}} \\"
    lines = [begin, title, r"\toprule", heading, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}}", ""])


def _cell(lines: list[str], side: str, anchor: str) -> str:
    text = r"\\".join(line.translate(ESCAPES) for line in lines)
    if len(lines) > 1:
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
    return "--" if text == "-" else re.sub(r"^-(?=\d)", "$-$", text)
