from collections import Counter
from typing import Annotated

from typer import Argument, Option

from placebots import Agreement, InputError, Result
from placebots.formats.answers import Answer, parse_answers, plain
from placebots.formats.tables import aligned, duration
from placebots.formats.text import load
from placebots.solving import catalog
from placebots.solving.expected import fault
from placebots.solving.options import Options
from placebots.solving.solve import run
from placebots.values.errors import counted
from placebots.values.rules import to_json
from placebots_cli.options import Json, Methods, Seed, Source, Threads, TimeLimit
from placebots_cli.output import PROVED, UNDECIDED, WRONG, exit_code, note, say, say_json, trouble
from placebots_cli.progress import Progress

VERDICTS = {PROVED: "proved", WRONG: "DISAGREE", UNDECIDED: "undecided"}


def verify(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Maps; - is standard input.")],
    source: Source,
    method: Methods = None,
    expect: Annotated[
        str | None, Option(metavar="OUT", help="The judge's output, to compare with.")
    ] = None,
    json: Json = False,
    time_limit: TimeLimit = None,
    seed: Seed = None,
    threads: Threads = 1,
) -> int:
    """Solve by independent methods, and prove that they agree.

    \b
    Example: placebots verify instances/zoj1654-sample.txt
    """
    if expect is not None and len(files) > 1:
        raise InputError("--expect goes with one FILE")
    options = Options(time_limit, None, seed, threads)
    cases = [case for file in files for case in source.cases(file)]
    answers = None if expect is None else parse_answers(load(expect), source.dialect, len(cases))
    chosen = catalog.resolve_all(method) or catalog.independent(cases[0].rules)
    for case in cases:
        case.admit(chosen)

    heading = ["file", "case", "size", *(m.name for m in chosen), "verdict"]
    rows, notes, codes = [heading], [], Counter[int]()
    with Progress(len(cases)) as progress:
        for case in cases:
            where = f"{case.file}, " * (len(files) > 1) + f"case {case.number}"
            results: list[Result] = []
            for each in chosen:
                progress.doing = f"{where}: {each.name}"
                results.append(run(case.board, case.rules, each, options, results))
            agreement = Agreement(tuple(results))
            faults = [trouble(r, source.dialect) for r in results if r.status != "optimal"]
            code = exit_code(result.status for result in results)
            code = WRONG if code == PROVED and not agreement.agree else code
            verdict, extra = VERDICTS[code], dict[str, object](file=case.file)
            if answers:
                differs = _differs(answers[case.number - 1], results)
                extra |= {"expected": to_json(answers[case.number - 1].value), "differs": differs}
                if differs:
                    code, verdict = WRONG, "DIFFERS"
                    faults.append(f"{expect} differs: {differs}")
            codes[code] += 1
            notes += [f"{where}: {text}" for text in faults]
            size = f"{case.board.rows}×{case.board.cols}"
            rows.append([case.file, str(case.number), size, *map(_cell, results), verdict])
            if json:
                say_json(agreement.to_dict(case.number) | extra)
            progress.done += 1
    if not json:
        say(aligned([row[len(files) == 1 :] for row in rows]))
    for text in notes:
        (note if json else say)(text)
    if not json:
        say(_closing(codes, len(chosen), expect))
    return WRONG if codes[WRONG] else UNDECIDED if codes[UNDECIDED] else PROVED


def _differs(answer: Answer, results: list[Result]) -> str | None:
    """One proved result settles it. Without one, any result's value or bound may refute it."""
    proved = [result for result in results if result.status == "optimal"]
    return next(filter(None, (fault(answer, result) for result in proved[:1] or results)), None)


def _cell(result: Result) -> str:
    value = [] if result.value is None else [plain(result.value)]
    words = value + [result.status] * (result.status != "optimal")
    return f"{' '.join(words)} ({duration(result.seconds['build'] + result.seconds['solve'])})"


def _closing(codes: Counter[int], methods: int, expect: str | None) -> str:
    cases = counted(codes.total(), "case")
    if codes[PROVED] < codes.total():
        return (
            f"{cases}: {codes[PROVED]} proved, {codes[WRONG]} wrong, {codes[UNDECIDED]} undecided."
        )
    agreeing = f"; {'both' if methods == 2 else f'all {methods}'} methods agree" * (methods > 1)
    return f"{cases} proved optimal{agreeing}" + (f"; {expect} matches." if expect else ".")
