from typing import Annotated

from typer import Option

import placebots
from placebots.formats.text import suffix
from placebots_cli.options import CaseNumber, File, Json, Source, TimeLimit
from placebots_cli.output import exit_code, note, say, say_json


def explain(
    file: File,
    source: Source,
    case: CaseNumber = None,
    out: Annotated[
        str | None, Option(metavar="PICTURE", help="Draw a figure: .svg, .png or .pdf.")
    ] = None,
    json: Json = False,
    time_limit: TimeLimit = None,
) -> int:
    """Teach the reduction on one map: blocks, graph, paths and cover.

    \b
    Example: placebots explain instances/zoj1654-sample.txt --case 2 --out figure.svg
    """
    from placebots.lab.explain import PICTURES

    if out is not None:
        suffix(out, PICTURES)
    chosen = source.one_case(file, case)
    try:
        explanation = placebots.explain(chosen.board, rules=chosen.rules, time_limit=time_limit)
    except placebots.InputError as error:
        raise chosen.named(error) from None
    if out is not None:
        explanation.save(out)
        note(f"wrote {out}")
    if json:
        say_json(explanation.to_dict(chosen.number))
    else:
        say(str(explanation))
    return exit_code([explanation.result.status])
