"""What a sensor sees, and what any robot watches. A cell is its index here, as in lasers.py."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cache

from placebots.values.board import OPEN, PIN, WALL, Board, Cells
from placebots.values.rules import Rules
from placebots.values.tables import by_index
from placebots.verifier import lasers

# On a board of more cells, the views that a proof cites take longer than loading numba does.
SMALL = 400


def seen_cells(cells: bytes, cols: int, start: int, squared_reach: int) -> list[int]:
    """The open cells within reach whose segment to `start`, centre to centre, touches no wall.

    Each quarter of the board is mirrored so that the cell lies `down` rows below the start and
    `right` columns to its right. The cells on its two edges are listed by one quarter only.
    """

    def touches(down: int, right: int, row: int, col: int) -> bool:
        """Does the segment touch this closed square of its bounding box?"""
        return 2 * abs(down * col - right * row) <= down + right

    def is_clear(down: int, right: int, row_step: int, col_step: int) -> bool:
        """In each row the touched squares lie side by side, and begin no further left."""
        first = 0
        for row in range(down + 1):
            while not touches(down, right, row, first):
                first += 1
            col = first
            while col <= right and touches(down, right, row, col):
                if cells[start + row * row_step + col * col_step] == WALL:
                    return False
                col += 1
        return True

    top, left = divmod(start, cols)
    seen = []
    for row_step, height in ((cols, len(cells) // cols - top), (-cols, top + 1)):
        for col_step, width in ((1, cols - left), (-1, left + 1)):
            # The squares that a segment touches hold a staircase from its start to its end.
            # So only the cells that a staircase without walls leads to need the test.
            led_to = [True]  # for each column, in the latest row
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
                    if is_candidate and is_clear(down, right, row_step, col_step):
                        seen.append(at)
                if True not in led_to:
                    break
    return seen


@cache
def _compiled() -> Callable[[bytes, int, int, int], list[int]]:
    from placebots.verifier.jit import cached_jit

    return cached_jit(seen_cells)


def watched_from(board: Board, rules: Rules, start: int) -> Collection[int]:
    """The cells that a robot holds or hits, each once. Robots on these watch its cell."""
    if not rules.is_sensor:
        return lasers.watched_from(board, rules, start)
    look = seen_cells if len(board.cells) <= SMALL else _compiled()
    return look(board.cells, board.cols, start, rules.squared_reach)


def demands_met(board: Board, rules: Rules, robots: Cells) -> dict[int, bool]:
    """For each cell with a demand, whether so many robots hold or hit it."""
    watchers: Counter[int] = Counter()
    for robot in robots.indexes:
        watchers.update(watched_from(board, rules, robot))
    demands = by_index(rules.demand, board)
    return {at: watchers[at] >= demand for at, demand in enumerate(demands) if demand}
