"""A result as a plan to hand over: numbered robots, what they see, and what stays unwatched."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from placebots.draw import BLUE, GREEN, ORANGE, PINK, SKY, Key, entry, maps
from placebots.draw.backdrop import Backdrop, measures
from placebots.formats.captions import robot_word
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.watching import Watching
from placebots.values.board import Cell
from placebots.values.result import Result
from placebots.values.status import Status

COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, "#E3D423", "#7B5CC4")
CLEAR = "59"  # the opacity of a tint, in hexadecimal
UNWATCHED = "#B2182B"
MAX_NUMBERED = 200
MIN_CROSSED = 5  # points of a cell


def is_plan(result: Result) -> bool:
    """Sensors have no beams to draw, and a map with an image or a scale is of a real place."""
    frame = result.board.frame
    return result.rules.is_sensor or (frame is not None and bool(frame.original or frame.scale))


class Plan:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.problem = Problem(result.board, result.rules)
        self.backdrop = Backdrop(result.board)
        self.robots: Sequence[Cell] = result.placement or result.board.pins
        is_placed = result.placement is not None and result.status != Status.INVALID
        self.has_views = is_placed and (result.rules.is_sensor or self.problem.goal.needs_watchers)

    def draw(self, axes: Axes, beams: bool) -> Key:
        problem, rules = self.problem, self.result.rules
        key = [each for each in self.backdrop.draw(axes) if each.get_label() != "open"]
        if (frame := problem.board.frame) is not None:
            measures(axes, frame, rules.reach if rules.is_sensor else None)
        if self.has_views:
            key += self._views(axes)
        key += maps.wrapping(axes, problem) + maps.regions(axes, problem)
        key += maps.sites_and_demands(axes, problem) + maps.unmet(axes, self.result)
        maps.weights(axes, problem)
        if not self.has_views or len(self.robots) > MAX_NUMBERED:
            return key + maps.robots(axes, problem, self.robots, beams)
        if beams:
            key += maps.beams(axes, problem, self.robots)
        return key + self._numbered(
            axes, range(len(self.robots)), np.clip(self._spacing(axes), 9, 17)
        )

    def draw_view(self, axes: Axes, robot: int) -> None:
        """All that one robot sees."""
        board = self.result.board
        self.backdrop.draw(axes)
        axes.set(xticks=[], yticks=[])
        is_seen = np.zeros((board.rows, board.cols), bool)
        is_seen.flat[self._seen_from(robot)] = True
        self.backdrop.tint(axes, is_seen, [COLOURS[self._colours[robot]] + "a0"])
        self._numbered(axes, [robot], 11)

    @cached_property
    def _watching(self) -> Watching:
        return Watching(self.problem)

    def _seen_from(self, robot: int) -> Array:
        row, col = self.robots[robot]
        return self._watching.seen_from(row * self.result.board.cols + col)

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

    def _views(self, axes: Axes) -> Key:
        """A watched cell has the colour of the nearest robot that sees it."""
        board, demand = self.result.board, self._watching.demand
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
        self.backdrop.tint(axes, shown, [*tints, UNWATCHED + "90"])

        word = robot_word(board, self.result.rules)
        key: Key = [Patch(color=tints[0], label=f"watched, in the colour of the nearest {word}")]
        if is_unwatched.any():
            if (width := maps.cell_width(axes)) >= MIN_CROSSED:
                crosses = np.argwhere(is_unwatched)
                maps.marks(axes, crosses, min(8, 0.4 * width), c="white", marker="x", lw=0.7)
            what = "watched by too few" if demand.max() > 1 else "not watched"
            label = f"{what} ({np.count_nonzero(is_unwatched):,})"
            key.append(Patch(color=UNWATCHED + "90", label=label))
        return key

    def _spacing(self, axes: Axes) -> float:
        """In points, a third of the usual distance between robots."""
        cells = self.result.board.open_cells / max(len(self.robots), 1)
        return float(maps.cell_width(axes) * np.sqrt(cells) / 3)

    def _numbered(self, axes: Axes, robots: Sequence[int], width: float) -> Key:
        """From 1, in the order of the placement and of the list of positions."""
        board = self.result.board
        word = robot_word(board, self.result.rules)
        key = []
        for robot in robots:
            row, col = self.robots[robot]
            marker, label = ("s", f"pinned {word}") if (row, col) in board.pins else ("o", word)
            rim = COLOURS[self._colours[robot]]
            look = {"c": "black", "marker": marker, "ec": rim, "lw": width / 9, "clip_on": False}
            maps.marks(axes, [(row, col)], width, zorder=5, **look)
            size = width * (0.55 if robot < 99 else 0.42)
            font = {"color": "white", "size": size, "weight": "bold", "va": "center_baseline"}
            axes.text(col, row, str(robot + 1), font, ha="center", zorder=6)
            key.append(entry(label, marker=marker, color="black", ms=8, linewidth=0))
        return key
