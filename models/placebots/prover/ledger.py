"""A formulation's rows on their way into a proof: which are proved, refuted, or still open."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from placebots.prover.rows import system_of
from placebots.prover.writing import certificate_of
from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.program import Program
from placebots.search.deciding import FAMILY, Inequality, decide
from placebots.search.effort import Effort
from placebots.search.pool import Cuts, Pool
from placebots.search.proof import Priced, Searched, State
from placebots.search.system import System
from placebots.values.certificate import Certificate, Leaf, Lemmas, Part
from placebots.values.errors import counted
from placebots.values.own_rows import OwnRows, Refutation
from placebots.verifier import placement_value
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import ABSURD, derive

if TYPE_CHECKING:
    from placebots.formulations.proposals import Proposal


CHECKED_AT_ONCE = 200  # proofs of rows


class Fate(IntEnum):
    UNTRIED = 0
    PROVED = 1
    REFUTED = 2
    TRIED = 3  # in vain


class Ledger:
    """Its rows are over the program's variables. Equal rows are one here, with several names."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.system = system = system_of(program)
        self.matrix: Matrix = sparse.csr_array((0, system.variables), dtype=np.int64)
        self.limits = np.zeros(0, np.int64)
        self.sizes = np.zeros(0)  # each row's largest coefficient
        self.fates = np.zeros(0, np.int64)
        self.legal: Array | None = None  # the latest point that was met
        self._pool = Pool(system)
        self._column_of = {key: column for column, key in enumerate(program.keys.tolist())}
        self._names: list[list[str]] = []
        self._number_of: dict[tuple[frozenset[tuple[int, int]], int], int] = {}
        self._strangers: Counter[str] = Counter()  # the rows that each unknown variable is in
        self._refutations: list[Refutation] = []
        self._unchecked: dict[int, Searched] = {}

    def add(self, proposals: Iterable["Proposal"]) -> None:
        new = []
        for proposal in proposals:
            if proposal.stranger is not None or not proposal.terms.keys() <= self._column_of.keys():
                self._strangers[proposal.stranger or "an indicator that came late"] += 1
                continue
            meaning = frozenset(proposal.terms.items()), proposal.limit
            if meaning not in self._number_of:
                self._number_of[meaning] = len(self._names)
                self._names.append([])
                new.append(proposal)
            self._names[self._number_of[meaning]].append(proposal.name)
        if new:
            self._append(new)

    def _append(self, new: Sequence["Proposal"]) -> None:
        columns = [self._column_of[key] for each in new for key in each.terms]
        data = np.array([value for each in new for value in each.terms.values()], np.int64)
        ends = np.cumsum([0, *(len(each.terms) for each in new)])
        matrix = sparse.csr_array((data, columns, ends), (len(new), self.system.variables))
        matrix.sort_indices()
        limits = np.array([each.limit for each in new], np.int64)
        is_proved = _is_plain(self.system, matrix, limits) | _is_given(self.system, matrix, limits)
        self.matrix = sparse.vstack([self.matrix, matrix], format="csr")
        self.limits = np.concatenate([self.limits, limits])
        sizes = [max(map(abs, each.terms.values()), default=1) for each in new]
        self.sizes = np.concatenate([self.sizes, sizes])
        self.fates = np.concatenate([self.fates, np.where(is_proved, Fate.PROVED, Fate.UNTRIED)])

    def meet(self, robots: Array) -> None:
        """A placement refutes all that it violates, if the verifier finds it legal."""
        if (point := self.system.completed(robots)) is None:
            return
        self.legal = point
        rows = np.flatnonzero((self.matrix @ point > self.limits) & (self.fates != Fate.REFUTED))
        if len(rows):
            placement = self.program.placement(self._thinned(point, rows))
            placement_value(self.program.problem.board, self.program.problem.rules, placement)
            self.fates[rows] = Fate.REFUTED
            names = dict.fromkeys(name for row in rows for name in self._names[row])
            self._refutations.append(Refutation(tuple(names), tuple(sorted(placement))))

    def _thinned(self, point: Array, rows: Array) -> Array:
        """Without the robots that these rows do not speak of, if it refutes them even so."""
        system, matrix = self.system, self.matrix[rows]
        is_kept = system.pinned.copy()
        is_kept[matrix.indices] = True
        thin = system.completed((point * is_kept)[: system.cells])
        return thin if thin is not None and (matrix @ thin > self.limits[rows]).all() else point

    def decide(self, row: int, effort: Effort, nodes: int) -> Searched | None:
        """The row's proof, if one is found."""
        found = decide(self._pool, self._inequality(row), self.legal, effort, nodes)
        if isinstance(found, Searched):
            if self.fates[row] != Fate.PROVED:
                self._unchecked[row] = found
            self.fates[row] = Fate.PROVED
            if len(self._unchecked) == CHECKED_AT_ONCE:
                self._check_proofs()
            return found
        if found is not None:
            self.meet(found[: self.system.cells])
        elif self.fates[row] == Fate.UNTRIED and not effort.is_out_of_time:
            self.fates[row] = Fate.TRIED
        return None

    def _check_proofs(self) -> None:
        """Most never enter a certificate, and yet no row is called proved on the search's word."""
        rows, lemmas = list(self._unchecked), list(self._unchecked.values())
        self._unchecked = {}
        pool = Pool(self.system)
        cited = pool.add(Cuts(self.matrix[rows], self.limits[rows], lemmas.__getitem__))
        citing_all = Priced(cited, np.ones_like(cited), [], 1, 0)
        proof = certificate_of(self.program, State(None, pool, [citing_all], 0))
        problem, (leaf,) = self.program.problem, proof.nodes
        assert isinstance(leaf, Leaf)
        known = derive(Facts(problem.board, problem.rules), proof.lemmas, None)
        for row, (number, _) in zip(rows, leaf.prices, strict=True):
            variables, coefficients, limit = self._inequality(row)
            keys = self.program.keys[variables].tolist()
            terms = dict(zip(keys, coefficients.tolist(), strict=True))
            shown = known[number]
            if shown != ABSURD and (shown.terms != terms or shown.limit > limit):
                raise RuntimeError(f"the verifier rejects our proof of {self._names[row][0]}")

    def _inequality(self, row: int) -> Inequality:
        at = slice(*self.matrix.indptr[row : row + 2])
        return Inequality(self.matrix.indices[at], self.matrix.data[at], int(self.limits[row]))

    def decide_the_rest(self, effort: Effort, nodes: int) -> Iterator[None]:
        """Pause after each row. The short ones come first."""
        for row in np.argsort(np.diff(self.matrix.indptr), kind="stable").tolist():
            if effort.is_out_of_time:
                return
            if self.fates[row] in (Fate.UNTRIED, Fate.TRIED):
                self.decide(row, effort, nodes)
                yield

    def summary(self, certificate: Certificate | None) -> OwnRows:
        if self._unchecked:
            self._check_proofs()
        copies = np.array([len(names) for names in self._names], np.int64)
        count = {fate: int(copies[self.fates == fate].sum()) for fate in Fate}
        notes = []
        if strange := self._strangers.total():
            notes.append(
                f"{_rows_are(strange)} over variables such as {next(iter(self._strangers))}, which "
                "no equality defines by the robots; for a binary, use placebots.indicator"
            )
        if count[Fate.TRIED]:
            first = self._names[int((self.fates == Fate.TRIED).argmax())][0]
            notes.append(f"{_rows_are(count[Fate.TRIED])} too hard to decide, such as {first}")
        if count[Fate.UNTRIED]:
            notes.append(f"{_rows_are(count[Fate.UNTRIED])} left untried, for lack of need or time")
        undecided = strange + count[Fate.TRIED] + count[Fate.UNTRIED]
        lemmas = certificate.lemmas if isinstance(certificate, Lemmas) else ()
        used = sum(isinstance(lemma, Part) and lemma.family == FAMILY for lemma in lemmas)
        simplest_first = sorted(self._refutations, key=lambda each: len(each.placement))
        return OwnRows(count[Fate.PROVED], undecided, used, tuple(simplest_first), tuple(notes))


