from typing import Annotated

from typer import Option

import placebots
from placebots import Interrupted, Result
from placebots.formats.answers import answer_text, plain
from placebots.formats.dialects import Dialect
from placebots_cli.control import Log, Param, Profile, as_params
from placebots_cli.options import (
    Case,
    File,
    Json,
    Seed,
    Source,
    Threads,
    TimeLimit,
    naming_the_file,
)
from placebots_cli.output import exit_code, note, say, say_json, trouble
from placebots_cli.progress import Progress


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
    profile: Profile = None,
    param: Param = None,
    log: Log = False,
) -> int:
    """Print the judge's output, every answer proved.

    An answer without a proof is printed as the word `unproved`.

    \b
    Example: placebots solve instances/zoj1654-sample.txt --show
    """
    cases, time_limit = source.cases_within(file, time_limit)
    statuses = set()
    with Progress() as progress:

        def watch(standing: placebots.Progress) -> None:
            progress.doing = _in_words(standing)

        with naming_the_file(cases):
            results = placebots.solve_each(
                [case.problem for case in cases],
                method,
                time_limit=time_limit,
                seed=seed,
                threads=threads,
                profile=profile,
                params=as_params(param),
                log=log,
                progress=watch,
            )
        for case in cases:
            progress.doing = f"solving case {case.number}"
            try:
                result = next(results)
            except Interrupted as interrupted:
                _print(case, interrupted.result, source.dialect, json, show)
                raise
            _print(case, result, source.dialect, json, show)
            statuses.add(result.status)
    return exit_code(statuses)


def _in_words(standing: placebots.Progress) -> str:
    gap = "-" if standing.gap is None else f"{standing.gap:.1%}"
    return f"value {plain(standing.value)}, bound {plain(standing.bound)}, gap {gap}"


def _print(case: Case, result: Result, dialect: Dialect, json: bool, show: bool) -> None:
    if json:
        say_json(result.to_dict(case.number))
    else:
        say(answer_text(case.number, result, dialect, show))
    if not result.proved:
        note(f"case {case.number}: {trouble(result, dialect)}")
