"""The commands that validate an answer or a program: `verify`, `check` and `stress`."""

import os
import re
from collections import Counter
from dataclasses import replace
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import placebots
from placebots import Agreement, InputError, Result, Status, Writer, defaults
from placebots.text import aligned, counted, duration, plain
from placebots_cli import options, output
from placebots_cli.options import Format, RunOptions, Source
from placebots_cli.output import PROVED, UNDECIDED, WRONG, Progress, note, say, say_json
from placebots_cli.solve import uniqueness

if TYPE_CHECKING:
    from placebots import Failure, Stressed

VERDICTS = {PROVED: "proved", WRONG: "DISAGREE", UNDECIDED: "undecided"}
SHOWN_LINES, SHOWN_WIDTH = 40, 200  # of a tested program's output


def verify(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Maps; - is standard input.")],
    source: Source,
    run: RunOptions,
    only: options.OnlyCase = None,
    method: options.Methods = None,
    expect: Annotated[
        str | None, Option(metavar="OUT", help="Also check the answers in this output file.")
    ] = None,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
) -> int:
    """Solve by independent methods, and prove that they agree.

    \b
    Example: placebots verify instances/zoj1654-sample.txt
    """
    if expect is not None and len(files) > 1:
        raise InputError("--expect goes with one FILE")
    in_files = [source.cases(file) for file in files]
    cases = [case for in_file in in_files for case in options.selected(in_file, only)]
    answers = None
    if expect is not None:
        boards = [case.board for case in in_files[0]]
        answers = placebots.read_expected(expect, boards, source.name, case=only)
    places = [f"case {case.number}" for case in cases]
    if len(files) > 1:
        places = [f"{case.file}, {place}" for case, place in zip(cases, places, strict=True)]
    rows: list[dict[str, str]] = []
    notes = []
    codes = Counter[int]()
    infeasible = 0
    with Progress(len(cases)) as progress:

        def watch(name: str) -> None:
            progress.doing = f"{places[progress.done]}: {name}"

        with options.naming_errors(cases):
            agreements = placebots.verify_each(
                [case.problem for case in cases],
                method,
                expected=answers,
                time_limit=time_limit,
                progress=watch,
                **run.arguments,
            )
        for case, place, agreement in zip(cases, places, agreements, strict=True):
            faults = [
                output.why_unproved(each, source.writer)
                for each in agreement.results
                if not each.proved
            ]
            if agreement.differs:
                faults.append(f"{expect} differs: {agreement.differs}")
            remarks = [text for each in agreement.results for text in output.own_rows(each)]
            notes += [f"{place}: {text}" for text in remarks + faults]
            codes[_code(agreement)] += 1
            if agreement.value is None:
                infeasible += 1
            if json:
                record = agreement.to_dict(case.number) | {"file": case.file}
                if answers:
                    expected = answers[progress.done].value
                    record |= {"expected": expected, "differs": agreement.differs}
                say_json(record)
            else:
                row = {"file": case.file} if len(files) > 1 else {}
                row |= {"case": str(case.number), "size": case.board.size}
                rows.append(row | _entries(agreement))
            progress.done += 1
    if json:
        for text in notes:
            note(text)
    else:
        closing = _closing(codes, infeasible, len(agreement.results), expect)
        say("\n".join([_table(rows), *notes, closing]))
    if codes[WRONG]:
        return WRONG
    return UNDECIDED if codes[UNDECIDED] else PROVED


def _code(agreement: Agreement) -> int:
    code = output.exit_code(result.status for result in agreement.results)
    return WRONG if agreement.differs or (code == PROVED and not agreement.agree) else code


def _entries(agreement: Agreement) -> dict[str, str]:
    verdict = "DIFFERS" if agreement.differs else VERDICTS[_code(agreement)]
    return {result.method: _entry(result) for result in agreement.results} | {"verdict": verdict}


def _entry(result: Result) -> str:
    words = [] if result.value is None else [plain(result.value)]
    if result.status != Status.OPTIMAL:
        words.append(result.status)
    spent = duration(result.seconds["build"] + result.seconds["solve"])
    words.append(f"({spent} shared)" if result.shared > 1 else f"({spent})")
    return " ".join(words)


def _table(rows: list[dict[str, str]]) -> str:
    names = dict.fromkeys(name for row in rows for name in row if name != "verdict")
    heading = [*names, "verdict"]
    return aligned([heading, *([row.get(name, "-") for name in heading] for row in rows)])


def _closing(codes: Counter[int], infeasible: int, methods: int, expect: str | None) -> str:
    cases = counted(codes.total(), "case")
    if codes[PROVED] < codes.total():
        return (
            f"{cases}: {codes[PROVED]} proved, {codes[WRONG]} wrong, {codes[UNDECIDED]} undecided."
        )
    parts = [f"{cases} proved optimal"]
    if infeasible:
        parts = [f"{cases} proved, {infeasible} of them infeasible"]
    if methods > 1:
        parts.append("both methods agree" if methods == 2 else f"all {methods} methods agree")
    if expect:
        parts.append(f"{expect} matches")
    return "; ".join(parts) + "."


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
    case: options.OnlyCase = None,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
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
        is_saved = isinstance(given, dict | placebots.FalseSummary)
        if not is_saved:
            source.note_the_goal(chosen)
        rules = source.rules_of(chosen, given) if is_saved else chosen.rules
        with chosen.naming_errors():
            result = placebots.check(
                chosen.board, given, rules=rules, time_limit=time_limit, puzzle=source.is_puzzle
            )
        is_lamps = isinstance(given, placebots.Drawing) and result.claimed == Status.FEASIBLE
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
            if result.board.reading.floor and result.floor_summary:
                say(f"case {number}: {result.floor_summary}")
    return output.exit_code(statuses)


