"""The prover with a formulation's rows. They enter as all cuts do, and are proved once used."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Protocol

import numpy as np

from placebots.prover.anytime import branch_and_cut
from placebots.prover.ledger import Fate, Ledger
from placebots.prover.request import Request
from placebots.reduction.arrays import Array
from placebots.reduction.defining import DefiningProgram
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program
from placebots.search.effort import Effort
from placebots.search.pool import NO_CUTS, Cuts
from placebots.search.proof import CONTRADICTION, Piece, Priced, Proposed, Searched
from placebots.search.separation import MIN_VIOLATION as POOL_VIOLATION
from placebots.search.separation import Family, Query, When
from placebots.values.certificate import NO_PRICES, Certificate, Definition
from placebots.values.claim import Proof, Standing
from placebots.values.own_rows import MAX_REFUTATIONS, OwnRows

if TYPE_CHECKING:
    from placebots.formulations.proposals import Proposal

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

    def families(self, part: Piece) -> dict[str, Family]:
        door = _Door(self, part)
        return {"separate": Family(door.separated), "own rows": Family(door.violated, When.ALWAYS)}

    def summary(self, certificate: Certificate | None) -> OwnRows:
        own = self.ledger.summary(certificate)
        shown = (each.rows[0] for each in own.refutations[:MAX_REFUTATIONS])
        texts = {name: self.offer.text_of(name) for name in shown if name.startswith("unnamed_")}
        notes = [f"{name} is the row {text}" for name, text in texts.items() if text]
        return replace(own, notes=(*notes, *own.notes), failure=self.offer.failure)

    def standings(self, first: Standing, request: Request, decides_all: bool) -> Iterator[Standing]:
        """`first`, then those of a search if one is needed, with what has become of the rows."""
        certificate = None
        if request.parameters.bare and not first.finished:
            # What `separate` finds depends on the points that it is shown. With those of `relax`,
            # the root reaches the very LP bound that the formulation is known by.
            self.start_with_all_cuts()
            self.thorough_rounds = BARE_ROUNDS
        for standing in chain([first], () if first.finished else self._search(request)):
            assert not isinstance(standing.proof.certificate, dict)  # only a stored one is JSON
            certificate = standing.proof.certificate or certificate
            if (robots := standing.proof.rival) is not None:
                self.ledger.meet(self.program.robots_of(robots))
            if standing is first or standing.proof.certificate != NO_PRICES:
                yield replace(standing, own_rows=self.summary(certificate))
        effort = Effort(request.deadline)
        for _ in self.ledger.decide_the_rest(effort, LAST_NODES) if decides_all else ():
            if effort.work > LAST_WORK:
                break
        proof = Proof(rival=standing.proof.rival)
        yield replace(standing, proof=proof, own_rows=self.summary(certificate))

    def _search(self, request: Request) -> Iterator[Standing]:
        try:
            for standing in branch_and_cut(self.problem, request, self):
                yield standing
        except _NewIndicators:
            self.start_with_all_cuts()
            request = replace(request, placement=standing.proof.rival)
            yield from branch_and_cut(self.problem, request, self)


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
        query.effort.work += 1e-5 * self.ledger.system.variables
        return self._waiting_rows(query)

    def violated(self, query: Query) -> Cuts | None:
        if self._nodes_at_root is None:
            self._nodes_at_root = query.effort.nodes
        self._rounds += 1
        has_scanned_enough = self._scanning > 0.1 + SCANNING_SHARE * query.effort.work
        if has_scanned_enough and not self._is_at_root(query):
            return NO_CUTS
        return self._waiting_rows(query)

    def _waiting_rows(self, query: Query) -> Cuts:
        ledger, columns = self.ledger, self.part.columns
        if len(self._is_here) < len(ledger.limits):
            new = ledger.matrix[len(self._is_here) :]
            is_here = np.diff(new[:, columns].indptr) == np.diff(new.indptr)
            self._is_here = np.concatenate([self._is_here, is_here])
            self._is_given = np.concatenate([self._is_given, np.zeros(len(is_here), bool)])
        work = 2e-5 + 3e-9 * ledger.matrix.nnz
        query.effort.work += work
        self._scanning += work
        violation = (ledger.matrix @ self._whole_point(query) - ledger.limits) / ledger.sizes
        is_wanted = (violation > MIN_VIOLATION) & self._is_here & (ledger.fates <= Fate.PROVED)
        # The pool brings back a row that was dropped, but not for a slight violation.
        is_wanted &= ~self._is_given | (self._is_thorough(query) & (violation < POOL_VIOLATION))
        if self._has_wasted_enough(query.effort):
            is_wanted[:] = False
        rows = np.flatnonzero(is_wanted)
        rows = rows[np.argsort(-violation[rows], kind="stable")]
        rows = rows[: max(LEAST_ROWS_IN_A_ROUND, len(columns) // 4)]
        self._is_given[rows] = True

        def origin(at: int) -> Proposed:
            return Proposed(partial(self._prove, int(rows[at]), query.effort))

        return Cuts(ledger.matrix[rows][:, columns], ledger.limits[rows], origin)

    def _is_at_root(self, query: Query) -> bool:
        return query.effort.nodes == self._nodes_at_root

    def _is_thorough(self, query: Query) -> bool:
        return self._is_at_root(query) and self._rounds <= self.offered.thorough_rounds

    def _has_wasted_enough(self, effort: Effort) -> bool:
        return self.offered.wasted > 1 + WASTED_SHARE * effort.work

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

    def _prove(self, row: int, effort: Effort) -> Searched | None:
        """The lemma, in the numbers of the part's rows and variables."""
        if self.ledger.fates[row] == Fate.REFUTED or self._has_wasted_enough(effort):
            return None
        before = effort.work
        with effort.call("proofs of own rows") as tally:
            lemma = self.ledger.decide(row, effort, NODES)
        if lemma is None or not self._can_cite(lemma):
            self.offered.wasted += effort.work - before
            return None
        tally.successes += 1
        rows = np.searchsorted(self.part.rows, lemma.piece.rows)
        columns = np.searchsorted(self.part.columns, lemma.piece.columns)
        return replace(lemma, piece=lemma.piece._replace(rows=rows, columns=columns))
