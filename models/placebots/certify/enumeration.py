"""Lists every placement of at least some gain, with a proof that there is no other.

The certificate may cite a row against each listed placement, so all leaves end up worse.
That row enters the LP as a cut, or else serves only in a leaf that fixes the placement's robots.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from placebots.arrays import Array
from placebots.certify import workers
from placebots.certify.certificate import (
    TOO_LARGE,
    certificate_of,
    is_too_large,
    row_name,
    system_of,
)
from placebots.limits import Limits
from placebots.mip.cutpool import NO_CUTS, CutPool, Cuts, cuts_from
from placebots.mip.enumeration import ListingTree, quota_of
from placebots.mip.incumbent import Incumbent
from placebots.mip.nodes import steps_of
from placebots.mip.parallel import Kit, SharedTree
from placebots.mip.parameters import Parameters
from placebots.mip.proof import Given
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.system import NO_PLACEMENT, Bound
from placebots.model.board import Cells
from placebots.model.certificate import Contradiction, Leaf, Lemma, Lemmas, Node, Part, Row, Split
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program

WANDER_PATIENCE = 20  # looks that find nothing new
REPORT_SECONDS = 0.25
# No cut closes a node that holds a placement of the list, so below the root they seldom pay.
AT_THE_ROOT = {
    name: each._replace(when=When.ROOT) if each.when == When.SOME_NODES else each
    for name, each in SEPARATORS.items()
}


@dataclass(frozen=True)
class Found:
    """Further placements; and in the last report, if the list is complete, the proof of that."""

    placements: list[Cells]
    certificate: Lemmas | None = None
    open_leaves: int | None = None
    proof_size: int | None = None
    reason: str | None = None  # why the list is incomplete, unless for its length or the time


class _Register:
    """The placements met so far, each with its number."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.numbers: dict[Cells, int] = {}
        self._unreported: list[Cells] = []
        self._rows_read = 0

    def enter(self, robots: Array) -> int:
        placement = self.program.placement(robots)
        if placement not in self.numbers:
            self.numbers[placement] = len(self.numbers)
            self._unreported.append(placement)
        return self.numbers[placement]

    def read(self, pool: CutPool) -> None:
        """Enter the placements that the pool's new rows forbid, and name those rows."""
        for row in range(max(self._rows_read, pool.own_rows), len(pool.rhs)):
            if isinstance(origin := pool.origins[row], Given) and isinstance(origin.name, bytes):
                number = self.enter(np.frombuffer(origin.name, bool))
                pool.origins[row] = Given(Row("other", number))
        self._rows_read = len(pool.rhs)

    def report(self, certificate: Lemmas | None = None, tree: SharedTree | None = None) -> Found:
        found = Found(self._unreported, certificate)
        self._unreported = []
        return replace(found, open_leaves=tree.open_leaves, proof_size=tree.size) if tree else found


def _others(worse: Bound, query: Query) -> Cuts:
    """The family of rows that each forbid one placement. Its robots are a row's first name."""
    system = query.system
    robots = np.rint(query.point[: system.cells])
    if np.abs(query.point[: system.cells] - robots).max() > 1e-6:
        return NO_CUTS
    if (point := system.completed(robots)) is None or system.value(point) <= worse:
        return NO_CUTS
    origin = Given((robots > 0).tobytes())
    row = np.arange(system.cells), 2 * robots - 1, int(robots.sum()) - 1, origin
    return cuts_from([row], system.variables)


def take_census(
    problem: Problem, settings: Settings, limits: Limits, best: Cells | None, most: int
) -> Iterator[Found]:
    """The placements as good as `best`, or else all. It stops at more than `most`."""
    program = Program(problem)
    system = system_of(program)
    register = _Register(program)
    if (row := system.impossible_row) is not None:
        yield Found([], Lemmas([row_name(program, row)], [Contradiction([(0, 1)], [])]))
        return
    if not system.cells:
        register.enter(np.zeros(0))
        yield register.report(Lemmas([Row("other", 0)], [Contradiction([(0, 1)], [])]))
        return
    worse, quota = NO_PLACEMENT, None
    if best is not None:
        known = Incumbent(system, Parameters(), limits, 0)
        known.offer(program.robots_of(best))
        worse, quota = known.value - 1, quota_of(system, int(known.value))
        register.enter(program.robots_of(best))
        _wander(register, known, most, limits)
        yield register.report()
    others = Separator(partial(_others, worse), When.ALWAYS, is_forgotten=True)
    families = {"others": others, **AT_THE_ROOT}
    if best is None:  # tiles bound the gain, which plays no part then
        del families["tiles"]
    kit = Kit(Parameters(bare=True), families, SharedTree)
    arguments = Incumbent(system, kit.parameters, limits, 0), kit.families, limits, 0, worse
    if quota is None:
        tree = SharedTree(*arguments)
    else:
        kit = kit._replace(plant=partial(ListingTree, quota=quota))
        tree = ListingTree(*arguments, quota, register.enter)
    with workers.crew_for(settings.threads, settings.scheduler) as crew:
        if crew is not None:
            tree.share(crew, kit, lambda: True)
        yield from _list(tree, register, most)


def _list(tree: SharedTree, register: _Register, most: int) -> Iterator[Found]:
    due = 0.0
    while tree.can_go_on and len(register.numbers) <= most:
        if is_too_large([tree]):
            yield replace(register.report(), reason=TOO_LARGE)
            return
        if time.monotonic() > due:
            yield register.report(tree=tree)
            due = time.monotonic() + REPORT_SECONDS
        tree.step()
        register.read(tree.pool)
    if not tree.finished:
        yield register.report()
    elif isinstance(tree, ListingTree) and tree.ends:
        yield register.report(_certificate_of_list(register, tree))
    else:
        yield register.report(certificate_of(register.program, tree.state()))


def _certificate_of_list(register: _Register, tree: ListingTree) -> Lemmas:
    """First split on whether the robots keep to the quota.

    If they do, a leaf that fixes one placement's robots holds no other placement. If they do not,
    they break the budget, or cost too much, or gain more than the top of the tree allows.
    """
    program, quota, ends, state = register.program, tree.quota, tree.ends, tree.state()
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
            nodes.append(contradiction(Row("other", register.enter(ends[id(step)].robots))))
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


def _wander(register: _Register, known: Incumbent, most: int, limits: Limits) -> None:
    """Where there are too many placements to list, small moves show it far sooner than a tree."""
    idle = 0
    for robots in known.wander():
        count = len(register.numbers)
        if robots is not None:
            register.enter(robots)
        idle = idle + 1 if len(register.numbers) == count else 0
        if idle == WANDER_PATIENCE or len(register.numbers) > most or limits.is_out_of_time:
            return
