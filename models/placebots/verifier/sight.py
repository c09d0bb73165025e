"""What a sensor sees, and what any robot watches. A cell is its index here, as in lasers.py."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cache

from placebots.model.board import GRASS, OPEN, PIN, WALL, Board, Cells
from placebots.model.rules import Rules
from placebots.model.tables import by_index
from placebots.verifier import lasers

# On a board of more cells, the views that a proof cites take longer than loading numba does.
SMALL = 400
NO_WALL = (-1, -1)


def seen_cells(cells: bytes | bytearray, cols: int, start: int, squared_reach: int) -> list[int]:
    """The open cells within reach whose segment to `start`, centre to centre, touches no wall.

    Each quarter of the board is mirrored so that the cell lies `down` rows below the start and
    `right` columns to its right. The cells on its two edges are listed by one quarter only.
    """

    def touches(down: int, right: int, row: int, col: int) -> bool:
        """Does the segment touch this closed square of its bounding box?"""
        return 2 * abs(down * col - right * row) <= down + right

    def wall_on_the_way(down: int, right: int, row_step: int, col_step: int) -> tuple[int, int]:
        """In each row the touched squares lie side by side, and begin no further left."""
        first = 0
        for row in range(down + 1):
            while not touches(down, right, row, first):
                first += 1
            col = first
            while col <= right and touches(down, right, row, col):
                if cells[start + row * row_step + col * col_step] == WALL:
                    return row, col
                col += 1
        return NO_WALL

    top, left = divmod(start, cols)
    seen = []
    for row_step, height in ((cols, len(cells) // cols - top), (-cols, top + 1)):
        for col_step, width in ((1, cols - left), (-1, left + 1)):
            # The squares that a segment touches hold a staircase from its start to its end.
            # So only the cells that a staircase without walls leads to need the test.
            led_to = [True]  # for each column, in the latest row
            wall = NO_WALL  # the latest that hid a cell, and most likely hides the next one too
            for down in range(height):
                from_left = False
                for right in range(width):
                    if right == len(led_to):
                        if not from_left:
                            break
                        led_to.append(False)
                    at = start + down * row_step + right * col_step
                    is_free = cells[at] != WALL and down * down + right * right <= squared_reach
                    from_left = led_to[right] = is_free and (from_left or led_to[right])
                    is_own = (down > 0 or row_step > 0) and (right > 0 or col_step > 0)
                    is_candidate = from_left and is_own and (cells[at] == OPEN or cells[at] == PIN)
                    is_in_box = wall != NO_WALL and wall[1] <= right
                    if is_candidate and not (is_in_box and touches(down, right, wall[0], wall[1])):
                        wall = wall_on_the_way(down, right, row_step, col_step)
                        if wall == NO_WALL:
                            seen.append(at)
                if True not in led_to:
                    break
    return seen


@cache
def _compiled() -> Callable[[bytes | bytearray, int, int, int], list[int]]:
    from placebots.verifier.jit import cached_jit

    return cached_jit(seen_cells)


def has_lines(board: Board, rules: Rules) -> bool:
    """Whether robots see along `rules.directions`. If not, only `watched_from` knows."""
    return board.edges is None and not rules.is_sensor


def watched_from(board: Board, rules: Rules, start: int) -> Collection[int]:
    """The cells that a robot holds or hits, each once. Robots on these watch its cell."""
    if board.edges is not None:
        return start, *board.neighbours[start]
    if not rules.is_sensor:
        return lasers.watched_from(board, rules, start)
    return _look(board.cells, board.cols, start, rules)


def _look(cells: bytes | bytearray, cols: int, start: int, rules: Rules) -> list[int]:
    look = seen_cells if len(cells) <= SMALL else _compiled()
    return look(cells, cols, start, rules.squared_reach)


def demands_met(board: Board, rules: Rules, robots: Cells) -> dict[int, bool]:
    """For each cell with a demand, whether so many robots hold or hit it."""
    watchers: Counter[int] = Counter()
    demands = by_index(rules.demand, board)
    cells = bytearray(board.cells)
    for robot in robots.indexes:
        if rules.is_sensor:
            seen: Collection[int] = _look(cells, board.cols, robot, rules)
        else:
            seen = watched_from(board, rules, robot)
        for at in seen:
            watchers[at] += 1
            if watchers[at] >= demands[at]:
                cells[at] = GRASS  # which stops no sight, and is not looked at again
    return {at: watchers[at] >= demand for at, demand in enumerate(demands) if demand}
