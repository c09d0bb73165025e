"""Write a certificate's decisions out as splits and linear leaves, which other formats have too."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from struct import iter_unpack

from placebots.model.certificate import (
    Contradiction,
    Decisions,
    Leaf,
    Lemmas,
    Node,
    Part,
    Split,
    Symmetry,
)
from placebots.verifier.decisions import ASSUME, GOAL, PACK, ROW, Replay, Table, inflated, members
from placebots.verifier.facts import Facts, Terms
from placebots.verifier.lemmas import derive


def unfolded_size(proof: Lemmas, variables: int) -> float:
    """About how many terms its decisions come to. Infinite if it uses symmetry."""
    if any(isinstance(lemma, Symmetry) for lemma in proof.lemmas):
        return float("inf")
    steps = sum(len(inflated(n.steps)) // 4 for n in proof.all_nodes if isinstance(n, Decisions))
    return 4 * steps * variables


def unfolded(facts: Facts, proof: Lemmas) -> Lemmas:
    """The same proof with no decisions. It must be checked already, and use no symmetry."""
    if not any(isinstance(node, Decisions) for node in proof.all_nodes):
        return proof
    known = derive(facts, proof.lemmas, None)

    def tree(form: Terms, nodes: Sequence[Node]) -> list[Node]:
        written: list[Node] = []
        tables: dict[tuple[int, ...], Table] = {}
        path: list[tuple[Split, bool]] = []  # and whether the node is on its upper side
        for node in nodes:
            if isinstance(node, Decisions):
                if node.groups not in tables:
                    tables[node.groups] = Table(facts, known, form, node.groups, None)
                written += _Unfolding(tables[node.groups], node, facts.fixed, path).nodes()
            else:
                written.append(node)
            if isinstance(node, Split):
                path.append((node, False))
                continue
            while path and path[-1][1]:
                path.pop()
            path[-1:] = [(split, True) for split, _ in path[-1:]]
        return written

    lemmas = [
        replace(each, nodes=tree(dict(each.form), each.nodes)) if isinstance(each, Part) else each
        for each in proof.lemmas
    ]
    return Lemmas(lemmas, tree(facts.objective, proof.nodes))


@dataclass
class _Subtree:
    """That of one case: splits down the lower sides, then a leaf, then the upper sides."""

    depth: int
    # The 0s so far: rows that allow one variable and have it, and splits that allow none.
    full_rows: set[int]
    empty_splits: list[int]
    splits: list[Node] = field(default_factory=list)
    uppers: list[list[Node]] = field(default_factory=list)


class _Unfolding:
    def __init__(
        self, table: Table, leaf: Decisions, pins: dict[int, int], path: list[tuple[Split, bool]]
    ) -> None:
        self._table = table
        self._leaf = leaf
        self._replay = replay = Replay(table, leaf.bound, pins)
        for split, on_upper_side in path:
            replay.follow(dict(split.form), split.at, on_upper_side)
        self._allowing_one = [
            (number, row.terms[1])
            for number, row in enumerate(table.rows)
            if table.groups[1] <= number < table.groups[-2] and row.terms
        ]
        empty = [
            depth
            for depth, (split, on_upper_side) in enumerate(path)
            if not on_upper_side and split.at == 0 and all(each == 1 for _, each in split.form)
        ]
        self._subtrees = [_Subtree(len(path), self._full_rows(), empty)]

    def _full_rows(self) -> set[int]:
        ones = self._replay.cases[-1].ones
        return {number for number, variables in self._allowing_one if variables & ones}

    def nodes(self) -> list[Node]:
        for (step,) in iter_unpack("<I", inflated(self._leaf.steps)):
            if (last := self._step(step % 8, step // 8)) is not None:
                self._replay.close()
                done = self._subtrees.pop()
                nodes = [*done.splits, last, *(n for upper in done.uppers[::-1] for n in upper)]
                if self._subtrees:
                    self._subtrees[-1].uppers.append(nodes)
        return nodes

    def _step(self, kind: int, number: int) -> Node | None:
        """Returns the leaf, if the step refutes its case."""
        replay, table, here = self._replay, self._table, self._subtrees[-1]
        case = replay.cases[-1]
        if kind == ASSUME:
            self._split(1 << number, 0)
            replay.step(kind, number)
            self._subtrees.append(_Subtree(here.depth, self._full_rows(), [*here.empty_splits]))
            return None
        free, row = case.free, replay.row(GOAL if kind == PACK else number)
        slack, rows, splits = replay.slack(row), {number: 1}, {}
        if kind == PACK:
            wanted, least = row.with_sign(-1)
            lines = range(table.groups[number], table.groups[number + 1])
            rows = {at: least for at in lines if table.rows[at].terms.get(1, 0) & wanted & free}
            rows[GOAL] = 1
        elif kind != ROW:  # split on the number of further 1s, and charge each the least gain
            counted, least = row.with_sign(1)
            room, gains = max(slack // least, 0), sorted(replay.gains().values(), reverse=True)
            slack = sum(gains[:room]) - case.unmet.bit_count()
            if room <= len(gains) and counted & free:
                depth = self._split(counted & free, room)
                here.uppers.append([self._linear(rows, {depth: least})])
                splits = {depth: gains[max(room - 1, 0)]}
            rows = {1 + need: 1 for need in members(case.unmet)}
        if replay.step(kind, number):
            return self._linear(rows, splits)
        if fixed := free & ~case.free:
            depth = self._split(fixed, 0)
            here.uppers.append([self._linear(rows, splits | {depth: slack + 1})])
            here.empty_splits.append(depth)
        return None

    def _split(self, variables: int, at: int) -> int:
        """Returns its depth."""
        here = self._subtrees[-1]
        here.splits.append(Split([(self._table.variables[v], 1) for v in members(variables)], at))
        here.depth += 1
        return here.depth - 1

    def _linear(self, rows: dict[int, int], splits: dict[int, int]) -> Node:
        """These multiples, and enough of what fixes the 0s to cancel their negative terms."""
        here, rows = self._subtrees[-1], dict(rows)
        enough = sum(-times * min([0, *self._replay.row(at).terms]) for at, times in rows.items())
        goal = rows.pop(GOAL, 0)
        prices = [*rows.items(), *((at, enough) for at in here.full_rows if enough)]
        prices = [(self._leaf.groups[0] + at - 1, times) for at, times in prices]
        assumed = [*splits.items(), *((depth, enough) for depth in here.empty_splits if enough)]
        return Leaf(prices, assumed, goal) if goal else Contradiction(prices, assumed)
