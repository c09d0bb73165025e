"""Lines, for cells that count when they are watched, under a budget.

A robot outside a block watches at most m of its cells, one along each other direction. So with k
robots, of any t cells of the block that count,

    watched  ≤  m · k + (t − m · k) · (robots in the block).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix, entries
from placebots.mip.cutpool import Branch, Cuts, DualBound, ExplicitProof, Step, cuts_from
from placebots.mip.parameters import CUTS
from placebots.mip.separation import Query
from placebots.mip.system import System

TIE = 1e-6  # a cell that adds no violation is taken, since the next point would hide there


class _Lines(NamedTuple):
    rows: Matrix  # for each block, the rows `watched ≤ watchers` that hold its sum
    watched: Array  # the variable that each row limits


def lines(query: Query) -> Cuts | None:
    system = query.system
    if (found := system.once(_lines)) is None:
        return None
    budget = int(system.rhs[system.budget_rows[0]])
    cuts = []
    for block in np.flatnonzero(np.diff(found.rows.indptr) > budget).tolist():
        load = query.point[system.variables + block]
        rows = entries(found.rows, block)
        rows = rows[query.point[found.watched[rows]] > load - TIE]
        excess = (query.point[found.watched[rows]] - load).sum() - CUTS.line_min_violation
        if excess <= budget * (1 - load):
            continue
        watches = -query.pool.combine(rows, np.ones(len(rows)))
        watches[entries(system.blocks, block)] = 0
        query.limits.work += 1e-4 + 3e-9 * query.pool.matrix.nnz
        most = int(watches.max())
        if len(rows) > most * budget and excess > most * budget * (1 - load):
            columns = np.append(found.watched[rows], system.variables + block)
            coefficients = np.append(np.ones(len(rows)), most * budget - len(rows))
            origin = ExplicitProof(
                "lines", partial(_steps, system, block, rows, most), 3 * system.cells
            )
            cuts.append((columns, coefficients, most * budget, origin))
    query.limits.work += 1e-5 * system.sums
    return cuts_from(cuts, len(query.point))


def _lines(system: System) -> _Lines | None:
    if not system.sums or system.cells == system.variables or not len(system.budget_rows):
        return None
    counted = system.matrix[:, system.cells : system.variables]
    through = system.matrix[:, system.variables :]
    is_watched = (np.diff(counted.indptr) == 1) & (counted.sum(axis=1) == 1) & (system.rhs == 0)
    sums = np.diff(through.indptr)
    is_watched &= (sums > 0) & (through.sum(axis=1) == -sums)
    if not is_watched.any():
        return None
    rows = (through.T * is_watched).tocsr()
    rows.eliminate_zeros()
    watched = counted @ np.arange(system.cells, system.variables)
    return _Lines(rows, watched)


def _steps(system: System, block: int, rows: Array, most: int) -> list[Step]:
    """Branch on the block. If it is empty the budget proves the cut, and else t ≤ t does."""
    budget_row = system.budget_rows[0]
    from_outside = most * int(system.rhs[budget_row])
    scaled_duals = np.append(np.ones(len(rows), np.int64), most)
    return [
        Branch(entries(system.blocks, block), 0),
        DualBound(np.append(rows, budget_row), scaled_duals, [(0, from_outside)], 1, from_outside),
        DualBound(rows[:0], scaled_duals[:0], [(0, len(rows) - from_outside)], 1, from_outside),
    ]
