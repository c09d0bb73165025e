"""A first placement and a first bound, in one pass each, with no solver and no compiled code."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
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
    Cover,
    Leaf,
    Lemma,
    Lemmas,
    Row,
)
from placebots.model.tables import by_index
from placebots.problem import Problem
from placebots.problem.bipartite import Graph, bipartite
from placebots.problem.blocks import blocks_of

if TYPE_CHECKING:
    from placebots.certify.initial_sight import FirstWatchers


class Cheap:
    """A cell is `row * cols + col` here, and a block is its number."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.cols = problem.board.cols
        self.pins = {row * self.cols + col for row, col in problem.board.pins}

    @cached_property
    def _by_views(self) -> "FirstWatchers | None":
        """What stands in where blocks do not tell whether a cell is watched enough."""
        rules = self.problem.rules
        has_tables = rules.demand is not None or rules.sites is not None
        if not (rules.is_sensor or (has_tables and self.problem.goal.needs_watchers)):
            return None
        from placebots.certify.initial_sight import FirstWatchers

        return FirstWatchers(self.problem)

    @cached_property
    def gain(self) -> dict[int, int]:
        """No robot stands on a cell that is no site, so nothing is gained there."""
        is_site = by_index(self.problem.rules.sites, self.problem.board)
        gains = zip(self.problem.indexes, self.problem.gains.amounts, strict=True)
        return {cell: gain * is_site[cell] for cell, gain in gains}

    @cached_property
    def blocks(self) -> list[list[int]]:
        return list(chain.from_iterable(self._blocks_by_direction.values()))

    @cached_property
    def directions(self) -> list[str]:
        return [name for name, blocks in self._blocks_by_direction.items() for _ in blocks]

    @cached_property
    def _blocks_by_direction(self) -> dict[str, list[list[int]]]:
        reach = self.problem.rules.laser_reach
        return {name: list(blocks_of(runs, reach)) for name, runs in self.problem.runs.items()}

    @cached_property
    def blocks_at(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for number, block in enumerate(self.blocks):
            for cell in block:
                found[cell].append(number)
        return found

    def placement(self) -> Cells | None:
        """The pins, then each cell that has room, the most gainful first. None if that fails."""
        problem, rules = self.problem, self.problem.rules
        if self._by_views is not None:
            return self._by_views.placement()
        if rules.regions or problem.board.clues:
            return None
        must_watch = problem.goal.watches_every_cell
        cells = sorted(self.gain, key=self.gain.__getitem__, reverse=True)
        robots = self._packed(cell for cell in cells if must_watch or self.gain[cell] > 0)
        if rules.budget is not None and len(robots) > rules.budget:
            if must_watch or len(self.pins) > rules.budget:
                return None
            del robots[rules.budget :]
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
        if self._by_views is not None:
            return self._by_views.value(robots)
        counted: Iterable[int] = robots.indexes
        if self.problem.goal.counts_watched_cells:
            held = {block for robot in robots.indexes for block in self.blocks_at[robot]}
            counted = set(chain.from_iterable(self.blocks[block] for block in held))
        return sum(self.gain[cell] for cell in counted)

    def bound(self) -> tuple[int | float, Certificate]:
        """A bound on the gain, and its proof. It is minus infinity if no placement is legal."""
        if self._by_views is not None:
            return self._by_views.bound()
        goal = self.problem.goal
        if goal.counts_watched_cells:
            return sum(self.gain.values()), NO_PRICES
        if goal.watches_every_cell:
            bounds = map(self._bound_by_guard_rows, self._cells_far_apart())
            return min(bounds, key=lambda found: found[0])
        if self.problem.rules.laser_reach == 1:
            return self._bound_by_groups(self._greedy_cliques())
        covers = [_smallest_cover(graph) for graph in self._graphs()]
        if not covers:
            return self._bound_by_blocks(self._greedy_cover())
        cover = min(covers, key=_size)
        rules = self.problem.rules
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
        """For each cell that is still bare, its block with the most such cells."""
        cover = []
        bare = set(self.gain)
        for cell in self.gain:
            if cell in bare:
                blocks = self.blocks_at[cell]
                cover.append(max(blocks, key=lambda b: len(bare.intersection(self.blocks[b]))))
                bare.difference_update(self.blocks[cover[-1]])
        return cover

    def _sight(self, cell: int) -> set[int]:
        return set(chain.from_iterable(self.blocks[block] for block in self.blocks_at[cell]))

    def _greedy_cliques(self) -> Iterator[tuple[Lemma, list[int]]]:
        """At reach 1 a block is only a pair, where a king's clique has four cells."""
        bare = set(self.gain)
        for first in self.gain:
            joining = self._sight(first) & bare if first in bare else set()
            clique = []
            while joining:
                clique.append(cell := min(joining))
                joining &= self._sight(cell) - {cell}
            bare.difference_update(clique)
            if len(clique) > 1:
                yield Clique([divmod(cell, self.cols) for cell in clique]), clique

    def _bound_by_blocks(self, cover: list[int]) -> tuple[int, Lemmas]:
        return self._bound_by_groups(
            (Row(self.directions[b], divmod(self.blocks[b][0], self.cols)), self.blocks[b])
            for b in cover
        )

    def _bound_by_groups(self, groups: Iterable[tuple[Lemma, list[int]]]) -> tuple[int, Lemmas]:
        """Each group's price is the most gain that earlier ones have left on a cell of it."""
        left = dict(self.gain)
        lemmas = []
        prices = []
        for lemma, cells in groups:
            if (price := max(left[cell] for cell in cells)) > 0:
                lemmas.append(lemma)
                prices.append(price)
                for cell in cells:
                    left[cell] -= price
        bound = self.problem.rules.per_block * sum(prices) + self._most(left)
        return bound, Lemmas(lemmas, [Leaf(list(enumerate(prices)), [], 1)])

    def _cells_far_apart(self) -> Iterator[list[int]]:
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
                if cell not in watchers and watchers.isdisjoint(sight := self._sight(cell)):
                    chosen.append(cell)
                    watchers |= sight
            yield chosen

    def _bound_by_guard_rows(self, chosen: list[int]) -> tuple[int, Lemmas]:
        """Each of these cells needs a watcher, and no robot watches many of them."""
        pinned = {block for pin in self.pins for block in self.blocks_at[pin]}
        chosen = [cell for cell in chosen if pinned.isdisjoint(self.blocks_at[cell])]
        sights = list(map(self._sight, chosen))
        watched = Counter(chain.from_iterable(sights))
        denominator = 840  # which the usual numbers of watched cells divide
        left = {cell: gain * denominator for cell, gain in self.gain.items()}
        share = {cell: max(0, -left[cell] // count) for cell, count in watched.items()}
        prices = [min(map(share.__getitem__, sight)) for sight in sights]
        for sight, price in zip(sights, prices, strict=True):
            for cell in sight:
                left[cell] += price
        bound = (self._most(left) - sum(prices)) // denominator
        rows = [Row("guard", divmod(cell, self.cols)) for cell in chosen]
        return bound, Lemmas(rows, [Leaf(list(enumerate(prices)), [], denominator)])

    def _most(self, left: dict[int, int]) -> int:
        return sum(gain for cell, gain in left.items() if gain > 0 or cell in self.pins)


def _smallest_cover(graph: Graph) -> Cover:
    cover = cover_of(graph, graph.placement(push_relabel(graph)))
    assert cover is not None  # the matching is a largest one
    return cover


def _size(cover: Cover) -> int:
    return sum(map(len, cover.starts.values()))
