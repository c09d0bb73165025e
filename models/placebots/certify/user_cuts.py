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
from placebots.mip.cutpool import (
    CONTRADICTION,
    NO_CUTS,
    CutPool,
    Cuts,
    DualBound,
    SearchProof,
    SubMipProof,
    Subproblem,
    Unproved,
)
from placebots.mip.parameters import SEPARATION
from placebots.mip.separation import Query, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.submip import USER_CUT, Inequality, prove_or_refute
from placebots.mip.system import System
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES, Certificate, Definition, Leaf, Lemmas, Part
from placebots.model.claim import MAX_REFUTATIONS, Claim, OwnRows, Refutation
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program
from placebots.text import counted
from placebots.verifier import Verdict, placement_value
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import ABSURD, derive

if TYPE_CHECKING:
    from placebots.formulations.exact import CandidateCut

CHECKED_AT_ONCE = 200  # proofs of rows
CHEAP_SEPARATORS = {name: each for name, each in SEPARATORS.items() if each.when < When.STALLED}


class RowStatus(IntEnum):
    UNTRIED = 0
    PROVED = 1
    REFUTED = 2
    UNDECIDED = 3  # tried in vain
    MISGUESSED = 4  # false of a guessed indicator, though other values of that binary may fit


class UserRows:
    """A formulation's rows, each with its status. Equal rows are one, with several names."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.system = system = system_of(program)
        self.matrix: Matrix = sparse.csr_array((0, system.variables), dtype=np.int64)
        self.rhs = np.zeros(0, np.int64)
        self.sizes = np.zeros(0)  # each row's largest coefficient
        self.statuses = np.zeros(0, np.int64)
        self.legal: Array | None = None  # the latest feasible point
        self.nodes = 0  # of all sub-MIPs
        self._pool = CutPool(system)
        self._names: list[list[str]] = []
        self._guesses: list[int] = []
        self._number_of: dict[tuple[frozenset[tuple[int, int]], int], int] = {}
        self._foreign: Counter[str] = Counter()  # the rows that each unknown variable is in
        self._refutations: list[Refutation] = []
        self._unchecked: dict[int, SubMipProof] = {}

    def add(self, candidates: Iterable["CandidateCut"]) -> None:
        new = []
        for candidate in candidates:
            if candidate.stranger or not candidate.terms.keys() <= self.program.column_of.keys():
                self._foreign[candidate.stranger or "an indicator that came late"] += 1
                continue
            meaning = frozenset(candidate.terms.items()), candidate.limit
            if meaning in self._number_of and candidate.is_separated:
                continue
            if meaning not in self._number_of:
                self._number_of[meaning] = len(self._names)
                self._guesses += [len(self._names)] * candidate.is_guess
                self._names.append([])
                new.append(candidate)
            self._names[self._number_of[meaning]].append(candidate.name)
        if new:
            self._append(new)

    def _append(self, new: Sequence["CandidateCut"]) -> None:
        matrix = self.program.matrix_of([each.terms for each in new])
        rhs = np.array([each.limit for each in new], np.int64)
        is_proved = _is_trivial(self.system, matrix, rhs) | _is_given(self.system, matrix, rhs)
        self.matrix = sparse.vstack([self.matrix, matrix], format="csr")
        self.rhs = np.concatenate([self.rhs, rhs])
        sizes = [max(map(abs, each.terms.values()), default=1) for each in new]
        self.sizes = np.concatenate([self.sizes, sizes])
        self.statuses = np.concatenate(
            [self.statuses, np.where(is_proved, RowStatus.PROVED, RowStatus.UNTRIED)]
        )

    def refute_by(self, robots: Array) -> None:
        """A placement refutes all rows that it violates, if the verifier finds it legal."""
        if (point := self.system.complete(robots)) is None:
            return
        self.legal = point
        rows = np.flatnonzero(
            (self.matrix @ point > self.rhs) & (self.statuses != RowStatus.REFUTED)
        )
        self.statuses[np.intersect1d(rows, self._guesses).astype(int)] = RowStatus.MISGUESSED
        if len(rows := rows[~np.isin(rows, self._guesses)]):
            placement = self.program.placement(self._thinned(point, rows))
            placement_value(self.program.problem.board, self.program.problem.rules, placement)
            self.statuses[rows] = RowStatus.REFUTED
            names = dict.fromkeys(name for row in rows for name in self._names[row])
            self._refutations.append(Refutation(tuple(names), tuple(sorted(placement))))

    def _thinned(self, point: Array, rows: Array) -> Array:
        """Without the robots that these rows do not speak of, if it refutes them even so."""
        system, matrix = self.system, self.matrix[rows]
        is_kept = system.pinned.copy()
        is_kept[matrix.indices] = True
        thin = system.complete((point * is_kept)[: system.cells])
        return thin if thin is not None and (matrix @ thin > self.rhs[rows]).all() else point

    def decide(self, row: int, limits: Limits, nodes: int) -> SubMipProof | None:
        """Try to prove or refute a row by sub-MIPs, and return its proof if one is found."""
        if limits.is_out_of_time:
            return None
        inequality, before = self._inequality(row), limits.nodes
        found = prove_or_refute(self._pool, inequality, self.legal, limits, nodes, CHEAP_SEPARATORS)
        self.nodes += limits.nodes - before
        if isinstance(found, SubMipProof):
            if self.statuses[row] != RowStatus.PROVED:
                self._unchecked[row] = found
            self.statuses[row] = RowStatus.PROVED
            if len(self._unchecked) == CHECKED_AT_ONCE:
                self._check_proofs()
            return found
        if found is not None:
            self.refute_by(found[: self.system.cells])
        elif self.statuses[row] == RowStatus.UNTRIED:
            self.statuses[row] = RowStatus.UNDECIDED
        return None

    def _check_proofs(self) -> None:
        """Verify the new proofs, since most never enter a certificate that would be checked."""
        rows, lemmas = list(self._unchecked), list(self._unchecked.values())
        self._unchecked = {}
        pool = CutPool(self.system)
        cited = pool.add(Cuts(self.matrix[rows], self.rhs[rows], lemmas.__getitem__))
        citing_all = DualBound(cited, np.ones_like(cited), [], 1, 0)
        proof = certificate_of(self.program, SearchProof(None, pool, [citing_all], 0))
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

    def decide_remaining(self, limits: Limits, nodes: int) -> Iterator[None]:
        """Try the undecided rows, the shortest first, and yield after each."""
        for row in np.argsort(np.diff(self.matrix.indptr), kind="stable").tolist():
            if limits.is_out_of_time:
                return
            if self.statuses[row] in (RowStatus.UNTRIED, RowStatus.UNDECIDED):
                self.decide(row, limits, nodes)
                yield

    def summary(self, certificate: Certificate | None) -> OwnRows:
        """The counts, refutations and notes that a result shows."""
        if self._unchecked:
            self._check_proofs()
        copies = np.array([len(names) for names in self._names], np.int64)
        count = {status: int(copies[self.statuses == status].sum()) for status in RowStatus}
        notes = []
        if foreign := self._foreign.total():
            notes.append(
                f"{_rows_are(foreign)} over variables such as {next(iter(self._foreign))}, which "
                "no equality defines by the robots; for a binary, use placebots.indicator"
            )
        if count[RowStatus.UNDECIDED]:
            first = self._names[int((self.statuses == RowStatus.UNDECIDED).argmax())][0]
            notes.append(
                f"{_rows_are(count[RowStatus.UNDECIDED])} too hard to decide, such as {first}"
            )
        if count[RowStatus.MISGUESSED]:
            first = self._names[int((self.statuses == RowStatus.MISGUESSED).argmax())][0]
            notes.append(
                f"{_rows_are(count[RowStatus.MISGUESSED])} about a binary that the robots do not "
                f"settle, such as {first}; use placebots.indicator"
            )
        if count[RowStatus.UNTRIED]:
            notes.append(
                f"{_rows_are(count[RowStatus.UNTRIED])} left untried, for lack of need or time"
            )
        undecided = (
            foreign + sum(count.values()) - count[RowStatus.PROVED] - count[RowStatus.REFUTED]
        )
        lemmas = certificate.lemmas if isinstance(certificate, Lemmas) else ()
        used = sum(isinstance(lemma, Part) and lemma.family == USER_CUT for lemma in lemmas)
        simplest_first = sorted(self._refutations, key=lambda each: len(each.placement))
        return OwnRows(
            count[RowStatus.PROVED], undecided, used, tuple(simplest_first), tuple(notes)
        )


def _rows_are(count: int) -> str:
    return f"{counted(count, 'row')} {'is' if count == 1 else 'are'}"


def _is_given(system: System, matrix: Matrix, rhs: Array) -> Array:
    """Whether each row is one of the model's. Random hashes find the one to compare with."""
    labels, row_with = system.once(_labelled)
    twins = np.array([row_with.get(total, -1) for total in (matrix @ labels).tolist()])
    rows = np.flatnonzero(twins >= 0)
    differences = matrix[rows] != system.expand_sums(system.matrix[twins[rows]])
    is_given = np.zeros(len(rhs), bool)
    is_given[rows] = (differences.sum(axis=1) == 0) & (system.rhs[twins[rows]] <= rhs[rows])
    return is_given


