"""Lists every placement of at least some gain, with a proof that there is no other.

Each placement that the LP meets gets a row that forbids it, so the tree ends with all leaves worse.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from placebots.prover.incumbent import Incumbent, annealer_for
from placebots.prover.pacing import TURN
from placebots.prover.pool import Cuts
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.prover.tree import Node, Tree
from placebots.prover.writing import Writer, refutation
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.reduction.system import System, whole_system
from placebots.values.board import Cells
from placebots.values.certificate import Lemma, Lemmas, Row

WANDER_STEPS = 2000  # of annealing, between two looks at the placement
SHAKE = 0.3  # a temperature
NO_LOSS = 1e-9  # one at which no worse placement is taken
WANDER_PATIENCE = 20  # looks that find nothing new


@dataclass(frozen=True)
class Found:
    """Further placements; and in the last report, if the list is complete, the proof of that."""

    placements: list[Cells]
    certificate: Lemmas | None = None


class _Register:
    """The placements met so far, each with its number."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.numbers: dict[Cells, int] = {}
        self._unreported: list[Cells] = []

    def enter(self, robots: Array) -> int:
        placement = self.system.program.placement(robots)
        if placement not in self.numbers:
            self.numbers[placement] = len(self.numbers)
            self._unreported.append(placement)
        return self.numbers[placement]

    def report(self, certificate: Lemmas | None = None) -> Found:
        found = Found(self._unreported, certificate)
        self._unreported = []
        return found


class _Census(Tree):
    def __init__(self, register: _Register, worse: Bound, most: int) -> None:
        super().__init__(Incumbent(register.system, 0))
        self._register = register
        self._worse = worse
        self._most = most

    @property
    def enough(self) -> Bound:
        return self._worse

    @property
    def must_stop(self) -> bool:
        return len(self._register.numbers) > self._most

    def _search_near(self, point: Array, deadline: float) -> None:
        """No placement is sought: the tree meets them all."""

    def _meet(self, node: Node, point: Array) -> bool:
        robots = point[: self.system.cells]
        if _gain(self.system, robots) <= self._worse:
            self._price_strictly(node, point)
            return False
        name = Row("other", self._register.enter(robots))
        row = np.zeros((1, self.system.variables), np.int64)
        row[0, : len(robots)] = 2 * robots - 1
        limit = np.array([robots.sum() - 1], np.int64)
        self.separator.add_for_now(Cuts(sparse.csr_array(row), limit, lambda _: name))
        return True


def take_census(
    problem: Problem, best: Cells | None, most: int, deadline: float
) -> Iterator[Found]:
    """The placements as good as `best`, or else all legal ones. It stops at more than `most`."""
    system = whole_system(Program(problem))
    register = _Register(system)
    if (row := system.impossible_row) is not None:
        yield Found([], refutation(row))
        return
    if not system.variables:
        register.enter(np.zeros(0))
        yield register.report(refutation(Row("other", 0)))
        return
    worse: Bound = NO_PLACEMENT
    if best is not None:
        worse = _wander(register, system.program.robots_of(best), most, deadline) - 1
        yield register.report()
        if len(register.numbers) > most or time.monotonic() > deadline:
            return
    tree = _Census(register, worse, most)
    while not (tree.finished or tree.must_stop) and time.monotonic() < deadline:
        yield register.report()
        tree.advance(time.monotonic() + TURN, deadline)
    if not tree.finished:
        yield register.report()
        return
    lemmas: list[Lemma] = []
    nodes = Writer(lemmas, tree.pool).tree(tree.root, worse)
    yield register.report(Lemmas(lemmas, nodes))


def _wander(register: _Register, robots: Array, most: int, deadline: float) -> int:
    """Enter what small moves reach from these robots, and return their gain.

    Where there are too many placements to list, this shows it far sooner than the tree would.
    """
    system = register.system
    gain = _gain(system, robots)
    register.enter(robots)
    annealer = annealer_for(system, 0)
    annealer.restart(np.flatnonzero(robots))
    idle = 0
    while idle < WANDER_PATIENCE and len(register.numbers) <= most and time.monotonic() < deadline:
        if idle:
            annealer.anneal(WANDER_STEPS // 4, SHAKE)
        annealer.anneal(WANDER_STEPS, NO_LOSS)
        known = len(register.numbers)
        present = annealer.present()
        if _gain(system, present) == gain:
            register.enter(present)
        idle = idle + 1 if len(register.numbers) == known else 0
    return int(gain)


def _gain(system: System, robots: Array) -> Bound:
    point = system.completed(robots)
    return NO_PLACEMENT if point is None else system.value(point)
