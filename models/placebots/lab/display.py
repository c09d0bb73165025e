"""Render the lab's results as text and as HTML, from one description of each."""

import re
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from tabulate import tabulate

from placebots.model.board import Board, Cell
from placebots.text import aligned, numeric_columns

MAX_GRID_SIDE = 30  # of a map that is printed as a grid of numbers


class Grid(NamedTuple):
    """Lines that need a fixed-width font, such as a map."""

    lines: Sequence[str]


class Table(NamedTuple):
    rows: Sequence[Sequence[str]]  # the first is the heading
    notes: Sequence[str] = ()  # in HTML only: the commands print them to standard error


class Picture(NamedTuple):
    draw: Callable[[str], bytes]  # takes a file's suffix
    about: str
    lines: Sequence[str] = ()  # stand for it in text


Item = str | Grid | Table | Picture
Paragraph = Sequence[Item]


class Described(ABC):
    """A result that prints as text, and shows as HTML in a notebook."""

    @abstractmethod
    def _paragraphs(self) -> Iterable[Paragraph]: ...

    def __str__(self) -> str:
        texts = ("\n".join(map(_text, paragraph)) for paragraph in self._paragraphs())
        return "\n\n".join(filter(None, texts))

    def _repr_html_(self) -> str:
        return "".join(_html(item) for paragraph in self._paragraphs() for item in paragraph)


def _text(item: Item) -> str:
    match item:
        case Grid() | Picture():
            return "\n".join(item.lines)
        case Table():
            return aligned(item.rows)
    return item


def _html(item: Item) -> str:
    match item:
        case Grid():
            return f"<pre>{escape(_text(item))}</pre>"
        case Picture():
            png = b64encode(item.draw(".png")).decode()
            return f'<img alt="{escape(item.about)}" src="data:image/png;base64,{png}">'
        case Table(rows, notes):
            sides = ["right" if numeric else "left" for numeric in numeric_columns(rows)]
            heading, *body = rows
            table = tabulate(
                body, heading, "html", colalign=sides if body else None, disable_numparse=True
            )
            return str(table) + "".join(map(_html, notes))
    return f"<p>{escape(item)}</p>"


def shown(number: float | None) -> str:
    """A solver's figure to three decimals, or to three digits if it is below 0.01."""
    if number is None:
        return "-"
    if 0 < abs(number) < 0.01:
        return f"{number:.3g}"
    return f"{number + 0.0:.3f}".rstrip("0").rstrip(".")


def grid(board: Board, entries: Mapping[Cell, object], corners: Collection[Cell] = ()) -> list[str]:
    """The map, or its part around `corners`, with these entries. Nothing if it is too large."""
    corners = corners or [(0, 0), (board.rows - 1, board.cols - 1)]
    rows, cols = (range(min(each), max(each) + 1) for each in zip(*corners, strict=True))
    if max(len(rows), len(cols)) > MAX_GRID_SIDE:
        return []
    symbols = re.sub("[oR]", ".", str(board)).splitlines()
    return [
        " ".join(f"{entries.get((row, col), symbols[row][col]):>4}" for col in cols) for row in rows
    ]
