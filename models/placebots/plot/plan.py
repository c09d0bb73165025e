"""A result as a plan to hand over: numbered robots over the original image, and what they see."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import floor, log10

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from placebots.arrays import Array
from placebots.errors import InputError, warn
from placebots.io.images import on_paper, read_pages
from placebots.model.board import Cell
from placebots.model.claim import Solved, Status
from placebots.model.frame import Frame
from placebots.plot import BLUE, GREEN, ORANGE, PINK, SKY, Legend, entry, maps
from placebots.problem import Problem
from placebots.problem.sight_index import SightIndex
from placebots.problem.summary import is_sampled, robot_word

MARGIN = 0.03  # of the building's longer side, so that its outer walls show
MAX_PIXELS = 2000  # along a side
GREY, WALL_TINT, LEFT_OUT = "#555555", "#00000040", "#543005a0"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, "#E3D423", "#7B5CC4")
CLEAR = "59"  # the opacity of a tint, in hexadecimal
UNWATCHED = "#B2182B"
MAX_NUMBERED = 200
MIN_CROSSED = 5  # points of a cell


def is_plan(result: Solved) -> bool:
    """Sight without lines has no beams, and a map with an image or a scale is of a real place."""
    frame = result.board.frame
    is_real = frame is not None and bool(frame.original or frame.scale)
    return is_real or result.rules.is_sensor


def _original(frame: Frame | None, rows: slice, cols: slice) -> Array | None:
    """The pixels of these cells, if there is an image and it has not changed."""
    if frame is None or (original := frame.original) is None:
        return None
    with suppress(OSError, InputError):
        if os.stat(original.path).st_mtime_ns == original.modified:
            pages = read_pages(original.path, frame.cell, lambda page: on_paper(page.image, "RGB"))
            box = np.multiply([cols.start, rows.start, cols.stop, rows.stop], frame.cell)
            image = pages[original.page].crop(tuple(box))
            image.thumbnail((MAX_PIXELS, MAX_PIXELS))
            return np.asarray(image)
    warn(f"{original.path} has changed since it was read, so the picture shows only the cells")
    return None


class Plan:
    """Draws one result. If it `has_views`, cells are tinted by the robot that sees them."""

    def __init__(self, result: Solved) -> None:
        self.result = result
        rules = result.rules
        if is_sampled(result.board, rules):  # show the floor between the points too
            rules = replace(rules, demand=rules.highest_demand)
        self.problem = Problem(result.board, rules)
        self._is_wall, self._is_left_out = result.board.to_arrays()
        # It is cropped to the rows and columns that hold floor.
        is_inside = ~self._is_wall | self._is_wall.all()
        lines = [np.flatnonzero(is_inside.any(axis)) for axis in (1, 0)]
        margin = 1 + int(MARGIN * max(map(np.ptp, lines)))
        self._rows, self._cols = (
            slice(max(0, line[0] - margin), min(length, line[-1] + 1 + margin))
            for line, length in zip(lines, is_inside.shape, strict=True)
        )
        self.shape = is_inside[self._rows, self._cols].shape
        self._pixels = _original(result.board.frame, self._rows, self._cols)
        self.robots: Sequence[Cell] = result.placement or result.board.pins
        is_placed = result.placement is not None and result.status != Status.INVALID
        shows_beams = self.problem.has_lines and not self.problem.goal.needs_watchers
        self.has_views = is_placed and not shows_beams

    def draw(self, axes: Axes, beams: bool) -> Legend:
        problem = self.problem
        legend = self._backdrop(axes)
        if (frame := problem.board.frame) is not None:
            _scale(axes, frame)
        if self.has_views:
            legend += self._views(axes)
        legend += maps.rules(axes, problem) + maps.unmet(axes, problem.board, self.result.unmet)
        if not self.has_views or len(self.robots) > MAX_NUMBERED:
            return legend + maps.robots(axes, problem, self.robots, beams)
        if beams:
            legend += maps.beams(axes, problem, self.robots)
        width = np.clip(maps.spacing(axes, problem.board, self.robots) / 3, 9, 17)
        return legend + self._numbered(axes, range(len(self.robots)), width)

    def draw_view(self, axes: Axes, robot: int) -> None:
        """All that one robot sees."""
        board = self.result.board
        self._backdrop(axes)
        axes.set(xticks=[], yticks=[])
        is_seen = np.zeros((board.rows, board.cols), bool)
        is_seen.flat[self._seen_from(robot)] = True
        self._tint(axes, is_seen, [COLOURS[self._colours[robot]] + "a0"])
        self._numbered(axes, [robot], 11)

    def _backdrop(self, axes: Axes) -> Legend:
        """The original image, or else the cells."""
        rows, cols = self._rows, self._cols
        extent = cols.start - 0.5, cols.stop - 0.5, rows.stop - 0.5, rows.start - 0.5
        if self._pixels is None:
            legend = maps.background(axes, self.result.board)
        else:
            axes.imshow(self._pixels, extent=extent)
            # This shows a door that coarse cells have closed, and a pocket that was left out.
            self._tint(
                axes, self._is_wall + 2 * self._is_left_out.view(np.uint8), [WALL_TINT, LEFT_OUT]
            )
            legend = [Patch(color=WALL_TINT, linewidth=0, label="read as wall")]
            if self._is_left_out.any():
                legend.append(Patch(color=LEFT_OUT, linewidth=0, label="not taken as floor"))
        axes.set(xlim=extent[:2], ylim=extent[2:])
        return [each for each in legend if each.get_label() != "open"]

    def _tint(self, axes: Axes, shades: Array, colours: list[str]) -> None:
        corner = self._rows.start, self._cols.start
        maps.paint(axes, shades[self._rows, self._cols], colours, corner)

    @cached_property
    def _sight(self) -> SightIndex:
        return SightIndex(self.problem)

    def _seen_from(self, robot: int) -> Array:
        row, col = self.robots[robot]
        return self._sight.seen_from(row * self.result.board.cols + col)

    @cached_property
    def _colours(self) -> Array:
        """Each robot takes the colour that was last used farthest from it."""
        places = np.reshape(self.robots, (-1, 2))
        colours = np.zeros(len(places), np.uint8)
        for robot, place in enumerate(places):
            earlier = slice(max(0, robot - MAX_NUMBERED), robot)
            nearest = np.full(len(COLOURS), np.inf)
            np.minimum.at(nearest, colours[earlier], np.hypot(*(places[earlier] - place).T))
            colours[robot] = nearest.argmax()
        return colours

    def _views(self, axes: Axes) -> Legend:
        """A watched cell has the colour of the nearest robot that sees it."""
        board, demand = self.result.board, self._sight.demand
        shades = np.zeros(len(demand), np.uint8)
        watchers = np.zeros(len(demand), np.int32)
        nearest = np.full(len(demand), np.inf, np.float32)
        for robot, (row, col) in enumerate(self.robots):
            seen = self._seen_from(robot)
            watchers[seen] += 1
            distance = np.hypot(seen // board.cols - row, seen % board.cols - col)
            is_nearer = distance < nearest[seen]
            nearest[seen[is_nearer]] = distance[is_nearer]
            shades[seen[is_nearer]] = 1 + self._colours[robot]
        is_unwatched = (watchers < demand).reshape(board.rows, board.cols)
        shown = (shades * (demand > 0)).reshape(board.rows, board.cols)
        shown[is_unwatched] = len(COLOURS) + 1
        tints = [colour + CLEAR for colour in COLOURS]
        self._tint(axes, shown, [*tints, UNWATCHED + "90"])

        word = robot_word(board, self.result.rules)
        legend: Legend = [
            Patch(color=tints[0], label=f"watched, in the colour of the nearest {word}")
        ]
        if is_unwatched.any():
            if (width := maps.cell_width(axes)) >= MIN_CROSSED:
                crosses = np.argwhere(is_unwatched)
                maps.marks(axes, crosses, min(8, 0.4 * width), c="white", marker="x", lw=0.7)
            what = "watched by too few" if demand.max() > 1 else "not watched"
            label = f"{what} ({maps.amount(board, int(is_unwatched.sum()))})"
            legend.append(Patch(color=UNWATCHED + "90", label=label))
        return legend

    def _numbered(self, axes: Axes, robots: Sequence[int], width: float) -> Legend:
        """From 1, in the order of the placement and of the list of positions."""
        board = self.result.board
        word = robot_word(board, self.result.rules)
        legend = []
        for robot in robots:
            row, col = self.robots[robot]
            marker, label = ("s", f"pinned {word}") if (row, col) in board.pins else ("o", word)
            rim = COLOURS[self._colours[robot]]
            look = {"c": "black", "marker": marker, "ec": rim, "lw": width / 9, "clip_on": False}
            maps.marks(axes, [(row, col)], width, zorder=5, **look)
            size = width * (0.55 if robot < 99 else 0.42)
            font = {"color": "white", "size": size, "weight": "bold", "va": "center_baseline"}
            axes.text(col, row, str(robot + 1), font, ha="center", zorder=6)
            legend.append(entry(label, marker=marker, color="black", ms=8, linewidth=0))
        return legend


def _scale(axes: Axes, frame: Frame) -> None:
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
    if frame.spacing is None and (frame.scale is not None or frame.cell > 1):
        words += f"     a cell is {frame.cell_size:g} {frame.unit}"
    below = offset_copy(axes.get_xaxis_transform(), axes.get_figure(root=True), 0, -24, "points")
    axes.plot([left, end], [0, 0], "k|-", linewidth=1.5, transform=below, clip_on=False)
    axes.text(end, 0, f"  {words}", size=8, va="center", transform=below)
