from typing import Annotated

from typer import Argument, Option

import placebots
from placebots_cli.options import FORMULATION_HELP, CaseNumber, Json, Source
from placebots_cli.output import PROVED, UNDECIDED, WRONG, note, say, say_json
from placebots_cli.pictures import Picture, check_picture_name
from placebots_cli.progress import Progress


def audit(
    formulation: Annotated[str, Argument(metavar="FORMULATION", help=FORMULATION_HELP)],
    source: Source,
    on: Annotated[
        str | None, Option(metavar="MAP", help="Prove or refute each of its rows on this map.")
    ] = None,
    case: CaseNumber = None,
    against: Annotated[
        str | None, Option(metavar="F", help="Also compare the LP bound with this formulation's.")
    ] = None,
    budget_seconds: Annotated[
        float | None,
        Option(metavar="S", help="How long to search; by default 10, or 60 with --on."),
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Picks the larger boards.")] = 0,
    out: Picture = None,
    json: Json = False,
) -> int:
    """Search for the smallest map on which a formulation is wrong.

    A model is loose if it allows an illegal placement, and tight if it cuts off a legal one.
    Either exits with 1.

    \b
    Example: placebots audit pairwise --piece queen --against cliques
    """
    check_picture_name(out)
    if on is None and case is not None:
        raise placebots.InputError("--case picks one of the maps of --on")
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
    if json:
        say_json(found.to_dict())
    else:
        say(str(found))
    if found.fault is None:
        return UNDECIDED if found.stalled or found.undecided or not found.boards else PROVED
    if out is not None:
        found.save(out)
        note(f"wrote {out}")
    return WRONG
