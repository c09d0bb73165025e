"""The rows that a search knows, each with the lemma that it follows from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.system import System
from placebots.values.certificate import Row


@dataclass(frozen=True, slots=True)
class CliqueOf:
    variables: Array


@dataclass(frozen=True, slots=True)
class HalfOf:
    """Half the sum of these rows, and of `v ≤ 1` for these variables, rounded down."""

    rows: Array
    uppers: Array


Origin = Row | CliqueOf | HalfOf


@dataclass(frozen=True)
class Cuts:
    """Candidate rows over the variables alone. Few are taken, so an origin is made on request."""

    matrix: Matrix
    limits: Array
    origin: Callable[[int], Origin]


def entries(matrix: Matrix, row: int) -> Array:
    """The columns that a row holds."""
    columns: Array = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].copy()
    return columns


class Pool:
    """The system's own rows, then every cut that was ever added. A row keeps its number."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.matrix = system.matrix
        self.limits = system.limits
        self.own_rows = len(system.limits)
        self._origins: list[Origin] = []

    def add(self, cuts: Cuts, chosen: Array) -> Array:
        """Take some of the candidates, and return their numbers here."""
        if not len(chosen):
            return chosen
        new = cuts.matrix[chosen]
        shape = new.shape[0], self.matrix.shape[1]
        widened = sparse.csr_array((new.data, new.indices, new.indptr), shape)
        self.matrix = sparse.vstack([self.matrix, widened], format="csr")
        self.limits = np.concatenate([self.limits, cuts.limits[chosen]])
        self._origins += map(cuts.origin, chosen.tolist())
        return np.arange(len(self.limits) - len(chosen), len(self.limits))

    def forget(self, rows: list[int]) -> None:
        """Empty these rows. Their numbers and origins stay, for the leaves that cite them."""
        for row in rows:
            self.matrix.data[self.matrix.indptr[row] : self.matrix.indptr[row + 1]] = 0
        self.matrix.eliminate_zeros()
        self.limits[rows] = 0

    def origin(self, row: int) -> Origin:
        return self.system.name(row) if row < self.own_rows else self._origins[row - self.own_rows]
