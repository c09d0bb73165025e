"""The areas of a board that walls seal off from each other."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from placebots.errors import InputError
from placebots.io.arrays import Grid, as_grid
from placebots.io.files import warn
from placebots.model.board import GRASS, PIN, WALL, Board
from placebots.text import counted


def note_pockets(name: str, board: Board) -> None:
    _, sizes = _areas(board)
    if (pockets := np.count_nonzero(sizes) - 1) < 1:
        return
    cells = counted(int(sizes.sum() - sizes.max()), "open cell")
    advice = "--main-area keeps only the largest area"
    if board.reading.cell > 1:
        advice += ", and a smaller --cell may open a door that has closed"
    warn(
        f"{name}: walls seal off {counted(int(pockets), 'pocket')}, with {cells} in all. "
        f"A pocket takes a robot of its own to watch; {advice}"
    )


def main_area(name: str, board: Board) -> Board:
    """The board with walls in place of all but the area of the most open cells."""
    labels, sizes = _areas(board)
    if not sizes.any():
        return board
    grid = as_grid(board)
    is_kept = labels == sizes.argmax()
    if len(lost := np.argwhere(~is_kept & (grid == PIN))):
        raise InputError(
            f"{name}: the pinned robot at {tuple(lost[0].tolist())} is outside the main area"
        )
    is_image = board.frame is not None and board.frame.original is not None
    if is_image and np.count_nonzero(sizes) > 1 and is_kept[[0, 0, -1, -1], [0, -1, 0, -1]].all():
        warn(
            f"{name}: the largest area holds all four corners, so it may be the outside of the "
            "building; if so, crop the image or paint the outside black"
        )
    return replace(board, cells=np.where(is_kept, grid, np.uint8(WALL)).tobytes())


def _areas(board: Board) -> tuple[Grid, Grid]:
    """Each cell's area, 0 for a wall, and each area's open cells. A corner joins no areas."""
    grid = as_grid(board)
    labels, count = ndimage.label(grid != WALL)
    sizes = np.zeros(count + 1, np.int64)
    np.add.at(sizes, labels[(grid != WALL) & (grid != GRASS)], 1)
    return labels, sizes
