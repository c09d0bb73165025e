from typing import Annotated

from typer import Option

from placebots import InputError, Result
from placebots.formats.answers import plain
from placebots.formats.tables import aligned, csv_text, duration
from placebots.solving import catalog
from placebots.solving.options import COMPARE_LIMIT, Options
from placebots.values.result import MODEL_FIELDS
from placebots_cli.options import File, Json, Methods, Seed, Source, Threads, TimeLimit
from placebots_cli.output import exit_code, note, say, say_json, trouble
from placebots_cli.progress import Progress

HEADING = (
    *("method", "variables", "constraints", "nonzeros", "LP bound", "LP gap", "value"),
    *("solver bound", "nodes", "build", "solve", "verdict"),
)
CSV_FIELDS = ("method", *MODEL_FIELDS, "value", "bound", "status", "claimed", "timed_out")
PHASES = ("build", "solve", "verify")


def compare(
    file: File,
    source: Source,
    method: Methods = None,
    profile: Annotated[
        str,
        Option(metavar="P", help="default; bare: no presolve, cuts or heuristics; or tuned."),
    ] = "default",
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: Json = False,
    time_limit: TimeLimit = COMPARE_LIMIT,
    seed: Seed = None,
    threads: Threads = 1,
) -> int:
    """Compare formulations and solvers: size, LP bound and time.

    By default it runs every formulation on CBC, max-flow and matching. A time-out is an ordinary
    row.

    \b
    Example: placebots compare instances/teaching/open-8.txt --profile bare
    """
    from placebots.lab.compare import lineup, measure_each, with_gaps

    if csv and json:
        raise InputError("choose one of --csv and --json")
    options, named = Options(time_limit, profile, seed, threads), catalog.resolve_all(method)
    plan = []
    for case in source.cases(file):
        try:
            plan.append((case, *lineup(case.problem, named)))
        except InputError as error:
            raise case.named(error) from None
    if csv:
        say(csv_text([["case", *CSV_FIELDS, *(f"{phase}_seconds" for phase in PHASES)]]).rstrip())
    statuses = set()
    with Progress(sum(len(chosen) for _, chosen, _ in plan)) as progress:
        for case, chosen, left_out in plan:
            results, measured = [], measure_each(case.problem, chosen, options)
            for each in chosen:
                progress.doing = f"case {case.number}: {each.name}"
                results.append(next(measured))
                progress.done += 1
            results = with_gaps(results)
            if json:
                for result in results:
                    say_json(result.to_dict(case.number, model=True))
            elif csv:
                say(csv_text(_record(case.number, result) for result in results).rstrip("\n"))
            else:
                size = f"{case.board.rows}×{case.board.cols}, {case.rules}"
                settings = f"profile {profile}, time limit {time_limit:g} s"
                say("\n" * (case.number > 1) + f"Case {case.number}: {size}, {settings}")
                say(aligned([HEADING, *map(_row, results)]))
            odd = [r for r in results if not r.proved and not r.timed_out]
            for text in left_out + [trouble(result, source.dialect) for result in odd]:
                (note if csv or json else say)(f"case {case.number}: {text}")
            statuses |= {result.status for result in results} & {"invalid", "error"}
    return exit_code(statuses)


def _record(case: int, result: Result) -> list[object]:
    times = (round(result.seconds[phase], 6) for phase in PHASES)
    return [case, *(getattr(result, name) for name in CSV_FIELDS), *times]


def _row(result: Result) -> list[str]:
    def shown(number: float | None) -> str:
        return "-" if number is None else f"{number:.3f}".rstrip("0").rstrip(".")

    return [
        result.method,
        *map(shown, (result.variables, result.constraints, result.nonzeros, result.lp_bound)),
        "-" if result.lp_gap is None else f"{result.lp_gap:.1%}",
        plain(result.value),
        *map(shown, (result.solver_bound, result.nodes)),
        *(duration(result.seconds[phase]) for phase in PHASES[:2]),
        result.status + " (time limit)" * result.timed_out,
    ]
