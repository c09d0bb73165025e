import placebots
from placebots.formats.tables import aligned
from placebots.formulations import FORMULATIONS
from placebots.solving.catalog import ALGORITHMS
from placebots.values.result import SCHEMA
from placebots_cli.options import Json
from placebots_cli.output import PROVED, say, say_json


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
    about = {
        name: each.about for table in (ALGORITHMS, FORMULATIONS) for name, each in table.items()
    }
    rows = [[name, version, about[name.partition(":")[0]]] for name, version in table.items()]
    say(aligned([["method", "version", "what it is"], *rows]))
    say("Your own: FILE.py:SOLVER for formulate(lp, x, problem), FILE.py for place(problem).")
    return PROVED
