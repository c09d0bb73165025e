"""Array types, integers of any size in arrays, and sparse matrices."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a SciPy sparse array in compressed rows


def whole_numbers(numbers: Sequence[int]) -> Array:
    """As int64 if every total of them fits with room to spare, and else as Python's integers."""
    small = sum(map(abs, numbers)) < 2**60
    return np.array(numbers, np.int64 if small else object)


def ones(columns: Array, ends: Any, width: int) -> Matrix:
    """Row r has its 1s in `columns[ends[r]:ends[r + 1]]`, and keeps that order."""
    parts = np.ones(len(columns), np.int64), columns, np.array(ends)
    return sparse.csr_array(parts, (len(ends) - 1, width))


def incidence(groups: Sequence[Sequence[int]] | Sequence[Array], width: int) -> Matrix:
    """A row of 1s for each group of columns."""
    ends = np.cumsum([0, *map(len, groups)])
    if groups and isinstance(groups[0], np.ndarray):
        return ones(np.concatenate(groups), ends, width)
    return ones(np.fromiter(chain.from_iterable(groups), np.int32, ends[-1]), ends, width)


def entries(matrix: Matrix, number: int) -> Array:
    """The columns in which a row has entries."""
    columns: Array = matrix.indices[matrix.indptr[number] : matrix.indptr[number + 1]]
    return columns


class Sparse(NamedTuple):
    """A matrix in compressed rows, always with the same types, so that a kernel compiles once."""

    start: Array
    column: Array
    value: Array


def sparse_rows(matrix: Matrix, dtype: type = np.int64) -> Sparse:
    # Unsigned indexes spare numba a test for negative ones.
    start, column = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    return Sparse(start, column, matrix.data.astype(dtype, copy=False))
