"""Where to split: by pseudocosts, which strong branching starts."""

import math

import numpy as np

from placebots.arrays import Array
from placebots.mip.lp import NO_FALL, Relaxation
from placebots.verifier.jit import cached_jit

FRACTIONAL = 1e-6
BATCHES = 16


class Branching:
    """How far the LP's value has fallen, per unit, when a column was pushed down or up."""

    def __init__(self, lp: Relaxation, expects_falls: bool = True) -> None:
        self.lp = lp
        self._batches = BATCHES if expects_falls else 1
        system = lp.pool.system
        self.pseudocosts = np.zeros((2, 2, len(lp.box.lower)))
        self._total, self._times = self.pseudocosts
        # A split on a block's sum says far more than one on a cell. A sum of one cell is that cell.
        lengths = np.diff(system.blocks.indptr)[: system.sums]
        self._rank = np.concatenate([np.ones(system.variables), 2.0 * (lengths > 1)])

    def record(self, column: int, side: int, moved: float, fall: float) -> None:
        self._total[side, column] += max(fall, 0) / max(moved, FRACTIONAL)
        self._times[side, column] += 1

    def choose(self, point: Array, objective: float, cutoff: float) -> int | None:
        """A column whose value is fractional, if there is one."""
        most, reliable = self.lp.probes
        columns, falls = _candidates(point, self._rank, self._total, self._times)
        if not len(columns):
            return None
        ranking = np.argsort(-falls[0] * falls[1], kind="stable")
        # A split that moves neither side only doubles the tree, so it pays to look further.
        for end in range(most, most * self._batches + 1, most):
            batch = ranking[end - most : end]
            is_new = self._times[:, columns[batch]].min(axis=0) < reliable
            if len(unsure := batch[is_new | (falls[:, batch].min(axis=0) <= NO_FALL)]):
                falls[:, unsure] = self._probe(columns[unsure], point, objective, cutoff)
            best = ranking[(falls[0] * falls[1])[ranking[:end]].argmax()]
            if falls[:, best].min() > NO_FALL or end >= len(ranking):
                break
        return int(columns[best])

    def _probe(self, columns: Array, point: Array, objective: float, cutoff: float) -> Array:
        gap = objective - cutoff if math.isfinite(cutoff) else self.lp.pool.system.mean_gain
        falls = (objective - self.lp.probe(columns, point[columns], cutoff)).clip(1e-6, gap)
        above = point[columns] % 1
        self._total[:, columns] += falls / (above, 1 - above)
        self._times[:, columns] += 1
        return falls


@cached_jit
def _candidates(point: Array, rank: Array, total: Array, times: Array) -> tuple[Array, Array]:
    """The fractional columns of the highest rank, and the fall to expect on each side."""
    columns = np.empty(len(point), np.int64)
    count, highest = 0, 1.0
    for column in range(len(point)):
        if FRACTIONAL < point[column] % 1 < 1 - FRACTIONAL and rank[column] >= highest:
            if rank[column] > highest:
                count, highest = 0, rank[column]
            columns[count] = column
            count += 1
    falls = np.empty((2, count))
    for side in range(2):
        all_falls = all_times = 1e-3
        for column in range(len(point)):
            all_falls += total[side, column]
            all_times += times[side, column]
        for place in range(count):
            column = columns[place]
            seen = times[side, column]
            rate = total[side, column] / seen if seen else all_falls / all_times
            falls[side, place] = max(rate * abs(side - point[column] % 1), 1e-6)
    return columns[:count], falls
