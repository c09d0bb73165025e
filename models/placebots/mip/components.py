"""Smaller systems cut out of a larger one: any piece, and the parts that share no row."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from placebots.arrays import Array, Matrix
from placebots.mip.cutpool import CutPool
from placebots.mip.proof import Piece
from placebots.mip.system import System


def piece_of(
    pool: CutPool, rows: Array, columns: Array, gains: Array, sums: Array | None = None
) -> Piece:
    """Both lists must be sorted. The rows lose their terms in all other variables.

    That is a relaxation if none of those terms is negative, which is for the caller to see to.
    It has the sums that its rows speak of, or else the given `sums`, which include those.
    """
    system = pool.system
    matrix = pool.matrix[rows]
    limited = system.once(_block_of_row)[rows[rows < pool.own_rows]]
    summed = matrix.indices[matrix.indices >= system.variables] - system.variables
    blocks = np.union1d(summed if sums is None else sums, limited[limited >= 0])
    kept = np.concatenate([columns, system.variables + blocks]) if system.sums else columns
    smaller = System(
        gains,
        system.pinned[columns],
        int(np.searchsorted(columns, system.cells)),
        _narrowed(matrix, kept),
        pool.rhs[rows],
        _narrowed(system.blocks[blocks], columns),
        _places(system.block_row[blocks], rows),
    )
    return Piece(smaller, rows, columns)


def _block_of_row(system: System) -> Array:
    blocks = np.full(len(system.rhs), -1)
    limited = np.flatnonzero(system.block_row >= 0)
    blocks[system.block_row[limited]] = limited
    return blocks


def _places(numbers: Array, kept: Array) -> Array:
    """Where each number is in the sorted list, or -1."""
    places = np.searchsorted(kept, numbers)
    return np.where(np.append(kept, -2)[places] == numbers, places, -1)


def _narrowed(matrix: Matrix, columns: Array) -> Matrix:
    """As `matrix[:, columns]`, in a time that does not grow with the matrix's width."""
    places = _places(matrix.indices, columns)
    stays = places >= 0
    starts = np.concatenate([[0], np.cumsum(stays)])[matrix.indptr]
    shape = matrix.shape[0], len(columns)
    return sparse.csr_array((matrix.data[stays], places[stays], starts), shape)


class Parts:
    """The system's variables and rows, each labelled by its part. No cut spans two parts."""

    def __init__(self, pool: CutPool, splits: bool) -> None:
        self.pool = pool
        system = pool.system
        columns = system.matrix.shape[1]
        self.count, self._of_column = 1, np.zeros(columns, np.int32)
        if splits:
            blocks = system.blocks[: system.sums].tocoo()
            entries = system.matrix.tocoo()
            one = np.concatenate([blocks.col, entries.col])
            other = np.concatenate([blocks.row + system.variables, entries.row + columns])
            nodes = columns + len(system.rhs)
            graph = sparse.coo_array((np.ones(len(one), np.int8), (one, other)), (nodes, nodes))
            self.count, labels = csgraph.connected_components(graph, directed=False)
            self._of_column = labels[:columns]
        self.of_variable = self._of_column[: system.variables]
        self.sizes = np.bincount(self.of_variable, minlength=self.count)
        self._variables = _members(self.of_variable, self.count)
        self._sums = _members(self._of_column[system.variables :], self.count)
        self._rows = _members(self.of_rows(np.arange(pool.own_rows)), self.count)

    def of_rows(self, rows: Array) -> Array:
        """A row with no entries counts to any part."""
        matrix = self.pool.matrix
        if not matrix.nnz:
            return np.zeros(len(rows), np.int32)
        labels: Array = self._of_column[matrix.indices[matrix.indptr[rows].clip(0, matrix.nnz - 1)]]
        return labels

    def variables(self, label: int) -> Array:
        return _labelled(self._variables, label)

    def part(self, label: int) -> Piece:
        columns, sums = self.variables(label), _labelled(self._sums, label)
        rows = _labelled(self._rows, label)
        return piece_of(self.pool, rows, columns, self.pool.system.gains[columns], sums)


def _labelled(members: tuple[Array, Array], label: int) -> Array:
    order, first = members
    return order[first[label] : first[label + 1]]


def _members(labels: Array, count: int) -> tuple[Array, Array]:
    """All who have the first label, then the second, and so on; and where each label begins."""
    order = np.argsort(labels, kind="stable")
    return order, np.searchsorted(labels[order], np.arange(count + 1))
