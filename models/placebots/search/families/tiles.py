"""Tiles: rows that belong together, such as a room's, and the most that they allow in integers.

The LP's multipliers share each variable's gain out among the rows. A tile's share is a form, and
its optimum over the tile's rows alone is a lemma that can be far stronger than the LP's bound.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from placebots.reduction.arrays import Array, Matrix
from placebots.search.kernels import Sparse, sparse_rows
from placebots.search.local_lemmas import bound_piece
from placebots.search.pieces import piece_of
from placebots.search.pool import Cuts, cuts_from
from placebots.search.proof import Piece
from placebots.search.separation import Query
from placebots.search.system import NO_PLACEMENT, System
from placebots.verifier.jit import cached_jit

FEWEST_ROWS, MOST_ROWS = 12, 72
MOST_COLUMNS = 600
MIN_TILES = 3  # a system too small for so many is better split
LARGEST_COEFFICIENT = 24
MIN_VIOLATION = 0.02  # as a share of that
WORK_AT_ONCE = 4.0


class _Links(NamedTuple):
    """The short rows, and their columns: sums where the rows have those, and else variables."""

    columns: Sparse  # of each row
    rows: Sparse  # of each column


def tiles(query: Query) -> Cuts | None:
    pool, system, effort = query.pool, query.system, query.effort
    links = system.once(_links)
    if np.count_nonzero(np.diff(links.columns.start)) < MIN_TILES * MOST_ROWS:
        return None
    shares = _Shares(query)
    cuts = []
    until = effort.work + WORK_AT_ONCE
    for rows in _tiling(query, links):
        if effort.work > until or effort.is_out_of_time:
            break
        if (piece := shares.piece(rows)) is None:
            continue
        form = piece.system.gains
        futile = form @ query.point[piece.columns] - MIN_VIOLATION * LARGEST_COEFFICIENT
        lemma = bound_piece("tiles", pool, piece, effort, {}, futile=futile)
        if lemma.state.bound == NO_PLACEMENT:
            cuts.append((piece.columns[:0], form[:0], -1, lemma))
        elif lemma.state.bound < futile:
            cuts.append((piece.columns[form != 0], form[form != 0], int(lemma.state.bound), lemma))
    return cuts_from(cuts, system.variables)


class _Shares:
    def __init__(self, query: Query) -> None:
        self.query = query
        pool, system = query.pool, query.system
        rows, values, _ = query.multipliers
        self.values: Array = np.bincount(rows, values.clip(0), len(pool.limits))
        self.reduced = system.gains.astype(float) - pool.charge(rows, values.clip(0))
        # What the multipliers leave of a gain is shared as they share it, or else evenly.
        self.weights = self.values.copy()
        self.weights[: pool.own_rows] += 0.01 * system.mean_gain
        self.weights[system.block_row[system.block_row >= 0][: system.sums]] = 0
        self.cuts = pool.own_rows + np.flatnonzero(self.values[pool.own_rows :])
        self.cut_rows = system.spelled_out(pool.matrix[self.cuts])
        self.cut_sizes = abs(self.cut_rows)
        self.all_weights = self.weights[self.cuts] @ self.cut_sizes
        self.all_weights += np.abs(
            pool.charge(np.arange(pool.own_rows), self.weights[: pool.own_rows])
        )

    def piece(self, rows: Array) -> Piece | None:
        """The tile with its share as gains. Cuts that lie mostly in it count towards that."""
        pool, system, point = self.query.pool, self.query.system, self.query.point
        own: Matrix = system.spelled_out(pool.matrix[rows])
        columns = np.unique(own.indices)
        self.query.effort.work += 1e-3
        if len(columns) > MOST_COLUMNS or np.abs(point[columns] % 1 - 0.5).min() > 0.49:
            return None
        is_inside = np.zeros(system.variables)
        is_inside[columns] = 1
        belongs = self.cut_sizes @ is_inside > 0.6 * self.cut_sizes.sum(axis=1)
        cut_values = self.values[self.cuts] * belongs
        form = (self.values[rows] @ own + cut_values @ self.cut_rows)[columns]
        weights = (self.weights[rows] @ abs(own) + cut_values @ self.cut_sizes)[columns]
        form += self.reduced[columns] * (weights / self.all_weights[columns].clip(1e-9)).clip(0, 1)
        if not (largest := np.abs(form).max()):
            return None
        gains = np.rint(form * LARGEST_COEFFICIENT / largest).astype(np.int64)
        sums = pool.matrix[rows].indices - system.variables
        limiting = system.block_row[sums[sums >= 0]]
        return piece_of(pool, np.union1d(rows, limiting[limiting >= 0]), columns, gains)


def _links(system: System) -> _Links:
    matrix = system.matrix
    if system.sums:
        matrix = matrix[:, system.variables :]
    is_short = np.diff(system.matrix.indptr) <= (8 if system.sums else MOST_COLUMNS // 4)
    matrix = (matrix * is_short[:, None]).tocsr()
    matrix.eliminate_zeros()
    return _Links(sparse_rows(matrix), sparse_rows(matrix.T.tocsr()))


def _tiling(query: Query, links: _Links) -> Iterator[Array]:
    """Tiles that share no row, each grown from a row that has a multiplier."""
    rows, values, _ = query.multipliers
    is_free = np.diff(links.columns.start) > 0
    seeds = query.random.permutation(rows[(values > 0) & (rows < len(is_free))])
    for seed in seeds.tolist():
        if is_free[seed]:
            tile = _grow(links, seed, is_free)
            is_free[tile] = False
            if len(tile) >= FEWEST_ROWS:
                yield np.sort(tile)


@cached_jit
def _grow(links: _Links, seed: int, is_free: Array) -> Array:
    """Add the row that shares most with the tile, and stop where least was shared with the rest."""
    columns, rows = links
    affinity = np.zeros(len(is_free))  # the share of each row's neighbours that are in the tile
    is_in = np.zeros(len(is_free), np.bool_)
    near = np.empty(len(is_free), np.int64)
    tile = np.empty(MOST_ROWS, np.int64)
    near_count = size = best_size = 0
    inner = best = 0.0
    row = seed
    while row >= 0 and size < MOST_ROWS:
        tile[size] = row
        size += 1
        is_in[row] = True
        inner += 2 * affinity[row]
        for column in columns.column[columns.start[row] : columns.start[row + 1]]:
            sharing = rows.column[rows.start[column] : rows.start[column + 1]]
            for other in sharing:
                if other != row and is_free[other]:
                    if affinity[other] == 0:
                        near[near_count] = other
                        near_count += 1
                    links_of_other = columns.start[other + 1] - columns.start[other]
                    affinity[other] += 1 / ((len(sharing) - 1) * links_of_other)
        if size <= FEWEST_ROWS or inner / size > best:
            best, best_size = inner / size, size
        row = -1
        for other in near[:near_count]:
            if not is_in[other] and (row < 0 or affinity[other] > affinity[row]):
                row = other
    return tile[:best_size]
