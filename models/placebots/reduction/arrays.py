"""Names for the array types, and whole numbers of any size in them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a SciPy sparse array in compressed rows


def whole_numbers(numbers: Sequence[int]) -> Array:
    """As int64 if every total of them fits with room to spare, and else as Python's integers."""
    small = sum(map(abs, numbers)) < 2**60
    return np.array(numbers, np.int64 if small else object)
