"""What lies under a plan's robots: its original image, cropped to the building, and a scale."""

import os
from contextlib import suppress
from functools import cached_property
from math import floor, log10

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from PIL import Image

from placebots.draw import Key, maps
from placebots.formats.arrays import as_grid
from placebots.formats.pixels import Page, on_paper, read_pages
from placebots.formats.text import warn
from placebots.reduction.arrays import Array
from placebots.values.board import WALL, Board
from placebots.values.errors import InputError
from placebots.values.frame import Frame

MARGIN = 0.03  # of the building's longer side, so that its outer walls show
MAX_PIXELS = 2000  # along a side
GREY, WALL_TINT = "#555555", "#00000040"


class Backdrop:
    """The cells in view are the rows from `top` up to `bottom`, and so too the columns."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.is_wall = as_grid(board) == WALL
        rows, cols = (np.flatnonzero(~self.is_wall.all(axis)) for axis in (1, 0))
        if not len(rows):
            rows, cols = np.arange(board.rows), np.arange(board.cols)
        margin = 1 + int(MARGIN * max(np.ptp(rows), np.ptp(cols)))
        self.top, self.bottom = max(0, rows[0] - margin), min(board.rows, rows[-1] + 1 + margin)
        self.left, self.right = max(0, cols[0] - margin), min(board.cols, cols[-1] + 1 + margin)
        self.height, self.width = int(self.bottom - self.top), int(self.right - self.left)

    def draw(self, axes: Axes) -> Key:
        frame = self.board.frame
        if frame is None or self._pixels is None:
            key = maps.ground(axes, self.board)
        else:
            bottom = min(self.bottom, frame.height / frame.cell)
            right = min(self.right, frame.width / frame.cell)
            axes.imshow(self._pixels, extent=self._extent(right, bottom))
            axes.set_autoscale_on(False)
            # Here a door shows that merging has closed, and a pocket that was left out.
            self.tint(axes, self.is_wall, [WALL_TINT])
            key = [Patch(color=WALL_TINT, linewidth=0, label="read as wall")]
        left, right, bottom, top = self._extent(self.right, self.bottom)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        return key

    def tint(self, axes: Axes, shades: Array, colours: list[str]) -> None:
        """Shade 1 is the first of the colours, and 0 leaves a cell as it is."""
        in_view = shades[self.top : self.bottom, self.left : self.right]
        maps.paint(axes, in_view, colours, self._extent(self.right, self.bottom))

    def _extent(self, right: float, bottom: float) -> tuple[float, float, float, float]:
        return self.left - 0.5, right - 0.5, bottom - 0.5, self.top - 0.5

    @cached_property
    def _pixels(self) -> Array | None:
        frame = self.board.frame
        if frame is None or (original := frame.original) is None:
            return None

        def cropped(page: Page) -> Array | None:
            return self._cropped(page, frame.cell) if page.number == original.page else None

        with suppress(OSError, InputError):
            if os.stat(original.path).st_mtime_ns == original.modified:
                return read_pages(original.path, frame.cell, cropped)[original.page]
        warn(f"{original.path} has changed since it was read, so the picture shows only the cells")
        return None

    def _cropped(self, page: Page, cell: int) -> Array:
        left, right = self.left * cell, min(self.right * cell, page.width)
        top, bottom = self.top * cell, min(self.bottom * cell, page.height)
        narrow = Image.new("RGB", (min(right - left, MAX_PIXELS), bottom - top))
        row = 0
        for strip in page.strips:
            size, box = (narrow.width, strip.height), (left, 0, right, strip.height)
            part = on_paper(strip, "RGB").resize(size, Image.Resampling.BOX, box)
            narrow.paste(part, (0, row - top))
            row += strip.height
        size = narrow.width, min(narrow.height, MAX_PIXELS)
        return np.asarray(narrow.resize(size, Image.Resampling.BOX))


def measures(axes: Axes, frame: Frame, reach: float | None) -> None:
    """The sides numbered as positions are, and a scale bar below them."""
    axes.tick_params(length=2, labelsize=8, colors=GREY)
    if frame.origin is not None and frame.origin[2] != 0:  # x and y do not run along the sides
        axes.set(xticks=[], yticks=[])
    else:
        first, second = frame.position(0, 0), frame.position(1, 1)
        for axis, zero, one in zip((axes.xaxis, axes.yaxis), first, second, strict=True):
            low, high = sorted(zero + (one - zero) * end for end in axis.get_view_interval())
            rounded = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low, high)
            shown = [tick for tick in rounded if low <= tick <= high]
            places = [(tick - zero) / (one - zero) for tick in shown]
            axis.set_ticks(places, [f"{round(tick, 9) + 0:.10g}" for tick in shown])

    left, right = axes.get_xlim()
    room = (right - left) * frame.cell_size / 5
    power = 10.0 ** floor(log10(room))
    length = max(step * power for step in (1, 2, 5) if step * power <= room * 1.001)
    end = left + length / frame.cell_size
    words = f"{length:g} {frame.unit}"
    if frame.scale is not None or frame.cell > 1:
        words += f"     a cell is {frame.cell_size:g} {frame.unit}"
    if reach is not None and frame.scale is not None:
        words += f", and the reach {reach * frame.cell_size:.4g} m"
    below = offset_copy(axes.get_xaxis_transform(), axes.get_figure(root=True), 0, -24, "points")
    axes.plot([left, end], [0, 0], "k|-", linewidth=1.5, transform=below, clip_on=False)
    axes.text(end, 0, f"  {words}", size=8, va="center", transform=below)
