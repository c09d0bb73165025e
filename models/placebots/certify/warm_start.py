"""Warm start from a certificate: its lemmas become cuts, and its trees are continued.

The verifier's own code says what each lemma and each leaf proves. What does not fit the solver,
such as a tree with other kinds of branching, is left out, and that only costs time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array, entries, whole_numbers
from placebots.limits import BYTES_PER_TERM
from placebots.mip import cutpool
from placebots.mip.cutpool import CONTRADICTION, Branch, CutPool, DualBound, KnownRow, cuts_from
from placebots.mip.nodes import NodeRecord
from placebots.mip.solver import Solver
from placebots.mip.system import NO_PLACEMENT
from placebots.mip.tree import Tree
from placebots.model.certificate import (
    NO_PRICES,
    Certificate,
    Contradiction,
    Cover,
    Decisions,
    Definition,
    Leaf,
    Lemma,
    Mirror,
    Node,
    Part,
    Row,
    Split,
    Symmetry,
)
from placebots.problem.rows import Program
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts, Terms
from placebots.verifier.lemmas import derive, leaf_bounds

LARGEST = 2**31  # of a number in a row that the LP is given


@dataclass(frozen=True)
class Earlier:
    """The name of a row that an earlier certificate proves."""

    number: int
    lemmas: Sequence[Lemma] = field(compare=False, repr=False)


class EarlierLeaf(NamedTuple):
    """The name of a mirror or of decisions in an earlier certificate."""

    node: Mirror | Decisions
    lemmas: Sequence[Lemma]


def restore(solver: Solver, program: Program, certificate: Certificate) -> None:
    """The solver must be new, and have the incumbent that goes with the certificate."""
    if isinstance(certificate, Cover):
        return
    facts = Facts(program.problem.board, program.problem.rules)
    proof = as_lemmas(facts, certificate)
    defined = program.definitions
    earlier = [_meaning(each) for each in proof.lemmas if isinstance(each, Definition)]
    is_symmetric = any(isinstance(each, Symmetry) for each in proof.lemmas)
    if set(earlier) - set(map(_meaning, defined)) or (is_symmetric and len(earlier) < len(defined)):
        return
    reader = _Reader(facts, proof.lemmas, program.keys)
    trees = {
        frozenset(each.form): each.nodes
        for each in proof.lemmas
        if isinstance(each, Part) and not each.family
    }
    gains, components = program.gains, solver.components
    for label in filter(solver.gets_tree, range(components.count)):
        columns = components.variables(label)
        used = columns[gains[columns] != 0]
        form = dict(zip(program.keys[used].tolist(), gains[used].tolist(), strict=True))
        nodes = trees.get(frozenset(form.items()))
        if nodes is None and len(columns) == program.variables:
            nodes = proof.nodes
        if nodes is not None:
            reader.rebuild_tree(solver.search_of(label).tree, columns, form, nodes)
    if isinstance(top := proof.nodes[0], Leaf):  # it bounds the components that have no tree
        cuts = [number for number, _ in top.prices if not _is_tree_of_part(proof.lemmas[number])]
        reader.add_cuts(solver, program.column_of, cuts)


def _meaning(definition: Definition) -> object:
    return definition.variable, frozenset(dict(definition.form).items()), definition.at_least


def _is_tree_of_part(lemma: Lemma) -> bool:
    return isinstance(lemma, Part) and not lemma.family


class _Reader:
    def __init__(self, facts: Facts, lemmas: Sequence[Lemma], keys: Array) -> None:
        self._facts = facts
        self._lemmas = lemmas
        self._keys = keys
        self._known = derive(facts, lemmas, None)

    def rebuild_tree(self, tree: Tree, columns: Array, form: Terms, nodes: Sequence[Node]) -> None:
        column_of = {key: place for place, key in enumerate(self._keys[columns].tolist())}
        leaves = [node for node in nodes if not isinstance(node, Split)]
        cited = sorted({number for leaf in leaves for number, _ in getattr(leaf, "prices", ())})
        row_of = np.zeros(len(self._lemmas), np.int64)
        row_of[cited] = self._add(tree.pool, column_of, cited)
        # Decisions were checked before, and state their bound.
        quick = [NO_PRICES.nodes[0] if isinstance(each, Decisions) else each for each in nodes]
        bounds = leaf_bounds(self._facts, self._known, form, quick, None)
        duals = [
            _dual_bound(leaf, row_of, bound)
            if isinstance(leaf, Leaf | Contradiction)
            else self._known_leaf(leaf, tree)
            for leaf, bound in zip(leaves, bounds, strict=True)
        ]
        if records := _node_records(tree, column_of, nodes, iter(duals)):
            tree.warm_start(records)

    def _known_leaf(self, node: Mirror | Decisions, tree: Tree) -> cutpool.Leaf:
        """No child could inherit it, so one that is open gives way to the root's."""
        bound, size = NO_PLACEMENT, 0
        if isinstance(node, Decisions):
            bound = NO_PLACEMENT if node.bound is None else node.bound
            size = len(node.steps) // BYTES_PER_TERM
        leaf = cutpool.KnownLeaf(EarlierLeaf(node, self._lemmas), bound, size)
        return leaf if bound <= tree.cutoff else tree.root.leaf

    def add_cuts(self, solver: Solver, column_of: dict[int, int], numbers: list[int]) -> None:
        """Add these lemmas to the system's pool, but none that spans two components."""
        labels = solver.components.of_variable

        def fits(number: int) -> bool:
            terms = self._terms(number)
            return len({labels[column_of[key]] for key in terms}) == 1

        cuts = [n for n in numbers if not isinstance(self._lemmas[n], Row) and fits(n)]
        self._add(solver.pool, column_of, cuts)

    def _terms(self, number: int) -> Terms:
        terms = self._facts.total([(self._known[number], 1)]).terms
        return {key: each for key, each in terms.items() if each}

    def _add(self, pool: CutPool, column_of: dict[int, int], numbers: list[int]) -> Array:
        """A row for each lemma. It is empty if the LP has it anyway, or cannot use it."""
        rows = []
        for number in numbers:
            terms = {} if isinstance(self._lemmas[number], Row) else self._terms(number)
            limit = self._known[number].limit
            is_small = max(map(abs, [limit, *terms.values()])) < LARGEST
            if not terms or not is_small or not terms.keys() <= column_of.keys():
                terms, limit = {}, 0
            columns = np.array([column_of[key] for key in terms], np.int64)
            origin = KnownRow(Earlier(number, self._lemmas))
            rows.append((columns, np.array(list(terms.values()), np.int64), limit, origin))
        return pool.add(cuts_from(rows, len(column_of))) if rows else np.zeros(0, np.int64)


