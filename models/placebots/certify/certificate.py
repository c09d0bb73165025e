"""From a problem's rows to a MIP, and from the solver's proof back to a certificate."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from placebots.arrays import Array
from placebots.certify.warm_start import Earlier, EarlierLeaf
from placebots.mip import cutpool
from placebots.mip.cutpool import (
    CONTRADICTION,
    Branch,
    CliqueCut,
    CutPool,
    DualBound,
    ExplicitProof,
    KnownRow,
    SearchProof,
    Step,
    SubMipProof,
    ZeroHalfCut,
)
from placebots.mip.propagation import ASSUME, MAP, ROW
from placebots.mip.system import NO_PLACEMENT, System
from placebots.mip.tree import Tree
from placebots.model.certificate import (
    Clique,
    Contradiction,
    Decisions,
    Definition,
    Leaf,
    Lemma,
    Lemmas,
    Mirror,
    Node,
    Pairs,
    Part,
    Rounding,
    Row,
    Split,
    Symmetry,
    Zipped,
)
from placebots.problem.rows import Program, Rows, stacked


def system_of(program: Program) -> System:
    """The rows come in the program's order: blocks, the goal's rows, then side constraints."""
    families = [_through_blocks(program, rows) for rows in program.families]
    matrix = stacked([rows.direct for rows in families], program.variables)
    rhs = np.concatenate([np.zeros(0, np.int64), *(rows.rhs for rows in families)])
    variables = program.gains, program.pinned, program.decisions
    if (sums := getattr(program, "neighbourhoods", None)) is not None:  # of sensors
        matrix.resize(len(rhs), program.variables + sums.shape[0])
        no_rows = np.full(sums.shape[0], -1)
        return System(*variables, matrix, rhs, sums, no_rows)
    blocks = program.blocks
    if any(rows.through is not None for rows in families):
        zeros = partial(sparse.csr_array, dtype=np.int64)
        through = [
            zeros((len(rows.rhs), blocks.shape[0])) if rows.through is None else rows.through
            for rows in families
        ]
        matrix = sparse.hstack([matrix, stacked(through, blocks.shape[0])], format="csr")
    block_row = np.full(blocks.shape[0], -1)
    if program.hit_rows:
        crowded = np.diff(blocks.indptr) > program.problem.rules.per_block
        block_row[crowded] = np.arange(crowded.sum())
    return System(*variables, matrix, rhs, blocks, block_row)


def _through_blocks(program: Program, rows: Rows) -> Rows:
    """A user's rows on a cell's watchers, written with sums like ours, as our cuts need that.

    Random hashes find them. The verifier would reject a proof that rests on a false match.
    """
    problem = program.problem
    if rows.kind != "constraint-min" or not problem.has_lines or not problem.visibility.crossings():
        return rows
    direct, through = program.watchers(program.demanding)
    assert through is not None
    labels = np.random.default_rng(0).integers(2**62, size=program.variables)
    hashes = direct @ labels + through @ (program.blocks @ labels)
    cell_with = {each: cell for cell, each in enumerate((-hashes).tolist())}
    cells = np.array([cell_with.get(each, -1) for each in (rows.direct @ labels).tolist()])
    if not len(found := np.flatnonzero(cells >= 0)):
        return rows
    picks = sparse.csr_array(([-1] * len(found), (found, cells[found])), (len(cells), len(hashes)))
    others = sparse.diags_array(cells < 0, dtype=np.int64) @ rows.direct
    return replace(rows, direct=(others + picks @ direct).tocsr(), through=picks @ through)


def row_name(program: Program, number: int) -> Row | Clique:
    """How a certificate names a row of the program's system."""
    for family in program.families:
        if number < len(family.rhs):
            break
        number -= len(family.rhs)
    return program.name(family, number)


# Terms in trees and cuts. So large a certificate is still within the verifier's limits.
MAX_SIZE = 20_000_000
TOO_LARGE = f"the search stops with what it has, as its trees and cuts hold {MAX_SIZE:,} terms"


def is_too_large(trees: Sequence[Tree]) -> bool:
    return sum(tree.size + tree.pool.terms_of_cuts for tree in trees) > MAX_SIZE


def certificate_of(
    program: Program, proof: SearchProof, listed: Mapping[bytes, int] | None = None
) -> Lemmas:
    """Write the proof's tree, and as lemmas the cuts and components that it cites.

    `listed` has the number of each placement that an enumeration leaves out.
    """
    lemmas = _LemmaList(program, listed or {})
    for definition in program.definitions:
        lemmas.add(definition)
    writer = _Writer(
        lemmas, proof.pool, program.keys, lambda row: lemmas.add(row_name(program, row))
    )
    components = proof.components
    if len(components) == 1 and len(components[0].sub.columns) == program.variables:
        return Lemmas(lemmas.items, writer.inside(components[0]).nodes(components[0].proof.steps))
    for part in components:
        if part.proof.bound == NO_PLACEMENT:
            return Lemmas(lemmas.items, [Contradiction([(lemmas.add(writer.part(part)), 1)], [])])
    nodes = writer.nodes(proof.steps)
    if components:
        (rest,) = nodes
        assert isinstance(rest, Leaf)
        prices = [(lemmas.add(writer.part(part)), rest.denominator) for part in components]
        nodes = [Leaf([*rest.prices, *prices], [], rest.denominator)]
    return Lemmas(lemmas.items, nodes)


