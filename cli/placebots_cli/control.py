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
    Option(metavar="NAME=VALUE", help="A parameter of a solver or of the search. Repeatable."),
]
Log = Annotated[
    bool, Option("--log", help="Stream the log of a solver or of the search to standard error.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the search out on this Dask cluster.")
]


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
