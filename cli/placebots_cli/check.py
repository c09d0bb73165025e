import os
import re
from dataclasses import replace
from typing import Annotated

from typer import Argument

import placebots
from placebots import Count, Drawing, FalseSummary, InputError, Result, Status, Writer
from placebots_cli.count import uniqueness
from placebots_cli.options import Json, OnlyCase, Source, TimeLimit
from placebots_cli.output import (
    PROVED,
    UNDECIDED,
    WRONG,
    counted,
    exit_code,
    note,
    plain,
    say,
    say_json,
    trouble,
)
from placebots_cli.progress import Progress


def check(
    file: Annotated[
        str, Argument(metavar="FILE", help="Maps, as for solve; or the folder of a study.")
    ],
    source: Source,
    answer: Annotated[
        str | None,
        Argument(
            metavar="[ANSWER]",
            help="Saved --json output, a drawing with R, or a solver's solution.",
        ),
    ] = None,
    case: OnlyCase = None,
    json: Json = False,
    time_limit: TimeLimit = None,
) -> int:
    """Check a saved result, a drawn placement, a solver's solution or a whole study.

    A saved result or count is checked with no solver, under the rules that it records, and its
    map is read as it was then. If you give rules, they must be the same.

    A solution file is what CBC, HiGHS, SCIP, GLPK, Gurobi, CPLEX or Xpress wrote for a model from
    `export`. It answers the first case, unless --case names another.

    Given the folder of a study, it replays every proof, and names each run that differs from its
    proof, is missing or is damaged.

    \b
    Example: placebots solve maps.txt --json > saved.jsonl
             placebots check maps.txt saved.jsonl
    """
    if answer is None:
        if not os.path.isdir(file):
            raise InputError(f"{file} is not a study's folder, so name the ANSWER to check as well")
        if case is not None or source.names_rules or source != Source():
            raise InputError(
                "a study records its maps and rules; it takes only --json and --time-limit"
            )
        return _check_study(file, json, time_limit)
    source, cases, answers = source.with_answers(file, answer, case)
    statuses: set[str] = set()
    for number, given in answers:
        if not 1 <= number <= len(cases):
            statuses.add(Status.INVALID)
            other = f"case {number}: the result belongs to another file, as {file} has no such case"
            (note if json else say)(other)
            continue
        chosen = cases[number - 1]
        is_saved = isinstance(given, dict | FalseSummary)
        rules = None if is_saved and not source.names_rules else chosen.rules
        try:
            result = placebots.check(
                chosen.board, given, rules=rules, time_limit=time_limit, puzzle=source.is_puzzle
            )
        except InputError as error:
            raise chosen.named(error) from None
        is_lamps = isinstance(given, Drawing) and result.claimed == Status.FEASIBLE
        solves_puzzle = is_lamps and result.status in (Status.OPTIMAL, Status.FEASIBLE)
        if not solves_puzzle:
            statuses.add(result.status)
        if json:
            say_json(result.to_dict(number))
        elif solves_puzzle:
            say(f"case {number}: this is a solution of the puzzle{_on_fewer_lamps(result)}")
        else:
            subject = _subject(result) if is_saved else "the placement"
            say(f"case {number}: {_in_words(result, subject, source.writer)}")
    return exit_code(statuses)


def _on_fewer_lamps(result: Result) -> str:
    if result.status == Status.OPTIMAL:
        return f"; {plain(result.value)} is proved optimal under {result.rules}"
    return f"; another has only {counted(len(result.better), 'lamp')}" if result.better else ""


def _check_study(folder: str, json: bool, time_limit: float | None) -> int:
    with Progress() as progress:

        def advance(done: int, total: int) -> None:
            progress.doing = f"checking run {done + 1} of {total}"

        checked = placebots.check_study(folder, time_limit=time_limit, progress=advance)
    if json:
        say_json(checked.to_dict())
    else:
        for fault in checked.faults:
            say(str(fault))
        confirmed = "1 run is" if checked.confirmed == 1 else f"{checked.confirmed:,} runs are"
        say(f"{confirmed} confirmed, {checked.proved:,} of them as optimal or infeasible.")
        if checked.superseded:
            say(f"Not in the study or its report: {counted(checked.superseded, 'run')}.")
        if checked.faults:
            say(f"{counted(len(checked.faults), 'fault')} in all.")
    if any(fault.kind != "undecided" for fault in checked.faults):
        return WRONG
    return PROVED if checked else UNDECIDED


def _subject(result: Result) -> str:
    """Nothing checks a stored name, so only one that cannot be read as a statement is shown."""
    is_name = re.fullmatch(r"[\w./:-]{1,80}", result.method)
    return f"the result of {result.method}" if is_name else "a saved result"


def _in_words(result: Result, subject: str, writer: Writer) -> str:
    if result.status == Status.OPTIMAL:
        words = f"{plain(result.value)} is proved optimal under {result.rules}"
        if not isinstance(result, Count):
            return words
        figures = f"{counted(result.count, 'placement')}, {result.distinct:,} distinct"
        return f"{words}, and the list is complete: {figures}{uniqueness(result)}"
    if result.status == Status.INFEASIBLE:
        return f"it is proved that no placement is legal under {result.rules}"
    return trouble(replace(result, method=subject), writer)
