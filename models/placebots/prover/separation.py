"""Which rows the LP holds: cuts are added when violated, and dropped when they stay slack."""

import numpy as np

from placebots.prover.clique_cuts import CliqueFinder
from placebots.prover.duality import Multipliers
from placebots.prover.half_cuts import half_cuts
from placebots.prover.pool import Cuts
from placebots.prover.relaxation import Relaxation
from placebots.reduction.arrays import Array

MIN_EFFICACY = 0.02  # violation per unit norm
MAX_SPELLED_OUT = 3_000_000  # nonzeros; past it, cuts would be too dense to help
MAX_OVERLAP = 0.7  # the cosine between two cuts of one round
HALF_CUTS_SHARE = 0.08  # cuts in one round, for each variable
IDLE_SOLVES = 3


class Separator:
    def __init__(self, lp: Relaxation) -> None:
        self.lp = lp
        self.pool = lp.pool
        system = self.pool.system
        self._cliques = CliqueFinder(system) if CliqueFinder.applies(system) else None
        lengths = np.diff(system.blocks.indptr).astype(np.int64)
        self._has_half_cuts = not system.sums or (lengths**2).sum() <= MAX_SPELLED_OUT
        self._permanent = len(lp.rows)
        self._idle = np.zeros(len(lp.rows), np.int64)

    def add(self, cuts: Cuts) -> int:
        return self._activate(self.pool.add(cuts)) if cuts.origins else 0

    def _activate(self, rows: Array) -> int:
        if len(rows):
            self.lp.add_rows(rows)
            self._idle = np.concatenate([self._idle, np.zeros(len(rows), np.int64)])
        return len(rows)

    def drop_idle(
        self, point: Array, multipliers: Multipliers, patience: int = IDLE_SOLVES
    ) -> None:
        slack = (self.pool.limits - self.pool.matrix @ point)[self.lp.rows]
        self._idle = np.where(slack > 1e-6, self._idle + 1, 0)
        self._idle[: self._permanent] = 0
        if (is_dropped := self._idle >= patience).sum() > 10:
            self.lp.drop_rows(is_dropped)
            self._idle = self._idle[~is_dropped]

    def add_from_pool(self, point: Array, least: float = 0.05) -> int:
        """Bring back the dropped cuts that the point violates."""
        violation = self.pool.matrix @ point - self.pool.limits
        return self._activate(np.flatnonzero(violation > least))

    def add_cliques(self, point: Array) -> int:
        if self._cliques is None:
            return 0
        cuts = self._cliques.violated(point)
        return self.add(_best(cuts, point, self.pool.system.variables, 1.0))

    def add_half_cuts(self, point: Array) -> int:
        if not self._has_half_cuts:
            return 0
        cuts = half_cuts(self.pool, np.arange(len(self.pool.limits)), point)
        most = 10 + int(HALF_CUTS_SHARE * self.pool.system.variables)
        return self.add(_best(cuts, point, most, MAX_OVERLAP))


def _best(cuts: Cuts, point: Array, most: int, overlap: float) -> Cuts:
    """The most violated per unit norm, leaving out any that is much like a better one."""
    matrix = cuts.matrix
    norm = np.sqrt((matrix * matrix).sum(axis=1)).clip(1)
    efficacy = (matrix @ point[: matrix.shape[1]] - cuts.limits) / norm
    order = np.argsort(-efficacy, kind="stable")[: np.count_nonzero(efficacy > MIN_EFFICACY)]
    if overlap >= 1:
        return cuts.chosen(order[:most])
    order = order[: 4 * most]
    ranked = matrix[order]
    is_alike = (ranked @ ranked.T).toarray() > overlap * np.outer(norm[order], norm[order])
    is_out = np.zeros(len(order), bool)
    kept: list[int] = []
    for place in range(len(order)):
        if not is_out[place] and len(kept) < most:
            kept.append(place)
            is_out |= is_alike[place]
    return cuts.chosen(order[kept])
