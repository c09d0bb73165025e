"""{0, ½}-cuts, found by Gaussian elimination modulo 2 on the rows that are nearly tight.

Half the sum of some rows can be rounded down if its limit is odd. The cut is violated if the rows'
slacks, and the distance of each odd coefficient's variable from 0 or 1, add up to less than 1.
"""

import numpy as np
from scipy import sparse

from placebots.compiled import hot_kernel
from placebots.prover.pool import Cuts, HalfOf, Pool, entries
from placebots.reduction.arrays import Array, Matrix

MAX_SLACK = 0.4
MAX_COST = 0.9  # a cut is violated by (1 − cost) / 2
MAX_ROWS = 20_000
CANDIDATES = 600
WORD = 62  # bits used of an int64, which interpreted code can shift too


def half_cuts(pool: Pool, point: Array, random: np.random.Generator) -> Cuts:
    """Violated cuts from the pool's rows. `point` has the variables and the sums."""
    system = pool.system
    slack = (pool.limits - pool.matrix @ point).clip(0)
    rows = np.flatnonzero(slack < MAX_SLACK)
    matrix = system.spelled_out(pool.matrix[rows])
    point = point[: system.variables]
    is_high = point > 0.5
    distance = np.minimum(point, 1 - point)
    # A little chance in the order of columns and pivots gives other cuts in each round.
    order = np.argsort(-distance * random.uniform(1, 2, len(distance)))
    columns = order[distance[order] > 1e-5]
    size = np.diff(matrix.indptr) * random.uniform(4, 8, len(rows))
    size[slack[rows] > 1e-6] += 4 * len(columns)

    odd = matrix[:, columns]
    odd.data &= 1
    odd.eliminate_zeros()
    parity = (pool.limits[rows] + matrix @ is_high.astype(np.int64)) & 1
    useful = np.flatnonzero(np.diff(odd.indptr))[:MAX_ROWS]
    rows = rows[useful]
    chosen = _odd_sums(odd[useful], parity[useful], size[useful], distance[columns], slack[rows])

    total = chosen @ matrix[useful]
    raised = (total.data & 1) * is_high[total.indices]  # by `v ≤ 1`; the other odd ones sink
    uppers = sparse.csr_array((raised, total.indices, total.indptr), total.shape, copy=True)
    uppers.eliminate_zeros()
    limits = (chosen @ pool.limits[rows] + np.diff(uppers.indptr)) // 2
    total.data = (total.data + raised) // 2
    total.eliminate_zeros()
    return Cuts(total, limits, lambda at: HalfOf(rows[entries(chosen, at)], entries(uppers, at)))


def _odd_sums(odd: Matrix, parity: Array, size: Array, distance: Array, slack: Array) -> Matrix:
    """A row of 0s and 1s for each promising set of rows."""
    count, width = odd.shape
    words = width // WORD + 1
    stride = words + count // WORD + 1  # each row's odd columns, then the rows that it is made of
    bits = np.zeros(count * stride, np.int64)
    numbers = np.arange(count)
    first_word = np.repeat(numbers * stride, np.diff(odd.indptr))
    np.add.at(bits, first_word + odd.indices // WORD, 1 << odd.indices.astype(np.int64) % WORD)
    bits[numbers * stride + words + numbers // WORD] = 1 << numbers % WORD
    cost = np.zeros(stride * WORD)
    cost[:width] = distance
    cost[words * WORD :][:count] = slack
    ends = np.zeros(max(CANDIDATES, width) + 1, np.int64)
    members = np.zeros(200 * len(ends), np.int64)
    scratch = np.zeros(count, np.int64), np.zeros(count, np.int64)
    found = _eliminate(bits, (width, words, stride), parity, cost, size, *scratch, members, ends)
    members = members[: ends[found]]
    return sparse.csr_array((np.ones_like(members), members, ends[: found + 1]), (found, count))


@hot_kernel
def _eliminate(
    bits: Array,
    shape: tuple[int, int, int],
    parity: Array,
    cost: Array,
    size: Array,
    was_pivot: Array,
    holders: Array,
    members: Array,
    ends: Array,
) -> int:
    """Clear the costliest columns first, each by its sparsest row, and list the cheap odd sums."""
    width, words, stride = shape
    found = 0
    for column in range(width):
        count = 0
        pivot = -1
        for row in range(len(parity)):
            if bits[row * stride + column // WORD] >> (column % WORD) & 1:
                holders[count] = row
                count += 1
                if not was_pivot[row] and (pivot < 0 or size[row] < size[pivot]):
                    pivot = row
        if pivot < 0:
            continue
        was_pivot[pivot] = 1
        for place in range(count):
            row = holders[place]
            if row == pivot:
                continue
            for word in range(stride):
                bits[row * stride + word] ^= bits[pivot * stride + word]
            parity[row] ^= parity[pivot]
            size[row] += size[pivot]
            if not parity[row]:
                continue
            total = 0.0
            end = ends[found]
            for word in range(stride):
                rest = bits[row * stride + word]
                while rest and total < MAX_COST and end < len(members):
                    lowest = rest & -rest
                    rest ^= lowest
                    bit = word * WORD + int(np.log2(lowest) + 0.5)
                    total += cost[bit]
                    if word >= words:
                        members[end] = bit - words * WORD
                        end += 1
            if end == len(members):
                return found
            if total < MAX_COST:
                found += 1
                ends[found] = end
                parity[row] = 0  # it is used up: a sum with it would only be denser
                for word in range(stride):
                    bits[row * stride + word] = 0
                if found + 1 == len(ends):
                    return found
    return found
