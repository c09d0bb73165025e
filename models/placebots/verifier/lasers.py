"""Walking the raw map, in plain Python. This is the reference: what the rules mean.

A cell is its index `row * cols + col` here. `marks` has a byte for each cell of the board.
"""

from collections.abc import Iterable, Iterator

from placebots.model.board import OPEN, PIN, WALL, Board, Cell, Cells
from placebots.model.rules import Rules, Step

OPEN_CELLS = (OPEN, PIN)


def indexes(board: Board, cells: Iterable[Cell]) -> set[int]:
    return {row * board.cols + col for row, col in cells}


def opposite(step: Step) -> Step:
    return -step[0], -step[1]


def laser(board: Board, rules: Rules, start: int, step: Step) -> Iterator[int]:
    """The cells that a laser lands on, grass included, until something stops it."""
    rows, cols = board.rows, board.cols
    row, col = divmod(start, cols)
    down, right = step
    for _ in range(rules.laser_reach or len(board.cells)):
        row += down
        col += right
        if rules.wrap:
            row %= rows
            col %= cols
        if not (0 <= row < rows and 0 <= col < cols):
            return
        at = row * cols + col
        if board.cells[at] == WALL or at == start:
            return
        yield at


def landings(board: Board, rules: Rules, start: Cell, step: Step) -> Iterator[Cell]:
    """`laser`, in rows and columns."""
    landed = laser(board, rules, start[0] * board.cols + start[1], step)
    return (divmod(at, board.cols) for at in landed)


def hits(board: Board, rules: Rules, start: int, step: Step) -> list[int]:
    """The open cells that a laser hits."""
    return [at for at in laser(board, rules, start, step) if board.cells[at] in OPEN_CELLS]


def line_through(board: Board, rules: Rules, start: int, step: Step) -> set[int]:
    """A cell, and those that its two lasers along one direction hit."""
    return {start, *hits(board, rules, start, step), *hits(board, rules, start, opposite(step))}


def watched_from(board: Board, rules: Rules, start: int) -> set[int]:
    """The cells that a robot holds or hits. Hits are mutual, so these also watch its cell."""
    lines = (line_through(board, rules, start, step) for step in rules.directions.values())
    return set().union(*lines)


def beside(board: Board, rules: Rules, cell: Cell) -> set[int]:
    """The cells that share a side with this one."""
    row, col = cell
    around = [(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)]
    if rules.wrap:
        around = [(row % board.rows, col % board.cols) for row, col in around]
    inside = [(row, col) for row, col in around if 0 <= row < board.rows and 0 <= col < board.cols]
    return indexes(board, inside)


# fast.py has the functions from here on again, compiled.


def all_on_board(board: Board, cells: Cells) -> bool:
    return all(0 <= at < len(board.cells) for at in cells.indexes)


def first_misplaced(board: Board, robots: Cells, marks: bytearray) -> Cell | None:
    """Mark the robots, up to one that stands on a wall, on grass or on another robot."""
    for at in robots.indexes:
        if board.cells[at] not in OPEN_CELLS or marks[at]:
            return divmod(at, board.cols)
        marks[at] = 1
    return None


def first_hit(
    board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
) -> tuple[Cell, Cell] | None:
    """A robot, and the marked cell that its laser hits."""
    for robot in robots.indexes:
        for at in laser(board, rules, robot, step):
            if marks[at]:
                return divmod(robot, board.cols), divmod(at, board.cols)
    return None


def first_crowded(
    board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
) -> int | None:
    """A robot whose line holds more than `per_block` marked cells. Each line is walked once."""
    counted: set[int] = set()
    for robot in robots.indexes:
        if robot in counted:
            continue
        together = [at for at in line_through(board, rules, robot, step) if marks[at]]
        if len(together) > rules.per_block:
            return robot
        counted.update(together)
    return None


def mark_lasers(board: Board, rules: Rules, sources: Cells, step: Step, marks: bytearray) -> None:
    """Mark each source, and the cells that its laser lands on. A wall fires no laser."""
    starts = {at for at in sources.indexes if board.cells[at] != WALL}
    for start in starts:
        marks[start] = 1
        for at in laser(board, rules, start, step):
            if at in starts:  # its own laser marks the rest
                break
            marks[at] = 1


def first_unmarked(board: Board, marks: bytearray) -> Cell | None:
    """An open cell that has no mark."""
    for at, symbol in enumerate(board.cells):
        if symbol in OPEN_CELLS and not marks[at]:
            return divmod(at, board.cols)
    return None
