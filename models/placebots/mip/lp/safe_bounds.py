"""Safe dual bounds: round an LP's duals to integers, and compute the bound exactly."""

import inspect
import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from placebots.arrays import Array, Sparse, sparse_rows
from placebots.jit import compiled
from placebots.mip.cutpool import CONTRADICTION, CutPool, DualBound
from placebots.mip.system import NO_PLACEMENT, System

NO_BRANCH = -1


class LpStatus(IntEnum):
    OPTIMAL = 0
    BELOW_CUTOFF = 1
    INFEASIBLE = 2
    STOPPED = 3  # by time or pivots; the duals still give a bound
    FAILED = 4


class Domain(NamedTuple):
    """The bounds of each variable and sum, and the depth of the branching that set each.

    A branching on one variable fixes it for the verifier, and need not be cited.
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
    return Domain(lower, upper, np.full(len(lower), NO_BRANCH), np.full(len(lower), NO_BRANCH))


class Duals(NamedTuple):
    """For some rows of the pool, and for the bounds of the sums."""

    rows: Array
    values: Array
    on_sums: Array = np.zeros(0)  # above 0 for an upper bound, and below for a lower one


NO_DUALS = Duals(np.zeros(0, np.int64), np.zeros(0))


class _Shape(NamedTuple):
    variables: int
    blocks: Sparse
    block_row: Array
    spread: Array  # how many variables each column stands for
    objective_norm: float


def _shape(system: System) -> _Shape:
    lengths = np.diff(system.blocks.indptr)[: system.sums]
    spread = np.concatenate([np.ones(system.variables), lengths])
    objective_norm = float(np.abs(system.objective).sum())
    return _Shape(
        system.variables, sparse_rows(system.blocks), system.block_row, spread, objective_norm
    )


class SafeBound(NamedTuple):
    """A leaf, with its bound and the reduced costs, both times its denominator."""

    leaf: DualBound
    total: int
    reduced_costs: Array

    def fixable(self, domain: Domain, cutoff: int) -> tuple[Array, DualBound]:
        """The variables that reduced-cost fixing sets to 0, and the leaf that justifies it."""
        leaf = self.leaf
        excess = self.total - (cutoff + 1) * leaf.denominator + 1
        columns = len(self.reduced_costs)
        is_free = domain.lower[:columns] < domain.upper[:columns]
        proof = leaf._replace(assumed=[*leaf.assumed, (domain.depth, excess)], bound=cutoff)
        return (is_free & (self.reduced_costs <= -excess)).nonzero()[0], proof


def safe_bound(pool: CutPool, domain: Domain, duals: Duals, slack: float) -> SafeBound:
    """Round the duals so finely that the bound loses less than `slack`."""
    terms, weight = _sizes(pool.sparse, pool.rhs, pool.system.once(_shape), duals)
    denominator = 10 ** math.ceil(math.log10(max(terms / slack / 2, 1)))
    return _evaluate_duals(pool, domain, duals, denominator, denominator, terms, weight)


def exact_bound(pool: CutPool, domain: Domain, duals: Duals, denominator: int) -> SafeBound:
    """From duals that are Python's integers over this denominator."""
    return _evaluate_duals(pool, domain, duals, 1, denominator, 0, math.inf)


def contradiction(pool: CutPool, domain: Domain, ray: Duals) -> DualBound | None:
    """An exact proof of infeasibility, from a Farkas ray with entries of size at most 1."""
    sizes = _sizes(pool.sparse, pool.rhs, pool.system.once(_shape), ray)
    for scale in (60, 10**6, 10**10):
        leaf = _evaluate_duals(pool, domain, ray, scale, CONTRADICTION, *sizes).leaf
        if leaf.bound == NO_PLACEMENT:
            return leaf
    return None


@compiled
def _sizes(matrix: Sparse, rhs: Array, shape: _Shape, duals: Duals) -> tuple[float, float]:
    """The 1-norm of the rows that are used; and the same weighted by their duals."""
    terms, weight = 1.0, 0.0
    for place, row in enumerate(duals.rows):
        if duals.values[place] > 0:
            size = float(abs(rhs[row]))
            for entry in range(matrix.start[row], matrix.start[row + 1]):
                size += abs(matrix.value[entry]) * shape.spread[matrix.column[entry]]
            terms += size
            weight += size * duals.values[place]
    for block, dual in enumerate(duals.on_sums):
        if dual != 0:
            terms += 2 * shape.spread[shape.variables + block]
            weight += 2 * shape.spread[shape.variables + block] * abs(dual)
    return terms, weight


