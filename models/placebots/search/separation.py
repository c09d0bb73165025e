"""The one door by which a row enters an LP: it is found violated, and kept while it is in use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.duality import Multipliers
from placebots.search.effort import Effort
from placebots.search.pool import Cuts, Pool
from placebots.search.proof import Proposed, Searched
from placebots.search.relaxation import HoldsRows, has_many_rows
from placebots.search.system import System

MIN_VIOLATION = 0.05  # of a row that was dropped, for each unit of its largest coefficient
ROWS_AT_ONCE = 200
IDLE_ROUNDS = 2
TIGHT_SHARE = 0.34  # of a round, for an idle row that is tight
MIN_DROPPED = 10  # dropping rows costs HiGHS a new factorisation


class When(IntEnum):
    """A family is asked on its own occasion, and on all that are listed after it."""

    ALWAYS = 0  # at every point, whole ones too: its rows are part of the problem
    SOME_NODES = 1
    ROOT = 2
    STALLED = 3  # at the root, once the others have stopped helping


@dataclass(frozen=True)
class Query:
    """An LP's optimum, for a family to cut off."""

    pool: Pool
    point: Array  # the variables, then the sums
    multipliers: Multipliers
    effort: Effort
    random: np.random.Generator
    found: int  # cuts from the families before this one, in this round

    @property
    def system(self) -> System:
        return self.pool.system


class Family(NamedTuple):
    find: Callable[[Query], Cuts | None]  # None if it has nothing to say about such a system
    when: When = When.SOME_NODES
    needs_vertex: bool = True  # or else it also works beside the first-order method
    is_forgotten: bool = False  # once idle, as the rows against listed placements are


class Separator:
    def __init__(
        self, lp: HoldsRows, families: Mapping[str, Family], effort: Effort, seed: int
    ) -> None:
        self.lp = lp
        self.pool = lp.pool
        self.families = dict(families)
        self._effort = effort
        self._random = np.random.default_rng(seed)
        self._passing: set[int] = set()
        # A list's rows move the point only a little, and a missing row would give it room for that.
        self.is_listing = any(each.is_forgotten for each in families.values())
        drops_own_rows = has_many_rows(self.pool.system) and not self.is_listing
        self._kept = 0 if drops_own_rows else self.pool.own_rows
        self._idle = np.zeros(len(lp.rows), np.int64)

    @property
    def lacks_own_rows(self) -> bool:
        """The LP may be without some rows of the problem itself."""
        return not self._kept or any(each.when == When.ALWAYS for each in self.families.values())

    def cut_off(self, point: Array, multipliers: Multipliers, when: When) -> bool:
        """One round. True if it added a row that the point violates."""
        pool = self.pool
        rows = [np.zeros(0, np.int64)]
        slack = None
        if len(pool.limits) > self._kept:
            slack = (pool.limits - pool.matrix @ point) / pool.sizes
            is_whole = np.abs(point - np.rint(point)).max() < 1e-6
            is_violated = slack < (-1e-6 if is_whole else -MIN_VIOLATION)
            is_violated[self.lp.rows] = False
            violated = is_violated.nonzero()[0]
            if len(violated) > (most := ROWS_AT_ONCE + pool.system.sums // 2):
                urgency = slack[violated] * self._random.uniform(1, 2, len(violated))
                violated = violated[np.argsort(urgency)[:most]]
            rows.append(violated)
            if len(violated) == most:  # such a point is not worth a new cut
                when = When.ALWAYS
            self._effort.work += 2e-5 + 2e-9 * pool.matrix.nnz
        found = 0
        for name, family in list(self.families.items()):
            if family.when <= when:
                query = Query(pool, point, multipliers, self._effort, self._random, found)
                rows.append(self._ask(name, family, query))
                found += len(rows[-1])
        added = np.concatenate(rows)
        if len(added):
            if slack is not None:
                self._drop_idle(slack[self.lp.rows])
            self.lp.add_rows(added)
            self._idle = np.concatenate([self._idle, np.zeros(len(added), np.int64)])
        return len(added) > 0

    def _ask(self, name: str, family: Family, query: Query) -> Array:
        with self._effort.call(name) as tally:
            cuts = family.find(query)
        if cuts is None:
            tally.calls -= 1
            del self.families[name]
        if cuts is None or not len(cuts.limits):
            return np.zeros(0, np.int64)
        tally.successes += 1
        rows = self.pool.add(cuts)
        self._effort.work += 5e-4 + 1e-8 * self.pool.matrix.nnz
        if family.is_forgotten:
            self._passing.update(rows.tolist())
        return rows

    def _drop_idle(self, slack: Array) -> None:
        is_idle = self.lp.loose_rows() & (self.lp.rows >= self._kept)
        self._idle = np.where(is_idle, self._idle + np.where(slack > 1e-6, 1, TIGHT_SHARE), 0)
        if (is_dropped := self._idle >= IDLE_ROUNDS).sum() > MIN_DROPPED:
            self.drop(is_dropped)

    def drop(self, is_dropped: Array) -> None:
        """Take these of the LP's rows out of it."""
        passing = self._passing.intersection(self.lp.rows[is_dropped].tolist())
        self.lp.drop_rows(is_dropped)
        self._idle = self._idle[~is_dropped]
        if passing:
            self.pool.forget(np.array(sorted(passing)))
            self._passing -= passing

    def unproved(self, multipliers: Multipliers) -> list[int]:
        """The proposed rows that have earned a multiplier."""
        if not self.pool.unproved:
            return []
        used = multipliers.rows[multipliers.values > 0].tolist()
        return sorted(self.pool.unproved.intersection(used))

    def prove(self, rows: list[int]) -> bool:
        """Prove these proposals, and drop those for which that fails. True if none did."""
        failed = []
        for row in rows:
            proposed = self.pool.origins[row]
            assert isinstance(proposed, Proposed)
            lemma: Searched | None = None if self._effort.is_out_of_time else proposed.prove()
            if lemma is None:
                failed.append(row)
            else:
                self.pool.origins[row] = lemma
                self.pool.unproved.remove(row)
        if failed:
            self._passing.update(failed)
            self.drop(np.isin(self.lp.rows, failed))
        return not failed
