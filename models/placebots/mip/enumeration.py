"""A tree that meets every point above its floor, and whose LP does not grow with their number.

A cut against each point would slow every later node. So the tree splits on a point's robots until
all are fixed. If they use up the quota, no other point lies there.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp.safe_bounds import Multipliers
from placebots.mip.parallel import Finding, SharedTree
from placebots.mip.proof import CONTRADICTION, Branch, Priced
from placebots.mip.separation import Separator
from placebots.mip.system import NO_PLACEMENT, Bound, System

_NO_ROWS = np.zeros(0, np.int64)
MOST_PROBES = 8  # of a column: no split closes a side that holds a point, so probes pay less here


class Quota(NamedTuple):
    """Each robot takes at least 1, and no point of the list takes more than `limit` in all."""

    takes: Array
    limit: int
    budget_row: int | None = None  # the row that says so; without one, the robots take their gains


def quota_of(system: System, optimum: int) -> Quota | None:
    gains = system.gains
    if system.variables == system.cells and ((gains > 0).all() or (gains < 0).all()):
        return Quota(np.abs(gains), abs(optimum))
    for row in system.budget_rows.tolist():
        return Quota(np.ones(system.cells, np.int64), int(system.rhs[row]), row)
    return None


class End(NamedTuple):
    """A leaf that holds just one point."""

    robots: Array
    leaf: Priced
    bounding: Priced  # the leaf that bounded the gain there


class ListingTree(SharedTree):
    """`enter` is told the robots of each end. `families` must cut off points above the floor."""

    def __init__(
        self,
        incumbent: Incumbent,
        families: Mapping[str, Separator],
        limits: Limits,
        seed: int,
        floor: Bound,
        quota: Quota,
        enter: Callable[[Array], object] = lambda robots: None,
    ) -> None:
        super().__init__(incumbent, families, limits, seed, floor)
        self.lp.probes = self.lp.probes[0], min(self.lp.probes[1], MOST_PROBES)
        self.optimum = floor + 1
        self.quota = quota
        self.ends: dict[int, End] = {}  # by the identity of the leaf
        self._register = enter
        self._uses = np.zeros(self.system.cells)
        self._met = 0

    def _meet(self, point: Array, multipliers: Multipliers, is_priced: bool) -> None:
        robots = point[: self.system.cells]
        self._met += 1
        self._uses += robots
        # Each robot costs an LP to fix, so a few points of many robots are sooner cut off.
        if is_priced and self._met > robots.sum() and self._is_alone(robots):
            self._fix(robots)
        else:
            super()._meet(point, multipliers, is_priced)

    def _is_alone(self, robots: Array) -> bool:
        """It belongs in the list, and no point with further robots does."""
        point = self.system.completed(robots)
        return (
            point is not None
            and self.system.value(point) == self._node.leaf.bound == self.optimum
            and self.quota.takes[robots > 0].sum() == self.quota.limit
        )

    def _fix(self, robots: Array) -> None:
        free = np.flatnonzero(robots > self.lp.box.lower[: len(robots)])
        node, without = self._node, []
        # Robots that most points have go first, so that few subtrees must find them to be needed.
        for robot in free[np.argsort(-self._uses[free], kind="stable")].tolist():
            lower, node = node.split(Branch(np.array([robot]), 0, robot), 1.0)
            without.append(lower)
        self.limits.nodes += 2 * len(free)
        end = Priced(_NO_ROWS, _NO_ROWS, [], CONTRADICTION, NO_PLACEMENT)
        self._accept([((robots > 0, end), node.leaf)])
        node.leaf = end
        for lower in without[:-1]:
            self._waiting.push(lower)
        if without:
            self._enter(without[-1])

    def _findings(self) -> list[Finding]:
        return [((end.robots, end.leaf), end.bounding) for end in self.ends.values()]

    def _accept(self, findings: list[Finding]) -> None:
        for (robots, leaf), bounding in findings:
            self.ends[id(leaf)] = End(robots, leaf, bounding)
            self._register(robots)
