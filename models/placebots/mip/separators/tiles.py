"""Tiles: rows that belong together, such as a room's, and the most that they allow in integers.

The LP's multipliers share each variable's gain out among the rows. A tile's share is a form, and
its optimum over the tile's rows alone is a lemma that can be far stronger than the LP's bound.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.mip.components import piece_of
from placebots.mip.cutpool import Cuts, cuts_from
from placebots.mip.kernels import Sparse, sparse_rows
from placebots.mip.proof import Piece, Proposed, Searched
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators.rectangles import rectangles
from placebots.mip.submip import bound_piece, rows_around
from placebots.mip.system import NO_PLACEMENT, System
from placebots.verifier.jit import cached_jit

SIZES = (72, 220)  # the most rows of a tile; a larger size is tried when the last fails
COLUMNS_PER_ROW = 8  # at most, for each row that the size allows
LONGEST_ROW = 150
MIN_TILES = 3  # a system too small for so many is better split
MIN_COHESION = 0.6  # the share of a row's neighbours that are in its tile, on average
MOST_FAILURES = 30  # in a row, to grow a tile as cohesive as that
MEMBERSHIP = 0.7  # the share of a cut that must lie in a tile, to count to it
LARGEST_COEFFICIENT = 120
MIN_VIOLATION = 0.02  # as a share of that
ENOUGH = 0.5  # violation in one round, likewise
EASY = 100  # about so many splits in a tile, and no larger ones are tried
WORK_AT_ONCE = 4.0
PATIENCE = 0.25  # work in a row that finds no cut
WORK_OF_TILE = 60.0  # over its size: a large tile helps only if it is easy
INNER = {"rectangles": Separator(rectangles, When.ROOT)}


class _Links(NamedTuple):
    """The short rows, and their columns: sums where the rows have those, and else variables."""

    matrix: Matrix
    columns: Sparse  # of each row
    rows: Sparse  # of each column


def tiles(query: Query) -> Cuts | None:
    system, limits = query.system, query.limits
    links = system.once(_links)
    linked = np.count_nonzero(np.diff(links.columns.start))
    if not (sizes := [size for size in SIZES if MIN_TILES * size <= linked]):
        return None
    shares = _Shares(query)
    cuts = []
    violation = 0.0
    until = limits.work + WORK_AT_ONCE
    last_found = limits.work
    for size in sizes:
        hardest = 0.0
        for rows in _tiling(query, links, size):
            if limits.work > min(until, last_found + PATIENCE) or limits.is_out_of_time:
                break
            limits.work += 1e-3 + 2e-8 * query.pool.matrix.nnz
            if (piece := shares.piece(rows, size * COLUMNS_PER_ROW)) is None:
                continue
            form = piece.system.gains
            reached = form @ query.point[piece.columns]
            futile = reached - MIN_VIOLATION * LARGEST_COEFFICIENT
            lemma = bound_piece(
                "tiles",
                query.pool,
                piece,
                limits,
                INNER,
                futile=futile,
                most_work=WORK_OF_TILE / size,
            )
            hardest = max(hardest, lemma.terms / len(form))
            if (bound := lemma.state.bound) == NO_PLACEMENT:
                return cuts_from([(form[:0], form[:0], -1, lemma)], system.variables)
            if bound < futile:
                cuts.append((piece.columns[form != 0], form[form != 0], int(bound), lemma))
                last_found = limits.work
                violation += (reached - bound) / LARGEST_COEFFICIENT
        if violation > ENOUGH or hardest > EASY:
            break
    return cuts_from(cuts, system.variables)


class _Shares:
    """The multipliers' account of the gains, from which each tile takes its form."""

    def __init__(self, query: Query) -> None:
        self.pool = pool = query.pool
        system = query.system
        rows, values, _ = query.multipliers
        self.values: Array = np.bincount(rows, values.clip(0), len(pool.rhs))
        self.reduced = system.gains.astype(float) - pool.charge(rows, values.clip(0))
        self.cuts = pool.own_rows + np.flatnonzero(self.values[pool.own_rows :])
        self.cut_rows = system.spelled_out(pool.matrix[self.cuts])
        self.cut_sizes = abs(self.cut_rows)
        # What the multipliers leave of a gain is shared as they share it, or else evenly.
        self.weights = self.values[: pool.own_rows] + 0.01 * system.mean_gain
        self.weights[system.block_row[: system.sums][system.block_row[: system.sums] >= 0]] = 0
        self.all_weights = np.abs(pool.charge(np.arange(pool.own_rows), self.weights))
        self.all_weights += self.values[self.cuts] @ self.cut_sizes

    def piece(self, tile: Array, most_columns: int) -> Piece | None:
        """The variables of the tile and of the cuts that lie mostly in it, and all their rows."""
        pool, system = self.pool, self.pool.system
        is_inside = np.zeros(system.variables, bool)
        is_inside[system.spelled_out(pool.matrix[tile]).indices] = True
        belongs = self.cut_sizes @ is_inside > MEMBERSHIP * self.cut_sizes.sum(axis=1)
        is_inside[self.cut_rows[belongs].indices] = True
        if len(columns := np.flatnonzero(is_inside)) > most_columns:
            return None
        rows = rows_around(system, columns)
        own = system.spelled_out(pool.matrix[rows])
        is_whole = abs(own) @ ~is_inside == 0
        cut_values = self.values[self.cuts] * belongs
        form = (self.values[rows] * is_whole) @ own + cut_values @ self.cut_rows
        weights = (self.weights[rows] * is_whole) @ abs(own) + cut_values @ self.cut_sizes
        form = (form + self.reduced * (weights / self.all_weights.clip(1e-9)).clip(0, 1))[columns]
        if not (largest := np.abs(form).max()):
            return None
        gains = np.rint(form * LARGEST_COEFFICIENT / largest).astype(np.int64)
        # The tile starts from the cuts in it, but for those whose proofs are long.
        cuts = self.cuts[belongs].tolist()
        cited = [cut for cut in cuts if not isinstance(pool.origins[cut], Searched | Proposed)]
        return piece_of(pool, np.append(rows, cited).astype(np.int64), columns, gains)


