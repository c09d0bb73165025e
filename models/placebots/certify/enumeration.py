"""Enumerate all optimal (or all legal) placements, with a proof that there is no other.

The certificate may cite a no-good row against each listed placement, so every leaf is pruned. That
row enters the LP as a lazy constraint, or serves only in a leaf that fixes the placement's robots.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.certify.certificate import (
    TOO_LARGE,
    certificate_of,
    is_too_large,
    row_name,
    system_of,
)
from placebots.jit import is_interpreting
from placebots.limits import Limits, now
from placebots.mip.cutpool import (
    EMPTY_CONTRADICTION,
    NO_CUTS,
    Branch,
    Cuts,
    KnownRow,
    cuts_from,
)
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp.safe_bounds import Duals
from placebots.mip.nodes import proof_steps
from placebots.mip.parameters import Parameters
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import SolutionLeaf, Tree
from placebots.model.board import Cells
from placebots.model.certificate import Contradiction, Leaf, Lemma, Lemmas, Node, Part, Row, Split
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program


class Quota(NamedTuple):
    """Each robot takes at least 1, and no listed placement takes more than `limit` in all."""

    takes: Array
    limit: int
    budget_row: int | None = None  # that says so; without one, the robots take their objective


def quota_of(system: System, optimum: int) -> Quota | None:
    objective = system.objective
    if system.variables == system.cells and ((objective > 0).all() or (objective < 0).all()):
        return Quota(np.abs(objective), abs(optimum))
    for row in system.budget_rows.tolist():
        return Quota(np.ones(system.cells, np.int64), int(system.rhs[row]), row)
    return None


class _EnumerationTree(Tree):
    """A tree whose LP does not grow with the number of solutions.

    A no-good cut for each solution would slow every later node. So it branches on a solution's
    robots until all are fixed. If they use up the quota, that leaf holds no other solution. Its
    separators must cut off any other solution above the objective limit.
    """

    def __init__(self, *arguments: Any, quota: Quota) -> None:
        super().__init__(*arguments)
        self.optimum = self.objective_limit + 1
        self.quota = quota
        self._uses = np.zeros(self.system.cells)
        self._solutions_seen = 0

    def _handle_integral(self, point: Array, duals: Duals, has_bound: bool) -> None:
        robots = point[: self.system.cells]
        self._solutions_seen += 1
        self._uses += robots
        # Each robot costs an LP to fix, so a few solutions of many robots are sooner cut off.
        if has_bound and self._solutions_seen > robots.sum() and self._is_alone(robots):
            self._fix(robots)
        else:
            super()._handle_integral(point, duals, has_bound)

    def _is_alone(self, robots: Array) -> bool:
        """It is optimal, and no solution with further robots is."""
        point = self.system.complete(robots)
        return (
            point is not None
            and self.system.value(point) == self.node.leaf.bound == self.optimum
            and self.quota.takes[robots > 0].sum() == self.quota.limit
        )

    def _fix(self, robots: Array) -> None:
        free = np.flatnonzero(robots > self.lp.domain.lower[: len(robots)])
        node, without = self.node, []
        # Robots that most solutions have go first, which keeps the other subtrees small.
        for robot in free[np.argsort(-self._uses[free], kind="stable")].tolist():
            lower, node = node.split(Branch(np.array([robot]), 0, robot), 1.0)
            without.append(lower)
        self.limits.nodes += 2 * len(free)
        placeholder = EMPTY_CONTRADICTION._replace()  # a copy, known by its identity
        self.solution_leaves.append(SolutionLeaf(robots > 0, placeholder, node.leaf))
        node.leaf = placeholder
        for lower in without[:-1]:
            self.queue.push(lower)
        if without:
            self.move_to(without[-1])


WALK_PATIENCE = 20  # samples that find nothing new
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


class _SolutionPool:
    """The placements found so far, each with its number."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.numbers: dict[bytes, int] = {}
        self._unreported: list[Cells] = []
        self._rows_read = self._leaves_read = 0

    def add(self, robots: Array) -> int:
        placement = self.program.placement(robots)
        if placement.packed not in self.numbers:  # whatever its assignment
            self.numbers[placement.packed] = len(self.numbers)
            self._unreported.append(placement)
        return self.numbers[placement.packed]

    def read(self, tree: Tree) -> None:
        """Add the placements of the tree's new solution leaves and no-good rows."""
        for each in tree.solution_leaves[self._leaves_read :]:
            self.add(each.robots)
        self._leaves_read, pool = len(tree.solution_leaves), tree.pool
        for row in range(max(self._rows_read, pool.model_rows), len(pool.rhs)):
            if isinstance(origin := pool.origins[row], KnownRow) and isinstance(origin.name, bytes):
                number = self.add(np.frombuffer(origin.name, bool))
                pool.origins[row] = KnownRow(Row("other", number))
        self._rows_read = len(pool.rhs)

    def report(self, certificate: Lemmas | None = None, tree: Tree | None = None) -> Found:
        found = Found(self._unreported, certificate)
        self._unreported = []
        return replace(found, open_leaves=tree.open_leaves, proof_size=tree.size) if tree else found


def _no_good_cuts(objective_limit: Bound, cells: int, query: Query) -> Cuts:
    """Cut off an integral solution's robots. Its decisions name the row until that has a number."""
    system = query.system
    robots = np.rint(query.point[: system.cells])
    if np.abs(query.point[: system.cells] - robots).max() > 1e-6:
        return NO_CUTS
    if (point := system.complete(robots)) is None or system.value(point) <= objective_limit:
        return NO_CUTS
    origin = KnownRow((robots > 0).tobytes())
    row = np.arange(cells), 2 * robots[:cells] - 1, int(robots[:cells].sum()) - 1, origin
    return cuts_from([row], system.variables)


