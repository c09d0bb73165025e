"""What a program is fed, from small to large, always within its judge's limits."""

import random
from collections.abc import Iterator
from itertools import cycle, islice, product

import numpy as np

from placebots.families import STRUCTURED, generate
from placebots.formats.arrays import Grid, as_board, as_grid
from placebots.formats.dialects import Dialect, JudgeLimits
from placebots.formats.writing import respelled
from placebots.values.board import GRASS, OPEN, WALL, Board
from placebots.values.errors import InputError

SMALL_MAPS = 80
RANDOM_MAPS = 300


def limits_of(dialect: Dialect) -> JudgeLimits:
    if dialect.limits is None:
        raise InputError(
            f"{dialect.name} is no online judge's format, so stress has no input in it"
        )
    return dialect.limits


def is_allowed(board: Board, dialect: Dialect) -> bool:
    """The one limit that a map can break by being too plain."""
    return board.cells.count(OPEN) >= limits_of(dialect).min_open


def inputs(dialect: Dialect, seed: int) -> Iterator[tuple[str, list[Board]]]:
    """Each input's stage and cases."""
    rng = random.Random(seed)
    for stage, grids in STAGES.items():
        boards = (_board_for_judge(grid, dialect, rng) for grid in grids(dialect, rng))
        allowed = (board for board in boards if is_allowed(board, dialect))
        while cases := list(islice(allowed, limits_of(dialect).max_cases)):
            yield stage, cases


def _board_for_judge(grid: Grid, dialect: Dialect, rng: random.Random) -> Board:
    """The grid in the judge's shape and symbols, and with no more open cells than it allows."""
    if dialect.is_square:
        padding = [(0, max(grid.shape) - length) for length in grid.shape]
        grid = np.pad(grid, padding, constant_values=WALL)
    max_open = limits_of(dialect).max_open
    open_cells = np.flatnonzero(grid == OPEN)
    if max_open is not None and len(open_cells) > max_open:
        grid = np.full_like(grid, GRASS)
        grid.flat[rng.sample(open_cells.tolist(), max_open)] = OPEN
    return respelled(as_board(grid), dialect)


def _random_grid(dialect: Dialect, rng: random.Random, least: int, most: int) -> Grid:
    """A map whose sides lie between `least` and `most`, as far as the judge allows."""
    max_side = limits_of(dialect).max_side
    rows = rng.randint(min(least, max_side), min(most, max_side))
    cols = rng.randint(min(least, max_side), min(most, max_side))
    if dialect.wall:
        walls = rng.choice([0, 0.05, 0.1, 0.2, 0.4])
        grass = rng.choice([0, 0.2, 0.4, 0.6])
    else:  # without walls, only a sparse map has an optimum below its side
        walls = 0
        grass = rng.choice([0.5, 1 - 1 / rows])
    if not dialect.grass:
        grass = 0
    if dialect.is_square:
        cols = rows
    (board,) = generate("random", rows, cols, seed=rng.getrandbits(32), walls=walls, grass=grass)
    return as_grid(board)


def _small(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    one_run_per_map = limits_of(dialect).max_cases == 1
    for number in range(SMALL_MAPS // 2 if one_run_per_map else SMALL_MAPS):
        yield _random_grid(dialect, rng, 2, 3 + number // 12)


def _edge(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    side = limits_of(dialect).max_side
    for shape in ((1, 1), (side, side), (1, side), (side, 1)):
        for symbol in (OPEN, GRASS, WALL):
            yield np.full(shape, symbol, np.uint8)
    line = np.resize(np.array([OPEN, WALL, OPEN, GRASS], np.uint8), (1, side))
    yield line
    yield line.T


def _structured(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    """Turned every way, since a program may search from any corner, by rows or by columns."""
    max_side = limits_of(dialect).max_side
    seen = set()
    for quarter_turns, mirrored in product(range(4), (False, True)):
        for side, family in product(sorted({min(14, max_side), max_side}), STRUCTURED):
            grid = as_grid(generate(family, side, seed=rng.getrandbits(32))[0])
            grid = np.rot90(grid.T if mirrored else grid, quarter_turns)
            if (board := as_board(grid)) not in seen:
                seen.add(board)
                yield grid


def _random(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    for most in islice(cycle((8, 20, limits_of(dialect).max_side)), RANDOM_MAPS):
        yield _random_grid(dialect, rng, most // 2, most)


STAGES = {"small": _small, "edge": _edge, "structured": _structured, "random": _random}
