import placebots
from placebots_cli.options import CaseNumber, File, Json, Source, TimeLimit
from placebots_cli.output import exit_code, note, say, say_json
from placebots_cli.pictures import Beams, Picture, check_picture_name


def explain(
    file: File,
    source: Source,
    case: CaseNumber = None,
    out: Picture = None,
    beams: Beams = True,
    json: Json = False,
    time_limit: TimeLimit = None,
) -> int:
    """Show step by step why the answer for one map is right.

    \b
    Example: placebots explain instances/zoj1654-sample.txt --case 2 --out figure.svg
    """
    check_picture_name(out)
    chosen = source.one_case(file, case)
    try:
        explanation = placebots.explain(chosen.board, rules=chosen.rules, time_limit=time_limit)
    except placebots.InputError as error:
        raise chosen.named(error) from None
    if out is not None:
        explanation.save(out, beams=beams)
        note(f"wrote {out}")
    if json:
        say_json(explanation.to_dict(chosen.number))
    else:
        say(str(explanation))
    return exit_code([explanation.result.status])
