"""Generate families of maps. A seed gives the same map on any machine."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from placebots.errors import InputError, unknown, whole
from placebots.grids.dialects import DEFAULT, Dialect, dialect_for
from placebots.grids.reader import check_size
from placebots.io.answers import respelled
from placebots.io.arrays import Grid, as_board, as_grid
from placebots.model.board import GRASS, OPEN, WALL, Board

DEFAULT_SHARE = 0.2

# Only a bit generator's raw stream is promised to stay the same in every NumPy version.
Bits = np.random.PCG64


def _random(rows: int, cols: int, bits: Bits, walls: float, grass: float) -> Grid:
    grid = np.empty((rows, cols), np.uint8)
    flat = grid.reshape(-1)
    chunk = 1 << 20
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
        if room.shape[0] < room.shape[1]:
            room = room.T
        long, short = room.shape
        if long >= 7 + 2 * below(3):
            wall = 3 + 2 * below((long - 5) // 2)
            room[wall] = WALL
            room[wall, 2 * below((short + 1) // 2)] = OPEN
            rooms += [room[:wall], room[wall + 1 :]]
    return grid


def _staircase(rows: int, cols: int, _: Bits) -> Grid:
    """A greedy matching takes the wrong cell in each row, and finds out only in the last."""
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
    tops = range(0, rows - 4, 4)  # the corridor zigzags along bands of three rows
    columns = list(range(3, cols, 2))
    for top in tops:
        row = top
        first = 0 if top == 0 else 1  # a later band is entered through its first column
        for col in columns[first:-1]:
            turns.append((row, col))
            row = top + 2 if row == top else top
            turns.append((row, col))
        next_top = rows - 1 if top == tops[-1] else top + 4
        turns += [(row, columns[-1]), (next_top, columns[-1])]
        columns.reverse()
    grid = np.full((rows, cols), WALL, np.uint8)
    for one, other in pairwise(turns):
        (top, left), (bottom, right) = sorted((one, other))
        grid[top : bottom + 1, left : right + 1] = GRASS
    grid[tuple(np.array(turns).T)] = OPEN
    return grid


def _decoy(rows: int, cols: int, _: Bits) -> Grid:
    """No walls. An augmenting search from each later row first exhausts a dense square."""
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
    format: str = DEFAULT,
    symbols: str | None = None,
) -> list[Board]:
    """Make maps of a family. A seed gives the same maps on any machine.

    Parameters
    ----------
    family
        "random", "open", "checkerboard", "rooms", "triangle", "staircase", "chain" or "decoy".
    rows, cols
        The size. The maps are square unless `cols` is given.
    count
        How many maps to make.
    seed
        Picks the maps of "random" and "rooms". The other families have one map of each size.
    walls, grass
        For "random", the chance that a cell is a wall, or grass. Both are 0.2 by default; if
        only one is given, the other is 0.
    format, symbols
        As for `read`. For a format that has no grass, or no walls, the maps do without them
        where they can.

    Returns
    -------
    list of Board

    Raises
    ------
    InputError
        If the family is unknown, or a size or share is out of range.

    Examples
    --------
    >>> print(placebots.generate("triangle", 3)[0])
    o##
    oo#
    ooo
    """
    if family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    rows = whole("rows", rows, 1)
    cols = rows if cols is None else whole("cols", cols, 1)
    check_size(rows, cols)
    if whole("count", count, 1, 1_000_000) * rows * cols > 10**9:
        raise InputError(f"{count:,} maps of {rows}×{cols} pass the limit of 10^9 cells in all")
    dialect = dialect_for(format, symbols)
    bits = Bits([whole("seed", seed, 0, 2**64), rows, cols])
    if family == "random":
        walls, grass = _shares(walls, grass, dialect)
        boards = [as_board(_random(rows, cols, bits, walls, grass)) for _ in range(count)]
    elif walls is None and grass is None:
        boards = [as_board(STRUCTURED[family](rows, cols, bits)) for _ in range(count)]
    else:
        raise InputError(f"walls and grass are shares of the family random, not of {family}")
    return _in_symbols_of(dialect, boards)


def _in_symbols_of(dialect: Dialect, boards: list[Board]) -> list[Board]:
    """For a format with only two symbols, drop the third if that changes no block."""
    if dialect.grass and dialect.wall:
        return boards
    in_two_symbols = [respelled(board, dialect) for board in boards]
    if list(map(_count_blocks, in_two_symbols)) == list(map(_count_blocks, boards)):
        return in_two_symbols
    return boards


def _count_blocks(board: Board) -> int:
    """With the grass taken out of a line, a block is a run of open cells."""
    grid = as_grid(board)
    lines = [line.tobytes().replace(b"*", b"") for line in (*grid, *grid.T)]
    return sum((b"#" + line).count(b"#o") for line in lines)


def _shares(walls: float | None, grass: float | None, dialect: Dialect) -> tuple[float, float]:
    if walls is None and grass is None:
        walls = DEFAULT_SHARE if dialect.wall else 0
        grass = DEFAULT_SHARE if dialect.grass else 0
    walls = _share("walls", walls)
    grass = _share("grass", grass)
    if walls + grass > 1 + 1e-9:
        raise InputError(f"walls {walls} and grass {grass} add up to more than 1")
    return walls, grass


def _share(name: str, share: object) -> float:
    if share is None:
        return 0
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, not {share!r}")
    return share
