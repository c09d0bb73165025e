"""From searches to a certificate that holds only the lemmas that the proof uses."""

from collections.abc import Iterator

from placebots.prover.duality import CONTRADICTION, Priced
from placebots.prover.pool import CliqueOf, HalfOf, Pool, entries
from placebots.prover.request import Bound
from placebots.prover.tree import Node as SearchNode
from placebots.reduction.arrays import Array
from placebots.reduction.system import System
from placebots.values.certificate import (
    Clique,
    Contradiction,
    Leaf,
    Lemma,
    Lemmas,
    Node,
    Pairs,
    Rounding,
    Row,
    Split,
)


class Writer:
    """Writes one pool's rows into a list of lemmas, each when it is first cited."""

    def __init__(self, lemmas: list[Lemma], pool: Pool) -> None:
        self.lemmas = lemmas
        self.pool = pool
        self.keys = pool.system.program.keys[pool.system.columns]
        self._number_of_row: dict[int, int] = {}
        self._number_of_upper: dict[int, int] = {}

    def objective(self) -> Pairs:
        gains = self.pool.system.gains
        return list(zip(self.keys[gains != 0].tolist(), gains[gains != 0].tolist(), strict=True))

    def tree(self, root: SearchNode, bound: Bound) -> list[Node]:
        """The tree in preorder, cut off wherever a node's own prices reach the bound."""
        return [
            self._split(node) if is_split else self.leaf(node.leaf)
            for node, is_split in _needed_nodes(root, bound)
        ]

    def leaf(self, leaf: Priced) -> Leaf | Contradiction:
        prices = list(zip(self._numbers(leaf.rows), leaf.prices.tolist(), strict=True))
        if leaf.denominator == CONTRADICTION:
            return Contradiction(prices, leaf.assumed)
        return Leaf(prices, leaf.assumed, leaf.denominator)

    def _split(self, node: SearchNode) -> Split:
        keys = self.keys[_variables_of(self.pool.system, node.column)]
        return Split([(key, 1) for key in keys.tolist()], node.at)

    def _numbers(self, rows: Array) -> list[int]:
        known = self._number_of_row
        # A cut cites only earlier rows, so the pool's order is one in which they can be checked.
        missing = set(rows.tolist()) - known.keys()
        unread = list(missing)
        while unread:
            if (row := unread.pop()) >= self.pool.own_rows:
                origin = self.pool.origin(row)
                cited = origin.rows.tolist() if isinstance(origin, HalfOf) else []
                new = {each for each in cited if each not in known and each not in missing}
                missing |= new
                unread += new
        for row in sorted(missing):
            known[row] = self._append(self._lemma(row))
        return [known[row] for row in rows.tolist()]

    def _lemma(self, row: int) -> Lemma:
        origin = self.pool.origin(row)
        if isinstance(origin, CliqueOf):
            cols = self.pool.system.program.problem.board.cols
            return Clique(
                [divmod(key, cols) for key in sorted(self.keys[origin.variables].tolist())]
            )
        if isinstance(origin, HalfOf):
            cited = [self._number_of_row[each] for each in origin.rows.tolist()]
            cited += map(self._upper, self.keys[origin.uppers].tolist())
            return Rounding([(number, 1) for number in cited], 2)
        return origin

    def _upper(self, key: int) -> int:
        if key not in self._number_of_upper:
            self._number_of_upper[key] = self._append(Row("upper", key))
        return self._number_of_upper[key]

    def _append(self, lemma: Lemma) -> int:
        self.lemmas.append(lemma)
        return len(self.lemmas) - 1


def refutation(row: Row) -> Lemmas:
    """The proof that nothing is legal, from one row that reads 0 ≤ -1 or worse."""
    return Lemmas([row], [Contradiction([(0, 1)], [])])


def _needed_nodes(root: SearchNode, bound: Bound) -> Iterator[tuple[SearchNode, bool]]:
    """In preorder, each with whether its split is needed too."""
    stack = [root]
    while stack:
        node = stack.pop()
        is_split = bool(node.children) and node.leaf.bound > bound
        yield node, is_split
        if is_split:
            stack += reversed(node.children)


def _variables_of(system: System, column: int) -> Array | list[int]:
    if column < system.variables:
        return [column]
    return entries(system.blocks, column - system.variables)