class _LemmaList:
    """The certificate's lemmas so far."""

    def __init__(self, program: Program, listed: Mapping[bytes, int]) -> None:
        self.program = program
        self.listed = listed
        self.items: list[Lemma] = []
        self._number_of: dict[Lemma, int] = {}
        self._number_of_earlier: dict[int, int] = {}
        self._runs: dict[tuple[int, ...], int] = {}

    def add(self, lemma: Lemma) -> int:
        number = len(self.items)
        name: Lemma | None = None
        match lemma:
            case Row():
                name = lemma
            case Clique(cells):
                name = Clique(tuple(cells))
            case Symmetry(images):
                name = Symmetry(tuple(images))
            case Definition(variable):  # it is the first of its variable's two rows
                name = Row("define", variable)
        if name is None or (number := self._number_of.setdefault(name, number)) == len(self.items):
            self.items.append(lemma)
        return number

    def run_of(self, numbers: tuple[int, ...]) -> int:
        """Where these lemmas stand in a row. They are repeated if need be."""
        if numbers not in self._runs:
            self._runs[numbers] = first = numbers[0] if numbers else 0
            if numbers != tuple(range(first, first + len(numbers))):
                self._runs[numbers] = len(self.items)
                for number in numbers:
                    is_named = isinstance(lemma := self.items[number], Row | Symmetry)
                    self.items.append(lemma if is_named else Rounding([(number, 1)], 1))
        return self._runs[numbers]

    def copy(self, lemmas: Sequence[Lemma], numbers: Sequence[int]) -> list[int]:
        """Take lemmas over from an earlier certificate, after those that they rest on."""
        known = self._number_of_earlier
        missing: set[int] = set()
        unread = list(numbers)
        while unread:
            if (number := unread.pop()) not in known and number not in missing:
                missing.add(number)
                lemma = lemmas[number]
                steps = lemma.nodes if isinstance(lemma, Part) else [lemma]
                unread += {cited for step in steps for cited in _cited_by(step)}
                if isinstance(lemma, Symmetry):  # it keeps all of these, and perhaps no fewer
                    unread += [n for n, each in enumerate(lemmas) if isinstance(each, Row | Clique)]
        for number in sorted(missing):
            if isinstance(lemma := lemmas[number], Part):
                lemma = replace(lemma, nodes=list(map(self.renumbered, lemma.nodes)))
            known[number] = self.add(self.renumbered(lemma))
        return [known[number] for number in numbers]

    def renumbered(self, step: Any) -> Any:
        """A step of the earlier certificate, whose lemmas are copied."""
        numbers = [self._number_of_earlier[number] for number in _cited_by(step)]
        match step:
            case Mirror():
                return replace(step, symmetries=numbers)
            case Decisions(groups=groups):
                shift = self.run_of(tuple(numbers)) - groups[0]
                return replace(step, groups=tuple(each + shift for each in groups))
            case Leaf() | Contradiction() | Rounding():
                return replace(step, prices=Zipped(numbers, [price for _, price in step.prices]))
        return step


def _cited_by(step: Lemma | Node) -> Sequence[int]:
    if isinstance(step, Decisions):
        return range(step.groups[0], step.groups[-1])
    if isinstance(step, Mirror):
        return step.symmetries
    return [number for number, _ in getattr(step, "prices", ())]


