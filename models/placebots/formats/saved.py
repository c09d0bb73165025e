"""Saved results, as `--json` prints them."""

import json
import re
from typing import Any

from placebots.formats.text import Line, Text
from placebots.values.errors import InputError
from placebots.values.result import SCHEMA


def parse_saved(text: Text, cases: int) -> list[tuple[int, dict[str, Any]]]:
    """Each result with its case. The objects may be on one line each or pretty-printed."""
    decoder, content, at = json.JSONDecoder(), text.content.rstrip(), 0
    space = re.compile(r"\s*")
    saved = []
    while at < len(content):
        begin = next(space.finditer(content, at)).end()
        try:
            record, at = decoder.raw_decode(content, begin)
            results = record.get("results", [record]) if isinstance(record, dict) else record
            if not isinstance(results, list):
                raise InputError("this is not a result")
            saved += [(_case(result), result) for result in results]
        except json.JSONDecodeError as error:
            raise text.error(Line(error.lineno, ""), f"broken JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise text.error(Line(content.count("\n", 0, begin) + 1, ""), str(error)) from None
    if missing := set(range(1, cases + 1)) - {case for case, _ in saved}:
        raise text.error(None, f"there is no result for case {min(missing)}")
    return saved


def check_schema(record: object) -> None:
    if not isinstance(record, dict) or type(record.get("schema")) is not int:
        raise InputError("this is not a result: it has no schema number")
    if record["schema"] != SCHEMA:
        raise InputError(f"this placebots reads schema {SCHEMA}, not {record['schema']}")


def _case(result: Any) -> int:
    check_schema(result)
    case = result.get("case")
    if type(case) is not int:
        raise InputError("the result has no case number")
    return case
