"""Where a sensor may stand on a floor of pixels: on a grid, and where that leaves floor unseen."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np

from placebots.arrays import Array
from placebots.model.board import Board, Cell
from placebots.model.rules import Rules
from placebots.model.tables import Table, by_index
from placebots.problem import Problem
from placebots.problem.sight_index import SightIndex

SPARSE = 3  # a table with no more sites than this in a square is a choice of sites already


def as_mask(table: Table | int | None, board: Board) -> Array:
    """The open cells on which a rule's table is not 0."""
    return np.frombuffer(by_index(table, board), np.uint8).reshape(board.rows, board.cols) > 0


def with_sites(board: Board, rules: Rules, own: Iterable[Cell] = ()) -> Rules:
    """The rules with a site in each square, where they allow one. Pins and `own` are sites too."""
    is_allowed = as_mask(rules.sites, board)
    is_site = one_in_each_square(is_allowed, (board.frame and board.frame.spacing) or 1)
    if is_allowed.sum() <= SPARSE * is_site.sum():
        is_site = is_allowed.copy()
    for pin in board.pins:
        is_site[pin] = True
    problem = Problem(board, replace(rules, sites=cast(Table, is_site)))
    if problem.goal.needs_watchers and (is_allowed & ~is_site).any():
        sight, cols = SightIndex(problem), board.cols
        sight.is_site = is_site.ravel()
        for cell in sight.unmeetable():
            seen = sight.seen_from(cell)
            lacking = sight.demand[cell] - sight.is_site[seen].sum()
            spare = seen[is_allowed.ravel()[seen] & ~sight.is_site[seen]]
            distance = np.hypot(spare // cols - cell // cols, spare % cols - cell % cols)
            sight.is_site[spare[np.argsort(distance, stable=True)[:lacking]]] = True
    for place in own:
        is_site[place] |= is_allowed[place]
    return replace(rules, sites=cast(Table, is_site))


def one_in_each_square(is_allowed: Array, side: int) -> Array:
    """The allowed cell that is nearest to the square's centre."""
    side = min(side, max(is_allowed.shape))
    padded = np.pad(is_allowed, [(0, -length % side) for length in is_allowed.shape])
    down, across = len(padded) // side, padded.shape[1] // side
    squares = padded.reshape(down, side, across, side).swapaxes(1, 2).reshape(down, across, -1)
    order = np.argsort(np.hypot(*(np.indices((side, side)) - side // 2)).ravel(), stable=True)
    rows, cols = np.nonzero(squares.any(2))
    within = np.divmod(order[squares[rows, cols][:, order].argmax(1)], side)
    is_site = np.zeros_like(is_allowed)
    is_site[rows * side + within[0], cols * side + within[1]] = True
    return is_site
