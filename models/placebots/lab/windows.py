"""All placements in a small window of a map, as points."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.program import Program

MAX_VARIABLES = 64
MAX_POINTS = 1_000_000  # at any step of listing them


class TooLarge(Exception):
    """The window passes a limit."""


@dataclass(frozen=True)
class Hull:
    """An inequality that holds for these points, and along these rays, holds for the whole map.

    A coordinate stands for the sum of some of the program's variables.
    """

    coordinates: list[Array]
    points: Array
    rays: Array


class Windows:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._goal = [(rows, program.spelled_out(rows)) for rows in program.goal_rows]
        self._limiting = [*program.hit_rows, *program.side_rows]

    def hull(self, top: int, left: int, bottom: int, right: int) -> Hull:
        """Outside robots that watch the same cells of the window count as one, and hit nothing."""
        program = self.program
        board = program.problem.board

        def is_inside(keys: Array) -> Array:
            row, col = np.divmod(keys % len(board.cells), board.cols)
            return (top <= row) & (row <= bottom) & (left <= col) & (col <= right)

        inside = np.flatnonzero(is_inside(program.keys))
        robots, following = inside[inside < program.cells], inside[inside >= program.cells]
        if len(robots) > MAX_VARIABLES:
            raise TooLarge
        goal = _stacked([matrix[is_inside(rows.where)] for rows, matrix in self._goal], program)
        limits = [rows.limits[is_inside(rows.where)] for rows, _ in self._goal]
        helpers = _alike(goal, np.setdiff1d(goal.indices, inside))
        coordinates = [*helpers, *robots[:, None], *following[:, None]]
        columns = [(goal @ program.incidence(coordinates).T).toarray()]
        for rows in self._limiting:
            own = rows.direct[:, robots].toarray()
            at_best_outside = rows.direct.minimum(0).sum(axis=1) - own.clip(None, 0).sum(axis=1)
            kept = own.any(axis=1)
            columns.append(np.pad(own[kept], [(0, 0), (len(helpers), len(following))]))
            limits.append((rows.limits - at_best_outside)[kept])

        least = [0] * len(helpers) + program.pinned[robots].tolist()
        points = _listed(np.vstack(columns), np.concatenate([[], *limits]), least)
        signs = np.repeat([1, 0, -1], [len(helpers), len(robots), len(following)])
        return Hull(coordinates, points, np.diag(signs)[signs != 0])


def _stacked(matrices: list[Matrix], program: Program) -> Matrix:
    return sparse.vstack([program.incidence([]), *matrices], format="csr")


def _alike(matrix: Matrix, variables: Array) -> list[Array]:
    """In groups that have the same column."""
    if not len(variables):
        return []
    kinds, kind = np.unique(matrix[:, variables].toarray(), axis=1, return_inverse=True)
    return [variables[kind.ravel() == number] for number in range(kinds.shape[1])]


def _listed(matrix: Array, limits: Array, least: list[int]) -> Array:
    """Each choice of the first variables that the rows allow. Any later one is 1 if it can be."""
    points = np.zeros((1, matrix.shape[1]), np.int8)
    # What each row has to spare if all that is still to be chosen turns out best for it.
    slack = limits - matrix.clip(None, 0).sum(axis=1)
    slack = slack.clip(-1, np.abs(matrix).sum(axis=1)).astype(np.int16)[None]
    for variable, column in enumerate(matrix.T.astype(np.int16)):
        rows = np.flatnonzero(column)
        costs = (-column).clip(0), column.clip(0)
        at_zero, at_one = ((slack[:, rows] >= cost[rows]).all(axis=1) for cost in costs)
        if variable >= len(least):
            points[:, variable] = at_one
            continue
        at_zero &= least[variable] == 0
        if at_zero.sum() + at_one.sum() > MAX_POINTS:
            raise TooLarge
        slack = np.vstack([slack[at_zero] - costs[0], slack[at_one] - costs[1]])
        points = np.vstack([points[at_zero], points[at_one]])
        points[at_zero.sum() :, variable] = 1
    return np.array(points[(slack >= 0).all(axis=1)], np.float32)
