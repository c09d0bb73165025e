"""What a sensor sees, by shadow casting. One query takes time linear in the cells seen."""

import numpy as np
from numba import uintp

from placebots.arrays import Array
from placebots.model.board import GRASS, WALL, Board
from placebots.verifier.jit import cached_jit

MARGIN = 2  # of walls around the board, so that the sweep needs no bounds check
ON_GRASS, ON_WALL = -1, -2  # in place of an open cell's index


class ShadowCaster:
    """A cell is `row * cols + col` here. Sight is mutual, and each cell sees itself."""

    def __init__(self, board: Board, squared_reach: int) -> None:
        symbols = np.frombuffer(board.cells, np.uint8)
        index = np.arange(len(symbols), dtype=np.int32)
        index[symbols == GRASS] = ON_GRASS
        index[symbols == WALL] = ON_WALL
        index = np.pad(index.reshape(board.rows, board.cols), MARGIN, constant_values=ON_WALL)
        self._grid = index.ravel(), board.cols, squared_reach
        # A stack of (distance, lowest slope, highest slope).
        self._beams = np.zeros((board.rows + board.cols + 4, 3))
        self._seen = np.zeros(board.open_cells + 1, np.int32)

    def seen_from(self, cell: int) -> Array:
        """The open cells that it sees, in no order."""
        count = _cast(*self._grid, self._beams, self._seen, int(cell))
        return self._seen[:count].copy()


@cached_jit
def _cast(index: Array, cols: int, squared_reach: int, beams: Array, seen: Array, cell: int) -> int:
    """Sweep each of the eight octants, one line of cells `ahead` after another.

    A beam is an open interval of slopes, aside / ahead. A wall hides the closed interval between
    its corners from all later lines. Each slope is one division of small integers, so doubles
    compare as the exact fractions do.
    """
    width = cols + 2 * MARGIN
    centre = (cell // cols + MARGIN) * width + cell % cols + MARGIN
    seen[0] = cell
    count = 1
    for octant in range(8):
        is_upright = octant >= 4
        forward = (width if is_upright else 1) * (1 if octant & 2 else -1)
        sideways = (1 if is_upright else width) * (1 if octant & 1 else -1)
        beams[0, 0] = 1
        beams[0, 1] = -1.0
        beams[0, 2] = 1.0 if index[centre + sideways] == ON_WALL else 2.0
        waiting = 1
        while waiting:
            waiting -= 1
            ahead, low, high = int(beams[waiting, 0]), beams[waiting, 1], beams[waiting, 2]
            if ahead * ahead > squared_reach or high <= 0 or low >= 1:
                continue
            line = centre + ahead * forward
            lit_from = low
            first = max(0, int(low * (ahead - 0.5) + 0.5))
            last = min(ahead + 1, int(high * (ahead + 0.5) + 0.5))
            for aside in range(first, last + 1):
                found = index[uintp(line + aside * sideways)]
                if found == ON_WALL:
                    shadow_from = min(high, (2 * aside - 1) / (2 * ahead + 1))
                    if lit_from < shadow_from:
                        beams[waiting, 0] = ahead + 1
                        beams[waiting, 1] = lit_from
                        beams[waiting, 2] = shadow_from
                        waiting += 1
                    lit_from = max(lit_from, (2 * aside + 1) / (2 * ahead - 1))
                    continue
                if found == ON_GRASS or ahead * ahead + aside * aside > squared_reach:
                    continue
                # Of the two octants that share an axis or a diagonal, one lists it.
                if aside == 0 and sideways < 0:
                    continue
                if aside >= ahead:
                    is_cornered = index[line + (aside - 1) * sideways] == ON_WALL
                    if aside > ahead or is_upright or is_cornered:
                        continue
                if first + 1 < aside < last - 1 or low < aside / ahead < high:
                    seen[uintp(count)] = found
                    count += 1
            if lit_from < high:
                beams[waiting, 0] = ahead + 1
                beams[waiting, 1] = lit_from
                beams[waiting, 2] = high
                waiting += 1
    return count
