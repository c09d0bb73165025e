"""Boards as NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from placebots.errors import InputError
from placebots.model.board import GRASS, OPEN, WALL, Board, check_size

Grid = NDArray[Any]  # a board's symbols, as bytes
Mask = NDArray[np.bool_]


def as_grid(board: Board) -> Grid:
    return np.frombuffer(board.cells, np.uint8).reshape(board.rows, board.cols)


def as_board(grid: Grid) -> Board:
    return Board(grid.shape[0], grid.shape[1], grid.tobytes())


def from_masks(walls: ArrayLike, grass: ArrayLike | None = None) -> Board:
    is_wall = _checked_mask("walls", walls)
    grid = np.where(is_wall, np.uint8(WALL), np.uint8(OPEN))
    if grass is not None:
        is_grass = _checked_mask("grass", grass)
        if is_grass.shape != is_wall.shape:
            raise InputError(f"grass has the shape {is_grass.shape}, but walls {is_wall.shape}")
        if (both := is_grass & is_wall).any():
            cell = divmod(int(both.argmax()), both.shape[1])
            raise InputError(f"the cell {cell} is both wall and grass")
        grid[is_grass] = GRASS
    return as_board(grid)


def to_masks(board: Board) -> tuple[Mask, Mask]:
    grid = as_grid(board)
    return grid == WALL, grid == GRASS


def _checked_mask(name: str, values: ArrayLike) -> Mask:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} must all have one length") from None
    if array.ndim != 2:
        raise InputError(f"{name} must have two dimensions, not {array.ndim}")
    check_size(*array.shape)
    if array.dtype == bool:
        return array
    if array.dtype.kind not in "iuf" or not ((array == 0) | (array == 1)).all():
        raise InputError(
            f"{name} must hold True and False, or 1 and 0; "
            "for other values pass a comparison, such as `image < 128`"
        )
    return array.astype(bool)


def in_runs(combine: np.ufunc, grid: Grid, length: int, axis: int) -> Grid:
    """Each run of so many entries along the axis as one. The last run may be shorter."""
    if length == 1:
        return grid
    return combine.reduceat(grid, np.arange(0, grid.shape[axis], length), axis=axis)


def coarsened(board: Board, side: int) -> Board:
    """Each square of side×side cells as one: a wall if any is, and else grass if any is."""
    walls, grass = (
        in_runs(np.logical_or, in_runs(np.logical_or, mask, side, 0), side, 1)
        for mask in to_masks(board)
    )
    return from_masks(walls, grass & ~walls)
