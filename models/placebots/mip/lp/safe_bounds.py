"""From an LP's multipliers, in floating point, to whole prices and the bound that they prove."""

import math
from typing import Any, NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.mip.cutpool import CutPool
from placebots.mip.kernels import Sparse, sparse_rows
from placebots.mip.proof import CONTRADICTION, Priced
from placebots.mip.system import NO_PLACEMENT, System
from placebots.verifier.jit import cached_jit

NO_SPLIT = -1


class Domain(NamedTuple):
    """The range of each variable and sum, and the depth of the split that a leaf cites for it.

    A split on one variable fixes it for the verifier, and need not be cited.
    """

    lower: Array
    upper: Array
    lower_depth: Array
    upper_depth: Array
    depth: int = 0


def root_domain(system: System) -> Domain:
    lower = np.concatenate([system.pinned, np.zeros(system.sums)]).astype(np.int64)
    upper = np.ones(len(lower), np.int64)
    if system.sums:
        upper[system.variables :] = np.diff(system.blocks.indptr)
        limited = np.flatnonzero(system.block_row >= 0)
        upper[system.variables + limited] = system.rhs[system.block_row[limited]]
    return Domain(lower, upper, np.full(len(lower), NO_SPLIT), np.full(len(lower), NO_SPLIT))


class Multipliers(NamedTuple):
    """In gains: for some rows of the pool, and for the ends of the sums' ranges."""

    rows: Array
    values: Array
    on_sums: Array = np.zeros(0)  # above 0 for an upper end, and below for a lower one


NO_MULTIPLIERS = Multipliers(np.zeros(0, np.int64), np.zeros(0))


class _Shape(NamedTuple):
    variables: int
    blocks: Sparse
    block_row: Array
    spread: Array  # how many variables each column stands for
    total_gain: float


def _shape(system: System) -> _Shape:
    lengths = np.diff(system.blocks.indptr)[: system.sums]
    spread = np.concatenate([np.ones(system.variables), lengths])
    total_gain = float(np.abs(system.gains).sum())
    return _Shape(
        system.variables, sparse_rows(system.blocks), system.block_row, spread, total_gain
    )


class Pricing(NamedTuple):
    """A leaf, with its bound and each variable's reduced cost, both times its denominator."""

    leaf: Priced
    total: int
    left: Array

    def ruled_out(self, box: Domain, enough: int) -> tuple[Array, Priced]:
        """The free variables that cost so much that no better point has any, and why not."""
        leaf = self.leaf
        excess = self.total - (enough + 1) * leaf.denominator + 1
        columns = len(self.left)
        is_free = box.lower[:columns] < box.upper[:columns]
        proof = leaf._replace(assumed=[*leaf.assumed, (box.depth, excess)], bound=enough)
        return (is_free & (self.left <= -excess)).nonzero()[0], proof


def priced(pool: CutPool, box: Domain, multipliers: Multipliers, slack: float) -> Pricing:
    """Round the multipliers so finely that the bound loses less than `slack`."""
    terms, weight = _sizes(pool.sparse, pool.rhs, pool.system.once(_shape), multipliers)
    denominator = 10 ** math.ceil(math.log10(max(terms / slack / 2, 1)))
    return _evaluated(pool, box, multipliers, denominator, denominator, terms, weight)


def contradiction(pool: CutPool, box: Domain, ray: Multipliers) -> Priced | None:
    """From multipliers of size 1 at most that show the LP to be infeasible."""
    sizes = _sizes(pool.sparse, pool.rhs, pool.system.once(_shape), ray)
    for scale in (60, 10**6, 10**10):
        leaf = _evaluated(pool, box, ray, scale, CONTRADICTION, *sizes).leaf
        if leaf.bound == NO_PLACEMENT:
            return leaf
    return None


@cached_jit
def _sizes(
    matrix: Sparse, rhs: Array, shape: _Shape, multipliers: Multipliers
) -> tuple[float, float]:
    """The sum of all numbers in the rows that are used; and that sum with their multipliers."""
    terms, weight = 1.0, 0.0
    for place, row in enumerate(multipliers.rows):
        if multipliers.values[place] > 0:
            size = float(abs(rhs[row]))
            for entry in range(matrix.start[row], matrix.start[row + 1]):
                size += abs(matrix.value[entry]) * shape.spread[matrix.column[entry]]
            terms += size
            weight += size * multipliers.values[place]
    for block, multiplier in enumerate(multipliers.on_sums):
        if multiplier != 0:
            terms += 2 * shape.spread[shape.variables + block]
            weight += 2 * shape.spread[shape.variables + block] * abs(multiplier)
    return terms, weight


