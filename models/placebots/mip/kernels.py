"""What the compiled loops share."""

from functools import partial
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.verifier.jit import cached_jit

# For a loop that adds up floats in any order, and so several at once.
vector_jit = partial(cached_jit, fastmath={"reassoc", "contract"}, error_model="numpy")
# The same for one that only compiled loops call. With no wrapper for Python it compiles sooner.
inner_jit = partial(vector_jit, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Sparse(NamedTuple):
    """A matrix in compressed rows, always with the same types, so that a loop compiles once."""

    start: Array
    column: Array
    value: Array


def sparse_rows(matrix: Matrix, dtype: type = np.int64) -> Sparse:
    # Unsigned indexes spare numba a test for negative ones.
    start, column = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    return Sparse(start, column, matrix.data.astype(dtype, copy=False))
