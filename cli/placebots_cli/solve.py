"""The commands that solve a map: `solve`, `count` and `explain`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from typer import Option

import placebots
from placebots import Count, InputError, Interrupted, Result, Status, Writer, defaults
from placebots.text import counted, plain
from placebots_cli import options, output
from placebots_cli.options import Case, RunOptions, Source
from placebots_cli.output import PROVED, UNDECIDED, Progress, note, say, say_json

BUDGET_ROW = "{:>6}  {:>9}  {:>6}  {}"
MAX_NAMED = 5  # how many unwatched cells a note lists


def solve(
    file: options.File,
    source: Source,
    run: RunOptions,
    method: Annotated[
        str | None,
        Option("--method", "-m", metavar="M", help="By default the fastest that applies."),
    ] = None,
    show: Annotated[bool, Option("--show", help="Draw the robots as R.")] = False,
    case: options.OnlyCase = None,
    out: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Draw a picture (.svg, .png, .pdf), or list the positions (.csv) or a graph's "
            "vertices (.sol). Repeatable.",
        ),
    ] = None,
    beams: options.Beams = True,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
    profile: options.Profile = None,
    checkpoint: Annotated[
        str | None,
        Option(metavar="FILE", help="Keep the best result so far here, and go on from it."),
    ] = None,
    resume: Annotated[
        str | None,
        Option(metavar="SAVED", help="Go on from a saved result, a drawing or a solution file."),
    ] = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Find the best placement, and prove that it is the best.

    It prints the optimum of each case, as the online judge wants it. If the time runs out or you
    press Ctrl-C, it prints `unproved` and says between which values the optimum lies.

    \b
    Example: placebots solve instances/zoj1654-sample.txt --show
    """
    for name in out or ():
        options.check_picture_name(name, ".csv", ".sol")
    if budgets := _budget_range(source.budget):
        source = replace(source, budget=str(budgets[-1]))
    every, time_limit = source.cases_within(file, time_limit)
    cases = [options.pick_case(every, case)] if budgets else options.selected(every, case)
    source.note_the_goal(cases[0])
    if any(name.lower().endswith(".sol") for name in out or ()) and (
        budgets or cases[0].board.edges is None
    ):
        raise InputError("a .sol file lists the vertices of one placement on a graph; write .csv")
    if out and len(cases) > 1:
        note(f"--out has case 1 of {len(cases)}; --case picks another")

    def report(solved: Case, result: Result) -> None:
        _print(solved, result, source.writer, json, show)
        for name in out if out and solved is cases[0] else ():
            lists = {".csv": result.save_positions, ".sol": result.save_vertices}
            if (save := lists.get(name[-4:].lower())) is None:
                output.save(partial(result.save_picture, beams=beams), name)
            elif result.status in (Status.OPTIMAL, Status.FEASIBLE):
                output.save(save, name)
            else:
                note(f"{name} is not written, as there is no legal placement")

    statuses = set()
    with Progress() as progress:
        arguments: dict[str, Any] = {
            **run.arguments,
            "time_limit": time_limit,
            "profile": profile,
            "progress": progress.update,
            "resume": resume,
            "checkpoint": checkpoint,
            "scheduler": scheduler,
        }
        if budgets:
            (only,) = cases
            results = placebots.sweep(only.board, budgets, method, rules=only.rules, **arguments)
            return _report_budgets(only, results, source.writer, out or (), json, show)
        with options.naming_errors(every):
            problems = [each.problem for each in every]
            results = placebots.solve_each(problems, method, case=case, **arguments)
        for each in cases:
            progress.doing = f"solving case {each.number}"
            try:
                result = next(results)
            except Interrupted as interrupted:
                report(each, interrupted.result)
                raise
            report(each, result)
            statuses.add(result.status)
    return output.exit_code(statuses)


def _unmet_in_words(result: Result) -> str:
    if result.board.reading.floor and (frame := result.board.frame):
        first = result.board.position(result.unmet[0])
        return f"too few sites see {frame.area(len(result.unmet))}, from {first}; --out draws them"
    named = ", ".join(map(result.board.name, result.unmet[:MAX_NAMED]))
    if len(result.unmet) > MAX_NAMED:
        named += " and more, which --json lists and --out draws"
    return f"too few sites see {counted(len(result.unmet), 'cell')}: {named}"


def _print(case: Case, result: Result, writer: Writer, json: bool, show: bool) -> None:
    if json:
        say_json(result.to_dict(case.number))
    else:
        say(writer.output(result, case.number, show=show))
    if show and result.board.is_abstract and result.placement:
        vertices = " ".join(str(result.board.vertices[cell]) for cell in result.placement)
        note(f"case {case.number}: the robots are on the vertices {vertices}")
    for text in output.own_rows(result):
        note(f"case {case.number}: {text}")
    if result.proved and result.rules.stated and not result.board.reading.floor:
        note(f"case {case.number}: proved under {result.rules}")
    if result.board.reading.floor and result.floor_summary:
        note(f"case {case.number}: {result.floor_summary}")
    if result.unmet:
        note(f"case {case.number}: {_unmet_in_words(result)}")
    if not result.proved:
        note(f"case {case.number}: {output.why_unproved(result, writer)}")


