"""Floor plans as images: what is dark is a wall."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from placebots.formats.arrays import Grid, from_masks, in_runs
from placebots.formats.pixels import Page, on_paper, read_pages
from placebots.formats.text import StrPath, name_of, warn
from placebots.values.board import OPEN, WALL, Board
from placebots.values.frame import Frame, Original, Reading

HALF_LIGHT = 128
NEAR_BLACK, NEAR_WHITE = 64, 230
# A note comes if middle greys are this much of all that is drawn. Lettering stays below both.
DOUBTFUL_PIXELS, DOUBTFUL_CELLS = 0.1, 0.4


def read_image(path: StrPath, reading: Reading) -> list[Board]:
    """A board for each page."""
    name = name_of(path)

    def board_of(page: Page) -> Board:
        pixels = np.zeros(256, np.int64)
        greys = darkest(_counted_greys(page, pixels), reading.cell)
        board = from_masks(greys < (reading.threshold or HALF_LIGHT))
        if doubt := _doubt(board, pixels, greys, reading):
            warn(f"{name}{f', page {page.number + 1}' if page.number else ''}: {doubt}")
        return replace(board, frame=frame_of(path, page, reading))

    return read_pages(path, reading.cell, board_of)


def darkest(strips: Iterable[Grid], cell: int) -> Grid:
    """The least value in each square of cell×cell pixels."""
    narrow = np.concatenate([in_runs(np.minimum, strip, cell, axis=1) for strip in strips])
    return in_runs(np.minimum, narrow, cell, axis=0)


def frame_of(path: StrPath, page: Page, reading: Reading) -> Frame:
    original = Original(os.path.abspath(path), page.number, os.stat(path).st_mtime_ns)
    return Frame(page.height, page.width, reading.cell, reading.scale, original=original)


def _counted_greys(page: Page, histogram: Grid) -> Iterator[Grid]:
    for strip in page.strips:
        grey = on_paper(strip, "L")
        histogram += grey.histogram()
        yield np.asarray(grey)


def _doubt(board: Board, pixels: Grid, cells: Grid, reading: Reading) -> str | None:
    """Why the board may not be the plan that its author sees."""
    threshold = reading.threshold or HALF_LIGHT
    advice = "--threshold GREY makes a wall of all that is darker, from 0 (black) to 255 (white)"
    if WALL not in board.cells:
        return f"the map has no wall, as the darkest pixel has the grey {cells.min()}. {advice}"
    if OPEN not in board.cells:
        return "every cell holds a dark pixel, so the map is all walls"
    if reading.threshold is not None:
        return None
    middle = pixels[NEAR_BLACK:NEAR_WHITE]
    share = middle.sum() / pixels[:NEAR_WHITE].sum()
    share_of_cells = 1 - np.count_nonzero(cells < NEAR_BLACK) / np.count_nonzero(cells < NEAR_WHITE)
    if share < DOUBTFUL_PIXELS and share_of_cells < DOUBTFUL_CELLS:
        return None
    commonest = NEAR_BLACK + int(middle.argmax())
    return (
        f"{share:.0%} of what is drawn is neither near white nor near black. The commonest such "
        f"grey, {commonest}, is read as {'wall' if commonest < threshold else 'open'}. {advice}"
    )
