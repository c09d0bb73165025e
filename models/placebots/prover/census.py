"""Lists every placement of at least some gain, with a proof that there is no other.

Each placement that the LP meets gets a row that forbids it, so the tree ends with all leaves worse.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from placebots.prover.rows import row_name, system_of
from placebots.prover.writing import certificate_of
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.search.effort import Effort
from placebots.search.families import FAMILIES
from placebots.search.incumbent import Incumbent
from placebots.search.parameters import Parameters
from placebots.search.pool import NO_CUTS, Cuts, cuts_from
from placebots.search.proof import Given
from placebots.search.separation import Family, Query, When
from placebots.search.system import NO_PLACEMENT, Bound
from placebots.search.tree import Tree
from placebots.values.board import Cells
from placebots.values.certificate import Contradiction, Lemmas, Row

WANDER_PATIENCE = 20  # looks that find nothing new
REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class Found:
    """Further placements; and in the last report, if the list is complete, the proof of that."""

    placements: list[Cells]
    certificate: Lemmas | None = None


class _Register:
    """The placements met so far that are better than `worse`, each with its number."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.worse: Bound = NO_PLACEMENT
        self.numbers: dict[Cells, int] = {}
        self._unreported: list[Cells] = []

    def enter(self, robots: Array) -> int:
        placement = self.program.placement(robots)
        if placement not in self.numbers:
            self.numbers[placement] = len(self.numbers)
            self._unreported.append(placement)
        return self.numbers[placement]

    def others(self, query: Query) -> Cuts:
        """The family of rows that each forbid one placement."""
        system = query.system
        robots = np.rint(query.point[: system.cells])
        if np.abs(query.point[: system.cells] - robots).max() > 1e-6:
            return NO_CUTS
        if (point := system.completed(robots)) is None or system.value(point) <= self.worse:
            return NO_CUTS
        origin = Given(Row("other", self.enter(robots)))
        row = np.arange(system.cells), 2 * robots - 1, int(robots.sum()) - 1, origin
        return cuts_from([row], system.variables)

    def report(self, certificate: Lemmas | None = None) -> Found:
        found = Found(self._unreported, certificate)
        self._unreported = []
        return found


def take_census(
    problem: Problem, best: Cells | None, most: int, deadline: float
) -> Iterator[Found]:
    """The placements as good as `best`, or else all legal ones. It stops at more than `most`."""
    program = Program(problem)
    system = system_of(program)
    register = _Register(program)
    effort = Effort(deadline)
    if (row := system.impossible_row) is not None:
        yield Found([], Lemmas([row_name(program, row)], [Contradiction([(0, 1)], [])]))
        return
    if not system.cells:
        register.enter(np.zeros(0))
        yield register.report(Lemmas([Row("other", 0)], [Contradiction([(0, 1)], [])]))
        return
    if best is not None:
        known = Incumbent(system, Parameters(), effort, 0)
        known.offer(program.robots_of(best))
        register.worse = known.value - 1
        register.enter(program.robots_of(best))
        _wander(register, known, most, effort)
        yield register.report()
    families = {"others": Family(register.others, When.ALWAYS, is_forgotten=True), **FAMILIES}
    incumbent = Incumbent(system, Parameters(bare=True), effort, 0)
    tree = Tree(incumbent, families, effort, floor=register.worse)
    due = 0.0
    while tree.can_go_on and len(register.numbers) <= most:
        if time.monotonic() > due:
            yield register.report()
            due = time.monotonic() + REPORT_SECONDS
        tree.step()
    yield register.report(certificate_of(program, tree.state()) if tree.finished else None)


def _wander(register: _Register, known: Incumbent, most: int, effort: Effort) -> None:
    """Where there are too many placements to list, small moves show it far sooner than a tree."""
    idle = 0
    for robots in known.wander():
        count = len(register.numbers)
        if robots is not None:
            register.enter(robots)
        idle = idle + 1 if len(register.numbers) == count else 0
        if idle == WANDER_PATIENCE or len(register.numbers) > most or effort.is_out_of_time:
            return
