"""A file of rules: the JSON object that a result stores as `rules`."""

from dataclasses import fields
from typing import Any

from placebots.formats.saved import json_values
from placebots.formats.text import StrPath, load
from placebots.values.errors import InputError, unknown
from placebots.values.rules import Rules

KEYS = [field.name for field in fields(Rules)]
EXAMPLE = '{"piece": "queen", "goal": "guard"}'


def read_rules(path: StrPath) -> dict[str, Any]:
    """Read a JSON file of rules.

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
    values = [value for _, value in json_values(text, object_pairs_hook=_each_key_once)]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InputError(f"{text.name}: expected one JSON object, such as {EXAMPLE}")
    arguments: dict[str, Any] = values[0]
    if "rules" in arguments:
        raise InputError(f"{text.name}: give only the object that stands under the key 'rules'")
    for key in arguments:
        if key not in KEYS:
            raise InputError(f"{text.name}: {unknown('rule', key, KEYS)}")
    return arguments


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {key!r} is given twice")
        found[key] = value
    return found