def _labelled(system: System) -> tuple[Array, dict[int, int]]:
    labels = np.random.default_rng(0).integers(2**40, size=system.variables)
    totals = system.matrix @ system.with_sums(labels)
    return labels, {total: row for row, total in enumerate(totals.tolist())}


def _is_trivial(system: System, matrix: Matrix, rhs: Array) -> Array:
    """Whether each row follows from the variables' bounds, or from the limit of one block."""
    raising = matrix.maximum(0)
    most = raising.sum(axis=1)
    is_trivial: Array = most <= rhs
    limited = np.flatnonzero(system.block_row >= 0)
    shared = (raising @ system.blocks[limited].T).tocoo()
    room = system.rhs[system.block_row[limited]][shared.col]
    largest = raising.max(axis=1).toarray().ravel() if raising.nnz else most
    rows = shared.row
    is_trivial[rows[(shared.data == most[rows]) & (room * largest[rows] <= rhs[rows])]] = True
    return is_trivial


NODES = 2_000  # for the proof of a row that has a multiplier
WASTED_SHARE = 0.25  # of the work, for rows that turn out false or too hard
MIN_VIOLATION = 1e-4  # for each unit of a row's largest coefficient
BARE_ROUNDS = 100  # at a bare root, in which even a slightly violated row comes back
LEAST_ROWS_IN_A_ROUND = 100
SCANNING_SHARE = 0.05  # of the work, for looking through the waiting rows below the root
# After the search, the rows that it had no use for get a short look.
LAST_NODES, LAST_WORK = 100, 1.0


