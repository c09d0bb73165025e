"""The work of `relax --missing`: a valid inequality that the LP's point violates.

Go from the centre of all placements towards the point. The inequality at which that line leaves
their hull is the most violated, measured by the room that it leaves at the centre.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, optimize, sparse

from placebots.arrays import Array, Matrix
from placebots.errors import InputError
from placebots.lab.inequality import Missing, Window
from placebots.problem import Problem
from placebots.problem.rows import Program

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
        rhs = [rows.rhs[is_inside(rows.where)] for rows, _ in self._goal]
        helpers = _alike(goal, np.setdiff1d(goal.indices, inside))
        coordinates = [*helpers, *robots[:, None], *following[:, None]]
        columns = [(goal @ program.incidence(coordinates).T).toarray()]
        for rows in self._limiting:
            own = rows.direct[:, robots].toarray()
            at_best_outside = rows.direct.minimum(0).sum(axis=1) - own.clip(None, 0).sum(axis=1)
            kept = own.any(axis=1)
            columns.append(np.pad(own[kept], [(0, 0), (len(helpers), len(following))]))
            rhs.append((rows.rhs - at_best_outside)[kept])

        least = [0] * len(helpers) + program.pinned[robots].tolist()
        points = _listed(np.vstack(columns), np.concatenate([[], *rhs]), least)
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


def _listed(matrix: Array, rhs: Array, least: list[int]) -> Array:
    """Each choice of the first variables that the rows allow. Any later one is 1 if it can be."""
    points = np.zeros((1, matrix.shape[1]), np.int8)
    # What each row has to spare if all that is still to be chosen turns out best for it.
    slack = rhs - matrix.clip(None, 0).sum(axis=1)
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


SIDES = (3, 4, 5, 6)  # of the windows that are tried on a large map
WINDOWS_OF_A_SIDE = 6
SMALL = 12  # a coefficient up to this is not rounded
MIN_VIOLATION = 1e-4
POINTS_IN_A_ROUND = 40
SPARSITY = 1e-6  # breaks ties towards small coefficients


class _Found(NamedTuple):
    share: float  # of the line that lies inside the hull
    missing: Missing
    window: Window


def find_missing(
    problem: Problem, values: Mapping[str, float | None], window: Window | None
) -> dict[str, Any]:
    """The fields of a `Relaxation`, from the LP's values by name."""
    board = problem.board
    program = Program(problem)
    names = map(program.variable_name, range(program.variables))
    point = np.array([values.get(name) or 0.0 for name in names])
    windows = Windows(program)
    first = window or Window(0, 0, board.rows - 1, board.cols - 1)
    try:
        found = _in_window(windows, point, first)
        return {"missing": found and found.missing, "window": first}
    except TooLarge:
        if window is not None:
            raise InputError(
                f"the window is too large: the limits are {MAX_VARIABLES} open cells, and "
                f"{MAX_POINTS:,} placements on any part of them"
            ) from None
    for side in SIDES:
        candidates = []
        for each in _most_fractional(program, point, side):
            with suppress(TooLarge):
                candidates.append(_in_window(windows, point, each))
        if best := min(filter(None, candidates), key=lambda each: each.share, default=None):
            return {"missing": best.missing, "window": best.window}
    return {}


def _most_fractional(program: Program, point: Array, side: int) -> Iterator[Window]:
    """Squares with the most fractional values in them, no two of which are much alike."""
    board = program.problem.board
    parts = np.bincount(
        program.keys % len(board.cells), np.minimum(point, 1 - point), len(board.cells)
    ).reshape(board.rows, board.cols)
    totals = ndimage.uniform_filter(parts, side, mode="constant")
    for _ in range(WINDOWS_OF_A_SIDE):
        if totals.max() < MIN_VIOLATION:
            return
        row, col = divmod(int(totals.argmax()), board.cols)
        top, left = row - side // 2, col - side // 2
        bottom, right = min(top + side, board.rows) - 1, min(left + side, board.cols) - 1
        yield Window(max(top, 0), max(left, 0), bottom, right)
        totals[max(row - 1, 0) : row + 2, max(col - 1, 0) : col + 2] = 0


def _in_window(windows: Windows, point: Array, window: Window) -> _Found | None:
    hull = windows.hull(*window)
    if not len(hull.points):
        return _Found(0, Missing((), -1, False), window)
    target = np.array([point[variables].sum() for variables in hull.coordinates])
    normal, share = _leaving(hull, target)
    if share > 1 - MIN_VIOLATION:
        return None
    for whole in _roundings(normal):
        totals = hull.points @ whole.astype(np.float32)
        limit = int(totals.max())
        if target @ whole > limit + MIN_VIOLATION:
            face = _dimension(hull.points[totals == limit], hull.rays[hull.rays @ whole == 0])
            is_facet = face == _dimension(hull.points, hull.rays) - 1
            return _Found(share, _on_cells(windows.program, hull, whole, limit, is_facet), window)
    return None


def _leaving(hull: Hull, target: Array) -> tuple[Array, float]:
    """Minimise t, where a · (target - centre) = 1 and a · (p - centre) ≤ t for all points p."""
    centre = hull.points.mean(axis=0, dtype=float) + hull.rays.sum(axis=0) / (1 + len(target))
    rows = [np.append([ray, -ray], 0) for ray in hull.rays]
    toward = np.append([target - centre, centre - target], 0)
    costs = np.append(np.full(2 * len(target), SPARSITY), 1)
    while True:
        upper = np.array(rows).reshape(-1, len(costs))
        solved = optimize.linprog(costs, upper, np.zeros(len(rows)), [toward], [1])
        if not solved.success:  # no inequality parts the target from the centre
            return target, 1
        plus, minus = solved.x[:-1].reshape(2, -1)
        normal, share = plus - minus, float(solved.x[-1])
        excess = hull.points @ normal.astype(np.float32) - normal @ centre - share
        worst = np.argpartition(-excess, min(POINTS_IN_A_ROUND, len(excess) - 1))
        worst = worst[:POINTS_IN_A_ROUND]
        worst = worst[excess[worst] > 1e-5 * (1 + np.abs(normal).sum())]
        if share > 1 or not len(worst):
            return normal, share
        rows += [np.append([each, -each], -1) for each in hull.points[worst] - centre]


def _roundings(normal: Array) -> Iterator[Array]:
    """The same direction in small whole numbers, if there are such. Then ever finer roundings."""
    scaled = np.arange(1, 200)[:, None] * normal / np.abs(normal).max()
    whole = np.rint(scaled).astype(np.int64)
    is_exact = np.abs(scaled - whole).max(axis=1) < 1e-3
    for each in [*whole[:SMALL][is_exact[:SMALL]], *whole]:
        yield each // np.gcd.reduce(each)


def _dimension(points: Array, rays: Array) -> int:
    differences = points - points[0]
    products = (differences.T @ differences).astype(float) + rays.T @ rays
    return int(np.linalg.matrix_rank(products, hermitian=True))


def _on_cells(program: Program, hull: Hull, whole: Array, limit: int, is_facet: bool) -> Missing:
    board = program.problem.board
    terms: list[list[tuple[int, int, int]]] = [[], []]  # of robots, and of watched cells
    for variables, coefficient in zip(hull.coordinates, whole.tolist(), strict=True):
        for key in program.keys[variables].tolist() if coefficient else ():
            kind, index = divmod(key, len(board.cells))
            terms[kind].append((*divmod(index, board.cols), coefficient))
    robots, watched = (tuple(sorted(each)) for each in terms)
    return Missing(robots, limit, is_facet, watched)
