"""What a sensor sees, by shadow casting over runs of cells that hold no wall.

A view is a list of spans, each a range of cells within one row. Finding it takes time in the
number of spans, and not of cells. A cell is `row * cols + col` here.
"""

import math
from collections.abc import Callable

import numpy as np

from placebots.arrays import Array
from placebots.model.board import GRASS, WALL, Board
from placebots.verifier.jit import cached_jit


class ShadowCaster:
    """Sight is mutual, and each cell sees itself."""

    def __init__(self, board: Board, squared_reach: int) -> None:
        symbols = np.frombuffer(board.cells, np.uint8)
        is_free = (symbols != WALL).reshape(board.rows, board.cols)
        rows, ends = np.nonzero(np.diff(is_free, axis=1, prepend=False, append=False))
        first_runs = np.searchsorted(rows[::2], np.arange(board.rows + 1))
        reach = min(squared_reach, board.rows**2 + board.cols**2)
        self._runs = first_runs, ends[::2].copy(), ends[1::2] - 1, board.cols, reach
        self._spans = np.empty((np.count_nonzero(is_free), 2), np.int32)
        self.is_open = (symbols != WALL) & (symbols != GRASS)

    def spans(self, cell: int) -> Array:
        """Each span's first cell, and the one after its last. The next call overwrites them."""
        return self._spans[: _cast(*self._runs, self._spans, int(cell))]

    def among(self, mask: Array) -> Callable[[int], Array]:
        """A function that gives the cells of the mask that a cell sees, in no order."""
        members = np.flatnonzero(mask).astype(np.int32)
        before = np.zeros(len(mask) + 1, np.int32)
        np.cumsum(mask, out=before[1:])
        return lambda cell: _members(self.spans(cell), before, members)


@cached_jit
def _cast(
    first_runs: Array, lefts: Array, rights: Array, cols: int, reach: int, spans: Array, cell: int
) -> int:
    """Sweep the rows above the cell and those below it, one row `ahead` after another.

    A beam is an open interval of slopes, aside / ahead. The walls at the two ends of a run narrow
    it, first for the centres of that row and then for all later rows. Each slope is one division
    of small integers, so doubles compare as the exact fractions do. `reach` is squared.
    """
    row, col = divmod(cell, cols)
    run = first_runs[row] + np.searchsorted(rights[first_runs[row] : first_runs[row + 1]], col)
    left, right, wide = lefts[run] - col, rights[run] - col, int(math.sqrt(reach))
    spans[0, 0], spans[0, 1] = cell + max(left, -wide), cell + min(right, wide) + 1
    count = 1
    beams = [(way, 1, 2.0 * left - 1, 2.0 * right + 1) for way in (-1, 1)]
    while beams:
        way, ahead, low, high = beams.pop()
        line = row + way * ahead
        if not 0 <= line < len(first_runs) - 1 or ahead * ahead > reach:
            continue
        wide = int(math.sqrt(reach - ahead * ahead))
        run, end = first_runs[line], first_runs[line + 1]
        run += np.searchsorted(rights[run:end], col + int(max(low * ahead, -wide - 1)) - 1)
        while run < end and lefts[run] - col <= min(high * ahead, wide + 1) + 1:
            left, right = lefts[run] - col, rights[run] - col
            run += 1
            # A wall that lies between the cell and the run hides some of the run itself.
            lowest = max(low, (left - 0.5) / (ahead - 0.5)) if left > 0 else low
            highest = min(high, (right + 0.5) / (ahead - 0.5)) if right < 0 else high
            # The product may miss a whole number by a rounding error.
            first = math.floor(lowest * ahead + 1e-12 * abs(lowest * ahead)) + 1
            last = math.ceil(highest * ahead - 1e-12 * abs(highest * ahead)) - 1
            first, last = max(first, left, -wide), min(last, right, wide)
            if first <= last:
                spans[count, 0] = line * cols + col + first
                spans[count, 1] = line * cols + col + last + 1
                count += 1
            lowest = max(lowest, (left - 0.5) / (ahead + 0.5))
            highest = min(highest, (right + 0.5) / (ahead + 0.5))
            if lowest < highest:
                beams.append((way, ahead + 1, lowest, highest))
    return count


@cached_jit
def _members(spans: Array, before: Array, members: Array) -> Array:
    size = 0
    for span in range(len(spans)):
        size += before[spans[span, 1]] - before[spans[span, 0]]
    found = np.empty(size, np.int32)
    size = 0
    for span in range(len(spans)):
        part = members[before[spans[span, 0]] : before[spans[span, 1]]]
        into = found[size:]
        for at in range(len(part)):
            into[at] = part[at]
        size += len(part)
    return found


@cached_jit
def add_within(spans: Array, values: Array, amount: float) -> int:
    """Add the amount to the spans' values, and count those that are then above 0."""
    step, count = np.float32(amount), 0
    for span in range(len(spans)):
        part = values[spans[span, 0] : spans[span, 1]]
        for at in range(len(part)):
            part[at] += step
            count += part[at] > 0
    return count
