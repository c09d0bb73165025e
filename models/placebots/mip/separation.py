"""The separation loop: how a cut or a lazy constraint enters the LP, and when to look for more."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool, Cuts
from placebots.mip.lp import HoldsRows, has_many_rows
from placebots.mip.lp.safe_bounds import Multipliers
from placebots.mip.proof import Given, Origin, Proposed, Searched
from placebots.mip.system import System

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

    pool: CutPool
    point: Array  # the variables, then the sums
    multipliers: Multipliers
    limits: Limits
    random: np.random.Generator
    found: int  # cuts from the families before this one, in this round

    @property
    def system(self) -> System:
        return self.pool.system


class Separator(NamedTuple):
    find: Callable[[Query], Cuts | None]  # None if it has nothing to say about such a system
    when: When = When.SOME_NODES
    needs_vertex: bool = True  # or else it also works beside the first-order method
    is_forgotten: bool = False  # once idle, as the rows against listed placements are


class SeparationLoop:
    def __init__(
        self, lp: HoldsRows, families: Mapping[str, Separator], limits: Limits, seed: int
    ) -> None:
        self.lp = lp
        self.pool = lp.pool
        self.families = dict(families)
        self._effort = limits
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
        if len(pool.rhs) > self._kept:
            slack = (pool.rhs - pool.matrix @ point) / pool.sizes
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

    def _ask(self, name: str, family: Separator, query: Query) -> Array:
        with self._effort.call(name) as tally:
            cuts = family.find(query)
        if cuts is None:
            tally.calls -= 1
            del self.families[name]
        if cuts is None or not len(cuts.rhs):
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


MOST_ROUNDS = 60
STALL_ROUNDS = 3
STALL_SHARE = 0.03  # of the gap, which that many rounds of cuts must close together
COSTLY_SHARE = 0.1  # of all that costly cuts have gained, which each round of them must gain
HAIR = 0.01  # a gap that any fall closes, so it is worth cutting off one optimum after another
NARROW = 1.5  # mean gains: a tree closes such a gap sooner than costly cuts do
UNKNOWN_GAP = 2.0  # mean gains, before there is a placement: not a narrow one
FIRST_ROUNDS = 5  # at other nodes, to learn what a round brings
MEMORY = 50
MOST_LEVELS = 8  # of a subtree, that a guess at its size may trust


class RootRounds:
    """Cheap cuts until they stall, then costly ones until those do."""

    def __init__(self, mean_gain: float) -> None:
        self._objectives: list[float] = []
        self._narrow = NARROW * mean_gain
        self._gap = 0.0
        self.when: When | None = When.ROOT

    def note(self, objective: float, gap: float) -> None:
        objectives = self._objectives
        objectives.append(objective)
        self._gap = gap
        rounds = STALL_ROUNDS if self.when == When.ROOT else 1
        if len(objectives) > rounds:
            progress = objectives[-1 - rounds] - objective
            least = STALL_SHARE * gap
            if self.when == When.STALLED:
                least = max(least, COSTLY_SHARE * (objectives[0] - objective))
            has_stalled = progress <= least and (gap > HAIR or self.when == When.STALLED)
            if len(objectives) > MOST_ROUNDS or has_stalled:
                self.give_up()

    def give_up(self) -> None:
        goes_on = self.when == When.ROOT and self._gap > self._narrow
        self.when = When.STALLED if goes_on else None
        del self._objectives[:-1]


class _Mean:
    """Of the latest observations, mostly."""

    def __init__(self) -> None:
        self.value = 0.0
        self.count = 0

    def add(self, observed: float) -> None:
        self.count += 1
        self.value += (observed - self.value) / min(self.count, MEMORY)


class NodeRounds:
    """New cuts are sought where they should save more work than they take.

    If each split lowers the LP's value by f, a node with the gap g has 2^(g / f) nodes below it.
    """

    def __init__(self) -> None:
        self._fall_of_split, self._work_of_node = _Mean(), _Mean()
        self._fall_of_cuts, self._work_of_cuts = _Mean(), _Mean()
        self._began: tuple[float, float] | None = None  # the objective and the work, at a round

    def note_node(self, fall: float, work: float) -> None:
        self._fall_of_split.add(fall)
        self._work_of_node.add(work)

    def when(self, objective: float, gap: float, work: float) -> When:
        if self._fall_of_cuts.count >= FIRST_ROUNDS and gap > HAIR:
            fall = max(self._fall_of_split.value, 1e-3 * gap, 1e-9)
            below = self._work_of_node.value * 2 ** min(gap / fall, MOST_LEVELS)
            saved = below * (1 - 2 ** (-self._fall_of_cuts.value / fall))
            if saved < self._work_of_cuts.value:
                return When.ALWAYS
        self._began = objective, work
        return When.SOME_NODES

    def note_cuts(self, objective: float, work: float) -> float:
        """Returns the work of the round, if one has just ended."""
        if self._began is None:
            return 0.0
        (before, began), self._began = self._began, None
        self._fall_of_cuts.add(max(before - objective, 0))
        self._work_of_cuts.add(work - began)
        return work - began


class Missing(Protocol):
    """What a system lacks. Its rows have `Given` origins, and no sums."""

    name: str

    def violated_by(self, point: Array) -> Cuts:
        """Some rows that the point violates: one at least, if the point is whole and illegal."""

    def completed(self, robots: Array) -> Array | None:
        """As `System.completed`, for the missing rows."""

    def mended(self, robots: Array) -> Array | None:
        """Robots near these that break no missing row, if they are easy to find."""

    def moved(self, robots: Array) -> Array:
        """Other robots that may gain more, where the gain is in variables that follow from them."""


class Lazy:
    """It serves the LPs as a family of cuts, and the local searches as a system that grows."""

    def __init__(self, system: System, missing: Missing) -> None:
        self.missing = missing
        self.family = Separator(self._find, When.ALWAYS, needs_vertex=False)
        self._system = system
        self._found: set[Origin] = set()
        self._waiting: list[Cuts] = []

    def violated_by(self, point: Array) -> Cuts:
        cuts = self.missing.violated_by(point)
        if len((new := _without(cuts, self._found)).rhs):
            self._found.update(map(new.origin, range(len(new.rhs))))
            self._waiting.append(new)
        return cuts

    def _find(self, query: Query) -> Cuts:
        pooled = {each for each in query.pool.origins.values() if isinstance(each, Given)}
        return _without(self.violated_by(query.point), pooled)

    @property
    def system(self) -> System:
        """With all rows that were found so far."""
        if self._waiting:
            known, found = self._system, sparse.vstack([cuts.matrix for cuts in self._waiting])
            found.resize(found.shape[0], known.matrix.shape[1])
            matrix = sparse.vstack([known.matrix, found], format="csr")
            rhs = np.concatenate([known.rhs, *(cuts.rhs for cuts in self._waiting)])
            self._system = replace(self._system, matrix=matrix, rhs=rhs)
            self._waiting = []
        return self._system


def _without(cuts: Cuts, known: Container[Origin]) -> Cuts:
    new = [number for number in range(len(cuts.rhs)) if cuts.origin(number) not in known]
    return cuts if len(new) == len(cuts.rhs) else cuts.only(np.array(new, np.int64))
