"""The last six functions of lasers.py, compiled for large boards.

numba compiles these loops exactly as they are written. An index is cast to `uintp`, which spares
numba its test for a negative one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint32, uintp
from numpy.typing import NDArray

from placebots.model.board import OPEN, PIN, WALL, Board, Cell, Cells
from placebots.model.rules import Rules, Step
from placebots.verifier.jit import cached_jit
from placebots.verifier.lasers import opposite

Array = NDArray[Any]

# The marks of sources while lasers are fired, so that no cell is walked twice.
_WAITING = 2
_FIRED = 3


def _bytes(data: bytes | bytearray) -> Array:
    return np.frombuffer(data, np.uint8)


def _indexes(cells: Cells) -> Array:
    return np.frombuffer(cells.packed, np.int32)


class Laser(NamedTuple):
    rows: int
    cols: int
    down: int
    right: int
    reach: int
    wrap: bool


def _laser(board: Board, rules: Rules, step: Step) -> Laser:
    return Laser(board.rows, board.cols, *step, rules.laser_reach or len(board.cells), rules.wrap)


@cached_jit
def _row_and_col(at: int, laser: Laser) -> tuple[int, int]:
    """`divmod`, by a short unsigned division, which saves a third of the time."""
    row = int(np.int64(uint32(at) // uint32(laser.cols)))
    return row, int(at) - row * laser.cols


@cached_jit
def _steps_to_edge(place: int, size: int, step: int, most: int) -> int:
    """How many of so many steps stay within 0 to `size` − 1."""
    if step == 0:
        return most
    room = size - 1 - place if step > 0 else place
    return min(most, room if abs(step) == 1 else int(np.int64(uint32(room) // uint32(abs(step)))))


@cached_jit
def _steps(start: int, laser: Laser) -> int:
    """How many steps a laser makes if it meets no wall and not its own start."""
    if laser.wrap:
        return laser.reach
    row, col = _row_and_col(start, laser)
    steps = _steps_to_edge(row, laser.rows, laser.down, laser.reach)
    return _steps_to_edge(col, laser.cols, laser.right, steps)


@cached_jit
def _next(at: int, laser: Laser) -> int:
    """Where a laser lands next. On a flat board, `_steps` must have allowed it."""
    if not laser.wrap:
        return at + laser.down * laser.cols + laser.right
    row, col = _row_and_col(at, laser)
    return (row + laser.down) % laser.rows * laser.cols + (col + laser.right) % laser.cols


def all_on_board(board: Board, cells: Cells) -> bool:
    return _all_below(_indexes(cells), len(board.cells))


@cached_jit
def _all_below(indexes: Array, size: int) -> bool:
    inside = True
    for number in range(len(indexes)):
        inside &= (indexes[number] >= 0) & (indexes[number] < size)
    return inside


def first_misplaced(board: Board, robots: Cells, marks: bytearray) -> Cell | None:
    at = _first_misplaced(_bytes(board.cells), _indexes(robots), _bytes(marks))
    return None if at < 0 else divmod(at, board.cols)


@cached_jit
def _first_misplaced(cells: Array, robots: Array, marks: Array) -> int:
    for robot in robots:
        at = uintp(robot)
        if not (cells[at] == OPEN or cells[at] == PIN) or marks[at]:
            return int(robot)
        marks[at] = 1
    return -1


def first_hit(
    board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
) -> tuple[Cell, Cell] | None:
    laser = _laser(board, rules, step)
    robot, victim = _first_hit(_bytes(board.cells), _indexes(robots), _bytes(marks), laser)
    return None if robot < 0 else (divmod(robot, board.cols), divmod(victim, board.cols))


@cached_jit
def _first_hit(cells: Array, robots: Array, marks: Array, laser: Laser) -> tuple[int, int]:
    for robot in robots:
        at = int(robot)
        for _ in range(_steps(at, laser)):
            at = _next(at, laser)
            if cells[uintp(at)] == WALL or at == robot:
                break
            if marks[uintp(at)]:
                return int(robot), at
    return -1, -1


def first_crowded(
    board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
) -> int | None:
    lasers = _laser(board, rules, step), _laser(board, rules, opposite(step))
    uncounted = _bytes(bytearray(marks))
    at = _first_crowded(_bytes(board.cells), _indexes(robots), uncounted, lasers, rules.per_block)
    return None if at < 0 else at


@cached_jit
def _first_crowded(
    cells: Array, robots: Array, uncounted: Array, lasers: tuple[Laser, Laser], per_block: int
) -> int:
    for robot in robots:
        if not uncounted[uintp(robot)]:
            continue
        together = 1
        for laser in lasers:
            at = int(robot)
            for _ in range(_steps(at, laser)):
                at = _next(at, laser)
                if cells[uintp(at)] == WALL or at == robot:
                    break
                together += int(uncounted[uintp(at)])
                uncounted[uintp(at)] = 0
        if together > per_block:
            return int(robot)
    return -1


def mark_lasers(board: Board, rules: Rules, sources: Cells, step: Step, marks: bytearray) -> None:
    _mark_lasers(_bytes(board.cells), _indexes(sources), _bytes(marks), _laser(board, rules, step))


@cached_jit
def _mark_lasers(cells: Array, sources: Array, marks: Array, laser: Laser) -> None:
    for source in sources:
        if cells[uintp(source)] != WALL:
            marks[uintp(source)] = _WAITING
    for source in sources:
        if marks[uintp(source)] != _WAITING:
            continue
        marks[uintp(source)] = _FIRED
        at = int(source)
        for _ in range(_steps(at, laser)):
            at = _next(at, laser)
            if cells[uintp(at)] == WALL or marks[uintp(at)] >= _WAITING:
                break
            marks[uintp(at)] = 1
    for source in sources:
        marks[uintp(source)] = min(marks[uintp(source)], 1)


def first_unmarked(board: Board, marks: bytearray) -> Cell | None:
    unmarked = bytearray(len(marks))
    _find_unmarked(_bytes(board.cells), _bytes(marks), _bytes(unmarked))
    at = unmarked.find(1)
    return None if at < 0 else divmod(at, board.cols)


@cached_jit
def _find_unmarked(cells: Array, marks: Array, unmarked: Array) -> None:
    for at in range(len(cells)):
        unmarked[at] = (marks[at] == 0) & ((cells[at] == OPEN) | (cells[at] == PIN))
