"""Tables of a report, and their formatting as text, CSV and LaTeX."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from placebots.study.comparison import Charged
from placebots.text import aligned, csv_text

MAX_TEXT = 300  # characters of a reason; the CSV file has the rest
DAGGER = "†"
CHARGED = f"{DAGGER} Not all measured: at least one run in this mean is charged the time limit."

# From a column's values to the formatter of one. All get the same decimals, so that they align.
Style = Callable[[list[Any]], Callable[[Any], str]]


def text(_: list[Any]) -> Callable[[Any], str]:
    def written(value: object) -> str:
        line = " ".join(str(value).split())
        return line if len(line) <= MAX_TEXT else f"{line[:MAX_TEXT]}..."

    return written


def fixed(decimals: int) -> Style:
    return lambda _: lambda value: f"{value:,.{decimals}f}"


def measured(values: list[float]) -> Callable[[float], str]:
    """For times and ratios: the smallest keeps two significant digits."""
    smallest = min((value for value in values if value > 0), default=1)
    decimals = 1 - math.floor(math.log10(smallest))
    return fixed(min(max(decimals, 2), 6))(values)


def timed(values: list[float]) -> Callable[[float], str]:
    """Marks a time that includes the limit. The mark goes first, to keep the decimals aligned."""
    write = measured(values)
    return lambda value: DAGGER + write(value) if isinstance(value, Charged) else write(value)


def exact(values: list[float]) -> Callable[[float], str]:
    """For objective values, which are never rounded."""
    in_full = [np.format_float_positional(value) for value in values]
    decimals = max((len(number.partition(".")[2]) for number in in_full), default=0)
    return fixed(decimals)(values)


def p_value(_: list[float]) -> Callable[[float], str]:
    return lambda p: "<0.001" if p < 0.001 else f"{p:.3f}"


integer = fixed(0)


@dataclass
class Column:
    """One column's values, and all that decides how they are shown."""

    key: str  # its heading in the CSV file
    values: Iterable[Any]
    style: Style = text
    heading: str | None = None  # for readers, if it is not the key
    optional: bool = False  # hidden from readers if it has only zeros and blanks
    csv_only: bool = False
    note: str | None = None  # a footnote, if the column is shown

    def __post_init__(self) -> None:
        self.values = [None if pd.isna(value) else value for value in self.values]


@dataclass(frozen=True)
class TextColumn:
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
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.entries for column in self.columns), strict=True))

    def __str__(self) -> str:
        headings = [column.heading for column in self.columns]
        return "\n".join([f"{self.caption}:", aligned([headings, *self.rows]), *self.notes])


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    dagger_note: str = CHARGED

    def __getitem__(self, key: str) -> Column:
        return {column.key: column for column in self.columns}[key]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        keys = [column.key for column in self.columns]
        rows = zip(*(column.values for column in self.columns), strict=True)
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def formatted(self, caption: str = "", limit: int | None = None) -> TextTable:
        """The first `limit` rows, in the columns that a reader sees."""
        columns, notes = [], []
        for column in self.columns:
            values = list(column.values)[:limit]
            if column.csv_only or (column.optional and not any(values)):
                continue
            write = column.style([value for value in values if value is not None])
            entries = ["-" if value is None else write(value) for value in values]
            heading = column.heading or column.key
            columns.append(TextColumn(heading, column.style is not text, entries))
            if column.note:
                notes.append(column.note)
        if any(DAGGER in entry for each in columns if each.is_numeric for entry in each.entries):
            notes.insert(0, self.dagger_note)
        notes += self.notes
        if limit is not None and (rows := len(self.rows)) > limit:
            notes.append(f"These are the first {limit:,} of {rows:,} rows; the CSV has all.")
        return TextTable(caption, columns, notes)


def csv(table: pd.DataFrame) -> str:
    entries = table.astype(object).where(table.notna(), None)
    return csv_text([table.columns, *entries.itertuples(index=False)])


