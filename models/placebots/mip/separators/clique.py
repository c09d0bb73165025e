"""Clique cuts, grown greedily in the conflict graph from pairs of cells in the LP's support."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Sparse, entries, sparse_rows
from placebots.jit import compiled, subroutine
from placebots.mip.cutpool import CliqueCut, Cuts
from placebots.mip.parameters import CUTS
from placebots.mip.separation import Query
from placebots.mip.system import System

MIN_VIOLATION = 0.02
PARTNERS = 8  # how many of a cell's heaviest neighbours start a clique with it


class _Conflicts(NamedTuple):
    neighbours: Sparse
    bits: Array  # the same, eight to a byte


def cliques(query: Query) -> Cuts | None:
    if (conflicts := query.system.once(_conflicts)) is None:
        return None
    variables = query.system.variables
    members = np.zeros(64 * variables, np.int32)
    ends = np.zeros(8 * variables, np.int32)
    count = _grow(conflicts, query.point[:variables].astype(float), members, ends)
    query.limits.work += 3e-4 + 2e-8 * len(conflicts.neighbours.column)
    size = ends[count]
    parts = np.ones(size, np.int64), members[:size], ends[: count + 1]
    matrix = sparse.csr_array(parts, (count, variables))
    found = Cuts(matrix, np.ones(count, np.int64), lambda at: CliqueCut(entries(matrix, at)))
    return found.distinct().best(query.point, variables)


def _conflicts(system: System) -> _Conflicts | None:
    """The conflict graph of the blocks that take one robot. None if it is unlikely to give cuts."""
    limited = np.flatnonzero(system.block_row >= 0)
    blocks = system.blocks[limited[system.rhs[system.block_row[limited]] == 1]]
    pairs = (np.diff(blocks.indptr).astype(np.int64) ** 2).sum()
    if system.variables > CUTS.clique_max_cells or pairs > CUTS.clique_max_conflicts:
        return None
    if np.bincount(blocks.indices, minlength=1).max() <= 2:
        return None
    graph = (blocks.T @ blocks).tocsr()
    cell = np.repeat(np.arange(system.variables), np.diff(graph.indptr))
    cell, seen = cell[cell != graph.indices], graph.indices[cell != graph.indices]
    bits = np.zeros((system.variables, (system.variables + 7) // 8), np.uint8)
    np.add.at(bits, (cell, seen // 8), (1 << seen % 8).astype(np.uint8))
    return _Conflicts(sparse_rows(graph), bits)


@compiled
def _grow(conflicts: _Conflicts, point: Array, members: Array, ends: Array) -> int:
    start, neighbour, _ = conflicts.neighbours
    used = np.zeros(len(point), np.uint32)
    count = 0
    for cell in range(len(point)):
        if not 1e-4 < point[cell] < 1 - 1e-4:
            continue
        around = neighbour[start[cell] : start[cell + 1]]
        users = _heaviest_first(around, cell, point, used)
        for partner in used[: min(users, PARTNERS)]:
            clique = members[ends[count] :]
            if count + 2 > len(ends) or len(around) + 2 > len(clique):
                return count
            clique[0], clique[1] = cell, partner
            # The neighbours in use make it heavy. Only then do all the others make it maximal.
            size = _extend(conflicts.bits, clique, np.int64(2), used[:users])
            weight = 0.0
            for member in clique[:size]:
                weight += point[member]
            if weight >= 1 + MIN_VIOLATION:
                ends[count + 1] = ends[count] + _extend(conflicts.bits, clique, size, around)
                count += 1
    return count


@subroutine
def _heaviest_first(cells: Array, but: int, point: Array, used: Array) -> int:
    users = 0
    for cell in cells:
        if cell != but and point[cell] > 1e-4:
            place = users
            while place > 0 and point[used[place - 1]] < point[cell]:
                used[place] = used[place - 1]
                place -= 1
            used[place] = cell
            users += 1
    return users


@subroutine
def _extend(bits: Array, clique: Array, size: int, candidates: Array) -> int:
    for cell in candidates:
        place = 0
        while place < size and bits[clique[place], cell >> 3] >> (cell & 7) & 1:
            place += 1
        if place == size:
            clique[size] = cell
            size += 1
    return size
