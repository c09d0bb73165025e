"""Operations on a board as a NumPy array: downsampling, morphology and connected components."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from placebots.errors import InputError, warn
from placebots.model.board import GRASS, PIN, WALL, Board
from placebots.text import counted

Grid = NDArray[Any]  # an entry for each cell or pixel
MOST_RECTANGLES = 8


def as_grid(board: Board) -> Grid:
    return np.frombuffer(board.cells, np.uint8).reshape(board.rows, board.cols)


def as_board(grid: Grid) -> Board:
    return Board(grid.shape[0], grid.shape[1], grid.tobytes())


def block_reduce(combine: np.ufunc, grid: Grid, side: int) -> Grid:
    """Reduce each square of side×side entries to one. Squares at the far edges may be smaller."""
    if side > 1:
        for axis in (1, 0):
            grid = combine.reduceat(grid, np.arange(0, grid.shape[axis], side), axis=axis)
    return grid


def coarsened(board: Board, side: int) -> Board:
    """Each square of side×side cells as one: a wall if any is, and else grass if any is."""
    walls, grass = (block_reduce(np.logical_or, mask, side) for mask in board.to_arrays())
    return Board.from_array(walls, grass & ~walls)


def beside_walls(board: Board) -> Grid:
    """The cells that share a side with a wall or with the map's edge."""
    walls = np.pad(as_grid(board) == WALL, 1, constant_values=True)
    found: Grid = walls[:-2, 1:-1] | walls[2:, 1:-1] | walls[1:-1, :-2] | walls[1:-1, 2:]
    return found


def grid_points(board: Board) -> Grid:
    """The centres of the squares that space a floor's sites."""
    if board.frame is None or (side := board.frame.spacing) is None:
        raise InputError("--demand grid is for a sensor on an image or a ROS map")
    found = np.zeros((board.rows, board.cols), bool)
    found[side // 2 :: side, side // 2 :: side] = True
    return found


def fits(mask: Grid, width: int, is_round: bool = True) -> Grid:
    """Erosion: for each top left corner, whether a disc or a square there lies within the mask."""
    offsets = np.arange(width) - (width - 1) / 2
    insets = (np.hypot(offsets[:, None], offsets) <= width / 2).argmax(1) * is_round
    # A disc is a union of rectangles. Of a wide one, a sample of them is round enough.
    lefts, tops = np.unique(insets, return_index=True)
    sample = np.unique(np.linspace(0, len(tops) - 1, MOST_RECTANGLES).round()).astype(int)
    found = np.ones(np.maximum(np.subtract(mask.shape, width - 1), 0), bool)
    for top, left in zip(tops[sample], lefts[sample], strict=True) if found.size else ():
        part = mask[top : mask.shape[0] - top, left : mask.shape[1] - left]
        for length in (width - 2 * top, width - 2 * left):
            done = 1
            while step := min(done, length - done):
                part, done = part[:-step] & part[step:], done + step
            part = part.T
        found &= part
    return found


def sweep(corners: Grid, width: int, is_round: bool = True) -> Grid:
    """Dilation: what the shapes cover that lie where `fits` says."""
    return ~fits(~np.pad(corners, width - 1), width, is_round)


def warn_of_pockets(name: str, board: Board) -> None:
    """Warn if the open cells form more than one connected component."""
    _, sizes = _components(board)
    if (pockets := np.count_nonzero(sizes) - 1) < 1:
        return
    cells = counted(int(sizes.sum() - sizes.max()), "open cell")
    advice = "--main-area keeps only the largest area"
    if board.reading.merged > 1:
        advice = f"a smaller --cell may open a door that has closed, and {advice}"
    warn(
        f"{name}: walls seal off {counted(int(pockets), 'pocket')}, with {cells} in all. "
        f"A pocket takes a robot of its own to watch; {advice}"
    )


def main_area(name: str, board: Board) -> Board:
    """The board with walls in place of all but the area of the most open cells."""
    labels, sizes = _components(board)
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


def _components(board: Board) -> tuple[Grid, Grid]:
    """Label the 4-connected components, with 0 for walls, and count each one's open cells."""
    from scipy import ndimage

    grid = as_grid(board)
    labels, count = ndimage.label(grid != WALL)
    sizes = np.zeros(count + 1, np.int64)
    np.add.at(sizes, labels[(grid != WALL) & (grid != GRASS)], 1)
    return labels, sizes
