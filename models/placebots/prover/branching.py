"""Where to split: by pseudocosts, which strong branching starts."""

import math
import time

import numpy as np

from placebots.prover.relaxation import Relaxation
from placebots.reduction.arrays import Array

FRACTIONAL = 1e-6
PROBED_COLUMNS = 4  # at one node
PROBE_PIVOTS = 60
RELIABLE = 1  # observations of each side


class Branching:
    """How far the LP's value has fallen, per unit, when a column was pushed down or up."""

    def __init__(self, lp: Relaxation) -> None:
        self.lp = lp
        self._total = np.zeros((2, len(lp.box.lower)))
        self._times = np.zeros((2, len(lp.box.lower)))

    def record(self, column: int, side: int, moved: float, fall: float) -> None:
        self._total[side, column] += max(fall, 0) / max(moved, FRACTIONAL)
        self._times[side, column] += 1

    def choose(self, point: Array, objective: float, cutoff: float, deadline: float) -> int | None:
        """A column whose value is fractional, if there is one."""
        above = point - np.floor(point)
        columns = np.flatnonzero(np.minimum(above, 1 - above) > FRACTIONAL)
        if not len(columns):
            return None
        if columns[-1] >= (variables := self.lp.pool.system.variables):
            columns = columns[columns >= variables]  # a split on a block's sum says far more
        moves = np.array([above[columns], 1 - above[columns]])
        falls = self._rates(columns) * moves
        scores = falls.clip(1e-6).prod(axis=0)
        ranking = np.argsort(-scores, kind="stable")[:PROBED_COLUMNS]
        for place in ranking:
            column = int(columns[place])
            if self._times[:, column].min() < RELIABLE and time.monotonic() < deadline:
                falls[:, place] = self._probe(column, point[column], objective, cutoff)
        best = ranking[falls[:, ranking].clip(1e-6).prod(axis=0).argmax()]
        return int(columns[best])

    def _rates(self, columns: Array) -> Array:
        mean = (self._total.sum(axis=1) + 1e-3) / (self._times.sum(axis=1) + 1e-3)
        times = self._times[:, columns]
        rates: Array = np.where(times > 0, self._total[:, columns] / times.clip(1), mean[:, None])
        return rates

    def _probe(self, column: int, value: float, objective: float, cutoff: float) -> list[float]:
        box = self.lp.box
        at = math.floor(value)
        gap = objective - cutoff if math.isfinite(cutoff) else self.lp.scale
        falls = []
        for side, ends in enumerate([(box.lower[column], at), (at + 1, box.upper[column])]):
            falls.append(min(objective - self.lp.probe(column, *ends, cutoff, PROBE_PIVOTS), gap))
            self.record(column, side, abs(at + side - value), falls[-1])
        return falls
