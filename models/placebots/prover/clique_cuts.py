"""Cliques that an LP point violates, grown greedily from each pair of cells that it uses."""

import numpy as np
from scipy import sparse

from placebots.compiled import hot_kernel
from placebots.prover.pool import CliqueOf, Cuts, entries
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

MAX_CELLS = 30_000  # the conflict graph takes a bit for each pair of cells
MAX_CONFLICTS = 8_000_000
MIN_VIOLATION = 0.02
PARTNERS = 8  # how many of a cell's heaviest neighbours start a clique with it


class CliqueFinder:
    def __init__(self, system: System) -> None:
        self.system = system
        blocks = system.blocks[system.block_row >= 0]
        graph = (blocks.T @ blocks).tocsr()
        self.start = graph.indptr.astype(np.int32)
        self.neighbour = graph.indices.astype(np.int32)
        self.stride = (system.variables + 7) // 8
        self.sees = np.zeros(system.variables * self.stride, np.uint8)
        cell = np.repeat(np.arange(system.variables), np.diff(self.start))
        other = cell != self.neighbour
        cell, seen = cell[other], self.neighbour[other]
        np.add.at(self.sees, cell * self.stride + seen // 8, (1 << seen % 8).astype(np.uint8))

    @staticmethod
    def applies(system: System) -> bool:
        """The blocks must forbid pairs. Between two directions there is no other clique."""
        problem = system.program.problem
        if not problem.goal.forbids_hits or problem.rules.per_block > 1:
            return False
        if len(problem.rules.directions) == 2 and not problem.rules.wrap:
            return False
        conflicts = (np.diff(system.blocks.indptr).astype(np.int64) ** 2).sum()
        return system.variables <= MAX_CELLS and bool(conflicts <= MAX_CONFLICTS)

    def violated(self, point: Array) -> Cuts:
        variables = self.system.variables
        members = np.zeros(64 * variables, np.int32)
        ends = np.zeros(8 * variables, np.int32)
        scratch = np.zeros(variables, np.int32)
        graph = self.start, self.neighbour, self.sees, self.stride
        count = _grow(*graph, point[:variables].copy(), scratch, members, ends)
        shape = count, variables
        size = ends[count]
        matrix = sparse.csr_array(
            (np.ones(size, np.int64), members[:size], ends[: count + 1]), shape
        )
        # Random labels tell two cliques apart, whatever the order of their cells.
        labels = np.random.default_rng(0).integers(2**40, size=variables)
        matrix = matrix[np.unique(matrix @ labels, return_index=True)[1]]
        limits = np.ones(matrix.shape[0], np.int64)
        return Cuts(matrix, limits, lambda number: CliqueOf(entries(matrix, number)))


@hot_kernel
def _grow(
    start: Array,
    neighbour: Array,
    sees: Array,
    stride: int,
    point: Array,
    used: Array,
    members: Array,
    ends: Array,
) -> int:
    count = 0
    for cell in range(len(point)):
        if not 1e-4 < point[cell] < 1 - 1e-4:
            continue
        # Its neighbours that the point uses, the heaviest first.
        users = 0
        for entry in range(start[cell], start[cell + 1]):
            other = neighbour[entry]
            if other != cell and point[other] > 1e-4:
                place = users
                while place > 0 and point[used[place - 1]] < point[other]:
                    used[place] = used[place - 1]
                    place -= 1
                used[place] = other
                users += 1
        degree = start[cell + 1] - start[cell]
        for partner in range(min(users, PARTNERS)):
            first = ends[count]
            if count + 2 > len(ends) or first + degree + 2 > len(members):
                return count
            members[first] = cell
            members[first + 1] = used[partner]
            end = first + 2
            weight = point[cell] + point[used[partner]]
            # Those neighbours make it heavy. Only then do all the others make it maximal.
            for turn in range(users + degree):
                if turn == users and weight < 1 + MIN_VIOLATION:
                    break
                other = used[turn] if turn < users else neighbour[start[cell] + turn - users]
                place = first
                while (
                    place < end and sees[members[place] * stride + (other >> 3)] >> (other & 7) & 1
                ):
                    place += 1
                if place == end:
                    members[end] = other
                    end += 1
                    weight += point[other]
            if weight >= 1 + MIN_VIOLATION:
                count += 1
                ends[count] = end
    return count
