"""From a problem's rows to a MIP, and from the solver's proof back to a certificate."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.certify.warm_start import Earlier, cited_by, renumbered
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
from placebots.mip.system import NO_PLACEMENT, System
from placebots.mip.tree import Tree
from placebots.model.certificate import (
    Clique,
    Contradiction,
    Definition,
    Leaf,
    Lemma,
    Lemmas,
    Node,
    Pairs,
    Part,
    Rounding,
    Row,
    Split,
    Zipped,
)
from placebots.problem.rows import DefiningProgram, Program


def system_of(program: Program) -> System:
    """The rows come in the program's order: blocks, the goal's rows, then side constraints."""
    families = program.families
    matrix = _stacked([rows.direct for rows in families], program.variables)
    rhs = np.concatenate([np.zeros(0, np.int64), *(rows.rhs for rows in families)])
    variables = program.gains, program.pinned, program.decisions
    if (sums := getattr(program, "neighbourhoods", None)) is not None:  # of sensors
        matrix.resize(len(rhs), program.variables + sums.shape[0])
        no_rows = np.full(sums.shape[0], -1)
        return System(*variables, matrix, rhs, sums, no_rows)
    blocks = program.blocks
    if any(rows.through is not None for rows in families):
        through = [
            _empty(len(rows.rhs), blocks.shape[0]) if rows.through is None else rows.through
            for rows in families
        ]
        matrix = sparse.hstack([matrix, _stacked(through, blocks.shape[0])], format="csr")
    block_row = np.full(blocks.shape[0], -1)
    if program.hit_rows:
        crowded = np.diff(blocks.indptr) > program.problem.rules.per_block
        block_row[crowded] = np.arange(crowded.sum())
    return System(*variables, matrix, rhs, blocks, block_row)


def row_name(program: Program, number: int) -> Row | Clique:
    """How a certificate names a row of the program's system."""
    for family in program.families:
        if number < len(family.rhs):
            break
        number -= len(family.rhs)
    return program.name(family, number)


def _empty(rows: int, columns: int) -> Matrix:
    return sparse.csr_array((rows, columns), dtype=np.int64)


def _stacked(matrices: list[Matrix], columns: int) -> Matrix:
    return sparse.vstack([_empty(0, columns), *matrices], format="csr")


# Terms in trees and cuts. So large a certificate is still within the verifier's limits.
MAX_SIZE = 20_000_000
TOO_LARGE = f"the search stops with what it has, as its trees and cuts hold {MAX_SIZE:,} terms"


def is_too_large(trees: Sequence[Tree]) -> bool:
    return sum(tree.size + tree.pool.terms_of_cuts for tree in trees) > MAX_SIZE


def certificate_of(program: Program, proof: SearchProof) -> Lemmas:
    """Write the proof's tree, and as lemmas the cuts and components that it cites."""
    lemmas = _LemmaList(program.problem.board.cols)
    for definition in program.definitions if isinstance(program, DefiningProgram) else ():
        lemmas.add(definition)
    writer = _Writer(
        lemmas, proof.pool, program.keys, lambda row: lemmas.add(row_name(program, row))
    )
    components = proof.components
    decisive = [part for part in components if part.proof.bound == NO_PLACEMENT]
    if len(components) == 1 and len(components[0].sub.columns) == program.variables:
        decisive = list(components)
    if decisive:
        return Lemmas(lemmas.items, writer.inside(decisive[0]).nodes(decisive[0].proof.steps))
    nodes = writer.nodes(proof.steps)
    if components:
        (rest,) = nodes
        assert isinstance(rest, Leaf)
        prices = [(lemmas.add(writer.part(part)), rest.denominator) for part in components]
        nodes = [Leaf([*rest.prices, *prices], [], rest.denominator)]
    return Lemmas(lemmas.items, nodes)


class _LemmaList:
    """The certificate's lemmas so far."""

    def __init__(self, cols: int) -> None:
        self.cols = cols
        self.items: list[Lemma] = []
        self._number_of_row: dict[Row, int] = {}
        self._number_of_earlier: dict[int, int] = {}

    def add(self, lemma: Lemma) -> int:
        number = len(self.items)
        if isinstance(lemma, Row):
            number = self._number_of_row.setdefault(lemma, number)
        elif isinstance(lemma, Definition):  # it is the first of its variable's two rows
            number = self._number_of_row.setdefault(Row("define", lemma.variable), number)
        if number == len(self.items):
            self.items.append(lemma)
        return number

    def copy(self, earlier: Earlier) -> int:
        """Take a lemma over from an earlier certificate, after those that it rests on."""
        known = self._number_of_earlier
        missing: set[int] = set()
        unread = [earlier.number]
        while unread:
            if (number := unread.pop()) not in known and number not in missing:
                missing.add(number)
                unread += cited_by(earlier.lemmas[number])
        for number in sorted(missing):
            known[number] = self.add(renumbered(earlier.lemmas[number], known))
        return known[earlier.number]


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
        return [
            self._split(step) if isinstance(step, Branch) else self._leaf(step) for step in steps
        ]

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
                return self._lemmas.copy(earlier)
        return self._lemmas.add(self._cut(row))

    def _cut(self, row: int) -> Lemma:
        match origin := self._pool.origins[row]:
            case KnownRow(Row() | Clique() as name):
                return name
            case CliqueCut(variables):
                keys = sorted(self._keys[variables].tolist())
                return Clique([divmod(key, self._lemmas.cols) for key in keys])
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
