from typing import Annotated

from typer import Option

import placebots
from placebots.formulations import FORMULATIONS
from placebots_cli.options import CaseNumber, File, Source
from placebots_cli.output import PROVED, note


def export(
    file: File,
    source: Source,
    out: Annotated[str, Option(metavar="MODEL", help="Ends in .lp, .mps or .max (DIMACS).")],
    case: CaseNumber = None,
    formulation: Annotated[
        str, Option(metavar="F", help=f"{', '.join(FORMULATIONS)} or FILE.py.")
    ] = "blocks",
) -> int:
    """Write one map's model, or its flow network, for another solver.

    \b
    Example: placebots export instances/zoj1654-sample.txt --case 2 --out model.lp
    """
    chosen = source.one_case(file, case)
    placebots.export(chosen.board, out, formulation, rules=chosen.rules)
    note(f"wrote {out}")
    return PROVED
