"""A formulation's rows as user cuts. Each is proved by a sub-MIP before a certificate cites it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.certify.certificate import certificate_of, system_of
from placebots.certify.start import branch_and_cut
from placebots.limits import Limits
from placebots.mip.cutpool import NO_CUTS, CutPool, Cuts
from placebots.mip.implication import FAMILY, Inequality, decide
from placebots.mip.proof import CONTRADICTION, Piece, Priced, Proposed, Searched, State
from placebots.mip.separation import MIN_VIOLATION as POOL_VIOLATION
from placebots.mip.separation import Query, Separator, When
from placebots.mip.system import System
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES, Certificate, Definition, Leaf, Lemmas, Part
from placebots.model.claim import MAX_REFUTATIONS, Claim, OwnRows, Refutation
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import DefiningProgram, Program
from placebots.text import counted
from placebots.verifier import Verdict, placement_value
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
        self.rhs = np.zeros(0, np.int64)
        self.sizes = np.zeros(0)  # each row's largest coefficient
        self.fates = np.zeros(0, np.int64)
        self.legal: Array | None = None  # the latest point that was met
        self._pool = CutPool(system)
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
        rhs = np.array([each.limit for each in new], np.int64)
        is_proved = _is_plain(self.system, matrix, rhs) | _is_given(self.system, matrix, rhs)
        self.matrix = sparse.vstack([self.matrix, matrix], format="csr")
        self.rhs = np.concatenate([self.rhs, rhs])
        sizes = [max(map(abs, each.terms.values()), default=1) for each in new]
        self.sizes = np.concatenate([self.sizes, sizes])
        self.fates = np.concatenate([self.fates, np.where(is_proved, Fate.PROVED, Fate.UNTRIED)])

    def meet(self, robots: Array) -> None:
        """A placement refutes all that it violates, if the verifier finds it legal."""
        if (point := self.system.completed(robots)) is None:
            return
        self.legal = point
        rows = np.flatnonzero((self.matrix @ point > self.rhs) & (self.fates != Fate.REFUTED))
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
        return thin if thin is not None and (matrix @ thin > self.rhs[rows]).all() else point

    def decide(self, row: int, limits: Limits, nodes: int) -> Searched | None:
        """The row's proof, if one is found."""
        found = decide(self._pool, self._inequality(row), self.legal, limits, nodes)
        if isinstance(found, Searched):
            if self.fates[row] != Fate.PROVED:
                self._unchecked[row] = found
            self.fates[row] = Fate.PROVED
            if len(self._unchecked) == CHECKED_AT_ONCE:
                self._check_proofs()
            return found
        if found is not None:
            self.meet(found[: self.system.cells])
        elif self.fates[row] == Fate.UNTRIED and not limits.is_out_of_time:
            self.fates[row] = Fate.TRIED
        return None

    def _check_proofs(self) -> None:
        """Most never enter a certificate, and yet no row is called proved on the search's word."""
        rows, lemmas = list(self._unchecked), list(self._unchecked.values())
        self._unchecked = {}
        pool = CutPool(self.system)
        cited = pool.add(Cuts(self.matrix[rows], self.rhs[rows], lemmas.__getitem__))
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
        return Inequality(self.matrix.indices[at], self.matrix.data[at], int(self.rhs[row]))

    def decide_the_rest(self, limits: Limits, nodes: int) -> Iterator[None]:
        """Pause after each row. The short ones come first."""
        for row in np.argsort(np.diff(self.matrix.indptr), kind="stable").tolist():
            if limits.is_out_of_time:
                return
            if self.fates[row] in (Fate.UNTRIED, Fate.TRIED):
                self.decide(row, limits, nodes)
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


def _is_given(system: System, matrix: Matrix, rhs: Array) -> Array:
    """Whether each row is one of the system's own. Random labels find the one to compare with."""
    labels, row_with = system.once(_labelled)
    twins = np.array([row_with.get(total, -1) for total in (matrix @ labels).tolist()])
    rows = np.flatnonzero(twins >= 0)
    differences = matrix[rows] != system.spelled_out(system.matrix[twins[rows]])
    is_given = np.zeros(len(rhs), bool)
    is_given[rows] = (differences.sum(axis=1) == 0) & (system.rhs[twins[rows]] <= rhs[rows])
    return is_given


def _labelled(system: System) -> tuple[Array, dict[int, int]]:
    labels = np.random.default_rng(0).integers(2**40, size=system.variables)
    totals = system.matrix @ system.with_sums(labels)
    return labels, {total: row for row, total in enumerate(totals.tolist())}


