"""Blocks and watchers as arrays, for either kind of sight. A cell is `row * cols + col` here."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, entries, incidence, ones, whole_numbers
from placebots.model.tables import by_index
from placebots.problem import Problem
from placebots.problem.sight import TableSight

if TYPE_CHECKING:
    from placebots.problem.shadows import ShadowCaster

QUERY_COST, SPAN_COST = 700, 6  # of one query of a table and of a span in it, as so many cells
MOST_COUNTED = 25_000  # sites whose views are all added up
MOST_KEPT = 10_000_000  # spans
CHUNK = 4096


class SightIndex:
    """`demand` and `is_site` have an entry for each cell of the board."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        board, rules = problem.board, problem.rules
        self.demand = np.frombuffer(by_index(rules.demand, board), np.uint8).astype(np.int16)
        self.is_site = np.frombuffer(by_index(rules.sites, board), bool)
        self.looked_at = 0  # the work spent on queries of a table, in cells
        self._views: dict[int, Array] = {}  # the spans of some sites
        self._room = MOST_KEPT

    def gains(self) -> Array:
        """Each open cell's integer objective coefficient, and 0 for the others."""
        problem = self.problem
        is_open = np.frombuffer(by_index(None, problem.board), bool)
        if problem.rules.weights is None and problem.rules.objective is None:
            return np.where(is_open, problem.goal.sense, 0)  # with no list of a plan's pixels
        amounts = whole_numbers(problem.gains.amounts)
        gains = np.zeros(len(is_open), amounts.dtype)
        gains[is_open] = amounts
        return gains

    @property
    def is_by_blocks(self) -> bool:
        """Whether a cell's watchers are best counted through its blocks."""
        problem = self.problem
        if problem.board.edges is None or not isinstance(sight := problem.visibility, TableSight):
            return problem.has_lines
        return problem.rules.sites is None and sight.has_long_blocks

    @cached_property
    def blocks(self) -> dict[str, Matrix]:
        """For each direction, a row for each block that the problem's rows need: its cells."""
        problem, width = self.problem, len(self.demand)
        if not (self.is_by_blocks or problem.goal.forbids_hits):
            return {"sight": incidence([], width)}
        if (
            isinstance(sight := problem.visibility, TableSight)
            or problem.rules.laser_reach is not None
        ):
            found = {name: incidence(list(each), width) for name, each in sight.blocks().items()}
        else:  # the runs are the blocks, and are in compressed rows already
            runs = sight.runs.items()
            found = {name: ones(np.asarray(each.cell), each.start, width) for name, each in runs}
        if problem.rules.sites is None or not problem.has_lines:  # a clique is known by its number
            return found
        return {name: blocks[blocks @ self.is_site > 0] for name, blocks in found.items()}

    @cached_property
    def _all_blocks(self) -> Matrix:
        return sparse.vstack(list(self.blocks.values()), format="csr")

    @cached_property
    def blocks_at(self) -> Matrix:
        """A row for each cell: its blocks."""
        return self._all_blocks.T.tocsr()

    @cached_property
    def caster(self) -> "ShadowCaster":
        """Of a sensor."""
        from placebots.problem.shadows import ShadowCaster

        return ShadowCaster(self.problem.board, self.problem.rules.squared_reach)

    @cached_property
    def _open_cells(self) -> Callable[[int], Array]:
        return self.caster.among(self.caster.is_open)

    @cached_property
    def _sites(self) -> Callable[[int], Array]:
        return self.caster.among(self.is_site)

    def _counted(self, seen: Array) -> Array:
        self.looked_at += QUERY_COST + len(seen)
        return seen

    def seen_from(self, cell: int) -> Array:
        """The open cells that a robot on this site holds or hits, each once."""
        if self.problem.rules.is_sensor:
            return self._counted(self._open_cells(cell))
        if isinstance(sight := self.problem.visibility, TableSight):
            return self._counted(sight.seen_from(cell))
        blocks = [entries(self._all_blocks, block) for block in entries(self.blocks_at, cell)]
        return np.unique(np.concatenate([[cell], *blocks]))

    def add(self, values: Array, cell: int, amount: float) -> int:
        """Add to the float32 values of all that the cell sees, and count those then above 0.

        The value of a cell that is not open may change too.
        """
        if not self.problem.rules.is_sensor:
            values[seen := self.seen_from(cell)] += amount
            return int(np.count_nonzero(values[seen] > 0))
        from placebots.problem.shadows import add_within

        if (spans := self._views.get(cell)) is None:
            spans = self.caster.spans(cell)
            if self.is_site[cell] and self._room > 0:
                self._views[cell] = spans.copy()
                self._room -= len(spans) + 20
        self.looked_at += QUERY_COST + SPAN_COST * len(spans)
        return add_within(spans, values, float(amount))

    def watchers_of(self, cell: int) -> Array:
        """The sites from which a robot holds or hits the cell."""
        if self.problem.rules.is_sensor:
            return self._counted(self._sites(cell))
        seen = self.seen_from(cell)
        return seen if self.problem.rules.sites is None else seen[self.is_site[seen]]

    def watcher_counts(self) -> Array | None:
        """For each open cell, how many sites watch it. None if there are too many sites."""
        if len(sites := np.flatnonzero(self.is_site)) > MOST_COUNTED:
            return None
        counts = np.zeros(len(self.demand), np.float32)
        for site in sites.tolist():
            self.add(counts, site, 1)
        return counts

    def unmeetable(self, lacking: Array | None = None) -> Iterator[int]:
        """The cells whose demand is more than the sites that watch them.

        `lacking` is at first each cell's demand, less its own site. At 0 the cell is skipped.
        """
        # The sites of one cell serve many others, which then need no query of their own.
        lacking = self.demand.astype(np.float32) - self.is_site if lacking is None else lacking
        is_counted = np.zeros(len(lacking), bool)
        random = np.random.default_rng(0)
        for cell in positive(lacking):
            sites = self.watchers_of(cell)
            if len(sites) < self.demand[cell]:
                yield cell
                continue
            fresh = sites[~is_counted[sites] & (sites != cell)]
            for site in random.choice(fresh, int(lacking[cell]), replace=False):
                is_counted[site] = True
                self.add(lacking, site, -1)
                lacking[site] += 1


def positive(values: Array) -> Iterator[int]:
    """The places whose value is above 0 when their turn comes. The caller may lower values."""
    for begin in range(0, len(values), CHUNK):
        for at in (begin + np.flatnonzero(values[begin : begin + CHUNK] > 0)).tolist():
            if values[at] > 0:
                yield at
