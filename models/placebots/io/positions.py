"""Write and parse the CSV file of the robots' cells and positions."""

import math

from placebots.grids.reader import Line, Text, split_fields
from placebots.io.answers import ResultLike
from placebots.io.files import StrPath, save
from placebots.io.solutions import Solution
from placebots.model.board import OPEN, PIN, Board, Cell
from placebots.model.claim import Status
from placebots.text import csv_text


def save_positions(result: ResultLike, path: StrPath) -> None:
    robots = [(*cell, *result.board.position(cell)) for cell in result.placement or ()]
    save(path, csv_text([("row", "col", "x", "y"), *robots]).encode())


def _delimiter(line: Line) -> str:
    return max(";\t,", key=line.text.count)


def _names(line: Line) -> list[str]:
    return [name.strip(' "').lower() for name in line.text.split(_delimiter(line))]


def find_heading(text: Text) -> Line | None:
    """The line that names the columns of a list of positions. A title may stand above it."""
    top = Text(text.name, text.content[:2000])
    return next((line for line in top.lines() if {"row", "col"} <= set(_names(line))), None)


def parse_positions(text: Text, heading: Line, board: Board) -> Solution:
    """Read robots by `row` and `col`. An `x` and `y` must match, to catch a half-edited row."""
    names, delimiter = _names(heading), _delimiter(heading)
    width = math.dist(board.position((0, 0)), board.position((0, 1)))
    robots: dict[Cell, float] = {}
    for line in (line for line in text.lines() if line.number > heading.number):
        try:
            fields = split_fields(line.text, delimiter)
            entry = dict(zip(names, (each.replace(",", ".") for each in fields), strict=True))
            row, col = cell = int(entry["row"]), int(entry["col"])
            stated = [float(entry[name]) for name in "xy" if entry.get(name)]
        except ValueError:
            raise text.error(line, f"expected {heading.quoted()}, found {line.quoted()}") from None
        is_inside = 0 <= row < board.rows and 0 <= col < board.cols
        if not is_inside or board.cells[row * board.cols + col] not in (OPEN, PIN):
            raise text.error(line, f"{cell} is no open cell; is the map read as it was then?")
        if len(stated) == 2 and not math.dist(stated, board.position(cell)) < width / 2:
            raise text.error(
                line,
                f"the cell {cell} lies at {board.position(cell)}, not at {tuple(stated)}; "
                "give the same --cell and --scale as before, or leave x and y empty",
            )
        if cell in robots:
            raise text.error(line, f"{cell} is listed twice")
        robots[cell] = 1
    return Solution(Status.OPTIMAL, robots, has_status=False)
