"""Shares the time between the parts of a board, and joins their placements and proofs."""

import math
import time
from collections.abc import Iterator

import numpy as np

from placebots.prover import duality, mincut
from placebots.prover.duality import Multipliers, Priced
from placebots.prover.first_order import FirstOrder
from placebots.prover.incumbent import WORK_AT_ONCE, Incumbent
from placebots.prover.pacing import TURN
from placebots.prover.pool import Pool
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.prover.tree import Tree
from placebots.prover.writing import Writer, refutation
from placebots.reduction.arrays import Array
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.reduction.system import Parts, two_sides, whole_system
from placebots.values.board import Board, Cells
from placebots.values.certificate import Leaf, Lemma, Lemmas, Part
from placebots.values.rules import Rules

SMALL = 2_000  # variables; a larger system first gets approximate multipliers and a long annealing
MAX_SIMPLEX = 25_000  # variables of a part that gets a tree
# Seconds that it takes to write, send and check a certificate, for each price in it.
SECONDS_PER_ROW, SECONDS_PER_PRICE = 3e-5, 4e-6
MAX_SHARP = 2**44  # a larger sum of doubles may be off by whole gains


class Search:
    def __init__(self, problem: Problem, robots: Cells | None, bound: Bound, seed: int) -> None:
        self.program = Program(problem)
        self.system = whole_system(self.program)
        self.parts = Parts(self.system)
        self.seed = seed
        self.incumbent = Incumbent(self.system, seed)
        if robots is not None:
            self.incumbent.offer(self.program.robots_of(robots))
        self.trees: dict[int, Tree] = {}
        self._known_bound = bound
        self._pool = Pool(self.system)
        rows = len(self.system.limits)
        self._multipliers = Multipliers(np.arange(rows), np.zeros(rows))
        self._part_bounds = self._bounds_by_multipliers()
        self._refutation: Lemmas | None = None  # a proof, with no tree, that nothing is legal
        if (row := self.system.impossible_row) is not None:
            self._refutation = refutation(row)

    @property
    def value(self) -> Bound:
        return self.incumbent.value

    @property
    def bound(self) -> Bound:
        """What the search can prove, as nearly as floating point tells."""
        trees = self._trees_in_proof()
        bounds = [tree.bound for tree in trees.values()]
        if NO_PLACEMENT in bounds or self._refutation is not None:
            return NO_PLACEMENT
        rest = np.delete(self._part_bounds, list(trees)).sum()
        margin = 1e-3 if abs(rest) < MAX_SHARP else 1e-9 * abs(rest)
        return min(self._known_bound, sum(bounds) + math.floor(rest + margin))

    @property
    def finished(self) -> bool:
        return self.bound <= self.value

    @property
    def nodes(self) -> int:
        return sum(tree.nodes for tree in self.trees.values())

    def placement(self) -> Cells | None:
        point = self.incumbent.point
        return None if point is None else self.program.placement(point)

    def steps(self, deadline: float) -> Iterator[None]:
        """Work until all is proved or time is out, and pause now and then."""
        for _ in self._work(deadline):
            yield
            if self.finished or time.monotonic() > deadline - self._checking_time():
                return

    def _work(self, deadline: float) -> Iterator[None]:
        system = self.system
        if self._refutation is not None:
            return
        sides = two_sides(system)
        if sides is not None and np.abs(system.gains).sum() < mincut.MAX_TOTAL:
            robots, self._multipliers = mincut.solve_by_cut(system, sides)
            self.incumbent.offer(robots)
            self._part_bounds = self._bounds_by_multipliers()
            return
        self.incumbent.start_greedily()
        yield
        if system.variables <= SMALL:
            yield from self._grow_trees(deadline)
            return
        approximate = FirstOrder(system)
        seconds = min(deadline - time.monotonic(), 1e6)
        yield from self._approximate(approximate, min(0.1 * seconds, 2e-5 * system.variables))
        if self.parts.sizes.max() <= MAX_SIMPLEX:
            yield from self._grow_trees(deadline)
            return
        yield from self._grow_trees(time.monotonic() + 0.1 * seconds)
        while (left := deadline - self._checking_time() - time.monotonic()) > 0:
            yield from self._approximate(approximate, left if left < 0.7 * seconds else left / 4)

    def _approximate(self, approximate: FirstOrder, seconds: float) -> Iterator[None]:
        """One cooling of the whole board, by turns with steps towards its LP's multipliers."""
        incumbent = self.incumbent
        incumbent.start_from_best()
        began = time.monotonic()
        turn = min(TURN, seconds / 16) / 2
        while (progress := (time.monotonic() - began) / seconds) < 1:
            if not approximate.has_converged:
                approximate.advance(time.monotonic() + turn)
                self._multipliers = approximate.multipliers
                self._part_bounds = self._bounds_by_multipliers()
                if approximate.is_infeasible:
                    self._refute_by_multipliers()
            until = time.monotonic() + turn
            while time.monotonic() < until:
                incumbent.search(WORK_AT_ONCE + 2 * self.system.variables, progress)
            yield
        incumbent.finish()
        self._join()
        yield

    def _refute_by_multipliers(self) -> None:
        values = self._multipliers.values
        ray = self._multipliers._replace(values=values / values.max())
        if leaf := duality.contradiction(self._pool, duality.root_box(self.system), ray):
            lemmas: list[Lemma] = []
            self._refutation = Lemmas(lemmas, [Writer(lemmas, self._pool).leaf(leaf)])

    def _grow_trees(self, deadline: float) -> Iterator[None]:
        """Give each part turns, the smallest first, until all are finished."""
        sizes = self.parts.sizes
        labels = np.argsort(sizes, kind="stable").tolist()
        unfinished = [label for label in labels if 0 < sizes[label] <= MAX_SIMPLEX]
        reported = time.monotonic()
        while unfinished and time.monotonic() < deadline:
            for label in unfinished:
                if label not in self.trees:
                    self.trees[label] = self._new_tree(label)
                self.trees[label].advance(time.monotonic() + TURN, deadline)
                if self.trees[label].bound == NO_PLACEMENT or time.monotonic() > deadline:
                    unfinished = []
                    break
                if time.monotonic() > reported + TURN:
                    self._join()
                    yield
                    reported = time.monotonic()
            unfinished = [label for label in unfinished if not self.trees[label].finished]
        self._join()
        yield

    def _new_tree(self, label: int) -> Tree:
        part = self.parts.part(label)
        incumbent = Incumbent(part, self.seed)
        if (point := self.incumbent.point) is not None:
            incumbent.offer(point[part.columns[: part.cells]])
        return Tree(incumbent)

    def _join(self) -> None:
        """Take the best placement of each part."""
        known = self.incumbent.point
        point = np.zeros(self.system.variables, np.int64) if known is None else known.copy()
        for tree in self.trees.values():
            columns = tree.system.columns
            known_value = NO_PLACEMENT if known is None else tree.system.value(known[columns])
            if tree.incumbent.point is not None and tree.incumbent.value > known_value:
                point[columns] = tree.incumbent.point
        self.incumbent.offer(point[: self.system.cells])

    def _bounds_by_multipliers(self) -> Array:
        """What the multipliers of the whole system prove for each part."""
        system, values = self.system, self._multipliers.values
        left = system.gains.astype(float) - system.charge(values)
        kept = np.where(system.pinned, left, left.clip(0))
        paid = np.bincount(self.parts.of_row, values * system.limits, self.parts.count)
        return paid + np.bincount(self.parts.of_variable, kept, self.parts.count)

    def _trees_in_proof(self) -> dict[int, Tree]:
        return {
            label: tree
            for label, tree in self.trees.items()
            if tree.finished or tree.bound <= self._part_bounds[label]
        }

    def _checking_time(self) -> float:
        rows = np.count_nonzero(self._multipliers.values)
        prices = sum(tree.prices for tree in self.trees.values())
        return SECONDS_PER_ROW * rows + SECONDS_PER_PRICE * prices

    def certificate(self) -> tuple[Bound, Lemmas]:
        """Each tree is a lemma about its part. One leaf adds them up, and prices the rest."""
        if self._refutation is not None:
            return NO_PLACEMENT, self._refutation
        lemmas: list[Lemma] = []
        trees = self._trees_in_proof()
        for tree in trees.values():
            if tree.bound == NO_PLACEMENT or tree.system.variables == self.system.variables:
                nodes = Writer(lemmas, tree.pool).tree(tree.root, tree.bound)
                return tree.bound, Lemmas(lemmas, nodes)
        rest = self._leaf_without(list(trees))
        prices = list(Writer(lemmas, self._pool).leaf(rest).prices)
        bound = rest.bound
        for tree in trees.values():
            writer = Writer(lemmas, tree.pool)
            lemmas.append(Part(writer.objective(), writer.tree(tree.root, tree.bound)))
            prices.append((len(lemmas) - 1, rest.denominator))
            bound += tree.bound
        return bound, Lemmas(lemmas, [Leaf(prices, [], rest.denominator)])

    def _leaf_without(self, labels: list[int]) -> Priced:
        """The multipliers' bound on all other parts."""
        values = np.where(np.isin(self.parts.of_row, labels), 0, self._multipliers.values)
        box = duality.root_box(self.system)
        left_out = np.flatnonzero(np.isin(self.parts.of_variable, labels))
        box.lower[left_out] = box.upper[left_out] = 0
        slack = math.inf if (values == np.rint(values)).all() else 0.01
        return duality.priced(self._pool, box, self._multipliers._replace(values=values), slack)


def rehearse() -> None:
    board = Board(3, 3, b"*ooo*oooo")
    for rules in (Rules("queen"), Rules("queen", goal="guard")):
        search = Search(Problem(board, rules), None, math.inf, 0)
        search.incumbent.start_greedily()
        search.incumbent.search(1, 0)
        FirstOrder(search.system).advance(0)
        separator = Tree(search.incumbent).separator
        halves = np.full(search.system.matrix.shape[1], 0.5)
        for point in (halves, 0 * halves):
            separator.cut_off(point, with_new_cuts=True)
