"""Certificates, and their stored form. docs/certificates.md has the argument for each kind.

A variable is a number: `row * cols + col` for the robot on a cell, and that plus the number of
cells for the cell's being watched. A certificate may define further ones, with higher numbers.
"""

from array import array
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from placebots.model.board import Cell, Cells

# Pairs of integers: a variable and its coefficient, or a lemma's number and its multiplier.
Pairs = Sequence[tuple[int, int]]
Json = dict[str, Any]


class Zipped(Sequence[tuple[int, int]]):
    """Pairs as two columns. A large proof has millions, and tuples take far more room."""

    __slots__ = ("_firsts", "_seconds")

    def __init__(self, firsts: list[int], seconds: list[int]) -> None:
        self._firsts, self._seconds = _packed(firsts), _packed(seconds)

    def __len__(self) -> int:
        return len(self._firsts)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._firsts, self._seconds, strict=True)

    def __getitem__(self, place: Any) -> Any:
        return list(self)[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def _packed(numbers: list[int]) -> Sequence[int]:
    try:
        return array("q", numbers)
    except OverflowError:
        return numbers


def _lists(pairs: Pairs) -> list[list[int]]:
    return list(map(list, pairs))


@dataclass(frozen=True, slots=True)
class Row:
    """A row of the problem, named by where to look: a cell or a number."""

    kind: str
    where: Cell | int

    def __reduce__(self) -> tuple[type["Row"], tuple[str, Cell | int]]:
        return Row, (self.kind, self.where)  # several times as fast as a dataclass's own

    def name(self) -> list[Any]:
        return [self.kind, list(self.where) if isinstance(self.where, tuple) else self.where]

    def to_json(self) -> Json:
        return {"row": self.name()}


@dataclass(frozen=True, slots=True)
class Clique:
    """These cells all see each other, so they hold one robot at most."""

    cells: Sequence[Cell]

    def to_json(self) -> Json:
        return {"clique": _lists(self.cells)}


@dataclass(frozen=True, slots=True)
class Rounding:
    """A sum of earlier lemmas, divided and rounded down: a Chvátal–Gomory cut."""

    prices: Pairs
    denominator: int

    def to_json(self) -> Json:
        return {"round": _lists(self.prices), "denominator": self.denominator}


@dataclass(frozen=True, slots=True)
class Split:
    """Followed by the subtree where the form is at most `at`, then the one where it is more."""

    form: Pairs
    at: int

    def to_json(self) -> Json:
        return {"split": _lists(self.form), "at": self.at}


@dataclass(frozen=True, slots=True)
class Leaf:
    """Multipliers, over a denominator, for lemmas and for the splits above it by their depth."""

    prices: Pairs
    assumed: Pairs
    denominator: int

    def to_json(self) -> Json:
        stored = {"prices": _lists(self.prices), "assumed": _lists(self.assumed)}
        return {**stored, "denominator": self.denominator}


@dataclass(frozen=True, slots=True)
class Contradiction:
    """A leaf whose multipliers give an inequality that no placement in it satisfies."""

    prices: Pairs
    assumed: Pairs

    def to_json(self) -> Json:
        return {"contradiction": _lists(self.prices), "assumed": _lists(self.assumed)}


@dataclass(frozen=True, slots=True)
class Mirror:
    """A leaf that is an image of the upper side of the split at this depth."""

    symmetries: Sequence[int]  # lemmas, which are applied in this order
    depth: int

    def to_json(self) -> Json:
        return {"mirror": list(self.symmetries), "depth": self.depth}


@dataclass(frozen=True, slots=True)
class Decisions:
    """A leaf that stands for a subtree, in which no point passes the bound."""

    steps: bytes  # compressed
    groups: tuple[int, ...]  # the lemmas at which its groups begin, and where the last ends
    bound: int | None  # None if the subtree holds no point

    def to_json(self) -> Json:
        steps = b64encode(self.steps).decode()
        return {"decisions": steps, "groups": list(self.groups), "bound": self.bound}


Node = Split | Leaf | Contradiction | Mirror | Decisions


@dataclass(frozen=True, slots=True)
class Part:
    """A tree that bounds a form, such as the value of one part of the board."""

    form: Pairs
    nodes: Sequence[Node]
    family: str = ""  # who proposed it: a label for explanations, on which nothing rests

    def to_json(self) -> Json:
        stored = {"part": _lists(self.form), "nodes": [node.to_json() for node in self.nodes]}
        return stored | ({"family": self.family} if self.family else {})


@dataclass(frozen=True, slots=True)
class Definition:
    """A new variable, which is 1 exactly if the form is at least so much."""

    variable: int
    form: Pairs
    at_least: int

    def to_json(self) -> Json:
        return {"define": self.variable, "form": _lists(self.form), "at_least": self.at_least}


@dataclass(frozen=True, slots=True)
class Symmetry:
    """A permutation of the variables that keeps all rows, cliques and definitions of the proof."""

    images: Pairs  # each variable that it moves, and where to

    def to_json(self) -> Json:
        return {"symmetry": _lists(self.images)}


Lemma = Row | Clique | Rounding | Part | Definition | Symmetry


@dataclass(frozen=True)
class Lemmas:
    """Inequalities that each follow from the map or from earlier ones, then a tree in preorder."""

    lemmas: Sequence[Lemma]
    nodes: Sequence[Node]

    @property
    def all_nodes(self) -> list[Node]:
        """With those of its parts."""
        parts = (lemma for lemma in self.lemmas if isinstance(lemma, Part))
        return [*self.nodes, *(node for part in parts for node in part.nodes)]

    def to_json(self) -> Json:
        return {
            "kind": "lemmas",
            "lemmas": [lemma.to_json() for lemma in self.lemmas],
            "nodes": [node.to_json() for node in self.nodes],
        }


@dataclass(frozen=True)
class Cover:
    """Blocks that hold every open cell: the first cell of each, by direction."""

    starts: Mapping[str, Cells]

    def to_json(self) -> Json:
        return {"kind": "cover"} | {name: cells.to_json() for name, cells in self.starts.items()}


@dataclass(frozen=True)
class Prices:
    """One leaf, whose multipliers are in the units of the weights."""

    denominator: int
    rows: Sequence[Row]
    prices: Pairs

    def to_json(self) -> Json:
        return {
            "kind": "prices",
            "denominator": self.denominator,
            "rows": [row.name() for row in self.rows],
            "prices": _lists(self.prices),
        }


Certificate = Cover | Prices | Lemmas
NO_PRICES = Lemmas([], [Leaf([], [], 1)])  # it proves the bound of every variable at its best
