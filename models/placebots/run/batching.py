"""Batching: many small boards in one run of a solver, whose start costs more than they do.

The boards are stacked into one, with a row of walls between them. Its placement is split up again,
and each case is proved and verified alone. A case that is not proved so gets a run of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby, pairwise

from placebots.model.board import Board, Cell, Cells
from placebots.model.claim import Claim, Status
from placebots.model.settings import Settings
from placebots.problem import Problem, Shape
from placebots.run.methods import Method
from placebots.run.plan import Case
from placebots.run.runner import Run

MAX_SIDE = 20  # of a board that is worth stacking
FEWEST_CASES = 16  # a few cases keep times of their own
STACK_CELLS = 10_000
MAX_SECONDS = 10.0  # for a stack, which should take a fraction of one


def batched_claims(cases: Sequence[Case]) -> Iterator[dict[Method, Claim]]:
    """For each case in order, the claims of the methods that could share a run."""
    groups = list(_groups(cases))
    if len(groups) == len(cases):
        yield from ({} for _ in cases)
        return
    from multiprocessing.pool import ThreadPool

    claims_on = partial(_claims_on, failed=set())
    with ThreadPool(1) as pool:
        coming = pool.apply_async(claims_on, [groups[0]])
        for group, following in pairwise([*groups, []]):
            claims = coming.get()
            coming = pool.apply_async(claims_on, [following])  # while we verify this group
            for number in range(len(group)):
                yield {method: each[number] for method, each in claims.items()}


def _groups(cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    """The cases in order, in groups that can be stacked, and the others one by one."""

    def kind(case: Case) -> object:
        return (case.rules, case.runs) if _is_stackable(case.problem()) else None

    for stackable, alike in groupby(cases, kind):
        group = list(alike)
        size = 1
        if stackable and len(group) >= FEWEST_CASES:
            size = STACK_CELLS // max(len(case.board.cells) + MAX_SIDE for case in group)
        for begin in range(0, len(group), size):
            yield group[begin : begin + size]


def _is_stackable(problem: Problem) -> bool:
    """A matching, in which no laser leaves at an edge or leaps a wall."""
    board = problem.board
    if max(board.rows, board.cols) > MAX_SIDE or board.clues:
        return False
    return set(problem.rules.changed) <= {"piece"} and Shape.MATCHING in problem.structure


def _can_share(method: Method, settings: Settings) -> bool:
    """A weak model would take longer on a stack than on all its parts, and a seed is one case's."""
    if method.plugin or settings.params or settings.log or settings.seed is not None:
        return False
    if method.algorithm is not None:
        return method.algorithm.needs is not None
    return method.is_standard_model


def _claims_on(group: Sequence[Case], failed: set[Method]) -> dict[Method, list[Claim]]:
    """Each method's claim on each case. One that fails on a stack is given no other."""
    if len(group) < 2:
        return {}
    boards = [case.board for case in group]
    _, rules, runs = group[0]
    stack = Problem(_stacked(boards), rules)
    claims = {}
    for method, settings in runs.items():
        if method in failed or not _can_share(method, settings):
            continue
        limit = min(settings.time_limit or MAX_SECONDS, MAX_SECONDS)
        with Run(stack, replace(settings, time_limit=limit)) as run:
            run.load(method)
            claim = run.claim(method)
        if claim.claimed != Status.OPTIMAL or not isinstance(claim.placement, Cells):
            failed.add(method)
            continue
        seconds = {phase: spent / len(group) for phase, spent in claim.seconds.items()}
        claims[method] = [
            Claim(Status.OPTIMAL, robots, seconds=seconds, statistics={"shared": len(group)})
            for robots in _dealt(claim.placement, boards)
        ]
    return claims


def _dealt(robots: Cells, boards: Sequence[Board]) -> list[Cells]:
    tops = [0, *accumulate(board.rows + 1 for board in boards)]
    owners = [number for number, board in enumerate(boards) for _ in range(board.rows + 1)]
    dealt: list[list[Cell]] = [[] for _ in boards]
    for row, col in robots:
        owner = owners[row]
        dealt[owner].append((row - tops[owner], col))
    return [Cells.of(cells, board.cols) for cells, board in zip(dealt, boards, strict=True)]


def _stacked(boards: Sequence[Board]) -> Board:
    width = max(board.cols for board in boards)
    rows = []
    for board in boards:
        for begin in range(0, len(board.cells), board.cols):
            rows.append(board.cells[begin : begin + board.cols].ljust(width, b"#"))
        rows.append(b"#" * width)
    return Board(len(rows), width, b"".join(rows))
