"""The commands that compare methods: `compare`, `bench`, `report`, `generate` and `methods`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

import placebots
from placebots import SCHEMA, InputError, Status, defaults
from placebots.text import aligned
from placebots_cli import options, output
from placebots_cli.options import Format, RunOptions, Source
from placebots_cli.output import PROVED, UNDECIDED, WRONG, Progress, note, say, say_json


def compare(
    file: options.File,
    source: Source,
    run: RunOptions,
    case: options.OnlyCase = None,
    method: options.Methods = None,
    profile: options.Profile = "default",
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: options.Json = False,
    time_limit: options.TimeLimit = defaults.COMPARE_LIMIT,
) -> int:
    """Compare methods by model size, LP bound and time.

    By default it runs max-flow, matching and the formulations on CBC. A method that runs out of
    time keeps its row in the table, and does not change the exit code.

    \b
    Example: placebots compare instances/teaching/open-8.txt --profile bare
    """
    if csv and json:
        raise InputError("choose one of --csv and --json")
    cases = options.selected(source.cases(file), case)
    faults = set()
    with Progress(len(cases)) as progress:

        def watch(name: str) -> None:
            progress.doing = f"case {cases[progress.done].number}: {name}"

        with options.naming_errors(cases):
            comparisons = placebots.compare_each(
                [chosen.problem for chosen in cases],
                method,
                time_limit=time_limit,
                profile=str(profile),
                progress=watch,
                **run.arguments,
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
                size = chosen.board.size
                settings = [
                    f"profile {profile}",
                    *(run.param or ()),
                    f"time limit {time_limit:g} s",
                ]
                say(f"Case {chosen.number}: {size}, {chosen.rules}, {', '.join(settings)}")
                say(str(results))
            failed = [each for each in results if not each.proved and not each.timed_out]
            remarks = [text for each in results for text in output.own_rows(each)]
            for text in [
                *results.notes,
                *remarks,
                *(output.why_unproved(each, source.writer) for each in failed),
            ]:
                (note if csv or json else say)(f"case {chosen.number}: {text}")
            faults |= {result.status for result in results} & {Status.INVALID, Status.ERROR}
            progress.done += 1
    return output.exit_code(faults)


def bench(
    study: Annotated[
        str, Argument(metavar="STUDY.toml", help="The study: methods, maps and seeds.")
    ],
    out: Annotated[str, Option(metavar="DIR", help="The folder for the runs and the report.")],
    jobs: Annotated[int, Option(metavar="N", help="Runs at a time; 1 gives clean timings.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    retry: Annotated[bool, Option("--retry", help="Do the runs that crashed again.")] = False,
) -> int:
    """Run many methods on many maps, and write a report.

    The same command resumes a study that was interrupted.

    \b
    Example: placebots bench instances/studies/quick.toml --out quick
    """
    bar = Progress()
    with ExitStack() as stack:

        def advance(done: int, total: int, doing: str) -> None:
            bar.done = done
            bar.doing = doing
            if bar.total is None:  # start the bar only after the study's opening notes
                bar.total = total
                stack.enter_context(bar)

        placebots.bench(
            study, out, jobs=jobs, scheduler=scheduler, retry=retry, note=note, progress=advance
        )
    return report(out)


def report(
    folder: Annotated[str, Argument(metavar="DIR", help="Where bench wrote its runs.")],
    shift: Annotated[
        float, Option(metavar="SECONDS", help="Added to each time in a geometric mean.")
    ] = defaults.SHIFT,
    time: Annotated[
        str | None,
        Option(metavar="proved|solver", help="Whose time counts: proved runs, or claimed too."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="METHOD", help="Test the other methods against this one.")
    ] = None,
) -> int:
    """Write the report of a study again, from its stored runs.

    \b
    Example: placebots report quick
    """
    say(placebots.report(folder, shift=shift, time=time, baseline=baseline))
    runs = placebots.load_runs(folder)
    statuses = set(runs["status"])
    if Status.INVALID in statuses or runs["refuted"].any():
        return WRONG
    return UNDECIDED if Status.ERROR in statuses else PROVED  # a time-out is ordinary


def generate(
    family: Annotated[
        str,
        Argument(
            metavar="FAMILY",
            help="random, open, checkerboard, rooms, triangle, staircase, chain or decoy.",
        ),
    ],
    written: Format,
    rows: Annotated[int, Option(metavar="R", help="The height of each map.")] = 10,
    cols: Annotated[
        int | None, Option(metavar="C", help="The width; by default the height.")
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many maps.")] = 1,
    seed: Annotated[int, Option(metavar="S", help="Picks the maps of random and rooms.")] = 0,
    walls: Annotated[
        float | None, Option(metavar="SHARE", help="The share of walls in a random map.")
    ] = None,
    grass: Annotated[
        float | None,
        Option(metavar="SHARE", help="That of grass. Both are 0.2, or 0 if the other is given."),
    ] = None,
) -> int:
    """Make random or structured maps.

    A seed gives the same maps on any machine.

    \b
    Example: placebots generate random --rows 20 --walls 0.1 --grass 0.3 --count 5
    """
    boards = placebots.generate(
        family,
        rows,
        cols,
        count=count,
        seed=seed,
        walls=walls,
        grass=grass,
        format=written.name,
        symbols=written.symbols,
    )
    say(written.writer.input(boards).removesuffix("\n"))
    return PROVED


def methods(json: options.Json = False) -> int:
    """List the algorithms, the formulations and the solvers, with versions.

    \b
    Example: placebots methods
    """
    table = placebots.methods()
    if json:
        for name, version in table.items():
            available = not version.startswith("unavailable")
            say_json({"schema": SCHEMA, "method": name, "available": available, "version": version})
        return PROVED
    algorithms, formulations = placebots.choices("algorithm"), placebots.choices("formulation")
    own = [[name, table[name], about] for name, about in algorithms.items()]
    solvers = {name.partition(":")[2]: version for name, version in table.items() if ":" in name}
    say(aligned([["algorithm", "version", "what it is"], *own]))
    say("\nAny formulation goes with any solver, as in blocks:cbc.\n")
    say(aligned([["formulation", "what it is"], *formulations.items()]) + "\n")
    say(aligned([["solver", "version"], *solvers.items()]) + "\n")
    say("Your own: FILE.py:SOLVER for formulate(lp, x, problem), FILE.py for place(problem).")
    return PROVED
