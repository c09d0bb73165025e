"""What a run may go on from. The verifier checks it first."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from placebots.formats.drawings import Drawing, parse_drawing
from placebots.formats.given import read_starts
from placebots.formats.saved import check_schema
from placebots.formats.solutions import Solution
from placebots.formats.text import StrPath, name_of, warn
from placebots.reduction.problem import Problem
from placebots.solving.attempt import plain_cells
from placebots.solving.check import fault_in_drawing, fault_in_solution
from placebots.solving.following import best_of
from placebots.solving.planning import Case
from placebots.values.board import Board, Cell
from placebots.values.claim import Claim, Proof
from placebots.values.count import Count
from placebots.values.errors import CaseError, InputError
from placebots.values.result import Result
from placebots.values.status import PROVED_STATUSES, Status
from placebots.verifier import Verdict, decide, recheck

Resume = StrPath | Result | Count | Mapping[str, Any] | Drawing | Solution | Board | Iterable[Cell]


def answers_in(
    resume: Resume | None, problems: Sequence[Problem], case: int | None, checkpoint: StrPath | None
) -> dict[int, list[Any]]:
    """What there is to go on from, by the number of the case."""
    if resume is None:
        return {}
    if isinstance(resume, str) and "\n" in resume:
        resume = parse_drawing(resume, problems[(case or 1) - 1].board)
    if not isinstance(resume, str | os.PathLike):
        if case is None and len(problems) > 1:
            raise InputError("several problems resume from a file, with an answer for each")
        return {case or 1: [resume]}
    is_kept = checkpoint is not None and os.path.realpath(resume) == os.path.realpath(checkpoint)
    if is_kept and not os.path.exists(resume):
        warn(f"{name_of(resume)} is not there yet, so the search starts from nothing")
        return {}
    return read_starts(resume, [problem.board for problem in problems], case, only=is_kept)


def start_from(number: int, case: Case, answers: Sequence[Any]) -> Verdict:
    """The best placement and the best bound in these answers, such as those of `compare`."""
    problem, (method,) = case.problem(), case.methods
    verdicts = [_verdict_on(problem, answer) for answer in answers]
    sound = [verdict for verdict in verdicts if verdict.status != Status.INVALID]
    if not sound:
        raise CaseError(number, f"cannot resume: {verdicts[0].reason}")
    sound += [_verdict_on(problem, each.better) for each in sound if each.better is not None]
    start = best_of(problem, sound)
    if not method.searches and start.status not in PROVED_STATUSES:
        warn(f"{method.name} starts from nothing; what it resumes is kept only if that is better")
    return start


def _verdict_on(problem: Problem, answer: Any) -> Verdict:
    if isinstance(answer, Result | Count):
        answer = answer.to_dict()
    if isinstance(answer, Mapping):
        check_schema(record := dict(answer))
        return recheck(problem.board, record, problem.rules, None)[1]
    fault = None
    if isinstance(answer, Board):
        answer = Drawing(answer)
    if isinstance(answer, Drawing):
        fault = answer.board and fault_in_drawing(problem.board, answer.board)
        answer = answer.board and answer.board.pins
    elif isinstance(answer, Solution):
        fault = fault_in_solution(problem.board, answer)
        answer = answer.robots if answer.claimed in (Status.OPTIMAL, Status.FEASIBLE) else None
    if fault or answer is None:
        return Verdict(Status.INVALID, fault or "the answer holds no placement")
    claim = Claim(Status.FEASIBLE, plain_cells(answer))
    return decide(problem.board, problem.rules, claim, lambda _: Proof())
