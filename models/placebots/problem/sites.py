"""Where a sensor may stand on a floor of pixels: on a grid, and where that leaves floor unseen."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np
from scipy import ndimage

from placebots.arrays import Array
from placebots.model.board import Board, Cell
from placebots.model.rules import Rules
from placebots.model.tables import Table, by_index
from placebots.problem import Problem
from placebots.problem.sight_index import SightIndex

# A table with a few hundred sites, or with a few in a square, is a choice of sites already.
FEW, SPARSE = 200, 3
MOST_TRIES = 50_000  # cells, which are so many only if no allowed cell sees them


def as_mask(table: Table | int | None, board: Board) -> Array:
    """The open cells on which a rule's table is not 0."""
    return np.frombuffer(by_index(table, board), np.uint8).reshape(board.rows, board.cols) > 0


def with_sites(board: Board, rules: Rules, own: Iterable[Cell] = ()) -> Rules:
    """The rules with their sites thinned to a grid. Pins and `own` are sites too."""
    is_allowed = as_mask(rules.sites, board)
    spacing = (board.frame and board.frame.spacing) or 1
    is_site = grid_of(is_allowed, spacing) if rules.sites is None else _nearest(is_allowed, spacing)
    if rules.sites is not None and is_allowed.sum() <= FEW + SPARSE * is_site.sum():
        is_site = is_allowed.copy()
    for pin in board.pins:
        is_site[pin] = True
    problem = Problem(board, replace(rules, sites=cast(Table, is_site)))
    if problem.goal.needs_watchers and (is_allowed & ~is_site).any():
        _complete(SightIndex(problem), is_site.ravel(), is_allowed.ravel())
    for place in own:
        is_site[place] |= is_allowed[place]
    return replace(rules, sites=cast(Table, is_site))


def _complete(sight: SightIndex, is_site: Array, is_allowed: Array) -> None:
    """Give each cell that too few sites see the nearest allowed cells that do."""
    cols, lacking = sight.problem.board.cols, sight.demand.astype(np.float32) - is_site
    allowed_seen_from = sight.caster.among(is_allowed)
    for cell in islice(sight.unmeetable(lacking), MOST_TRIES):
        seen = allowed_seen_from(cell)
        spare = seen[~is_site[seen]]
        distance = np.hypot(spare // cols - cell // cols, spare % cols - cell % cols)
        missing = max(0, sight.demand[cell] - len(seen) + len(spare))
        for site in spare[np.argsort(distance, stable=True)[:missing]]:
            is_site[site] = True
            sight.add(lacking, site, -1)


def grid_of(is_allowed: Array, side: int) -> Array:
    """The centres of the squares. A strip that slips between those gets the nearest cells."""
    is_site = _nearest(is_allowed, side)
    rows, cols = np.nonzero(is_site)
    is_centre = (rows % side == side // 2) & (cols % side == side // 2)
    has_centre = np.zeros(np.array(is_site.shape) // side + 3, bool)
    has_centre[rows[is_centre] // side + 1, cols[is_centre] // side + 1] = True
    around = [
        has_centre[rows // side + down, cols // side + right] for down, right in np.ndindex(3, 3)
    ]
    is_site[rows, cols] = is_centre | ~np.any(around, 0)
    return is_site


def _nearest(is_allowed: Array, side: int) -> Array:
    """Of each connected set of allowed cells within a square, the one nearest to its centre."""
    side = min(side, max(is_allowed.shape))
    padded = np.pad(is_allowed, [(0, -length % side) for length in is_allowed.shape])
    across = padded.shape[1] // side
    squares = padded.reshape(-1, side, across, side).swapaxes(1, 2).reshape(-1, side, side)
    order = np.argsort(np.hypot(*(np.indices((side, side)) - side // 2)).ravel(), stable=True)
    is_full = squares.all((1, 2))
    mixed = np.flatnonzero(squares.any((1, 2)) & ~is_full)
    parts, _ = ndimage.label(squares[mixed], np.pad(np.ones((1, 3, 3)), [(1, 1), (0, 0), (0, 0)]))
    labels, firsts = np.unique(parts.reshape(-1, side * side)[:, order], return_index=True)
    which, rank = np.divmod(firsts[labels > 0], side * side)
    rows, cols = np.divmod(np.append(mixed[which], np.flatnonzero(is_full)), across)
    within = np.divmod(order[np.append(rank, np.zeros(is_full.sum(), int))], side)
    is_site = np.zeros_like(is_allowed)
    is_site[rows * side + within[0], cols * side + within[1]] = True
    return is_site
