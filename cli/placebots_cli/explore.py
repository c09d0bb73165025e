"""The commands that explore formulations: `relax`, `audit` and `export`."""

from typing import Annotated, Any

from typer import Argument, Option

import placebots
from placebots import InputError
from placebots_cli import options, output
from placebots_cli.options import SolverOptions, Source
from placebots_cli.output import PROVED, UNDECIDED, WRONG, Progress, note


def relax(
    file: options.File,
    source: Source,
    solver: SolverOptions,
    formulation: options.Formulation = "blocks",
    missing: Annotated[
        bool, Option("--missing", help="Find a valid inequality that the point violates.")
    ] = False,
    window: Annotated[
        str | None,
        Option(metavar="R,C,R,C", help="Look for it between these two corners of a large map."),
    ] = None,
    case: options.CaseNumber = None,
    out: options.Picture = None,
    json: options.Json = False,
    time_limit: options.TimeLimit = None,
) -> int:
    """Show a formulation's LP bound and its fractional point.

    It also lists the cliques, sets of cells that all see each other, that hold too many robots.

    \b
    Example: placebots relax instances/teaching/open-8.txt --formulation pairwise --out point.png
    """
    options.check_picture_name(out)
    chosen = source.one_case(file, case)
    with Progress() as progress:
        progress.doing = "solving the LP"
        relaxation = placebots.relax(
            chosen.board,
            formulation,
            rules=chosen.rules,
            time_limit=time_limit,
            missing=missing,
            window=None if window is None else _corners(window),
            **solver.arguments,
        )
    output.say_either(relaxation, json, chosen.number)
    output.save(relaxation.save, out)
    return UNDECIDED if relaxation.timed_out else PROVED


def _corners(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f"--window takes four numbers, as in 0,0,4,4, not {text!r}") from None


def audit(
    formulation: Annotated[str, Argument(metavar="FORMULATION", help=options.FORMULATION_HELP)],
    source: Source,
    on: Annotated[
        str | None, Option(metavar="MAP", help="Prove or refute each of its rows on this map.")
    ] = None,
    case: options.CaseNumber = None,
    against: Annotated[
        str | None, Option(metavar="F", help="Also compare the LP bound with this formulation's.")
    ] = None,
    budget_seconds: Annotated[
        float | None,
        Option(metavar="S", help="How long to search; by default 10, or 60 with --on."),
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Picks the larger boards.")] = 0,
    out: options.Picture = None,
    json: options.Json = False,
) -> int:
    """Search for the smallest map on which a formulation is wrong.

    A model is loose if it allows an illegal placement, and tight if it cuts off a legal one.
    Either exits with 1.

    \b
    Example: placebots audit pairwise --piece queen --against cliques
    """
    options.check_picture_name(out)
    if on is None and case is not None:
        raise InputError("--case picks one of the maps of --on")
    chosen = None if on is None else source.one_case(on, case)
    with Progress() as progress:

        def watch(so_far: "placebots.Audit") -> None:
            progress.doing = f"{so_far.boards:,} boards tried"

        found = placebots.audit(
            formulation,
            rules=source.rules_for(None)[0] if chosen is None else chosen.rules,
            against=against,
            budget_seconds=budget_seconds,
            seed=seed,
            progress=watch,
            on=None if chosen is None else chosen.board,
        )
    output.say_either(found, json)
    if found.fault is None:
        return UNDECIDED if found.stalled or found.undecided or not found.boards else PROVED
    output.save(found.save, out)
    return WRONG


def export(
    file: options.File,
    source: Source,
    out: Annotated[
        str, Option(metavar="FILE", help="A model: .lp, .mps or .max (DIMACS). A proof: .vipr.")
    ],
    case: options.CaseNumber = None,
    formulation: options.Formulation = "blocks",
    result: Annotated[
        str | None, Option(metavar="SAVED", help="Take the proof from saved --json output.")
    ] = None,
    time_limit: options.TimeLimit = None,
) -> int:
    """Write a model for another solver, or a proof for another checker.

    \b
    Example: placebots export instances/zoj1654-sample.txt --case 2 --out model.lp
             placebots export instances/gaps/queen.txt --piece queen --out proof.vipr
    """
    if result is None:
        chosen, saved = source.one_case(file, case), None
    else:
        source, cases, answers = source.with_answers(file, result, case)
        chosen = options.pick_case(cases, case)
        saved = _best_saved(result, [given for number, given in answers if number == chosen.number])
    rules = chosen.rules if saved is None else source.rules_of(chosen, saved)
    placebots.export(
        chosen.board, out, formulation, rules=rules, result=saved, time_limit=time_limit
    )
    note(f"wrote {out}")
    return PROVED


def _best_saved(name: str, answers: list[Any]) -> dict[str, Any]:
    """`verify` and `compare` save a result for each method. A proved one goes first."""
    results = [answer for answer in answers if isinstance(answer, dict)]
    if not results:
        raise InputError(f"{name} holds no saved result; make one with `solve --json`")
    proved = [each for each in results if each.get("status") in list(output.PROVED_STATUSES)]
    bounded = [each for each in results if each.get("certificate")]
    return (proved or bounded or results)[0]
