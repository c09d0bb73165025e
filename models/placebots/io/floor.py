"""Find the floor among a plan's pixels: what a disc can sweep inside the building.

All else that is no wall becomes grass. Sight passes over it, but it needs no watching and takes
no sensor.
"""

from dataclasses import replace
from math import ceil, sqrt

import numpy as np
from scipy import ndimage

from placebots.errors import InputError
from placebots.io.arrays import Grid, as_grid, fits, sweep
from placebots.model.board import GRASS, OPEN, WALL, Board
from placebots.model.frame import Frame, length_in_cells

CLEARANCE, DOOR, SPACING = 0.4, 2.5, 0.5  # metres
LEAST_ROOM = 2.0  # square metres
MOST_SITES = 20_000  # on a larger floor they lie further apart
# The same without a scale: in pixels, and the door as a share of the page's longer side.
CLEARANCE_IN_PIXELS, DOOR_SHARE, LEAST_ROOM_IN_PIXELS, USUAL_SITES = 4, 0.1, 200, 1500
ALL_AROUND = np.ones((3, 3))
HOW_TO_MARK = (
    "In a copy of the image, close the outer wall with a line or paint the outdoors black. "
    "With --clearance 0, all that is no wall is floor"
)


def with_floor(board: Board) -> Board:
    """`board` has a cell for each pixel, and walls and open cells alone, besides its pins."""
    frame, reading, grid = board.frame, board.reading, as_grid(board)
    assert frame is not None
    width = round(CLEARANCE / frame.scale) or 1 if frame.scale else CLEARANCE_IN_PIXELS
    if reading.clearance is not None:
        width = ceil(length_in_cells("--clearance", reading.clearance, frame, bool(frame.scale)))
    floor = grid != WALL
    left_out: dict[str, int] = {}
    if width > min(grid.shape):
        floor[:] = False
    elif width:
        floor, left_out = _floor(floor, width, frame, reading.main_area)
    if not (area := np.count_nonzero(floor)):
        raise InputError(
            f"no floor was found: the walls enclose no area that is {frame.length(width)} wide. "
            + HOW_TO_MARK
        )
    spacing = max(SPACING / frame.scale, sqrt(area / MOST_SITES)) if frame.scale else 0
    spacing = reading.cell or max(1, round(spacing or sqrt(area / USUAL_SITES)))
    cells = np.where(floor | (grid != OPEN), grid, np.uint8(GRASS))
    frame = replace(frame, unknown=b"", spacing=spacing, left_out=tuple(left_out.items()))
    return replace(board, cells=cells.tobytes(), frame=frame, reading=replace(reading, floor=True))


def _floor(free: Grid, width: int, frame: Frame, main_only: bool) -> tuple[Grid, dict[str, int]]:
    """The floor, and how many other free pixels there are of each kind."""
    least = LEAST_ROOM / frame.scale**2 if frame.scale else LEAST_ROOM_IN_PIXELS
    is_enclosed = _enclosed(free)
    outdoors = _outdoors(free, width)
    if _largest(outdoors & is_enclosed) >= least:  # the disc came in by an open door
        door = DOOR / frame.scale if frame.scale else DOOR_SHARE * max(free.shape)
        door = max(width, min(round(door), max(free.shape)))
        outdoors = _outdoors(free, door)
        if _largest(outdoors & is_enclosed) >= least:
            raise InputError(
                "inside and outside cannot be told apart, as an opening of "
                f"{frame.length(door)} or more joins them. {HOW_TO_MARK}"
            )
    inside = free & ~outdoors
    regions, count = ndimage.label(fits(inside, width), ALL_AROUND)
    areas = np.zeros(count + 1, np.int64)
    is_leak = np.zeros(count + 1, bool)  # a scanner saw it through a window
    bits = np.frombuffer(frame.unknown.ljust(free.size // 8 + 1, b"\0"), np.uint8)
    unknown = np.pad(np.unpackbits(bits, count=free.size).reshape(free.shape), 1)
    walls = np.pad(~free, 1)
    for number, (rows, cols) in enumerate(ndimage.find_objects(regions), 1):
        swept = sweep(regions[rows, cols] == number, width)
        box = np.s_[rows.start : rows.stop + width - 1, cols.start : cols.stop + width - 1]
        areas[number] = np.count_nonzero(swept & is_enclosed[box])
        box = np.s_[rows.start : rows.stop + width + 1, cols.start : cols.stop + width + 1]
        if frame.unknown and (rim := sweep(swept, 3, False) & walls[box]).any():
            is_leak[number] = unknown[box][rim].mean() > 0.5
    is_largest = (np.arange(count + 1) == areas.argmax()) & (areas > 0)
    is_leak &= (areas >= least) & ~is_largest
    is_room = ((areas >= least) & ~is_leak) | is_largest
    places = (is_largest if main_only else is_room)[regions]
    # A square of the same width adds the corners of rooms.
    floor = sweep(places, width) | sweep(places & fits(inside, width, False), width, False)
    others = int(areas[is_room & ~is_largest].sum()) if main_only else 0
    small = f"in gaps under {frame.length(width)} and hollows under {frame.area(least)}"
    return floor, {
        "outdoors": int(outdoors.sum()),
        "cut off and open to unknown space": (leaks := int(areas[is_leak].sum())),
        "outside the main area": others,
        small: max(0, int((inside & ~floor).sum()) - others - leaks),
    }


def _outdoors(free: Grid, width: int) -> Grid:
    """What a disc sweeps that comes from beyond the page."""
    regions, _ = ndimage.label(fits(np.pad(free, width, constant_values=True), width), ALL_AROUND)
    return sweep(regions == regions[0, 0], width)[width:-width, width:-width]


def _enclosed(free: Grid) -> Grid:
    """The pixels that have a wall above, below, to the left and to the right."""
    found = free.copy()
    for axis in (0, 1):
        found &= np.logical_or.accumulate(~free, axis)
        found &= np.flip(np.logical_or.accumulate(np.flip(~free, axis), axis), axis)
    return found


def _largest(mask: Grid) -> int:
    """The size of its largest connected part."""
    return int(np.bincount(ndimage.label(mask)[0][mask]).max()) if mask.any() else 0