class _Writer:
    """Writes one pool's rows as lemmas, each when it is first cited."""

    def __init__(
        self, lemmas: _LemmaList, pool: CutPool, keys: Array, own: Callable[[int], int]
    ) -> None:
        self._lemmas = lemmas
        self._pool = pool
        self._keys = keys  # how the certificate names each variable
        self._write_own = own
        self._number_of_row: dict[int, int] = {}
        self._table: tuple[int, ...] | None = None  # the groups that its decisions cite
        self._others: list[int] | None = None

    def inside(self, lemma: SubMipProof) -> "_Writer":
        rows, keys = lemma.sub.rows, self._keys[lemma.sub.columns]
        return _Writer(
            self._lemmas, lemma.proof.pool, keys, lambda row: self._numbers([int(rows[row])])[0]
        )

    def part(self, lemma: SubMipProof) -> Part:
        objective = lemma.sub.system.objective
        form = self._form(lemma.sub.columns[objective != 0], objective[objective != 0])
        return Part(form, self.inside(lemma).nodes(lemma.proof.steps), lemma.separator)

    def nodes(self, steps: Sequence[Step]) -> list[Node]:
        for step in steps:  # first, so that the rows of decisions need no repeating
            if isinstance(step, cutpool.Decisions) and self._table is None:
                self._table = self._groups(step.layout)
        return list(map(self._node, steps))

    def _node(self, step: Step) -> Node:
        match step:
            case Branch():
                return self._split(step)
            case DualBound():
                return self._leaf(step)
            case cutpool.Mirror(word, depth):
                return Mirror(list(map(self._symmetry, word)), depth)
            case cutpool.Decisions():
                return self._decisions(step)
        assert isinstance(step.name, EarlierLeaf)
        self._lemmas.copy(step.name.lemmas, _cited_by(step.name.node))
        node: Node = self._lemmas.renumbered(step.name.node)
        return node

    def _write_axioms(self) -> list[int]:
        """All that a symmetry must keep. Returns the rows against the listed placements."""
        if self._others is None:
            self._numbers(list(range(self._pool.model_rows)))
            listed = self._lemmas.listed.values()
            self._others = [self._lemmas.add(Row("other", number)) for number in listed]
        return self._others

    def _symmetry(self, images: Array) -> int:
        moved = np.flatnonzero(images != np.arange(len(images)))
        self._write_axioms()
        return self._lemmas.add(Symmetry(self._form(moved, self._keys[images[moved]])))

    def _groups(self, layout: cutpool.Layout) -> tuple[int, ...]:
        numbers = [self._numbers([row])[0] for row in layout.rows.tolist()]
        numbers += [*self._write_axioms(), *map(self._symmetry, layout.generators)]
        first = self._lemmas.run_of(tuple(numbers))
        return (*(first + each for each in layout.groups[:-1]), first + len(numbers))

    def _decisions(self, leaf: cutpool.Decisions) -> Decisions:
        """The verifier numbers variables by their keys, and solutions as they are listed."""
        assert self._table is not None
        steps, lemmas = leaf.steps, self._lemmas
        if lemmas.listed or (np.diff(self._keys) < 0).any():
            numbers, kinds = np.divmod(np.frombuffer(zlib.decompress(steps), "<u4"), 8)
            numbers[kinds == ASSUME] = np.argsort(np.argsort(self._keys))[numbers[kinds == ASSUME]]
            first = len(leaf.layout.rows) + 1
            placements = map(lemmas.program.placement, leaf.solutions)
            listed = [first + lemmas.listed[each.packed] for each in placements]
            numbers[(kinds == ROW) & (numbers >= first)] = listed
            numbers[kinds == MAP] += len(lemmas.listed)
            steps = zlib.compress((8 * numbers + kinds).astype("<u4").tobytes(), 1)
        return Decisions(
            steps, self._table, None if leaf.bound == NO_PLACEMENT else int(leaf.bound)
        )

    def _form(self, variables: Array, coefficients: Array) -> Pairs:
        return Zipped(self._keys[variables].tolist(), coefficients.tolist())

    def _split(self, branch: Branch) -> Split:
        return Split(self._form(branch.variables, np.ones_like(branch.variables)), branch.at)

    def _leaf(self, leaf: DualBound) -> Leaf | Contradiction:
        prices = Zipped(self._numbers(leaf.rows.tolist()), leaf.scaled_duals.tolist())
        if leaf.denominator == CONTRADICTION:
            return Contradiction(prices, leaf.assumed)
        return Leaf(prices, leaf.assumed, leaf.denominator)

    def _numbers(self, rows: list[int]) -> list[int]:
        known = self._number_of_row
        # A cut cites only earlier rows, so the pool's order is one in which they can be checked.
        missing = {row for row in rows if row not in known}
        unread = list(missing)
        while unread:
            if isinstance(origin := self._pool.origins.get(unread.pop()), ZeroHalfCut):
                new = {row for row in origin.rows.tolist() if row not in known} - missing
                missing |= new
                unread += new
        for row in sorted(missing):
            if row not in known:
                known[row] = self._written(row)
        return [known[row] for row in rows]

    def _written(self, row: int) -> int:
        match self._pool.origins.get(row):
            case None:
                return self._write_own(row)
            case KnownRow(Earlier() as earlier):
                return self._lemmas.copy(earlier.lemmas, [earlier.number])[0]
        return self._lemmas.add(self._cut(row))

    def _cut(self, row: int) -> Lemma:
        match origin := self._pool.origins[row]:
            case KnownRow(Row() | Clique() as name):
                return name
            case CliqueCut(variables):
                keys = sorted(self._keys[variables].tolist())
                return Clique(
                    [divmod(key, self._lemmas.program.problem.board.cols) for key in keys]
                )
            case ZeroHalfCut(rows, uppers):
                cited = self._numbers(rows.tolist())
                cited += [
                    self._lemmas.add(Row("upper", key)) for key in self._keys[uppers].tolist()
                ]
                return Rounding([(number, 1) for number in cited], 2)
            case SubMipProof():
                return self.part(origin)
            case ExplicitProof(separator, steps):
                form = self._pool.system.expand_sums(self._pool.row(row))
                return Part(self._form(form.indices, form.data), self.nodes(steps()), separator)
        raise RuntimeError("a leaf cites a row that is not proved")