class _Account(NamedTuple):
    """Whole numbers: int64 where that is safe, and else Python's, with the loop interpreted."""

    prices: Array
    on_sums: Array
    left: Array  # of each column's gain, once the rows are charged
    assumed: Array


def _evaluated(
    pool: CutPool,
    box: Domain,
    multipliers: Multipliers,
    scale: int,
    denominator: int,
    terms: float,
    weight: float,
) -> Pricing:
    system = pool.system
    shape = system.once(_shape)
    is_small = (shape.total_gain + weight) * scale + terms < 2**61
    is_used = multipliers.values * scale > 0.5
    rows = multipliers.rows[is_used]
    prices = _whole(multipliers.values[is_used] * scale, is_small)
    left = np.zeros(len(box.lower), prices.dtype)
    left[: system.variables] = system.gains
    left *= denominator
    on_sums = np.zeros(system.sums, prices.dtype)
    on_sums[: len(multipliers.on_sums)] = _whole(multipliers.on_sums * scale, is_small)
    account = _Account(prices, on_sums, left, np.zeros(box.depth, prices.dtype))
    if is_small:
        total = _settle(pool.sparse, pool.rhs, rows, shape, box, account)
    else:
        matrix = pool.sparse._replace(value=pool.sparse.value.astype(object))
        wide = box._replace(lower=box.lower.astype(object), upper=box.upper.astype(object))
        interpreted = getattr(_settle, "py_func", _settle)
        total = interpreted(matrix, pool.rhs.astype(object), rows, shape, wide, account)
    if len(by_row := on_sums.nonzero()[0]):
        rows = np.concatenate([rows, system.block_row[by_row]])
        prices = np.concatenate([prices, on_sums[by_row]])
    assumed = [(depth, price) for depth, price in enumerate(account.assumed.tolist()) if price]
    if denominator == CONTRADICTION:
        bound = NO_PLACEMENT if total < 0 else math.inf
    else:
        bound = int(total) // denominator
    leaf = Priced(rows, prices, assumed, denominator, bound)
    return Pricing(leaf, int(total), left[: system.variables])


def _whole(numbers: Array, is_small: bool) -> Array:
    if is_small:
        return np.rint(numbers).astype(np.int64)
    return np.array(list(map(int, np.rint(numbers))), object)


@cached_jit
def _settle(
    matrix: Sparse, rhs: Array, rows: Array, shape: _Shape, box: Domain, account: _Account
) -> Any:
    """The bound, times the denominator. `on_sums` is left with the prices of the blocks' rows."""
    prices, on_sums = account.prices, account.on_sums
    left, assumed = account.left, account.assumed
    total = 0
    for place, row in enumerate(rows):
        total += prices[place] * rhs[row]
        for entry in range(matrix.start[row], matrix.start[row + 1]):
            left[matrix.column[entry]] -= prices[place] * matrix.value[entry]

    blocks = shape.blocks
    variables = shape.variables
    for column in range(variables, len(left)):
        block = column - variables
        price = on_sums[block]
        depth = box.upper_depth[column] if price > 0 else box.lower_depth[column]
        if depth != NO_SPLIT:
            assumed[depth] = abs(price)
            on_sums[block] = 0
        elif price < 0 or shape.block_row[block] < 0:  # the variables' own ranges say as much
            price = on_sums[block] = 0
        total += price * (box.upper[column] if price > 0 else box.lower[column])
        left[column] -= price
        if left[column] != 0:
            for entry in range(blocks.start[block], blocks.start[block + 1]):
                left[blocks.column[entry]] += left[column]

    for column in range(variables):
        total += left[column] * (box.upper[column] if left[column] > 0 else box.lower[column])
        depth = box.upper_depth[column]
        if depth != NO_SPLIT:  # one of a group that is all 0
            assumed[depth] = max(assumed[depth], left[column])
    return total
