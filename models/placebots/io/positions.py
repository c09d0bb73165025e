"""Write and parse the CSV file of the robots' cells and positions."""

import math
import re

from placebots.errors import InputError, warn
from placebots.grids.reader import Line, Text, split_fields
from placebots.io.files import StrPath, load, save
from placebots.io.solutions import Solution
from placebots.model.board import Board, Cell, is_open
from placebots.model.claim import Solved, Status
from placebots.model.frame import Frame
from placebots.text import csv_text

PAIRS = ("row", "col"), ("x", "y")
METRES = re.compile(r"\s*[(\[]m[)\]]$|_m$")  # after a column's name
NEAR, NEAR_IN_PIXELS = 0.3, 4  # metres: a device on a wall moves so far to the floor


def save_positions(result: Solved, path: StrPath) -> None:
    numbered = enumerate(result.placement or (), 1)
    robots = [(*cell, *result.board.position(cell), number) for number, cell in numbered]
    save(path, csv_text([("row", "col", "x", "y", "number"), *robots]).encode())


def _delimiter(line: Line) -> str:
    return max(";\t,", key=line.text.count)


def _names(line: Line) -> list[str]:
    names = (name.strip(' "').lower() for name in line.text.split(_delimiter(line)))
    return [METRES.sub("", name) for name in names]


def find_heading(text: Text) -> Line | None:
    """The line that names the columns of a list of positions. A title may stand above it."""
    top = Text(text.name, text.content[:2000])
    named = (line for line in top.lines() for pair in PAIRS if set(pair) <= set(_names(line)))
    return next(named, None)


def read_positions(path: StrPath, board: Board) -> list[Cell]:
    if (heading := find_heading(text := load(path))) is None:
        raise text.error(None, "a list of positions needs the columns x and y, or row and col")
    return list(parse_positions(text, heading, board).values)


def parse_positions(text: Text, heading: Line, board: Board) -> Solution:
    """Read robots by `row` and `col`, or by `x` and `y`."""
    names, delimiter = _names(heading), _delimiter(heading)
    robots: dict[Cell, float] = {}
    for line in (line for line in text.lines() if line.number > heading.number):
        try:
            fields = zip(names, split_fields(line.text, delimiter), strict=True)
            used = ((name, each) for name, each in fields if each and name in PAIRS[0] + PAIRS[1])
            cell = _cell(board, {name: float(each.replace(",", ".")) for name, each in used})
        except InputError as error:
            raise text.error(line, str(error)) from None
        except (ValueError, KeyError, OverflowError):
            raise text.error(line, f"expected {heading.quoted()}, found {line.quoted()}") from None
        if cell in robots:
            raise text.error(line, f"{cell} is listed twice")
        robots[cell] = 1
    return Solution(Status.OPTIMAL, robots, has_status=False)


def _cell(board: Board, entry: dict[str, float]) -> Cell:
    """Where both pairs are given they must agree, to catch a half-edited row."""
    frame = board.frame or Frame(board.rows, board.cols, cell=1)
    if "row" not in entry and "col" not in entry:
        return _nearest(board, frame, (entry["x"], entry["y"]))
    cell = int(entry["row"]), int(entry["col"])
    if cell != (entry["row"], entry["col"]):
        raise ValueError
    if not is_open(board, *cell):
        raise InputError(f"{cell} is no open cell; is the map read as it was then?")
    x, y = position = frame.position(*cell)
    stated = entry.get("x", x), entry.get("y", y)
    if not math.dist(stated, position) < frame.cell_size * (2 if frame.spacing else 0.5):
        raise InputError(
            f"the cell {cell} lies at {position}, not at {stated}; give the same --cell and "
            "--scale as before, or leave either x and y or row and col empty"
        )
    return cell


def _nearest(board: Board, frame: Frame, position: tuple[float, float]) -> Cell:
    """The cell there. On an image's pixels, an open one that is near will do."""
    exact = frame.locate(*position)
    row, col = (math.floor(each + 0.5) for each in exact)
    if is_open(board, row, col):
        return row, col
    near = round(NEAR / frame.cell_size) if frame.scale else NEAR_IN_PIXELS
    steps = range(-min(near, 500), min(near, 500) + 1) if frame.original and frame.cell == 1 else ()
    cells = [(row + down, col + right) for down in steps for right in steps]
    if not (cells := [cell for cell in cells if is_open(board, *cell)]):
        raise InputError(f"{position} is not on the floor; x and y are in {frame.unit} here")
    cell = min(cells, key=lambda cell: math.dist(cell, exact))
    warn(f"{position} is not on the floor, so {frame.position(*cell)} beside it is taken")
    return cell
