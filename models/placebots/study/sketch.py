"""A board's picture for a web page. A report may need thousands, so matplotlib is too slow."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from placebots.formats.arrays import as_grid
from placebots.values.board import GRASS, OPEN, PIN, WALL, Board, Cell

ROBOT = 0
COLOURS = {OPEN: "white", PIN: "white", GRASS: "#cfe3c1", WALL: "#7d7d7d", ROBOT: "#d55e00"}
MAX_DETAILED = 40  # cells a side; a larger board has no grid or clues, and robots fill their cells
MAX_PIXELS = 400  # a side; a larger board is sampled


@dataclass(frozen=True)
class Sketch:
    """The ground as one pixel for each cell, and what the page draws on top of it."""

    board: Board
    png: str  # in base 64
    is_detailed: bool
    robots: Sequence[Cell]
    faults: Sequence[Cell]


def sketch(board: Board, placement: Sequence[Cell], faults: Sequence[Cell] = ()) -> Sketch:
    grid = as_grid(board).copy()
    is_detailed = max(grid.shape) <= MAX_DETAILED
    if placement and not is_detailed:
        rows, cols = np.transpose(placement)
        grid[rows, cols] = ROBOT

    shades = np.zeros(256, np.uint8)
    shades[list(COLOURS)] = range(len(COLOURS))
    step = 1 + (max(grid.shape) - 1) // MAX_PIXELS
    image = Image.fromarray(shades[grid[::step, ::step]])
    image.putpalette([part for colour in COLOURS.values() for part in ImageColor.getrgb(colour)])
    file = io.BytesIO()
    image.save(file, "PNG")
    png = base64.b64encode(file.getvalue()).decode()
    return Sketch(board, png, is_detailed, placement if is_detailed else (), faults)
