"""The size of the work at hand, which decides whether loops are compiled or interpreted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Interpreting this many cells takes about as long as loading numba.
LARGE = 200_000

_cells = ContextVar("cells", default=0)


@contextmanager
def workload(cells: int) -> Iterator[None]:
    """The block is a part of work on so many cells, such as one map of a long file."""
    token = _cells.set(max(cells, _cells.get()))
    try:
        yield
    finally:
        _cells.reset(token)


def is_large(cells: int = 0) -> bool:
    """Are these cells many, or is the work that they are a part of?"""
    return max(cells, _cells.get()) >= LARGE
