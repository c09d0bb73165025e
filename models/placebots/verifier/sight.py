"""What a sensor sees, and what any robot watches. A cell is its index here, as in lasers.py."""

from array import array
from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from typing import TypeVar

from placebots.model.board import WALL, Board, Cells
from placebots.model.rules import Rules
from placebots.model.tables import by_index
from placebots.verifier import lasers
from placebots.verifier.refusals import check_time

# On a board of more cells, the views that a proof cites take longer than loading numba does.
SMALL = 400

T = TypeVar("T")


def count_walls(cells: bytes, cols: int, walls: "array[int]") -> None:
    """A summed-area table: at `row * (cols + 1) + col`, the walls above and to the left of it."""
    for row in range(len(cells) // cols):
        in_row = 0
        for col in range(cols):
            in_row += cells[row * cols + col] == WALL
            above = row * (cols + 1) + col + 1
            walls[above + cols + 1] = walls[above] + in_row


def seen_cells(
    cells: bytes,
    cols: int,
    walls: "array[int]",
    wanted: bytearray,
    start: int,
    squared_reach: int,
    served: int,
) -> list[int]:
    """The `wanted` cells within reach whose segment to `start`, centre to centre, touches no wall.

    `served` is taken off their entries there.

    Each quarter of the board is mirrored so that the cell lies `down` rows below the start and
    `right` columns to its right. The cells on its two edges are listed by one quarter only.
    """
    top, left = divmod(start, cols)

    def has_wall(one_row: int, other_row: int, one_col: int, other_col: int) -> bool:
        above = (cols + 1) * min(one_row, other_row)
        below = (cols + 1) * (max(one_row, other_row) + 1)
        first, after = min(one_col, other_col), max(one_col, other_col) + 1
        to_its_left = walls[below + first] - walls[above + first]
        return walls[below + after] - walls[above + after] > to_its_left

    def is_clear(down: int, right: int, row_way: int, col_way: int) -> bool:
        """The segment touches the closed square at (row, col) of its bounding box exactly if
        2 · |down · col - right · row| ≤ down + right. So in each row those lie side by side.

        A stretch of rows is clear if the box around its touched squares is. If not, it is halved.
        """
        row, rows = 0, down + 1
        while row <= down:
            end = min(row + rows - 1, down)
            first = max(0, -((down + right - 2 * right * row) // (2 * down))) if row else 0
            last = (down + right + 2 * right * end) // (2 * down) if end < down else right
            first, last = left + col_way * first, left + col_way * min(last, right)
            if not has_wall(top + row_way * row, top + row_way * end, first, last):
                row, rows = end + 1, 2 * rows
            elif end == row:
                return False
            else:
                rows = (end - row + 1) // 2
        return True

    seen = []
    for row_way, height in ((1, len(cells) // cols - top), (-1, top + 1)):
        for col_way, width in ((1, cols - left), (-1, left + 1)):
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
                    at = start + down * row_way * cols + right * col_way
                    is_free = cells[at] != WALL and down * down + right * right <= squared_reach
                    from_left = led_to[right] = is_free and (from_left or led_to[right])
                    is_own = (down > 0 or row_way > 0) and (right > 0 or col_way > 0)
                    if (
                        from_left
                        and is_own
                        and wanted[at]
                        and is_clear(down, right, row_way, col_way)
                    ):
                        seen.append(at)
                        wanted[at] -= served
                if True not in led_to:
                    break
    return seen


@cache
def _compiled(function: Callable[..., T]) -> Callable[..., T]:
    from placebots.verifier.jit import cached_jit

    return cached_jit(function)


@lru_cache(maxsize=1)
def _sensor_on(board: Board) -> tuple[Callable[[bytearray, int, int, int], list[int]], bytearray]:
    """`seen_cells` for this board, and a 1 for each of its open cells."""
    is_small = len(board.cells) <= SMALL
    walls = array("i", [0]) * ((board.rows + 1) * (board.cols + 1))
    (count_walls if is_small else _compiled(count_walls))(board.cells, board.cols, walls)
    look = seen_cells if is_small else _compiled(seen_cells)
    return partial(look, board.cells, board.cols, walls), bytearray(by_index(None, board))


def has_lines(board: Board, rules: Rules) -> bool:
    """Whether robots see along `rules.directions`. If not, only `watched_from` knows."""
    return board.edges is None and not rules.is_sensor


def watched_from(
    board: Board, rules: Rules, start: int, wanted: bytearray | None = None
) -> Collection[int]:
    """The cells that a robot holds or hits, each once. Robots on these watch its cell.

    `wanted` is 0 off the open cells. Where it is 0, a cell may be left out to save time.
    """
    if board.edges is not None:
        return start, *board.neighbours[start]
    if not rules.is_sensor:
        return lasers.watched_from(board, rules, start)
    look, is_open = _sensor_on(board)
    return look(wanted or is_open, start, rules.squared_reach, 0)


def lacking(board: Board, rules: Rules, robots: Cells, deadline: float | None = None) -> bytearray:
    """For each cell, how many more robots would have to hold or hit it to meet its demand."""
    counts = bytearray(by_index(rules.demand, board))
    total = sum(counts)
    for robot in robots.indexes:
        if not total:
            break
        check_time(deadline)
        if rules.is_sensor:
            served = _sensor_on(board)[0](counts, robot, rules.squared_reach, 1)
        else:
            served = [at for at in watched_from(board, rules, robot) if counts[at]]
            for at in served:
                counts[at] -= 1
        total -= len(served)
    return counts
