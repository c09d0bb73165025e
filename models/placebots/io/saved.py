"""Parse JSON files: saved results, as `--json` prints them, and rules."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

from placebots.errors import InputError, unknown
from placebots.grids.dialects import dialect_for
from placebots.grids.reader import Line, Text
from placebots.io.files import StrPath, load
from placebots.io.migrations import migrated_reading
from placebots.model.claim import PROVED_STATUSES, SCHEMA, Status
from placebots.model.frame import Reading
from placebots.model.rules import Rules

NOT_SPACE = re.compile(r"\S")
RULE_KEYS = [field.name for field in fields(Rules)]
RULES_EXAMPLE = '{"piece": "queen", "goal": "guard"}'


@dataclass(frozen=True)
class FalseSummary:
    """A record of `verify` that says something other than the results in it do.

    `read_answers` gives it in place of the record, and `check` calls it `invalid`.

    Examples
    --------
    >>> summary = placebots.FalseSummary("it says that all methods agree")
    >>> placebots.check(placebots.Board.parse("o"), summary).status
    'invalid'
    """

    reason: str


Saved = dict[str, Any] | FalseSummary


def parse_saved(text: Text) -> list[tuple[int, Saved]]:
    """Each result with its case. The objects may be on one line each or pretty-printed."""
    saved: list[tuple[int, Saved]] = []
    for line, record in json_values(text):
        try:
            for each in record if isinstance(record, list) else [record]:
                saved += _results(each)
        except InputError as error:
            raise text.error(line, str(error)) from None
    return saved


def recorded_reading(record: Saved) -> Reading:
    """How a result says that its map was read. Those of earlier releases do not say."""
    stored = migrated_reading(record) if isinstance(record, dict) else {}
    try:
        reading = Reading(**stored)
        dialect_for(reading.format, reading.symbols)
    except (TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else _brief(stored)
        raise InputError(f"the result's reading is malformed: {cause}") from None
    return reading


def json_values(text: Text, **decoding: Any) -> Iterator[tuple[Line, Any]]:
    """The JSON values that follow one another in the text, each with the line where it begins."""
    decoder = json.JSONDecoder(**decoding)
    content = text.content.rstrip()
    line = Line(1, "")
    begin = end = 0
    while found := NOT_SPACE.search(content, end):
        line = Line(line.number + content.count("\n", begin, found.start()), "")
        begin = found.start()
        try:
            value, end = decoder.raw_decode(content, begin)
        except json.JSONDecodeError as error:
            raise text.error(Line(error.lineno, ""), f"broken JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise text.error(line, str(error)) from None
        yield line, value


def check_schema(record: object) -> None:
    if not isinstance(record, dict) or type(record.get("schema")) is not int:
        raise InputError("this is not a result: it has no schema number")
    if not 1 <= record["schema"] <= SCHEMA:
        raise InputError(f"this placebots reads schema 1 to {SCHEMA}, not {record['schema']}")


def _results(record: Any) -> list[tuple[int, Saved]]:
    """A record is one result, or an agreement of several."""
    if not isinstance(record, dict) or "results" not in record:
        return [(_case(record), record)]
    results = record["results"]
    if not isinstance(results, list) or not results:
        raise InputError("this is not a result")
    saved: list[tuple[int, Saved]] = [(_case(result), result) for result in results]
    if reason := _summary_mismatch(record, results):
        saved.append((_case(results[0]), FalseSummary(reason)))
    return saved


def _summary_mismatch(record: dict[str, Any], results: list[dict[str, Any]]) -> str | None:
    """Why the summary does not follow from its results, which are checked separately."""
    optima = [each.get("value") for each in results if each.get("status") == Status.OPTIMAL]
    value = optima[0] if optima else None
    agree = all(
        str(each.get("status")) in PROVED_STATUSES and each.get("value") == value
        for each in results
    )
    for name, shown in {"case": results[0]["case"], "value": value, "agree": agree}.items():
        said = record.get(name, shown)
        if said != shown or isinstance(said, bool) != isinstance(shown, bool):
            return f"it states {name} {_brief(said)}, but its results give {_brief(shown)}"
    return None


def _brief(value: object) -> str:
    return json.dumps(value)[:40]


def _case(result: Any) -> int:
    check_schema(result)
    case = result.get("case")
    if type(case) is not int:
        raise InputError("the result has no case number")
    return case


def read_rules(path: StrPath) -> dict[str, Any]:
    """Read a JSON file of rules.

    Parameters
    ----------
    path
        The file, as `--rules` takes it.

    Returns
    -------
    dict
        Arguments for `Rules`, which checks their values. So you can still add or replace some.

    Examples
    --------
    >>> _ = pathlib.Path("rules.json").write_text('{"piece": "queen"}')
    >>> print(placebots.Rules(**placebots.read_rules("rules.json"), goal="guard"))
    piece queen, goal guard
    """
    text = load(path)
    values = [value for _, value in json_values(text, object_pairs_hook=_reject_duplicate_keys)]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InputError(f"{text.name}: expected one JSON object, such as {RULES_EXAMPLE}")
    arguments: dict[str, Any] = values[0]
    if "rules" in arguments:
        raise InputError(f"{text.name}: give only the object that stands under the key 'rules'")
    for key in arguments:
        if key not in RULE_KEYS:
            raise InputError(f"{text.name}: {unknown('rule', key, RULE_KEYS)}")
    return arguments


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {key!r} is given twice")
        found[key] = value
    return found
