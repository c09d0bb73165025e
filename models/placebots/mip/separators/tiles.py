"""Tile cuts: a sub-MIP bounds the part of the objective that falls on a cluster of rows.

The LP's duals distribute each objective coefficient over the rows, as in a Lagrangian
decomposition. A tile, such as a room's rows, gets a linear form. Its integer optimum over the
tile's rows alone can be far stronger than the LP bound.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix, Sparse, sparse_rows
from placebots.jit import compiled
from placebots.mip.cutpool import Cuts, SubMipProof, Subproblem, Unproved, cuts_from, subproblem_of
from placebots.mip.parameters import SUBMIP
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators.rectangles import rectangles
from placebots.mip.submip import rows_around, solve_submip
from placebots.mip.system import NO_PLACEMENT, System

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
    if not (sizes := [size for size in SUBMIP.tile_sizes if SUBMIP.min_tiles * size <= linked]):
        return None
    shares = _Shares(query)
    cuts = []
    violation = 0.0
    until = limits.work + SUBMIP.tile_round_work
    last_found = limits.work
    for size in sizes:
        hardest = 0.0
        for rows in _tiling(query, links, size):
            if limits.work > min(until, last_found + SUBMIP.tile_patience) or limits.is_out_of_time:
                break
            limits.work += 1e-3 + 2e-8 * query.pool.matrix.nnz
            if (sub := shares.sub(rows, size * SUBMIP.tile_columns_per_row)) is None:
                continue
            form = sub.system.objective
            reached = form @ query.point[sub.columns]
            give_up_at = reached - SUBMIP.tile_min_violation * SUBMIP.tile_max_coefficient
            work = SUBMIP.tile_work / size
            lemma = solve_submip(
                "tiles", query.pool, sub, limits, INNER, give_up_at=give_up_at, max_work=work
            )
            hardest = max(hardest, lemma.terms / len(form))
            if (bound := lemma.proof.bound) == NO_PLACEMENT:
                return cuts_from([(form[:0], form[:0], -1, lemma)], system.variables)
            if bound < give_up_at:
                cuts.append((sub.columns[form != 0], form[form != 0], int(bound), lemma))
                last_found = limits.work
                violation += (reached - bound) / SUBMIP.tile_max_coefficient
        if violation > SUBMIP.tile_round_violation or hardest > SUBMIP.tile_easy_branchings:
            break
    return cuts_from(cuts, system.variables)


class _Shares:
    """The duals' distribution of the objective, from which each tile takes its form."""

    def __init__(self, query: Query) -> None:
        self.pool = pool = query.pool
        system = query.system
        rows, values, _ = query.duals
        self.values: Array = np.bincount(rows, values.clip(0), len(pool.rhs))
        self.reduced = system.objective.astype(float) - pool.combine(rows, values.clip(0))
        self.cuts = pool.model_rows + np.flatnonzero(self.values[pool.model_rows :])
        self.cut_rows = system.expand_sums(pool.matrix[self.cuts])
        self.cut_sizes = abs(self.cut_rows)
        # A reduced cost is distributed in proportion to the duals, or else evenly.
        self.weights = self.values[: pool.model_rows] + 0.01 * system.objective_scale
        self.weights[system.block_row[: system.sums][system.block_row[: system.sums] >= 0]] = 0
        self.all_weights = np.abs(pool.combine(np.arange(pool.model_rows), self.weights))
        self.all_weights += self.values[self.cuts] @ self.cut_sizes

    def sub(self, tile: Array, most_columns: int) -> Subproblem | None:
        """The variables of the tile and of the cuts that lie mostly in it, and all their rows."""
        pool, system = self.pool, self.pool.system
        is_inside = np.zeros(system.variables, bool)
        is_inside[system.expand_sums(pool.matrix[tile]).indices] = True
        belongs = self.cut_sizes @ is_inside > SUBMIP.tile_membership * self.cut_sizes.sum(axis=1)
        is_inside[self.cut_rows[belongs].indices] = True
        if len(columns := np.flatnonzero(is_inside)) > most_columns:
            return None
        rows = rows_around(system, columns)
        own = system.expand_sums(pool.matrix[rows])
        is_within = abs(own) @ ~is_inside == 0
        cut_values = self.values[self.cuts] * belongs
        form = (self.values[rows] * is_within) @ own + cut_values @ self.cut_rows
        weights = (self.weights[rows] * is_within) @ abs(own) + cut_values @ self.cut_sizes
        form = (form + self.reduced * (weights / self.all_weights.clip(1e-9)).clip(0, 1))[columns]
        if not (largest := np.abs(form).max()):
            return None
        objective = np.rint(form * SUBMIP.tile_max_coefficient / largest).astype(np.int64)
        # The tile starts from the cuts in it, but for those whose proofs are long.
        cuts = self.cuts[belongs].tolist()
        cited = [cut for cut in cuts if not isinstance(pool.origins[cut], SubMipProof | Unproved)]
        return subproblem_of(pool, np.append(rows, cited).astype(np.int64), columns, objective)


def _links(system: System) -> _Links:
    matrix = system.matrix
    if system.sums:
        matrix = matrix[:, system.variables :]
    is_short = np.diff(system.matrix.indptr) <= (8 if system.sums else SUBMIP.tile_longest_row)
    matrix = (matrix * is_short[:, None]).tocsr()
    matrix.eliminate_zeros()
    return _Links(abs(matrix).sign(), sparse_rows(matrix), sparse_rows(matrix.T.tocsr()))


def _tiling(query: Query, links: _Links, size: int) -> Iterator[Array]:
    """Tiles that share no row, each grown from a row whose columns are far from integral."""
    values = query.point[-(len(links.rows.start) - 1) :]
    distance = np.abs(values - np.rint(values))
    weights = links.matrix @ distance
    seeds = np.flatnonzero(weights > 0.02)
    seeds = seeds[np.argsort(query.random.exponential(size=len(seeds)) / weights[seeds] ** 2)]
    is_free = np.diff(links.columns.start) > 0
    is_tried = ~is_free
    failures = 0
    for seed in seeds.tolist():
        if not is_tried[seed] and failures < SUBMIP.tile_max_failures:
            tile, cohesion = _grow(links.columns, links.rows, seed, is_free, size)
            query.limits.work += 2e-6 * size
            is_tried[tile] = True
            failures = 0 if cohesion >= SUBMIP.tile_min_cohesion else failures + 1
            if not failures:
                is_free[tile] = False
                yield np.sort(tile)


@compiled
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