# In LaTeX, widths are in digits of small type. A standard article's text is 74 wide.
PAGE_WIDTH = 74
GAP = 1.75
TYPE = r"\small\setlength{\tabcolsep}{4pt}"
WIDEST_NAME = 20
WIDEST_HEADING = 12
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
        for columns in _across(table.columns):
            for rows in _down(columns):
                pieces.append(_tabular(table.caption, columns, rows))
        if table.notes:
            notes = " ".join(map(_breakable, table.notes))
            pieces[-1] += rf"\par\smallskip\noindent{{\footnotesize\raggedright {notes}\par}}" "\n"
    return PREAMBLE + "\\par\\medskip\\noindent\n".join(pieces)


def _length(text: str) -> float:
    """An upper estimate of the width in print."""
    wide = len(re.findall(r"[A-Z%&#@<>=+×†mw]", text))
    narrow = len(re.findall(r"[ .,:;()fijlrst-]", text))
    return len(text) + 0.7 * wide - 0.2 * narrow + 0.05 * len(re.findall(r"[a-z]", text))


def _width(column: TextColumn) -> float:
    entries = max(map(_length, column.entries))
    longest_word = max(map(_length, column.heading.split()), default=0)
    heading = min(max(longest_word, 0.6 * _length(column.heading)), WIDEST_HEADING)
    return max(entries if column.is_numeric else min(entries, WIDEST_NAME), heading)


def _across(columns: list[TextColumn]) -> Iterator[list[TextColumn]]:
    """Split the columns to fit the page's width. Each piece repeats those that name the row."""
    names = list(takewhile(lambda column: not column.is_numeric, columns[:2]))
    taken = list(names)
    for column in columns[len(names) :]:
        if sum(_width(each) + GAP for each in [*taken, column]) - GAP > PAGE_WIDTH:
            yield taken
            taken = list(names)
        taken.append(column)
    yield taken


def _down(columns: list[TextColumn]) -> Iterator[range]:
    """Split the rows to fit the page's height. A wide entry takes several lines."""
    count = len(columns[0].entries)
    start = 0
    lines = 0.0
    for row in range(count):
        longest = max(_length(column.entries[row]) for column in columns)
        height = 1 if longest <= WIDEST_NAME else 1 + 1.3 * longest / WIDEST_NAME
        if lines + height > PAGE_LINES and row > start:
            yield range(start, row)
            start = row
            lines = 0
        lines += height
    yield range(start, count)


def _tabular(caption: str, columns: list[TextColumn], rows: range) -> str:
    widths = [_width(column) for column in columns]
    sides = "".join("r" if column.is_numeric else "l" for column in columns)
    title = _fitted(caption, sum(widths) + GAP * (len(widths) - 1), "b", "raggedright")
    headings = [
        _fitted(column.heading, width, "b", "raggedleft" if column.is_numeric else "raggedright")
        for column, width in zip(columns, widths, strict=True)
    ]
    lines = [
        rf"{{{TYPE}\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{\itshape {title}}} \\",
        r"\toprule",
        " & ".join(headings) + r" \\",
        r"\midrule",
    ]
    for row in rows:
        entries = [
            _entry(column, row, width) for column, width in zip(columns, widths, strict=True)
        ]
        lines.append(" & ".join(entries) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", ""])


def _entry(column: TextColumn, row: int, width: float) -> str:
    entry = column.entries[row]
    if entry == "-":
        return "--"
    if column.is_numeric:
        return entry.translate(ESCAPES).replace("-", "$-$")
    return _fitted(entry, width, "t", "raggedright")


def _fitted(text: str, width: float, anchor: str, ragged: str) -> str:
    """The text, broken into lines if it is wider than `width`."""
    if _length(text) <= width:
        return text.translate(ESCAPES)
    return rf"\parbox[{anchor}]{{{width / 2:.1f}em}}{{\{ragged}\strut {_breakable(text)}\strut}}"


def _breakable(text: str) -> str:
    """File names have no spaces, so a line may end after punctuation, or inside a long word."""
    pieces = re.findall(r"[^\s/:_=-]{1,10}[/:_=-]?\s*|.", text)
    escaped = [piece.translate(ESCAPES) for piece in pieces]
    return "".join(
        piece if piece.endswith(" ") or place == len(escaped) else piece + r"\allowbreak{}"
        for place, piece in enumerate(escaped, 1)
    )
