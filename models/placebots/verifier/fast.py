"""The last six functions of lasers.py, compiled for large boards.

numba compiles these loops exactly as they are written. An index is cast to `uintp`, which spares
numba its test for a negative one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint32, uintp
from numpy.typing import NDArray

from placebots.values.board import GRASS, WALL, Board, Cell, Cells
from placebots.values.pieces import Step
from placebots.values.rules import Rules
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
def _step(row: int, col: int, laser: Laser) -> tuple[int, int, int]:
    """Where a laser lands next: the row, the column and the index, which is -1 off the board."""
    row += laser.down
    col += laser.right
    if laser.wrap:
        row %= laser.rows
        col %= laser.cols
    if 0 <= row < laser.rows and 0 <= col < laser.cols:
        return row, col, row * laser.cols + col
    return row, col, -1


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
        if cells[at] == WALL or cells[at] == GRASS or marks[at]:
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
        row, col = _row_and_col(robot, laser)
        for _ in range(laser.reach):
            row, col, at = _step(row, col, laser)
            if at < 0 or cells[uintp(at)] == WALL or at == robot:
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
            row, col = _row_and_col(robot, laser)
            for _ in range(laser.reach):
                row, col, at = _step(row, col, laser)
                if at < 0 or cells[uintp(at)] == WALL or at == robot:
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
        row, col = _row_and_col(source, laser)
        for _ in range(laser.reach):
            row, col, at = _step(row, col, laser)
            if at < 0 or cells[uintp(at)] == WALL or marks[uintp(at)] >= _WAITING:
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
        unmarked[at] = (marks[at] == 0) & (cells[at] != WALL) & (cells[at] != GRASS)
