"""Lists every placement of at least some gain, with a proof that there is no other.

The certificate may cite a row against each listed placement, so all leaves end up worse.
That row enters the LP as a cut, or else serves only in a leaf that fixes the placement's robots.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from placebots.prover.rows import row_name, system_of
from placebots.prover.writing import certificate_of
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.search.effort import Effort
from placebots.search.families import FAMILIES
from placebots.search.incumbent import Incumbent
from placebots.search.listing import ListingTree, quota_of
from placebots.search.nodes import steps_of
from placebots.search.parameters import Parameters
from placebots.search.pool import NO_CUTS, Cuts, cuts_from
from placebots.search.proof import Given
from placebots.search.separation import Family, Query, When
from placebots.search.system import NO_PLACEMENT, Bound
from placebots.search.tree import Tree
from placebots.values.board import Cells
from placebots.values.certificate import Contradiction, Leaf, Lemma, Lemmas, Node, Part, Row, Split

WANDER_PATIENCE = 20  # looks that find nothing new
REPORT_SECONDS = 0.25
# No cut closes a node that holds a placement of the list, so below the root they seldom pay.
AT_THE_ROOT = {
    name: each._replace(when=When.ROOT) if each.when == When.SOME_NODES else each
    for name, each in FAMILIES.items()
}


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
        optimum = int(known.value)
        register.worse = optimum - 1
        register.enter(program.robots_of(best))
        _wander(register, known, most, effort)
        yield register.report()
    incumbent = Incumbent(system, Parameters(bare=True), effort, 0)
    families = {"others": Family(register.others, When.ALWAYS, is_forgotten=True), **AT_THE_ROOT}
    if best is not None and (quota := quota_of(system, optimum)):
        tree: Tree = ListingTree(incumbent, families, effort, optimum, quota, register.enter)
    else:
        tree = Tree(incumbent, families, effort, floor=register.worse)
    due = 0.0
    while tree.can_go_on and len(register.numbers) <= most:
        if time.monotonic() > due:
            yield register.report()
            due = time.monotonic() + REPORT_SECONDS
        tree.step()
    if not tree.finished:
        yield register.report()
    elif isinstance(tree, ListingTree) and tree.ends:
        yield register.report(_certificate_of_list(program, tree))
    else:
        yield register.report(certificate_of(program, tree.state()))


def _certificate_of_list(program: Program, tree: ListingTree) -> Lemmas:
    """First split on whether the robots keep to the quota.

    If they do, a leaf that fixes one placement's robots holds no other placement. If they do not,
    they break the budget, or cost too much, or gain more than the top of the tree allows.
    """
    quota, ends, state = tree.quota, tree.ends, tree.state()
    top = []
    if quota.budget_row is None and tree.system.gains[0] > 0:
        top = steps_of(tree.root, tree.optimum)
        top = [ends[id(step)].bounding if id(step) in ends else step for step in top]
    written = certificate_of(program, replace(state, steps=[*state.steps, *top]))
    lemmas = list(written.lemmas)

    def contradiction(lemma: Lemma) -> Contradiction:
        """Between this lemma and the first split."""
        lemmas.append(lemma)
        return Contradiction([(len(lemmas) - 1, 1)], [(0, 1)])

    taken = list(zip(program.keys.tolist(), quota.takes.tolist(), strict=False))
    nodes: list[Node] = [Split(taken, quota.limit)]
    for step, node in zip(state.steps, written.nodes, strict=False):
        if id(step) in ends:
            nodes.append(contradiction(Row("other", ends[id(step)].number)))
        elif isinstance(node, Split):
            nodes.append(node)
        else:
            nodes.append(replace(node, assumed=[(at + 1, price) for at, price in node.assumed]))
    if quota.budget_row is not None:
        nodes.append(contradiction(row_name(program, quota.budget_row)))
    elif top:
        nodes.append(contradiction(Part(taken, written.nodes[len(state.steps) :])))
    else:
        nodes.append(Leaf([], [(0, 1)], 1))
    return Lemmas(lemmas, nodes)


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
