"""A system's rows, as the local searches read them.

A *group* is a set of cells with room for so many robots: a row that limits robots, or a block.
A *need* is a row that asks for so many robots, its *watchers*. It is hard, or else a variable that
follows from the robots rewards it. Rows of any other shape are left to `System.completed`.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.mip.system import System


class Rows(NamedTuple):
    """`groups · robots ≤ room`, and `(through · groups + direct) · robots ≥ demand`."""

    gain: Array
    is_pinned: Array
    groups: Matrix
    room: Array
    through: Matrix
    direct: Matrix
    demand: Array
    reward: Array

    def beside(self, staying: Array, freed: Array) -> tuple[Array, "Rows"]:
        """The freed cells and all where a robot may join those that stay, and their rows."""
        load = self.groups @ staying
        lack = self.demand - self.through @ load - self.direct @ staying
        is_lacking = lack > 0
        through, direct = self.through[is_lacking], self.direct[is_lacking]
        watched = through.sum(axis=0) @ self.groups + direct.sum(axis=0)
        is_open = ((watched > 0) | (self.gain > 0)) & ((load >= self.room) @ self.groups == 0)
        is_open[freed] = True
        cells = np.flatnonzero(is_open & ~staying)
        groups = self.groups[:, cells]
        is_met = np.diff(groups.indptr) > 0
        return cells, Rows(
            self.gain[cells],
            self.is_pinned[cells],
            groups[is_met],
            (self.room - load)[is_met],
            through[:, is_met],
            direct[:, cells],
            lack[is_lacking],
            self.reward[is_lacking],
        )


class Lists(NamedTuple):
    """List i is `item[start[i]:start[i + 1]]`. Unsigned items spare numba a test for i < 0."""

    start: Array
    item: Array

    def sums(self, values: Array) -> Array:
        """For each list, the total of its items' values."""
        return np.diff(np.concatenate([[0], np.cumsum(values[self.item])])[self.start])


class Layout(NamedTuple):
    """The same as lists, for compiled loops."""

    gain: Array  # of each cell, in units of the mean gain; and a 0 for nobody
    is_pinned: Array
    room: Array  # of each group
    demand: Array  # of each need
    reward: Array  # of each need; 0 if it is hard
    groups_of: Lists  # each cell
    cells_in: Lists  # each group
    # A need is watched from the cells in some groups, and from single cells.
    groups_at: Lists  # each need
    needs_in: Lists  # each group
    cells_at: Lists  # each need
    needs_of: Lists  # each cell
    factor: Array  # for each item of `cells_at`; below 0 for a cell that several groups count

    @property
    def cells(self) -> int:
        return len(self.is_pinned)

    @property
    def has_hard_needs(self) -> bool:
        return bool((self.reward == 0).any())

    @property
    def has_rewards(self) -> bool:
        return bool(self.reward.any())

    @property
    def robots_gain(self) -> bool:
        return bool((self.gain > 0).any())


def rows_of(system: System) -> Rows:
    cells = system.cells
    gains = system.gains.astype(float) / system.mean_gain
    groups, room = _groups(system)
    needs, demand, reward = _needs(system, gains)
    needs.resize(len(demand), cells + len(room))
    is_pinned = system.pinned[:cells].astype(bool)
    through, direct = -needs[:, cells:], -needs[:, :cells]
    return Rows(gains[:cells], is_pinned, groups, room, through, direct, demand, reward)


def layout_of(rows: Rows) -> Layout:
    return Layout(
        np.append(rows.gain, 0),
        rows.is_pinned,
        rows.room.astype(np.int32),
        rows.demand.astype(np.int32),
        rows.reward,
        _lists(rows.groups.T.tocsr()),
        _lists(rows.groups),
        _lists(rows.through),
        _lists(rows.through.T.tocsr()),
        _lists(rows.direct),
        _lists(rows.direct.T.tocsr()),
        rows.direct.data.astype(np.int8),
    )


def _groups(system: System) -> tuple[Matrix, Array]:
    """The blocks, if needs are written through them, and all else that can hold too many robots."""
    matrix, rhs, cells = system.matrix, system.rhs, system.cells
    others = (matrix.data != 1) | (matrix.indices >= cells)
    is_limiting = (_in_each_row(matrix, others) == 0) & (np.diff(matrix.indptr) > rhs.clip(0))
    if not (matrix.indices >= system.variables).any():
        return matrix[is_limiting][:, :cells], rhs[is_limiting].clip(0)
    has_row = system.block_row >= 0
    is_limiting[system.block_row[has_row]] = False
    room = np.where(has_row, rhs[system.block_row], cells + 1)
    groups = sparse.vstack([system.blocks, matrix[is_limiting][:, : system.variables]], "csr")
    return groups[:, :cells], np.concatenate([room, rhs[is_limiting].clip(0)])


def _needs(system: System, gains: Array) -> tuple[Matrix, Array, Array]:
    """Rows `−watchers ≤ −demand` and `demand · follower − watchers ≤ 0`, over cells and sums."""
    matrix, rhs, cells = system.matrix, system.rhs, system.cells
    is_follower = (cells <= matrix.indices) & (matrix.indices < system.variables)
    followers = _in_each_row(matrix, is_follower)
    following = matrix[:, cells : system.variables]
    demand = following.sum(axis=1) - rhs
    reward = following.sign() @ gains[cells:]
    sums = _in_each_row(matrix, matrix.indices >= system.variables)
    others = _in_each_row(matrix, (matrix.data != -1) & ~is_follower)
    is_need = (demand > 0) & ((others == 0) | (sums > 0))
    is_need &= (followers == 0) | ((followers == 1) & (reward > 0))
    sources = np.r_[:cells, system.variables : matrix.shape[1]]
    needs = matrix[is_need][:, sources]
    needs.eliminate_zeros()
    return needs, demand[is_need].clip(max=cells + 1), reward[is_need].astype(float)


def _in_each_row(matrix: Matrix, is_counted: Array) -> Array:
    running: Array = np.concatenate([[0], np.cumsum(is_counted)])[matrix.indptr]
    return np.diff(running)


def _lists(matrix: Matrix) -> Lists:
    return Lists(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32))
