"""What a program is fed, from small to large, always within its judge's limits."""

import random
from collections.abc import Iterator

import numpy as np

from placebots.families import STRUCTURED, generate
from placebots.formats.dialects import Dialect
from placebots.formats.writing import is_square, respelled
from placebots.reduction.network import Array
from placebots.values.board import GRASS, OPEN, WALL, Board

SMALL_MAPS, RANDOM_MAPS = 80, 300


def as_grid(board: Board) -> Array:
    return np.frombuffer(board.cells, np.uint8).reshape(board.rows, board.cols)


def as_board(grid: Array) -> Board:
    return Board(grid.shape[0], grid.shape[1], grid.tobytes())


def inputs(dialect: Dialect, seed: int) -> Iterator[tuple[str, list[Board]]]:
    """Each input's stage and cases."""
    rng = random.Random(seed)
    for stage, grids in STAGES.items():
        cases: list[Board] = []
        for grid in grids(dialect, rng):
            cases.append(_fitted(grid, dialect, rng))
            if len(cases) == dialect.max_cases:
                yield stage, cases
                cases = []
        if cases:
            yield stage, cases


def _fitted(grid: Array, dialect: Dialect, rng: random.Random) -> Board:
    side = max(grid.shape)
    if is_square(dialect):
        grid = np.pad(grid, [(0, side - length) for length in grid.shape], constant_values=WALL)
    if dialect.max_points and len(spots := np.flatnonzero(grid == OPEN)) > dialect.max_points:
        grid = np.full_like(grid, GRASS)
        grid.flat[rng.sample(spots.tolist(), dialect.max_points)] = OPEN
    return respelled(as_board(grid), dialect)


def _random(dialect: Dialect, rng: random.Random, least: int, most: int) -> Array:
    rows, cols = (
        rng.randint(min(least, dialect.max_side), min(most, dialect.max_side)) for _ in "rc"
    )
    walls = rng.choice([0, 0.05, 0.1, 0.2, 0.4]) if dialect.wall else 0
    grass = rng.choice([0, 0.2, 0.4, 0.6] if dialect.wall else [0.5, 1 - 1 / rows]) * bool(
        dialect.grass
    )
    cols, seed = rows if is_square(dialect) else cols, rng.getrandbits(32)
    return as_grid(generate("random", rows, cols, seed=seed, walls=walls, grass=grass)[0])


def _small(dialect: Dialect, rng: random.Random) -> Iterator[Array]:
    for number in range(SMALL_MAPS // (2 if dialect.max_cases == 1 else 1)):
        yield _random(dialect, rng, 2, 3 + number // 12)


def _edge(dialect: Dialect, rng: random.Random) -> Iterator[Array]:
    most = dialect.max_side
    for shape in ((1, 1), (most, most), (1, most), (most, 1)):
        for symbol in (OPEN, GRASS, WALL):
            yield np.full(shape, symbol, np.uint8)
    line = np.resize(np.array([OPEN, WALL, OPEN, GRASS], np.uint8), (1, most))
    yield from (line, line.T)


def _structured(dialect: Dialect, rng: random.Random) -> Iterator[Array]:
    """Turned every way, since a program may search from any corner, by rows or by columns."""
    seen = set()
    for turn in range(8):
        for side in sorted({min(14, dialect.max_side), dialect.max_side}):
            for family in STRUCTURED:
                grid = as_grid(generate(family, side, seed=rng.getrandbits(32))[0])
                grid = np.rot90(grid.T if turn % 2 else grid, turn // 2)
                if (board := as_board(grid)) not in seen:
                    seen.add(board)
                    yield grid


def _large(dialect: Dialect, rng: random.Random) -> Iterator[Array]:
    for number in range(RANDOM_MAPS):
        most = (8, 20, dialect.max_side)[number % 3]
        yield _random(dialect, rng, most // 2, most)


STAGES = {"small": _small, "edge": _edge, "structured": _structured, "random": _large}
