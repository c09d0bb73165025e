"""From a call's arguments to its cases. Nothing runs unless all of them can."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from placebots.reduction.problem import Problem
from placebots.solving.admission import admit
from placebots.solving.catalog import Method
from placebots.solving.control import Control, note_unused
from placebots.solving.options import Options
from placebots.values.board import Board
from placebots.values.errors import CaseError, InputError
from placebots.values.rules import Rules, checked_rules


class Case(NamedTuple):
    """What to solve, with what, and how. It holds nothing that was worked out from the map."""

    board: Board
    rules: Rules
    methods: list[Method]
    options: Options

    def problem(self) -> Problem:
        """A new one for each run, since its parts fill memory and would flatter a timing."""
        return Problem(self.board, self.rules)


def plan(
    problems: Sequence[Problem],
    choose: Callable[[Problem], list[Method]],
    options: Options,
    control: Control,
    first: int = 1,
) -> list[Case]:
    """`first` is the number by which a refusal names the first problem."""
    for given in problems:
        if not isinstance(given, Problem):
            raise InputError(f"expected a Problem(board, rules), not {type(given).__name__}")
    admitted = []
    for number, given in enumerate(problems, first):
        try:
            rules = checked_rules(given.rules, given.board)
            problem = Problem(given.board, rules)
            methods = choose(problem)
            admit(problem, methods)
            admitted.append(Case(given.board, rules, methods, options.or_those_of(given)))
        except InputError as error:
            raise CaseError(number, str(error)) from None
    cells = sum(len(case.board.cells) * len(case.methods) for case in admitted)
    cells *= 2 if options.timed else 1  # a comparison builds each model twice
    settled = {each: replace(each, workload=cells) for each in {case.options for case in admitted}}
    cases = [
        Case(board, rules, control.over(methods), settled[own])
        for board, rules, methods, own in admitted
    ]
    note_unused(((case.problem(), case.methods) for case in cases), options, control)
    return cases


@contextmanager
def only_case() -> Iterator[None]:
    """A refusal names no case if the call has just one map."""
    try:
        yield
    except CaseError as error:
        raise InputError(error.cause) from None
