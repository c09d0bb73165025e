from typing import TYPE_CHECKING, Annotated

from typer import Option

import placebots
from placebots import InputError, Status, defaults
from placebots_cli.control import Log, Param, Profile, as_params
from placebots_cli.options import (
    Case,
    File,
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
from placebots_cli.output import exit_code, note, own_rows, say, say_json, trouble
from placebots_cli.progress import Progress

if TYPE_CHECKING:
    from placebots import Comparison


def compare(
    file: File,
    source: Source,
    case: OnlyCase = None,
    method: Methods = None,
    profile: Profile = "default",
    param: Param = None,
    log: Log = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: Json = False,
    time_limit: TimeLimit = defaults.COMPARE_LIMIT,
    seed: Seed = None,
    threads: Threads = 1,
) -> int:
    """Compare methods by model size, LP bound and time.

    By default it runs max-flow, matching and the formulations on CBC. A method that runs out of
    time keeps its row in the table, and does not change the exit code.

    \b
    Example: placebots compare instances/teaching/open-8.txt --profile bare
    """
    if csv and json:
        raise InputError("choose one of --csv and --json")
    cases = selected(source.cases(file), case)
    faults = set()
    with Progress(len(cases)) as progress:

        def watch(name: str) -> None:
            progress.doing = f"case {cases[progress.done].number}: {name}"

        with naming_the_file(cases):
            comparisons = placebots.compare_each(
                [chosen.problem for chosen in cases],
                method,
                time_limit=time_limit,
                profile=str(profile),
                seed=seed,
                threads=threads,
                params=as_params(param),
                log=log,
                progress=watch,
            )
        for chosen, results in zip(cases, comparisons, strict=True):
            if json:
                for result in results:
                    say_json(result.to_dict(chosen.number, model=True))
            elif csv:
                say(results.to_csv(chosen.number, heading=chosen is cases[0]).rstrip("\n"))
            else:
                if progress.done:
                    say("")
                settings = [f"profile {profile}", *(param or ()), f"time limit {time_limit:g} s"]
                _print_table(chosen, results, settings)
            odd = [each for each in results if not each.proved and not each.timed_out]
            remarks = [text for each in results for text in own_rows(each)]
            for text in [*results.notes, *remarks, *(trouble(each, source.writer) for each in odd)]:
                (note if csv or json else say)(f"case {chosen.number}: {text}")
            faults |= {result.status for result in results} & {Status.INVALID, Status.ERROR}
            progress.done += 1
    return exit_code(faults)


def _print_table(case: Case, results: "Comparison", settings: list[str]) -> None:
    size = f"{case.board.rows}×{case.board.cols}"
    say(f"Case {case.number}: {size}, {case.rules}, {', '.join(settings)}")
    say(str(results))
