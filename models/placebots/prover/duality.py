"""From an LP's multipliers, in floating point, to whole prices and the bound that they prove."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from placebots.prover.pool import Pool
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.system import System

CONTRADICTION = 0  # as a denominator: the objective takes no part


class Box(NamedTuple):
    """The range of each variable and sum, and the depth of the split that set each end."""

    lower: Array
    upper: Array
    lower_depth: Array
    upper_depth: Array


def root_box(system: System) -> Box:
    lower = np.concatenate([system.pinned, np.zeros(system.sums)]).astype(np.int64)
    upper = np.ones(len(lower), np.int64)
    if system.sums:
        upper[system.variables :] = np.diff(system.blocks.indptr)
        limited = np.flatnonzero(system.block_row >= 0)
        upper[system.variables + limited] = system.limits[system.block_row[limited]]
    return Box(lower, upper, np.full(len(lower), -1), np.full(len(lower), -1))


def with_lone_cells_fixed(system: System, box: Box) -> Box:
    """A split on the sum of a block of one cell fixes that cell, and none may fix it again."""
    if not system.sums:
        return box
    lone = np.flatnonzero(np.diff(system.blocks.indptr) == 1)
    cells = system.blocks.indices[system.blocks.indptr[lone]]
    lower, upper = box.lower.copy(), box.upper.copy()
    np.maximum.at(lower, cells, box.lower[system.variables + lone])
    np.minimum.at(upper, cells, box.upper[system.variables + lone])
    return box._replace(lower=lower, upper=upper)


class Multipliers(NamedTuple):
    """In gains: for some rows of the pool, and for the equation that defines each block's sum."""

    rows: Array
    values: Array
    for_sums: Array | None = None
    noise: float = 0.0  # a difference between them that is only a rounding error


@dataclass(frozen=True, slots=True)
class Priced:
    """A leaf of the proof, with the pool's numbers for its rows."""

    rows: Array
    prices: Array
    assumed: list[tuple[int, int]]
    denominator: int
    bound: Bound


def unpriced(pool: Pool, box: Box) -> Priced:
    """The bound of every variable at its best."""
    return priced(pool, box, Multipliers(np.zeros(0, np.int64), np.zeros(0)), 1.0)


def priced(pool: Pool, box: Box, multipliers: Multipliers, slack: float) -> Priced:
    """Round the multipliers so finely that the bound loses less than `slack`."""
    used = multipliers.rows[multipliers.values > 0]
    lengths = pool.matrix.indptr[used + 1] - pool.matrix.indptr[used]
    terms = lengths.sum() + np.abs(pool.limits[used]).sum() + 1
    if pool.system.sums:
        terms += pool.system.blocks.nnz
    denominator = 10 ** math.ceil(math.log10(max(terms / slack / 2, 1)))
    return _evaluated(pool, box, multipliers, denominator, denominator)


def contradiction(pool: Pool, box: Box, ray: Multipliers) -> Priced | None:
    """From multipliers of size 1 at most that show the LP to be infeasible."""
    for scale in (60, 10**6, 10**10):
        if (leaf := _evaluated(pool, box, ray, scale, CONTRADICTION)).bound == NO_PLACEMENT:
            return leaf
    return None


def _evaluated(
    pool: Pool, box: Box, multipliers: Multipliers, scale: int, denominator: int
) -> Priced:
    system = pool.system
    variables = system.variables
    scaled = np.rint(multipliers.values * scale)
    rows = multipliers.rows[scaled > 0]
    scaled = scaled[scaled > 0]
    cited = pool.matrix[rows]
    scaled_sums = None if multipliers.for_sums is None else np.rint(multipliers.for_sums * scale)

    size = float(np.abs(system.gains).sum()) * max(denominator, 1)
    size += scaled @ np.abs(pool.limits[rows]) + scaled.max(initial=0) * np.abs(cited.data).sum()
    if scaled_sums is not None:
        size += np.abs(scaled_sums).sum()
    is_small = size * (1 + system.blocks.nnz) < 2**62

    prices = _whole(scaled, is_small)
    charge = _combined(cited, prices)
    total = int((prices * pool.limits[rows]).sum())
    assumed: list[tuple[int, int]] = []
    if system.sums:
        on_sums = charge[variables:]
        if scaled_sums is not None:
            # What the rows leave of a sum's multiplier is for the split or the row that limits it.
            excess = _whole(scaled_sums, is_small) - on_sums
            excess[np.abs(excess) <= multipliers.noise * scale] = 0
            lower, upper, lower_depth, upper_depth = (side[variables:] for side in box)
            below = (excess > 0) & (upper_depth >= 0)
            above = (excess < 0) & (lower_depth >= 0)
            by_row = (excess > 0) & (upper_depth < 0) & (system.block_row >= 0)
            assumed += zip(upper_depth[below].tolist(), excess[below].tolist(), strict=True)
            assumed += zip(lower_depth[above].tolist(), (-excess[above]).tolist(), strict=True)
            rows = np.concatenate([rows, system.block_row[by_row]])
            prices = np.concatenate([prices, excess[by_row]])
            excess[~(below | above | by_row)] = 0
            total += int((excess * np.where(above, lower, upper)).sum())
            on_sums = on_sums + excess
        charge = charge[:variables] + _combined(system.blocks, on_sums)

    left = system.gains.astype(prices.dtype) * denominator - charge
    total += int((left * np.where(left > 0, box.upper[:variables], box.lower[:variables])).sum())
    if denominator == CONTRADICTION:
        return Priced(rows, prices, assumed, denominator, NO_PLACEMENT if total < 0 else math.inf)
    return Priced(rows, prices, assumed, denominator, total // denominator)


def _whole(numbers: Array, is_small: bool) -> Array:
    if is_small:
        return numbers.astype(np.int64)
    return np.array(list(map(int, numbers)), object)


def _combined(matrix: Matrix, prices: Array) -> Array:
    """The sum of the rows, each times its price. SciPy's own product takes no large integers."""
    total = np.zeros(matrix.shape[1], prices.dtype)
    np.add.at(total, matrix.indices, np.repeat(prices, np.diff(matrix.indptr)) * matrix.data)
    return total
