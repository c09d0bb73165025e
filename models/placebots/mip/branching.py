"""Reliability branching: pseudocosts, initialised by strong branching."""

import math

import numpy as np

from placebots.arrays import Array
from placebots.jit import compiled
from placebots.mip.lp import MIN_DEGRADATION, Relaxation
from placebots.mip.parameters import TREE

FRACTIONAL = 1e-6


class PseudocostBranching:
    """Records the LP's degradation per unit when a column is branched down or up."""

    def __init__(self, lp: Relaxation, expects_degradation: bool = True) -> None:
        self.lp = lp
        self.batches = TREE.strong_branching_batches if expects_degradation else 1
        system = lp.pool.system
        self.pseudocosts = np.zeros((2, 2, len(lp.domain.lower)))
        self._total, self._times = self.pseudocosts
        # Branching on a block's sum is far stronger than on a cell, unless it has only one cell.
        lengths = np.diff(system.blocks.indptr)[: system.sums]
        self._priority = np.concatenate([np.ones(system.variables), 2.0 * (lengths > 1)])

    def record(self, column: int, side: int, moved: float, degradation: float) -> None:
        self._total[side, column] += max(degradation, 0) / max(moved, FRACTIONAL)
        self._times[side, column] += 1

    def choose(self, point: Array, objective: float, cutoff: float) -> int | None:
        """The column to branch on, or None if no candidate is fractional."""
        most, reliable = self.lp.probes
        columns, degradations = _candidates(point, self._priority, self._total, self._times)
        if not len(columns):
            return None
        ranking = np.argsort(-degradations[0] * degradations[1], kind="stable")
        # A branching that degrades neither child only doubles the tree, so look further.
        for end in range(most, most * self.batches + 1, most):
            batch = ranking[end - most : end]
            is_new = self._times[:, columns[batch]].min(axis=0) < reliable
            unsure = batch[is_new | (degradations[:, batch].min(axis=0) <= MIN_DEGRADATION)]
            if len(unsure):
                degradations[:, unsure] = self._probe(columns[unsure], point, objective, cutoff)
            best = ranking[(degradations[0] * degradations[1])[ranking[:end]].argmax()]
            if degradations[:, best].min() > MIN_DEGRADATION or end >= len(ranking):
                break
        return int(columns[best])

    def _probe(self, columns: Array, point: Array, objective: float, cutoff: float) -> Array:
        gap = objective - cutoff if math.isfinite(cutoff) else self.lp.pool.system.objective_scale
        degradations = (objective - self.lp.probe(columns, point[columns], cutoff)).clip(1e-6, gap)
        above = point[columns] % 1
        self._total[:, columns] += degradations / (above, 1 - above)
        self._times[:, columns] += 1
        return degradations


@compiled
def _candidates(point: Array, priority: Array, total: Array, times: Array) -> tuple[Array, Array]:
    """The fractional columns of the highest priority, and each one's estimated degradations."""
    columns = np.empty(len(point), np.int64)
    count, highest = 0, 1.0
    for column in range(len(point)):
        if FRACTIONAL < point[column] % 1 < 1 - FRACTIONAL and priority[column] >= highest:
            if priority[column] > highest:
                count, highest = 0, priority[column]
            columns[count] = column
            count += 1
    degradations = np.empty((2, count))
    for side in range(2):
        all_degradation = all_times = 1e-3
        for column in range(len(point)):
            all_degradation += total[side, column]
            all_times += times[side, column]
        for place in range(count):
            column = columns[place]
            seen = times[side, column]
            rate = total[side, column] / seen if seen else all_degradation / all_times
            degradations[side, place] = max(rate * abs(side - point[column] % 1), 1e-6)
    return columns[:count], degradations
