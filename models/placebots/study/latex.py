"""Tables for print: booktabs rules, in pieces that each fit on a page."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from placebots.study.layout import Part, Shown

# Widths are in digits of small type. The text of a standard article is 74 of them wide.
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


def latex(parts: Iterable[Part]) -> str:
    """One tabular for each set of rules, or several where it is too wide or too long."""
    pieces = []
    for part in parts:
        for columns in _across(part.columns):
            for rows in _down(columns):
                pieces.append(_tabular(part.caption, columns, rows))
        if part.notes:
            notes = " ".join(map(_breakable, part.notes))
            pieces[-1] += rf"\par\smallskip\noindent{{\footnotesize\raggedright {notes}\par}}" "\n"
    return PREAMBLE + "\\par\\medskip\\noindent\n".join(pieces)


def _length(text: str) -> float:
    """An estimate, on the safe side, of the width in print."""
    wide = len(re.findall(r"[A-Z%&#@<>=+×†mw]", text))
    narrow = len(re.findall(r"[ .,:;()fijlrst-]", text))
    return len(text) + 0.7 * wide - 0.2 * narrow + 0.05 * len(re.findall(r"[a-z]", text))


def _width(column: Shown) -> float:
    entries = max(map(_length, column.entries))
    longest_word = max(map(_length, column.heading.split()), default=0)
    heading = min(max(longest_word, 0.6 * _length(column.heading)), WIDEST_HEADING)
    return max(entries if column.is_numeric else min(entries, WIDEST_NAME), heading)


def _across(columns: list[Shown]) -> Iterator[list[Shown]]:
    """As many columns as fit, each time beginning with the one or two that name the row."""
    names = list(takewhile(lambda column: not column.is_numeric, columns[:2]))
    taken = list(names)
    for column in columns[len(names) :]:
        if sum(_width(each) + GAP for each in [*taken, column]) - GAP > PAGE_WIDTH:
            yield taken
            taken = list(names)
        taken.append(column)
    yield taken


def _down(columns: list[Shown]) -> Iterator[range]:
    """As many rows as fit. An entry that is wider than its column takes several lines."""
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


def _tabular(caption: str, columns: list[Shown], rows: range) -> str:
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


def _entry(column: Shown, row: int, width: float) -> str:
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