def _links(system: System) -> _Links:
    matrix = system.matrix
    if system.sums:
        matrix = matrix[:, system.variables :]
    is_short = np.diff(system.matrix.indptr) <= (8 if system.sums else LONGEST_ROW)
    matrix = (matrix * is_short[:, None]).tocsr()
    matrix.eliminate_zeros()
    return _Links(abs(matrix).sign(), sparse_rows(matrix), sparse_rows(matrix.T.tocsr()))


def _tiling(query: Query, links: _Links, size: int) -> Iterator[Array]:
    """Tiles that share no row, each grown from a row whose columns are far from whole."""
    values = query.point[-(len(links.rows.start) - 1) :]
    distance = np.abs(values - np.rint(values))
    weights = links.matrix @ distance
    seeds = np.flatnonzero(weights > 0.02)
    seeds = seeds[np.argsort(query.random.exponential(size=len(seeds)) / weights[seeds] ** 2)]
    is_free = np.diff(links.columns.start) > 0
    is_tried = ~is_free
    failures = 0
    for seed in seeds.tolist():
        if not is_tried[seed] and failures < MOST_FAILURES:
            tile, cohesion = _grow(links.columns, links.rows, seed, is_free, size)
            query.limits.work += 2e-6 * size
            is_tried[tile] = True
            failures = 0 if cohesion >= MIN_COHESION else failures + 1
            if not failures:
                is_free[tile] = False
                yield np.sort(tile)


@cached_jit
def _grow(
    columns: Sparse, rows: Sparse, seed: int, is_free: Array, most: int
) -> tuple[Array, float]:
    """Add the row that shares most with the tile, and stop where least was shared with the rest."""
    affinity = np.zeros(len(is_free))  # the share of each row's neighbours that are in the tile
    is_in = np.zeros(len(is_free), np.bool_)
    near = np.empty(len(is_free), np.int64)
    tile = np.empty(most, np.int64)
    near_count = size = best_size = 0
    inner = best = 0.0
    row = seed
    while row >= 0 and size < most:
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
        if size <= most // 4 or inner / size > best:
            best, best_size = inner / size, size
        row = -1
        for other in near[:near_count]:
            if not is_in[other] and (row < 0 or affinity[other] > affinity[row]):
                row = other
    return tile[:best_size], best
