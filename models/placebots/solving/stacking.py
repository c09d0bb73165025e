"""Many small boards in one run of a method, since starting a solver costs more than they do.

The boards are stacked into one, with a row of walls between them. Its robots are dealt back, and
each case is proved and verified alone. A case that is not proved so gets a run of its own.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from placebots.prover import prove
from placebots.prover.request import Request
from placebots.reduction.problem import Problem
from placebots.reduction.structure import Shape
from placebots.solving.catalog import Method
from placebots.solving.options import Options
from placebots.solving.running import as_result
from placebots.solving.supervised import Supervisor
from placebots.values.board import Board, Cells
from placebots.values.claim import Claim, Proof
from placebots.values.result import Result
from placebots.values.status import Status
from placebots.verifier import decide

MAX_SIDE = 20  # of a board that is worth stacking
FEWEST_CASES = 16  # a few cases keep times of their own
STACK_CELLS = 10_000
MAX_SECONDS = 10.0  # for a stack, which should take a fraction of one

Case = tuple[Problem, list[Method]]


def stacks(cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    """The cases in order, in groups that can be stacked, and the others one by one."""
    for (fits, *_), alike in groupby(cases, lambda c: (_is_stackable(c[0]), c[0].rules, c[1])):
        group = list(alike)
        size = 1
        if fits and len(group) >= FEWEST_CASES:
            size = STACK_CELLS // max(len(problem.board.cells) + MAX_SIDE for problem, _ in group)
        for begin in range(0, len(group), size):
            yield group[begin : begin + size]


def _is_stackable(problem: Problem) -> bool:
    """A matching, in which no laser leaves at an edge or leaps a wall."""
    board = problem.board
    if max(board.rows, board.cols) > MAX_SIDE or board.clues:
        return False
    return set(problem.rules.changed) <= {"piece"} and Shape.MATCHING in _fresh(problem).structure


def _fresh(problem: Problem) -> Problem:
    return Problem(problem.board, problem.rules)


def can_share(method: Method, options: Options) -> bool:
    """A weak model would take longer on a stack than on all its parts, and a seed is one case's."""
    if method.plugin or method.params or method.log or options.seed is not None:
        return False
    if method.algorithm is not None:
        return method.algorithm.needs is not None
    return method.formulation == "blocks"


class Stack:
    def __init__(self, problems: Sequence[Problem], options: Options) -> None:
        self.problems = problems
        self.options = replace(
            options, time_limit=min(options.time_limit or MAX_SECONDS, MAX_SECONDS)
        )
        self.board = _stacked([problem.board for problem in problems])
        self.proofs: dict[int, Proof] = {}  # one for each case serves every method

    def results(self, method: Method) -> list[Result | None]:
        """Each case's proved result, or None."""
        with Supervisor(Problem(self.board, self.problems[0].rules), self.options) as supervisor:
            claim = supervisor.claim(method)
        if claim.claimed != Status.OPTIMAL or not isinstance(claim.placement, Cells):
            return [None] * len(self.problems)
        count = len(self.problems)
        seconds = {phase: spent / count for phase, spent in claim.seconds.items()}
        share = Claim(Status.OPTIMAL, seconds=seconds, model={"shared": count})
        return [
            self._proved(number, method, replace(share, placement=robots))
            for number, robots in enumerate(self._dealt(claim.placement))
        ]

    def _dealt(self, robots: Cells) -> list[Cells]:
        boards = [problem.board for problem in self.problems]
        tops = [0, *accumulate(board.rows + 1 for board in boards)]
        owners = [number for number, board in enumerate(boards) for _ in range(board.rows + 1)]
        dealt: list[list[tuple[int, int]]] = [[] for _ in boards]
        for row, col in robots:
            owner = owners[row]
            dealt[owner].append((row - tops[owner], col))
        return [Cells.of(cells, board.cols) for cells, board in zip(dealt, boards, strict=True)]

    def _proved(self, number: int, method: Method, claim: Claim) -> Result | None:
        problem = self.problems[number]

        def proof(placement: Cells | None) -> Proof:
            if number not in self.proofs:
                self.proofs[number] = next(prove(_fresh(problem), Request(placement))).proof
            return self.proofs[number]

        began = time.perf_counter()
        verdict = decide(problem.board, problem.rules, claim, proof)
        if verdict.status != Status.OPTIMAL:
            return None
        return as_result(problem, method.name, claim, verdict, time.perf_counter() - began)


def _stacked(boards: Sequence[Board]) -> Board:
    width = max(board.cols for board in boards)
    rows = []
    for board in boards:
        for begin in range(0, len(board.cells), board.cols):
            rows.append(board.cells[begin : begin + board.cols].ljust(width, b"#"))
        rows.append(b"#" * width)
    return Board(len(rows), width, b"".join(rows))
