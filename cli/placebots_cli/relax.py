from typing import Annotated

from typer import Option

import placebots
from placebots_cli.control import Log, Param, as_params
from placebots_cli.options import FORMULATION_HELP, CaseNumber, File, Json, Source, TimeLimit
from placebots_cli.output import PROVED, UNDECIDED, note, say, say_json
from placebots_cli.pictures import Picture, check_picture_name
from placebots_cli.progress import Progress


def relax(
    file: File,
    source: Source,
    formulation: Annotated[str, Option(metavar="F", help=FORMULATION_HELP)] = "blocks",
    missing: Annotated[
        bool, Option("--missing", help="Find a valid inequality that the point violates.")
    ] = False,
    window: Annotated[
        str | None,
        Option(metavar="R,C,R,C", help="Look for it between these two corners of a large map."),
    ] = None,
    case: CaseNumber = None,
    out: Picture = None,
    json: Json = False,
    time_limit: TimeLimit = None,
    param: Param = None,
    log: Log = False,
) -> int:
    """Show a formulation's LP bound and its fractional point.

    It also lists the cliques, sets of cells that all see each other, that hold too many robots.

    \b
    Example: placebots relax instances/teaching/open-8.txt --formulation pairwise --out point.png
    """
    check_picture_name(out)
    chosen = source.one_case(file, case)
    with Progress() as progress:
        progress.doing = "solving the LP"
        relaxation = placebots.relax(
            chosen.board,
            formulation,
            rules=chosen.rules,
            time_limit=time_limit,
            params=as_params(param),
            log=log,
            missing=missing,
            window=None if window is None else _corners(window),
        )
    if json:
        say_json(relaxation.to_dict(chosen.number))
    else:
        say(str(relaxation))
    if out is not None:
        relaxation.save(out)
        note(f"wrote {out}")
    return UNDECIDED if relaxation.timed_out else PROVED


def _corners(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise placebots.InputError(
            f"--window takes four numbers, as in 0,0,4,4, not {text!r}"
        ) from None