class Formulation(Protocol):
    """A formulation's code."""

    failure: str | None

    @property
    def definitions(self) -> list[Definition]: ...

    @property
    def separates(self) -> bool: ...

    def formulated(self, program: Program) -> list["CandidateCut"]: ...

    def separated(self, values: Mapping[int, float]) -> list["CandidateCut"]: ...

    def separated_on_its_own_lp(self) -> list["CandidateCut"]: ...

    def text_of(self, name: str) -> str | None: ...


class _NewIndicators(Exception):
    """`separate` has made variables that the system lacks."""


class UserCuts:
    """Runs a formulation's code, and gives its rows to the solver as user cuts."""

    def __init__(self, problem: Problem, formulation: Formulation) -> None:
        self.problem = problem
        self.formulation = formulation
        self.wasted = 0.0
        self._candidates = formulation.formulated(Program(problem))
        self.thorough_rounds = 0
        self._may_start_again = True
        self._start()

    def _start(self) -> None:
        self.program = Program(self.problem, tuple(self.formulation.definitions))
        self.user_rows = UserRows(self.program)
        self.user_rows.add(self._candidates)

    def start_with_all_cuts(self) -> None:
        """First let `separate` run its course, so that its rows and indicators are known."""
        self._may_start_again = False
        if self.formulation.separates:
            self._candidates += self.formulation.separated_on_its_own_lp()
            self._start()

    def separate(self, point: Array) -> None:
        values = dict(zip(self.program.keys.tolist(), point.tolist(), strict=True))
        candidates = self.formulation.separated(values)
        if self._may_start_again:
            self._candidates += candidates
            if len(self.formulation.definitions) > len(self.program.definitions):
                raise _NewIndicators
        self.user_rows.add(candidates)

    def separators(self, component: Subproblem) -> dict[str, Separator]:
        """One calls the user's `separate`, and one scans the known rows."""
        cuts = _ComponentCuts(self, component)
        return {
            "separate": Separator(cuts.separated),
            "own rows": Separator(cuts.violated, When.ALWAYS),
        }

    def summary(self, certificate: Certificate | None) -> OwnRows:
        own = self.user_rows.summary(certificate)
        shown = (each.rows[0] for each in own.refutations[:MAX_REFUTATIONS])
        texts = {
            name: self.formulation.text_of(name) for name in shown if name.startswith("unnamed_")
        }
        notes = [f"{name} is the row {text}" for name, text in texts.items() if text]
        return replace(own, notes=(*notes, *own.notes), failure=self.formulation.failure)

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
                self.user_rows.refute_by(self.program.robots_of(claim.placement))
            if claim is first or claim.certificate != NO_PRICES:
                yield with_summary(claim)
        rest = Limits(limits.deadline)  # no part of the proof, so neither timed nor counted
        for _ in self.user_rows.decide_remaining(rest, LAST_NODES) if decides_all else ():
            if rest.work > LAST_WORK:
                break
        yield with_summary(replace(claim, certificate=None))

    def _search(self, settings: Settings, limits: Limits, start: Verdict) -> Iterator[Claim]:
        search = partial(branch_and_cut, self.problem, settings, limits)
        try:
            for claim in search(start, (self.program, self.separators)):
                yield claim
        except _NewIndicators:
            self.start_with_all_cuts()
            assert isinstance(claim.placement, Cells | None)
            start = replace(start, placement=claim.placement)
            yield from search(start, (self.program, self.separators))


