"""The cut pool: every row that a search knows, with its derivation.

A derivation may be a tree, and a tree's leaves cite rows, so the steps of a proof are here too.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, Sparse, sparse_rows
from placebots.limits import BYTES_PER_TERM
from placebots.mip.parameters import SEPARATION
from placebots.mip.system import NO_PLACEMENT, Bound, System

CONTRADICTION = 0  # as a denominator: the objective takes no part


class DualBound(NamedTuple):
    """A leaf: integer-scaled duals for rows of the pool, and for the branchings above by depth."""

    rows: Array
    scaled_duals: Array
    assumed: Sequence[tuple[int, int]]
    denominator: int
    bound: Bound

    @property
    def size(self) -> int:
        """In a certificate, in terms."""
        return len(self.rows) + len(self.assumed)


class Branch(NamedTuple):
    """A branching: the sum of these variables is at most `at`, or else it is more."""

    variables: Array
    at: int
    column: int = -1  # of the matrix, if that is this sum


_NO_ROWS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Mirror:
    """A leaf that this word of symmetries maps to the upper side of the branching at a depth."""

    word: Sequence[Array]
    depth: int
    rows, bound, size = _NO_ROWS, NO_PLACEMENT, 5


class Layout(NamedTuple):
    """What the steps of backtracking cite: the model's rows in groups, then the symmetries."""

    rows: Array
    groups: list[int]  # where each begins, and where the last ends
    generators: Array


@dataclass(frozen=True)
class Decisions:
    """A leaf whose subtree was searched by backtracking."""

    steps: bytes  # compressed
    layout: Layout
    bound: Bound
    solutions: Array  # in an enumeration; its steps cite a row against each, after the model's
    work: float
    rows = _NO_ROWS

    @property
    def size(self) -> int:
        return len(self.steps) // BYTES_PER_TERM


@dataclass(frozen=True)
class KnownLeaf:
    """A closed leaf that the caller can justify by name, such as one of an earlier search."""

    name: object
    bound: Bound
    size: int
    rows = _NO_ROWS


Leaf = DualBound | Mirror | Decisions | KnownLeaf
Step = Branch | Leaf
EMPTY_CONTRADICTION = DualBound(_NO_ROWS, _NO_ROWS, [], CONTRADICTION, NO_PLACEMENT)


@dataclass(frozen=True)
class SearchProof:
    """A tree as a proof, with its incumbent. A leaf whose bound is above that is still open."""

    point: Array | None
    pool: "CutPool"
    steps: Sequence[Step]  # in preorder
    bound: Bound
    components: Sequence["SubMipProof"] = ()  # then the one step is a leaf that bounds the rest


class Subproblem(NamedTuple):
    """Some rows of a pool, over some of its variables, as a system with its own objective."""

    system: System
    rows: Array
    columns: Array


@dataclass(frozen=True, slots=True)
class KnownRow:
    """A row that the caller can justify by name, such as a lazy constraint."""

    name: Hashable


@dataclass(frozen=True, slots=True)
class CliqueCut:
    """At most one of these variables is 1."""

    variables: Array


@dataclass(frozen=True, slots=True)
class ZeroHalfCut:
    """Half the sum of these rows, and of `v ≤ 1` for these variables, rounded down."""

    rows: Array
    uppers: Array


@dataclass(frozen=True, slots=True)
class SubMipProof:
    """A local lemma: a tree has bounded the subproblem's objective."""

    separator: str
    sub: Subproblem
    proof: SearchProof
    terms: int = 0  # about how many the verifier adds up for it


@dataclass(frozen=True, slots=True)
class ExplicitProof:
    """A local lemma whose separator knows the tree, and writes it if a certificate cites it."""

    separator: str
    steps: Callable[[], Sequence[Step]]
    terms: int


@dataclass(frozen=True, slots=True)
class Unproved:
    """A user cut that is not known to be valid. `prove` is called once its dual is positive."""

    prove: Callable[[], SubMipProof | None]


Origin = KnownRow | CliqueCut | ZeroHalfCut | SubMipProof | ExplicitProof | Unproved


