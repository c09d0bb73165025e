import placebots
from placebots import SCHEMA
from placebots_cli.options import Json
from placebots_cli.output import PROVED, aligned, say, say_json


def methods(json: Json = False) -> int:
    """List the methods that are available, with versions.

    \b
    Example: placebots methods
    """
    table = placebots.methods()
    if json:
        for name, version in table.items():
            available = not version.startswith("unavailable")
            say_json({"schema": SCHEMA, "method": name, "available": available, "version": version})
        return PROVED
    about = placebots.choices("algorithm") | placebots.choices("formulation")
    rows = [[name, version, about[name.partition(":")[0]]] for name, version in table.items()]
    say(aligned([["method", "version", "what it is"], *rows]))
    say("Your own: FILE.py:SOLVER for formulate(lp, x, problem), FILE.py for place(problem).")
    return PROVED
