"""Enumerate all optimal (or all legal) placements, with a proof that there is no other.

The certificate may cite a no-good row against each listed placement, so every leaf is pruned. That
row enters the LP as a lazy constraint, or backtracking cites it once all robots are fixed.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from placebots.arrays import Array
from placebots.certify.certificate import (
    MAX_SIZE,
    TOO_LARGE,
    certificate_of,
    is_too_large,
    row_name,
    system_of,
)
from placebots.certify.updates import read_parameters
from placebots.jit import is_interpreting
from placebots.limits import Limits, now
from placebots.mip import backtracking
from placebots.mip.cutpool import (
    NO_CUTS,
    Cuts,
    KnownRow,
    cuts_from,
)
from placebots.mip.hybrid import HybridTree
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import Parameters
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.system import NO_PLACEMENT, Bound
from placebots.mip.tree import Tree
from placebots.model.board import Cells
from placebots.model.certificate import (
    Contradiction,
    Lemmas,
    Row,
)
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program

WALK_PATIENCE = 20  # samples that find nothing new
WALK_DELAY = 0.15  # work, in which backtracking may take over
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
        self._unmirrored: list[Array] = []
        self._rows_read = 0

    def add(self, robots: Array) -> int:
        placement = self.program.placement(robots)
        if placement.packed not in self.numbers:  # whatever its assignment
            self.numbers[placement.packed] = len(self.numbers)
            self._unreported.append(placement)
            self._unmirrored.append(robots[: self.program.decisions] > 0)
        return self.numbers[placement.packed]

    def read(self, tree: HybridTree, most: int) -> None:
        """Add the placements that the tree has met, and their images under its symmetries."""
        while tree.solutions:
            self.add(tree.solutions.pop())
        pool = tree.pool
        for row in range(max(self._rows_read, pool.model_rows), len(pool.rhs)):
            if isinstance(origin := pool.origins[row], KnownRow) and isinstance(origin.name, bytes):
                number = self.add(np.frombuffer(origin.name, bool))
                pool.origins[row] = KnownRow(Row("other", number))
        self._rows_read = len(pool.rhs)
        while self._unmirrored and len(self.numbers) <= most:
            for image in self._unmirrored.pop()[tree.group.generators[:, : tree.system.cells]]:
                self.add(image)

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
    objective_limit = NO_PLACEMENT
    walks: list[Callable[[], None]] = []
    if best is not None:
        known = Incumbent(system, Parameters(), limits, 0)
        known.submit(program.robots_of(best))
        objective_limit = known.value - 1
        solutions.add(program.robots_of(best))
        if not is_interpreting():
            walks.append(partial(_add_by_random_walk, solutions, known, most, limits))
        if walks and not backtracking.fits(system):  # or else that gets its chance first
            walks.pop()()
        yield solutions.report()
    no_good = partial(_no_good_cuts, objective_limit, program.cells)
    others = Separator(no_good, When.ALWAYS, is_removable=True)
    separators = {"others": others, **AT_THE_ROOT}
    if best is None:  # tiles bound the objective, which plays no part then
        del separators["tiles"]
    bare = Parameters(bare=True)
    parameters = read_parameters(settings)
    if most * program.cells > MAX_SIZE / 2:  # the verifier maps the row against each placement
        parameters = replace(parameters, symmetry=False)
    new_tree = partial(HybridTree, parameters=parameters, robots=program.cells)
    tree = new_tree(Incumbent(system, bare, limits, 0), separators, limits, 0, objective_limit)
    with ExitStack() as stack:
        step: Callable[[], None] = tree.step
        if settings.threads > 1 or settings.scheduler:
            from placebots.mip.parallel import ParallelTree, WorkerSetup, start_workers

            workers = stack.enter_context(start_workers(settings.threads, settings.scheduler))
            step = ParallelTree(tree, workers, WorkerSetup(bare, None, separators, new_tree)).step
        walks_at = limits.work + WALK_DELAY

        def step_or_walk() -> None:
            is_due = walks and limits.work > walks_at and not tree.backtracks
            (walks.pop() if is_due else step)()

        yield from _search(tree, step_or_walk, solutions, most)


def _search(
    tree: HybridTree, step: Callable[[], None], solutions: _SolutionPool, most: int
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
        solutions.read(tree, most)
    if not tree.finished or len(solutions.numbers) > most:
        yield solutions.report()
    else:
        yield solutions.report(certificate_of(solutions.program, tree.proof(), solutions.numbers))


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