@dataclass(frozen=True)
class Cuts:
    """Rows `matrix · point ≤ rhs` in integers. The columns of the sums may be left out.

    Few candidates are selected, so a cut's origin is made on request.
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
        """The most efficacious cuts, best first."""
        efficacy = (self.matrix @ point[: self.matrix.shape[1]] - self.rhs) / self.norms
        order = np.argsort(-efficacy, kind="stable")
        return self.only(order[efficacy[order] > SEPARATION.min_efficacy][:most])

    def distinct(self) -> "Cuts":
        """Without duplicates, which are found by hashing each row with random weights."""
        labels = np.random.default_rng(0).integers(2**40, size=self.matrix.shape[1])
        return self.only(np.unique(self.matrix @ labels, return_index=True)[1])

    def varied(self, most: int) -> "Cuts":
        """Without the cuts that are nearly parallel to an earlier one."""
        products = self.matrix @ self.matrix.T
        own_norm = np.repeat(self.norms, np.diff(products.indptr))
        products.data = (
            products.data > SEPARATION.max_parallelism * own_norm * self.norms[products.indices]
        )
        products.eliminate_zeros()
        is_out = np.zeros(len(self.rhs), bool)
        kept: list[int] = []
        for place in range(len(is_out)):
            if not is_out[place] and len(kept) < most:
                kept.append(place)
                is_out[products.indices[products.indptr[place] : products.indptr[place + 1]]] = True
        return self.only(np.array(kept, np.int64))


def cuts_from(rows: Sequence[tuple[Array, Array, int, Origin]], width: int) -> Cuts:
    """From each row's columns, coefficients, right-hand side and origin."""
    if not rows:
        return NO_CUTS
    columns, coefficients, rhs, origins = zip(*rows, strict=True)
    ends = np.cumsum([0, *map(len, columns)])
    parts = np.concatenate(coefficients).astype(np.int64), np.concatenate(columns), ends
    matrix = sparse.csr_array(parts, (len(rows), width))
    return Cuts(matrix, np.array(rhs, np.int64), origins.__getitem__)


NO_CUTS = Cuts(sparse.csr_array((0, 0), dtype=np.int64), np.zeros(0, np.int64), [].__getitem__)


class CutPool:
    """The model's rows, then every cut that was ever added. A row keeps its number."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.model_rows = len(system.rhs)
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
        """Add the cuts, and return their row numbers."""
        first, new = len(self.rhs), cuts.matrix
        shape = new.shape[0], self.matrix.shape[1]
        widened = sparse.csr_array((new.data, new.indices, new.indptr), shape)
        matrix = sparse.vstack([self.matrix, widened], format="csr")
        self._hold(matrix, np.concatenate([self.rhs, cuts.rhs]))
        self.sizes = np.concatenate([self.sizes, _sizes(new)])
        self.terms_of_cuts += new.nnz
        for row in range(first, len(self.rhs)):
            self.origins[row] = cuts.origin(row - first)
            if isinstance(self.origins[row], Unproved):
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
        """Forget these rows, but keep a copy of those that a certificate must write out."""
        argued = [row for row in rows.tolist() if isinstance(self.origins[row], ExplicitProof)]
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
        origins = map(self.origins.get, rows[rows >= self.model_rows].tolist())
        return sum(
            origin.terms for origin in origins if isinstance(origin, SubMipProof | ExplicitProof)
        )

    def combine(self, rows: Array, duals: Array) -> Array:
        """Each variable's coefficient in the linear combination of these rows."""
        system = self.system
        total: Array = np.bincount(rows, duals, len(self.rhs)) @ self.matrix
        if system.sums:
            total = total[: system.variables] + total[system.variables :] @ system.blocks
        return total


def _sizes(matrix: Matrix) -> Array:
    """The largest coefficient of each row."""
    sizes = np.ones(matrix.shape[0])
    rows = np.flatnonzero(np.diff(matrix.indptr))
    sizes[rows] = np.maximum.reduceat(abs(matrix.data), matrix.indptr[rows]).clip(1)
    return sizes


def subproblem_of(
    pool: CutPool, rows: Array, columns: Array, objective: Array, sums: Array | None = None
) -> Subproblem:
    """Restrict these rows to these variables. Both lists must be sorted.

    That is a relaxation if no dropped coefficient is negative, which the caller must ensure. It has
    the sums that occur in its rows, or else the given `sums`, which include those.
    """
    system = pool.system
    matrix = pool.matrix[rows]
    limited = system.once(_block_of_row)[rows[rows < pool.model_rows]]
    summed = matrix.indices[matrix.indices >= system.variables] - system.variables
    blocks = np.union1d(summed if sums is None else sums, limited[limited >= 0])
    kept = np.concatenate([columns, system.variables + blocks]) if system.sums else columns
    smaller = System(
        objective,
        system.pinned[columns],
        int(np.searchsorted(columns, system.cells)),
        _narrowed(matrix, kept),
        pool.rhs[rows],
        _narrowed(system.blocks[blocks], columns),
        _places(system.block_row[blocks], rows),
    )
    return Subproblem(smaller, rows, columns)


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
