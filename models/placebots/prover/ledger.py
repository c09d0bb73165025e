"""A formulation's rows on their way into a proof: which are proved, refuted, or still open."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from placebots.prover.rows import system_of
from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.program import Program
from placebots.search.deciding import FAMILY, Inequality, decide
from placebots.search.effort import Effort
from placebots.search.pool import Pool
from placebots.search.proof import Searched
from placebots.search.system import System
from placebots.values.certificate import Certificate, Lemmas, Part
from placebots.values.errors import counted
from placebots.values.own_rows import OwnRows, Refutation
from placebots.verifier import placement_value

if TYPE_CHECKING:
    from placebots.formulations.proposals import Proposal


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
        is_proved = _is_plain(self.system, matrix, limits)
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
            placement = self.program.placement(point)
            placement_value(self.program.problem.board, self.program.problem.rules, placement)
            self.fates[rows] = Fate.REFUTED
            names = dict.fromkeys(name for row in rows for name in self._names[row])
            self._refutations.append(Refutation(tuple(names), tuple(sorted(placement))))

    def decide(self, row: int, effort: Effort, nodes: int) -> Searched | None:
        """The row's proof, if one is found."""
        entries = slice(*self.matrix.indptr[row : row + 2])
        terms = self.matrix.indices[entries], self.matrix.data[entries]
        inequality = Inequality(*terms, int(self.limits[row]))
        found = decide(self._pool, inequality, self.legal, effort, nodes)
        if isinstance(found, Searched):
            self.fates[row] = Fate.PROVED
            return found
        if found is not None:
            self.meet(found[: self.system.cells])
        elif self.fates[row] == Fate.UNTRIED and not effort.is_out_of_time:
            self.fates[row] = Fate.TRIED
        return None

    def decide_the_rest(self, effort: Effort, nodes: int) -> Iterator[None]:
        """Pause after each row. The short ones come first."""
        for row in np.argsort(np.diff(self.matrix.indptr), kind="stable").tolist():
            if effort.is_out_of_time:
                return
            if self.fates[row] in (Fate.UNTRIED, Fate.TRIED):
                self.decide(row, effort, nodes)
                yield

    def summary(self, certificate: Certificate | None) -> OwnRows:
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
            notes.append(f"{_rows_are(count[Fate.UNTRIED])} left untried")
        undecided = strange + count[Fate.TRIED] + count[Fate.UNTRIED]
        lemmas = certificate.lemmas if isinstance(certificate, Lemmas) else ()
        used = sum(isinstance(lemma, Part) and lemma.family == FAMILY for lemma in lemmas)
        return OwnRows(count[Fate.PROVED], undecided, used, tuple(self._refutations), tuple(notes))


def _rows_are(count: int) -> str:
    return f"{counted(count, 'row')} {'is' if count == 1 else 'are'}"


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
