"""Sensors: their rows as lazy constraints, neighbourhoods to branch on, and a local move.

Few of a map's rows are ever needed. Branching on one site changes nothing, since the LP moves its
sensor to the next cell, so the tree branches on the number of sensors in a neighbourhood.

A cell is `row * cols + col` here.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage, sparse
from scipy.cluster import vq

from placebots.arrays import Array, Matrix
from placebots.certify.initial import GreedyCover
from placebots.limits import Limits
from placebots.mip.cutpool import NO_CUTS, Cuts, KnownRow
from placebots.mip.parameters import SCHEDULE
from placebots.problem import Problem, count_pairs
from placebots.problem.rows import Program, Rows

PER_VIEW = (1, 3, 9)  # neighbourhoods on an area as large as the mean view, from coarse to fine
MOST_OF_A_KIND = 400
MANY_SITES = 500  # in the mean view
LEAST_SITES = 4  # in the mean
SEEN_IN_SAMPLE = 30  # cells that a site should see
LEAST_SAMPLE, MOST_SAMPLE = 256, 1000
DIMENSIONS = 64
SETTLED = 0.01  # a gain of k-means so small ends it


def neighbourhoods(program: Program, mean_view: float) -> Matrix:
    """A row of 1s for each. They are the clusters of k-means, for several k."""
    random = np.random.default_rng(0)
    views = program.problem.board.open_cells / mean_view
    prints = _fingerprints(program, int(SEEN_IN_SAMPLE * views), random)
    most = min(MOST_OF_A_KIND, program.cells // LEAST_SITES)
    groups = []
    for count in sorted({min(int(share * views), most) for share in PER_VIEW} - {0, 1}):
        first_centres = random.choice(prints, count, replace=False)
        labels, _ = vq.vq(prints, vq.kmeans(prints, first_centres, thresh=SETTLED)[0])
        groups += [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return program.incidence(groups)


def _fingerprints(program: Program, wanted: int, random: np.random.Generator) -> Array:
    """Each cell of a sample has a random vector. A site adds up those that it sees."""
    count = np.clip(wanted, LEAST_SAMPLE, MOST_SAMPLE)
    sample = random.choice(program.demanding, min(count, len(program.demanding)), replace=False)
    watchers = program.watchers(sample)[0][:, : program.cells].astype(np.float32)
    prints = watchers.T @ random.standard_normal((len(sample), DIMENSIONS), np.float32)
    directions: Array = prints / np.linalg.norm(prints, axis=1, keepdims=True).clip(1e-9)
    return directions


MOST_LIFTED = 3
VOTERS = 48  # unwatched cells, each of which names the sites that see it
STRIDES = (8, 4, 2, 1)


class _SensorMoves(GreedyCover):
    """A local move for maximum coverage that works on views, and needs no rows."""

    def moved(self, robots: Array, movable: Array) -> list[int]:
        """Lift a few robots, put each where it gains the most, and let some others adapt."""
        self._start_from(robots.tolist())
        chosen = self.random.permutation(movable).tolist()
        lifted = int(self.random.integers(MOST_LIFTED + 1))
        for robot in chosen[:lifted]:
            self._remove(robot)
        placed = []
        for _ in range(min((self.problem.rules.budget or 0) - len(self.robots), lifted + 1)):
            if len(sites := self._most_wanted_sites()):
                placed.append(self._place_near(int(self.random.choice(sites))))
        for robot in [*chosen[lifted : lifted + MOST_LIFTED], *placed[:-1]]:
            self._remove(robot)
            self._place_near(robot)
        return self.robots

    def _most_wanted_sites(self) -> Array:
        weights = self.gain.astype(float) * (self.lacking > 0)
        votes = np.zeros(len(weights))
        if weights.any():
            for cell in self.random.choice(len(weights), VOTERS, p=weights / weights.sum()):
                votes[self.sight.watchers_of(cell)] += 1
        votes[self.robots] = 0
        return np.flatnonzero(votes >= max(votes.max(), 1))

    def _place_near(self, site: int) -> int:
        """Climb from the site, in ever shorter strides."""
        share = np.where(self.lacking > 0, self.gain.astype(float) / self.lacking.clip(1), 0)
        gains = {site: share[self.sight.seen_from(site)].sum()}
        apart = (self.problem.board.frame and self.problem.board.frame.spacing) or 1
        for stride in STRIDES:
            while untried := [
                near for near in self._around(site, apart * stride) if near not in gains
            ]:
                gains |= {near: share[self.sight.seen_from(near)].sum() for near in untried}
                site = max(gains, key=gains.__getitem__)
        self._place(site)
        return site

    def _around(self, site: int, stride: int) -> Iterator[int]:
        """The free sites that are one stride away, in the eight directions."""
        board = self.problem.board
        lines = ((at - stride, at, at + stride) for at in divmod(site, board.cols))
        for row, col in product(*lines):
            near = row * board.cols + col
            if 0 <= row < board.rows and 0 <= col < board.cols and self.is_free[near]:
                yield near


# Where most rows of a kind have a part in the proof, they are listed if the map is small.
MOST_PAIRS_FOR_CLIQUES, MOST_PAIRS_FOR_COVER = 200_000, 1_000_000
MIN_VIOLATION = 1e-4
# A call looks at about so many cells to rank the candidates, and gives so many nonzeros.
MOST_LOOKED_AT = 20_000_000
MOST_NONZEROS = 500_000
MOST_CANDIDATES = 20_000
FREE_NODES, SHARE = 10, 0.15  # past so many nodes, fractional points get this share of the work
WORK_OF_CALL, WORK_OF_CELL = 3e-4, 8e-9


class SensorProgram(Program):
    """The rows without those that `SensorConstraints` separates."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        goal, pairs = problem.goal, count_pairs(problem)
        share = self.cells * len(self.demanding) / max(1, problem.board.open_cells) ** 2
        self.lacks_hit_rows = goal.forbids_hits and pairs > MOST_PAIRS_FOR_CLIQUES
        self.lacks_goal_rows = goal.watches_every_cell or (
            goal.counts_watched_cells and pairs * share > MOST_PAIRS_FOR_COVER
        )
        self.lacks_rows = self.lacks_hit_rows or self.lacks_goal_rows
        self._mean_view = 1 + 2 * pairs / max(1, problem.board.open_cells)

    @cached_property
    def neighbourhoods(self) -> Matrix | None:
        """The sums to branch on, where cells must be watched and the solver grows a tree."""
        if not self.problem.goal.needs_watchers or self.variables > SCHEDULE.max_tree_variables:
            return None
        share = self.cells / self.problem.board.open_cells if self.cells else 1
        is_sparse = share < 0.5 and share * self._mean_view < MANY_SITES  # so each site matters
        if is_sparse and self.problem.goal.watches_every_cell:
            return None
        return neighbourhoods(self, self._mean_view)

    @cached_property
    def blocks_by_direction(self) -> dict[str, Matrix]:
        return {"sight": self.incidence([])} if self.lacks_hit_rows else super().blocks_by_direction

    @cached_property
    def goal_rows(self) -> list[Rows]:
        return [] if self.lacks_goal_rows else super().goal_rows


