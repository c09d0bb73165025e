from typing import Annotated

from typer import Option

from placebots.formats.answers import answer_text
from placebots.formats.writing import draw
from placebots.solving import catalog
from placebots.solving.options import Options
from placebots.solving.solve import run
from placebots_cli.options import File, Json, Seed, Source, Threads, TimeLimit
from placebots_cli.output import exit_code, note, say, say_json, trouble


def solve(
    file: File,
    source: Source,
    method: Annotated[
        str | None,
        Option("--method", "-m", metavar="M", help="By default the fastest that applies."),
    ] = None,
    show: Annotated[bool, Option("--show", help="Draw the robots as R.")] = False,
    json: Json = False,
    time_limit: TimeLimit = None,
    seed: Seed = None,
    threads: Threads = 1,
) -> int:
    """Print the judge's output, every answer proved.

    An answer without a proof is printed as the word `unproved`.

    \b
    Example: placebots solve instances/zoj1654-sample.txt --show
    """
    options, cases = Options(time_limit, None, seed, threads), source.cases(file)
    chosen = catalog.fastest(cases[0].rules) if method is None else catalog.resolve(method)
    for case in cases:
        case.admit([chosen])
    statuses = set()
    for case in cases:
        result = run(case.board, case.rules, chosen, options)
        statuses.add(result.status)
        if json:
            say_json(result.to_dict(case.number))
        else:
            say(answer_text(case.number, result, source.dialect))
            if show and result.placement is not None:
                say(draw(case.board, source.dialect, result.placement))
        if result.status != "optimal":
            note(f"case {case.number}: {trouble(result, source.dialect)}")
    return exit_code(statuses)
