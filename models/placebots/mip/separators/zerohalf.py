"""Zero-half cuts, found by Gaussian elimination modulo 2 on the rows that are nearly tight.

Half the sum of some rows can be rounded down if its right-hand side is odd. The cut is violated if
the rows' slacks, and the distance of each odd coefficient's variable from 0 or 1, add up to less
than 1.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, entries
from placebots.jit import compiled, subroutine
from placebots.mip.cutpool import NO_CUTS, Cuts, ZeroHalfCut
from placebots.mip.parameters import CUTS
from placebots.mip.separation import Query
from placebots.mip.system import System

MAX_COST = 0.9  # a cut is violated by (1 − cost) / 2
WORD = 62  # bits used of an int64, which interpreted code can shift too


class _Parities(NamedTuple):
    """Rows modulo 2. Each has a bit for each odd column, then one for each row in its sum."""

    bits: Array
    width: int  # the number of columns
    is_odd: Array  # its right-hand side
    size: Array
    cost: Array  # of each bit


def zero_half_cuts(query: Query) -> Cuts | None:
    system = query.system
    if system.sums and system.once(_nonzeros_of_sums) > CUTS.zerohalf_max_nonzeros:
        return None
    if query.found > CUTS.zerohalf_skip_share * system.variables:
        return NO_CUTS
    most = 10 + int(CUTS.zerohalf_cuts_per_variable * system.variables)
    return _candidates(query).best(query.point, 4 * most).varied(most)


def _nonzeros_of_sums(system: System) -> int:
    """The nonzeros of the system's rows if each sum were expanded."""
    uses = np.bincount(system.matrix.indices, minlength=system.variables + system.sums)
    return int(uses[system.variables :] @ np.diff(system.blocks.indptr))


def _candidates(query: Query) -> Cuts:
    pool, system, point, random = query.pool, query.system, query.point, query.random
    slack = (pool.rhs - pool.matrix @ point).clip(0)
    slack[list(pool.unproved)] = CUTS.zerohalf_max_slack
    rows = np.flatnonzero(
        (slack < CUTS.zerohalf_max_slack) & (pool.sizes <= CUTS.zerohalf_max_coefficient)
    )
    matrix = system.expand_sums(pool.matrix[rows])
    point = point[: system.variables]
    is_high = point > 0.5
    distance = np.minimum(point, 1 - point)
    # A little randomness in the order of columns and pivots gives other cuts in each round.
    order = np.argsort(-distance * random.uniform(1, 2, len(distance)))
    columns = order[distance[order] > 1e-5]
    size = np.diff(matrix.indptr) * random.uniform(4, 8, len(rows))
    size[slack[rows] > 1e-6] += 4 * len(columns)

    odd = matrix[:, columns]
    odd.data &= 1
    odd.eliminate_zeros()
    parity = (pool.rhs[rows] + matrix @ is_high.astype(np.int64)) & 1
    useful = np.flatnonzero(np.diff(odd.indptr))[: CUTS.zerohalf_max_rows]
    rows = rows[useful]
    chosen = _odd_sums(odd[useful], parity[useful], size[useful], distance[columns], slack[rows])

    query.limits.work += 2e-3 + 2e-8 * matrix.nnz + 2e-9 * len(rows) * len(columns)

    total = chosen @ matrix[useful]
    # An odd coefficient is raised by `v ≤ 1`, or else it is rounded down.
    raised = (total.data & 1) * is_high[total.indices]
    uppers = sparse.csr_array((raised, total.indices, total.indptr), total.shape, copy=True)
    uppers.eliminate_zeros()
    rhs = (chosen @ pool.rhs[rows] + np.diff(uppers.indptr)) // 2
    total.data = (total.data + raised) // 2
    total.eliminate_zeros()
    return Cuts(total, rhs, lambda at: ZeroHalfCut(rows[entries(chosen, at)], entries(uppers, at)))


def _odd_sums(odd: Matrix, parity: Array, size: Array, distance: Array, slack: Array) -> Matrix:
    """A row of 0s and 1s for each promising set of rows."""
    count, width = odd.shape
    words = width // WORD + 1
    bits = np.zeros((count, words + count // WORD + 1), np.int64)
    numbers = np.arange(count)
    places = np.repeat(numbers, np.diff(odd.indptr)), odd.indices // WORD
    np.add.at(bits, places, 1 << odd.indices.astype(np.int64) % WORD)
    bits[numbers, words + numbers // WORD] = 1 << numbers % WORD
    cost = np.zeros(bits.shape[1] * WORD)
    cost[:width] = distance
    cost[words * WORD :][:count] = slack
    ends = np.zeros(max(CUTS.zerohalf_candidates, width) + 1, np.int64)
    members = np.zeros(200 * len(ends) + count, np.int64)
    found = _eliminate(_Parities(bits, width, parity, size, cost), members, ends)
    members = members[: ends[found]]
    return sparse.csr_array((np.ones_like(members), members, ends[: found + 1]), (found, count))


@compiled
def _eliminate(rows: _Parities, members: Array, ends: Array) -> int:
    """Clear the costliest columns first, each by its sparsest row, and list the cheap odd sums."""
    bits, width, is_odd, size, _ = rows
    was_pivot = np.zeros(len(bits), np.int64)
    holders = np.zeros(len(bits), np.int64)
    found = 0
    for column in range(width):
        count, pivot = 0, -1
        for row in range(len(bits)):
            if bits[row, column // WORD] >> (column % WORD) & 1:
                holders[count] = row
                count += 1
                if not was_pivot[row] and (pivot < 0 or size[row] < size[pivot]):
                    pivot = row
        if pivot < 0:
            continue
        was_pivot[pivot] = 1
        for row in holders[:count]:
            if row == pivot:
                continue
            for word in range(bits.shape[1]):
                bits[row, word] ^= bits[pivot, word]
            is_odd[row] ^= is_odd[pivot]
            size[row] += size[pivot]
            listed = _list_if_cheap(rows, row, members[ends[found] :]) if is_odd[row] else 0
            if listed:
                found += 1
                ends[found] = ends[found - 1] + listed
                is_odd[row] = 0
                bits[row, :] = 0  # it is used up: a sum with it would only be denser
                if found + 1 == len(ends) or ends[found] + len(bits) > len(members):
                    return found
    return found


@subroutine
def _list_if_cheap(rows: _Parities, row: int, members: Array) -> int:
    """Write down the rows in this sum, and return their number; 0 if it gives no cut."""
    first_member = (rows.width // WORD + 1) * WORD
    total, listed = 0.0, 0
    for word, rest in enumerate(rows.bits[row]):
        while rest:
            lowest = rest & -rest
            rest ^= lowest
            bit = word * WORD + int(np.log2(lowest) + 0.5)
            total += rows.cost[bit]
            if total >= MAX_COST:
                return 0
            if bit >= first_member:
                members[listed] = bit - first_member
                listed += 1
    return listed