class _Sums(NamedTuple):
    """Integers: int64 where that is safe, and else Python's, with the kernel interpreted."""

    scaled_duals: Array
    on_sums: Array
    reduced_costs: Array
    assumed: Array


def _evaluate_duals(
    pool: CutPool,
    domain: Domain,
    duals: Duals,
    scale: int,
    denominator: int,
    terms: float,
    weight: float,
) -> SafeBound:
    system = pool.system
    shape = system.once(_shape)
    is_small = (shape.objective_norm + weight) * scale + terms < 2**61
    is_used = duals.values * scale > 0.5
    rows = duals.rows[is_used]
    scaled_duals = _rounded(duals.values[is_used] * scale, is_small)
    reduced_costs = np.zeros(len(domain.lower), scaled_duals.dtype)
    reduced_costs[: system.variables] = system.objective
    reduced_costs *= denominator
    on_sums = np.zeros(system.sums, scaled_duals.dtype)
    on_sums[: len(duals.on_sums)] = _rounded(duals.on_sums * scale, is_small)
    sums = _Sums(scaled_duals, on_sums, reduced_costs, np.zeros(domain.depth, scaled_duals.dtype))
    if is_small:
        total = _dual_bound(pool.sparse, pool.rhs, rows, shape, domain, sums)
    else:
        matrix = pool.sparse._replace(value=pool.sparse.value.astype(object))
        wide = domain._replace(lower=domain.lower.astype(object), upper=domain.upper.astype(object))
        total = inspect.unwrap(_dual_bound)(
            matrix, pool.rhs.astype(object), rows, shape, wide, sums
        )
    if len(by_row := on_sums.nonzero()[0]):
        rows = np.concatenate([rows, system.block_row[by_row]])
        scaled_duals = np.concatenate([scaled_duals, on_sums[by_row]])
    assumed = [(depth, dual) for depth, dual in enumerate(sums.assumed.tolist()) if dual]
    if denominator == CONTRADICTION:
        bound = NO_PLACEMENT if total < 0 else math.inf
    else:
        bound = int(total) // denominator
    leaf = DualBound(rows, scaled_duals, assumed, denominator, bound)
    return SafeBound(leaf, int(total), reduced_costs[: system.variables])


def _rounded(numbers: Array, is_small: bool) -> Array:
    if is_small:
        return np.rint(numbers).astype(np.int64)
    return np.array(list(map(round, numbers.tolist())), object)


@compiled
def _dual_bound(
    matrix: Sparse, rhs: Array, rows: Array, shape: _Shape, domain: Domain, sums: _Sums
) -> Any:
    """The bound, times the denominator. `on_sums` is left with the duals of the blocks' rows."""
    scaled_duals, on_sums = sums.scaled_duals, sums.on_sums
    reduced_costs, assumed = sums.reduced_costs, sums.assumed
    total = 0
    for place, row in enumerate(rows):
        total += scaled_duals[place] * rhs[row]
        for entry in range(matrix.start[row], matrix.start[row + 1]):
            reduced_costs[matrix.column[entry]] -= scaled_duals[place] * matrix.value[entry]

    blocks = shape.blocks
    variables = shape.variables
    for column in range(variables, len(reduced_costs)):
        block = column - variables
        dual = on_sums[block]
        depth = domain.upper_depth[column] if dual > 0 else domain.lower_depth[column]
        if depth != NO_BRANCH:
            assumed[depth] = abs(dual)
            on_sums[block] = 0
        elif dual < 0 or shape.block_row[block] < 0:  # the variables' own bounds say as much
            dual = on_sums[block] = 0
        total += dual * (domain.upper[column] if dual > 0 else domain.lower[column])
        reduced_costs[column] -= dual
        if reduced_costs[column] != 0:
            for entry in range(blocks.start[block], blocks.start[block + 1]):
                reduced_costs[blocks.column[entry]] += reduced_costs[column]

    for column in range(variables):
        total += reduced_costs[column] * (
            domain.upper[column] if reduced_costs[column] > 0 else domain.lower[column]
        )
        depth = domain.upper_depth[column]
        if depth != NO_BRANCH:  # one of a group that is all 0
            assumed[depth] = max(assumed[depth], reduced_costs[column])
    return total
