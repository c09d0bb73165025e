"""Walking the raw map, in plain Python. This is the reference: what the rules mean.

`marks` has a byte for each cell of the board, row by row.
"""

from collections.abc import Iterator

from placebots.values.board import GRASS, WALL, Board, Cell, Cells
from placebots.values.pieces import Step
from placebots.values.rules import Rules


def is_open(board: Board, cell: Cell) -> bool:
    return board.cells[cell[0] * board.cols + cell[1]] not in (WALL, GRASS)


def opposite(step: Step) -> Step:
    return -step[0], -step[1]


def landings(board: Board, rules: Rules, start: Cell, step: Step) -> Iterator[Cell]:
    """The cells that a laser lands on, grass included, until something stops it."""
    row, col = start
    for _ in range(rules.laser_reach or len(board.cells)):
        row += step[0]
        col += step[1]
        if rules.wrap:
            row %= board.rows
            col %= board.cols
        if not (0 <= row < board.rows and 0 <= col < board.cols):
            return
        if board.cells[row * board.cols + col] == WALL or (row, col) == start:
            return
        yield row, col


def hits(board: Board, rules: Rules, start: Cell, step: Step) -> list[Cell]:
    """The open cells that a laser hits."""
    return [cell for cell in landings(board, rules, start, step) if is_open(board, cell)]


def line_through(board: Board, rules: Rules, start: Cell, step: Step) -> set[Cell]:
    """A cell, and those that its two lasers along one direction hit."""
    return {start, *hits(board, rules, start, step), *hits(board, rules, start, opposite(step))}


def watched_from(board: Board, rules: Rules, start: Cell) -> set[Cell]:
    """The cells that a robot holds or hits. Hits are mutual, so these also watch its cell."""
    lines = (line_through(board, rules, start, step) for step in rules.directions.values())
    return set().union(*lines)


def beside(board: Board, rules: Rules, cell: Cell) -> set[Cell]:
    """The cells that share a side with this one."""
    row, col = cell
    around = {(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)}
    if rules.wrap:
        return {(row % board.rows, col % board.cols) for row, col in around}
    return {(row, col) for row, col in around if 0 <= row < board.rows and 0 <= col < board.cols}


# fast.py has the functions from here on again, compiled.


def all_on_board(board: Board, cells: Cells) -> bool:
    return all(0 <= at < len(board.cells) for at in cells.indexes)


def first_misplaced(board: Board, robots: Cells, marks: bytearray) -> Cell | None:
    """Mark the robots, up to one that stands on a wall, on grass or on another robot."""
    for at in robots.indexes:
        if board.cells[at] in (WALL, GRASS) or marks[at]:
            return divmod(at, board.cols)
        marks[at] = 1
    return None


def first_hit(
    board: Board, rules: Rules, robots: Cells, step: Step, marks: bytearray
) -> tuple[Cell, Cell] | None:
    """A robot, and the marked cell that its laser hits."""
    for robot in robots:
        for row, col in landings(board, rules, robot, step):
            if marks[row * board.cols + col]:
                return robot, (row, col)
    return None


def mark_lasers(board: Board, rules: Rules, sources: Cells, step: Step, marks: bytearray) -> None:
    """Mark each source, and the cells that its laser lands on. A wall fires no laser."""
    starts = {(row, col) for row, col in sources if board.cells[row * board.cols + col] != WALL}
    for start in starts:
        marks[start[0] * board.cols + start[1]] = 1
        for row, col in landings(board, rules, start, step):
            if (row, col) in starts:  # its own laser marks the rest
                break
            marks[row * board.cols + col] = 1


def first_unmarked(board: Board, marks: bytearray) -> Cell | None:
    """An open cell that has no mark."""
    for at, symbol in enumerate(board.cells):
        if symbol not in (WALL, GRASS) and not marks[at]:
            return divmod(at, board.cols)
    return None
