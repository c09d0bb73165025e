"""Blocks and watchers as arrays, for either kind of sight. A cell is `row * cols + col` here."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, entries, incidence, ones
from placebots.model.tables import by_index
from placebots.problem import Problem
from placebots.problem.sight import TableSight

QUERY_COST = 700  # the overhead of one query of a table, in cells


class SightIndex:
    """`demand` and `is_site` have an entry for each cell of the board."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        board, rules = problem.board, problem.rules
        self.demand = np.frombuffer(by_index(rules.demand, board), np.uint8).astype(np.int64)
        self.is_site = np.frombuffer(by_index(rules.sites, board), bool)
        self.looked_at = 0  # the work spent on queries of a table, in cells

    @cached_property
    def blocks(self) -> dict[str, Matrix]:
        """For each direction, a row for each block that the problem's rows need: its cells."""
        problem, sight, width = self.problem, self.problem.visibility, len(self.demand)
        if isinstance(sight, TableSight) and not problem.goal.forbids_hits:
            return {"sight": incidence([], width)}
        if isinstance(sight, TableSight) or problem.rules.laser_reach is not None:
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

    def seen_from(self, cell: int) -> Array:
        """The open cells that a robot on this site holds or hits, each once."""
        if isinstance(sight := self.problem.visibility, TableSight):
            seen = sight.seen_from(cell)
            self.looked_at += QUERY_COST + len(seen)
            return seen
        blocks = [entries(self._all_blocks, block) for block in entries(self.blocks_at, cell)]
        return np.unique(np.concatenate([[cell], *blocks]))

    def watchers_of(self, cell: int) -> Array:
        """The sites from which a robot holds or hits the cell."""
        seen = self.seen_from(cell)
        return seen if self.problem.rules.sites is None else seen[self.is_site[seen]]

    def unmeetable(self) -> Iterator[int]:
        """The cells whose demand is more than the sites that watch them."""
        # The sites of one cell serve many others, which then need no query of their own.
        lacking = self.demand - self.is_site
        is_counted = np.zeros(len(lacking), bool)
        random = np.random.default_rng(0)
        for cell in np.flatnonzero(lacking > 0).tolist():
            if lacking[cell] <= 0:
                continue
            sites = self.watchers_of(cell)
            if len(sites) < self.demand[cell]:
                yield cell
                continue
            fresh = sites[~is_counted[sites] & (sites != cell)]
            for site in random.choice(fresh, lacking[cell], replace=False):
                is_counted[site] = True
                lacking[self.seen_from(site)] -= 1
                lacking[site] += 1