class SensorConstraints:
    """The `LazyConstraints` of a `SensorProgram`."""

    name = "sight"

    def __init__(self, program: SensorProgram, limits: Limits) -> None:
        self.program = program
        self.sight = program.sight
        self._limits = limits
        self._work = 0.0
        self._greedy = _SensorMoves(program.problem, program.sight)

    @classmethod
    def of(cls, problem: Problem, limits: Limits) -> "SensorConstraints":
        return cls(SensorProgram(problem), limits)

    def violated_by(self, point: Array) -> Cuts:
        program, limits = self.program, self._limits
        is_integral = np.abs(point - np.rint(point)).max(initial=0) < 1e-6
        if limits.nodes > FREE_NODES and self._work > SHARE * limits.work and not is_integral:
            return NO_CUTS
        load = self._load(point)
        found = []
        if program.lacks_hit_rows and (cliques := self._crowded_cliques(point, load)):
            matrix = program.incidence([np.searchsorted(program.indexes, each) for each in cliques])
            numbers = np.arange(len(cliques))
            found.append(Rows("sight", numbers, False, matrix, np.ones_like(numbers)))
        if program.lacks_goal_rows:
            wanted = self.sight.demand.astype(np.float32)
            if program.problem.goal.counts_watched_cells:
                wanted[program.demanding] *= point[program.cells : program.variables]
            if len(cells := self._neglected_cells(wanted - load)):
                found.append(program.rows_at(cells))
        if not found:
            return NO_CUTS
        names = [program.name(rows, number) for rows in found for number in range(len(rows.rhs))]
        matrix = sparse.vstack([rows.direct for rows in found], format="csr")
        rhs = np.concatenate([rows.rhs for rows in found])
        self._count_work(WORK_OF_CALL + 2 * WORK_OF_CELL * matrix.nnz)
        return Cuts(matrix, rhs, list(map(KnownRow, names)).__getitem__)

    def complete(self, robots: Array) -> Array | None:
        program, goal = self.program, self.program.problem.goal
        load = self._load(robots)
        is_met = load >= self.sight.demand
        if goal.forbids_hits and (load[program.indexes[robots > 0]] > 1).any():
            return None
        if goal.counts_watched_cells:
            return np.concatenate([robots, is_met[program.demanding]]).astype(np.int64)
        return robots.astype(np.int64) if is_met.all() or not goal.watches_every_cell else None

    def repair(self, robots: Array) -> Array | None:
        start = self.program.indexes[robots > 0].tolist()
        placement = self._greedy.placement(start)
        self._count_work(WORK_OF_CALL)
        return None if placement is None else self.program.robots_of(placement)

    def moved(self, robots: Array) -> Array:
        program, stands = self.program, robots > 0
        movable = program.indexes[stands & ~program.pinned[: program.cells]]
        cells = self._greedy.moved(program.indexes[stands], movable)
        self._count_work(WORK_OF_CALL + 10 * WORK_OF_CELL * len(self.sight.demand))
        return np.isin(program.indexes, cells)

    def _load(self, point: Array) -> Array:
        """For each open cell, how much of a robot holds or hits it."""
        load = np.zeros(len(self.sight.demand), np.float32)
        for column in np.flatnonzero(point[: self.program.cells] > 1e-7).tolist():
            self.sight.add(load, self.program.indexes[column], point[column])
        self._count_work(WORK_OF_CELL * len(load) / 4)
        return load

    def _count_work(self, besides_looks: float) -> None:
        self._work += (work := besides_looks + WORK_OF_CELL * self.sight.looked_at)
        self._limits.work += work
        self.sight.looked_at = 0

    def _neglected_cells(self, shortfall: Array) -> Array:
        """Those with the fewest watchers first, since their rows come nearest to implying others.

        Where every cell must be watched, one row speaks for all the cells that its cell sees.
        """
        watchers, cells = self._watchers, np.flatnonzero(shortfall > MIN_VIOLATION)
        if len(uncounted := cells[np.isinf(watchers[cells])]):
            self._count_watchers(uncounted)
        keys = watchers[cells] / shortfall[cells]
        if (size := len(cells) // MOST_CANDIDATES) > 1:  # the best of each stretch of cells
            best = keys[: len(keys) // size * size].reshape(-1, size).argmin(1)
            best += np.arange(len(best)) * size
            cells, keys = cells[best], keys[best]
        spoken_for = np.zeros(len(shortfall), np.float32)
        chosen, nonzeros = [], 0
        for cell in cells[np.argsort(keys, stable=True)].tolist():
            if spoken_for[cell]:
                continue
            chosen.append(cell)
            if self.program.problem.goal.watches_every_cell:
                self.sight.add(spoken_for, cell, 1)
            if (nonzeros := nonzeros + len(self.sight.watchers_of(cell))) > MOST_NONZEROS:
                break
        return np.array(chosen, np.int64)

    @cached_property
    def _watchers(self) -> Array:
        """For each cell, how many sites watch it, or infinity until that is counted."""
        counts = self.sight.watcher_counts()
        return np.full(len(self.sight.demand), np.inf, np.float32) if counts is None else counts

    @cached_property
    def _walls_around(self) -> Array:
        walls = self.program.problem.board.to_arrays()[0].astype(np.int8)
        around: Array = ndimage.convolve(walls, np.ones((3, 3), np.int8), mode="constant", cval=1)
        return around.ravel()

    def _count_watchers(self, cells: Array) -> None:
        """As many as a call has time for, the most enclosed first."""
        cells = self._greedy.random.permutation(cells)
        for cell in cells[np.argsort(-self._walls_around[cells], stable=True)].tolist():
            self._watchers[cell] = len(self.sight.watchers_of(cell))
            if self.sight.looked_at > MOST_LOOKED_AT:
                return

    def _crowded_cliques(self, point: Array, load: Array) -> list[Array]:
        """Each is grown from a cell that no earlier one holds, by the heaviest cells first."""
        robots = np.zeros(len(load))
        robots[self.program.indexes] = point[: self.program.cells]
        seeds = np.flatnonzero((robots > 1e-7) & (load > 1 + MIN_VIOLATION))
        is_held = np.zeros(len(robots), bool)
        cliques: list[Array] = []
        for seed in seeds[np.lexsort((load[seeds], -robots[seeds].round(6)))].tolist():
            if cliques and self.sight.looked_at > MOST_LOOKED_AT:
                break
            if not is_held[seed] and len(clique := self._clique_around(seed, robots)):
                is_held[clique] = True
                cliques.append(clique)
        return cliques

    def _clique_around(self, seed: int, robots: Array) -> Array:
        """Empty if the clique holds one robot at most. Near cells make for a large one."""
        joining = self.sight.watchers_of(seed)
        cols = self.program.problem.board.cols
        distance = np.hypot(joining // cols - seed // cols, joining % cols - seed % cols)
        joining = joining[np.lexsort((distance, -robots[joining].round(6)))]
        joining = joining[joining != seed]
        members, total = [seed], robots[seed]
        is_seen = np.zeros(len(robots), bool)
        while len(joining) and (total > 1 + MIN_VIOLATION or robots[joining[0]] > 1e-7):
            members.append(member := joining[0])
            total += robots[member]
            is_seen[joining] = False
            is_seen[self.sight.seen_from(member)] = True
            joining = joining[1:][is_seen[joining[1:]]]
        return np.sort(members if total > 1 + MIN_VIOLATION else [])
