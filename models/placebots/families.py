"""Families of maps. A seed gives the same map on any machine."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from placebots.formats.dialects import Dialect
from placebots.formats.writing import respelled
from placebots.reduction.bipartite import bipartite
from placebots.values.board import GRASS, OPEN, WALL, Board, check_size
from placebots.values.errors import InputError, unknown, whole

DEFAULT_SHARE = 0.2

Grid = NDArray[Any]
# Only a bit generator's raw stream is promised to stay the same in every NumPy version.
Bits = np.random.PCG64


def _random(rows: int, cols: int, bits: Bits, walls: float, grass: float) -> Grid:
    grid = np.empty((rows, cols), np.uint8)
    flat, chunk = grid.reshape(-1), 1 << 20
    for at in range(0, len(flat), chunk):
        draw = (bits.random_raw(min(chunk, len(flat) - at)) >> 11) / 2**53
        flat[at : at + chunk] = np.select([draw < walls, draw < walls + grass], [WALL, GRASS], OPEN)
    return grid


def _where(is_open: Grid, otherwise: int) -> Grid:
    return np.where(is_open, np.uint8(OPEN), np.uint8(otherwise))


def _open(rows: int, cols: int, _: Bits) -> Grid:
    return np.full((rows, cols), OPEN, np.uint8)


def _checkerboard(rows: int, cols: int, _: Bits) -> Grid:
    """Every open cell is a row block and a column block of its own."""
    row, col = np.ogrid[:rows, :cols]
    return _where(row % 2 == col % 2, WALL)


def _triangle(rows: int, cols: int, _: Bits) -> Grid:
    row, col = np.ogrid[:rows, :cols]
    return _where(col * rows < (row + 1) * cols, WALL)


def _rooms(rows: int, cols: int, bits: Bits) -> Grid:
    """Divide the floor by walls with one door each, until the rooms are small.

    Walls lie on odd lines and doors on even ones, so no later wall blocks a door.
    """

    def below(limit: int) -> int:
        return int(bits.random_raw()) % limit

    grid = _open(rows, cols, bits)
    rooms = [grid]
    while rooms:
        room = rooms.pop()
        room = room if room.shape[0] >= room.shape[1] else room.T
        long, short = room.shape
        if long >= 7 + 2 * below(3):
            wall = 3 + 2 * below((long - 5) // 2)
            room[wall] = WALL
            room[wall, 2 * below((short + 1) // 2)] = OPEN
            rooms += [room[:wall], room[wall + 1 :]]
    return grid


def _staircase(rows: int, cols: int, _: Bits) -> Grid:
    """Each row's first cell is the wrong one, which only the last row reveals."""
    row, col = np.ogrid[:rows, :cols]
    side = min(rows, cols)
    return _where((row < side) & ((col == side - 1 - row) | (col == side - 2 - row)), WALL)


def _chain(rows: int, cols: int, bits: Bits) -> Grid:
    """One corridor with an open cell at each turn, so that the graph is a single path.

    Both ends lie in the last row. A search in reading order takes the wrong cell at the first end,
    and at the second it must move every robot on the board.
    """
    if rows < 5 or cols < 6:
        return _staircase(rows, cols, bits)
    turns = [(rows - 1, 1), (rows - 1, 0), (0, 0)]
    tops, columns = range(0, rows - 4, 4), list(range(3, cols, 2))
    for top in tops:
        row = top
        for col in columns[top > 0 : -1]:
            turns.append((row, col))
            row = 2 * top + 2 - row
            turns.append((row, col))
        turns += [(row, columns[-1]), (rows - 1 if top == tops[-1] else top + 4, columns[-1])]
        columns.reverse()
    grid = np.full((rows, cols), WALL, np.uint8)
    for one, other in pairwise(turns):
        (top, left), (bottom, right) = sorted((one, other))
        grid[top : bottom + 1, left : right + 1] = GRASS
    grid[tuple(np.array(turns).T)] = OPEN
    return grid


def _decoy(rows: int, cols: int, _: Bits) -> Grid:
    """No walls. Each later row first meets a full square, where a search is long and in vain."""
    row, col = np.ogrid[:rows, :cols]
    return _where((col < 2 * min(rows, cols) // 3) | (col == row), GRASS)


STRUCTURED: dict[str, Callable[[int, int, Bits], Grid]] = {
    "open": _open,
    "checkerboard": _checkerboard,
    "rooms": _rooms,
    "triangle": _triangle,
    "staircase": _staircase,
    "chain": _chain,
    "decoy": _decoy,
}
FAMILIES = ("random", *STRUCTURED)
SEEDED = ("random", "rooms")


def generate(
    family: str,
    rows: int = 10,
    cols: int | None = None,
    *,
    count: int = 1,
    seed: int = 0,
    walls: float | None = None,
    grass: float | None = None,
) -> list[Board]:
    """`count` maps of a family, square unless `cols` is given. The shares are for `random`."""
    if family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    rows = whole("rows", rows, 1)
    cols = rows if cols is None else whole("cols", cols, 1)
    check_size(rows, cols)
    if whole("count", count, 1, 1_000_000) * rows * cols > 10**9:
        raise InputError(f"{count:,} maps of {rows}×{cols} pass the limit of 10^9 cells in all")
    bits = Bits([whole("seed", seed, 0, 2**64), rows, cols])
    if family == "random":
        if walls is None and grass is None:
            walls = grass = DEFAULT_SHARE
        shares = _share("walls", walls), _share("grass", grass)
        if sum(shares) > 1 + 1e-9:
            raise InputError(f"walls {shares[0]} and grass {shares[1]} add up to more than 1")
        grids = (_random(rows, cols, bits, *shares) for _ in range(count))
    elif walls is not None or grass is not None:
        raise InputError(f"walls and grass are shares of the family random, not of {family}")
    else:
        grids = (STRUCTURED[family](rows, cols, bits) for _ in range(count))
    return [Board(rows, cols, grid.tobytes()) for grid in grids]


def generate_for(dialect: Dialect, family: str, **settings: Any) -> list[Board]:
    """Maps in the symbols that a judge has, where doing without the third changes no block."""
    if family == "random" and settings["walls"] is settings["grass"] is None:
        settings["walls"] = DEFAULT_SHARE if dialect.wall else 0
        settings["grass"] = DEFAULT_SHARE if dialect.grass else 0
    boards = generate(family, **settings)
    if dialect.grass and dialect.wall:
        return boards

    def blocks(board: Board) -> int:
        graph = bipartite(board, "rook")
        return graph.lefts + graph.rights

    others = [respelled(board, dialect) for board in boards]
    return others if list(map(blocks, others)) == list(map(blocks, boards)) else boards


def _share(name: str, share: object) -> float:
    if share is None:
        return 0
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, not {share!r}")
    return share
