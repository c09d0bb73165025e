"""Who watches whom, for any piece, one cell at a time. A cell is `row * cols + col` here."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, entries, incidence, ones
from placebots.model.board import Cell
from placebots.model.tables import by_index
from placebots.problem import Problem
from placebots.problem.blocks import blocks_of

COST_OF_LOOK = 700  # beside its cells


class Watching:
    """`demand` and `is_site` have an entry for each cell of the board."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        board, rules = problem.board, problem.rules
        self.demand = np.frombuffer(by_index(rules.demand, board), np.uint8).astype(np.int64)
        self.is_site = np.frombuffer(by_index(rules.sites, board), bool)
        self.looked_at = 0  # the work of sensors' looks, in cells

    @cached_property
    def lines(self) -> dict[str, Matrix]:
        """For each direction, a row for each block that has a site: its cells, in their order."""
        found = {}
        for direction, runs in self.problem.runs.items():
            if (reach := self.problem.rules.laser_reach) is None:
                found[direction] = ones(np.asarray(runs.cell), runs.start, len(self.demand))
            else:
                found[direction] = incidence(list(blocks_of(runs, reach)), len(self.demand))
        if self.problem.rules.sites is None:
            return found
        return {name: lines[lines @ self.is_site > 0] for name, lines in found.items()}

    @cached_property
    def _all_lines(self) -> Matrix:
        return sparse.vstack(list(self.lines.values()), format="csr")

    @cached_property
    def lines_at(self) -> Matrix:
        """A row for each cell: its blocks."""
        return self._all_lines.T.tocsr()

    def seen_from(self, cell: int) -> Array:
        """The open cells that a robot on this site holds or hits, each once."""
        if self.problem.rules.is_sensor:
            seen = self.problem.sensor_sight.seen_from(cell)
            self.looked_at += COST_OF_LOOK + len(seen)
            return seen
        lines = [entries(self._all_lines, line) for line in entries(self.lines_at, cell)]
        return np.unique(np.concatenate([[cell], *lines]))

    def watchers_of(self, cell: int) -> Array:
        """The sites from which a robot holds or hits the cell."""
        seen = self.seen_from(cell)
        return seen if self.problem.rules.sites is None else seen[self.is_site[seen]]

    def unmeetable(self) -> Iterator[int]:
        """The cells whose demand is more than the sites that watch them."""
        # The sites of one cell serve many others, which then need no look of their own.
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


def seen_by(problem: Problem, robots: list[Cell]) -> list[list[Cell]]:
    """For each robot, the open cells that it holds or hits."""
    watching, cols = Watching(problem), problem.board.cols
    views = (np.sort(watching.seen_from(row * cols + col)).tolist() for row, col in robots)
    return [[divmod(at, cols) for at in view] for view in views]


def unmeetable_cells(problem: Problem) -> list[Cell]:
    """The cells whose demand no placement meets, since too few sites see them."""
    return [divmod(at, problem.board.cols) for at in Watching(problem).unmeetable()]