def _dual_bound(leaf: Leaf | Contradiction, row_of: Array, bound: int | None) -> DualBound:
    rows = row_of[[number for number, _ in leaf.prices]]
    prices = whole_numbers([price for _, price in leaf.prices])
    denominator = leaf.denominator if isinstance(leaf, Leaf) else CONTRADICTION
    return DualBound(
        rows, prices, leaf.assumed, denominator, NO_PLACEMENT if bound is None else bound
    )


def _node_records(
    tree: Tree, column_of: dict[int, int], nodes: Sequence[Node], leaves: Iterator[cutpool.Leaf]
) -> list[NodeRecord]:
    """The tree, or nothing unless the solver can continue from every open leaf."""
    system = tree.system
    sums = {
        frozenset(entries(system.blocks, block).tolist()): system.variables + block
        for block in range(system.sums)
    }
    records = []
    is_unreachable = [False]  # for each subtree to come: the LP cannot go there
    for node in nodes:
        unreachable = is_unreachable.pop()
        if not isinstance(node, Split):
            records.append(NodeRecord(next(leaves)))
            if unreachable and records[-1].leaf.bound > tree.cutoff:
                return []
            continue
        if any(times != 1 or key not in column_of for key, times in node.form):
            return []
        variables = [column_of[key] for key, _ in node.form]
        column = variables[0] if len(variables) == 1 else sums.get(frozenset(variables), -1)
        is_usual = node.at == 0 or (column >= system.variables and node.at > 0)
        is_unreachable += [unreachable or column < 0 or not is_usual, unreachable or not is_usual]
        # The root's first leaf has no duals, so it holds anywhere.
        records.append(
            NodeRecord(tree.root.leaf, Branch(np.array(variables, np.int64), node.at, column))
        )
    return records
