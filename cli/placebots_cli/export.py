from typing import Annotated, Any

from typer import Option

import placebots
from placebots import InputError
from placebots_cli.options import FORMULATION_HELP, CaseNumber, File, Source, TimeLimit, pick_case
from placebots_cli.output import PROVED, PROVED_STATUSES, note


def export(
    file: File,
    source: Source,
    out: Annotated[
        str, Option(metavar="FILE", help="A model: .lp, .mps or .max (DIMACS). A proof: .vipr.")
    ],
    case: CaseNumber = None,
    formulation: Annotated[str, Option(metavar="F", help=FORMULATION_HELP)] = "blocks",
    result: Annotated[
        str | None, Option(metavar="SAVED", help="Take the proof from saved --json output.")
    ] = None,
    time_limit: TimeLimit = None,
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
        chosen = pick_case(cases, case)
        saved = _best_saved(result, [given for number, given in answers if number == chosen.number])
    rules = chosen.rules if saved is None or source.names_rules else None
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
    proved = [each for each in results if each.get("status") in list(PROVED_STATUSES)]
    bounded = [each for each in results if each.get("certificate")]
    return (proved or bounded or results)[0]
