import os
from typing import Annotated

from typer import Option

import placebots
from placebots import InputError, Interrupted, Result, Writer
from placebots_cli.control import Log, Param, Profile, Scheduler, as_params
from placebots_cli.options import (
    Case,
    File,
    Json,
    OnlyCase,
    Seed,
    Source,
    Threads,
    TimeLimit,
    naming_the_file,
    selected,
)
from placebots_cli.output import exit_code, note, own_rows, plain, say, say_json, trouble
from placebots_cli.pictures import Beams, check_picture_name
from placebots_cli.progress import Progress


def solve(
    file: File,
    source: Source,
    method: Annotated[
        str | None,
        Option("--method", "-m", metavar="M", help="By default the fastest that applies."),
    ] = None,
    show: Annotated[bool, Option("--show", help="Draw the robots as R.")] = False,
    case: OnlyCase = None,
    out: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Draw a picture (.svg, .png, .pdf), or list the positions (.csv). Repeatable.",
        ),
    ] = None,
    beams: Beams = True,
    json: Json = False,
    time_limit: TimeLimit = None,
    seed: Seed = None,
    threads: Threads = 1,
    profile: Profile = None,
    param: Param = None,
    log: Log = False,
    checkpoint: Annotated[
        str | None, Option(metavar="FILE", help="Keep the best result so far in this file.")
    ] = None,
    resume: Annotated[
        str | None,
        Option(metavar="SAVED", help="Go on from a saved result, a drawing or a solution file."),
    ] = None,
    scheduler: Scheduler = None,
) -> int:
    """Find the best placement, and prove that it is the best.

    It prints the optimum of each case, as the online judge wants it. If the time runs out or you
    press Ctrl-C, it prints `unproved` and says between which values the optimum lies.

    \b
    Example: placebots solve instances/zoj1654-sample.txt --show
    """
    for name in out or ():
        check_picture_name(name, ".csv")
    for name in filter(None, [*(out or ()), checkpoint]):
        for given in filter(None, [file, source.rules, *source.tables.values()]):
            if os.path.exists(name) and os.path.exists(given) and os.path.samefile(name, given):
                option = "--checkpoint" if name == checkpoint else "--out"
                raise InputError(f"{name}: {option} would write over a file that is read")
    every, time_limit = source.cases_within(file, time_limit)
    cases = selected(every, case)
    if out and len(cases) > 1:
        note(f"the picture shows case 1 of {len(cases)}; --case picks another")

    def report(solved: Case, result: Result) -> None:
        _print(solved, result, source.writer, json, show)
        for name in out if out and solved is cases[0] else ():
            if name.lower().endswith(".csv"):
                result.save_positions(name)
            else:
                result.save_picture(name, beams=beams)
            note(f"wrote {name}")

    statuses = set()
    with Progress() as progress:

        def watch(standing: placebots.Progress) -> None:
            progress.doing = _in_words(standing)

        with naming_the_file(every):
            results = placebots.solve_each(
                [each.problem for each in every],
                method,
                time_limit=time_limit,
                seed=seed,
                threads=threads,
                profile=profile,
                params=as_params(param),
                log=log,
                progress=watch,
                resume=resume,
                checkpoint=checkpoint,
                scheduler=scheduler,
                case=case,
            )
        for each in cases:
            progress.doing = f"solving case {each.number}"
            try:
                result = next(results)
            except Interrupted as interrupted:
                report(each, interrupted.result)
                raise
            report(each, result)
            statuses.add(result.status)
    return exit_code(statuses)


def _in_words(standing: placebots.Progress) -> str:
    gap = "-" if standing.gap is None else f"{standing.gap:.1%}"
    words = f"value {plain(standing.value)}, bound {plain(standing.bound)}, gap {gap}"
    if standing.open_leaves is None or standing.proof_size is None:
        return words
    return f"{words}, open leaves {standing.open_leaves:,}, proof {standing.proof_size:,} terms"


def _print(case: Case, result: Result, writer: Writer, json: bool, show: bool) -> None:
    if json:
        say_json(result.to_dict(case.number))
    else:
        say(writer.output(result, case.number, show=show))
    for text in own_rows(result):
        note(f"case {case.number}: {text}")
    if not result.proved:
        note(f"case {case.number}: {trouble(result, writer)}")
