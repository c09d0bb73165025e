"""A second opinion on a plan, from its image alone. It shares no code with placebots."""

import numpy as np
from scipy import ndimage

RAYS, STEP = 2400, 0.4  # all around, and pixels along each


def times_seen(walls, sensors, reach=None):
    """For each pixel, how many of the sensors, at (row, col), send a ray into it."""
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)[:, None]
    steps = np.arange(0, (reach or np.hypot(*walls.shape)) + STEP / 2, STEP)
    fenced, counts = np.pad(walls, 1, constant_values=True), np.zeros(walls.shape, int)
    for row, col in sensors:
        rows = np.rint(row + 1 + steps * np.sin(angles)).astype(int).clip(0, len(fenced) - 1)
        cols = np.rint(col + 1 + steps * np.cos(angles)).astype(int).clip(0, fenced.shape[1] - 1)
        is_lit = ~np.logical_or.accumulate(fenced[rows, cols], axis=1)
        seen = np.zeros(walls.shape, bool)
        seen[rows[is_lit] - 1, cols[is_lit] - 1] = True
        counts += seen
    return counts


def building(walls):
    """The largest area that a disc of 4 pixels' radius sweeps."""
    disc = np.hypot(*np.mgrid[-4:5, -4:5]) <= 4
    areas, _ = ndimage.label(ndimage.binary_erosion(~walls, disc), np.ones((3, 3)))
    return ndimage.binary_dilation(areas == np.bincount(areas[areas > 0]).argmax(), disc)
