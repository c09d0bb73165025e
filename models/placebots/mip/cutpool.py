"""The rows that a search knows, each with the reason why it is true."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.mip.kernels import Sparse, sparse_rows
from placebots.mip.proof import Argued, Origin, Proposed, Searched
from placebots.mip.system import System

MIN_EFFICACY = 0.02  # violation per unit norm
MAX_OVERLAP = 0.7  # the cosine between two cuts of one round


@dataclass(frozen=True)
class Cuts:
    """Rows `matrix · point ≤ rhs` in whole numbers. The columns of the sums may be left out.

    Few candidates are taken, so an origin is made on request.
    """

    matrix: Matrix
    rhs: Array
    origin: Callable[[int], Origin]

    def only(self, chosen: Array) -> "Cuts":
        return Cuts(self.matrix[chosen], self.rhs[chosen], lambda at: self.origin(chosen[at]))

    @cached_property
    def norms(self) -> Array:
        row_of_entry = np.repeat(np.arange(len(self.rhs)), np.diff(self.matrix.indptr))
        return np.sqrt(np.bincount(row_of_entry, self.matrix.data**2, len(self.rhs))).clip(1)

    def best(self, point: Array, most: int) -> "Cuts":
        """Those that are worth adding, the most violated per unit norm first."""
        efficacy = (self.matrix @ point[: self.matrix.shape[1]] - self.rhs) / self.norms
        order = np.argsort(-efficacy, kind="stable")
        return self.only(order[efficacy[order] > MIN_EFFICACY][:most])

    def distinct(self) -> "Cuts":
        """Random labels tell two rows apart, whatever the order of their terms."""
        labels = np.random.default_rng(0).integers(2**40, size=self.matrix.shape[1])
        return self.only(np.unique(self.matrix @ labels, return_index=True)[1])

    def varied(self, most: int) -> "Cuts":
        """Leave out any cut that is much like an earlier one."""
        products = self.matrix @ self.matrix.T
        own_norm = np.repeat(self.norms, np.diff(products.indptr))
        products.data = products.data > MAX_OVERLAP * own_norm * self.norms[products.indices]
        products.eliminate_zeros()
        is_out = np.zeros(len(self.rhs), bool)
        kept: list[int] = []
        for place in range(len(is_out)):
            if not is_out[place] and len(kept) < most:
                kept.append(place)
                is_out[products.indices[products.indptr[place] : products.indptr[place + 1]]] = True
        return self.only(np.array(kept, np.int64))


def cuts_from(rows: Sequence[tuple[Array, Array, int, Origin]], width: int) -> Cuts:
    """From each row's columns, coefficients, limit and origin."""
    if not rows:
        return NO_CUTS
    columns, coefficients, rhs, origins = zip(*rows, strict=True)
    ends = np.cumsum([0, *map(len, columns)])
    parts = np.concatenate(coefficients).astype(np.int64), np.concatenate(columns), ends
    matrix = sparse.csr_array(parts, (len(rows), width))
    return Cuts(matrix, np.array(rhs, np.int64), origins.__getitem__)


NO_CUTS = Cuts(sparse.csr_array((0, 0), dtype=np.int64), np.zeros(0, np.int64), [].__getitem__)


class CutPool:
    """The system's own rows, then every cut that was ever added. A row keeps its number."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.own_rows = len(system.rhs)
        self.origins: dict[int, Origin] = {}
        self.unproved: set[int] = set()
        self.terms_of_cuts = 0  # of all that were ever added
        self._retired: dict[int, Matrix] = {}  # an earlier matrix, which still has the row
        self.sizes = _sizes(system.matrix)  # solvers are given each row divided by this
        self._hold(system.matrix, system.rhs)

    def _hold(self, matrix: Matrix, rhs: Array) -> None:
        self.matrix = matrix
        self.rhs = rhs
        self.sparse: Sparse = sparse_rows(matrix)

    def add(self, cuts: Cuts) -> Array:
        """Take the cuts, and return their numbers here."""
        first, new = len(self.rhs), cuts.matrix
        shape = new.shape[0], self.matrix.shape[1]
        widened = sparse.csr_array((new.data, new.indices, new.indptr), shape)
        matrix = sparse.vstack([self.matrix, widened], format="csr")
        self._hold(matrix, np.concatenate([self.rhs, cuts.rhs]))
        self.sizes = np.concatenate([self.sizes, _sizes(new)])
        self.terms_of_cuts += new.nnz
        for row in range(first, len(self.rhs)):
            self.origins[row] = cuts.origin(row - first)
            if isinstance(self.origins[row], Proposed):
                self.unproved.add(row)
        return np.arange(first, len(self.rhs))

    def forget(self, rows: Array) -> None:
        """Empty these rows. Their numbers and origins stay, for the leaves that cite them."""
        is_kept = np.ones(len(self.rhs), np.int64)
        is_kept[rows] = 0
        matrix = self.matrix.copy()
        matrix.data *= np.repeat(is_kept, np.diff(matrix.indptr))
        matrix.eliminate_zeros()
        self._hold(matrix, self.rhs * is_kept)
        self.unproved.difference_update(rows.tolist())

    def retire(self, rows: Array) -> None:
        """Forget these rows, but for those that a certificate must spell out."""
        argued = [row for row in rows.tolist() if isinstance(self.origins[row], Argued)]
        self._retired |= dict.fromkeys(argued, self.matrix)
        self.forget(rows)

    def row(self, number: int) -> Matrix:
        matrix: Matrix = self._retired.get(number, self.matrix)
        return matrix[[number]]

    def terms_of(self, rows: Array) -> int:
        """About how many terms the verifier adds up for a leaf that cites these rows."""
        start = self.matrix.indptr
        return int((start[rows + 1] - start[rows]).sum()) + self.system.variables

    def terms_of_lemmas(self, rows: Array) -> int:
        """The same for the trees of those rows that are local lemmas."""
        origins = map(self.origins.get, rows[rows >= self.own_rows].tolist())
        return sum(origin.terms for origin in origins if isinstance(origin, Searched | Argued))

    def charge(self, rows: Array, multipliers: Array) -> Array:
        """Each variable's coefficient in the sum of the rows, each times its multiplier."""
        system = self.system
        total: Array = np.bincount(rows, multipliers, len(self.rhs)) @ self.matrix
        if system.sums:
            total = total[: system.variables] + total[system.variables :] @ system.blocks
        return total


def _sizes(matrix: Matrix) -> Array:
    """The largest coefficient of each row."""
    sizes = np.ones(matrix.shape[0])
    rows = np.flatnonzero(np.diff(matrix.indptr))
    sizes[rows] = np.maximum.reduceat(abs(matrix.data), matrix.indptr[rows]).clip(1)
    return sizes
