"""Proved results in VIPR, the certificate format of exact SCIP, for a checker that is not ours.

`writer` knows the format, `statement` states the problem in it, and `steps` derives the bound.
"""

from fractions import Fraction
from typing import Any

from placebots.lab.vipr.statement import Statement
from placebots.lab.vipr.steps import Steps
from placebots.reduction import sizes
from placebots.reduction.problem import Problem
from placebots.solving.check import check
from placebots.solving.solve import solve
from placebots.values.board import Board
from placebots.values.errors import InputError
from placebots.values.result import Result
from placebots.values.rules import Rules, checked_rules

MAX_NONZEROS = 10_000_000


def proof_text(board: Board, rules: Rules | None, given: Any, time_limit: float | None) -> str:
    """The file for the given answer, once it is checked again, or else for a new one."""
    _check_size(Problem(board, checked_rules(rules, board)))
    if given is None:
        result = solve(board, rules=rules, time_limit=time_limit)
    else:
        result = check(board, given, rules=rules, time_limit=time_limit)
    if not result.proved:
        raise InputError(
            f"only a proved result can be written as .vipr, and this one is {result.status}: "
            f"{result.reason}"
        )
    return _text(result)


def _check_size(problem: Problem) -> None:
    """The format has no shorthand, so each bound and each row is spelled out."""
    nonzeros = 2 * problem.board.open_cells
    if nonzeros <= MAX_NONZEROS:
        nonzeros += sizes.count_memberships(problem)
        nonzeros += sizes.count_nonzeros(problem, through_blocks=False)
    if nonzeros > MAX_NONZEROS:
        raise InputError(
            f"a .vipr file would need about {nonzeros:,} nonzeros to state this problem; "
            f"the limit is {MAX_NONZEROS:,}"
        )


def _text(result: Result) -> str:
    board = result.board
    problem = Problem(board, result.rules)
    _check_size(problem)  # a stored result brings its own rules
    statement = Statement(problem)
    assert result._certificate is not None
    bound = Steps(statement).bound_by(result._certificate)
    notes = [
        f"placebots: {board.rows}x{board.cols} map, {result.rules}",
        f"the map's SHA-256 is {board.sha256}",
        "x_R_C is a robot on row R and column C, counted from 0",
    ]
    if result.value is None or result.placement is None:
        return statement.writer.infeasible(notes)
    statement.writer.bound_objective(bound, abs(problem.gains.unit))
    return statement.writer.optimal(notes, Fraction(result.value), statement.ones(result.placement))
