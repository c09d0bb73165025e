"""Proved results, bounds and counts in VIPR, the certificate format of exact SCIP.

`writer` knows the format, `statement` states the problem in it, and `steps` derives the bound.
"""

from fractions import Fraction
from typing import Any

from placebots.formats.answers import plain
from placebots.formats.text import warn
from placebots.lab.vipr.statement import Statement
from placebots.lab.vipr.steps import Steps
from placebots.reduction import sizes
from placebots.reduction.problem import Problem
from placebots.solving.check import check
from placebots.solving.solve import solve
from placebots.values.board import Board
from placebots.values.certificate import Certificate, Definition, Lemmas
from placebots.values.count import Count
from placebots.values.errors import InputError
from placebots.values.result import Result
from placebots.values.rules import Rules, checked_rules
from placebots.values.status import Status

MAX_NONZEROS = 10_000_000


def proof_text(board: Board, rules: Rules | None, given: Any, time_limit: float | None) -> str:
    """The file for the given answer, once it is checked again, or else for a new one."""
    _check_size(Problem(board, checked_rules(rules, board)))
    if given is None:
        result = solve(board, rules=rules, time_limit=time_limit)
    else:
        result = check(board, given, rules=rules, time_limit=time_limit)
    if result._certificate is None or result.status in (Status.INVALID, Status.ERROR):
        raise InputError(
            f"only a proved result or bound can be written as .vipr, and this one is "
            f"{result.status}: {result.reason}"
        )
    text = _text(result, result._certificate)
    if not result.proved:
        warn(f"the optimum is not proved, so the file proves only the bound {plain(result.bound)}")
    return text


def _check_size(problem: Problem, excluded: int = 0) -> None:
    """The format has no shorthand, so each bound and each row is spelled out."""
    nonzeros = (2 + excluded) * problem.board.open_cells
    if nonzeros <= MAX_NONZEROS:
        nonzeros += sizes.count_memberships(problem)
        nonzeros += sizes.count_nonzeros(problem, through_blocks=False)
    if nonzeros > MAX_NONZEROS:
        raise InputError(
            f"a .vipr file would need about {nonzeros:,} nonzeros to state this problem; "
            f"the limit is {MAX_NONZEROS:,}"
        )


def _text(result: Result, certificate: Certificate) -> str:
    board = result.board
    problem = Problem(board, result.rules)
    listed = result.placements if isinstance(result, Count) else ()
    _check_size(problem, len(listed))  # a stored result brings its own rules
    lemmas = certificate.lemmas if isinstance(certificate, Lemmas) else ()
    definitions = [lemma for lemma in lemmas if isinstance(lemma, Definition)]
    statement = Statement(problem, listed, definitions)
    writer = statement.writer
    row = Steps(statement).bound_by(certificate)
    notes = [
        f"placebots: {board.rows}x{board.cols} map, {result.rules}",
        f"the map's SHA-256 is {board.sha256}",
        "x_R_C is a robot on row R and column C, counted from 0",
    ]
    if listed:
        notes.append(f"the rows other_N leave out {len(listed)} placements of value {result.value}")
    if row.is_absurd:
        return writer.infeasible(notes)
    bound = writer.bound_objective(row, abs(problem.gains.unit))
    if listed or result.value is None or result.placement is None:
        return writer.bounded(notes, bound)
    return writer.reached(notes, bound, Fraction(result.value), statement.ones(result.placement))
