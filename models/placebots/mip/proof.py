"""A search's proof as values: the steps of a tree, and why each cut is true."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from placebots.arrays import Array
from placebots.mip.system import Bound, System

if TYPE_CHECKING:
    from placebots.mip.cutpool import CutPool

CONTRADICTION = 0  # as a denominator: the objective takes no part


class Priced(NamedTuple):
    """A leaf: whole prices for rows of the pool, and for the splits above it by their depth."""

    rows: Array
    prices: Array
    assumed: Sequence[tuple[int, int]]
    denominator: int
    bound: Bound


class Branch(NamedTuple):
    """A split: the sum of these variables is at most `at`, or else it is more."""

    variables: Array
    at: int
    column: int = -1  # of the matrix, if that is this sum


Step = Branch | Priced


@dataclass(frozen=True)
class State:
    """All that a tree knows. A leaf whose bound is above the point's value is still open."""

    point: Array | None
    pool: "CutPool"
    steps: Sequence[Step]  # in preorder
    bound: Bound
    parts: Sequence["Searched"] = ()  # then the one step is a leaf that bounds all else


class Piece(NamedTuple):
    """Some rows of a pool, over some of its variables, as a system with gains of its own."""

    system: System
    rows: Array
    columns: Array


@dataclass(frozen=True, slots=True)
class Given:
    """A row of the problem that the system was not given at first."""

    name: Hashable


@dataclass(frozen=True, slots=True)
class CliqueOf:
    variables: Array


@dataclass(frozen=True, slots=True)
class HalfOf:
    """Half the sum of these rows, and of `v ≤ 1` for these variables, rounded down."""

    rows: Array
    uppers: Array


@dataclass(frozen=True, slots=True)
class Searched:
    """A local lemma: a tree has bounded the piece's gains."""

    family: str
    piece: Piece
    state: State
    terms: int = 0  # about how many the verifier adds up for it


@dataclass(frozen=True, slots=True)
class Argued:
    """A local lemma whose family knows the tree, and writes it if a certificate cites the row."""

    family: str
    steps: Callable[[], Sequence[Step]]
    terms: int


@dataclass(frozen=True, slots=True)
class Proposed:
    """Not known to be true. `prove` is called once the row earns a multiplier."""

    prove: Callable[[], Searched | None]


Origin = Given | CliqueOf | HalfOf | Searched | Argued | Proposed
