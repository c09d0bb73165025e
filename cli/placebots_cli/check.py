from dataclasses import replace
from typing import Annotated, Any

from typer import Argument

import placebots
from placebots import InputError
from placebots.formats.answers import plain
from placebots.formats.drawings import Drawing, parse_drawings
from placebots.formats.saved import parse_saved
from placebots.formats.text import load
from placebots.solving.expected import fault
from placebots.values.errors import counted
from placebots_cli.options import File, Json, Source, TimeLimit
from placebots_cli.output import exit_code, note, say, say_json, trouble


def check(
    file: File,
    answer: Annotated[
        str,
        Argument(metavar="ANSWER", help="Saved --json output, or the map with robots drawn as R."),
    ],
    source: Source,
    json: Json = False,
    time_limit: TimeLimit = None,
) -> int:
    """Recheck a saved result with no solver, or judge a drawing.

    A saved result is checked under the rules that it records. Rules given here must be those.

    \b
    Example: placebots solve maps.txt --json > saved.jsonl
             placebots check maps.txt saved.jsonl
    """
    cases, text = source.cases(file), load(answer)
    answers: list[tuple[int, dict[str, Any] | Drawing]] = []
    if text.content.lstrip()[:1] in set("{[") - set(source.dialect.meaning):
        answers += parse_saved(text, len(cases))
    else:
        drawings = parse_drawings(text, source.dialect, [case.board for case in cases])
        if len(drawings) != len(cases):
            held = counted(len(drawings), "map")
            raise InputError(f"{text.name} holds {held}, but {file} holds {len(cases)}")
        answers += enumerate(drawings, 1)
        for case in cases:
            case.admit([])
    statuses = set()
    for number, given in answers:
        if not 1 <= number <= len(cases):
            statuses.add("invalid")
            other = f"case {number}: the result belongs to another file, as {file} has no such case"
            (note if json else say)(other)
            continue
        case = cases[number - 1]
        rules = case.rules if source.given else None
        checked, stated = given if isinstance(given, Drawing) else (given, None)
        result = placebots.check(case.board, checked, rules=rules, time_limit=time_limit)
        if stated and result.status != "invalid" and (reason := fault(stated, result)):
            result = replace(result, status="invalid", reason=reason)
        statuses.add(result.status)
        if json:
            say_json(result.to_dict(number))
        elif result.status == "optimal":
            say(f"case {number}: {plain(result.value)} is proved optimal under {result.rules}")
        else:
            what = (
                "the placement" if isinstance(given, Drawing) else f"the result of {result.method}"
            )
            say(f"case {number}: {trouble(replace(result, method=what), source.dialect)}")
    return exit_code(statuses)