def _budget_range(text: str | None) -> range | None:
    """Parse `--budget A..B`. None for a single budget."""
    if text is None or ".." not in text:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*\.\.\s*([0-9]{1,9})\s*", text)
    if not found or int(found[1]) > int(found[2]):
        raise InputError(f"--budget takes a rising range such as 1..10, not {text!r}")
    return range(int(found[1]), int(found[2]) + 1)


def _report_budgets(
    case: Case,
    results: Iterator[Result],
    writer: Writer,
    out: Sequence[str],
    json: bool,
    show: bool,
) -> int:
    """Print a row for each budget, and save the curve, also after Ctrl-C."""
    done: list[Result] = []

    def report(result: Result) -> None:
        if not done and not json:
            say(BUDGET_ROW.format("budget", "watched", "share", "status"))
        done.append(result)
        share = "-" if result.share is None else f"{result.share:.1%}"
        if json:
            say_json(result.to_dict(case.number))
        else:
            say(BUDGET_ROW.format(result.rules.budget, plain(result.value), share, result.status))
        if show and not json and result.placement is not None:
            say(writer.drawing(result.board, result.placement))
        if not result.proved:
            note(f"budget {result.rules.budget}: {output.why_unproved(result, writer)}")

    try:
        for result in results:
            report(result)
    except Interrupted as interrupted:
        report(interrupted.result)
        raise
    finally:
        for name in out if done else ():
            output.save(partial(placebots.save_curve, done), name)
    return output.exit_code(result.status for result in done)


def count(
    file: options.File,
    source: Source,
    case: options.OnlyCase = None,
    limit: Annotated[
        int, Option(metavar="N", help="Stop after this many placements.")
    ] = defaults.COUNT_LIMIT,
    listing: Annotated[bool, Option("--list", help="Draw each placement.")] = False,
    distinct: Annotated[
        bool, Option("--distinct", help="Draw one of each, up to rotation and reflection.")
    ] = False,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
    param: options.Param = None,
    threads: options.Threads = 1,
    scheduler: options.Scheduler = None,
) -> int:
    """Count the optimal placements, and prove that there is no other.

    For a Light Up puzzle, it also says whether the solution is unique.

    \b
    Example: placebots count instances/teaching/open-8.txt --piece queen
    """
    cases = options.selected(source.cases(file), case)
    code = PROVED
    with Progress(len(cases)) as progress:
        for chosen in cases:
            progress.doing = f"counting case {chosen.number}"
            with chosen.naming_errors():
                found = placebots.count(
                    chosen.board,
                    rules=chosen.rules,
                    time_limit=time_limit,
                    limit=limit,
                    puzzle=source.is_puzzle,
                    params=options.params_of(param),
                    threads=threads,
                    scheduler=scheduler,
                    progress=progress.update,
                )
            if json:
                say_json(found.to_dict(chosen.number))
            else:
                say(f"case {chosen.number}: {_in_words(found)}")
            if (listing or distinct) and not json:
                for placement in sorted(found.representatives if distinct else found.placements):
                    say(f"\n{source.writer.drawing(chosen.board, placement)}")
            if not found.proved:
                code = UNDECIDED
            progress.done += 1
    return code


def _in_words(found: Count) -> str:
    if found.count == 0:
        return (
            "0 placements: it is proved that none is legal" if found.proved else str(found.reason)
        )
    words = f"{counted(found.count, 'optimal placement')} of value {plain(found.value)}"
    words = f"{words}, and no other" if found.proved else f"at least {words}: {found.reason}"
    if found.proved and found.distinct < found.count:
        words += f"; {found.distinct:,} distinct up to rotation and reflection"
    return words + uniqueness(found)


def uniqueness(found: Count) -> str:
    if found.unique is None:
        return ""
    return f"; the puzzle has {'one solution' if found.unique else 'several solutions'}"


def explain(
    file: options.File,
    source: Source,
    case: options.CaseNumber = None,
    out: options.Picture = None,
    beams: options.Beams = True,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
) -> int:
    """Show step by step why the answer for one map is right.

    \b
    Example: placebots explain instances/zoj1654-sample.txt --case 2 --out figure.svg
    """
    options.check_picture_name(out)
    chosen = source.one_case(file, case)
    with chosen.naming_errors():
        explanation = placebots.explain(chosen.board, rules=chosen.rules, time_limit=time_limit)
    output.save(partial(explanation.save, beams=beams), out)
    output.say_either(explanation, json, chosen.number)
    return output.exit_code([explanation.result.status])
