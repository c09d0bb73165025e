"""What the adapters share in reading a user's parameters."""

from collections.abc import Iterable
from difflib import get_close_matches

from placebots.values.errors import InputError

TRUTH = {"true": True, "false": False}


def unknown_param(solver: str, name: str, known: Iterable[str] = ()) -> InputError:
    message = f"{solver} has no parameter {name!r}"
    if close := get_close_matches(name, list(known), n=1):
        message += f"; did you mean {close[0]}?"
    return InputError(message)


def bad_value(solver: str, name: str, value: str, detail: str = "") -> InputError:
    message = f"{solver} refuses {value!r} as the value of {name}"
    if detail:
        message += f": {' '.join(detail.split())}"
    return InputError(message)


def truth(value: str) -> bool:
    if value.lower() not in TRUTH:
        raise ValueError("it takes true or false")
    return TRUTH[value.lower()]
