from collections import Counter
from typing import Annotated

from typer import Argument, Option

import placebots
from placebots import Agreement, InputError, Result, Status
from placebots_cli.control import Log, Param, as_params
from placebots_cli.options import (
    Json,
    Methods,
    OnlyCase,
    Seed,
    Source,
    Threads,
    TimeLimit,
    naming_the_file,
    selected,
)
from placebots_cli.output import (
    PROVED,
    UNDECIDED,
    WRONG,
    aligned,
    counted,
    duration,
    exit_code,
    note,
    own_rows,
    plain,
    say,
    say_json,
    trouble,
)
from placebots_cli.progress import Progress

VERDICTS = {PROVED: "proved", WRONG: "DISAGREE", UNDECIDED: "undecided"}


def verify(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Maps; - is standard input.")],
    source: Source,
    only: OnlyCase = None,
    method: Methods = None,
    expect: Annotated[
        str | None, Option(metavar="OUT", help="Also check the answers in this output file.")
    ] = None,
    json: Json = False,
    time_limit: TimeLimit = None,
    seed: Seed = None,
    threads: Threads = 1,
    param: Param = None,
    log: Log = False,
) -> int:
    """Solve by independent methods, and prove that they agree.

    \b
    Example: placebots verify instances/zoj1654-sample.txt
    """
    if expect is not None and len(files) > 1:
        raise InputError("--expect goes with one FILE")
    in_files = [source.cases(file) for file in files]
    cases = [case for in_file in in_files for case in selected(in_file, only)]
    answers = None
    if expect is not None:
        boards = [case.board for case in in_files[0]]
        answers = placebots.read_expected(expect, boards, source.format, case=only)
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

        with naming_the_file(cases):
            agreements = placebots.verify_each(
                [case.problem for case in cases],
                method,
                expected=answers,
                time_limit=time_limit,
                seed=seed,
                threads=threads,
                params=as_params(param),
                log=log,
                progress=watch,
            )
        for case, place, agreement in zip(cases, places, agreements, strict=True):
            faults = [trouble(each, source.writer) for each in agreement.results if not each.proved]
            if agreement.differs:
                faults.append(f"{expect} differs: {agreement.differs}")
            remarks = [text for each in agreement.results for text in own_rows(each)]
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
                row |= {"case": str(case.number), "size": f"{case.board.rows}×{case.board.cols}"}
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
    code = exit_code(result.status for result in agreement.results)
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