class _ComponentCuts:
    """Separates the user's rows for one component. A row that spans several is not used."""

    def __init__(self, user_cuts: UserCuts, component: Subproblem) -> None:
        self.user_cuts = user_cuts
        self.user_rows = user_cuts.user_rows
        self.component = component
        self._is_here = np.zeros(0, bool)  # for each user row
        self._is_given = np.zeros(0, bool)
        self._nodes_at_root: int | None = None
        self._rounds = 0
        self._scanning = 0.0

    def separated(self, query: Query) -> Cuts | None:
        if not self.user_cuts.formulation.separates:
            return None
        self.user_cuts.separate(self._full_point(query))
        query.limits.work += 1e-5 * self.user_rows.system.variables
        return self._waiting_rows(query)

    def violated(self, query: Query) -> Cuts | None:
        if self._nodes_at_root is None:
            self._nodes_at_root = query.limits.nodes - self.user_rows.nodes
        self._rounds += 1
        has_scanned_enough = self._scanning > 0.1 + SCANNING_SHARE * query.limits.work
        if has_scanned_enough and not self._is_at_root(query):
            return NO_CUTS
        return self._waiting_rows(query)

    def _waiting_rows(self, query: Query) -> Cuts:
        user_rows, columns = self.user_rows, self.component.columns
        if len(self._is_here) < len(user_rows.rhs):
            new = user_rows.matrix[len(self._is_here) :]
            is_here = np.diff(new[:, columns].indptr) == np.diff(new.indptr)
            self._is_here = np.concatenate([self._is_here, is_here])
            self._is_given = np.concatenate([self._is_given, np.zeros(len(is_here), bool)])
        work = 2e-5 + 3e-9 * user_rows.matrix.nnz
        query.limits.work += work
        self._scanning += work
        violation = (user_rows.matrix @ self._full_point(query) - user_rows.rhs) / user_rows.sizes
        is_wanted = (
            (violation > MIN_VIOLATION) & self._is_here & (user_rows.statuses <= RowStatus.PROVED)
        )
        # The pool brings back a row that was dropped, but not for a slight violation.
        is_wanted &= ~self._is_given | (
            self._is_thorough(query) & (violation < SEPARATION.pool_violation)
        )
        if self._has_wasted_enough(query.limits):
            is_wanted[:] = False
        rows = np.flatnonzero(is_wanted)
        rows = rows[np.argsort(-violation[rows], kind="stable")]
        rows = rows[: max(LEAST_ROWS_IN_A_ROUND, len(columns) // 4)]
        self._is_given[rows] = True

        def origin(at: int) -> Unproved:
            return Unproved(partial(self._prove, int(rows[at]), query.limits))

        return Cuts(user_rows.matrix[rows][:, columns], user_rows.rhs[rows], origin)

    def _is_at_root(self, query: Query) -> bool:
        return query.limits.nodes - self.user_rows.nodes == self._nodes_at_root

    def _is_thorough(self, query: Query) -> bool:
        return self._is_at_root(query) and self._rounds <= self.user_cuts.thorough_rounds

    def _has_wasted_enough(self, limits: Limits) -> bool:
        return self.user_cuts.wasted > 1 + WASTED_SHARE * limits.work

    def _full_point(self, query: Query) -> Array:
        """The LP solution, with a legal placement in the other components if one is known."""
        legal = self.user_rows.legal
        point = np.zeros(self.user_rows.system.variables) if legal is None else legal.astype(float)
        point[self.component.columns] = query.point[: len(self.component.columns)]
        return point

    def _can_cite(self, lemma: SubMipProof) -> bool:
        """A tree of contradictions alone proves 0 ≤ -1, which cannot stand in for the row."""
        leaves = (step for step in lemma.proof.steps if isinstance(step, DualBound))
        is_absurd = all(leaf.denominator == CONTRADICTION for leaf in leaves)
        return not is_absurd and bool(np.isin(lemma.sub.columns, self.component.columns).all())

    def _prove(self, row: int, limits: Limits) -> SubMipProof | None:
        """The row's proof, in the component's numbering of rows and variables."""
        is_false = self.user_rows.statuses[row] in (RowStatus.REFUTED, RowStatus.MISGUESSED)
        if is_false or self._has_wasted_enough(limits):
            return None
        before = limits.work
        with limits.call("proofs of own rows") as tally:
            lemma = self.user_rows.decide(row, limits, NODES)
        if lemma is None or not self._can_cite(lemma):
            self.user_cuts.wasted += limits.work - before
            return None
        tally.successes += 1
        rows = np.searchsorted(self.component.rows, lemma.sub.rows)
        columns = np.searchsorted(self.component.columns, lemma.sub.columns)
        return replace(lemma, sub=lemma.sub._replace(rows=rows, columns=columns))
