"""The work of `relax --missing`: a valid inequality that the LP's point violates.

Go from the centre of all placements towards the point. The inequality at which that line leaves
their hull is the most violated, measured by the room that it leaves at the centre.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, optimize

from placebots.lab.inequality import Missing, Window
from placebots.lab.windows import MAX_POINTS, MAX_VARIABLES, Hull, TooLarge, Windows
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.values.errors import InputError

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
