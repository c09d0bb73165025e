"""The initial heuristic and bound: a greedy placement, and dual ascent. Neither solves an LP.

Along lines, a maximal packing of the blocks is legal and watches every cell. It takes linear time
and no NumPy. Where it does not serve, `GreedyCover` queries the sight of a few cells at a time.
A cell is `row * cols + col` here, and `gain` is its integer objective coefficient.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from placebots.certify.cover import cover_of
from placebots.graph.matching import push_relabel
from placebots.model.board import Cells
from placebots.model.certificate import (
    NO_PRICES,
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Leaf,
    Lemma,
    Lemmas,
    Row,
)
from placebots.model.tables import by_index
from placebots.problem import Problem
from placebots.problem.bipartite import Graph, bipartite

if TYPE_CHECKING:
    from placebots.arrays import Array
    from placebots.problem.sight_index import SightIndex

CANDIDATES = 16  # sites that the greedy cover compares for each robot
SHARED_CANDIDATES = 400  # further ones, divided among the robots of a budget
DENOMINATOR = 840  # of fractional duals; every number up to 8 divides it


def initial_heuristic(problem: Problem) -> "GreedyPacking | GreedyCover | None":
    """Either gives a `placement`, the `value` of any, and a `bound` with its certificate."""
    if problem.rules.goal == "custom" or problem.rules.objective is not None:
        return None
    is_uniform = problem.rules.demand is None and problem.rules.sites is None
    packing_serves = problem.has_lines and (is_uniform or not problem.goal.needs_watchers)
    return GreedyPacking(problem) if packing_serves else GreedyCover(problem)


class GreedyPacking:
    """A maximal packing of the blocks, and bounds from matchings and greedy covers."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.cols = problem.board.cols
        self.pins = {row * self.cols + col for row, col in problem.board.pins}

    @cached_property
    def gain(self) -> dict[int, int]:
        """It is 0 on a cell that is no site."""
        is_site = by_index(self.problem.rules.sites, self.problem.board)
        gains = zip(self.problem.indexes, self.problem.gains.amounts, strict=True)
        return {cell: gain * is_site[cell] for cell, gain in gains}

    @cached_property
    def _by_direction(self) -> dict[str, list[list[int]]]:
        return {name: list(blocks) for name, blocks in self.problem.visibility.blocks().items()}

    @cached_property
    def blocks(self) -> list[list[int]]:
        return list(chain.from_iterable(self._by_direction.values()))

    @cached_property
    def directions(self) -> list[str]:
        return [name for name, blocks in self._by_direction.items() for _ in blocks]

    @cached_property
    def blocks_at(self) -> dict[int, list[int]]:
        """For each cell, the numbers of its blocks."""
        found: dict[int, list[int]] = defaultdict(list)
        for number, block in enumerate(self.blocks):
            for cell in block:
                found[cell].append(number)
        return found

    def placement(self) -> Cells | None:
        """The pins, then each cell that has room, by falling gain. None if that is not legal."""
        if _has_side_rows(self.problem):
            return None
        must_watch, budget = self.problem.goal.watches_every_cell, self.problem.rules.budget
        cells = sorted(self.gain, key=self.gain.__getitem__, reverse=True)
        robots = self._packed(cell for cell in cells if must_watch or self.gain[cell] > 0)
        if budget is not None and len(robots) > budget:
            if must_watch or len(self.pins) > budget:
                return None
            del robots[budget:]
        return Cells.at(robots, self.cols)

    def _packed(self, cells: Iterable[int]) -> list[int]:
        robots = sorted(self.pins)
        blocks_at = self.blocks_at
        load = Counter(block for pin in robots for block in blocks_at[pin])
        room = self.problem.rules.per_block
        full = {block for block, held in load.items() if held >= room}
        for cell in cells:
            if full.isdisjoint(blocks_at[cell]) and cell not in self.pins:
                robots.append(cell)
                for block in blocks_at[cell]:
                    load[block] += 1
                    if load[block] == room:
                        full.add(block)
        return robots

    def value(self, robots: Cells) -> int:
        counted: Iterable[int] = robots.indexes
        if self.problem.goal.counts_watched_cells:
            held = {block for robot in robots.indexes for block in self.blocks_at[robot]}
            counted = set(chain.from_iterable(self.blocks[block] for block in held))
        return sum(self.gain[cell] for cell in counted)

    def bound(self) -> tuple[int, Certificate]:
        goal, rules = self.problem.goal, self.problem.rules
        if goal.counts_watched_cells:
            return sum(self.gain.values()), NO_PRICES
        if goal.watches_every_cell:
            bounds = map(self._bound_by_shares, self._independent_cells())
            return min(bounds, key=lambda found: found[0])
        if rules.laser_reach == 1 or self.problem.board.edges is not None:
            return self._dual_ascent(self._greedy_cliques())
        covers = [_smallest_cover(graph) for graph in self._graphs()]
        if not covers:
            return self._bound_by_blocks(self._greedy_cover())
        cover = min(covers, key=_size)
        if rules.weights is None and rules.per_block == 1 and not self.pins:
            nowhere = dict.fromkeys(rules.directions, Cells(b"", self.cols))
            return _size(cover), Cover({**nowhere, **cover.starts})
        return self._bound_by_blocks(self._blocks_of(cover))

    def _graphs(self) -> list[Graph]:
        """The graphs of the directions, taken two at a time. Each relaxes the problem."""
        rules = self.problem.rules
        if rules.laser_reach is not None:
            return []
        directions = list(rules.directions.items())
        pairs = (dict(directions[at : at + 2]) for at in range(0, len(directions), 2))
        return [bipartite(self.problem.board, pair, rules.wrap) for pair in pairs]

    def _blocks_of(self, cover: Cover) -> list[int]:
        return [
            block
            for direction, starts in cover.starts.items()
            for cell in starts.indexes
            for block in self.blocks_at[cell]
            if self.directions[block] == direction
        ]

    def _greedy_cover(self) -> list[int]:
        """For each uncovered cell in turn, its block with the most uncovered cells."""
        cover = []
        left = set(self.gain)
        for cell in self.gain:
            if cell in left:
                blocks = self.blocks_at[cell]
                cover.append(max(blocks, key=lambda b: len(left.intersection(self.blocks[b]))))
                left.difference_update(self.blocks[cover[-1]])
        return cover

    def _seen_from(self, cell: int) -> set[int]:
        if self.problem.board.edges is not None:  # its blocks take long to find
            return {cell, *self.problem.board.neighbours[cell]}
        return set(chain.from_iterable(self.blocks[block] for block in self.blocks_at[cell]))

    def _greedy_cliques(self) -> Iterator[tuple[Lemma, list[int]]]:
        """At reach 1 a block is only a pair, where a king's clique has four cells."""
        left = set(self.gain)
        for first in self.gain:
            candidates = self._seen_from(first) & left if first in left else set()
            clique = []
            while candidates:
                clique.append(cell := min(candidates))
                candidates &= self._seen_from(cell) - {cell}
            left.difference_update(clique)
            if len(clique) > 1:
                yield Clique([divmod(cell, self.cols) for cell in clique]), clique

    def _bound_by_blocks(self, cover: list[int]) -> tuple[int, Lemmas]:
        return self._dual_ascent(
            (Row(self.directions[b], divmod(self.blocks[b][0], self.cols)), self.blocks[b])
            for b in cover
        )

    def _dual_ascent(self, groups: Iterable[tuple[Lemma, list[int]]]) -> tuple[int, Lemmas]:
        """Each packing row in turn gets as its dual the largest reduced gain of its cells."""
        reduced = dict(self.gain)
        lemmas = []
        duals = []
        for lemma, cells in groups:
            if (dual := max(reduced[cell] for cell in cells)) > 0:
                lemmas.append(lemma)
                duals.append(dual)
                for cell in cells:
                    reduced[cell] -= dual
        bound = self.problem.rules.per_block * sum(duals) + self._box_bound(reduced)
        return bound, Lemmas(lemmas, [Leaf(list(enumerate(duals)), [], 1)])

    def _independent_cells(self) -> Iterator[list[int]]:
        """Cells that share no block; and at reach 1 also cells that share no watcher."""
        graphs = self._graphs()
        if len(graphs) == 1:
            yield list(graphs[0].placement(push_relabel(graphs[0])).indexes)
        else:
            yield self._packed(self.gain)
        if self.problem.rules.laser_reach == 1:
            chosen = []
            watchers: set[int] = set()
            for cell in self.gain:
                if cell not in watchers and watchers.isdisjoint(sight := self._seen_from(cell)):
                    chosen.append(cell)
                    watchers |= sight
            yield chosen

    def _bound_by_shares(self, chosen: list[int]) -> tuple[int, Lemmas]:
        """Duals for these cells' guard rows: each site shares its cost among those that it sees."""
        pinned = {block for pin in self.pins for block in self.blocks_at[pin]}
        chosen = [cell for cell in chosen if pinned.isdisjoint(self.blocks_at[cell])]
        sights = list(map(self._seen_from, chosen))
        watched = Counter(chain.from_iterable(sights))
        reduced = {cell: gain * DENOMINATOR for cell, gain in self.gain.items()}
        share = {cell: max(0, -reduced[cell] // count) for cell, count in watched.items()}
        duals = [min(map(share.__getitem__, sight)) for sight in sights]
        for sight, dual in zip(sights, duals, strict=True):
            for cell in sight:
                reduced[cell] += dual
        bound = (self._box_bound(reduced) - sum(duals)) // DENOMINATOR
        rows = [Row("guard", divmod(cell, self.cols)) for cell in chosen]
        return bound, Lemmas(rows, [Leaf(list(enumerate(duals)), [], DENOMINATOR)])

    def _box_bound(self, reduced: dict[int, int]) -> int:
        """The most that these reduced gains give under the variables' bounds alone."""
        return sum(gain for cell, gain in reduced.items() if gain > 0 or cell in self.pins)


def _has_side_rows(problem: Problem) -> bool:
    """Regions, clues and constraints, which no greedy rule here heeds."""
    return bool(problem.rules.regions or problem.board.clues or problem.rules.constraints)


def _smallest_cover(graph: Graph) -> Cover:
    cover = cover_of(graph, graph.placement(push_relabel(graph)))
    assert cover is not None  # the matching is a largest one
    return cover


def _size(cover: Cover) -> int:
    return sum(map(len, cover.starts.values()))


class GreedyCover:
    """Greedy multicover over sampled sites, for any sight, demand and sites."""

    def __init__(self, problem: Problem, sight: "SightIndex | None" = None) -> None:
        import numpy as np

        from placebots.problem.sight_index import SightIndex

        self.problem = problem
        self.sight = sight or SightIndex(problem)
        self.gain = self.sight.gains()
        if problem.goal.counts_watched_cells:
            self.gain[self.sight.demand == 0] = 0
        self.pins = list(Cells.of(problem.board.pins, problem.board.cols).indexes)
        self.random = np.random.default_rng(0)
        self.witnesses: list[int] = []  # the cells whose guard rows made the greedy rule add robots

    def _start_from(self, robots: Iterable[int]) -> None:
        self.robots: list[int] = []
        self.lacking = self.sight.demand.astype("float32")  # watchers; negative for a surplus
        self.is_free = self.sight.is_site.copy()
        for robot in robots:
            if self.is_free[robot]:
                self._place(robot)

    def _place(self, robot: int) -> None:
        self.robots.append(robot)
        self.sight.add(self.lacking, robot, -1)
        taken = self.sight.seen_from(robot) if self.problem.goal.forbids_hits else robot
        self.is_free[taken] = False

    def _remove(self, robot: int) -> None:
        self.robots.remove(robot)
        self.sight.add(self.lacking, robot, 1)
        self.is_free[robot] = True

    def placement(self, start: Sequence[int] = ()) -> Cells | None:
        """The pins, those of `start` that fit, then greedy choices. None if that is not legal."""
        goal, rules = self.problem.goal, self.problem.rules
        self._start_from([*self.pins, *start])
        self.witnesses = []
        if goal.watches_every_cell:
            self._watch_all()
        elif goal.counts_watched_cells:
            self._watch_most(rules.budget or 0)
        else:
            self._pack()
        is_short = goal.watches_every_cell and (self.lacking > 0).any()
        is_too_many = rules.budget is not None and len(self.robots) > rules.budget
        if is_short or is_too_many or _has_side_rows(self.problem):
            return None
        return Cells.at(sorted(self.robots), self.problem.board.cols)

    def _pack(self) -> None:
        for cell in (-self.gain).argsort(kind="stable").tolist():
            if self.gain[cell] <= 0 or len(self.robots) == self.problem.rules.budget:
                break
            if self.is_free[cell]:
                self._place(cell)

    def _watch_all(self) -> None:
        """Give each cell that lacks a watcher the one that serves most others for its cost."""
        from placebots.problem.sight_index import positive

        for cell in positive(self.lacking):
            self.witnesses.append(cell)
            sites = self.sight.watchers_of(cell)
            while self.lacking[cell] > 0 and len(sites := sites[self.is_free[sites]]):
                self._place(max(self._sample(sites, CANDIDATES), key=self._served_per_cost))
        for robot in self.robots[len(self.pins) :]:
            if self.gain[robot] < 0:
                is_needed = self.sight.add(self.lacking, robot, 1)
                self.sight.add(self.lacking, robot, -1)
                if not is_needed:
                    self._remove(robot)

    def _served_per_cost(self, site: int) -> float:
        return self.sight.add(self.lacking, site, 0) / max(-float(self.gain[site]), 1e-9)

    def _watch_most(self, budget: int) -> None:
        worth = self.gain.astype(float)

        def progress(site: int) -> float:
            seen = self.sight.seen_from(site)
            seen = seen[self.lacking[seen] > 0]
            return float((worth[seen] / self.lacking[seen]).sum())

        sites = self.is_free.nonzero()[0]
        while len(self.robots) < budget and len(sites := sites[self.is_free[sites]]):
            if not (self.lacking > 0).any():
                break
            count = CANDIDATES + SHARED_CANDIDATES // budget
            self._place(max(self._sample(sites, count), key=progress))

    def _sample(self, sites: "Array", count: int) -> list[int]:
        if len(sites) > count:
            sites = sites[self.random.integers(len(sites), size=count)]
        chosen: list[int] = sites.tolist()
        return chosen

    def value(self, robots: Cells) -> int:
        if not self.problem.goal.counts_watched_cells:
            return int(self.gain[list(robots.indexes)].sum())
        lacking = self.sight.demand.astype("float32")
        for robot in robots.indexes:
            self.sight.add(lacking, robot, -1)
        return int(self.gain[lacking <= 0].sum())

    def bound(self) -> tuple[int | float, Certificate]:
        """Dual ascent on the witnesses' guard rows, shortest first. -inf means infeasible."""
        goal, sight = self.problem.goal, self.sight
        if goal.counts_watched_cells:
            return int(self.gain.sum()), NO_PRICES
        if self.problem.board.edges is not None and not goal.needs_watchers:
            return GreedyPacking(self.problem).bound()
        reduced = self.gain * sight.is_site
        if not goal.watches_every_cell:
            return self._box_bound(reduced), NO_PRICES
        if not self.witnesses:
            self.placement()
        if (self.lacking > 0).any() and (cell := next(sight.unmeetable(), None)) is not None:
            return -math.inf, Lemmas([self._guard_row(cell)], [Contradiction([(0, 1)], [])])
        rows, duals, paid = [], [], 0
        views = [(sight.watchers_of(cell), cell) for cell in self.witnesses]
        for sites, cell in sorted(views, key=lambda view: len(view[0])):
            if (dual := -int(reduced[sites].max())) > 0:
                reduced[sites] += dual
                paid += dual * int(sight.demand[cell])
                rows.append(self._guard_row(cell))
                duals.append(dual)
        return self._box_bound(reduced) - paid, Lemmas(rows, [Leaf(list(enumerate(duals)), [], 1)])

    def _guard_row(self, cell: int) -> Row:
        return Row("guard", divmod(cell, self.problem.board.cols))

    def _box_bound(self, reduced: "Array") -> int:
        return int(reduced[reduced > 0].sum()) + sum(min(0, int(reduced[pin])) for pin in self.pins)