def _rows_are(count: int) -> str:
    return f"{counted(count, 'row')} {'is' if count == 1 else 'are'}"


def _is_given(system: System, matrix: Matrix, limits: Array) -> Array:
    """Whether each row is one of the system's own. Random labels find the one to compare with."""
    labels, row_with = system.once(_labelled)
    twins = np.array([row_with.get(total, -1) for total in (matrix @ labels).tolist()])
    rows = np.flatnonzero(twins >= 0)
    differences = matrix[rows] != system.spelled_out(system.matrix[twins[rows]])
    is_given = np.zeros(len(limits), bool)
    is_given[rows] = (differences.sum(axis=1) == 0) & (system.limits[twins[rows]] <= limits[rows])
    return is_given


def _labelled(system: System) -> tuple[Array, dict[int, int]]:
    labels = np.random.default_rng(0).integers(2**40, size=system.variables)
    totals = system.matrix @ system.with_sums(labels)
    return labels, {total: row for row, total in enumerate(totals.tolist())}


def _is_plain(system: System, matrix: Matrix, limits: Array) -> Array:
    """Whether each row follows from the variables' bounds, or from the limit of one block."""
    raising = matrix.maximum(0)
    most = raising.sum(axis=1)
    is_plain: Array = most <= limits
    limited = np.flatnonzero(system.block_row >= 0)
    shared = (raising @ system.blocks[limited].T).tocoo()
    room = system.limits[system.block_row[limited]][shared.col]
    largest = raising.max(axis=1).toarray().ravel() if raising.nnz else most
    rows = shared.row
    is_plain[rows[(shared.data == most[rows]) & (room * largest[rows] <= limits[rows])]] = True
    return is_plain