def _problem(result: Result) -> str:
    reading = result.board.reading
    return (
        f"{result.rules}, on the map read with {reading}"
        if reading.to_dict()
        else f"{result.rules}"
    )


def _on_fewer_lamps(result: Result) -> str:
    if result.status == Status.OPTIMAL:
        return f"; {plain(result.value)} is proved optimal under {_problem(result)}"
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
    """Name a saved result. Its method is unchecked text, so only a plain name is shown."""
    is_name = re.fullmatch(r"[\w./:-]{1,80}", result.method)
    return f"the result of {result.method}" if is_name else "a saved result"


def _in_words(result: Result, subject: str, writer: Writer) -> str:
    if result.status == Status.OPTIMAL:
        words = f"{plain(result.value)} is proved optimal under {_problem(result)}"
        if not isinstance(result, placebots.Count):
            return words
        figures = f"{counted(result.count, 'placement')}, {result.distinct:,} distinct"
        return f"{words}, and the list is complete: {figures}{uniqueness(result)}"
    if result.status == Status.INFEASIBLE:
        return f"it is proved that no placement is legal under {_problem(result)}"
    if result.board.reading.to_dict():
        subject += f", on the map read with {result.board.reading},"
    return output.why_unproved(replace(result, method=subject), writer)


def stress(
    command: Annotated[
        list[str], Argument(metavar="-- COMMAND...", help="Your program and its arguments.")
    ],
    written: Format,
    seed: Annotated[int, Option(metavar="S", help="Picks the random maps.")] = 0,
    out: Annotated[str | None, Option(metavar="FILE", help="Save the failing input.")] = None,
    budget_seconds: Annotated[
        float, Option(metavar="S", help="How long to search, and then to shrink.")
    ] = defaults.STRESS_BUDGET,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="How long one run of the program may take.")
    ] = defaults.STRESS_LIMIT,
    memory_limit: Annotated[
        float | None, Option(metavar="MIB", help="The most memory that the program may use.")
    ] = None,
    json: options.Json = False,
) -> int:
    """Test your own program on many maps, and shrink one that it fails.

    The program reads maps on standard input, and prints the online judge's output.

    \b
    Example: placebots stress --out failing.txt -- python mine.py
    """
    with Progress() as progress:
        found = placebots.stress(
            command,
            format=written.name,
            symbols=written.symbols,
            seed=seed,
            budget_seconds=budget_seconds,
            time_limit=time_limit,
            memory_limit=memory_limit,
            progress=lambda doing: setattr(progress, "doing", doing),
        )
    if json:
        say_json(found.to_dict())
    elif found.failure:
        say(f"{found.failure.kind}: {found.failure.reason}")
        say(f"Found after {_tried(found)}.")
        say(_evidence(found.failure, written.writer))
    elif found.complete:
        say(f"Passed {_tried(found)}.")
    else:
        early = f"The budget of {budget_seconds:g} s ended the search early"
        say(f"Passed {_tried(found)}. {early}; --budget-seconds gives it more.")
    if found.failure:
        output.save(found.failure.save, out)
    return WRONG if found.failure else PROVED


def _tried(found: "Stressed") -> str:
    stages = ", ".join(f"{count} {stage}" for stage, count in found.cases.items())
    cases = counted(sum(found.cases.values()), "case")
    return f"{counted(found.inputs, 'input')} with {cases} ({stages}), seed {found.seed}"


def _evidence(failure: "Failure", writer: Writer) -> str:
    drawings = [writer.drawing(result.board, result.placement or ()) for result in failure.results]
    smallest = "Smallest input" if failure.minimal else "Smallest input found within the budget"
    parts = {
        smallest: failure.input,
        "Expected output": _clipped(failure.expected),
        "Actual output": _clipped(failure.actual) or "(none)",
        "Its standard error": _clipped(failure.stderr),
        "An optimal placement": "\n\n".join(drawings),
    }
    return "\n".join(
        f"\n{name}:\n{indent(text.rstrip(), '  ')}" for name, text in parts.items() if text
    )


def _clipped(text: str) -> str:
    """Truncate a program's output, and escape its control characters."""
    lines = [line[:SHOWN_WIDTH] for line in text.rstrip().splitlines()]
    shown = [line if line.isprintable() else ascii(line) for line in lines[:SHOWN_LINES]]
    if len(lines) > SHOWN_LINES:
        shown.append(f"... and {len(lines) - SHOWN_LINES:,} more lines")
    return "\n".join(shown)