def _is_plain(system: System, matrix: Matrix, rhs: Array) -> Array:
    """Whether each row follows from the variables' bounds, or from the limit of one block."""
    raising = matrix.maximum(0)
    most = raising.sum(axis=1)
    is_plain: Array = most <= rhs
    limited = np.flatnonzero(system.block_row >= 0)
    shared = (raising @ system.blocks[limited].T).tocoo()
    room = system.rhs[system.block_row[limited]][shared.col]
    largest = raising.max(axis=1).toarray().ravel() if raising.nnz else most
    rows = shared.row
    is_plain[rows[(shared.data == most[rows]) & (room * largest[rows] <= rhs[rows])]] = True
    return is_plain


NODES = 2_000  # for the proof of a row that has a multiplier
WASTED_SHARE = 0.25  # of the work, for rows that turn out false or too hard
MIN_VIOLATION = 1e-4  # for each unit of a row's largest coefficient
BARE_ROUNDS = 100  # at a bare root, in which even a slightly violated row comes back
LEAST_ROWS_IN_A_ROUND = 100
SCANNING_SHARE = 0.05  # of the work, for looking through the waiting rows below the root
# After the search, the rows that it had no use for get a short look.
LAST_NODES, LAST_WORK = 100, 1.0


class Offer(Protocol):
    """A formulation's code."""

    failure: str | None

    @property
    def definitions(self) -> list[Definition]: ...

    @property
    def separates(self) -> bool: ...

    def formulated(self, program: Program) -> list["Proposal"]: ...

    def separated(self, values: Mapping[int, float]) -> list["Proposal"]: ...

    def separated_on_its_own_lp(self) -> list["Proposal"]: ...

    def text_of(self, name: str) -> str | None: ...


class _NewIndicators(Exception):
    """`separate` has made variables that the system lacks."""


class Offered:
    def __init__(self, problem: Problem, offer: Offer) -> None:
        self.problem = problem
        self.offer = offer
        self.wasted = 0.0
        self._proposals = offer.formulated(Program(problem))
        self.thorough_rounds = 0
        self._may_start_again = True
        self._start()

    def _start(self) -> None:
        self.program = DefiningProgram(self.problem, tuple(self.offer.definitions))
        self.ledger = Ledger(self.program)
        self.ledger.add(self._proposals)

    def start_with_all_cuts(self) -> None:
        """First let `separate` run its course, so that its rows and indicators are known."""
        self._may_start_again = False
        if self.offer.separates:
            self._proposals += self.offer.separated_on_its_own_lp()
            self._start()

    def separate(self, point: Array) -> None:
        values = dict(zip(self.program.keys.tolist(), point.tolist(), strict=True))
        proposals = self.offer.separated(values)
        if self._may_start_again:
            self._proposals += proposals
            if len(self.offer.definitions) > len(self.program.definitions):
                raise _NewIndicators
        self.ledger.add(proposals)

    def families(self, part: Piece) -> dict[str, Separator]:
        door = _Door(self, part)
        return {
            "separate": Separator(door.separated),
            "own rows": Separator(door.violated, When.ALWAYS),
        }

    def summary(self, certificate: Certificate | None) -> OwnRows:
        own = self.ledger.summary(certificate)
        shown = (each.rows[0] for each in own.refutations[:MAX_REFUTATIONS])
        texts = {name: self.offer.text_of(name) for name in shown if name.startswith("unnamed_")}
        notes = [f"{name} is the row {text}" for name, text in texts.items() if text]
        return replace(own, notes=(*notes, *own.notes), failure=self.offer.failure)

    def claims(
        self, first: Claim, settings: Settings, limits: Limits, start: Verdict, decides_all: bool
    ) -> Iterator[Claim]:
        """`first`, then those of a search if one is needed, with what has become of the rows."""
        certificate = None

        def with_summary(claim: Claim) -> Claim:
            own_rows = self.summary(certificate)
            return replace(claim, statistics={**claim.statistics, "own_rows": own_rows})

        if settings.profile == "bare" and not first.is_final:
            # What `separate` finds depends on the points that it is shown. With those of `relax`,
            # the root reaches the very LP bound that the formulation is known by.
            self.start_with_all_cuts()
            self.thorough_rounds = BARE_ROUNDS
        searched = () if first.is_final else self._search(settings, limits, start)
        for claim in chain([first], searched):
            assert not isinstance(claim.certificate, dict)  # only a stored one is JSON
            certificate = claim.certificate or certificate
            if isinstance(claim.placement, Cells):
                self.ledger.meet(self.program.robots_of(claim.placement))
            if claim is first or claim.certificate != NO_PRICES:
                yield with_summary(claim)
        rest = Limits(limits.deadline)
        for _ in self.ledger.decide_the_rest(rest, LAST_NODES) if decides_all else ():
            if rest.work > LAST_WORK:
                break
        yield with_summary(replace(claim, certificate=None))

    def _search(self, settings: Settings, limits: Limits, start: Verdict) -> Iterator[Claim]:
        try:
            for claim in branch_and_cut(self.problem, settings, limits, start, self):
                yield claim
        except _NewIndicators:
            self.start_with_all_cuts()
            assert isinstance(claim.placement, Cells | None)
            start = replace(start, placement=claim.placement)
            yield from branch_and_cut(self.problem, settings, limits, start, self)


