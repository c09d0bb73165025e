"""Checking TOML and JSON against a pydantic model, with messages in the file's own words."""

import difflib
from collections.abc import Collection, Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from placebots.values.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

# What a value should have been, by pydantic's name for the fault.
EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a table",
    "finite_number": "a finite number",
    "float_type": "a number",
    "greater_than_equal": "a number of at least {ge}",
    "int_type": "a whole number",
    "list_type": "a list",
    "literal_error": "{expected}",
    "model_type": "a table",
    "string_pattern_mismatch": "a digest",
    "string_type": "text in quotes",
}


def validated(
    model: type[Model], data: object, tables: Mapping[str, type[BaseModel]] | None = None
) -> Model:
    """`tables` gives the model of each inner table, so that a misspelt key there gets a hint."""
    try:
        return model.model_validate(data, strict=True)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key is also a missing one, and the spelling is the cause.
    for fault in faults:
        if fault["type"] == "extra_forbidden":
            raise InputError(_unknown_key(fault, model, tables or {}))
    raise InputError(_described(faults[0]))


def hint(word: str, choices: Collection[str], plural: str) -> str:
    if close := difflib.get_close_matches(word, choices, 1):
        return f"did you mean {close[0]!r}?"
    return f"the {plural} are {', '.join(choices)}"


def _keys(fault: ErrorDetails) -> list[str]:
    """The way to the fault, without positions in lists."""
    return [step for step in fault["loc"] if isinstance(step, str)]


def _place(tables: list[str]) -> str:
    if not tables:
        return ""
    return " in [[generate]]" if tables[-1] == "generate" else f" in {tables[-1]}"


def _unknown_key(
    fault: ErrorDetails, model: type[BaseModel], tables: Mapping[str, type[BaseModel]]
) -> str:
    *outer, key = _keys(fault)
    if not outer:
        advice = hint(key, model.model_fields, "keys")
    elif key in model.model_fields:
        advice = "it belongs above the first table"
    else:
        advice = hint(key, tables[outer[-1]].model_fields, "keys")
    return f"unknown key {key!r}{_place(outer)}; {advice}"


def _described(fault: ErrorDetails) -> str:
    *outer, key = _keys(fault)
    kind = fault["type"]
    if kind == "missing":
        return f"the key {key!r} is missing{_place(outer)}"
    subject = key + _place(outer)
    if kind in ("too_short", "string_too_short"):
        return f"{subject} is empty"
    if kind in EXPECTED:
        expected = EXPECTED[kind].format_map(fault.get("ctx", {}))
        found = "null" if fault["input"] is None else repr(fault["input"])
        return f"{subject} takes {expected}, not {found:.60}"
    return f"{subject}: {fault['msg'].removeprefix('Value error, ')}"