def enumerate_placements(
    problem: Problem, settings: Settings, limits: Limits, best: Cells | None, most: int
) -> Iterator[Found]:
    """The placements as good as `best`, or else all. It stops at more than `most`."""
    program = Program(problem)
    system = system_of(program)
    solutions = _SolutionPool(program)
    if (row := system.impossible_row) is not None:
        yield Found([], Lemmas([row_name(program, row)], [Contradiction([(0, 1)], [])]))
        return
    if not system.cells:
        solutions.add(np.zeros(0))
        yield solutions.report(Lemmas([Row("other", 0)], [Contradiction([(0, 1)], [])]))
        return
    objective_limit, quota = NO_PLACEMENT, None
    if best is not None:
        known = Incumbent(system, Parameters(), limits, 0)
        known.submit(program.robots_of(best))
        objective_limit = known.value - 1
        if program.decisions == program.cells:
            quota = quota_of(system, int(known.value))
        solutions.add(program.robots_of(best))
        if not is_interpreting():
            _add_by_random_walk(solutions, known, most, limits)
        yield solutions.report()
    no_good = partial(_no_good_cuts, objective_limit, program.cells)
    others = Separator(no_good, When.ALWAYS, is_removable=True)
    separators = {"others": others, **AT_THE_ROOT}
    if best is None:  # tiles bound the objective, which plays no part then
        del separators["tiles"]
    bare = Parameters(bare=True)
    new_tree: Callable[..., Tree] = (
        Tree if quota is None else partial(_EnumerationTree, quota=quota)
    )
    tree = new_tree(Incumbent(system, bare, limits, 0), separators, limits, 0, objective_limit)
    with ExitStack() as stack:
        step: Callable[[], None] = tree.step
        if settings.threads > 1 or settings.scheduler:
            from placebots.mip.parallel import ParallelTree, WorkerSetup, start_workers

            workers = stack.enter_context(start_workers(settings.threads, settings.scheduler))
            step = ParallelTree(tree, workers, WorkerSetup(bare, None, separators, new_tree)).step
        yield from _search(tree, step, solutions, most)


def _search(
    tree: Tree, step: Callable[[], None], solutions: _SolutionPool, most: int
) -> Iterator[Found]:
    due = 0.0
    while tree.can_continue and len(solutions.numbers) <= most:
        if is_too_large([tree]):
            yield replace(solutions.report(), reason=TOO_LARGE)
            return
        if now() > due:
            yield solutions.report(tree=tree)
            due = now() + REPORT_SECONDS
        step()
        solutions.read(tree)
    if not tree.finished:
        yield solutions.report()
    elif isinstance(tree, _EnumerationTree) and tree.solution_leaves:
        yield solutions.report(_certificate_of_list(solutions, tree))
    else:
        yield solutions.report(certificate_of(solutions.program, tree.proof()))


def _certificate_of_list(solutions: _SolutionPool, tree: _EnumerationTree) -> Lemmas:
    """First branch on whether the robots keep to the quota.

    If they do, a leaf that fixes one placement's robots holds no other placement. If they do not,
    they break the budget, or cost too much, or exceed the bound that the top of the tree proves.
    """
    program, quota, proof = solutions.program, tree.quota, tree.proof()
    leaves = {id(each.leaf): each for each in tree.solution_leaves}
    top = []
    if quota.budget_row is None and tree.system.objective[0] > 0:
        top = proof_steps(tree.root, tree.optimum)
        top = [leaves[id(step)].bound if id(step) in leaves else step for step in top]
    written = certificate_of(program, replace(proof, steps=[*proof.steps, *top]))
    lemmas = list(written.lemmas)

    def contradiction(lemma: Lemma) -> Contradiction:
        """Between this lemma and the first split."""
        lemmas.append(lemma)
        return Contradiction([(len(lemmas) - 1, 1)], [(0, 1)])

    taken = list(zip(program.keys.tolist(), quota.takes.tolist(), strict=False))
    nodes: list[Node] = [Split(taken, quota.limit)]
    for step, node in zip(proof.steps, written.nodes, strict=False):
        if id(step) in leaves:
            nodes.append(contradiction(Row("other", solutions.add(leaves[id(step)].robots))))
        elif isinstance(node, Split):
            nodes.append(node)
        else:
            nodes.append(replace(node, assumed=[(at + 1, price) for at, price in node.assumed]))
    if quota.budget_row is not None:
        nodes.append(contradiction(row_name(program, quota.budget_row)))
    elif top:
        nodes.append(contradiction(Part(taken, written.nodes[len(proof.steps) :])))
    else:
        nodes.append(Leaf([], [(0, 1)], 1))
    return Lemmas(lemmas, nodes)


def _add_by_random_walk(
    solutions: _SolutionPool, known: Incumbent, most: int, limits: Limits
) -> None:
    """Where there are too many placements to list, a walk shows it far sooner than a tree."""
    idle = 0
    for robots in known.random_walk():
        count = len(solutions.numbers)
        if robots is not None:
            solutions.add(robots)
        idle = idle + 1 if len(solutions.numbers) == count else 0
        if idle == WALK_PATIENCE or len(solutions.numbers) > most or limits.is_out_of_time:
            return
