"""Saved results, as `--json` prints them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from placebots.formats.text import Line, Text
from placebots.values.errors import InputError
from placebots.values.result import SCHEMA

NOT_SPACE = re.compile(r"\S")


def parse_saved(text: Text, cases: int) -> list[tuple[int, dict[str, Any]]]:
    """Each result with its case. The objects may be on one line each or pretty-printed."""
    saved = []
    for line, record in json_values(text):
        try:
            saved += [(_case(result), result) for result in _results(record)]
        except InputError as error:
            raise text.error(line, str(error)) from None
    if missing := set(range(1, cases + 1)) - {case for case, _ in saved}:
        raise text.error(None, f"there is no result for case {min(missing)}")
    return saved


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
    if record["schema"] != SCHEMA:
        raise InputError(f"this placebots reads schema {SCHEMA}, not {record['schema']}")


def _results(record: Any) -> list[Any]:
    """A record is one result, an agreement of several, or a list of results."""
    results = record.get("results", [record]) if isinstance(record, dict) else record
    if not isinstance(results, list):
        raise InputError("this is not a result")
    return results


def _case(result: Any) -> int:
    check_schema(result)
    case = result.get("case")
    if type(case) is not int:
        raise InputError("the result has no case number")
    return case
