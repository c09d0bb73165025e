"""The options that go to a solver."""

from typing import Annotated

from typer import Option

from placebots import InputError

Profile = Annotated[
    str | None,
    Option(metavar="P", help="Solver settings: default, tuned, or bare (no presolve or cuts)."),
]
Param = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A solver's own parameter; repeat it for several."),
]
Log = Annotated[bool, Option("--log", help="Stream a solver's log to standard error.")]


def as_params(words: list[str] | None) -> dict[str, str] | None:
    if not words:
        return None
    params = {}
    for word in words:
        name, _, value = (part.strip() for part in word.partition("="))
        if not name or not value:
            raise InputError(f"--param takes NAME=VALUE, such as cuts=off, not {word!r}")
        params[name] = value
    return params
