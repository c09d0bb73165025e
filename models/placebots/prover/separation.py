"""Which rows the LP holds: cuts are added when violated, and dropped when they stay slack."""

import numpy as np

from placebots.prover.clique_cuts import CliqueFinder
from placebots.prover.half_cuts import half_cuts
from placebots.prover.pool import Cuts
from placebots.prover.relaxation import Relaxation
from placebots.reduction.arrays import Array

MIN_VIOLATION = 0.05  # of a dropped cut, to be brought back
MIN_EFFICACY = 0.02  # violation per unit norm, of a new one
MAX_SPELLED_OUT = 3_000_000  # nonzeros; past it, cuts would be too dense to help
MAX_OVERLAP = 0.7  # the cosine between two cuts of one round
HALF_CUTS_SHARE = 0.08  # cuts in one round, for each variable
PLENTY = 0.05  # this many new rows for each variable make half cuts needless in a round
IDLE_ROUNDS = 2
MIN_DROPPED = 10  # dropping rows costs HiGHS a new factorisation


class Separator:
    def __init__(self, lp: Relaxation, seed: int) -> None:
        self.lp = lp
        self.pool = lp.pool
        self._system = system = self.pool.system
        self._random = np.random.default_rng(seed)
        self._cliques = CliqueFinder(system) if CliqueFinder.applies(system) else None
        lengths = np.diff(system.blocks.indptr).astype(np.int64)
        self._has_half_cuts = not system.sums or (lengths**2).sum() <= MAX_SPELLED_OUT
        self._passing: set[int] = set()
        self._permanent = len(lp.rows)
        self._idle = np.zeros(len(lp.rows), np.int64)

    def cut_off(self, point: Array, with_new_cuts: bool) -> bool:
        """One round. True if it added a row that the point violates."""
        slack = self.pool.limits - self.pool.matrix @ point
        self._drop_idle(slack[self.lp.rows])
        rows = [np.flatnonzero(slack < -MIN_VIOLATION)]
        variables = self._system.variables
        if with_new_cuts and self._cliques is not None:
            cliques = self._cliques.violated(point)
            rows.append(self.pool.add(cliques, _ranked(cliques, point)[0][:variables]))
        if with_new_cuts and self._has_half_cuts and sum(map(len, rows[1:])) <= PLENTY * variables:
            cuts = half_cuts(self.pool, point, self._random)
            most = 10 + int(HALF_CUTS_SHARE * variables)
            rows.append(self.pool.add(cuts, _varied(cuts, point, most)))
        return self._activate(np.concatenate(rows))

    def add_for_now(self, cut: Cuts) -> None:
        """Add one row that the pool forgets once it is idle."""
        rows = self.pool.add(cut, np.zeros(1, np.int64))
        self._passing.update(rows.tolist())
        self._activate(rows)

    def _activate(self, rows: Array) -> bool:
        if len(rows):
            self.lp.add_rows(rows)
            self._idle = np.concatenate([self._idle, np.zeros(len(rows), np.int64)])
        return len(rows) > 0

    def _drop_idle(self, slack: Array) -> None:
        self._idle = np.where(slack > 1e-6, self._idle + 1, 0)
        self._idle[: self._permanent] = 0
        if (is_dropped := self._idle >= IDLE_ROUNDS).sum() > MIN_DROPPED:
            if passing := self._passing.intersection(self.lp.rows[is_dropped].tolist()):
                self.pool.forget(list(passing))
                self._passing -= passing
            self.lp.drop_rows(is_dropped)
            self._idle = self._idle[~is_dropped]


def _ranked(cuts: Cuts, point: Array) -> tuple[Array, Array]:
    """The cuts that are worth adding, the most violated per unit norm first, and all norms."""
    matrix = cuts.matrix
    row_of_entry = np.repeat(np.arange(len(cuts.limits)), np.diff(matrix.indptr))
    norm = np.sqrt(np.bincount(row_of_entry, matrix.data**2, len(cuts.limits))).clip(1)
    efficacy = (matrix @ point[: matrix.shape[1]] - cuts.limits) / norm
    order = np.argsort(-efficacy, kind="stable")
    return order[efficacy[order] > MIN_EFFICACY], norm


def _varied(cuts: Cuts, point: Array, most: int) -> Array:
    """The best cuts, leaving out any that is much like a better one."""
    order, norm = _ranked(cuts, point)
    order = order[: 4 * most]
    ranked = cuts.matrix[order]
    products = ranked @ ranked.T
    row_of_entry = np.repeat(order, np.diff(products.indptr))
    products.data = products.data > MAX_OVERLAP * norm[row_of_entry] * norm[order[products.indices]]
    products.eliminate_zeros()
    is_out = np.zeros(len(order), bool)
    kept: list[int] = []
    for place in range(len(order)):
        if not is_out[place] and len(kept) < most:
            kept.append(place)
            is_out[products.indices[products.indptr[place] : products.indptr[place + 1]]] = True
    return order[kept]
