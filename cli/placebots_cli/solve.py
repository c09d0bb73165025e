import os
from dataclasses import replace
from typing import Annotated, Any

from typer import Option

import placebots
from placebots import InputError, Interrupted, Result, Writer
from placebots_cli.budgets import budget_range, report_budgets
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
    pick_case,
    selected,
)
from placebots_cli.output import counted, exit_code, note, own_rows, say, say_json, trouble
from placebots_cli.pictures import Beams, check_picture_name
from placebots_cli.progress import Progress

MAX_NAMED = 5  # cells at fault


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
    if budgets := budget_range(source.budget):
        source = replace(source, budget=str(budgets[-1]))
    every, time_limit = source.cases_within(file, time_limit)
    cases = [pick_case(every, case)] if budgets else selected(every, case)
    if out and len(cases) > 1:
        note(f"--out has case 1 of {len(cases)}; --case picks another")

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
        options: dict[str, Any] = {
            "time_limit": time_limit,
            "seed": seed,
            "threads": threads,
            "profile": profile,
            "params": as_params(param),
            "log": log,
            "progress": progress.watch,
            "resume": resume,
            "checkpoint": checkpoint,
            "scheduler": scheduler,
        }
        if budgets:
            (only,) = cases
            results = placebots.sweep(only.board, budgets, method, rules=only.rules, **options)
            return report_budgets(only, results, source.writer, out or (), json, show)
        with naming_the_file(every):
            problems = [each.problem for each in every]
            results = placebots.solve_each(problems, method, case=case, **options)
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


def _unmet_in_words(result: Result) -> str:
    named = ", ".join(map(str, result.unmet[:MAX_NAMED]))
    if len(result.unmet) > MAX_NAMED:
        named += " and more, which --json lists and --out draws"
    return f"too few sites see {counted(len(result.unmet), 'cell')}: {named}"


def _print(case: Case, result: Result, writer: Writer, json: bool, show: bool) -> None:
    if json:
        say_json(result.to_dict(case.number))
    else:
        say(writer.output(result, case.number, show=show))
    for text in own_rows(result):
        note(f"case {case.number}: {text}")
    if result.unmet:
        note(f"case {case.number}: {_unmet_in_words(result)}")
    if not result.proved:
        note(f"case {case.number}: {trouble(result, writer)}")
