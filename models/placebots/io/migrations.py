"""Results that earlier releases stored, rewritten into today's form before they are checked.

Nothing here is trusted: the verifier checks what comes out.
"""

from contextlib import suppress
from typing import Any

from placebots.model.board import Board
from placebots.model.claim import SCHEMA
from placebots.model.rules import Rules, checked_rules
from placebots.verifier import Rejected, read_cells
from placebots.verifier.facts import Facts

Record = dict[str, Any]


def migrated(board: Board, record: Record) -> Record:
    """A malformed record stays as it is, for the verifier to refuse."""
    if record.get("schema") != 1:
        return record
    record = record | {"schema": SCHEMA}
    match record.get("rules"):
        case {"piece": "sensor"}:  # whose default goal was another
            record["rules"] = {"goal": "most"} | record["rules"]
    match record.get("certificate"):
        case {"kind": "tree"} as tree:
            with suppress(Rejected, ValueError, TypeError, LookupError, RecursionError):
                rules = checked_rules(Rules(**record["rules"]), board)
                record["certificate"] = _tree_as_lemmas(board, rules, tree)
    return record


def _tree_as_lemmas(board: Board, rules: Rules, tree: Any) -> Record:
    """A `tree` splits on cells, and its leaves price rows in the units of the weights."""
    unit = abs(Facts(board, rules).unit)
    denominator = _times(tree["denominator"], unit.numerator)

    def node(step: Record) -> Record:
        if list(step) == ["split"]:
            (cell,) = read_cells(board, [step["split"]]).indexes
            return {"split": [[cell, 1]], "at": 0}
        prices = [[row, _times(price, unit.denominator)] for row, price in step["prices"]]
        return step | {"prices": prices, "assumed": [], "denominator": denominator}

    lemmas = [{"row": name} for name in tree["rows"]]
    return {"kind": "lemmas", "lemmas": lemmas, "nodes": list(map(node, tree["nodes"]))}


def _times(number: object, factor: int) -> object:
    return number * factor if type(number) is int else number


def migrated_reading(record: Record) -> Any:
    """Under schema 1, images and ROS maps were read by other defaults."""
    reading = record.get("reading", {})
    is_old = record.get("schema") == 1 and isinstance(reading, dict)
    return reading | {"legacy": True} if is_old else reading
