"""Separate an LP point from the integer hull of a window of the map, for `relax --missing`.

These are local cuts with target separation. Enumerate the window's feasible points, and go from
their centroid towards the LP point. An LP over the polar finds the face at which that line leaves
the hull: the most violated inequality, relative to its slack at the centroid.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, optimize

from placebots.arrays import Array, Matrix
from placebots.errors import InputError
from placebots.lab.inequality import Missing, Window
from placebots.problem import Problem
from placebots.problem.rows import Program, stacked

MAX_VARIABLES = 64
MAX_POINTS = 1_000_000  # at any step of the enumeration
SIDES = (3, 4, 5, 6)  # of the windows that are tried on a large map
WINDOWS_OF_A_SIDE = 6
SMALL = 12  # a coefficient up to this is not rounded
MIN_VIOLATION = 1e-4
POINTS_IN_A_ROUND = 40  # of row generation
SPARSITY = 1e-6  # breaks ties towards small coefficients


class TooLarge(Exception):
    """The window has too many variables or points to enumerate."""


@dataclass(frozen=True)
class Hull:
    """The points and rays of a projection of the problem. What is valid for them is valid for it.

    Each coordinate is the sum of a group of the program's variables.
    """

    coordinates: list[Array]
    points: Array
    rays: Array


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


class Windows:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._goal = [(rows, program.spelled_out(rows)) for rows in program.goal_rows]
        self._limiting = [*program.hit_rows, *program.side_rows]

    def hull(self, top: int, left: int, bottom: int, right: int) -> Hull:
        """Outside robots that watch the same cells of the window are summed, and hit nothing."""
        program = self.program
        board = program.problem.board

        def is_inside(keys: Array) -> Array:
            row, col = np.divmod(keys % len(board.cells), board.cols)
            return (top <= row) & (row <= bottom) & (left <= col) & (col <= right)

        inside = np.flatnonzero(is_inside(program.keys) & (program.keys < 2 * len(board.cells)))
        robots, watched = inside[inside < program.cells], inside[inside >= program.cells]
        # On the whole map, the digits of a user's variables are enumerated too, and projected out.
        is_whole = len(robots) == program.cells
        free = np.arange(program.decisions) if is_whole else robots
        asks_watched = any(each.direct[:, watched].nnz for each in program.constraint_rows)
        if len(free) > MAX_VARIABLES or (is_whole and asks_watched):
            raise TooLarge
        goal = stacked(
            (each[is_inside(rows.where)] for rows, each in self._goal), program.variables
        )
        rhs = [rows.rhs[is_inside(rows.where)] for rows, _ in self._goal]
        outside = _identical_columns(goal, np.setdiff1d(goal.indices, inside))
        coordinates = [*outside, *free[:, None], *watched[:, None]]
        columns = [(goal @ program.incidence(coordinates).T).toarray()]
        for rows in self._limiting:
            own = rows.direct[:, free].toarray()
            at_best_outside = rows.direct.minimum(0).sum(axis=1) - own.clip(None, 0).sum(axis=1)
            kept = own.any(axis=1)
            columns.append(np.pad(own[kept], [(0, 0), (len(outside), len(watched))]))
            rhs.append((rows.rhs - at_best_outside)[kept])

        lower_bounds = [0] * len(outside) + program.pinned[free].tolist()
        points = _enumerated(np.vstack(columns), np.concatenate([[], *rhs]), lower_bounds)
        if digits := range(len(outside) + len(robots), len(lower_bounds)):
            points = np.unique(np.delete(points, digits, axis=1), axis=0)
            del coordinates[digits.start : digits.stop]
        signs = np.repeat([1, 0, -1], [len(outside), len(robots), len(watched)])
        return Hull(coordinates, points, np.diag(signs)[signs != 0])


def _identical_columns(matrix: Matrix, variables: Array) -> list[Array]:
    """Group the variables that have identical columns."""
    if not len(variables):
        return []
    kinds, kind = np.unique(matrix[:, variables].toarray(), axis=1, return_inverse=True)
    return [variables[kind.ravel() == number] for number in range(kinds.shape[1])]


def _enumerated(matrix: Array, rhs: Array, lower_bounds: list[int]) -> Array:
    """Enumerate the feasible values of the first variables. A later one is 1 if it can be."""
    points = np.zeros((1, matrix.shape[1]), np.int8)
    # Each row's slack at its minimum activity over the unfixed variables.
    slack = rhs - matrix.clip(None, 0).sum(axis=1)
    sizes = np.abs(matrix).sum(axis=1)
    integer = np.int16 if sizes.max(initial=0) < 2**14 else np.int64
    slack = slack.clip(-1, sizes).astype(integer)[None]
    for variable, column in enumerate(matrix.T.astype(integer)):
        rows = np.flatnonzero(column)
        costs = (-column).clip(0), column.clip(0)
        at_zero, at_one = ((slack[:, rows] >= cost[rows]).all(axis=1) for cost in costs)
        if variable >= len(lower_bounds):
            points[:, variable] = at_one
            continue
        at_zero &= lower_bounds[variable] == 0
        if at_zero.sum() + at_one.sum() > MAX_POINTS:
            raise TooLarge
        slack = np.vstack([slack[at_zero] - costs[0], slack[at_one] - costs[1]])
        points = np.vstack([points[at_zero], points[at_one]])
        points[at_zero.sum() :, variable] = 1
    return np.array(points[(slack >= 0).all(axis=1)], np.float32)


def _most_fractional(program: Program, point: Array, side: int) -> Iterator[Window]:
    """The squares in which the point is most fractional, with centres apart from each other."""
    board = program.problem.board
    shares = np.minimum(point, 1 - point) * (program.keys < 2 * len(board.cells))
    parts = np.bincount(program.keys % len(board.cells), shares, len(board.cells))
    parts = parts.reshape(board.rows, board.cols)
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
    normal, share = _separating_normal(hull, target)
    if share > 1 - MIN_VIOLATION:
        return None
    for coefficients in _roundings(normal):
        totals = hull.points @ coefficients.astype(np.float32)
        rhs = int(totals.max())
        if target @ coefficients > rhs + MIN_VIOLATION:
            face = _dimension(hull.points[totals == rhs], hull.rays[hull.rays @ coefficients == 0])
            is_facet = face == _dimension(hull.points, hull.rays) - 1
            return _Found(
                share, _on_cells(windows.program, hull, coefficients, rhs, is_facet), window
            )
    return None


def _separating_normal(hull: Hull, target: Array) -> tuple[Array, float]:
    """Minimise t, where a · (target - centre) = 1 and a · (p - centre) ≤ t for all points p."""
    centre = hull.points.mean(axis=0, dtype=float) + hull.rays.sum(axis=0) / (1 + len(target))
    rows = [np.append([ray, -ray], 0) for ray in hull.rays]
    toward = np.append([target - centre, centre - target], 0)
    costs = np.append(np.full(2 * len(target), SPARSITY), 1)
    while True:
        upper = np.array(rows).reshape(-1, len(costs))
        solved = optimize.linprog(costs, upper, np.zeros(len(rows)), [toward], [1])
        if not solved.success:  # no inequality separates the target from the centre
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
    """Integer normals: small exact multiples if there are any, and then ever finer roundings."""
    scaled = np.arange(1, 200)[:, None] * normal / np.abs(normal).max()
    coefficients = np.rint(scaled).astype(np.int64)
    is_exact = np.abs(scaled - coefficients).max(axis=1) < 1e-3
    for each in [*coefficients[:SMALL][is_exact[:SMALL]], *coefficients]:
        yield each // np.gcd.reduce(each)


def _dimension(points: Array, rays: Array) -> int:
    differences = points - points[0]
    products = (differences.T @ differences).astype(float) + rays.T @ rays
    return int(np.linalg.matrix_rank(products, hermitian=True))


def _on_cells(
    program: Program, hull: Hull, coefficients: Array, rhs: int, is_facet: bool
) -> Missing:
    board = program.problem.board
    terms: list[list[tuple[int, int, int]]] = [[], []]  # of robots, and of watched cells
    for variables, coefficient in zip(hull.coordinates, coefficients.tolist(), strict=True):
        for key in program.keys[variables].tolist() if coefficient else ():
            kind, index = divmod(key, len(board.cells))
            terms[kind].append((*divmod(index, board.cols), coefficient))
    robots, watched = (tuple(sorted(each)) for each in terms)
    return Missing(robots, rhs, is_facet, watched)