class _Door:
    """The rows for the LP of one part. A row that spans several parts is for none."""

    def __init__(self, offered: Offered, part: Piece) -> None:
        self.offered = offered
        self.ledger = offered.ledger
        self.part = part
        self._is_here = np.zeros(0, bool)  # for each row of the ledger
        self._is_given = np.zeros(0, bool)
        self._nodes_at_root: int | None = None
        self._rounds = 0
        self._scanning = 0.0

    def separated(self, query: Query) -> Cuts | None:
        if not self.offered.offer.separates:
            return None
        self.offered.separate(self._whole_point(query))
        query.limits.work += 1e-5 * self.ledger.system.variables
        return self._waiting_rows(query)

    def violated(self, query: Query) -> Cuts | None:
        if self._nodes_at_root is None:
            self._nodes_at_root = query.limits.nodes
        self._rounds += 1
        has_scanned_enough = self._scanning > 0.1 + SCANNING_SHARE * query.limits.work
        if has_scanned_enough and not self._is_at_root(query):
            return NO_CUTS
        return self._waiting_rows(query)

    def _waiting_rows(self, query: Query) -> Cuts:
        ledger, columns = self.ledger, self.part.columns
        if len(self._is_here) < len(ledger.rhs):
            new = ledger.matrix[len(self._is_here) :]
            is_here = np.diff(new[:, columns].indptr) == np.diff(new.indptr)
            self._is_here = np.concatenate([self._is_here, is_here])
            self._is_given = np.concatenate([self._is_given, np.zeros(len(is_here), bool)])
        work = 2e-5 + 3e-9 * ledger.matrix.nnz
        query.limits.work += work
        self._scanning += work
        violation = (ledger.matrix @ self._whole_point(query) - ledger.rhs) / ledger.sizes
        is_wanted = (violation > MIN_VIOLATION) & self._is_here & (ledger.fates <= Fate.PROVED)
        # The pool brings back a row that was dropped, but not for a slight violation.
        is_wanted &= ~self._is_given | (self._is_thorough(query) & (violation < POOL_VIOLATION))
        if self._has_wasted_enough(query.limits):
            is_wanted[:] = False
        rows = np.flatnonzero(is_wanted)
        rows = rows[np.argsort(-violation[rows], kind="stable")]
        rows = rows[: max(LEAST_ROWS_IN_A_ROUND, len(columns) // 4)]
        self._is_given[rows] = True

        def origin(at: int) -> Proposed:
            return Proposed(partial(self._prove, int(rows[at]), query.limits))

        return Cuts(ledger.matrix[rows][:, columns], ledger.rhs[rows], origin)

    def _is_at_root(self, query: Query) -> bool:
        return query.limits.nodes == self._nodes_at_root

    def _is_thorough(self, query: Query) -> bool:
        return self._is_at_root(query) and self._rounds <= self.offered.thorough_rounds

    def _has_wasted_enough(self, limits: Limits) -> bool:
        return self.offered.wasted > 1 + WASTED_SHARE * limits.work

    def _whole_point(self, query: Query) -> Array:
        """The other parts hold a legal placement, if one is known."""
        legal = self.ledger.legal
        point = np.zeros(self.ledger.system.variables) if legal is None else legal.astype(float)
        point[self.part.columns] = query.point[: len(self.part.columns)]
        return point

    def _can_cite(self, lemma: Searched) -> bool:
        """A tree of contradictions alone proves 0 ≤ -1, which cannot stand in for the row."""
        leaves = (step for step in lemma.state.steps if isinstance(step, Priced))
        is_absurd = all(leaf.denominator == CONTRADICTION for leaf in leaves)
        return not is_absurd and bool(np.isin(lemma.piece.columns, self.part.columns).all())

    def _prove(self, row: int, limits: Limits) -> Searched | None:
        """The lemma, in the numbers of the part's rows and variables."""
        if self.ledger.fates[row] == Fate.REFUTED or self._has_wasted_enough(limits):
            return None
        before = limits.work
        with limits.call("proofs of own rows") as tally:
            lemma = self.ledger.decide(row, limits, NODES)
        if lemma is None or not self._can_cite(lemma):
            self.offered.wasted += limits.work - before
            return None
        tally.successes += 1
        rows = np.searchsorted(self.part.rows, lemma.piece.rows)
        columns = np.searchsorted(self.part.columns, lemma.piece.columns)
        return replace(lemma, piece=lemma.piece._replace(rows=rows, columns=columns))
